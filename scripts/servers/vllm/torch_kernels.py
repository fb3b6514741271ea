"""For tests only: vLLM's wheel has no CPU kernels, so here are those that a small Llama needs, in plain torch.

`slots` maps each request of the batch to its row in vLLM's tables, and `starts` to its first token in the batch.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor


def platform() -> str:
    return "torch_platform.TorchPlatform"


def install() -> None:
    from vllm import _cpu_ops

    torch.ops._C.init_cpu_memory_env = lambda nodes: None
    _cpu_ops.cpu_attn_get_scheduler_metadata = lambda **arguments: None
    for name, kernel in globals().items():
        if name.startswith("cpu_") or name.endswith("_cpu"):
            setattr(_cpu_ops, name, kernel)


def _requests(slots: Tensor, starts: Tensor) -> Iterator[tuple[int, int, int, int]]:
    """Each request's place in the batch, its slot, and the range of its tokens."""
    for index, (slot, (start, end)) in enumerate(zip(slots.tolist(), pairwise(starts.tolist()), strict=False)):
        yield index, slot, start, end


def gather_block_table_cpu(table: Tensor, output: Tensor, slots: Tensor, counts: Tensor, rows: int) -> None:
    for index, slot in enumerate(slots.tolist()):
        output[index, : counts[slot]] = table[slot, : counts[slot]]


def compute_slot_mapping_cpu(
    table: Tensor, cells: Tensor, slots: Tensor, starts: Tensor, positions: Tensor, size: int, enabled: bool, pad: int
) -> None:
    cells.fill_(pad)
    for _, slot, start, end in _requests(slots, starts) if enabled else ():
        cells[start:end] = table[slot, positions[start:end] // size] * size + positions[start:end] % size


def prepare_prefill_inputs_cpu(
    inputs: Tensor, _: Tensor, slots: Tensor, starts: Tensor, tokens: Tensor, prompt_lengths: Tensor, computed: Tensor
) -> None:
    for _index, slot, start, end in _requests(slots, starts):
        if (done := int(computed[slot])) < prompt_lengths[slot]:
            inputs[start:end] = tokens[slot, done : done + end - start]


def prepare_pos_seq_lens_cpu(
    slots: Tensor, starts: Tensor, computed: Tensor, positions: Tensor, lengths: Tensor
) -> None:
    lengths.zero_()
    for index, slot, start, end in _requests(slots, starts):
        lengths[index] = computed[slot] + end - start
        positions[start:end] = torch.arange(end - start) + computed[slot]


def combine_sampled_and_draft_tokens_cpu(
    inputs: Tensor, slots: Tensor, sampled: Tensor, starts: Tensor, lengths: Tensor, prompt_lengths: Tensor, *_: Any
) -> Tensor:
    """This runner takes no drafts, so each request has one row of logits."""
    for index, slot, _start, end in _requests(slots, starts):
        if lengths[index] > prompt_lengths[slot]:
            inputs[end - 1] = sampled[slot].item()
    return starts[1 : len(slots) + 1].long() - 1


def post_update_cpu(
    slots: Tensor,
    computed: Tensor,
    last_sampled: Tensor,
    token_counts: Tensor | None,
    sampled: Tensor,
    sampled_counts: Tensor,
    rejected_counts: Tensor,
    starts: Tensor,
    tokens: Tensor,
    lengths: Tensor,
) -> None:
    for index, slot, start, end in _requests(slots, starts):
        computed[slot] += end - start - rejected_counts[index]
        for token in sampled[index, : sampled_counts[index]].tolist():
            last_sampled[slot] = tokens[slot, lengths[slot]] = token
            lengths[slot] += 1
            if token_counts is not None:
                token_counts[slot, token] += 1


def get_prompt_logprobs_token_ids_cpu(
    _: int, starts: Tensor, slots: Tensor, computed: Tensor, tokens: Tensor
) -> Tensor:
    rows = [tokens[slot, computed[slot] + 1 :][: end - start] for _, slot, start, end in _requests(slots, starts)]
    return torch.cat(rows).long()


def apply_logit_bias_cpu(
    logits: Tensor,
    slots: Tensor,
    positions: Tensor,
    allowed_counts: Tensor,
    allowed: Tensor,
    biased_counts: Tensor,
    biased: Tensor,
    biases: Tensor,
    min_lengths: Tensor,
    stop_counts: Tensor,
    _is_constrained: Tensor,
    stops: Tensor,
    _: bool,
) -> None:
    for row, slot, position in zip(logits, slots.tolist(), positions.tolist(), strict=False):
        if allowed_counts[slot]:
            row[~torch.isin(torch.arange(len(row)), allowed[slot, : allowed_counts[slot]])] = -torch.inf
        row[biased[slot, : biased_counts[slot]]] += biases[slot, : biased_counts[slot]]
        going_on = row.index_fill(0, stops[slot, : stop_counts[slot]].long(), -torch.inf)
        if position + 1 < min_lengths[slot] and going_on.isfinite().any():
            row.copy_(going_on)


def gumbel_sample_cpu(
    logits: Tensor, slots: Tensor, temperatures: Tensor, seeds: Tensor, positions: Tensor, scales: bool, *_: Any
) -> Tensor:
    chosen = []
    for row, slot, position in zip(logits, slots.tolist(), positions.tolist(), strict=False):
        if temperature := float(temperatures[slot]):
            chance = torch.Generator().manual_seed(hash((int(seeds[slot]), position)))
            noise = torch.empty_like(row).exponential_(generator=chance).clamp_min(1e-20).log()
            row = (row / temperature if scales else row) - noise
        chosen.append(row.argmax())
    return torch.stack(chosen)


def cpu_attn_reshape_and_cache(
    keys: Tensor, values: Tensor, key_cache: Tensor, value_cache: Tensor, cells: Tensor, *_: Any, **__: Any
) -> None:
    """A cache has the shape [blocks, heads, block size, head size]."""
    used = (cells >= 0).nonzero().flatten()
    blocks, offsets = cells[used] // key_cache.shape[2], cells[used] % key_cache.shape[2]
    key_cache[blocks, :, offsets], value_cache[blocks, :, offsets] = keys[used], values[used]


def cpu_attention_with_kv_cache(
    query: Tensor,
    key_cache: Tensor,
    value_cache: Tensor,
    output: Tensor,
    query_start_loc: Tensor,
    seq_lens: Tensor,
    scale: float,
    block_table: Tensor,
    **_: Any,
) -> None:
    for index, length, start, end in _requests(seq_lens, query_start_loc):
        blocks = block_table[index, : -(-length // key_cache.shape[2])]
        keys, values = (
            cache[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length] for cache in (key_cache, value_cache)
        )
        visible = torch.ones(end - start, length, dtype=torch.bool).tril(length - (end - start))
        heads = torch.nn.functional.scaled_dot_product_attention(
            query[start:end].transpose(0, 1)[None], keys, values, visible, scale=scale, enable_gqa=True
        )
        output[start:end] = heads[0].transpose(0, 1)
