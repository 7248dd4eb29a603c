"""A history on a git branch outlives the machines that recorded it."""

import pytest
from e2e.past import CASE, case, ids_of, record, result, result_files, run_ids


@pytest.fixture
def runner(opgate):
    """Makes a fresh machine, whose repository has one remote that all of them share."""
    opgate.git("init", "-q", "--bare", "origin.git")

    def make(name):
        machine = type(opgate)(opgate.folder / str(name))
        opgate.git("init", "-q", "-b", "main", machine.folder)
        machine.git("remote", "add", "origin", opgate.folder / "origin.git")
        return machine

    return make


def test_twenty_jobs_at_once_lose_nothing(runner):
    runs, jobs = [result(day, 1000) for day in range(20)], [runner(day) for day in range(20)]
    for job, run in zip(jobs, runs, strict=True):
        record(job, [run])
    for process in [job.start("history", "sync") for job in jobs]:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    fresh = runner("fresh")
    assert "Pulled 20 runs and pushed 0" in fresh("history", "sync").stdout
    assert run_ids(fresh) == ids_of(runs)
    assert set(fresh.git("log", "--format=", "--name-status", "refs/opgate/opgate-history").split()[::2]) == {
        "A"
    }


def test_sync_needs_no_identity_and_leaves_the_checkout_alone(runner):
    job = runner("job")
    (job.folder / "staged").write_text("work in progress")
    job.git("add", "staged")
    record(job, [result(0, 1000)])
    status = job.git("status", "--porcelain", "--branch")
    job.env = {name: value for name, value in job.env.items() if not name.endswith(("_NAME", "_EMAIL"))}
    job.git("config", "user.useConfigOnly", "true")
    assert "pushed 1" in job("history", "sync").stdout
    assert "Pulled 0 runs and pushed 0" in job("history", "sync").stdout
    assert job.git("status", "--porcelain", "--branch") == status and job.git("branch") == ""


def test_runs_that_share_a_dictionary_travel_and_are_mended(runner):
    runs = [result(day, [case(1000 + day, f"{CASE}{'0' * 4000}{i}") for i in range(8)]) for day in range(22)]
    first, second = runner("first"), runner("second")
    record(first, runs)
    first("history", "sync")
    record(second, runs[-1:])  # the same run, in a file of another group
    second("history", "sync")
    assert run_ids(second) == ids_of(runs)
    (dictionary,) = second.folder.glob(".opgate/*/*/dictionary.json")
    for damaged in (dictionary, result_files(second.folder)[-1]):
        damaged.write_bytes(damaged.read_bytes()[:100])
    second("history", "rebuild", expect=2)
    second("history", "sync")
    second("history", "rebuild")
    assert run_ids(second) == ids_of(runs)


def test_a_branch_that_does_not_exist_is_named(runner):
    job = runner("job")
    assert "does not exist yet" in job("history", "sync", "--branch", "opgate-histroy").stderr
    record(job, [result(0, 1000)])
    assert "does not exist" not in job("history", "sync").stderr


def test_a_damaged_file_is_never_pushed(runner):
    job, fresh = runner("job"), runner("fresh")
    record(job, [result(0, 1000), result(1, 1000)])
    result_files(job.folder)[0].write_bytes(b"")
    assert "damaged" in job("history", "sync", expect=2).stderr
    assert "Pulled 1 run " in fresh("history", "sync").stdout


def test_pruned_runs_stay_on_the_branch_and_do_not_come_back(runner):
    job, fresh = runner("job"), runner("fresh")
    record(job, [result(0, 1000), result(1, 1000)])
    job("history", "sync")
    job("history", "prune", "--keep", "1")
    job("history", "sync")
    fresh("history", "sync")
    assert (len(run_ids(job)), len(run_ids(fresh))) == (1, 2)


def test_a_branch_of_the_project_is_refused(runner):
    job = runner("job")
    job.git("commit", "-q", "--allow-empty", "-m", "Start")
    job.git("push", "-q", "origin", "main")
    record(job, [result(0, 1000)])
    assert "is not a history" in job("history", "sync", "--branch", "main", expect=2).stderr
    assert job.git("ls-remote", "origin", "main").split()[0] == job.git("rev-parse", "main")


def test_a_remote_that_refuses_says_so_and_can_still_be_pulled(opgate, runner):
    job = runner("job")
    record(job, [result(0, 1000)])
    hook = opgate.folder / "origin.git" / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\necho no pushes here >&2\nexit 1\n")
    hook.chmod(0o755)
    errors = job("history", "sync", expect=2).stderr
    assert "no pushes here" in errors and "--pull-only" in errors
    job("history", "sync", "--pull-only")
    assert "cannot fetch nowhere" in job("history", "sync", "--remote", "nowhere", expect=2).stderr
