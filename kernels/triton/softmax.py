import opgate
from torch import Tensor

import triton
import triton.language as tl

LONGEST_BLOCK = 16384


@triton.jit
def softmax_kernel(x: tl.tensor, out: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    col = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * cols + col
    row = tl.load(x + at, col < cols, other=-float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row))
    tl.store(out + at, weights / tl.sum(weights), col < cols)


@triton.jit
def long_softmax_kernel(x: tl.tensor, out: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    """For a row that does not fit in registers: one pass for the largest value and the sum, one to write."""
    first = tl.program_id(0).to(tl.int64) * cols
    largest, total = -float("inf"), 0.0
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        part = tl.load(x + first + col, col < cols, other=-float("inf")).to(tl.float32)
        new_largest = tl.maximum(largest, tl.max(part))
        # While every score so far is masked, subtracting their maximum would give NaN.
        shift = tl.where(new_largest == -float("inf"), 0.0, new_largest)
        total = total * tl.exp(largest - shift) + tl.sum(tl.exp(part - shift))
        largest = new_largest
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        part = tl.load(x + first + col, col < cols).to(tl.float32)
        tl.store(out + first + col, tl.exp(part - largest) / total, col < cols)


@opgate.implementation("softmax", name="triton", device="cuda", arrays="torch", dtypes="f32,f16,bf16")
def softmax(x: Tensor, out: Tensor, rows: int, cols: int) -> None:
    block = min(triton.next_power_of_2(cols), LONGEST_BLOCK)
    kernel = softmax_kernel if cols <= block else long_softmax_kernel
    kernel[(rows,)](x, out, cols, block, num_warps=min(max(block // 512, 1), 16))
