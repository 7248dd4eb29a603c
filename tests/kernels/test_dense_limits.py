"""The limits of sums and products, calibrated both ways."""

import pytest
from kernels.dense_suite import NUMPY, broken_limits, failures, measure, suite_text

SMALL = {
    "vector_add": "n=1001",
    "sum": "n=4099",
    "sum_axis": "rows=33,cols=517,axis=1",
    "gemm": "m=33,n=65,k=129",
    "batched_gemm": "batch=3,m=17,n=33,k=65",
    "grouped_gemm": "groups=5,m=101,n=33,k=65",
}


def test_references_agree_with_numpy_in_fp64(opgate):
    ids = [f"{op}/plain/f64/{shape}" for op, shape in SMALL.items()]
    ids += [f"gemm/plain/f64/m=33,n=65,k=129/layout={layout}" for layout in ("nt", "tn", "tt")]
    ids += ["sum_axis/plain/f64/rows=33,cols=517,axis=0"]
    ids += ["grouped_gemm/plain/f64/groups=5,m=101,n=33,k=65/routing=uneven"]
    ids += ["gemm/plain/f64/m=600,n=512,k=512"]  # compared on a sample of its rows
    for case in measure(opgate, ids, provider=NUMPY).values():
        assert case["accuracy"]["rel_l2"] < 1e-14, case["id"]


def test_plain_numpy_passes_on_every_kind_of_inputs(opgate):
    ids = [
        f"{op}/plain/{dtype}/{shape}{inputs}"
        for op, shape in SMALL.items()
        for dtype in ("f32", "f16")
        for inputs in ("", "/inputs=normal", "/inputs=shifted", "/inputs=wide")
    ]
    assert failures(measure(opgate, ids, provider=NUMPY)) == {}


def test_a_sequential_loop_passes_and_stays_under_the_drift_floor(opgate):
    ids = [f"sum/loop/f32/n={n}{inputs}" for n in (64, 65536) for inputs in ("", "/inputs=shifted")]
    ids += [
        f"gemm/loop/f32/m=16,n=16,k={k}{inputs}" for k in (64, 4096) for inputs in ("", "/inputs=shifted")
    ]
    cases = measure(opgate, ids, provider=NUMPY)
    assert failures(cases) == {}
    for case in cases.values():
        own = next(output for output in case["accuracy"]["outputs"] if not output.get("probe"))
        assert own["floor"] / 3 < own["rel_l2"]["value"] < own["floor"], case["id"]


def test_zeros_never_pass(opgate):
    shapes = [item for item in SMALL.items() if item[0] != "grouped_gemm"]
    shapes += [("sum", "n=1"), ("sum", "n=262144"), ("gemm", "m=4,n=4,k=65536")]
    ids = [f"{op}/zeros/{dtype}/{shape}" for op, shape in shapes for dtype in ("f32", "f16")]
    for case in measure(opgate, ids, provider=NUMPY, expect=1).values():
        assert {"rel_l2", "scaled"} <= broken_limits(case), case["id"]


def test_the_probe_finds_a_dropped_last_term(opgate):
    ids = ["sum/short/f32/n=262147", "sum/short/f16/n=262147", "gemm/short/f16/m=4,n=4,k=65537"]
    for case in measure(opgate, ids, provider=NUMPY, expect=1).values():
        assert "signs" in broken_limits(case), case["id"]


def test_lost_precision_fails_without_a_baseline(opgate):
    ids = [f"gemm/tf32/f32/m=64,n=64,k={k}" for k in (64, 1024, 16384)]
    ids += ["batched_gemm/tf32/f32/batch=8,m=32,n=32,k=256", "gemm/half/f16/m=64,n=64,k=2048"]
    for case in measure(opgate, ids, provider=NUMPY, expect=1).values():
        assert "rel_l2" in broken_limits(case), case["id"]


def test_tf32_passes_under_its_own_name(opgate):
    ids = [f"gemm/tf32/tf32/m=64,n=64,k={k}" for k in (1, 64, 4096)]
    assert failures(measure(opgate, ids, provider=NUMPY)) == {}


@pytest.mark.parametrize(
    ("case_id", "words"),
    [
        ("gemm/openblas/f32/m=8,n=8,k=8/layout=xy", "layout must be nn, nt, tn or tt"),
        ("sum_axis/simd/f32/rows=8,cols=8,axis=2", "axis must be from 0 to 1"),
        ("grouped_gemm/openblas/f32/groups=2,m=8,n=8,k=8/routing=odd", "routing must be even or uneven"),
        ("sum/simd/f32/n=8/offset=999", "offset must be from 0 to 255"),
    ],
)
def test_a_bad_parameter_is_named(opgate, case_id, words):
    (opgate.folder / "opgate.toml").write_text(suite_text([case_id]))
    done = opgate("run", "--device", "cpu", expect=(1, 2))
    assert words in done.stdout + done.stderr
