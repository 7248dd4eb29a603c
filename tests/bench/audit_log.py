#!/usr/bin/env python3
"""Times `opgate audit --log` over 10,000 commits, 200 of which touch the suite. Exits 1 past the mark.

Usage: audit_log.py OPGATE

The suite and the baselines are this project's own. One commit in 50 moves a tolerance, one in 500 rewrites
every baseline, and one in 10 edits a test, which the second run watches.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMITS, SUITE_EDITS = 10_000, 200
MOST_SECONDS = 5
RULE = '\n[[rule]]\ncases = "sum/*/f32/*"\ntolerance = {{ rel_l2 = {}e-6 }}\n'


def test_file(version):
    test = "def test_{0}():\n    got, want = run({0})\n    assert_allclose(got, want, rtol={1}e-7)\n\n\n"
    return "".join(test.format(i, 1 + version if i == 0 else 1) for i in range(50))


def slowed(baseline, number):
    """The text of a baseline whose times are a little longer in every later commit."""
    result = json.loads(baseline)
    for case in result["cases"]:
        if "time_ns" in case:
            case["time_ns"] = {key: value * (1 + number / 1e5) for key, value in case["time_ns"].items()}
    return json.dumps(result)


def files_of(number, suite, baselines):
    files = {f"src/part{number % 40}/file{number % 1000}.cu": f"// version {number}\n"}
    if number % (COMMITS // SUITE_EDITS) == 0:
        files["opgate.toml"] = suite + RULE.format(1 + number)
    if number % 500 == 0:
        files |= {f"baselines/{name}": slowed(text, number) for name, text in baselines.items()}
    if number % 10 == 0:
        files[f"tests/test_{number // 10 % 20}.py"] = test_file(number // 2000)
    return files


def data(text):
    return f"data {len(text.encode())}\n{text}\n"


def make_repository(folder, baselines):
    suite = (ROOT / "opgate.toml").read_text()
    stream = []
    for number in range(COMMITS):
        moment = 1_600_000_000 + number * 3600
        stream.append(f"commit refs/heads/main\ncommitter bench <bench@example.invalid> {moment} +0000\n")
        stream.append(data(f"Change {number}"))
        for path, text in files_of(number, suite, baselines).items():
            stream.append(f"M 100644 inline {path}\n{data(text)}")
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream).encode(), check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)


def measure(command, folder):
    """The median of three: seconds on the clock, seconds of CPU with git's, and the changes listed."""
    tries = []
    for _ in range(3):
        before, start = os.times(), time.monotonic()
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
        wall, after = time.monotonic() - start, os.times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        tries.append((wall, cpu))
    return *sorted(tries)[1], json.loads(done.stdout)["changes"]


def main():
    command = [Path(sys.argv[1]).resolve(), "audit", "--log", "--format", "json"]
    baselines = {path.name: path.read_text() for path in (ROOT / "baselines").glob("*.json")}
    print(f"{len(baselines)} baselines, of {sum(map(len, baselines.values())) / 1e6:.1f} MB")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        make_repository(folder, baselines)
        for flags in ([], ["--watch", "tests/*.py"]):
            wall, cpu, changes = measure(command + flags, folder)
            loosening = {one["commit"] for one in changes if one["direction"] == "looser" and "case" in one}
            if len(loosening) != SUITE_EDITS - 1:
                sys.exit(f"the log has {len(loosening)} commits that loosen the suite, not {SUITE_EDITS - 1}")
            print(
                f"audit --log {' '.join(flags)}: {wall:.2f} s (mark {MOST_SECONDS}), {cpu:.2f} s of CPU, "
                f"{len(changes)} changes"
            )
            met = met and wall <= MOST_SECONDS
    return not met


if __name__ == "__main__":
    sys.exit(main())
