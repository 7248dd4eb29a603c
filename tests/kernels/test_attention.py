"""attention: honest kernels pass its default limits, known faults do not, and a fallback is seen."""

import pytest
from kernels.cases import (
    CAUSAL_OR_NOT,
    DTYPES,
    EVERY_INPUTS,
    NUMPY_ROWS,
    assert_exact_in_f64,
    assert_honest,
    broken_limits,
    measure,
)

SMALL = "batch=2,seq=77,heads=2,head_size=40"


def test_the_cpu_kernel_passes_at_any_length(opgate):
    ids = [f"attention/openblas/{DTYPES}/batch=1,seq={{1,64,65}},heads=2,head_size=7{CAUSAL_OR_NOT}"]
    assert_honest(measure(opgate, *ids, f"attention/openblas/bf16/{SMALL}{EVERY_INPUTS}"))


def test_plain_numpy_passes_even_with_scores_in_f16(opgate):
    ids = [f"attention/{{tree,loop}}/{{f32,f16}}/{SMALL}{CAUSAL_OR_NOT}"]
    ids += [f"attention/own_dtype/f16/{SMALL}{EVERY_INPUTS}"]
    assert_honest(measure(opgate, *ids, provider=NUMPY_ROWS))


def test_the_reference_agrees_with_numpy_in_f64(opgate):
    sampled = "batch=50,seq=9,heads=10,head_size=4"  # more rows than are compared
    ids = [f"attention/tree/f64/{shape}{CAUSAL_OR_NOT}" for shape in (SMALL, sampled)]
    assert_exact_in_f64(measure(opgate, *ids, provider=NUMPY_ROWS))


def test_zeros_a_dropped_tail_a_wrong_mask_and_a_missing_maximum_never_pass(opgate):
    ids = [f"attention/{{zeros,short,no_maximum}}/f16/{SMALL}{CAUSAL_OR_NOT}"]
    ids += [f"attention/peeks/f16/{SMALL}/causal=true"]
    for case_id, case in measure(opgate, *ids, provider=NUMPY_ROWS, expect=1).items():
        expected = {"non-finite"} if "no_maximum" in case_id else {"rel_l2", "scaled"}
        assert broken_limits(case) & expected, case_id


def test_low_scores_show_a_maximum_that_starts_from_zero_or_is_out_of_date(opgate):
    ids = f"attention/{{maximum_from_zero,first_maximum}}/{{f32,f16}}/{SMALL}{CAUSAL_OR_NOT}"
    for case_id, case in measure(opgate, ids, provider=NUMPY_ROWS, expect=1).items():
        assert any("probe 'low'" in fault["message"] for fault in case["faults"]), case_id


@pytest.mark.gpu
def test_the_gpu_kernels_pass_at_any_length_and_head_size(opgate):
    problems = [
        "fused/{f16,bf16}/batch=2,seq={1,129,517},heads=3,head_size={8,40,64,80,96,128,160}",
        "unfused/{f32,f16}/batch=2,seq=517,heads=3,head_size=33",
        # These take several chunks: of heads, and of one head's queries.
        "unfused/{f32,f16}/batch=1,seq=4096,heads=5,head_size=16",
        "unfused/{f32,f16}/batch=1,seq=9001,heads=2,head_size=16",
    ]
    ids = [f"attention/{problem}{CAUSAL_OR_NOT}" for problem in problems]
    assert_honest(measure(opgate, *ids, device="cuda"))


@pytest.mark.gpu
def test_auto_says_which_kernel_ran_and_a_fallback_fails(opgate):
    name = "attention/{}/f16/batch=1,seq=256,heads=2,head_size={}".format
    demand = 'expect_kernel = "*attention_fused*"'
    cases = measure(opgate, name("{auto,fused}", "{64,256}"), device="cuda", each_case=demand, expect=1)
    assert cases[name("auto", 64)]["reported_kernel"] == "attention_fused"
    assert cases[name("auto", 256)]["reported_kernel"] == "attention_unfused"
    assert cases[name("fused", 256)]["status"] == "skipped"
    assert "up to 160" in cases[name("fused", 256)]["message"]
    findings = opgate.json("compare", "result.json", "result.json", expect=1)["findings"]
    assert [one["case"] for one in findings if one["kind"] == "fallback"] == [name("auto", 256)]
