"""The gate is interrupted, killed, starved and ignored. Earlier files stay whole; no broken run passes."""

import functools
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from e2e.obstacles import fill_the_disk, obey_permissions
from e2e.scripted import Family, by_name, findings, logged_process, project, read_json, record_baseline

CPU = ("--device", "cpu")
CHECK = ("check", *CPU, "--samples", 5)
PAIRED = (*CHECK, "--paired", "--head-env", "HEAD=1")
UPDATE = ("baseline", "update", *CPU, "--runs", 1, "--samples", 1, "--allow-disturbed")
STUCK = {"first": "add", "stuck": "add if_set:HEAD fork log:calls hang", "last": "add"}


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda n: n.name)
@pytest.mark.parametrize("mode", ["run", "stored", "paired"])
def test_an_interrupt_keeps_the_finished_cases_and_leaves_no_process(opgate, validate, mode, number):
    project(opgate.folder, STUCK, "timeout = 100\nchecks = { speed = false }")
    command = {"run": ("run", *CPU, "-o"), "stored": (*CHECK, "--result"), "paired": (*PAIRED, "--result")}[
        mode
    ]
    if mode == "stored":
        record_baseline(opgate)
    family = Family()
    env = family.env | ({} if mode == "paired" else {"HEAD": "1"})
    # Tests that run under nohup would hand down a SIGHUP that is ignored.
    heed_it = functools.partial(signal.signal, number, signal.SIG_DFL)
    with opgate.start(*command, "cut.json", env=env, preexec_fn=heed_it) as gate:
        logged_process(opgate.folder / "calls")
        gate.send_signal(number)
        assert gate.wait(20) == 130
    family.assert_gone()
    result = read_json(opgate.folder / "cut.json")
    validate(result, "result")
    assert result["complete"] is False and list(by_name(result)) == ["first"]
    assert read_json(opgate.folder / ".opgate/verdict.json")["verdict"] != "pass"
    opgate("compare", "cut.json", "cut.json", expect=3)
    opgate("baseline", "update", "--from", "cut.json", expect=2)


def test_an_interrupt_while_the_providers_load(opgate):
    project(opgate.folder, {"loading": "log:calls hang", "mine": "add"})
    family = Family()
    with opgate.start(*PAIRED, env=family.env) as gate:
        logged_process(opgate.folder / "calls")
        gate.send_signal(signal.SIGINT)
        assert gate.wait(20) == 130
    family.assert_gone()


def test_an_interrupted_update_leaves_the_baseline(opgate):
    project(opgate.folder, STUCK)
    before = record_baseline(opgate).read_bytes()
    with opgate.start(*UPDATE, env={"HEAD": "1"}) as gate:
        logged_process(opgate.folder / "calls")
        gate.terminate()
        assert gate.wait(20) == 130
    assert list(files_of(opgate.folder / "baselines").values()) == [before]


def test_a_killed_gate_leaves_no_worker_and_no_shared_memory(opgate):
    project(opgate.folder, STUCK)
    family = Family()
    with opgate.start(*PAIRED, env=family.env) as gate:
        worker = logged_process(opgate.folder / "calls")
        assert len(family.members()) >= 5  # the gate, the referee, two sides and the head's child
        shared = [line for line in Path(f"/proc/{worker}/maps").read_text().splitlines() if " rw-s " in line]
        gate.kill()
    family.assert_gone()
    # Memory without a name goes with the last process that holds it.
    assert shared and all(line.endswith("/memfd:opgate (deleted)") for line in shared)


@pytest.mark.parametrize("victim", range(3))
def test_whichever_worker_is_killed_a_wrong_kernel_does_not_pass(opgate, victim):
    project(opgate.folder, {"slow": "add log:calls spin:10000", "wrong": "add if_set:HEAD miss"})
    family = Family()
    with opgate.start(*PAIRED, "-o", "verdict.json", env=family.env) as gate:
        logged_process(opgate.folder / "calls")
        workers = Path(f"/proc/{gate.pid}/task/{gate.pid}/children").read_text().split()
        os.kill(int(workers[victim]), signal.SIGKILL)
        assert gate.wait(60) == 1
    family.assert_gone()
    verdict = read_json(opgate.folder / "verdict.json")
    assert "over-tolerance" in findings(verdict)["wrong"]
    slow = by_name(verdict)["slow"]
    assert slow["speed"].get("ratio") or findings(verdict)["slow"] == {"crashed"}


def test_a_frozen_worker_times_out(opgate):
    project(opgate.folder, {"frozen": "add log:calls spin:3000", "next": "add"}, {"frozen": "timeout = 0.5"})
    family = Family()
    with opgate.start("run", *CPU, "--samples", 1000, env=family.env) as gate:
        os.kill(logged_process(opgate.folder / "calls"), signal.SIGSTOP)
        assert gate.wait(60) == 1
    family.assert_gone()
    assert findings(read_json(opgate.folder / ".opgate/verdict.json")) == {"frozen": {"timed-out"}}


@pytest.mark.slow
@pytest.mark.parametrize("command", [UPDATE, (*CHECK, "-o", "out.json")], ids=["baselines", "results"])
def test_fifty_kills_at_random_moments_while_it_writes(opgate, command, tmp_path_factory):
    """Each kill falls between the last call of a kernel and the time by which the gate has ended."""
    project(opgate.folder, {"mine": "add", "last": "add log:calls"})
    record_baseline(opgate)
    family, calls, rng = Family(), opgate.folder / "calls", random.Random(1)
    opgate.env["TMPDIR"] = str(tmp_path_factory.mktemp("left_by_kills"))

    def kill_after(seconds):
        calls.unlink()
        with opgate.start(*command, env=family.env) as gate:
            logged_process(calls)
            started = time.monotonic()
            try:
                assert gate.wait(seconds) == 0, gate.stderr.read()
            except subprocess.TimeoutExpired:
                gate.kill()
        return time.monotonic() - started

    opgate(*CHECK)
    first_run = opgate.json("history")["runs"][0]
    duration = min(kill_after(60) for _ in range(3))
    documents = list(opgate.folder.rglob("*.json"))
    for _ in range(50):
        kill_after(rng.uniform(0, duration))
        for file in documents:
            assert list(by_name(read_json(file))) == ["mine", "last"]
    family.assert_gone()
    opgate(*CHECK)
    assert first_run in opgate.json("history")["runs"]


@pytest.mark.parametrize(("steps", "status"), [("add", 0), ("add miss", 1)])
@pytest.mark.parametrize("how", ["closed pipe", "no descriptor"])
def test_closing_stdout_early_changes_neither_the_status_nor_the_record(opgate, how, steps, status):
    project(opgate.folder, {"mine": steps})
    close = (lambda: [os.close(1), os.close(2)]) if how == "no descriptor" else None
    with opgate.start("run", *CPU, "--samples", 5, "-o", "result.json", preexec_fn=close) as gate:
        gate.stdout.close()
        gate.stderr.close()
        assert gate.wait(60) == status
    assert opgate.json("history")["runs"][0]["run_id"] == read_json(opgate.folder / "result.json")["id"]


def test_stdout_on_a_full_disk_is_an_error_and_the_run_is_kept(opgate):
    project(opgate.folder, {"mine": "add"})
    with open("/dev/full", "w") as full:
        assert "No space left" in opgate("run", *CPU, "--samples", 5, stdout=full, expect=2).stderr
    assert len(opgate.json("history")["runs"]) == 1


@pytest.mark.parametrize("obstacle", [fill_the_disk, obey_permissions], ids=["full disk", "read-only"])
def test_where_nothing_can_be_written_earlier_files_stay_and_nothing_passes(opgate, obstacle):
    project(opgate.folder, {"mine": "add if_set:HEAD miss"})
    record_baseline(opgate)
    opgate(*CHECK, "-o", "out.json")
    before = files_of(opgate.folder)
    if obstacle is obey_permissions:
        for path in [opgate.folder, *opgate.folder.rglob("*")]:
            path.chmod(0o555)
    assert "cannot write baselines/" in opgate(*UPDATE, preexec_fn=obstacle, expect=2).stderr
    done = opgate(*CHECK, "-o", "out.json", preexec_fn=obstacle, expect=2)
    assert "cannot write out.json" in done.stderr and "vector_add/mine" in done.stdout
    failed = opgate(*CHECK, "-o", "out.json", env={"HEAD": "1"}, preexec_fn=obstacle, expect=2)
    assert "over-tolerance" in failed.stdout
    assert files_of(opgate.folder) == before
