"""For tests only: SGLang imports its kernels even where it runs on plain torch. Here each imports.

Only those for a seed and for n-gram drafts also run. A draft is a tree, whose nodes are numbered through the batch.
"""

import ctypes
from types import SimpleNamespace
from typing import Any, NoReturn

import torch
from torch import Tensor


def _hash_for_sampling(seeds: Tensor, positions: Tensor, columns: Tensor) -> Tensor:
    chances = (torch.Generator().manual_seed(hash(key)) for key in zip(seeds.tolist(), positions.tolist(), strict=True))
    return torch.stack([torch.randint(1 << 32, columns.shape, generator=chance) for chance in chances])


torch.ops.sgl_kernel.murmur_hash32_cpu = SimpleNamespace(default=_hash_for_sampling)


def assign_req_to_token_pool_cpu(
    rows: Tensor, table: Tensor, starts: Tensor, ends: Tensor, cells: Tensor, _: int
) -> None:
    taken = 0
    for row, start, end in zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True):
        table[row, start:end] = cells[taken : taken + end - start]
        taken += end - start


def assign_extend_cache_locs_cpu(
    rows: Tensor, table: Tensor, starts: Tensor, ends: Tensor, cells: Tensor, _: int
) -> None:
    taken = 0
    for row, start, end in zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True):
        cells[taken : taken + end - start] = table[row, start:end]
        taken += end - start


def copy_all_layer_kv_cache_cpu(addresses: Tensor, cell_sizes: Tensor, targets: Tensor, sources: Tensor) -> None:
    for address, size in zip(addresses.tolist(), cell_sizes.tolist(), strict=True):
        cells = [ctypes.string_at(address + source * size, size) for source in sources.tolist()]
        for target, cell in zip(targets.tolist(), cells, strict=True):
            ctypes.memmove(address + target * size, cell, size)


def fill_accept_out_cache_loc_cpu(accepted: Tensor, cells: Tensor, accepted_cells: Tensor) -> None:
    nodes = accepted[accepted >= 0]
    accepted_cells[: len(nodes)] = cells[nodes]


def verify_tree_greedy_cpu(
    predicts: Tensor,
    accept_index: Tensor,
    accept_token_num: Tensor,
    candidates: Tensor,
    retrive_index: Tensor,
    retrive_next_token: Tensor,
    retrive_next_sibling: Tensor,
    target_predict: Tensor,
) -> None:
    """Follows each tree down from its root for as long as a child is the model's own pick."""
    for row, picks in enumerate(target_predict):
        node, depth = 0, 0
        while node >= 0:
            accept_index[row, depth], accept_token_num[row] = retrive_index[row, node], depth
            predicts[retrive_index[row, node]] = pick = picks[node]
            node, depth = int(retrive_next_token[row, node]), depth + 1
            while node >= 0 and candidates[row, node] != pick:
                node = int(retrive_next_sibling[row, node])


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)

    def kernel(*arguments: Any, **keywords: Any) -> NoReturn:
        raise NotImplementedError(f"the kernel {name} has no stand-in")

    return kernel
