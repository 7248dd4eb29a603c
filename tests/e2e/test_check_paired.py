"""`opgate check --paired` with a base that is a folder, or the same folder with other variables."""

import signal
from itertools import groupby

import pytest
from e2e.scripted import UNTIMED, Family, by_name, findings, message, project

PAIRED = ("check", "--device", "cpu", "--paired")
HEAD_CODE = "the base would load code from the head's tree"


@pytest.fixture
def check(opgate):
    """Makes two checkouts side by side, and gives the verdict on them."""

    def run(base, head, *flags, settings=UNTIMED, **options):
        project(opgate.folder / "base", base, settings)
        folder = project(opgate.folder / "head", head, settings)
        return opgate.json(*PAIRED, "--base", "../base", *flags, cwd=folder, **options)

    return run


def test_the_sides_take_turns_in_random_order_in_processes_of_their_own(opgate, check, validate):
    kernels = {"mine": "add log:../calls"}
    verdict = check(kernels, kernels, "--samples", 200)
    validate(verdict, "verdict")
    assert verdict["mode"] == "paired" and verdict["head"].get("shared_buffers", True)
    calls = (opgate.folder / "calls").read_text().split()[:-6]  # three checks of each side follow the timing
    assert len(set(calls)) == 2
    block = 6  # five timed calls, after one that warms the cache
    leaders = calls[-80 * block :: 2 * block]
    followers = calls[-79 * block :: 2 * block]
    assert all(a != b for a, b in zip(leaders, followers, strict=True))
    assert len(set(leaders)) == 2


def test_slower_and_faster_are_told_from_the_same(opgate, check):
    base = {"slower": "add", "faster": "add spin:200", "same": "add spin:200"}
    head = {"slower": "add spin:200 log:calls", "faster": "add", "same": "add spin:200"}
    verdict = check(base, head, settings="speed = { threshold = 0.3 }", expect=1)
    assert findings(verdict) == {"slower": {"slower"}, "faster": {"faster"}}
    assert {name: case["speed"]["verdict"] for name, case in by_name(verdict).items()} == {n: n for n in base}
    assert len(set((opgate.folder / "head/calls").read_text().split())) >= 2
    (summary,) = verdict["operators"]
    assert summary["op"] == "vector_add" and summary["cases"] == 3


def test_a_slowdown_that_fresh_processes_do_not_repeat_does_not_fail(check):
    head = {"mine": "add spin:100 first_process:claimed spin:400"}
    verdict = check({"mine": "add spin:100"}, head, settings="speed = { threshold = 0.3 }")
    assert verdict["cases"][0]["speed"]["verdict"] == "same"


@pytest.mark.parametrize(("setting", "status"), [("", 3), ("allow_undecided = true", 0)])
def test_a_case_that_the_budget_leaves_undecided_says_why_and_what_to_do(check, setting, status):
    # The head takes about 1.25 thresholds more, which only a great many samples could decide.
    base, head = {"mine": "add spin:200"}, {"mine": "add spin_unevenly:900"}
    settings = f"speed = {{ threshold = 0.5 }}\n{setting}"
    speed = check(base, head, "--budget", 0.001, settings=settings, expect=status)["cases"][0]["speed"]
    assert speed["verdict"] == "undecided" and speed["note"] and speed["remedy"]


def test_a_failure_outranks_an_undecided_case(check):
    base, head = {"open": "add", "wrong": "add"}, {"open": "add spin_unevenly:900", "wrong": "add miss"}
    assert check(base, head, "--samples", 10, settings="", expect=1)["verdict"] == "fail"


def test_a_new_case_and_one_that_is_wrong_in_the_base_pass_with_a_notice(check):
    base = {"wrong": "add miss", "skipped": "unsupported:not_yet", "scribbled": "scribble add", "kept": "add"}
    verdict = check(base, dict.fromkeys([*base, "added"], "add"), "--samples", 10)
    assert findings(verdict) == {name: {"new"} for name in [*base, "added"] if name != "kept"}
    assert "broken in the base (over-tolerance)" in message(verdict, "wrong", "new")


def test_a_case_that_crashes_in_the_base_is_undecided_until_that_is_accepted(opgate, check):
    verdict = check({"mine": f"signal:{signal.SIGSEGV:d}"}, {"mine": "add"}, "--samples", 10, expect=3)
    assert "SIGSEGV" in message(verdict, "mine", "base-crashed")
    with (opgate.folder / "head/opgate.toml").open("a") as suite:
        suite.write("[[accept]]\ncases = '*'\nfinding = 'base-crashed'\nreason = 'It is mended.'\n")
    opgate(*PAIRED, "--base", "../base", "--samples", 10, cwd=opgate.folder / "head")


def test_a_base_whose_answers_are_right_is_a_yardstick_despite_its_faults(check):
    verdict = check({"mine": "add overrun"}, {"mine": "add spin:300"}, settings="", expect=(1, 3))
    assert by_name(verdict)["mine"]["speed"]["ratio"] > 5


@pytest.mark.parametrize(("step", "kind"), [("overrun", "out-of-bounds"), ("scribble", "input-changed")])
def test_damage_in_timed_calls_is_charged_to_the_side_that_did_it(check, step, kind):
    late = f"add after:10 {step}"
    verdict = check(
        {"mended": late, "broken": "add"}, {"mended": "add", "broken": late}, "--samples", 30, expect=1
    )
    assert kind in findings(verdict)["broken"]
    assert kind not in findings(verdict).get("mended", ())
    assert [fault["kind"] for fault in by_name(verdict)["mended"]["base"]["faults"]] == [kind]


@pytest.mark.parametrize("without", ["", "processes"])
def test_a_base_that_dies_once_is_measured_again(check, without):
    base = {"mine": f"add first_process:claimed after:8 signal:{signal.SIGKILL:d}"}
    verdict = check(base, {"mine": "add spin:200"}, "--samples", 10, env={"OPGATE_WITHOUT": without})
    assert findings(verdict) == {} and verdict["cases"][0]["speed"]["ratio"] > 2


def test_a_case_that_the_head_dropped_fails(check):
    verdict = check({"kept": "add", "dropped": "add"}, {"kept": "add"}, "--samples", 5, expect=1)
    assert "case-removed" in findings(verdict)["dropped"]


def test_a_base_without_a_suite_makes_every_case_new(opgate):
    (opgate.folder / "base").mkdir()
    head = project(opgate.folder / "head", {"mine": "add"})
    assert "empty folder" in opgate(*PAIRED, "--base", "../base", cwd=head, expect=2).stderr
    (opgate.folder / "base/README.md").touch()
    assert findings(opgate.json(*PAIRED, "--base", "../base", cwd=head)) == {"mine": {"new"}}
    assert "nothing was compared" in opgate(*PAIRED, "--base", "../base", cwd=head).stdout


def test_a_suite_that_has_moved_is_found_in_the_base(opgate):
    project(opgate.folder / "base/bench", {"mine": "add kernel:old"})
    head = project(opgate.folder / "head", {"mine": "add kernel:new"})
    assert findings(opgate.json(*PAIRED, "--base", "../base", cwd=head)) == {"mine": {"kernel-changed"}}


def test_a_slowdown_with_the_speed_check_off_is_not_called_nothing(opgate):
    project(opgate.folder / "base", {"mine": "add"})
    head = project(opgate.folder / "head", {"mine": "add spin:500"})
    report = opgate(*PAIRED, "--base", "../base", "--samples", 100, cwd=head).stdout
    assert "1 case slower with the speed check off" in report and "nothing got worse" not in report


def test_a_run_under_other_variables_stays_off_the_main_line(opgate):
    project(opgate.folder, {"mine": "add"})
    opgate(*PAIRED, "--base", ".", "--head-env", "MODE=fast", "--samples", 5)
    opgate("run", "--device", "cpu", "--samples", 5)
    for _ in range(2):
        rows = opgate.json("history", "sql", "SELECT experiment, main_line FROM runs ORDER BY 1")["rows"]
        assert rows == [{"experiment": 0, "main_line": 1}, {"experiment": 1, "main_line": 0}]
        opgate("history", "rebuild")
    assert "experiment" in opgate("history").stdout


def test_a_base_that_may_not_be_built_is_an_error_that_gives_the_command(opgate):
    (project(opgate.folder / "base", {"mine": "add"}) / "build/libscripted.so").unlink()
    head = project(opgate.folder / "head", {"mine": "add"})
    assert "mkdir -p build" in opgate(*PAIRED, "--base", "../base", "--no-build", cwd=head, expect=2).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--base-env", "MODE=old", "--head-env", "MODE=new"], "now new; it was old"),
        (["--head-env", "MODE=a=b"], "now a=b; it was unset"),
        (["--base", ".", "--base-env", "MODE=old"], "now unset; it was old"),
    ],
)
def test_variables_make_two_sides_of_one_checkout(opgate, flags, words):
    project(opgate.folder, {"mine": "add kernel_from:MODE"})
    assert words in message(opgate.json(*PAIRED, *flags, "--samples", 5), "mine", "kernel-changed")


@pytest.mark.parametrize(
    "flags", [[], ["--base-env", "A=1", "--head-env", "A=1"]], ids=["plain", "variables"]
)
def test_the_head_cannot_be_its_own_base(opgate, flags):
    head = project(opgate.folder / "head", {"mine": "add"})
    (opgate.folder / "link").symlink_to(head)
    for base in (".", "../link"):
        assert "this very checkout" in opgate(*PAIRED, "--base", base, *flags, cwd=head, expect=2).stderr


@pytest.mark.parametrize("how", ["absolute path", "linked file", "linked folder", "preloaded"])
def test_a_base_that_would_load_the_heads_code_is_an_error(opgate, how):
    base, head = (project(opgate.folder / side, {"mine": "add"}) for side in ("base", "head"))
    library, env = "build/libscripted.so", {}
    if how == "absolute path":
        (base / "opgate.toml").write_text(
            (base / "opgate.toml").read_text().replace(library, str(head / library))
        )
    elif how == "linked file":
        (base / library).unlink()
        (base / library).symlink_to(head / library)
    elif how == "linked folder":
        (base / "build").rename(base / "unused")
        (base / "build").symlink_to(head / "build")
    else:
        env = {"LD_PRELOAD": str(head / library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    error = opgate(*PAIRED, "--base", base, cwd=head, env=env, expect=2).stderr
    assert HEAD_CODE in error and str(head / library) in error


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--paired"], "needs a base"),
        (["--paired", "--base", "nowhere"], "nowhere"),
        (["--base-env", "A=1"], "need --paired"),
        (["--paired", "--head-env", "A"], "NAME=VALUE"),
    ],
)
def test_a_mistake_in_the_flags_is_explained(opgate, flags, words):
    project(opgate.folder, {"mine": "add"})
    assert words in opgate("check", "--device", "cpu", *flags, expect=2).stderr


@pytest.mark.parametrize(
    ("without", "cost"), [("ipc", "the threshold is wider"), ("processes", "one after the other")]
)
def test_a_fallback_says_what_it_costs_and_still_catches_faults(check, without, cost):
    family = Family()
    base = dict.fromkeys(["fine", "wrong", "overruns", "crashes"], "add")
    head = {"fine": "add", "wrong": "add miss", "overruns": "add overrun", "crashes": "exit:1"}
    verdict = check(base, head, "--samples", 10, env=family.env | {"OPGATE_WITHOUT": without}, expect=1)
    assert {name: kinds - {"less-accurate"} for name, kinds in findings(verdict).items()} == {
        "wrong": {"over-tolerance"},
        "overruns": {"out-of-bounds"},
        "crashes": {"crashed"},
    }
    assert by_name(verdict)["fine"]["speed"]["threshold"] > 0.05
    assert cost in " ".join(verdict["head"]["notes"])
    family.assert_gone()


def test_a_slowdown_beside_a_finding_that_could_be_accepted_is_measured_again(check):
    verdict = check({"mine": "add"}, {"mine": "add spin:200"}, settings="expect_kernel = 'fused'", expect=1)
    assert len(by_name(verdict)["mine"]["head"]["runs"]) >= 2


def test_timed_calls_of_both_sides_start_from_one_place_in_a_page_of_the_stack(opgate, check):
    kernels = {"mine": "add log_stack:../stacks"}
    check(kernels, kernels, "--samples", 5)
    places = (opgate.folder / "stacks").read_text().split()
    blocks = [place for place, calls in groupby(places) if len(list(calls)) >= 5]  # a warm-up may join
    assert any(blocks.count(place) >= 2 for place in blocks)
