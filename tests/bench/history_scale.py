#!/usr/bin/env python3
"""Times the history's commands at 1,000 and 10,000 runs of 200 cases. Exits 1 where a mark is missed.

Usage: history_scale.py OPGATE [RUNS]
RUNS (default 10,000) is the larger history; the smaller has a tenth. Filling them takes most of the time.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from conftest import Opgate
from e2e import browser
from e2e.past import make_commits, save
from long_history import Past

TRIES, RUNS_AN_IMPORT = 5, 50
MOST_MB, MOST_GROWTH = 500, 12
MOST_SECONDS = {"one series": 0.1, "every series' steps": 10, "recording a run": 0.1, "opening the report": 3}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float = 0
    peak_mb: float = 0


def cost_of(opgate, *arguments):
    """The memory is measured by GNU time: a child of this large process would start with its peak."""
    with tempfile.NamedTemporaryFile("r") as peak:
        command = ["time", "--format=%M", f"--output={peak.name}", opgate.program, *arguments]
        before, start = os.times(), time.perf_counter()
        done = subprocess.run(command, cwd=opgate.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds, after = time.perf_counter() - start, os.times()
        if done.returncode != 0:
            sys.exit(done.stderr.decode())
        return Cost(seconds, sum(after[2:4]) - sum(before[2:4]), int(peak.read()) * 1024 / 1e6)


def median_cost(measure):
    return Cost(*map(statistics.median, zip(*(measure() for _ in range(TRIES)), strict=True)))


def record(opgate, past, count):
    files = save(opgate.folder, [past.next_result() for _ in range(count)])
    cost = cost_of(opgate, "import", *files)
    for file in files:
        file.unlink()
    return cost


def open_report(driver, page, case):
    """Until the table is there and one case's charts are painted."""
    driver.get("about:blank")
    start = time.perf_counter()
    driver.get(page.as_uri())
    driver.find_element("link text", case).click()
    driver.execute_async_script("""
        const wait = () => requestAnimationFrame(caseCharts.length === 2 ? arguments[0] : wait);
        wait();""")
    return Cost(time.perf_counter() - start)


def megabytes(path):
    """What the file system gives them, in whole blocks."""
    return sum(file.stat().st_blocks for file in [path, *path.rglob("*")]) * 512 / 1e6


def measure_at(opgate, past, runs):
    opgate.git("update-ref", "refs/heads/main", past.commits[runs - 1])
    while past.runs < runs - TRIES:
        record(opgate, past, min(RUNS_AN_IMPORT, runs - TRIES - past.runs))
    os.sync()
    case, page = past.cases[0].id, opgate.folder / "opgate-report.html"
    costs = {
        "recording a run": median_cost(lambda: record(opgate, past, 1)),
        "one series": median_cost(lambda: cost_of(opgate, "trend", "--filter", case, "--format", "json")),
        "every series' steps": median_cost(lambda: cost_of(opgate, "trend")),
        "every point as JSON": cost_of(opgate, "trend", "--format", "json"),
        "writing the report": cost_of(opgate, "report"),
    }
    with browser.start() as driver:
        costs["opening the report"] = median_cost(lambda: open_report(driver, page, case))
    state = opgate.folder / ".opgate"
    sizes = {"database": megabytes(state / "history.db"), "history with its result files": megabytes(state)}
    return costs, sizes | {"report": megabytes(page)}


def print_steps_found(opgate, past):
    reported = {
        series["id"]: [change["point"] for change in series["changes"]]
        for case in past.cases[:20]
        for series in json.loads(opgate("trend", "--filter", case.id, "--format", "json").stdout)["series"]
    }
    planted = [(case.id, step) for case in past.cases[:20] for step in case.steps]
    found = sum(any(abs(step - point) <= 2 for point in reported[name]) for name, step in planted)
    print(f"of 20 series' {len(planted)} steps, {found} found; {sum(map(len, reported.values()))} reported")


def print_marks(small, large):
    """Says whether all were met."""
    lines = []
    for name, cost in large[0].items():
        before, most = small[0][name], MOST_SECONDS.get(name)
        growth = cost.seconds / before.seconds
        words = f"{name}: {before.seconds:.3f} s, then {cost.seconds:.3f} s ({growth:.1f} times)"
        if cost.peak_mb:
            words += f", {cost.cpu_seconds:.2f} s of CPU, {cost.peak_mb:.0f} MB of memory"
        met = growth <= MOST_GROWTH and cost.peak_mb < MOST_MB and (most is None or cost.seconds <= most)
        lines.append((met, words + (f"; mark {most} s" if most else "")))
    for name, size in large[1].items():
        growth = size / small[1][name]
        words = f"{name}: {small[1][name]:.1f} MB, then {size:.1f} MB ({growth:.1f} times)"
        lines.append((size < MOST_MB and growth <= MOST_GROWTH, words))
    for met, words in lines:
        print("met   " if met else "MISSED", words)
    return all(met for met, _ in lines)


def main():
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
    with tempfile.TemporaryDirectory() as folder:
        opgate = Opgate(Path(folder))
        opgate.program = Path(sys.argv[1]).resolve()
        past = Past(make_commits(opgate, runs))
        small, large = measure_at(opgate, past, runs // 10), measure_at(opgate, past, runs)
        print(f"{runs // 10:,} runs, then {runs:,}")
        print_steps_found(opgate, past)
        return not print_marks(small, large)


if __name__ == "__main__":
    sys.exit(main())
