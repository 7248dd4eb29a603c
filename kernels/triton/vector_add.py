import opgate
from torch import Tensor

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def add_kernel(a: tl.tensor, b: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(a + at, at < n) + tl.load(b + at, at < n), at < n)


@opgate.implementation("vector_add", name="triton", device="cuda", arrays="torch")
def vector_add(a: Tensor, b: Tensor, out: Tensor, n: int) -> None:
    add_kernel[(triton.cdiv(n, BLOCK),)](a, b, out, n, BLOCK)
