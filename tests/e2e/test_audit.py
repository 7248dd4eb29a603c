"""`opgate audit --base`: every way of weakening shows, and nothing else does."""

import json
import shutil

import pytest
from e2e.audit_project import CASE, SUITE, Project, accept, failing, measured, result, started

LIMIT = "tolerance = { rel_l2 = 1e-5 }"


@pytest.fixture
def project(opgate):
    return started(opgate)


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("1e-5", "1e-2", ["tolerance-loosened"]),
        ("1e-5", "1e-5, scaled = 9", ["tolerance-loosened"]),
        ("1e-5", "1e-6", []),
        (LIMIT, "", []),  # the operator's default is tighter
        (LIMIT, LIMIT + '\nspeed = { threshold = "20%" }', ["threshold-loosened"]),
        (LIMIT, LIMIT + '\nspeed = { threshold = "2%" }', []),  # on record for a CPU alone
        (LIMIT, LIMIT + "\n[defaults]\nallow_undecided = true", ["check-weakened"]),
        (LIMIT, LIMIT + '\n[[rule]]\ncases = "sum/*"\nchecks.drift = false', ["check-weakened"]),
        (LIMIT, LIMIT + '\nskip = "flaky"', ["case-removed"]),
        (LIMIT, LIMIT + '\ninputs = "normal"', ["case-removed"]),
        (LIMIT, LIMIT + '\ndevice = "cuda"', ["case-removed"]),
        ('"mine"', '"other"', ["case-removed"]),
        ("n = 1000", "n = [1e3, 2000]", []),
        ('"f32"', '"float32"  # spelt out', []),
    ],
)
def test_an_edit_of_the_suite(project, old, new, kinds):
    project.edit(old, new)
    assert failing(project.audit()) == kinds


def test_a_deleted_limit_falls_back_to_a_looser_default(opgate, validate):
    project = started(opgate, SUITE.replace("1e-5", "2e-7"))
    project.edit("tolerance = { rel_l2 = 2e-7 }", "")
    verdict = opgate.json("audit", "--base", "HEAD", expect=1)
    validate(verdict, "verdict")
    [finding] = verdict["findings"]
    assert (finding["case"], finding["before"], finding["after"]) == (CASE, 2e-7, 2e-6)


def test_a_default_that_nothing_records_is_never_taken_on_trust(opgate):
    project = Project(opgate)
    project.write("opgate.toml", SUITE)
    project.commit()
    project.edit(LIMIT, "")
    assert "no baseline records" in project.audit()[0]["message"]


def test_a_declared_rename_fails_and_its_limits_are_still_compared(project):
    project.edit('"mine"', '"yours"')
    project.edit("1e-5", "1e-3")
    project.append('[renamed]\n"sum/mine" = "sum/yours"')
    assert failing(project.audit()) == ["case-removed", "tolerance-loosened"]


def test_baselines_give_the_ids_of_an_operator_that_is_not_built_in(opgate):
    table = '[[case]]\nop = "rope"\nimpl = "a"\ndtype = "f32"\n'
    table += "shape = { s = 2, b = 1 }\noptions.neox = [false, true]\n"
    project = Project(opgate)
    project.write("opgate.toml", table)
    project.baseline(measured("rope/a/f32/b=1,s=2"), measured("rope/a/f32/b=1,s=2/neox=true"))
    project.commit()
    project.edit("s = 2, b = 1", "b = 1, s = 2")
    assert project.audit() == []
    project.append('[[rule]]\ncases = "*b=1,s=2"\ntolerance.rel_l2 = 1')
    assert [one["case"] for one in project.audit()] == ["rope/a/f32/b=1,s=2"]


@pytest.mark.parametrize(
    ("changed", "kinds"),
    [
        ({"time_ns": 1.1e6, "error": 1.5e-7}, []),
        ({"time_ns": 0.5e6, "error": 1e-8}, []),
        ({"output": {"reference_print": 0.5000001, "bound_norm": 0.40001}}, []),
        ({"time_ns": 1.5e6}, ["baseline-worsened"]),
        ({"error": 1e-6}, ["baseline-worsened"]),
        ({"accuracy": None}, ["baseline-worsened"]),
        ({"status": "skipped"}, ["baseline-worsened"]),
        ({"output": {"default_limits": {"rel_l2": 2e-6, "scaled": 5}}}, ["tolerance-loosened"]),
        ({"output": {"bound_norm": 4}}, ["tolerance-loosened"]),
        ({"output": {"floor": 1e-3}}, ["tolerance-loosened"]),
        ({"output": {"reference_print": 0.5003}}, ["check-weakened"]),
        ({"output": {"input_scale": 0.58}}, ["check-weakened"]),
        ({"output": {"output": "other"}}, ["check-weakened"]),
        ({"nondeterministic": True}, ["check-weakened"]),
        ({"faults": [{"kind": "non-finite", "message": "NaN."}]}, ["baseline-worsened"]),
        ({"output": {"scaled": 2}}, ["baseline-worsened"]),
    ],
)
def test_a_rewritten_baseline(project, changed, kinds):
    project.baseline(measured(**changed))
    assert failing(project.audit()) == kinds


def test_deleting_the_baseline_or_the_suite(project):
    shutil.rmtree(project.folder / "baselines")
    assert [(one["kind"], one["file"]) for one in project.audit()] == [
        ("baseline-worsened", "baselines/box.json")
    ]
    (project.folder / "opgate.toml").unlink()
    assert failing(project.audit()) == ["baseline-worsened", "case-removed"]


def test_a_suite_that_is_moved_and_rewritten_is_followed(project):
    (project.folder / "opgate.toml").unlink()
    project.write("bench/gate.toml", "# Other words.\n" * 50 + SUITE.replace("1e-5", "1e-2"))
    project.git("mv", "baselines", "bench/")
    assert failing(project.audit("--suite", "bench/gate.toml")) == ["tolerance-loosened"]


def test_a_base_that_does_not_parse_is_stood_in_for(project):
    project.append("oops")
    project.commit()
    project.write("opgate.toml", SUITE.replace("1e-5", "1e-2"))
    assert failing(project.audit()) == ["tolerance-loosened"]


@pytest.mark.parametrize("broken", ["baselines/notes.json", "baselines/box.json"])
def test_a_broken_baseline_in_the_base_leaves_its_suite_standing(project, broken):
    project.edit("1e-5", "1e-6")
    project.write(broken, "<<<<<<< ours\n")
    project.commit("Start", *(["--amend"] if "notes" in broken else []))
    (project.folder / broken).unlink()
    project.baseline(measured())
    assert failing(project.audit()) == []
    project.edit("1e-6", "1e-5")
    assert failing(project.audit()) == ["tolerance-loosened"]


@pytest.mark.parametrize("skip", ["", 'skip = "flaky"\n'])
def test_a_skipped_case_hides_no_loosening(opgate, skip):
    project = started(opgate, SUITE + 'skip = "flaky"\n')
    project.write("opgate.toml", SUITE + skip)
    assert failing(project.audit()) == []
    project.edit("1e-5", "1e-2")
    assert failing(project.audit()) == ["tolerance-loosened"]


def test_an_operators_limits_are_followed_past_a_merged_rename(opgate):
    project = started(opgate, SUITE.replace(LIMIT, ""))
    project.edit('"mine"', '"ours"')
    project.append('[renamed]\n"sum/mine" = "sum/ours"\n')
    project.commit()
    project.baseline(measured("sum/ours/f32/n=1000"))
    assert failing(project.audit()) == []
    project.baseline(
        measured("sum/ours/f32/n=1000", output={"default_limits": {"rel_l2": 2e-4, "scaled": 1}})
    )
    assert failing(project.audit()) == ["tolerance-loosened"]


def test_a_baseline_that_drops_a_case_after_its_rename_is_worse(project):
    project.edit('"mine"', '"ours"')
    project.append('[renamed]\n"sum/mine" = "sum/ours"\n')
    project.commit()
    project.baseline(measured("gemm/other/f32/m=1"))
    assert failing(project.audit()) == ["baseline-worsened"]


@pytest.mark.parametrize("places", [("k/a", "k/b"), ("y", "x")])
def test_two_suites_that_move_keep_their_own_bases(opgate, places):
    project = Project(opgate)
    project.write("a/opgate.toml", 'name = "loose"\n' + SUITE.replace("1e-5", "1e-1"))
    project.write("b/opgate.toml", 'name = "tight"\n' + SUITE)
    project.commit()
    for old, new in zip("ab", places, strict=True):
        shutil.move(project.folder / old, project.folder / new)
    assert [project.audit("--suite", place) for place in places] == [[], []]
    project.edit("1e-5", "1e-2", f"{places[1]}/opgate.toml")
    assert failing(project.audit("--suite", places[1])) == ["tolerance-loosened"]


def test_the_evidence_tells_the_whole_story(project):
    project.baseline(measured(kernels=["sgemm"]), versions={"cublas": "12.1"})
    project.commit()
    project.edit("1e-5", "1e-2")
    project.baseline(measured(error=1.6e-4, kernels=["gemm_tf32f32"]), versions={"cublas": "12.4"})
    finding = project.audit()[0]
    assert "tolerance was raised 1000 times" in finding["message"]
    for words in (
        "rose 1600 times in the same change",
        "old limit would have failed",
        "a TF32 one",
        "12.1 to 12.4",
    ):
        assert words in finding["evidence"]


@pytest.mark.parametrize(
    ("probe_error", "evidence"),
    [
        (5e-5, "The error stayed at 1e-7; the old limit would still have passed."),
        (
            5e-3,
            "The shifted probe's error rose 100 times in the same change, from 5e-5 to 5e-3; "
            "the old limit would have failed.",
        ),
    ],
)
def test_the_evidence_holds_a_probe_to_its_own_limit(project, probe_error, evidence):
    def with_probe(error):
        case = measured()
        outputs = case["accuracy"]["outputs"]
        outputs.append(
            outputs[0] | {"probe": "shifted", "rel_l2": {"value": error}, "default_limits": {"rel_l2": 1e-3}}
        )
        return case

    project.baseline(with_probe(5e-5))
    project.commit()
    project.baseline(with_probe(probe_error) | {"cost_s": 1})
    project.edit("1e-5", "1e-2")
    assert project.audit()[0]["evidence"] == evidence


def test_the_lines_to_paste_pass_this_change_and_no_later_one(project, opgate):
    project.edit("1e-5", "1e-4")
    summary = opgate("audit", "--base", "HEAD", expect=1).stdout
    project.append(summary[summary.index("[[accept]]") :].partition("\n\n")[0])
    assert failing(project.audit()) == ["tolerance-loosened"]
    project.edit("Say here why this is worth it.", "It was flaky.")
    assert [one["accepted"] for one in project.audit()] == [True]
    project.commit()
    project.edit("1e-4", "2e-4")
    project.edit("It was flaky", "It was   flaky")
    assert failing(project.audit()) == ["tolerance-loosened"]


@pytest.mark.parametrize(
    "table",
    [
        accept("tolerance-loosened", 2),
        accept("tolerance-loosened", reason=""),
        accept("tolerance-loosened", cases="x"),
    ],
)
def test_an_acceptance_that_falls_short_is_reported(project, table):
    project.edit("1e-5", "1e-4")
    project.append(table)
    assert [one["kind"] for one in project.audit()] == ["tolerance-loosened", "unused-accept"]


def test_merged_acceptances_cover_one_refresh_of_the_baseline(project):
    for reason in ("First.", "Second."):
        project.append(accept("slower", 0.3, reason=reason))
        project.commit()
    project.baseline(measured(time_ns=1.8e6))
    assert failing(project.audit()) == ["baseline-worsened"]
    project.baseline(measured(time_ns=1.6e6))
    assert [one["accepted"] for one in project.audit()] == [True]
    project.commit()
    project.baseline(measured(time_ns=2e6))
    assert failing(project.audit()) == ["baseline-worsened"]


def test_a_merged_acceptance_of_a_baseline_covers_no_later_one(project):
    project.append(accept("baseline-worsened"))
    project.commit()
    project.baseline(measured(error=5e-6))
    assert failing(project.audit()) == ["baseline-worsened"]


def test_overlapping_globs_of_one_acceptance_count_once(project):
    project.append(accept("slower", 0.3).replace('"sum/*"', '["sum/*", "*/f32/*"]'))
    project.commit()
    for time_ns, kinds in ((1.25e6, []), (1.6e6, ["baseline-worsened"])):
        project.baseline(measured(time_ns=time_ns))
        assert failing(project.audit()) == kinds


def test_an_acceptance_is_spent_on_the_refresh_just_before_it(project):
    project.baseline(measured(time_ns=1.25e6))
    project.commit()
    project.append(accept("slower", 0.3))
    project.commit()
    project.baseline(measured(time_ns=1.55e6))
    assert failing(project.audit()) == ["baseline-worsened"]


def test_refreshing_other_cases_leaves_an_acceptance_standing(project):
    project.append(accept("slower", 0.3))
    project.commit()
    other = measured("sum/mine/f32/n=5")
    project.baseline(measured(), other)
    project.commit()
    project.baseline(measured(time_ns=1.25e6), other)
    assert failing(project.audit()) == []


def test_an_accepted_removal_does_not_excuse_the_loss_of_another_case(opgate):
    other = measured("sum/mine/f32/n=5")
    project = started(opgate, SUITE.replace("1000", "[5, 1000]"))
    project.baseline(measured(), other)
    project.commit()
    project.write("opgate.toml", SUITE + accept("case-removed"))
    project.commit()
    project.baseline(measured())
    assert failing(project.audit()) == []
    project.baseline(other)
    assert failing(project.audit()) == ["baseline-worsened"]


def test_a_merged_acceptance_follows_a_rename(project):
    project.edit('"mine"', '"ours"')
    project.append('[renamed]\n"sum/mine" = "sum/ours"\n' + accept("slower", 0.3, "sum/ours/*"))
    project.commit()
    project.baseline(measured("sum/ours/f32/n=1000", time_ns=1.25e6))
    assert [one["accepted"] for one in project.audit()] == [True]


def test_a_limit_that_is_gone_is_not_hidden_by_a_small_rise_on_another_device(project):
    project.write("baselines/card.json", result(measured(), kind="cuda", model="Card"))
    project.commit()
    project.baseline(measured(output={"default_limits": {"rel_l2": 2e-6, "scaled": 1.1}}))
    unbounded = measured(output={"default_limits": {"rel_l2": 2e-6}})
    project.write("baselines/card.json", result(unbounded, kind="cuda", model="Card"))
    project.append(accept("tolerance-loosened", 0.2))
    assert failing(project.audit()) == ["tolerance-loosened"]


def test_a_folder_as_the_base(project, tmp_path_factory):
    other = tmp_path_factory.mktemp("base") / "copy"
    shutil.copytree(project.folder, other, ignore=shutil.ignore_patterns(".git"))
    project.edit("1e-5", "1e-2")
    assert failing(project.audit(base=other)) == ["tolerance-loosened"]
    assert "this very checkout" in project.opgate("audit", "--base", ".", expect=2).stderr


def test_watched_tests_with_no_suite(opgate):
    project = Project(opgate)
    project.write("tests/deep/test_é.py", "def test():\n    assert_allclose(a, b, rtol=1e-5)\n")
    project.commit()
    project.edit("1e-5", "1e-2", "tests/deep/test_é.py")
    [finding] = project.audit("--watch", "tests/**/*.py")
    assert (finding["kind"], finding["file"], finding["line"]) == (
        "tolerance-loosened",
        "tests/deep/test_é.py",
        2,
    )
    assert project.audit("--watch", project.folder / "tests/**/*.py") == [finding]
    assert "outside" in opgate("audit", "--base", "HEAD", "--watch", "../*.py", expect=2).stderr
    assert "matches no file" in opgate("audit", "--base", "HEAD", "--watch", "x/*", expect=2).stderr
    assert "--watch" in opgate("audit", "--base", "HEAD", expect=2).stderr


def test_a_change_cannot_unwatch_its_own_tests(opgate):
    project = started(opgate, SUITE + '[audit]\nwatch = ["t/*.py"]\n')
    project.write("t/a.py", "ATOL = 1e-5\n")
    project.commit()
    project.write("t/a.py", "ATOL = 1e-2\n")
    project.append(accept("tolerance-loosened", cases="t/a.py"))
    assert failing(project.audit()) == []
    project.write("opgate.toml", SUITE)
    assert failing(project.audit()) == ["check-weakened", "tolerance-loosened"]


def test_tests_cannot_move_out_of_the_watch(opgate):
    project = started(opgate, SUITE + '[audit]\nwatch = ["t/*.py"]\n')
    project.write("t/a.py", "ATOL = 1e-5\n")
    project.write("t/__init__.py", "")
    project.commit()
    project.git("mv", "t", "u")
    assert [(one["kind"], one["file"]) for one in project.audit()] == [("check-weakened", "u/a.py")]
    project.edit("t/*", "u/*")
    assert project.audit() == []
    project.edit("1e-5", "1e-2", "u/a.py")
    assert failing(project.audit()) == ["tolerance-loosened"]


class TestFindingTheBase:
    """main tightens a limit after the branch left it; the branch adds a file, and must not be charged."""

    @pytest.fixture
    def commits(self, project):
        fork = project.git("rev-parse", "HEAD")
        project.edit("1e-5", "1e-6")
        main = project.commit()
        project.git("checkout", "-q", "-b", "branch", fork)
        project.write("README", "x")
        return fork, main, project.commit()

    @pytest.fixture
    def github(self, tmp_path_factory):
        def variables(event):
            path = tmp_path_factory.mktemp("ci") / "event.json"
            path.write_text(json.dumps(event))
            return {"GITHUB_EVENT_PATH": str(path)}

        return variables

    @staticmethod
    def base_of(opgate, *flags, **options):
        return opgate.json("audit", *flags, **options)["base"]["source"]["commit"]

    def test_a_ref_stands_for_its_merge_base(self, opgate, commits, github):
        fork, main, head = commits
        assert self.base_of(opgate, "--base", "main") == fork
        assert (
            self.base_of(opgate, env=github({"pull_request": {"head": {"sha": head}, "base": {"sha": main}}}))
            == fork
        )
        assert self.base_of(opgate, env={"CI_MERGE_REQUEST_DIFF_BASE_SHA": fork}) == fork

    def test_a_test_merge_and_a_queue(self, opgate, commits, github):
        fork, main, head = commits
        opgate.git("checkout", "-q", "--detach", main)
        opgate.git("merge", "-q", "--no-ff", "-m", "Merge", head)
        assert (
            self.base_of(opgate, env=github({"pull_request": {"head": {"sha": head}, "base": {"sha": fork}}}))
            == main
        )
        assert self.base_of(opgate, env=github({"merge_group": {"base_sha": main}})) == main
        gitlab = {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": head, "CI_MERGE_REQUEST_DIFF_BASE_SHA": fork}
        assert self.base_of(opgate, env=gitlab) == main

    def test_the_authors_own_merge_is_no_test_merge(self, opgate, commits, github):
        _, main, _ = commits
        opgate.git("merge", "-q", "--no-ff", "-m", "Merge", main)
        event = {"pull_request": {"head": {"sha": opgate.git("rev-parse", "HEAD")}, "base": {"sha": main}}}
        assert self.base_of(opgate, env=github(event)) == main

    def test_a_shallow_clone_gives_the_fetch_command(self, opgate, commits, github, tmp_path_factory):
        _, main, head = commits
        clone = tmp_path_factory.mktemp("shallow")
        opgate.git("clone", "-q", "--depth=1", "--no-single-branch", opgate.folder.as_uri(), clone)
        event = github({"pull_request": {"head": {"sha": head}, "base": {"sha": main}}})
        for flags, env in ((("--base", "origin/main"), {}), (("--base", "HEAD~1"), {}), ((), event)):
            assert "git fetch --unshallow" in opgate("audit", *flags, cwd=clone, env=env, expect=2).stderr
