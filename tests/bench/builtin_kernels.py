#!/usr/bin/env python3
"""The marks of the built-in kernels. Needs a GPU, PyTorch and compute-sanitizer. Exits 1 on a miss."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from gate_support import ROOT, built_in_suite

sys.path.insert(0, str(ROOT / "tests"))
from kernels.cases import (
    CAUSAL_OR_NOT,
    DTYPES,
    EVERY_LAYOUT,
    PYTORCH,
    ROW_OPERATORS,
    expand,
    share_of_limits,
    suite_text,
)

# In a problem, * stands for the implementation.
VECTORS = expand(*(f"{{sum,vector_add}}/*/f32/n={2**power}" for power in (12, 20, 27)))
AXES = expand("sum_axis/*/f32/rows=4096,cols=4096,axis={0,1}")
SPLIT_K = expand(*(f"gemm/*/f16/m={m},n={m},k={{4096,8192,16384,32768}}" for m in (16, 32, 48, 64)))
ROWS = expand(
    f"{ROW_OPERATORS}/*/{DTYPES}/rows=4096,cols={{256,512,781,1024,2048,4096,4099,6144,8192,12672}}"
)
ATTENTION_SHAPES = [
    "batch=64,seq={128,256,512},heads=12,head_size=64",
    *(
        f"batch={16384 // seq},seq={seq},heads=16,head_size=128"
        for seq in (512, 1024, 2048, 4096, 8192, 16384)
    ),
    "batch=1,seq=4096,heads=8,head_size={40,80,160}",
]
ATTENTION = expand(*(f"attention/*/{{f16,bf16}}/{shape}{CAUSAL_OR_NOT}" for shape in ATTENTION_SHAPES))
RACES = [
    (AXES, ("native", "cublas", "torch")),
    (SPLIT_K, ("splitk", "cublas")),
    (ROWS, ("fused", "torch")),
    (ATTENTION, ("fused", "torch_flash")),
]
IN_F64 = expand(
    "{vector_add,sum}/torch/f64/n=1000003",
    "sum_axis/torch/f64/rows=1023,cols=517,axis={0,1}",
    f"gemm/torch/f64/m=1023,n=1025,k=517{EVERY_LAYOUT}",
    "gemm/torch/f64/m=16,n=16,k=32768",
    "gemm/torch/f64/m=4096,n=4096,k=4096",
    "batched_gemm/torch/f64/batch=64,m=100,n=65,k=33",
    "grouped_gemm/torch/f64/groups=32,m=1021,n=512,k=256/routing=uneven",
    f"{ROW_OPERATORS}/torch/f64/rows=512,cols={{517,12672}}",
    f"attention/torch_math/f64/batch=2,seq=517,heads=3,head_size={{40,160}}{CAUSAL_OR_NOT}",
)
# Every kernel of ours, at sizes that leave a ragged edge.
SANITIZED = expand(
    "{vector_add,sum}/native/{f32,f16}/n={1001,100003}/offset=1",
    "vector_add/native/f32/n=4096",
    "sum_axis/native/f16/rows=301,cols={72,2051},axis={0,1}",
    "gemm/splitk/f16/m=33,n={17,20},k={264,40008}",
    f"{ROW_OPERATORS}/fused/f16/rows=5,cols={{3,517,4099,20001,70001}}",
    "attention/fused/f16/batch=1,seq=133,heads=1,head_size={40,64,80,128,160}/causal=true",
    "attention/unfused/f16/batch=1,seq=517,heads=1,head_size=40",
    "quantize/fused/f16/tokens=3,cols={150,160},format={fp8_tensor,fp8_row,fp8_tile,mxfp8}",
    "quantize/fused/f16/tokens=3,cols={150,160},format=nvfp4",
    "quantize/fused/f32/tokens=1001,cols={1080,1081},format=fp8_tensor",
    "scaled_gemm/cublaslt/f8e4m3/m=4,n=144,k=384,format=fp8_tile",
    "paged_attention/split/f16/batch=3,seq=133,heads=6,kv_heads=1,head_size={40,128,200}",
    # Given a filter on kernel names, racecheck crashes in cuBLAS's f16 kernels, with or without ours.
    "moe/cublas/f32/tokens=19,hidden=72,inner=40,experts=5,top_k=2",
    "sample/threshold/f16/tokens=2,vocab=1100/top_k=7,top_p=0.9",
)


def run(program, suite, samples, under=(), keep=None):
    """The result, and what was printed. Every case must pass its limits."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "opgate.toml").write_text(suite)
        if (ROOT / "tuning").is_dir():
            shutil.copytree(ROOT / "tuning", Path(folder, "tuning"))
        output = keep or Path(folder, "result.json")
        command = [*under, program, "run", "--device", "cuda", "--samples", str(samples), "-o", output]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))}: exit {done.returncode}\n{done.stdout}\n{done.stderr}")
        result = json.loads(output.read_text())
    if skipped := [case["id"] for case in result["cases"] if case["status"] != "ok"]:
        sys.exit(f"these cases did not run: {skipped}")
    return result, done.stdout + done.stderr


class Times:
    def __init__(self, result):
        self.cases = {case["id"]: case for case in result["cases"]}

    def case(self, problem, impl):
        return self.cases[problem.replace("*", impl)]

    def micros(self, problem, impl):
        return self.case(problem, impl)["time_ns"]["value"] / 1000

    def ratio(self, problem, ours, *others):
        """Our time over that of the quickest other."""
        return self.micros(problem, ours) / min(self.micros(problem, other) for other in others)

    def print(self, problems, impls):
        print(f"\n| µs | {' | '.join(impls)} |\n| --- |{' ---: |' * len(impls)}")
        for problem in problems:
            print(
                f"| `{problem}` | " + " | ".join(f"{self.micros(problem, impl):.2f}" for impl in impls) + " |"
            )


def at_most(what, figure, most):
    return f"{what}: {figure:.3g} (at most {most})", figure <= most


def least_of(what, figures, least):
    """`figures` is by problem."""
    worst = min(figures, key=figures.get)
    return f"{what}: {figures[worst]:.3f} at {worst} (at least {least})", figures[worst] >= least


def vectors(arguments):
    """With many samples, since the shortest differ by less than a tick of the clock."""
    impls = ("native", "cub", "torch")
    ids = [problem.replace("*", impl) for problem in VECTORS for impl in impls]
    times = Times(run(arguments.opgate, suite_text(ids, PYTORCH), samples=500)[0])
    times.print(VECTORS, impls)
    yield at_most("a sum of 4096 elements, µs", times.micros("sum/*/f32/n=4096", "native"), 3)
    for problem in VECTORS:
        others, most = (("cub", "torch"), 1.02) if problem.endswith(f"={2**27}") else (("torch",), 1)
        yield at_most(f"{problem} over {' or '.join(others)}", times.ratio(problem, "native", *others), most)


def speed_marks(times, copy_bytes_per_s):
    ratios = [times.ratio(problem, "splitk", "cublas") for problem in SPLIT_K]
    yield at_most("split-K over cuBLAS, geometric mean", statistics.geometric_mean(ratios), 1)
    yield least_of(
        "rows, speed-up over PyTorch", {row: times.ratio(row, "torch", "fused") for row in ROWS}, 1
    )
    wide = [row for row in ROWS if int(row.split("cols=")[1]) >= 4096]
    rates = {row: times.case(row, "fused")["bytes"] / times.micros(row, "fused") * 1e6 for row in wide}
    yield least_of("wide rows, share of copy", {row: rates[row] / copy_bytes_per_s for row in wide}, 0.8)
    shares = {problem: times.ratio(problem, "torch_flash", "fused") for problem in ATTENTION}
    yield least_of("attention, share of flash's speed", shares, 0.7)


def largest_by(cases, id_parts, figure):
    groups = {}
    for case in cases:
        groups.setdefault("/".join(case["id"].split("/")[:id_parts]), []).append(figure(case))
    return {name: max(figures) for name, figures in groups.items()}


def beside_pytorch(arguments):
    """One run, since loading PyTorch takes longer than most of the races."""
    ids = [problem.replace("*", impl) for problems, impls in RACES for problem in problems for impl in impls]
    result, _ = run(arguments.opgate, suite_text(ids + IN_F64, PYTORCH), samples=30, keep=arguments.output)
    device, times = result["environment"]["device"], Times(result)
    print(
        device["model"],
        f"copy: {device['peak_bytes_per_s'] / 1e9:.0f} GB/s",
        result["environment"]["versions"],
    )
    for race in RACES:
        times.print(*race)
    used = largest_by(map(times.cases.get, ids), 2, share_of_limits)
    print("\nmost used of a limit:", ", ".join(f"{name} {share:.2f}" for name, share in used.items()))
    yield from speed_marks(times, device["peak_bytes_per_s"])
    errors = largest_by(map(times.cases.get, IN_F64), 1, lambda case: case["accuracy"]["rel_l2"])
    for op, error in errors.items():
        yield at_most(f"the reference of {op} against PyTorch in fp64, rel_l2", error, 1e-13)


def pinned_ids(program, *flags):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "opgate.toml").write_text(built_in_suite())
        command = [program, "list", "--device", "cuda", *flags, "--format", "json"]
        listed = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)
    return [case["id"] for case in listed["cases"]]


def serving(arguments):
    """The suite's cold cases of the low-bit, paged, routed and sampling operators."""
    ids = [one.split("/", 2) for one in pinned_ids(arguments.opgate, "--tag=serving") if "timing=" not in one]
    ours = {f"{op}/*/{rest}": impl for op, impl, rest in ids}
    suite = suite_text(
        [problem.replace("*", impl) for problem in ours for impl in (ours[problem], "torch")], PYTORCH
    )
    result, _ = run(arguments.opgate, suite, samples=30)
    times, copy_bytes_per_s = Times(result), result["environment"]["device"]["peak_bytes_per_s"]
    print("\n| | µs | PyTorch, µs | share of copy | most used of a limit |\n| --- |" + " ---: |" * 4)
    shares = {}
    for problem, impl in ours.items():
        case, micros = times.case(problem, impl), times.micros(problem, impl)
        share = case["bytes"] / micros * 1e6 / copy_bytes_per_s
        figures = (micros, times.micros(problem, "torch"), share, share_of_limits(case))
        print(f"| `{problem}` | " + " | ".join(f"{figure:.2f}" for figure in figures) + " |")
        if case["bytes"] > 1e8:
            shares.setdefault(problem.split("/")[0], {})[problem] = share
    speed_ups = {problem: 1 / times.ratio(problem, impl, "torch") for problem, impl in ours.items()}
    yield least_of("serving, speed-up over PyTorch", speed_ups, 1)
    yield least_of("large quantize, share of copy", shares["quantize"], 0.8)
    yield least_of("large paged_attention, share of copy", shares["paged_attention"], 0.6)


def tuned(arguments):
    """The suite's `tuned` cases, with the repository's tuning table."""
    problems = [one.replace("/tuned/", "/*/") for one in pinned_ids(arguments.opgate, "--filter=*/tuned/*")]
    ids = expand(*(problem.replace("*", "{tuned,cublas}") for problem in problems))
    times = Times(run(arguments.opgate, suite_text(ids), samples=100)[0])
    times.print(problems, ("tuned", "cublas"))
    # Where the default was kept, both run the same kernels, and their ratio is noise.
    changed = [p for p in problems if times.case(p, "tuned")["kernels"] != times.case(p, "cublas")["kernels"]]
    if not changed:
        yield "no `tuned` case runs a kernel of its own choice. Run opgate tune first", False
        return
    what = f"`tuned`, speed-up over cuBLAS in the {len(changed)} of {len(problems)} with other kernels"
    yield least_of(what, {problem: times.ratio(problem, "cublas", "tuned") for problem in changed}, 1)


def sanitizer(arguments):
    ids = [one for one in SANITIZED if any(fnmatch(one, glob) for glob in arguments.sanitize or ["*"])]

    ours = ["--kernel-name", "kns=6opgate7kernels"]  # our namespace, mangled
    # With that filter, racecheck crashes in this fp8 product too.
    unfiltered = [one for one in ids if one.startswith("scaled_gemm/")]
    runs = [("memcheck", ids, ours), ("synccheck", ids, ours)]
    runs += [
        ("racecheck", [one for one in ids if one not in unfiltered], ours),
        ("racecheck", unfiltered, []),
    ]

    def check(tool, ids, flags):
        under = ["compute-sanitizer", "--tool", tool, "--target-processes", "all", "--error-exitcode", "9"]
        under += flags
        _, output = run(arguments.opgate, suite_text(ids), samples=1, under=under)
        summary = [line.strip("= ") for line in output.splitlines() if "SUMMARY" in line]
        clean = bool(summary) and all("SUMMARY: 0 " in line for line in summary)
        return f"compute-sanitizer {tool}, {len(ids)} cases: {'; '.join(summary)}", clean

    yield from (check(tool, some, flags) for tool, some, flags in runs if some)


PARTS = {
    "vectors": vectors,
    "pytorch": beside_pytorch,
    "serving": serving,
    "tuned": tuned,
    "sanitizer": sanitizer,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opgate", type=Path, default=ROOT / "build/opgate", help="the program")
    parser.add_argument("--only", choices=PARTS, action="append", help="one part; may be repeated")
    parser.add_argument("--sanitize", metavar="GLOB", action="append", help="these cases of the sanitizer's")
    parser.add_argument("-o", "--output", type=Path, help="keep the result of the run beside PyTorch")
    arguments = parser.parse_args()
    arguments.opgate = arguments.opgate.resolve()
    arguments.output = arguments.output and arguments.output.resolve()
    missed = 0
    for part in arguments.only or PARTS:
        for line, met in PARTS[part](arguments):
            print("met   " if met else "MISSED", line, flush=True)
            missed += not met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
