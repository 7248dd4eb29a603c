"""`opgate check` against a stored baseline."""

import json

import pytest
from e2e.scripted import by_name, case_id, findings, message, project, read_json, record_baseline

CHECK = ("check", "--device", "cpu", "--samples", 5)


@pytest.fixture
def baseline(opgate):
    project(opgate.folder, {"one": "add", "two": "add"})
    return record_baseline(opgate)


def edit(file, change):
    document = read_json(file)
    change(document)
    file.write_text(json.dumps(document))


def test_unchanged_code_passes_and_the_run_is_kept(opgate, baseline, validate):
    done = opgate(*CHECK, "-o", "verdict.json", "--result", "result.json")
    verdict, result = read_json(opgate.folder / "verdict.json"), read_json(opgate.folder / "result.json")
    assert verdict["verdict"] == "pass" and list(by_name(verdict)) == ["one", "two"]
    assert "pass" in done.stdout.lower()
    for document, kind in [(verdict, "verdict"), (result, "result"), (read_json(baseline), "result")]:
        validate(document, kind)
    assert [run["run_id"] for run in opgate.json("history")["runs"]] == [result["id"]]


def test_a_case_of_the_baseline_is_missing_unless_a_filter_left_it_out(opgate, baseline):
    project(opgate.folder, {"one": "add", "three": "add"})
    assert findings(opgate.json(*CHECK, expect=1)) == {"two": {"missing"}, "three": {"new"}}
    assert findings(opgate.json(*CHECK, "--filter", "*/one/*")) == {}
    assert findings(opgate.json(*CHECK, "--filter", "*/t*/*", expect=1))["two"] == {"missing"}


def test_a_case_that_now_skips_itself_is_missing(opgate, baseline):
    project(opgate.folder, {"one": "add", "two": "unsupported:launch_failed"})
    assert "launch_failed" in message(opgate.json(*CHECK, expect=1), "two", "missing")


def test_without_a_baseline_the_error_names_the_command_that_makes_one(opgate):
    project(opgate.folder, {"one": "add log:calls"})
    assert "opgate baseline update" in opgate(*CHECK, expect=2).stderr
    assert not (opgate.folder / "calls").exists()


def test_a_baseline_of_another_device_model_is_refused(opgate, baseline):
    edit(baseline, lambda result: result["environment"]["device"].update(model="Abacus 9"))
    assert "Abacus 9" in opgate(*CHECK, expect=2).stderr
    other = baseline.rename(baseline.with_name("abacus-9.json"))
    assert "abacus-9" in opgate(*CHECK, expect=2).stderr
    assert "Abacus 9" in opgate(*CHECK, "--baseline", other, expect=2).stderr


@pytest.mark.parametrize(
    "command", [CHECK, ("baseline", "update", "--device", "cpu")], ids=["check", "update"]
)
def test_a_baseline_of_a_newer_version_is_refused_and_left_untouched(opgate, baseline, command):
    edit(baseline, lambda result: result.update(schema_version=2))
    before = baseline.read_bytes()
    error = opgate(*command, expect=2).stderr
    assert baseline.name in error and "version 2" in error
    assert baseline.read_bytes() == before


def test_a_baseline_that_is_cut_short_is_named(opgate, baseline):
    whole = baseline.read_bytes()
    for length in (0, len(whole) // 2, len(whole) - 3):
        baseline.write_bytes(whole[:length])
        assert baseline.name in opgate(*CHECK, expect=2).stderr


def test_nothing_passes_against_an_incomplete_baseline(opgate, baseline):
    edit(baseline, lambda result: result.update(complete=False))
    assert "incomplete" in opgate(*CHECK, expect=3).stdout


def test_a_slowdown_is_confirmed_in_a_fresh_process_and_fails(opgate):
    project(opgate.folder, {"mine": "add"}, "")
    opgate("baseline", "update", "--device", "cpu", "--allow-disturbed")
    edit(next(opgate.folder.glob("baselines/*")), quieten)
    project(opgate.folder, {"mine": "add log:calls spin:100"}, "")
    verdict = opgate.json("check", "--device", "cpu", expect=1)
    assert findings(verdict) == {"mine": {"slower"}}
    assert len(set((opgate.folder / "calls").read_text().split())) >= 2
    assert verdict["cases"][0]["reproduce"].endswith(case_id("mine"))


def quieten(result):
    for run in result["cases"][0]["runs"]:
        run.pop("disturbance", None)


@pytest.mark.parametrize(
    "flags",
    [
        ("-o", "opgate.toml"),
        ("--result", ".opgate/history.db"),
        ("-o", "same.json", "--result", "./same.json"),
        ("--baseline", "BASELINE", "-o", "BASELINE"),
    ],
)
def test_an_output_never_writes_over_an_input_or_another_output(opgate, baseline, flags):
    before = {file: file.read_bytes() for file in (baseline, opgate.folder / "opgate.toml")}
    flags = [baseline if flag == "BASELINE" else flag for flag in flags]
    assert "would write over" in opgate(*CHECK, *flags, expect=2).stderr
    assert before == {file: file.read_bytes() for file in before}
    opgate(*CHECK, "-o", "/dev/null", "--result", "/dev/null")
