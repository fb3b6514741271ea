"""Tensors as bitmasks and as logits."""

from collections.abc import Callable

import pytest
import torch

import maskwright as mw
from maskwright._bitmask import _apply_with_torch

VOCABULARY = mw.Vocabulary([b"a", b"b"] * 35, eos=69)


# The path for other devices is the same torch code on each, so the CPU can test it.
@pytest.mark.parametrize("apply", [mw.apply_bitmask, _apply_with_torch])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("rows", [None, [1]])
def test_filling_and_applying(apply: Callable[..., None], dtype: torch.dtype, rows: list[int] | None) -> None:
    bitmask = torch.zeros((2, 3), dtype=torch.int32)
    mw.Matcher(mw.Grammar.regex("a?"), VOCABULARY).fill_bitmask(bitmask, 1)
    logits = torch.randn(2, 70).to(dtype)
    expected = logits.clone()
    expected[1, 1:69:2] = -torch.inf
    if rows is None:
        expected[0] = -torch.inf
    apply(logits, bitmask, rows)
    assert torch.equal(logits, expected)


def test_a_wrong_tensor_is_an_error() -> None:
    matcher = mw.Matcher(mw.Grammar.regex("a"), VOCABULARY)
    with pytest.raises(TypeError, match="int32"):
        matcher.fill_bitmask(torch.zeros((1, 3), dtype=torch.int64), 0)
    with pytest.raises(TypeError, match="meta"):
        matcher.fill_bitmask(torch.zeros((1, 3), dtype=torch.int32, device="meta"), 0)
    with pytest.raises(TypeError, match="int16"):
        mw.apply_bitmask(torch.zeros((1, 70), dtype=torch.int16), mw.allocate_bitmask(1, 70))
