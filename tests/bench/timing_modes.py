#!/usr/bin/env python3
"""The marks of warm and graph timing. Needs a GPU, PyTorch and Triton.

tests/bench/timing_modes.py build/opgate [agreement] [unchanged] [persisting]
"""

import multiprocessing
import statistics

from gate_support import HERE, checkouts, mark, opgate, pytorch_call, pytorch_times_ns, run_parts
from triton.testing import do_bench_cudagraph

TEN_CASES = (HERE / "ten_cases.toml").read_text()
LENGTHS = [1 << 19, 1 << 20, 1 << 21, 1 << 22]
ADDITIONS = f'[[case]]\nop = "vector_add"\nimpl = "native"\ndtype = "f32"\nshape = {{ n = {LENGTHS} }}\n'


def in_mode(suite, timing):
    return suite.replace("[[case]]\n", f"[[case]]\ntiming = {timing!r}\n")


def tritons_replays(name):
    """In µs a call."""
    return [ms * 1e3 for ms in do_bench_cudagraph(pytorch_call(name), return_mode="all")]


def agreement(program, folder):
    """The same PyTorch calls, each with Triton's timer in a fresh process."""
    ours = pytorch_times_ns(program, folder, in_mode(TEN_CASES + ADDITIONS, "graph"))
    names = [name.removesuffix("/timing=graph") for name in ours]
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        all_replays = pool.map(tritons_replays, names, chunksize=1)
    gaps = {"mean": [], "median": []}
    for name, replays in zip(names, all_replays, strict=True):
        own = ours[name + "/timing=graph"] / 1e3
        theirs = {"mean": statistics.fmean(replays), "median": statistics.median(replays)}
        print(
            f"       {name}: {own:.2f} µs; do_bench_cudagraph's replays", *(f"{one:.2f}" for one in replays)
        )
        for mode, micros in theirs.items():
            if micros >= 3:
                gaps[mode].append(abs(own / micros - 1))
    for mode, found in gaps.items():
        figure = f"{sum(gap <= 0.05 for gap in found)} of {len(found)} cases, {max(found):.1%} at most"
        mark(f"from 3 µs, within 5% of do_bench_cudagraph's {mode}", figure, max(found) <= 0.05)


def unchanged(program, folder):
    head = checkouts(folder, in_mode(TEN_CASES + ADDITIONS, ["cold", "warm", "graph"]))
    runs = [opgate(program, head, "check", "--base", "../base", "--paired") for _ in range(5)]
    for finding in (finding for run in runs for finding in run.document["findings"]):
        print("      ", finding["kind"], finding["case"], finding["message"])
    verdicts = [f"{run.document['verdict']} in {run.seconds:.1f} s" for run in runs]
    met = all(run.document["verdict"] == "pass" for run in runs)
    mark(f"5 paired runs of {len(runs[0].document['cases'])} unchanged cases, in all modes", verdicts, met)


def persisting(program, folder):
    cases = ADDITIONS.replace('"native"', '["plain", "persisting"]').replace(str(LENGTHS), str(1 << 21))
    library = program.parents[1].rglob("libtiming_modes.so")
    suite = f'version = 1\n[providers]\nmine = "{next(library)}"\n' + in_mode(cases, ["cold", "warm"])
    cases = opgate(program, checkouts(folder, suite), "run", "--device", "cuda").document["cases"]
    cold, warm, kept_cold, kept_warm = (case["time_ns"]["value"] / 1e3 for case in cases)
    figure = (
        f"cold {kept_cold:.2f} µs and warm {kept_warm:.2f} µs; without it {cold:.2f} µs and {warm:.2f} µs"
    )
    mark("a persisting L2 is cleared", figure, kept_cold > (cold + warm) / 2)


if __name__ == "__main__":
    run_parts(__doc__, agreement, unchanged, persisting)
