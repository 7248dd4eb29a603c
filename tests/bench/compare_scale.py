#!/usr/bin/env python3
"""Times `opgate compare` on 10,000 and 100,000 cases. Exits 1 where a mark is missed.

Usage: compare_scale.py OPGATE
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SMALL, LARGE = 10_000, 100_000
MOST_SECONDS, MOST_GROWTH = 2, 12
SAMPLES = 20


def write_csv(path, cases, seed):
    noise = random.Random(seed)
    with open(path, "w") as file:
        file.write("case,block,time_ns\n")
        for case in range(cases):
            name, typical = f"op{case % 20}/impl/f32/n={case}", 10_000 + case
            file.writelines(
                f"{name},{i // 2},{noise.gauss(typical, typical / 500):.0f}\n" for i in range(SAMPLES)
            )


def measure(command):
    """The best of three: seconds on the clock, seconds of CPU, and peak MB."""
    tries = []
    for _ in range(3):
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 3):
            sys.exit(f"opgate compare exited {process.returncode}")
        tries.append((time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return [min(column) for column in zip(*tries, strict=True)]


def main():
    met = True
    with tempfile.TemporaryDirectory() as folder:
        files = {
            cases: [Path(folder, f"{side}-{cases}.csv") for side in ("base", "head")]
            for cases in (SMALL, LARGE)
        }
        for cases, paths in files.items():
            for seed, path in enumerate(paths):
                write_csv(path, cases, seed)
        for flags in (["--paired"], ["--format", "json"]):
            small, large = (
                measure([sys.argv[1], "compare", *files[cases], *flags]) for cases in (SMALL, LARGE)
            )
            print(f"compare {' '.join(flags)}, {SAMPLES} samples a case and side")
            for cases, (wall, cpu, peak) in ((SMALL, small), (LARGE, large)):
                print(f"  {cases:,} cases: {wall:.2f} s, {cpu:.2f} s of CPU, {peak:.0f} MB")
            growth = large[0] / small[0]
            print(f"  {small[0]:.2f} s (mark {MOST_SECONDS}); grows {growth:.1f} times (mark {MOST_GROWTH})")
            met = met and small[0] <= MOST_SECONDS and growth <= MOST_GROWTH
    return not met


if __name__ == "__main__":
    sys.exit(main())
