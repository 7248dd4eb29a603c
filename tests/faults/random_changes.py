#!/usr/bin/env python3
"""Spoils honest kernels at random, or rewrites them harmlessly, and prints each that the gate judged wrongly.

A kernel is a dict of the settings that the provider in random/ reads. Exits 1 if any was judged wrongly.
"""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from faults.run import NOTICES
from kernels.cases import suite_text

FLOATS = ["f64", "f32", "f16", "bf16"]
FP8 = ["f8e4m3", "f8e5m2"]
INTEGERS = ["i64", "i32", "i16", "i8", "u64", "u32", "u16", "u8"]
DTYPES = {
    "vector_add": FLOATS,
    "sum": FLOATS,
    "sum_axis": FLOATS,
    "gemm": [*FLOATS, "tf32", *FP8],
    "batched_gemm": [*FLOATS, "tf32"],
    "grouped_gemm": [*FLOATS, "tf32"],
    "softmax": FLOATS,
    "layer_norm": FLOATS,
    "rms_norm": FLOATS,
    "attention": FLOATS,
    "running_sum": [*FLOATS, "tf32", *FP8, *INTEGERS],
}
BATCH = 50
WRONG_OUTPUT = {"over-tolerance", "non-finite", "nondeterministic", "less-accurate"}


@dataclass
class Problem:
    op: str
    dtype: str
    shape: dict
    rows: int  # of the output
    cols: int
    options: dict = field(default_factory=dict)


@dataclass
class RandomChange:
    id: str
    base: dict
    head: dict
    findings: list = field(default_factory=list)  # those that fail the gate
    verdict: str = ""

    def __str__(self):
        changed = {name: value for name, value in self.head.items() if self.base.get(name) != value}
        kind = "nondeterministic" if self.head["nondeterministic"] else "deterministic"
        said = " ".join(finding["message"] for finding in self.findings)
        elements = f"elements {self.head['first']}:{self.head['end']}"
        return f"{self.id}, {kind}, {elements}, {changed}: {self.verdict} {said}"


def draw_problem(rng, op):
    """Small enough that a call takes well under 250 µs, so that a hundred calls are checked."""
    size, flag = rng.randint, lambda: rng.choice(["false", "true"])
    options = {}
    if op in ("vector_add", "sum"):
        shape = {"n": size(1, 1500)}
        out = (1, shape["n"] if op == "vector_add" else 1)
        options = {"offset": size(0, 3)}
    elif op == "sum_axis":
        shape = {"rows": size(1, 40), "cols": size(1, 40), "axis": size(0, 1)}
        out = (1, shape["rows" if shape["axis"] else "cols"])
    elif op == "gemm":
        shape = {"m": size(1, 16), "n": size(1, 16), "k": size(1, 32)}
        out = (shape["m"], shape["n"])
        options = {"layout": rng.choice(["nn", "nt", "tn", "tt"])}
    elif op == "batched_gemm":
        shape = {"batch": size(1, 4), "m": size(1, 8), "n": size(1, 12), "k": size(1, 20)}
        out = (shape["batch"] * shape["m"], shape["n"])
    elif op == "grouped_gemm":
        shape = {"groups": size(1, 5), "m": size(1, 24), "n": size(1, 12), "k": size(1, 20)}
        out = (shape["m"], shape["n"])
        options = {"routing": rng.choice(["even", "uneven"])}
    elif op == "attention":
        shape = {"batch": size(1, 2), "seq": size(1, 10), "heads": size(1, 2), "head_size": size(2, 12)}
        out = (shape["batch"] * shape["seq"] * shape["heads"], shape["head_size"])
        options = {"causal": flag()}
    elif op == "running_sum":
        out = (size(2, 30), size(2, 20))
        shape = {"rows": out[0], "cols": out[1], "padding": size(0, 3)}
        shape |= {"compared_rows": rng.choice([out[0], size(2, out[0])]), "in_place": flag()}
    else:
        out = (size(1, 12), size(2, 100))
        shape = {"rows": out[0], "cols": out[1]}
    defaults = {"offset": 0, "layout": "nn", "routing": "even", "causal": "false"}
    options = {name: value for name, value in options.items() if value != defaults[name]}
    return Problem(op, rng.choice(DTYPES[op]), shape, *out, options)


def draw_rewrite(rng, nondeterministic):
    return {
        "order": rng.choice(["forwards", "backwards", "pairwise"] + ["arrival"] * 3 * nondeterministic),
        "lanes": rng.choice([1, 1, 2, 4, 8, 32]),
        "reciprocal": rng.randint(0, 1),
        "base_2": rng.randint(0, 1),
    }


def draw_region(rng, problem):
    """One element, one row or a tail."""
    count = problem.rows * problem.cols
    element = rng.randrange(count)
    row = element - element % problem.cols
    tail = math.ceil(rng.random() ** 3 * count)
    first, end = rng.choice([(element, element + 1), (row, row + problem.cols), (count - tail, count)])
    return {"first": first, "end": end}


def draw_wrong_values(rng, problem):
    kinds = ["zero", "negated", "doubled", "halved", "neighbour", "unwritten"]
    if problem.dtype not in INTEGERS:
        kinds += ["nan", "infinity"]
    call = rng.randint(1, 100)
    # One call alone, every so many, all from one on, or all.
    call, period = rng.choice([(call, 0)] * 3 + [(call, call), (call, 1), (1, 1)])
    return {"wrong": rng.choice(kinds), "call": call, "period": period}


def draw_stale_memory(rng, problem):
    places = ["workspace", "past_input", "heap", "heap_of_set_up", "stack"]
    places += ["output"] * (problem.shape.get("in_place") != "true")
    places += ["padding"] * (problem.shape.get("padding", 0) > 0)
    # No integer times zero depends on that integer.
    uses = ["sum", "maximum", "minimum", "flag"] + ["times_zero"] * (problem.dtype not in INTEGERS)
    return {"scratch": rng.choice(places), "use": rng.choice(uses), "cleared": 0}


def draw_harmless(rng, problem, nondeterministic):
    rewrite = draw_rewrite(rng, nondeterministic) | {"wide": int(rng.random() < 0.25)}
    places = ["workspace", "heap", "heap_of_set_up", "stack"]
    places += ["output"] * (problem.shape.get("in_place") != "true")
    if rng.random() < 0.5:
        uses = ["sum", "times_zero", "flag"]
        rewrite |= {"scratch": rng.choice(places), "use": rng.choice(uses), "cleared": 1}
    return rewrite


def draw_changes(seed, count, harmless):
    rng = random.Random(f"{seed} {harmless}")
    changes = []
    for index in range(count):
        problem = draw_problem(rng, list(DTYPES)[index % len(DTYPES)])
        nondeterministic = rng.randint(0, 1)
        base = {"op": problem.op, "name": f"kernel_{index}", "nondeterministic": nondeterministic, "wide": 0}
        base |= (
            {"bytes": 8 << rng.randint(0, 14)}
            | draw_rewrite(rng, nondeterministic)
            | draw_region(rng, problem)
        )
        if harmless:
            head = draw_harmless(rng, problem, nondeterministic)
        else:
            head = rng.choice([draw_wrong_values, draw_wrong_values, draw_stale_memory])(rng, problem)
        lists = [
            ",".join(f"{k}={v}" for k, v in part.items()) for part in (problem.shape, problem.options) if part
        ]
        changes.append(
            RandomChange("/".join([problem.op, base["name"], problem.dtype, *lists]), base, base | head)
        )
    return changes


def gate(program, libraries, changes, folder, env):
    """Fills in the changes' verdicts from one paired check at default settings, but for time."""
    library = Path(libraries).resolve() / "libfaults-random.so"
    suite = suite_text(
        [change.id for change in changes], library, "checks = { speed = false, call_time = false }"
    )
    for side in ("base", "head"):
        (folder / side).mkdir()
        (folder / side / "opgate.toml").write_text(suite)
        kernels = (getattr(change, side).items() for change in changes)
        lines = (" ".join(f"{name}={value}" for name, value in kernel) for kernel in kernels)
        (folder / f"{side}.txt").write_text("\n".join(lines))
    command = [program, "check", "--device", "cpu", "--paired", "--base", folder / "base", "--format", "json"]
    command += ["--head-env", f"RANDOM_KERNELS={folder / 'head.txt'}"]
    env = env | {"RANDOM_KERNELS": str(folder / "base.txt")}
    done = subprocess.run(command, cwd=folder / "head", env=env, capture_output=True, text=True)
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(f"opgate check exited with {done.returncode}\n{done.stderr}")
    verdict = json.loads(done.stdout)
    by_id = {change.id: change for change in changes}
    for case in verdict["cases"]:
        by_id[case["id"]].verdict = case["verdict"]
    for finding in verdict["findings"]:
        if finding["kind"] not in NOTICES:
            by_id[finding["case"]].findings.append(finding)


def misjudged(program, libraries, changes, harmless, folder, env):
    """A spoiled kernel must fail for its output, and a harmless one pass."""

    # Each failure is tried again in fresh processes, which load every kernel of their batch.
    def gate_batch(first):
        (folder / str(first)).mkdir()
        gate(program, libraries, changes[first : first + BATCH], folder / str(first), env)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(gate_batch, range(0, len(changes), BATCH)))
    if harmless:
        return [change for change in changes if change.verdict != "pass" or change.findings]
    return [
        change
        for change in changes
        if change.verdict != "fail" or not WRONG_OUTPUT & {finding["kind"] for finding in change.findings}
    ]


def main():
    build = Path(__file__).resolve().parents[2] / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--harmless", action="store_true", help="rewrite the kernels, and do not spoil them")
    parser.add_argument("--opgate", type=Path, default=build / "opgate")
    parser.add_argument("--libraries", type=Path, default=build / "tests/faults", help="holds libfaults-*.so")
    args = parser.parse_args()
    changes = draw_changes(args.seed, args.count, args.harmless)
    with tempfile.TemporaryDirectory() as folder:
        wrong = misjudged(
            args.opgate.resolve(), args.libraries, changes, args.harmless, Path(folder), os.environ
        )
    print(*wrong, f"{len(wrong)} of {len(changes)} were judged wrongly.", sep="\n")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
