"""SGLang imports this only for n-gram drafts, so it also teaches SGLang's plain attention to read a tree of them."""

from typing import Any

import torch
from sglang.srt.layers.attention.torch_native_backend import TorchNativeAttnBackend
from torch import Tensor


def reconstruct_indices_from_tree_mask(
    mask: Tensor, lengths: Tensor, positions: Tensor, nodes: Tensor, children: Tensor, siblings: Tensor, *shape: int
) -> None:
    from sglang.srt.speculative.ngram_worker import _derive_tree_links

    positions.copy_((mask.view(*shape, -1).tril(-1).sum(2) + lengths[:, None]).flatten())
    nodes.copy_(torch.arange(nodes.numel()).view(shape))
    children[:], siblings[:] = _derive_tree_links(mask.numpy(), *shape)


def _forward_extend(
    backend: Any, query: Tensor, keys: Tensor, values: Tensor, layer: Any, batch: Any, *more: Any, **named: Any
) -> Tensor:
    backend.drafts = batch.spec_info if batch.forward_mode.is_target_verify() else None
    return _plain_forward_extend(backend, query, keys, values, layer, batch, *more, **named)


def _attend(backend: Any, *arguments: Any, **named: Any) -> None:
    if backend.drafts is None:
        return _plain_attend(backend, *arguments, **named)
    query, output, key_cache, value_cache, table, rows, lengths = arguments[:7]
    size = backend.drafts.draft_token_num
    trees = backend.drafts.custom_mask.view(-1, size, size)
    for row, length, tree, asked, answer in zip(
        rows, lengths, trees, query.split(size), output.split(size), strict=True
    ):
        cells = table[row, : length + size]
        heads = (tensor.transpose(0, 1)[None] for tensor in (asked, key_cache[cells], value_cache[cells]))
        visible = torch.nn.functional.pad(tree, (int(length), 0), value=True)
        attended = torch.nn.functional.scaled_dot_product_attention(
            *heads, visible, scale=named["scaling"], enable_gqa=True
        )
        answer.copy_(attended[0].transpose(0, 1))


_plain_forward_extend, TorchNativeAttnBackend.forward_extend = TorchNativeAttnBackend.forward_extend, _forward_extend
_plain_attend, TorchNativeAttnBackend._run_sdpa_forward_extend = (
    TorchNativeAttnBackend._run_sdpa_forward_extend,
    _attend,
)
