"""A case's noise in the history sets the threshold of `check` against a stored baseline."""

import copy
import json
import random

import pytest
from e2e.past import commit_id, date_of, record

SUITE = 'version = 1\n[[case]]\nop = "sum"\nimpl = "simd"\ndtype = "f32"\nshape = { n = 100000 }\n'
ON_CPU = ("--device", "cpu", "--samples", "10")
DEFAULT, LEAST = 0.15, 0.05


@pytest.fixture
def baseline(opgate):
    (opgate.folder / "opgate.toml").write_text(SUITE)
    opgate("baseline", "update", *ON_CPU, "--db", "apart.db")
    (file,) = (opgate.folder / "baselines").glob("*.json")
    return json.loads(file.read_text())


def past_runs(baseline, count, noise, first=0, **source):
    """Like the baseline, but for their times."""
    rng, runs = random.Random(first), []
    for day in range(first, first + count):
        run = copy.deepcopy(baseline) | {"id": commit_id(day), "date": date_of(day)}
        run["source"] = {"commit": commit_id(day), "branch": "main"} | source
        time = 50_000 * rng.lognormvariate(0, noise)
        run["cases"][0] |= {"time_ns": {"value": time}, "runs": [{"blocks_ns": [[time]]}]}
        runs.append(run)
    return runs


def check(opgate):
    """The threshold in force, and whether the report calls it learned. The timing may give any verdict."""
    report = opgate("check", *ON_CPU, "-o", "verdict.json", expect=(0, 1, 3)).stdout
    (case,) = json.loads((opgate.folder / "verdict.json").read_text())["cases"]
    return case["speed"]["threshold"], "learned" in report


def test_twenty_runs_of_the_main_line_set_it_and_no_others(opgate, baseline):
    record(opgate, past_runs(baseline, 19, 0.001))
    record(opgate, past_runs(baseline, 20, 0.3, first=100, branch="topic"))
    record(opgate, past_runs(baseline, 20, 0.3, first=200, pull_request="7"))
    assert check(opgate) == (pytest.approx(DEFAULT), False)
    record(opgate, past_runs(baseline, 5, 0.001, first=19))
    assert check(opgate) == (pytest.approx(LEAST), True)


def test_a_noisy_case_gets_room_unless_the_suite_sets_its_own(opgate, baseline):
    record(opgate, past_runs(baseline, 40, 0.08))
    threshold, learned = check(opgate)
    assert 0.35 < threshold < 0.9 and learned
    with open(opgate.folder / "opgate.toml", "a") as suite:
        suite.write("speed = { stored_threshold = 0.1 }\n")
    assert check(opgate) == (pytest.approx(0.1), False)


def test_noise_on_another_machine_says_nothing_of_this_one(opgate, baseline):
    baseline["environment"]["device"]["uuid"] = "elsewhere"
    record(opgate, past_runs(baseline, 30, 0.001))
    assert check(opgate) == (pytest.approx(DEFAULT), False)
