import functools
import itertools
from collections.abc import Callable

import opgate
import torch
from torch import Tensor


def in_precision(call: opgate.Call, run: Callable[[], object]) -> opgate.Prepared:
    """TF32 is a switch for the whole process, so it is on only while a tf32 case runs."""
    if call.dtype != "tf32":
        return opgate.Prepared(run)
    if call.device == "cpu":
        raise opgate.Unsupported("a CPU has no TF32")
    switch = torch.set_float32_matmul_precision
    restore = functools.partial(switch, torch.get_float32_matmul_precision())
    return opgate.Prepared(run, before=lambda: switch("high"), after=restore, teardown=restore)


@opgate.setup("gemm", name="torch", arrays="torch", library=True)
def gemm(a: Tensor, b: Tensor, out: Tensor, call: opgate.Call) -> opgate.Prepared:
    if not call.dtype.startswith("f8"):
        return in_precision(call, lambda: torch.mm(a, b, out=out))
    aligned = all(length % 16 == 0 for length in b.shape)
    if call.device != "cuda" or call.dtype != "f8e4m3" or a.stride(1) != 1 or b.stride(0) != 1 or not aligned:
        raise opgate.Unsupported("PyTorch takes fp8 as f8e4m3 on a GPU, in layout nt, with n and k in 16s")
    one = torch.ones((), device=a.device)
    return opgate.Prepared(lambda: torch._scaled_mm(a, b, one, one, out_dtype=out.dtype, out=out))


@opgate.setup("batched_gemm", name="torch", arrays="torch", library=True)
def batched_gemm(a: Tensor, b: Tensor, out: Tensor, call: opgate.Call) -> opgate.Prepared:
    return in_precision(call, lambda: torch.bmm(a, b, out=out))


@opgate.setup("grouped_gemm", name="torch", arrays="torch", library=True)
def grouped_gemm(a: Tensor, b: Tensor, offsets: Tensor, out: Tensor, call: opgate.Call) -> opgate.Prepared:
    aligned = all(length % 8 == 0 for length in b.shape[1:])
    if call.device == "cuda" and call.dtype == "bf16" and aligned and hasattr(torch, "_grouped_mm"):
        return opgate.Prepared(lambda: torch._grouped_mm(a, b, offsets))

    def each_group() -> None:
        for group, (start, end) in enumerate(itertools.pairwise([0, *offsets.tolist()])):
            torch.mm(a[start:end], b[group], out=out[start:end])

    return in_precision(call, each_group)
