"""An autotuned matrix product, for any strides of its inputs."""

import opgate
from torch import Tensor

import triton
import triton.language as tl

TILES = [
    triton.Config({"TILE_M": 128, "TILE_N": 128, "TILE_K": 64}, num_warps=8, num_stages=3),
    triton.Config({"TILE_M": 128, "TILE_N": 64, "TILE_K": 32}, num_warps=4, num_stages=4),
    triton.Config({"TILE_M": 64, "TILE_N": 64, "TILE_K": 32}, num_warps=4, num_stages=4),
]


@triton.autotune(TILES, key=["m", "n", "k", "a_row", "b_row", "PRECISION"])
@triton.jit
def gemm_kernel(
    a: tl.tensor, b: tl.tensor, out: tl.tensor,
    m: tl.tensor, n: tl.tensor, k: tl.tensor,
    a_row: tl.tensor, a_col: tl.tensor, b_row: tl.tensor, b_col: tl.tensor,
    PRECISION: tl.constexpr, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
) -> None:  # fmt: skip
    row = (tl.program_id(0).to(tl.int64) * TILE_M + tl.arange(0, TILE_M))[:, None]
    col = (tl.program_id(1).to(tl.int64) * TILE_N + tl.arange(0, TILE_N))[None, :]
    step = tl.arange(0, TILE_K)
    a_at = a + row * a_row + step[None, :] * a_col
    b_at = b + step[:, None] * b_row + col * b_col
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, k, TILE_K):
        a_tile = tl.load(a_at, (row < m) & (step[None, :] < k - start), other=0)
        b_tile = tl.load(b_at, (step[:, None] < k - start) & (col < n), other=0)
        sums = tl.dot(a_tile, b_tile, sums, input_precision=PRECISION)
        a_at += TILE_K * a_col
        b_at += TILE_K * b_row
    tl.store(out + row * n + col, sums, (row < m) & (col < n))


@opgate.implementation("gemm", name="triton", device="cuda", arrays="torch", dtypes="f32,tf32,f16,bf16")
def gemm(a: Tensor, b: Tensor, out: Tensor, m: int, n: int, k: int, call: opgate.Call) -> None:
    def grid(tile: dict[str, int]) -> tuple[int, int]:
        return triton.cdiv(m, tile["TILE_M"]), triton.cdiv(n, tile["TILE_N"])

    # Left to itself, tl.dot multiplies f32 as TF32.
    precision = "ieee" if call.dtype == "f32" else "tf32"
    gemm_kernel[grid](a, b, out, m, n, k, *a.stride(), *b.stride(), PRECISION=precision)
