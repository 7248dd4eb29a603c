"""What the benchmarks of the gate share: timed runs, two checkouts of a suite, and PyTorch's timer.

BENCH_LOGS names a folder for what each run prints, which with OPGATE_TRACE is a profile.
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
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


@dataclass
class Run:
    document: dict
    seconds: float
    peak_mb: float  # of the opgate process alone
    log: str


def resident_peak_kb(pid):
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0  # it has just ended
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)


def opgate(program, folder, *arguments):
    """Runs a command to its verdict, and gives the JSON that it wrote."""
    with tempfile.NamedTemporaryFile(suffix=".json") as output, tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            [program, *arguments, "-o", output.name], cwd=folder, stdout=log, stderr=log
        )
        while process.poll() is None:
            peak = max(peak, resident_peak_kb(process.pid))
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        log.seek(0)
        if folder_for_logs := os.environ.get("BENCH_LOGS"):
            Path(folder_for_logs, f"{Path(sys.argv[0]).stem}-{time.time():.1f}.log").write_text(log.read())
            log.seek(0)
        if process.returncode not in (0, 1, 3):
            sys.exit(log.read())
        return Run(json.loads(Path(output.name).read_text()), seconds, peak / 1000, log.read())


def built_in_suite():
    """Without the line that takes the kernels from a checkout's own build: both sides use opgate's."""
    lines = (ROOT / "opgate.toml").read_text().splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("builtin ="))


def checkouts(parent, suite, provider=None):
    """Makes a base and a head with the same suite, and gives the head."""
    top = Path(tempfile.mkdtemp(dir=parent))
    for side in ("base", "head"):
        (top / side).mkdir()
        (top / side / "opgate.toml").write_text(suite)
        if (ROOT / "tuning").is_dir():
            shutil.copytree(ROOT / "tuning", top / side / "tuning")
        if provider:
            shutil.copy(provider, top / side)
    return top / "head"


def mark(name, figure, met):
    print(f"{'met   ' if met else 'MISSED'} {name}: {figure}", flush=True)


def run_parts(description, *parts):
    """A benchmark's command line: the opgate program, then the names of the parts to run."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("opgate", type=Path)
    parser.add_argument("parts", nargs="+", choices=by_name)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            by_name[name](arguments.opgate.resolve(), folder)


def pytorch_times_ns(program, folder, suite):
    """opgate's times for a suite's cases with PyTorch as their implementation, by their ids without it."""
    suite = suite.replace('"native"', '"torch"').replace('"cublas"', '"torch"')
    head = checkouts(folder, suite + '[providers]\ntorch = "opgate:pytorch"\n')
    cases = opgate(program, head, "run", "--device", "cuda").document["cases"]
    return {case["id"].replace("/torch/", "/"): case["time_ns"]["value"] for case in cases}


def pytorch_call(name):
    """A case of ten_cases.toml as a PyTorch call, by its id without the implementation."""
    import torch

    op, dtype, shape = name.split("/")
    sizes = {key: int(value) for key, value in (part.split("=") for part in shape.split(","))}

    def uniform(*axes):
        values = torch.rand([sizes[axis] for axis in axes if axis in sizes], device="cuda") * 20 - 10
        return values.bfloat16() if dtype == "bf16" else values

    if op == "sum":
        return uniform("n").sum
    function = {"vector_add": torch.add, "gemm": torch.mm, "batched_gemm": torch.bmm}[op]
    axes = (["n"], ["n"]) if op == "vector_add" else (["batch", "m", "k"], ["batch", "k", "n"])
    inputs = [uniform(*each) for each in axes]
    out = function(*inputs)
    return lambda: function(*inputs, out=out)


def ten_cases_in_pytorch():
    names = [f"sum/f32/n={n}" for n in (4096, 1 << 20, 1 << 26)]
    names += [f"vector_add/f32/n={1 << 24}", "gemm/f32/m=1024,n=1024,k=1024"]
    names += [
        f"gemm/bf16/m={m},n={m},k={k}" for m, k in ((16, 131072), (1024, 1024), (4096, 4096), (8192, 8192))
    ]
    names.append("batched_gemm/bf16/batch=64,m=256,n=256,k=256")
    return {name: pytorch_call(name) for name in names}


def profile_ns(calls, rounds):
    """The median busy time of each call by PyTorch's profiler. They take turns, each after a flush of L2."""
    import torch

    flush = torch.zeros(1 << 25, dtype=torch.int32, device="cuda")
    marker = torch.zeros(1, device="cuda")
    for call in calls:
        call()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        for call in calls * rounds:
            flush.max()
            marker.cos_()
            torch.cuda.synchronize()
            call()
            torch.cuda.synchronize()
            marker.sin_()
        torch.cuda.synchronize()
    events = [e for e in profiler.profiler.kineto_results.events() if e.device_type().name == "CUDA"]
    samples, busy = [], 0
    for event in sorted(events, key=lambda e: e.start_ns()):
        if "cos_kernel" in event.name():
            busy = 0
        elif "sin_kernel" in event.name():
            samples.append(busy)
        else:
            busy += event.duration_ns()
    if len(samples) != len(calls) * rounds:
        sys.exit(f"the profiler gave {len(samples)} samples of {len(calls) * rounds}")
    return [statistics.median(samples[i :: len(calls)]) for i in range(len(calls))]
