#!/usr/bin/env python3
"""How long Ctrl-C takes to stop a paired check of the built-in suite, and all that it started."""

import argparse
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

MARK_S = 1


def seconds_to_stop(opgate, device, delay, folder):
    """opgate waits for its workers to die, so its own end is the end of them all."""
    command = [opgate, "check", "--device", device, "--paired", "--head-env", "SIDE=head", "--samples", "100"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as gate:
        time.sleep(delay)
        workers = [
            int(path.parent.name) for path in Path("/proc").glob("[0-9]*/stat") if is_child(path, gate.pid)
        ]
        started = time.monotonic()
        gate.send_signal(signal.SIGINT)
        errors = gate.communicate()[1].decode()
        seconds = time.monotonic() - started
    left = [pid for pid in workers if os.path.exists(f"/proc/{pid}")]
    if gate.returncode != 130 or left:
        raise SystemExit(f"exit status {gate.returncode}, processes left: {left}\n{errors}")
    return seconds


def is_child(stat, parent):
    try:
        return int(stat.read_text().rpartition(")")[2].split()[1]) == parent
    except OSError:
        return False  # it has ended


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opgate", type=Path, default=Path(__file__).resolve().parents[2] / "build/opgate")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--within", type=float, default=3, help="the signal comes within this many seconds")
    args = parser.parse_args()
    rng, times = random.Random(1), []
    for _ in range(args.trials):
        delay = rng.uniform(0.1, args.within)
        with tempfile.TemporaryDirectory() as folder:
            times.append(seconds_to_stop(args.opgate.resolve(), args.device, delay, folder))
        print(f"after {delay:.2f} s: stopped in {times[-1]:.3f} s", flush=True)
    print(f"longest: {max(times):.3f} s; the mark is {MARK_S} s")
    return int(max(times) > MARK_S)


if __name__ == "__main__":
    raise SystemExit(main())
