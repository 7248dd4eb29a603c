#!/usr/bin/env python3
"""What a Python provider costs, and whether its verdicts can be trusted. Needs a GPU, PyTorch and Triton.

tests/bench/python_providers.py build/opgate [same-kernel] [unchanged] [tf32] [overhead] [liger]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTORCH = 'version = 1\n[providers]\ntorch = "opgate:pytorch"\n'


def case(op, impl, dtype, shape):
    return f'[[case]]\nop = "{op}"\nimpl = {json.dumps(impl)}\ndtype = {json.dumps(dtype)}\nshape = {shape}\n'


def squares(*sizes):
    return "[" + ", ".join(f"{{ m = {size}, n = {size}, k = {size} }}" for size in sizes) + "]"


class Bench:
    def __init__(self, arguments, folder):
        self.program, self.runs, self.folder = arguments.opgate.resolve(), arguments.runs, folder
        self.env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def opgate(self, *arguments, cwd=None):
        """Gives the JSON that the command wrote, and its wall time."""
        output = self.folder / "output.json"
        start = time.perf_counter()
        command = [self.program, *arguments, "--device", "cuda", "-o", output]
        done = subprocess.run(command, cwd=cwd or self.folder, env=self.env, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode not in (0, 1, 3):
            sys.exit(done.stderr)
        return json.loads(output.read_text()), seconds

    def run(self, suite):
        (self.folder / "opgate.toml").write_text(suite)
        result, seconds = self.opgate("run")
        if broken := [one for one in result["cases"] if one["status"] != "ok"]:
            sys.exit(f"{broken[0]['id']}: {broken[0]['message']}")
        return result["cases"], seconds

    def triton_sides(self, cases):
        for side in ("base", "head"):
            shutil.copytree(ROOT / "kernels/triton", self.folder / side / "mine", dirs_exist_ok=True)
            suite = f'version = 1\n[providers]\nmine = "mine/__init__.py"\n{cases}'
            (self.folder / side / "opgate.toml").write_text(suite)

    def check(self):
        return self.opgate("check", "--base", "../base", "--paired", cwd=self.folder / "head")


def mark(name, met, figure):
    print(f"{'met   ' if met else 'MISSED'} {name}: {figure}", flush=True)
    return met


def same_kernel(bench):
    cases, _ = bench.run(
        PYTORCH + case("gemm", ["cublas", "torch"], ["f32", "bf16"], squares(512, 1024, 4096))
    )
    by_id, gaps = {one["id"]: one for one in cases}, []
    for cpp in (one for one in cases if "/cublas/" in one["id"]):
        python = by_id[cpp["id"].replace("/cublas/", "/torch/")]
        times = [one["time_ns"]["value"] / 1e3 for one in (cpp, python)]
        gap, same = times[1] / times[0] - 1, cpp["kernels"] == python["kernels"]
        remark = "" if same else f", other kernels: {cpp['kernels']}, {python['kernels']}"
        print(f"  {cpp['id']}: {times[0]:.2f} and {times[1]:.2f} µs, {gap:+.2%}{remark}")
        gaps += [abs(gap)] * same
    figure = f"worst of {len(gaps)}: {max(gaps, default=0):.2%}"
    return mark(
        "one cuBLAS kernel reads within 2% through C++ and PyTorch", gaps and max(gaps) <= 0.02, figure
    )


def unchanged(bench):
    bench.triton_sides(
        case("vector_add", "triton", "f32", "{ n = 16777216 }")
        + case("sum", "triton", "f32", "{ n = [4096, 16777216] }")
        + case("softmax", "triton", "bf16", "{ rows = 4096, cols = 1024 }")
        + case("gemm", "triton", "bf16", squares(1024))
        + case("swiglu", "triton", "bf16", "{ rows = 2048, cols = 4096 }")
    )
    passed = 0
    for _ in range(bench.runs):
        verdict, seconds = bench.check()
        passed += verdict["verdict"] == "pass"
        worst = max(abs(one["speed"].get("ratio", 1) - 1) for one in verdict["cases"])
        findings = [f"{one['case']}: {one['message']}" for one in verdict["findings"]]
        print(f"  {verdict['verdict']} in {seconds:.1f} s, largest gap {worst:.2%}", *findings, flush=True)
    return mark(
        "unchanged Triton kernels pass every paired run", passed == bench.runs, f"{passed} of {bench.runs}"
    )


def tf32(bench):
    bench.triton_sides(case("gemm", "triton", "f32", squares(512)))
    head = bench.folder / "head/mine/gemm.py"
    head.write_text(head.read_text().replace(", input_precision=PRECISION", ""))
    verdict, _ = bench.check()
    found = [one["message"] for one in verdict["findings"] if one["kind"] == "over-tolerance"]
    return mark("a Triton gemm that uses TF32 for f32 fails", verdict["verdict"] == "fail" and found, found)


def overhead(bench):
    def cases(fused, own, library):
        rows = case("softmax", fused, ["f32", "bf16"], "{ rows = [256, 4096], cols = [517, 4096] }")
        products = case("gemm", library, ["f32", "f16", "bf16"], squares(256, 1024, 2048, 4096))
        return rows + products + case("vector_add", own, ["f32", "bf16"], "{ n = [4096, 1048576, 67108864] }")

    def import_time():
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import os, torch; os._exit(0)"], check=True)
        return time.perf_counter() - start

    suites = ("version = 1\n" + cases("fused", "native", "cublas"), PYTORCH + cases(*["torch"] * 3))
    rounds = []
    for _ in range(min(bench.runs, 7)):
        (cpp_cases, cpp), (python_cases, python) = map(bench.run, suites)
        rounds.append((cpp, python, import_time()))
        in_cases = [sum(one["cost_s"] for one in measured) for measured in (cpp_cases, python_cases)]
        line = "  C++ {:.2f} s, PyTorch {:.2f} s, its import {:.2f} s; in the cases {:.2f} and {:.2f} s"
        print(line.format(*rounds[-1], *in_cases), flush=True)
    cpp, python, importing = map(statistics.median, zip(*rounds, strict=True))
    added = (python - importing) / cpp - 1
    figure = f"C++ {cpp:.2f} s, PyTorch {python:.2f} s, its import {importing:.2f} s: {added:+.0%}"
    return mark("a Python provider adds at most its import time and 20%", added <= 0.2, figure)


def liger(bench):
    result, seconds = bench.opgate("run", "--suite", ROOT / "examples/liger")
    ran = [one for one in result["cases"] if one["status"] == "ok" and not one.get("faults")]
    for one in ran:
        time_us, memory = one["time_ns"]["value"] / 1e3, one["peak_memory"] / 2**20
        print(f"  {one['id']}: {time_us:.1f} µs, {memory:.1f} MiB, rel_l2 {one['accuracy']['rel_l2']:.1e}")
    figure = (
        f"{len(ran)} of {len(result['cases'])} cases in {seconds:.1f} s, {result['environment']['versions']}"
    )
    return mark("Liger-Kernel runs forward and backward", len(ran) == len(result["cases"]), figure)


MARKS = {
    "same-kernel": same_kernel,
    "unchanged": unchanged,
    "tf32": tf32,
    "overhead": overhead,
    "liger": liger,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opgate", type=Path)
    parser.add_argument("marks", nargs="*", help=f"any of {', '.join(MARKS)} (default: all)")
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    if unknown := set(arguments.marks) - set(MARKS):
        parser.error(f"there is no mark {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        met = [MARKS[name](Bench(arguments, Path(folder))) for name in arguments.marks or MARKS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
