"""The built-in sums and products at awkward sizes: short, odd, unaligned, transposed, with empty groups."""

import pytest
from kernels.cases import DTYPES, EVERY_LAYOUT, assert_honest, measure


def vectors(impl, longest):
    shapes = ("n=1", "n=3/offset=1", "n=2049/offset=7", f"n={longest}")
    return [f"{{vector_add,sum}}/{impl}/{DTYPES}/{shape}" for shape in shapes]


def matrices(impl, *shapes):
    return [f"sum_axis/{impl}/{DTYPES}/{shape},axis={{0,1}}" for shape in shapes]


def products(impl, *dtypes):
    thin = ("m=1,n=9,k=7", "m=9,n=1,k=7", "m=9,n=7,k=1")
    problems = [f"{dtype}/m=17,n=33,k=65" for dtype in dtypes] + [f"{dtypes[0]}/{shape}" for shape in thin]
    return [f"gemm/{impl}/{problem}{EVERY_LAYOUT}" for problem in problems]


def batches(impl):
    return [f"batched_gemm/{impl}/{DTYPES}/batch=3,m=17,n=33,k=65"]


def groups(impl):
    shapes = ("groups=4,m=64,n=32,k=48", "groups=9,m=5,n=8,k=8", "groups=6,m=101,n=40,k=24/routing=uneven")
    return [f"grouped_gemm/{impl}/{DTYPES}/{shape}" for shape in shapes]


def test_cpu_implementations(opgate):
    ids = vectors("simd", 4099) + matrices("simd", "rows=5,cols=2051")
    ids += products("openblas", "f32", "f64", "bf16") + batches("openblas") + groups("openblas")
    cases = measure(opgate, *ids, "gemm/openblas/{f16,tf32,f8e4m3,f8e5m2}/m=16,n=16,k=64")
    assert_honest(cases)
    assert all(case["reported_kernel"] for case in cases.values())


@pytest.mark.gpu
def test_cuda_sums(opgate):
    ids = vectors("{native,cub}", 1000003) + matrices("cublas", "rows=5,cols=517")
    ids += matrices("native", "rows=1,cols=1", "rows=5,cols=517", "rows=3001,cols=72", "rows=517,cols=4099")
    assert_honest(measure(opgate, *ids, device="cuda"))


@pytest.mark.gpu
def test_cuda_products(opgate):
    ids = products("cublas", "f32", "tf32", "f16") + products("cublaslt", "bf16")
    ids += batches("{cublas,cublaslt}") + groups("{cublas,loop}")
    assert_honest(measure(opgate, *ids, device="cuda"))


@pytest.mark.gpu
def test_split_k(opgate):
    shapes = ["m=16,n=16,k=8", "m=48,n=44,k=4104", "m=33,n=17,k=8191", "m=64,n=64,k=40000"]
    shapes += ["m=500,n=260,k=1024"]  # so many tiles that the depth is not split
    ids = products("splitk", "f16") + [f"gemm/splitk/{{f16,bf16}}/{shape}" for shape in shapes]
    assert_honest(measure(opgate, *ids, device="cuda"))


@pytest.mark.gpu
def test_fp8_in_a_layout_that_cublas_lacks_is_skipped_with_the_reason(opgate):
    cases = measure(opgate, "gemm/cublaslt/{f16,f8e5m2}/m=64,n=64,k=64", device="cuda")
    lacking = cases["gemm/cublaslt/f8e5m2/m=64,n=64,k=64"]
    assert lacking["status"] == "skipped"
    assert "f8e4m3" in lacking["message"]
