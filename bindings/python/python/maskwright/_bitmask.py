"""Bitmasks, and applying them to numpy arrays and torch tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from maskwright._native import Vocabulary, apply_rows

if TYPE_CHECKING:
    from torch import Tensor


def allocate_bitmask(rows: int, vocabulary: Vocabulary | int) -> NDArray[np.int32]:
    """A bitmask that allows every token, for a vocabulary or a width of logits.

    `torch.from_numpy` gives a tensor over the same memory, and every function here takes either.
    """
    size = vocabulary.size if isinstance(vocabulary, Vocabulary) else vocabulary
    return np.full((rows, _words(size)), -1, dtype=np.int32)


def apply_bitmask(
    logits: NDArray[np.floating] | Tensor, bitmask: NDArray[np.int32] | Tensor, rows: Sequence[int] | None = None
) -> None:
    """Sets the logits of the tokens that are not allowed to negative infinity, in place.

    `logits` is [batch, size], or [size] for a batch of one. Only `rows` are masked, if they are given. A tensor may lie
    on any device.
    """
    for name, array in ("logits", logits), ("bitmask", bitmask):
        if not hasattr(array, "dtype"):
            raise TypeError(f"the {name} must be a numpy array or a torch tensor, not {type(array).__name__}")
    if logits.ndim == 1:
        logits = logits[None]
    if logits.ndim != 2 or bitmask.ndim != 2 or bitmask.shape[1] != _words(logits.shape[1]):
        raise ValueError(
            f"a bitmask of shape {tuple(bitmask.shape)} does not fit logits of shape {tuple(logits.shape)}; "
            "give the vocabulary the logits' width as its `size`"
        )
    if rows is None and len(bitmask) < len(logits):
        raise ValueError(f"the logits have {len(logits)} rows, but the bitmask only {len(bitmask)}")

    if isinstance(logits, np.ndarray):
        apply_rows(logits, logits.dtype.name, bitmask, rows)
    elif logits.is_cpu:
        import torch

        dtype = str(logits.dtype).removeprefix("torch.")
        shared = logits.detach()
        apply_rows(shared.view(torch.int16) if dtype == "bfloat16" else shared, dtype, bitmask, rows)
    else:
        _apply_with_torch(logits, bitmask, rows)


def _apply_with_torch(logits: Tensor, bitmask: NDArray[np.int32] | Tensor, rows: Sequence[int] | None) -> None:
    import torch

    words = torch.as_tensor(bitmask, device=logits.device)
    if words.dtype != torch.int32:
        raise TypeError("the bitmask must have the dtype int32")
    if rows is not None and not all(0 <= row < min(len(logits), len(words)) for row in rows):
        raise IndexError(f"the rows {list(rows)} are not all in the logits and the bitmask")
    chosen = slice(len(logits)) if rows is None else list(rows)
    # Unpacking bytes moves a quarter of the memory that unpacking words would.
    bits = torch.ones(8, dtype=torch.uint8, device=logits.device) << torch.arange(8, device=logits.device).byte()
    refused = (words[chosen].contiguous().view(torch.uint8).unsqueeze(-1) & bits).flatten(1)[:, : logits.shape[1]] == 0
    logits[chosen] = logits[chosen].masked_fill_(refused, -torch.inf)


def _words(size: int) -> int:
    return (size + 31) // 32
