#!/usr/bin/env python3
"""Whether paired runs ever fail unchanged code.

tests/bench/paired.py build/opgate --device cuda --runs 20
tests/bench/paired.py build/opgate --device cuda --runs 5 --neighbour
tests/bench/paired.py build/opgate --device cpu --runs 20 --neighbour

On a GPU the neighbour multiplies matrices in PyTorch without a pause; on a CPU it spins on every core.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gate_support import built_in_suite, checkouts, mark, opgate

NEIGHBOURS = {
    "cuda": """
import os, torch
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
parent = os.getppid()
print(flush=True)
while os.getppid() == parent:
    for _ in range(50):
        a @ a
    torch.cuda.synchronize()
""",
    "cpu": """
import os
parent = os.getppid()
print(flush=True)
while os.getppid() == parent:
    bytearray(1 << 24).count(1)
""",
}


@contextlib.contextmanager
def busy(device):
    count = 1 if device == "cuda" else len(os.sched_getaffinity(0))
    command = [sys.executable, "-c", NEIGHBOURS[device]]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    try:
        for process in processes:
            process.stdout.readline()
        yield
        if any(process.poll() is not None for process in processes):
            sys.exit("the neighbour ended early")
    finally:
        for process in processes:
            process.kill()
            process.wait()


def filters_without_giants(program, folder, flags):
    """The cases past 2^31 elements take 13 GB, which several runs cannot have at once."""
    listed = subprocess.check_output([program, "list", "--format", "json", *flags], cwd=folder)
    ids = [case["id"] for case in json.loads(listed)["cases"]]
    return [f"--filter={name}" for name in ids if "/n=2147487747" not in name]


def one_run(arguments, folder, number):
    rule = f'[[rule]]\ncases = "*"\nspeed = {{ threshold = "{arguments.threshold}" }}\n'
    head = checkouts(folder, built_in_suite() + (rule if arguments.threshold else ""))
    flags = ["--device", arguments.device, *(f"--tag={tag}" for tag in arguments.tag)]
    flags += [f"--filter={glob}" for glob in arguments.filter]
    if arguments.at_once > 1:
        flags += filters_without_giants(arguments.opgate.resolve(), head, flags)
    run = opgate(arguments.opgate.resolve(), head, "check", "--base", "../base", "--paired", *flags)
    verdict = run.document
    undecided = [case["id"] for case in verdict["cases"] if case["verdict"] == "undecided"]
    again = sum(len(case["head"].get("runs", [])) > 1 for case in verdict["cases"])
    print(
        f"run {number + 1}: {verdict['verdict']} in {run.seconds:.1f} s; {len(verdict['cases'])} cases, "
        f"{again} measured again, {len(undecided)} undecided {undecided[:4]}",
        *(f"{finding['kind']} {finding['case']}: {finding['message']}" for finding in verdict["findings"]),
        *verdict["head"]["environment"].get("disturbances", [])[:1],
        sep="\n    ",
        flush=True,
    )
    if arguments.keep:
        shutil.copy(head / ".opgate/verdict.json", arguments.keep / f"verdict-{number + 1}.json")
    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("opgate", type=Path)
    parser.add_argument("--device", choices=NEIGHBOURS, default="cuda")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--tag", action="append", default=[], help="a part of the suite")
    parser.add_argument("--filter", action="append", default=[], help="likewise")
    parser.add_argument("--threshold", help="for every case, such as 0.5%%")
    parser.add_argument("--neighbour", action="store_true")
    parser.add_argument(
        "--at-once", type=int, default=1, help="runs side by side, each a neighbour of the rest"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the verdicts")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        busy(arguments.device) if arguments.neighbour else contextlib.nullcontext(),
        ThreadPoolExecutor(arguments.at_once) as pool,
    ):
        runs = list(pool.map(lambda number: one_run(arguments, folder, number), range(arguments.runs)))
    outcomes = [run.document["verdict"] for run in runs]
    mark("no failure", f"{outcomes.count('fail')} in {len(runs)} runs", "fail" not in outcomes)
    seconds = [run.seconds for run in runs]
    figure = f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
    if arguments.neighbour:
        print(f"       {outcomes.count('pass')} fully decided; {figure}")
    else:
        mark(
            "19 in 20 fully decided",
            f"{outcomes.count('pass')} in {len(runs)}",
            outcomes.count("pass") >= 0.95 * len(runs),
        )
        mark("a paired run in 60 s", figure, max(seconds) <= 60)


if __name__ == "__main__":
    main()
