"""The suite at the top of the repository, and the operators' answers to bad parameters."""

from pathlib import Path

import pytest
from kernels.cases import assert_honest, broken_limits, expand, measure, suite_text

OPERATORS = set(
    expand("vector_add", "sum{,_axis}", "{,batched_,grouped_}gemm", "softmax", "{layer,rms}_norm")
)
OPERATORS.add("attention")
SERVING = {"quantize", "scaled_gemm", "paged_attention", "moe", "sample"}


@pytest.fixture
def builtin(opgate):
    """The suite, with the kernels of the build under test."""
    lines = (opgate.root / "opgate.toml").read_text().splitlines(keepends=True)
    (opgate.folder / "opgate.toml").write_text(
        "".join(line for line in lines if not line.startswith("builtin ="))
    )
    return opgate


def operators_in(cases):
    return {case["id"].split("/")[0] for case in cases}


def test_the_cpu_cases_pass_and_cover_every_operator(builtin):
    cases = builtin.json("run", "--device", "cpu", "--samples", 1)["cases"]
    assert operators_in(cases) == OPERATORS | SERVING
    assert_honest({case["id"]: case for case in cases})


def test_the_gpu_cases_cover_every_operator_and_so_do_the_quick_ones(builtin):
    if not (builtin.build / "lib/opgate/libopgate-kernels-cuda.so").exists():
        pytest.skip("needs a build with CUDA")
    cases = builtin.json("list", "--device", "cuda")["cases"]
    assert len(cases) >= 200
    assert operators_in(cases) == OPERATORS | SERVING
    quick = builtin.json("list", "--device", "cuda", "--tag", "quick")["cases"]
    assert operators_in(quick) == OPERATORS | SERVING


def test_a_lost_nan_fails_in_every_operator(opgate):
    ids = [
        "{vector_add,sum}/loses_nan/f32/n={1,517}",
        "sum_axis/loses_nan/f32/rows=5,cols=17,axis={0,1}",
        "gemm/loses_nan/f32/m=5,n=7,k=9",
        "batched_gemm/loses_nan/f32/batch=2,m=5,n=7,k=9",
        "grouped_gemm/loses_nan/f32/groups=2,m=5,n=7,k=9",
        "{softmax,layer_norm,rms_norm}/loses_nan/f32/rows={1,5},cols=517",
        "attention/loses_nan/f32/batch=1,seq=9,heads=2,head_size=8",
    ]
    cases = measure(opgate, *ids, provider=Path(__file__).with_name("numpy_nan.py"), expect=1)
    assert operators_in(cases.values()) == OPERATORS
    for case_id, case in cases.items():
        assert broken_limits(case) == {"nan"}, case_id


@pytest.mark.parametrize(
    ("case_id", "words"),
    [
        ("gemm/openblas/f32/m=8,n=8,k=8/layout=xy", "layout must be nn, nt, tn or tt"),
        ("sum_axis/simd/f32/rows=8,cols=8,axis=2", "axis must be from 0 to 1"),
        ("grouped_gemm/openblas/f32/groups=2,m=8,n=8,k=8/routing=odd", "routing must be even or uneven"),
        ("sum/simd/f32/n=8/offset=999", "offset must be from 0 to 255"),
        ("rms_norm/simd/f32/rows=4,cols=8/eps=-1.0", "eps must be a number above 0"),
    ],
)
def test_a_bad_parameter_is_named(opgate, case_id, words):
    (opgate.folder / "opgate.toml").write_text(suite_text([case_id]))
    done = opgate("run", "--device", "cpu", expect=2)
    assert words in done.stdout + done.stderr
