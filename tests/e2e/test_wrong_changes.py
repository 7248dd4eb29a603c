"""Faults that a look at one call's outputs misses. One paired check of wrong_kernels.py serves most tests."""

import shlex
import shutil
from pathlib import Path

import pytest
from conftest import Opgate
from e2e.providers import case, suite, write
from e2e.scripted import UNTIMED, by_name, findings

ON_CLIP = {
    "workspace_from_the_base": "non-finite",
    "workspace_swallowed_by_fmax": "non-finite",
    "workspace_swallowed_by_fmin": "non-finite",
    "output_swallowed_by_fmax": "non-finite",
    "returned_array_partly_written": "non-finite",
    "temporary_array_unset": "non-finite",
    "gap_written": "out-of-bounds",
    "one_element_a_little_off": "over-tolerance",
} | {f"call_{number}": "over-tolerance" for number in (1, 2, 5, 100)}
OTHERS = {
    "seventh_call_beside_a_finding": "over-tolerance",
    "unsampled_row": "over-tolerance",
    "truncated": "less-accurate",
    "small_elements_zeroed": "less-accurate",
    "maximum_of_all_rows": "non-finite",
    "clamped_scores": "over-tolerance",
    "lost_nan": "over-tolerance",
}
SMALL = "rows = 16, cols = 512"
ACCEPTED_FALLBACK = """expect_kernel = "fused"
[[accept]]
cases = "clip/seventh*"
finding = "fallback"
reason = "The fused kernel is away."
"""
PAIRED = ("check", "--device", "cpu", "--paired", "--samples", 5)


def project(folder, *cases):
    write(folder, {"opgate.toml": suite(*cases, settings=f"[defaults]\n{UNTIMED}")})
    shutil.copy(Path(__file__).with_name("wrong_kernels.py"), folder / "kernels.py")


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    opgate = Opgate(tmp_path_factory.mktemp("wrong"))
    project(
        opgate.folder,
        case("clip", list(ON_CLIP), SMALL),
        case("sampled", "unsampled_row", "rows = 1000, cols = 64"),
        case("vector_add", ["truncated", "lost_nan"], "n = 8192", "f16"),
        case("exp", "small_elements_zeroed", "n = 4096"),
        case("total", "reordered", "rows = 16384"),
        case("softmax", "maximum_of_all_rows", SMALL),
        case("attention", "clamped_scores", "batch = 1, seq = 33, heads = 2, head_size = 16"),
        case("clip", "seventh_call_beside_a_finding", SMALL, more=ACCEPTED_FALLBACK),
    )
    return opgate


@pytest.fixture(scope="module")
def verdict(gate):
    return gate.json(*PAIRED, "--head-env", "WRONG=1", expect=1)


def messages(verdict, name):
    return " ".join(one["message"] for one in verdict["findings"] if f"/{name}/" in one.get("case", ""))


@pytest.mark.parametrize(("name", "kind"), (ON_CLIP | OTHERS).items())
def test_the_fault_is_found(verdict, name, kind):
    assert by_name(verdict)[name]["verdict"] == "fail"
    assert kind in findings(verdict)[name]


def test_the_same_kernels_pass_without_their_faults_and_say_how_often_they_were_checked(gate):
    verdict = gate.json(*PAIRED, "--head-env", "OTHER=1")
    assert findings(verdict) == {"seventh_call_beside_a_finding": {"fallback"}}
    assert by_name(verdict)["call_1"]["head"]["accuracy"]["calls"] >= 100


def test_another_order_of_a_long_sum_passes(verdict):
    assert findings(verdict)["reordered"] == {"error-changed"}


def test_messages_say_what_happened(verdict):
    assert "finite where the reference is NaN" in messages(verdict, "lost_nan")
    assert "unwritten" not in messages(verdict, "lost_nan")
    assert "in call 100" in messages(verdict, "call_100")
    assert "towards zero" in messages(verdict, "truncated")


def test_a_run_without_a_base_says_what_it_sampled(gate):
    assert "4 of 1000 rows" in gate("run", "--device", "cpu", "--filter", "sampled/*", "--samples", 5).stdout


@pytest.mark.slow  # which keeps it from the sanitizers, whose allocator cannot be poisoned
def test_what_malloc_gives_is_poisoned(opgate):
    project(opgate.folder, case("clip", "malloc_unset", SMALL))
    verdict = opgate.json(*PAIRED, "--head-env", "WRONG=1", expect=1)
    assert "non-finite" in findings(verdict)["malloc_unset"]


def test_the_printed_command_runs_the_earlier_case_that_a_failure_needs(opgate):
    provider = """
        import os, opgate
        lengths = []

        @opgate.implementation("vector_add", name="mine")
        def add(a, b, out, n):
            lengths.append(n)
            out[...] = a + b
            if "WRONG" in os.environ:
                out[lengths[0] :] = 0
    """
    cases = case("vector_add", "mine", "n = [100, 200]", more=UNTIMED)
    write(opgate.folder, {"kernels.py": provider, "opgate.toml": suite(cases)})
    first, second = opgate.json(*PAIRED, "--head-env", "WRONG=1", expect=1)["cases"]
    assert (first["verdict"], second["verdict"]) == ("pass", "fail")
    opgate(*shlex.split(second["reproduce"])[1:], expect=1)
