"""An operator of one's own, with a Triton kernel and two yardsticks."""

import opgate
import torch
from torch import Tensor

import triton
import triton.language as tl

BLOCK = 1024


@opgate.implementation("swiglu", name="torch", arrays="torch", library=True)
def plain(gate: Tensor, up: Tensor) -> Tensor:
    return torch.nn.functional.silu(gate) * up


@opgate.operator("swiglu", arrays="torch", dtypes="f32,f16,bf16")
def swiglu(plan: opgate.Plan, rows: int, cols: int) -> None:
    plan.input("gate", (rows, cols))
    plan.input("up", (rows, cols))
    plan.output("out", (rows, cols))
    plan.reference(plain)


@triton.jit
def swiglu_kernel(gate: tl.tensor, up: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(gate + at, at < n).to(tl.float32)
    tl.store(out + at, x * tl.sigmoid(x) * tl.load(up + at, at < n).to(tl.float32), at < n)


@opgate.implementation("swiglu", name="triton", device="cuda", arrays="torch")
def fused(gate: Tensor, up: Tensor, out: Tensor, rows: int, cols: int) -> None:
    swiglu_kernel[(triton.cdiv(rows * cols, BLOCK),)](gate, up, out, rows * cols, BLOCK)


@opgate.setup("swiglu", name="compiled", arrays="torch", library=True)
def compiled(gate: Tensor, up: Tensor) -> opgate.Prepared:
    # Here and not at the top of the file, since it imports the compiler, which takes seconds.
    function = torch.compile(plain)
    return opgate.Prepared(lambda: function(gate, up))
