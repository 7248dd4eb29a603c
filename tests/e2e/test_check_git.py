"""`opgate check --paired` with a base that is a git ref."""

import signal

import pytest
from e2e.scripted import BUILD_COMMAND, Family, findings, logged_process, message, project

PAIRED = ("check", "--device", "cpu", "--paired", "--samples", 5)


def commit(opgate, tag, kernels=None, folder=".", **options):
    if not (opgate.folder / ".git").exists():
        opgate.git("init", "-q", "-b", "main")
        (opgate.folder / ".gitignore").write_text("build/\n")
    if kernels:
        project(opgate.folder / folder, kernels, **options)
    opgate.git("add", "-A")
    opgate.git("commit", "-q", "--allow-empty", "-m", tag)
    opgate.git("tag", tag)


def snapshot(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and ".opgate" not in path.parts]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.parametrize("folder", [".", "gpu kernels/é"])
def test_the_ref_is_built_beside_the_tree_which_stays_untouched(opgate, folder):
    commit(opgate, "old", {"mine": "add kernel:old"}, folder)
    commit(opgate, "new", {"mine": "add kernel:new"}, folder)
    head = project(opgate.folder / folder, {"mine": "add kernel:uncommitted"})
    (head / "notes.txt").write_text("untracked")
    status = opgate.git("status", "--porcelain")
    before = snapshot(opgate.folder)
    verdict = opgate.json(*PAIRED, "--base", "HEAD~1", cwd=head)
    assert "now uncommitted; it was old" in message(verdict, "mine", "kernel-changed")
    assert verdict["base"]["source"]["commit"] == opgate.git("rev-parse", "old")
    assert verdict["head"]["source"]["dirty"]
    assert snapshot(opgate.folder) == before
    assert opgate.git("status", "--porcelain") == status


def test_a_commit_is_built_once_under_whatever_name(opgate, tmp_path_factory):
    builds = tmp_path_factory.mktemp("log") / "builds"
    build = f"echo $(git log -1 --format=%s)$MODE >> {builds} && {BUILD_COMMAND}"
    commit(opgate, "one", {"mine": "add"}, build=build)
    commit(opgate, "two")
    for flags in (["one"], ["HEAD~1"], ["main"], ["one"], ["one", "--base-env", "MODE=+mode"]):
        opgate(*PAIRED, "--base", *flags)
    assert builds.read_text().split() == ["one", "two", "one+mode"]


def test_another_compiler_or_other_flags_build_the_commit_again(opgate, tmp_path_factory):
    tools = tmp_path_factory.mktemp("tools")
    commit(opgate, "one", {"mine": "add"}, build=f"echo built >> {tools}/builds && {BUILD_COMMAND}")

    def builds_after(**env):
        opgate(*PAIRED, "--base", "one", env={"PATH": f"{tools}:{opgate.env['PATH']}"} | env)
        return len((tools / "builds").read_text().split())

    assert [builds_after(), builds_after(JOB_ID="2"), builds_after(CXXFLAGS="-O0")] == [1, 1, 2]
    (tools / "nvcc").write_text("another release")
    assert builds_after() == 3


@pytest.mark.parametrize("suite", ["bench/opgate.toml", "gate.toml"])
def test_a_change_that_moves_the_suite_is_still_held_against_its_base(opgate, suite):
    commit(opgate, "old", {"mine": "add kernel:old", "other": "add"})
    opgate.git("rm", "-q", "opgate.toml")
    folder = project((opgate.folder / suite).parent, {"mine": "add kernel:new"})
    (folder / "opgate.toml").rename(opgate.folder / suite)
    commit(opgate, "new")
    kinds = findings(opgate.json(*PAIRED, "--suite", suite, "--base", "old", expect=1))
    assert kinds["mine"] == {"kernel-changed"} and kinds["other"] == {"case-removed"}


def test_a_base_that_does_not_build_is_an_error_with_its_log_and_is_not_cached(opgate):
    build = f"echo compiling; test -e {opgate.folder}/compiler || {{ echo no compiler >&2; exit 7; }}; "
    commit(opgate, "old", {"mine": "add"}, build=build + BUILD_COMMAND)
    error = opgate(*PAIRED, "--base", "old", expect=2).stderr
    assert "does not build" in error and "| compiling\n  | no compiler" in error
    (log,) = opgate.folder.glob(".opgate/checkouts/*.log")
    assert log.name in error and log.read_text() == "compiling\nno compiler\n"
    (opgate.folder / "compiler").touch()
    opgate(*PAIRED, "--base", "old")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_build_that_is_cut_off_leaves_no_process_and_starts_afresh(opgate, number, status):
    family, started = Family(), opgate.folder / "build/started"
    once = f"test -e {started} || sh -c 'echo $$ > {started}; exec sleep 60'"
    commit(
        opgate,
        "old",
        {"mine": "add"},
        build=f"test ! -e half && touch half && {{ {once}; }} && {BUILD_COMMAND}",
    )
    with opgate.start(*PAIRED, "--base", "old", env=family.env) as gate:
        logged_process(started)
        gate.send_signal(number)
        assert gate.wait(30) == status
    family.assert_gone()
    opgate(*PAIRED, "--base", "old")


def test_an_interrupt_ends_a_compiler_that_has_a_process_group_of_its_own(opgate):
    family, started = Family(), opgate.folder / "build/started"
    commit(opgate, "old", {"mine": "add"}, build=f"bash -c 'set -m; sleep 60 & echo $! > {started}; wait'")
    with opgate.start(*PAIRED, "--base", "old", env=family.env) as gate:
        logged_process(started)
        gate.terminate()
        assert gate.wait(30) == 130
    family.assert_gone()


def test_two_gates_at_once_share_one_build(opgate):
    builds = opgate.folder / "build/builds"
    commit(opgate, "old", {"mine": "add"}, build=f"echo built >> {builds} && sleep 0.2 && {BUILD_COMMAND}")
    with opgate.start(*PAIRED, "--base", "old") as other:
        opgate(*PAIRED, "--base", "old")
        assert other.wait() == 0, other.stderr.read()
    assert builds.read_text() == "built\n"


def test_every_case_of_the_first_pull_request_passes_with_a_notice(opgate):
    commit(opgate, "empty")
    commit(opgate, "first", {"one": "add", "two": "add"})
    assert findings(opgate.json(*PAIRED, "--base", "empty")) == {"one": {"new"}, "two": {"new"}}
    project(opgate.folder, {"one": "add", "two": "add miss"})
    assert "over-tolerance" in findings(opgate.json(*PAIRED, "--base", "empty", expect=1))["two"]


def test_harness_from_measures_a_commit_from_before_the_case_existed(opgate):
    (opgate.folder / "library.txt").write_text("kernel:old_library\n")
    commit(opgate, "old")
    (opgate.folder / "library.txt").write_text("kernel:new_library\n")
    build = f'{BUILD_COMMAND} && echo "$(cat kernels.txt) $(cat library.txt)" > build/kernels.txt'
    commit(opgate, "new", {"mine": "add"}, build=build, top="harness = ['kernels.txt']")
    (opgate.folder / "build/kernels.txt").write_text("mine add kernel:new_library\n")
    assert findings(opgate.json(*PAIRED, "--base", "old")) == {"mine": {"new"}}
    verdict = opgate.json(*PAIRED, "--base", "old", "--harness-from", "new")
    assert "now new_library; it was old_library" in message(verdict, "mine", "kernel-changed")
    assert "has no opgate.toml" in opgate(*PAIRED, "--base", "new", "--harness-from", "old", expect=2).stderr


def test_a_ref_whose_build_links_to_the_heads_code_is_an_error(opgate):
    commit(opgate, "old", {"mine": "add"}, build=f"ln -s {opgate.folder}/build build")
    assert "code from the head's tree" in opgate(*PAIRED, "--base", "old", expect=2).stderr


def test_an_unknown_ref_is_an_error(opgate):
    commit(opgate, "old", {"mine": "add"})
    assert "'mian'" in opgate(*PAIRED, "--base", "mian", expect=2).stderr


def test_a_build_started_from_a_git_hook_works_on_its_own_checkout(opgate):
    commit(opgate, "old", {"mine": "add"}, build=f"git tag built && {BUILD_COMMAND}")
    hook = {"GIT_DIR": str(opgate.folder / ".git"), "GIT_INDEX_FILE": str(opgate.folder / ".git/index")}
    opgate(*PAIRED, "--base", "old", env=hook)
    assert opgate.git("tag") == "old"
