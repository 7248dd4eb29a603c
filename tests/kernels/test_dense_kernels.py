"""The built-in sums and products at awkward sizes: short, odd, unaligned, transposed, with empty groups."""

import pytest
from kernels.dense_suite import failures, measure

NARROW = ("f32", "f16", "bf16")
LAYOUTS = ("", "/layout=nt", "/layout=tn", "/layout=tt")


def vectors(impl, longest):
    shapes = ("n=1", "n=3/offset=1", "n=2049/offset=7", f"n={longest}")
    return [f"{op}/{impl}/{d}/{shape}" for op in ("vector_add", "sum") for d in NARROW for shape in shapes]


def matrices(impl, shapes):
    return [f"sum_axis/{impl}/{d}/{shape},axis={axis}" for d in NARROW for shape in shapes for axis in (0, 1)]


def products(impl, dtypes):
    ids = [f"gemm/{impl}/{d}/m=17,n=33,k=65{layout}" for d in dtypes for layout in LAYOUTS]
    thin = ("m=1,n=9,k=7", "m=9,n=1,k=7", "m=9,n=7,k=1")
    return ids + [f"gemm/{impl}/{dtypes[0]}/{shape}{layout}" for shape in thin for layout in LAYOUTS]


def batches(impl):
    return [f"batched_gemm/{impl}/{d}/batch=3,m=17,n=33,k=65" for d in NARROW]


def groups(impl):
    shapes = ("groups=4,m=64,n=32,k=48", "groups=9,m=5,n=8,k=8", "groups=6,m=101,n=40,k=24/routing=uneven")
    return [f"grouped_gemm/{impl}/{d}/{shape}" for d in NARROW for shape in shapes]


def test_cpu_implementations(opgate):
    ids = vectors("simd", 4099) + matrices("simd", ("rows=5,cols=2051",))
    ids += products("openblas", ("f32", "f64", "bf16")) + batches("openblas") + groups("openblas")
    ids += [f"gemm/openblas/{dtype}/m=16,n=16,k=64" for dtype in ("f16", "tf32", "f8e4m3", "f8e5m2")]
    cases = measure(opgate, ids)
    assert failures(cases) == {}
    assert all(case["reported_kernel"] for case in cases.values())


@pytest.mark.gpu
def test_cuda_sums(opgate):
    shapes = ("rows=1,cols=1", "rows=5,cols=517", "rows=3001,cols=72")
    ids = vectors("native", 1000003) + vectors("cub", 1000003)
    ids += matrices("native", shapes) + matrices("cublas", shapes[1:2])
    assert failures(measure(opgate, ids, "cuda")) == {}


@pytest.mark.gpu
def test_cuda_products(opgate):
    ids = products("cublas", ("f32", "tf32", "f16")) + products("cublaslt", ("bf16",))
    ids += batches("cublas") + batches("cublaslt") + groups("cublas") + groups("loop")
    assert failures(measure(opgate, ids, "cuda")) == {}


@pytest.mark.gpu
def test_split_k(opgate):
    shapes = (
        "m=16,n=16,k=8",
        "m=48,n=44,k=4104",
        "m=33,n=17,k=8191",
        "m=64,n=64,k=40000",
        "m=500,n=260,k=1024",
    )
    ids = products("splitk", ("f16",)) + [f"gemm/splitk/{d}/{shape}" for d in NARROW[1:] for shape in shapes]
    assert failures(measure(opgate, ids, "cuda")) == {}


@pytest.mark.gpu
def test_fp8_in_a_layout_that_cublas_lacks_is_skipped_with_the_reason(opgate):
    lacking = "gemm/cublaslt/f8e5m2/m=64,n=64,k=64"
    case = measure(opgate, [lacking, "gemm/cublaslt/f16/m=64,n=64,k=64"], "cuda")[lacking]
    assert case["status"] == "skipped"
    assert "f8e4m3" in case["message"]


@pytest.mark.gpu
def test_references_on_the_card_agree_with_pytorch_in_fp64(opgate):
    problems = [
        "vector_add/{}/n=1000003",
        "sum/{}/n=1000003",
        "sum_axis/{}/rows=1023,cols=517,axis=0",
        "sum_axis/{}/rows=3,cols=100003,axis=1",
        *(f"gemm/{{}}/m=1023,n=1025,k=517{layout}" for layout in LAYOUTS),
        "gemm/{}/m=16,n=16,k=32768",
        "gemm/{}/m=4096,n=4096,k=4096",
        "batched_gemm/{}/batch=64,m=100,n=65,k=33",
        "grouped_gemm/{}/groups=32,m=1021,n=512,k=256/routing=uneven",
    ]
    ids = [problem.format("torch/f64") for problem in problems]
    for case in measure(opgate, ids, "cuda", "opgate:pytorch").values():
        assert case["accuracy"]["rel_l2"] < 1e-13, case["id"]
