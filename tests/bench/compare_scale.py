#!/usr/bin/env python3
"""Times `opgate compare` on 10,000 and 100,000 cases. Exits 1 where a mark is missed.

Usage: compare_scale.py OPGATE
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SMALL, LARGE = 10_000, 100_000
MOST_SECONDS, MOST_GROWTH = 2, 12
BLOCKS, IN_BLOCK = 10, 2
TURNS = 5


def drawn_cases(count, seed):
    """Each is an id and its blocks of samples."""
    noise = random.Random(seed)
    for case in range(count):
        typical = 10_000 + case
        blocks = [
            [round(noise.gauss(typical, typical / 500)) for _ in range(IN_BLOCK)] for _ in range(BLOCKS)
        ]
        yield f"op{case % 20}/impl/f32/n={case}", blocks


def write_csv(file, cases):
    file.write("case,block,time_ns\n")
    for name, blocks in cases:
        file.writelines(f"{name},{index},{ns}\n" for index, block in enumerate(blocks) for ns in block)


def result_case(name, blocks):
    error = {"value": 1e-7, "low": 0.9e-7, "high": 1.1e-7}
    limits = {"rel_l2": 1e-5, "scaled": 1}
    output = {"output": "out", "dtype": "f32", "rel_l2": error, "scaled": 0.1, "default_limits": limits}
    return {
        "id": name,
        "status": "ok",
        "time_ns": {"value": blocks[0][0]},
        "flops": 1e6,
        "bytes": 4e6,
        "accuracy": {"seeds": 3, "outputs": [output]},
        "kernels": ["a_kernel"],
        "runs": [{"run": 0, "blocks_ns": blocks}],
    }


def write_json(file, cases):
    start = {"schema_version": 1, "complete": True, "environment": {"device": {"kind": "cpu"}}}
    file.write(json.dumps(start | {"cases": [result_case(*case) for case in cases]}))


def write_sides(folder, kind, count):
    paths = [Path(folder, f"{side}-{count}.{kind}") for side in ("base", "head")]
    for seed, path in enumerate(paths):
        with open(path, "w") as file:
            {"csv": write_csv, "json": write_json}[kind](file, drawn_cases(count, seed))
    return paths


def measure(command):
    """Seconds on the clock, seconds of CPU, and peak MB."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        sys.exit(f"opgate compare exited {process.returncode}")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def medians(tries):
    return [statistics.median(column) for column in zip(*tries, strict=True)]


def meets_marks(opgate, small_files, large_files, flags):
    """The sizes take turns, so that a machine whose speed drifts treats both alike."""
    commands = [[opgate, "compare", *files, *flags] for files in (small_files, large_files)]
    turns = [[measure(command) for command in commands] for _ in range(TURNS)]
    small, large = (medians(tries) for tries in zip(*turns, strict=True))
    print(f"{small_files[0].suffix} files, {' '.join(flags)}")
    for cases, (wall, cpu, peak) in ((SMALL, small), (LARGE, large)):
        print(f"  {cases:,} cases: {wall:.2f} s, {cpu:.2f} s of CPU, {peak:.0f} MB")
    growth = large[0] / small[0]
    print(
        f"  {small[0]:.2f} s (mark {MOST_SECONDS}); grows {growth:.1f} times (mark {MOST_GROWTH})", flush=True
    )
    return small[0] <= MOST_SECONDS and growth <= MOST_GROWTH


def main():
    met = []
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
        for kind in ("csv", "json"):
            # Written by another process, since a child's peak memory starts at its parent's.
            small, large = (writer.submit(write_sides, folder, kind, n).result() for n in (SMALL, LARGE))
            for flags in (["--paired"], ["--format", "json"]):
                met.append(meets_marks(sys.argv[1], small, large, flags))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
