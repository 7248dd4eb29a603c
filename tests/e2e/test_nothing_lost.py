"""No input is overwritten, no damage stays, and nothing is left behind."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from e2e import audit_project, providers
from e2e.past import record, result, result_files, run_ids
from e2e.scripted import wait_until

ADD = """
    import opgate
    @opgate.setup("vector_add", name="mine")
    def add(a, b):
        {}
        return lambda: a + b
"""


def write_project(opgate, in_set_up="pass", settings=""):
    suite = providers.suite(providers.case("vector_add", "mine"), settings=settings)
    providers.write(opgate.folder, {"kernels.py": ADD.format(in_set_up), "opgate.toml": suite})


def peak_memory_mb(opgate, *arguments):
    script = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], stdout=2);"
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss >> 10)"
    command = [sys.executable, "-c", script, opgate.program, *arguments]
    return int(subprocess.check_output(command, cwd=opgate.folder, env=opgate.env))


@pytest.mark.parametrize(
    "file",
    [
        "kernels.py",
        "link.json",
        "baselines/box.json",
        "tuning/box.json",
        "src/kernel.cu",
        "shapes.txt",
        "x.npy",
    ],
)
def test_no_output_replaces_an_input(opgate, file):
    write_project(opgate, settings="build = 'cat shapes.txt'")
    names = ("baselines/box.json", "tuning/box.json", "src/kernel.cu", "shapes.txt", "x.npy")
    providers.write(opgate.folder, dict.fromkeys(names, "kept"))
    (opgate.folder / "link.json").symlink_to("kernels.py")
    before = (opgate.folder / file).read_text()
    assert "would write over" in opgate("run", "--device", "cpu", "-o", file, expect=2).stderr
    assert (opgate.folder / file).read_text() == before


@pytest.mark.parametrize("file", ["limits.yaml", ".git/config"])
def test_nor_a_watched_file_or_one_of_gits(opgate, file):
    project = audit_project.started(opgate)
    project.write("limits.yaml", "atol: 1e-5")
    refused = opgate("audit", "--base", "HEAD", "--watch", "*.yaml", "-o", file, expect=2)
    assert "would write over" in refused.stderr


@pytest.fixture
def synced(opgate):
    opgate.git("init", "-q", "--bare", "origin.git")
    opgate.git("init", "-q")
    opgate.git("remote", "add", "origin", opgate.folder / "origin.git")
    runs = [result(day, 1000) for day in range(2)]
    record(opgate, runs)
    return runs


@pytest.mark.parametrize("mender", ["import", "sync"])
@pytest.mark.parametrize("damage", ["cut", "deleted"])
def test_a_good_copy_restores_a_damaged_result(opgate, synced, mender, damage):
    opgate("history", "sync")
    file = result_files(opgate.folder)[0]
    file.write_bytes(file.read_bytes()[:20]) if damage == "cut" else file.unlink()
    record(opgate, synced) if mender == "import" else opgate("history", "sync")
    opgate("history", "rebuild")
    assert len(run_ids(opgate)) == 2


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_cancelled_sync_leaves_no_lock(opgate, synced, stop):
    hook, held = opgate.folder / "origin.git/hooks/reference-transaction", opgate.folder / "held"
    hook.write_text(f'#!/bin/sh\n[ "$1" != prepared ] || {{ touch {held}; sleep 50; }}\n')
    hook.chmod(0o755)
    with opgate.start("history", "sync") as process:
        wait_until(held.exists)
        process.send_signal(stop)
    wait_until(lambda: not list((opgate.folder / "origin.git").rglob("*.lock")), seconds=20)
    hook.unlink()
    assert f"pushed {len(synced)}" in opgate("history", "sync").stdout


@pytest.mark.parametrize("escape", ["preexec_fn=os.setpgrp, env={}", "start_new_session=True, env={}"])
def test_no_child_of_a_worker_outlives_the_run(opgate, escape):
    start = f"subprocess.Popen([{shutil.which('sleep')!r}, '90'], {escape}).pid"
    write_project(opgate, f"import os, subprocess; print({start}, file=open('pids', 'a'))")
    opgate("run", "--device", "cpu", "--samples", 5)
    pids = (opgate.folder / "pids").read_text().split()
    assert pids
    wait_until(lambda: not any(os.path.exists(f"/proc/{pid}/exe") for pid in pids), seconds=20)


@pytest.mark.slow
def test_a_builds_output_is_bounded(opgate):
    write_project(opgate, settings="build = 'echo first; yes warning | head -c 300000000; echo last; exit 1'")
    (opgate.folder / "kernels.py").unlink()
    assert peak_memory_mb(opgate, "run", "--device", "cpu") < 150
    log = (opgate.folder / ".opgate/build.log").read_text()
    assert len(log) < 10e6 and log.startswith("first") and log.endswith("last\n")


@pytest.mark.slow
def test_import_holds_one_run_at_a_time(opgate):
    rows = (f"sum/n={n},{run:07x}a,{1000 + n}\n" for run in range(80) for n in range(2000))
    (opgate.folder / "long.csv").write_text("case,commit,time_ns\n" + "".join(rows))
    assert peak_memory_mb(opgate, "import", "long.csv") < 120
    assert len(run_ids(opgate, "--limit", 100)) == 80


@pytest.mark.slow
def test_so_does_that_of_a_data_js(opgate):
    benches = [{"name": f"sum/n={n}", "value": 1000 + n, "unit": "ns"} for n in range(2000)]
    entries = [{"commit": {"id": f"{run:07x}a"}, "benches": benches} for run in range(80)]
    (opgate.folder / "data.js").write_text(
        "window.BENCHMARK_DATA = " + json.dumps({"entries": {"s": entries}})
    )
    assert peak_memory_mb(opgate, "import", "data.js") < 120
    assert len(run_ids(opgate, "--limit", 100)) == 80


def test_a_baseline_takes_no_time_whose_interval_is_useless(opgate):
    project = audit_project.started(opgate)
    vague = audit_project.measured()
    vague["time_ns"] |= {"low": 1e3, "high": 1e9}
    project.write("run.json", audit_project.result(vague))
    refused = opgate("baseline", "update", "--from", "run.json", "--allow-disturbed", expect=2)
    assert "too wide" in refused.stderr and not opgate.git("status", "--porcelain", "baselines")

    project.write("run.json", audit_project.result(vague | {"rules": {"checks": {"speed": False}}}))
    opgate("baseline", "update", "--from", "run.json")
    assert opgate.git("status", "--porcelain", "baselines")


def test_prune_keeps_what_tells_whether_code_changed(opgate):
    suite = {"name": "s", "digest": "d", "providers": {"mine": "same"}}
    record(opgate, [result(day, 1000 if day < 12 else 1500, suite=suite) for day in range(20)])
    opgate("history", "prune", "--keep", 18)
    (series,) = json.loads(opgate("trend", "--format", "json").stdout)["series"]
    assert [change["code_changed"] for change in series["changes"]] == [False]
