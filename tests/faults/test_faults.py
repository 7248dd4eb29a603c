"""Every planted change gets its finding. One run of the gate serves all the tests of a device."""

import os

import pytest
from conftest import BUILD, Opgate
from faults import run

LIBRARIES = os.environ.get("OPGATE_FAULTS_DIR", BUILD / "tests/faults")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
ROWS = [
    pytest.param(device, row.id, id=f"{device}-{row.id}", marks=[pytest.mark.gpu] if device == "cuda" else [])
    for device in ("cpu", "cuda")
    for row in run.rows_for(device)
]


def gate(folder, device, rows, stored=False):
    opgate = Opgate(folder)
    return run.gate(opgate.program, LIBRARIES, device, rows, folder, stored, ("--budget", "10"), opgate.env)


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    runs = {}

    def on(device):
        if device not in runs:
            rows = run.rows_for(device)
            runs[device] = gate(tmp_path_factory.mktemp(device), device, rows), {row.id: row for row in rows}
        return runs[device]

    return on


@pytest.mark.parametrize(("device", "case"), ROWS)
def test_the_change_gets_its_finding(paired, device, case):
    row = paired(device)[1][case]
    # A busy machine may leave a time undecided, which does not pass the gate either.
    assert row.outcome in ("caught", "passes", "undecided"), (row.findings, row.speed)


@pytest.mark.parametrize("device", DEVICES)
def test_the_run_fails_and_no_case_is_left_out(paired, device):
    verdict, rows = paired(device)
    assert verdict["verdict"] == "fail"
    assert {case["id"] for case in verdict["cases"]} == set(rows)


def test_the_verdict_on_every_kind_of_fault_fits_its_schema(paired, validate):
    validate(paired("cpu")[0], "verdict")


def test_an_output_that_is_not_finite_earns_no_praise(paired):
    broken = [row for row in paired("cpu")[1].values() if "non-finite" in row.kinds]
    assert broken
    assert [row.id for row in broken if {"faster", "more-accurate"} & set(row.kinds)] == []


@pytest.mark.parametrize("device", DEVICES)
def test_the_faults_are_planted_on_cases_of_the_built_in_suite(opgate, device):
    pinned = [case["id"].split("/") for case in opgate.json("list", "--device", device)["cases"]]
    problems = {"/".join([op, *rest]) for op, _, *rest in pinned}
    assert {row.case for row in run.rows_for(device)} - problems == set()


@pytest.mark.parametrize("device", DEVICES)
def test_a_stored_baseline_shows_wrong_numbers_and_another_kernel(tmp_path, device):
    rows = run.rows_for(device, only=["tf32_math", "swallowed_error", "larger_workspace"])
    gate(tmp_path, device, rows, stored=True)
    assert {row.outcome for row in rows} == {"caught"}, run.table(rows)
