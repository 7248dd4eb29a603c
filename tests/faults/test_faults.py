"""Every planted change gets its finding. One run of the gate serves all the tests of a device."""

import json
import signal

import pytest
from conftest import BUILD, Opgate
from e2e.scripted import Family
from faults import run
from kernels.cases import broken_limits, own_output

LIBRARIES = BUILD / "tests/faults"
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
ROWS = [
    pytest.param(device, row.id, id=f"{device}-{row.id}", marks=[pytest.mark.gpu] if device == "cuda" else [])
    for device in ("cpu", "cuda")
    for row in run.rows_for(device)
]


def gate(folder, device, rows, stored=False, env=None):
    for row in rows:
        if device == "cpu" and row.needs not in ("slower", "faster"):
            row.settings = "speed = { threshold = 0.5 }"  # the tests share their cores with other work
    opgate = Opgate(folder)
    env = opgate.env | (env or {})
    return run.gate(opgate.program, LIBRARIES, device, rows, folder, stored, ("--budget", "10"), env)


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
def test_a_wrong_kernel_is_not_taken_for_a_change_of_its_operator(paired, device):
    assert [row.id for row in paired(device)[1].values() if "check-weakened" in row.kinds] == []


@pytest.mark.parametrize("device", DEVICES)
def test_the_faults_are_planted_on_cases_of_the_built_in_suite(opgate, device):
    pinned = [case["id"].split("/") for case in opgate.json("list", "--device", device)["cases"]]
    problems = {"/".join([op, *rest]) for op, _, *rest in pinned}
    assert {case.split("/")[0] for case in {row.case for row in run.rows_for(device)} - problems} == {
        "running_sum"
    }


@pytest.mark.parametrize("device", DEVICES)
def test_the_wrong_row_lies_outside_the_sample_and_a_lone_run_says_what_it_sampled(opgate, device):
    rows = run.rows_for(device, only=["wrong_row"])
    run.write_suite(opgate.folder, LIBRARIES / f"libfaults-{device}.so", rows, is_head=True)
    (case,) = opgate.json("run", "--device", device, env={"PLANT_CHANGES": "1"})["cases"]
    assert broken_limits(case) == set()
    assert own_output(case)["sample"]


@pytest.mark.parametrize("device", DEVICES)
def test_a_stored_baseline_shows_wrong_numbers_and_another_kernel(tmp_path, device):
    rows = run.rows_for(device, only=["tf32_math", "swallowed_error", "larger_workspace"])
    gate(tmp_path, device, rows, stored=True)
    assert {row.outcome for row in rows} == {"caught"}, run.table(rows)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("without", "timer", "cost"),
    [
        ("cupti", "events", "name no kernels"),
        ("ipc", "cupti", "the threshold is wider"),
        ("processes", "cupti", "one after the other"),
    ],
)
def test_a_fallback_on_a_gpu_says_what_it_costs_and_still_catches_faults(tmp_path, without, timer, cost):
    rows = run.rows_for("cuda", only=["one_past_the_end", "cached_by_pointer", "side_stream", "unchanged"])
    verdict = gate(tmp_path, "cuda", rows, env={"OPGATE_WITHOUT": without})
    assert verdict["head"]["environment"]["timer"] == timer
    assert cost in " ".join(verdict["head"]["notes"])
    if timer == "events":  # they see a side stream to within some microseconds
        (moved,) = [row for row in rows if row.change.name == "side_stream"]
        assert set(moved.kinds) <= {"slower"} and 0.97 < moved.speed["ratio"] < 1.5
        rows.remove(moved)
    assert {row.outcome for row in rows} <= {"caught", "passes", "undecided"}, run.table(rows)


@pytest.mark.gpu
def test_an_interrupt_during_an_endless_kernel_keeps_the_finished_cases(opgate):
    rows = run.rows_for("cuda", only=["one_past_the_end", "endless_loop"])
    run.write_suite(opgate.folder, LIBRARIES / "libfaults-cuda.so", rows, is_head=True)
    family = Family()
    env = family.env | {"PLANT_CHANGES": "1", "OPGATE_TRACE": "1"}
    with opgate.start("run", "--device", "cuda", "-o", "cut.json", env=env) as process:
        launches = (line for line in process.stderr if line.endswith("first-call\n"))
        for _ in rows:
            next(launches)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    family.assert_gone()
    result = json.loads((opgate.folder / "cut.json").read_text())
    assert result["complete"] is False and [case["id"] for case in result["cases"]] == [rows[0].id]
