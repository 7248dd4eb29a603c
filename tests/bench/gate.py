#!/usr/bin/env python3
"""How long the gate takes against the stored baseline, and whether its times are true.

tests/bench/gate.py build/opgate [stored] [profiler] [cpu]

`stored` needs a GPU with a baseline in baselines/, `profiler` a GPU and PyTorch, and `cpu` neither.
"""

import shutil
import subprocess

from gate_support import (
    HERE,
    ROOT,
    built_in_suite,
    checkouts,
    mark,
    opgate,
    profile_ns,
    pytorch_times_ns,
    run_parts,
    ten_cases_in_pytorch,
)


def stored(program, folder):
    head = checkouts(folder, built_in_suite())
    shutil.copytree(ROOT / "baselines", head / "baselines")
    whole = opgate(program, head, "check", "--device", "cuda")
    verdict = whole.document
    cards = {verdict[side]["environment"]["device"].get("uuid") for side in ("base", "head")}
    ratios = sorted(case["speed"]["ratio"] for case in verdict["cases"] if case["speed"]["ratio"])
    mark(
        f"unchanged code on {'another' if len(cards) > 1 else 'the same'} card",
        f"{verdict['verdict']}, ratios from {ratios[0]:.3f} to {ratios[-1]:.3f}",
        verdict["verdict"] == "pass",
    )
    for finding in verdict["findings"]:
        print("      ", finding["kind"], finding["case"], finding["message"])
    mark(f"check of {len(verdict['cases'])} cases in 30 s", f"{whole.seconds:.1f} s", whole.seconds <= 30)
    mark("opgate under 200 MB", f"{whole.peak_mb:.0f} MB", whole.peak_mb < 200)
    small = next(case for case in verdict["cases"] if case["id"] == "sum/native/f32/n=4096")["head"][
        "time_ns"
    ]["value"]
    mark("a sum of 4096 under 3 µs", f"{small / 1e3:.2f} µs", small < 3000)
    quick = opgate(program, head, "check", "--device", "cuda", "--tag", "quick")
    mark(
        f"{len(quick.document['cases'])} quick cases in 10 s",
        f"{quick.seconds:.1f} s, {quick.document['verdict']}",
        quick.seconds <= 10,
    )


def profiler(program, folder):
    """The same PyTorch calls under both timers."""
    ours = pytorch_times_ns(program, folder, (HERE / "ten_cases.toml").read_text())
    gaps = []
    for name, call in ten_cases_in_pytorch().items():
        (theirs,) = profile_ns([call], 20)
        print(f"       {name}: {ours[name] / 1e3:.2f} µs, the profiler {theirs / 1e3:.2f} µs")
        if theirs > 10_000:
            gaps.append(abs(ours[name] / theirs - 1))
    mark(
        "over 10 µs, within 5% of PyTorch's profiler",
        f"{max(gaps):.1%} at most in {len(gaps)} cases",
        max(gaps) <= 0.05,
    )


def cpu(program, folder):
    head = checkouts(folder, built_in_suite())
    command = [program, "baseline", "update", "--device", "cpu", "--allow-disturbed"]
    subprocess.run(command, cwd=head, check=True, stdout=subprocess.DEVNULL)
    run = opgate(program, head, "check", "--device", "cpu")
    mark(
        f"check of {len(run.document['cases'])} CPU cases in 30 s",
        f"{run.seconds:.1f} s, {run.document['verdict']}",
        run.seconds <= 30,
    )


if __name__ == "__main__":
    run_parts(__doc__, stored, profiler, cpu)
