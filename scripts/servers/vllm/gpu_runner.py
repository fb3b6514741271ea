"""For tests only: vLLM takes drafts only in its runner for GPUs. This lets Triton's interpreter run that on a CPU.

vLLM's own kernel applies the bitmask. Its samplers would take seconds a token, so plain torch stands in for them.
"""

from functools import wraps
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import triton.language as tl
from torch import Tensor
from torch_kernels import gumbel_sample_cpu
from triton.runtime import interpreter
from vllm.v1.worker.gpu import structured_outputs
from vllm.v1.worker.gpu.sample import sampler
from vllm.v1.worker.gpu.spec_decode import rejection_sampler


def install() -> None:
    operate = interpreter.InterpreterBuilder.binary_op

    # The interpreter gives a comparison the type of its operands, so once broadcast it is no mask any more.
    @wraps(operate)
    def operate_with_truths(*arguments: Any) -> Any:
        result = operate(*arguments)
        return interpreter.TensorHandle(result.data, tl.int1) if result.data.dtype == np.bool_ else result

    interpreter.InterpreterBuilder.binary_op = operate_with_truths
    # The interpreter's cost is by the operation, and by the block.
    interpreter.interpreter_builder.options = interpreter.InterpreterOptions(sanitize_overflow=False)
    structured_outputs._apply_grammar_bitmask_kernel.values["BLOCK_SIZE"] = lambda arguments: 1 << 16
    sampler.gumbel_sample = lambda *arguments, **_: gumbel_sample_cpu(*arguments, False)
    rejection_sampler.rejection_sample = _verify_drafts


def _verify_drafts(
    logits: Tensor,
    _draft_logits: None,
    inputs: Tensor,
    starts: Tensor,
    positions: Tensor,
    _slots: Tensor,
    row_slots: Tensor,
    _row_places: Tensor,
    temperatures: Tensor,
    seeds: Tensor,
    longest_draft: int,
    *_: Any,
    **__: Any,
) -> tuple[Tensor, Tensor]:
    """Samples every row, and follows each draft for as long as it is what was sampled."""
    picks = gumbel_sample_cpu(logits, row_slots, temperatures, seeds, positions, False)
    sampled = torch.full((len(starts) - 1, longest_draft + 1), -1)
    counts = torch.zeros(len(sampled), dtype=torch.int32)
    for index, (start, end) in enumerate(pairwise(starts.tolist())):
        counts[index] = count = 1 + int((picks[start : end - 1] == inputs[start + 1 : end]).cumprod(0).sum())
        sampled[index, :count] = picks[start : start + count]
    return sampled, counts
