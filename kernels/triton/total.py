"""A sum in two launches and no atomics, so that it repeats bit for bit."""

from collections.abc import Callable

import opgate
import torch
from torch import Tensor

import triton
import triton.language as tl

BLOCK = 4096
MOST_PROGRAMS = 1024


@triton.jit
def sum_kernel(x: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    sums = tl.zeros((BLOCK,), tl.float32)
    for block in range(tl.program_id(0), tl.cdiv(n, BLOCK), tl.num_programs(0)):
        at = tl.cast(block, tl.int64) * BLOCK + tl.arange(0, BLOCK)
        sums += tl.load(x + at, at < n, other=0).to(tl.float32)
    tl.store(out + tl.program_id(0), tl.sum(sums))


@opgate.setup(
    "sum", name="triton", device="cuda", arrays="torch", dtypes="f32,f16,bf16", workspace=4 * MOST_PROGRAMS
)
def total(x: Tensor, out: Tensor, n: int, workspace: Tensor) -> Callable[[], object]:
    programs = min(triton.cdiv(n, BLOCK), MOST_PROGRAMS)
    if programs <= 1:
        return lambda: sum_kernel[(1,)](x, out, n, BLOCK, num_warps=8)
    partial_sums = workspace[: 4 * programs].view(torch.float32)

    def run() -> None:
        sum_kernel[(programs,)](x, partial_sums, n, BLOCK, num_warps=8)
        sum_kernel[(1,)](partial_sums, out, programs, MOST_PROGRAMS)

    return run
