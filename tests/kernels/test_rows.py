"""softmax, layer_norm and rms_norm: honest kernels pass their default limits, and known faults do not."""

import pytest
from kernels.cases import (
    DTYPES,
    EVERY_INPUTS,
    NUMPY_ROWS,
    ROW_OPERATORS,
    assert_exact_in_f64,
    assert_honest,
    broken_limits,
    measure,
    own_output,
)

NORMS = "{layer_norm,rms_norm}"


def test_the_cpu_kernels_pass_at_any_width(opgate):
    cases = measure(
        opgate,
        f"{ROW_OPERATORS}/simd/{DTYPES}/rows=512,cols={{1,2}}",
        f"{ROW_OPERATORS}/simd/{DTYPES}/rows=33,cols={{31,32}}",
        f"{ROW_OPERATORS}/simd/f32/rows=3,cols=2049{EVERY_INPUTS}",
    )
    assert_honest(cases)
    for case_id, case in cases.items():
        assert case["reported_kernel"] == case_id.split("/")[0] + "_floats"


@pytest.mark.slow
def test_either_order_of_summation_passes_and_stays_under_the_drift_floor(opgate):
    ids = f"{ROW_OPERATORS}/{{tree,loop}}/{{f32,f16}}/rows=3,cols=12672{EVERY_INPUTS}"
    cases = measure(opgate, ids, provider=NUMPY_ROWS)
    assert_honest(cases)
    for case_id, case in cases.items():
        own = own_output(case)
        assert own["rel_l2"]["value"] < own["floor"], case_id


def test_the_references_agree_with_numpy_in_f64(opgate):
    ids = [f"{ROW_OPERATORS}/tree/f64/rows=5,cols=517", f"{NORMS}/tree/f64/rows=5,cols=517/eps=0.5"]
    assert_exact_in_f64(measure(opgate, *ids, provider=NUMPY_ROWS))


def test_each_probe_catches_a_fault_that_the_default_inputs_hide(opgate):
    probes = {"half_squares": "large", "eps_outside": "small", "one_pass": "narrow"}
    ids = [f"{NORMS}/{{half_squares,eps_outside}}/f16/rows=16,cols=256"]
    ids += ["layer_norm/one_pass/{f32,f16}/rows=16,cols={517,12672}"]
    for case_id, case in measure(opgate, *ids, provider=NUMPY_ROWS, expect=1).items():
        broken = broken_limits(case)
        assert probes[case_id.split("/")[1]] in broken, case_id
        assert not broken & {"rel_l2", "scaled"}, case_id


def test_a_softmax_with_the_wrong_maximum_is_non_finite(opgate):
    ids = "softmax/{no_maximum,maximum_from_zero,maximum_from_mask,blind_to_masks}/{f32,f16}/rows=5,cols=517"
    for case_id, case in measure(opgate, ids, provider=NUMPY_ROWS, expect=1).items():
        assert "non-finite" in broken_limits(case), case_id


def test_other_honest_forms_of_softmax_pass(opgate):
    ids = (
        "softmax/running/{f32,f16}/rows=13,cols={2,517,4099}",
        "softmax/through_logarithm/f32/rows=13,cols=517",
    )
    assert_honest(measure(opgate, *ids, provider=NUMPY_ROWS))


def test_each_element_of_a_softmax_is_held_to_its_own_size(opgate):
    (case,) = measure(opgate, "softmax/flushes/f32/rows=5,cols=517", provider=NUMPY_ROWS, expect=1).values()
    assert broken_limits(case) & {"rel_l2", "scaled"} == {"scaled"}


@pytest.mark.slow
def test_zeros_and_a_dropped_tail_never_pass(opgate):
    shapes = ("rows=512,cols=2/inputs=shifted", "rows=1,cols=131072/inputs=shifted", "rows=5,cols=517")
    ids = [f"{ROW_OPERATORS}/zeros/{{f32,f16}}/{shape}" for shape in shapes]
    ids += [f"{ROW_OPERATORS}/short/{{f32,f16}}/rows=64,cols=517"]
    for case_id, case in measure(opgate, *ids, provider=NUMPY_ROWS, expect=1).items():
        assert broken_limits(case) & {"rel_l2", "scaled"}, case_id


@pytest.mark.gpu
def test_the_gpu_kernel_passes_at_every_alignment_and_width(opgate):
    # Nine rows of an odd width start at every offset from a 16-byte boundary.
    widths = "{1,3,8,15,17,255,517,1024,4099,12672,20001,32768,65536,65543}"
    cases = measure(opgate, f"{ROW_OPERATORS}/fused/{DTYPES}/rows=9,cols={widths}", device="cuda")
    assert_honest(cases)
    assert {case["reported_kernel"] for case in cases.values()} == {"rows_in_registers", "rows_streamed"}
