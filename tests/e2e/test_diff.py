"""`opgate diff` on binaries that nvcc builds here. It needs no GPU."""

import json
import shutil
import subprocess

import pytest
from e2e.providers import write

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
pytestmark = pytest.mark.skipif(not NVCC, reason="needs nvcc")

KERNELS = """
    namespace { __global__ void hidden(float* x) { x[threadIdx.x] += 1; } }
    void launch(float* x) { hidden<<<1, 1>>>(x); }
    __global__ void scale(float* x) { x[threadIdx.x] *= 0.1f; }
    __global__ void __launch_bounds__(256, 2) wide(float* x, int rounds) {
      float v[64];
      for (int j = 0; j < 64; ++j) v[j] = x[threadIdx.x + 256 * j];
      while (rounds--) for (int j = 0; j < 64; ++j) v[j] *= v[(j + 1) % 64];
      for (int j = 0; j < 64; ++j) x[threadIdx.x + 256 * j] = v[j];
    }
"""
SOURCES = {
    "base/k.cu": KERNELS,
    "moved/deep/other.cu": "\n    // A comment\n\n" + KERNELS,
    "head/k.cu": KERNELS.replace("0.1f", "0.1").replace("256, 2", "256, 8")
    + "    __global__ void added() {}\n",
}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    write(folder, SOURCES)
    targets = [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in (80, 90)]
    for name in SOURCES:
        subprocess.run([NVCC, "-c", "-lineinfo", *targets, name, "-o", name + ".o"], cwd=folder, check=True)
    return folder


def test_it_names_exactly_the_edited_kernels_on_each_architecture(opgate, builds, validate):
    verdict = opgate.json("diff", builds / "base", builds / "head/k.cu.o")
    validate(verdict, "verdict")
    changed = {(one["name"], one["architecture"]): one for one in verdict["kernels"] if one["changed"]}
    assert set(changed) == {(name, sm) for name in ("scale", "wide", "added") for sm in ("sm_80", "sm_90")}
    wide = changed["wide", "sm_90"]
    assert wide["base"]["registers"] > wide["head"]["registers"] == 32
    assert wide["head"]["instructions"]["local_stores"] > 0 and changed["added", "sm_80"]["base"] is None
    for form in ("table", "markdown", "csv", "junit"):
        assert "wide" in opgate("diff", builds / "base", builds / "head", "--format", form).stdout


def test_it_says_what_changed_and_shows_the_instructions_on_request(opgate, builds):
    shown = opgate("diff", builds / "base", builds / "head", "--filter", "scale", "--disassembly").stdout
    assert "now computes in fp64" in shown and "+DMUL" in shown and "wide" not in shown


def test_comments_paths_and_lines_change_nothing(opgate, builds):
    kernels = opgate.json("diff", builds / "base", builds / "moved")["kernels"]
    assert [one["changed"] for one in kernels] == [False] * 6


def test_a_triton_caches_variants_are_matched_by_their_settings(opgate, builds):
    for side in ("base", "head"):
        cubin = opgate.folder / side / f"KEY{side}" / "wide.cubin"
        cubin.parent.mkdir(parents=True)
        subprocess.run([NVCC, "-cubin", "-arch=sm_90", builds / side / "k.cu", "-o", cubin], check=True)
        cubin.with_suffix(".json").write_text(json.dumps({"shared": 4096, "num_warps": 4}))
    (kernel,) = opgate.json("diff", "base", "head", "--filter", "wide")["kernels"]
    assert kernel["changed"] and kernel["head"]["shared_bytes"] >= 4096


def test_no_gpu_code_and_a_missing_tool_are_errors(opgate, builds):
    assert "has no GPU machine code" in opgate("diff", "/bin/sh", builds / "base", expect=2).stderr
    assert "there is no nowhere" in opgate("diff", "nowhere", builds / "base", expect=2).stderr
    bare = {"PATH": "/usr/bin:/bin", "CUDA_HOME": "/nowhere", "OPGATE_PYTHON": "/bin/true"}
    if not shutil.which("cuobjdump", path=bare["PATH"]):
        said = opgate("diff", builds / "base", builds / "head", env=bare, expect=2).stderr
        assert "pip install nvidia-cuda-cuobjdump" in said


AROUND = """
    __constant__ float weights[2] = {1, 2};
    __device__ float offsets[2] = {3, 4};
    __noinline__ __device__ float square(float x) { return x * x; }
    __global__ void weighs(float* x) { x[0] *= weights[threadIdx.x]; }
    __global__ void shifts(float* x) { x[0] += offsets[threadIdx.x]; }
    static __global__ void calls(float* x) { x[0] = square(x[1]); }
    void launch(float* x) { calls<<<1, 1>>>(x); }
    __device__ float first[2] = {5, 6}, second[2] = {7, 8}, *chosen = first;
    __global__ void follows(float* x) { x[0] = chosen[threadIdx.x]; }
    #if __CUDA_ARCH__ >= 900
    __global__ void __cluster_dims__(2, 1, 1) clustered(float* x) { x[0] = 0; }
    #else
    __global__ void clustered(float* x) { *x = 0; }
    #endif
    __global__ void tiled(float* x) {
      __shared__ float tile[64]; tile[threadIdx.x] = x[0]; __syncthreads(); x[1] = tile[1];
    }
"""


@pytest.mark.parametrize(
    ("flags", "edits", "expected"),
    [
        ("-arch=sm_90", {"{1, 2}": "{1, 5}", "(2, 1, 1)": "(4, 1, 1)"}, {"weighs", "clustered"}),
        ("-arch=sm_90", {"{3, 4}": "{3, 5}", "[64]": "[640]"}, {"shifts", "follows", "tiled"}),
        ("-arch=sm_90 -rdc=true", {"x * x": "x * x * x"}, {"square", "calls"}),
        ("-arch=compute_90", {"x[0] = 0": "x[0] = 1"}, {"clustered"}),
        ("-arch=compute_90", {"x * x": "x * x * x", "{1, 2}": "{1, 5}"}, {"calls", "weighs"}),
        ("-arch=sm_90", {"weights": "factors", "{1, 2}": "{1, 5}"}, {"weighs"}),
        ("-arch=sm_90", {"= first": "= second"}, {"shifts", "follows"}),
        (
            "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=compute_90",
            {"x[0] = 0": "x[0] = 1"},
            {"clustered"},
        ),
    ],
)
def test_what_is_not_in_a_kernels_own_instructions_counts_too(opgate, flags, edits, expected):
    edited = AROUND
    for old, new in edits.items():
        edited = edited.replace(old, new)
    write(opgate.folder, {"base/k.cu": AROUND, "real/other.cu": "\n" + edited})
    for source in ("base/k.cu", "real/other.cu"):
        subprocess.run(
            [NVCC, "-c", *flags.split(), source, "-o", source + ".o"], cwd=opgate.folder, check=True
        )
    (opgate.folder / "head").mkdir()
    (opgate.folder / "head/linked.o").symlink_to("../real/other.cu.o")
    assert {
        one["name"] for one in opgate.json("diff", "base", "head")["kernels"] if one["changed"]
    } == expected
