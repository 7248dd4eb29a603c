"""`opgate audit --log`, `--creep` and `--slack`."""

import csv

import pytest
from e2e.audit_project import CASE, SUITE, Project, accept, measured, started


@pytest.fixture
def project(opgate):
    return started(opgate)


def moves(opgate, *flags):
    changes = opgate.json("audit", "--log", *flags)["changes"]
    return [one for one in changes if one["direction"] in ("looser", "tighter")]


def test_the_log_gives_who_when_why_and_the_error_on_record(project, opgate, validate):
    project.edit("1e-5", "1e-2")
    project.append(accept("tolerance-loosened", reason="New image."))
    loosened = project.commit("Fix CI", "--author=Ä <a@example.invalid>", "--date=2026-02-01T10:00:00+01:00")
    project.edit("1e-2", "1e-3")
    project.commit("Tighten again", "--date=2026-03-01T00:00:00Z")
    validate(opgate.json("audit", "--log"), "audit")
    tighter, looser = moves(opgate)
    assert (tighter["direction"], tighter["reason"], tighter["accepted"]) == (
        "tighter",
        "Tighten again",
        False,
    )
    wanted = {"commit": loosened, "author": "Ä", "date": "2026-02-01T09:00:00Z", "reason": "New image."}
    assert looser.items() >= (wanted | {"case": CASE, "before": 1e-5, "after": 1e-2, "error": 1e-7}).items()
    assert moves(opgate, "--since", "15 Feb 2026") == moves(opgate, "--since", loosened) == [tighter]
    assert moves(opgate, "--since", "HEAD", "--filter", CASE) == []
    assert "matches no case" in opgate("audit", "--log", "--filter", "gemm/*", expect=2).stderr
    assert "matches no case" in opgate("audit", "--creep", loosened, "--filter", "gemm/*", expect=2).stderr
    assert "names no commit" in opgate("audit", "--log", "--since", "v1.0", expect=2).stderr


def test_the_log_follows_a_rename_and_goes_past_a_broken_commit(project, opgate):
    project.edit("1e-5", "1e-4")
    project.commit()
    project.write("opgate.toml", "[[case\n")
    broken = project.commit()
    project.write("opgate.toml", SUITE.replace("1e-5", "1e-3"))
    project.commit()
    project.git("mv", "opgate.toml", "gate.toml")
    project.commit()
    project.edit("1e-3", "1e-2", "gate.toml")
    project.commit()
    assert [one["before"] for one in moves(opgate, "--suite", "gate.toml")] == [1e-3, 1e-4, 1e-5]
    assert broken[:8] in opgate("audit", "--log", "--suite", "gate.toml").stderr


def test_a_merge_answers_only_for_its_own_edits(project, opgate):
    project.git("checkout", "-q", "-b", "side")
    project.edit("1e-5", "1e-4")
    side = project.commit()
    project.append(accept("tolerance-loosened", reason="A commit later."))
    project.commit()
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-commit", "side")
    project.edit("dtype", "allow_undecided = true\ndtype")
    merge = project.commit("Merge")
    found = [(one["commit"], one["metric"], one["reason"]) for one in moves(opgate)]
    assert found == [(merge, "allow_undecided", "Merge"), (side, "rel_l2", "A commit later.")]


def test_the_log_and_creep_of_watched_tests(opgate):
    project = Project(opgate)
    commits = []
    for step, value in enumerate(("1e-5", "2e-5", "4e-5")):
        project.write("t/a.py", "\n" * step + f"check(a, rtol={value})\ncheck(b, rtol=0.5)\n")
        commits.append(project.commit())
    assert [(one["file"], one["line"]) for one in moves(opgate, "--watch", "t/*")] == [
        ("t/a.py", 3),
        ("t/a.py", 2),
    ]
    [creep] = opgate.json("audit", "--creep", commits[0], "--watch", "t/*")["creep"]
    assert (creep["size"], len(creep["steps"])) == (3, 2)
    assert "matches no file" in opgate("audit", "--log", "--watch", "typo/*", expect=2).stderr


def test_the_log_follows_tests_that_moved_with_their_suite(opgate):
    project = started(opgate, SUITE + '[audit]\nwatch = ["t/*.py"]\n')
    for value in ("1e-5", "1e-2"):
        project.write("t/a.py", f"ATOL = {value}\n")
        project.commit()
    (project.folder / "k").mkdir()
    project.git("mv", "t", "opgate.toml", "baselines", "k")
    project.commit()
    assert [one["file"] for one in moves(opgate, "--suite", "k")] == ["t/a.py"]


def test_the_log_has_a_loosening_beside_a_broken_baseline(project, opgate):
    project.edit("1e-5", "1e-4")
    project.write("baselines/box.json", "<<<<<<< ours\n")
    broken = project.commit()
    project.baseline(measured())
    project.commit()
    assert [one["commit"] for one in moves(opgate)] == [broken]


def test_creep_adds_up_steps_that_each_pass(project, opgate, validate):
    project.git("tag", "v1")
    for step in range(1, 4):
        project.baseline(measured(time_ns=1e6 * 1.1**step))
        assert project.audit() == []
        project.append(accept("more-memory", 0.5, reason=f"Step {step}."))
        project.commit()
    report = opgate.json("audit", "--creep", "v1")
    validate(report, "audit")
    found = [(one["kind"], round(one["size"], 3), len(one["steps"])) for one in report["creep"]]
    assert found == [("more-memory", 2.375, 3), ("baseline-worsened", 0.331, 3)]
    assert opgate.json("audit", "--creep", "HEAD~1")["creep"] == []


def test_slack_suggests_a_limit_that_leaves_none(project, opgate, validate):
    project.edit("1e-5", "1e-2")
    report = opgate.json("audit", "--slack")
    validate(report, "audit")
    [loose] = report["limits"]
    assert (loose["fit"], loose["line"], loose["paste"]) == ("loose", 8, "tolerance = { rel_l2 = 5e-7 }")
    project.edit("tolerance = { rel_l2 = 1e-2 }", loose["paste"])
    assert opgate.json("audit", "--slack")["limits"] == []
    project.baseline(measured(error=4.5e-7))
    assert [one["fit"] for one in opgate.json("audit", "--slack")["limits"]] == ["nearly-used-up"]


@pytest.mark.parametrize("mode", [("--base", "HEAD~2"), ("--log",), ("--creep", "HEAD~2"), ("--slack",)])
def test_every_report_in_every_format(project, opgate, mode):
    for old, new in (("1e-5", "1e-4"), ("1e-4", "1e-3")):
        project.edit(old, new)
        project.commit()
    status = int(mode[0] == "--base")
    for name in ("table", "markdown", "json"):
        assert CASE in opgate("audit", *mode, "--format", name, expect=status).stdout
    rows = csv.DictReader(opgate("audit", *mode, "--format", "csv", expect=status).stdout.splitlines())
    assert next(rows)["case"] == CASE


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ((), "say what to audit"),
        (("--log", "--slack"), "one at a time"),
        (("--log", "--since", "soon"), "--since"),
        (("--base", "nowhere"), "no commit 'nowhere'"),
        (("--base", "HEAD", "--filter", "x"), "matches no case"),
    ],
)
def test_a_mistake_on_the_command_line(project, opgate, flags, words):
    assert words in opgate("audit", *flags, expect=2).stderr
