"""The limits of sums and products, calibrated both ways."""

import pytest
from kernels.cases import (
    EVERY_INPUTS,
    NUMPY_DENSE,
    assert_exact_in_f64,
    assert_honest,
    broken_limits,
    measure,
    own_output,
)

SMALL = {
    "vector_add": "n=1001",
    "sum": "n=4099",
    "sum_axis": "rows=33,cols=517,axis={0,1}",
    "gemm": "m=33,n=65,k=129",
    "batched_gemm": "batch=3,m=17,n=33,k=65",
    "grouped_gemm": "groups=5,m=101,n=33,k=65",
}


def test_references_agree_with_numpy_in_fp64(opgate):
    ids = [f"{op}/plain/f64/{shape}" for op, shape in SMALL.items()]
    ids += ["gemm/plain/f64/m=33,n=65,k=129/layout={nt,tn,tt}"]
    ids += ["grouped_gemm/plain/f64/groups=5,m=101,n=33,k=65/routing=uneven"]
    ids += ["gemm/plain/f64/m=600,n=512,k=512"]  # compared on a sample of its rows
    assert_exact_in_f64(measure(opgate, *ids, provider=NUMPY_DENSE))


@pytest.mark.slow
def test_plain_numpy_passes_on_every_kind_of_inputs(opgate):
    # NumPy adds down the columns of an f16 matrix in f16, which is one of the faults to catch.
    shapes = SMALL | {"sum_axis": "rows=33,cols=517,axis=1"}
    ids = [f"{op}/plain/{{f32,f16}}/{shape}{EVERY_INPUTS}" for op, shape in shapes.items()]
    ids += ["gemm/tf32/tf32/m=64,n=64,k={1,64,4096}"]
    assert_honest(measure(opgate, *ids, provider=NUMPY_DENSE))


def test_a_sequential_loop_passes_and_stays_under_the_drift_floor(opgate):
    ids = [
        "sum/loop/f32/n={64,65536}{,/inputs=shifted}",
        "gemm/loop/f32/m=16,n=16,k={64,4096}{,/inputs=shifted}",
    ]
    cases = measure(opgate, *ids, provider=NUMPY_DENSE)
    assert_honest(cases)
    for case_id, case in cases.items():
        own = own_output(case)
        assert own["floor"] / 3 < own["rel_l2"]["value"] < own["floor"], case_id


@pytest.mark.slow
def test_zeros_never_pass(opgate):
    shapes = [*SMALL.items(), ("sum", "n={1,262144}"), ("gemm", "m=4,n=4,k=65536")]
    ids = [f"{op}/zeros/{{f32,f16}}/{shape}" for op, shape in shapes]
    for case_id, case in measure(opgate, *ids, provider=NUMPY_DENSE, expect=1).items():
        assert {"rel_l2", "scaled"} <= broken_limits(case), case_id


@pytest.mark.slow
def test_the_probe_finds_a_dropped_last_term(opgate):
    ids = ["sum/short/{f32,f16}/n=262147", "gemm/short/f16/m=4,n=4,k=65537"]
    for case_id, case in measure(opgate, *ids, provider=NUMPY_DENSE, expect=1).items():
        assert "signs" in broken_limits(case), case_id


def test_lost_precision_fails_without_a_baseline(opgate):
    ids = ["gemm/tf32/f32/m=64,n=64,k={64,1024,16384}", "batched_gemm/tf32/f32/batch=8,m=32,n=32,k=256"]
    ids += ["gemm/half/f16/m=64,n=64,k=2048"]
    for case_id, case in measure(opgate, *ids, provider=NUMPY_DENSE, expect=1).items():
        assert "rel_l2" in broken_limits(case), case_id
