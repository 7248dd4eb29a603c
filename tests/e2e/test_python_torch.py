"""PyTorch and Triton providers. The tests that are not marked `gpu` need PyTorch alone."""

import importlib.util
import shutil
import sys

import pytest
from e2e.providers import Run, case, needs, paired_findings, suite, write

pytestmark = [needs("torch"), pytest.mark.slow]

AUTOGRAD = """
    import torch
    import opgate

    @opgate.operator("scale", gradients=["x", "weight"])
    def scale(plan, rows, cols):
        plan.input("x", (rows, cols))
        plan.input("weight", cols)
        plan.output("y", (rows, cols))
        plan.gradient("weight").rel_l2_limit(1e-4)
        plan.work(flops=rows * cols)
        plan.backward_work(flops=3 * rows * cols)
        plan.reference(right)

    @opgate.autograd("scale")
    def right(x, weight):
        return x * weight

    class Forgetful(torch.autograd.Function):
        @staticmethod
        def forward(context, x, weight):
            context.save_for_backward(x, weight)
            return x * weight

        @staticmethod
        def backward(context, grad):
            x, weight = context.saved_tensors
            return grad * weight, (grad * x)[:-1].sum(0)

    opgate.autograd("scale", name="wrong")(lambda x, weight: Forgetful.apply(x, weight))
"""
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.mark.parametrize("device", DEVICES)
def test_a_wrong_gradient_fails_the_backward_and_full_passes_alone(opgate, device):
    passes = 'options = { pass = ["forward", "backward", "full"] }'
    cases = case("scale", ["right", "wrong"], "rows = 64, cols = 128", more=passes)
    write(opgate.folder, {"kernels.py": AUTOGRAD, "opgate.toml": suite(cases)})
    run = Run(opgate, device=device, expect=1)
    wrong = {one["id"] for one in run.cases if one["accuracy"]["rel_l2"] > 1e-5}
    assert wrong == {f"scale/wrong/f32/rows=64,cols=128/pass={which}" for which in ("backward", "full")}
    assert [one["flops"] // (64 * 128) for one in run.cases[:3]] == [1, 3, 4]
    assert run.cases[0]["peak_memory"] == 64 * 128 * 4
    assert "torch" in run.result["environment"]["versions"]


def shipped_suite(opgate, name):
    text = (opgate.root / "kernels" / name / "opgate.toml").read_text()
    return text.replace("version = 1\n", suite().partition("[providers]")[0])


@pytest.mark.parametrize("device", DEVICES)
def test_pytorch_has_every_built_in_operator(opgate, device):
    built_in = {one["id"].split("/")[0] for one in opgate.json("list", "--device", device)["cases"]}
    write(opgate.folder, {"opgate.toml": shipped_suite(opgate, "pytorch")})
    ran = [one for one in Run(opgate, device=device).cases if one["status"] == "ok"]
    assert {one["id"].split("/")[0] for one in ran} >= built_in
    assert all(one["library"] for one in ran)


@pytest.mark.gpu
def test_the_triton_kernels_pass_and_their_tuning_is_recorded(opgate):
    write(opgate.folder, {"opgate.toml": shipped_suite(opgate, "triton")})
    run = Run(opgate, device="cuda")
    assert {one["status"] for one in run.cases} == {"ok"}
    assert "TILE_M=" in run["gemm/triton/bf16"]["config"]
    assert "triton" in run.result["environment"]["versions"]


@pytest.mark.gpu
def test_a_triton_gemm_that_slips_into_tf32_fails(opgate):
    cases = case("gemm", "triton", "m = 256, n = 256, k = 256")
    for side in ("base", "head"):
        write(opgate.folder / side, {"opgate.toml": suite(cases, provider="gemm.py")})
        shutil.copy(opgate.root / "kernels/triton/gemm.py", opgate.folder / side)
    head = opgate.folder / "head/gemm.py"
    head.write_text(head.read_text().replace(", input_precision=PRECISION", ""))
    assert ("gemm/triton/f32/m=256,n=256,k=256", "over-tolerance") in paired_findings(
        opgate, "cuda", expect=1
    )


UNSET_MEMORY = """
    import os, torch, opgate

    make = torch.empty_like if "WRONG" in os.environ else torch.zeros_like

    @opgate.operator("padded", arrays="torch")
    def padded(plan, n):
        plan.input("x", n)
        plan.output("y", n)
        plan.reference(lambda x: torch.cat([2 * x[:-7], 0 * x[-7:]]))

    @opgate.implementation("padded", name="returned", arrays="torch")
    def returned(x):
        y = make(x)
        y[:-7] = 2 * x[:-7]
        return y

    @opgate.implementation("padded", name="temporary", arrays="torch")
    def temporary(x, y):
        y[:-7] = 2 * x[:-7]
        y[-7:] = torch.fmax(make(x)[-7:], 0 * x[-7:])
"""


@pytest.mark.parametrize("device", DEVICES)
def test_what_pytorch_allocates_is_poisoned(opgate, device):
    cases = case("padded", ["returned", "temporary"], "n = [1000, 3000000]")
    write(opgate.folder, {"kernels.py": UNSET_MEMORY, "opgate.toml": suite(cases)})
    flags = ("--device", device, "--paired", "--samples", 5, "--head-env", "WRONG=1")
    for one in opgate.json("check", *flags, expect=1)["cases"]:
        assert one["head"].get("faults") or one["head"]["accuracy"]["scaled"] > 1, one["id"]
        assert not one["base"].get("faults") and one["base"]["accuracy"]["scaled"] < 1, one["id"]


@pytest.mark.gpu
def test_a_case_that_runs_a_profiler_does_not_fail_the_next(opgate):
    provider = """
        import torch, opgate

        @opgate.implementation("vector_add", name="profiled", arrays="torch")
        def profiled(a, b, out):
            with torch.profiler.profile():
                torch.add(a, b, out=out)

        @opgate.implementation("vector_add", name="plain", arrays="torch")
        def plain(a, b, out):
            torch.add(a, b, out=out)
    """
    cases = case("vector_add", "profiled") + case("vector_add", "plain")
    write(opgate.folder, {"kernels.py": provider, "opgate.toml": suite(cases)})
    assert Run(opgate, device="cuda", expect=(0, 1))["plain"]["status"] == "ok"


@pytest.mark.gpu
def test_torch_compile_runs_one_kernel_on_both_sides_and_its_tuning_is_recorded(opgate):
    cases = case("swiglu", "compiled", "rows = 512, cols = 1024", "bf16")
    for side in ("base", "head"):
        write(opgate.folder / side, {"opgate.toml": suite(cases, provider="opgate:triton")})
    assert paired_findings(opgate, "cuda") == set()
    (compiled,) = Run(opgate, "--suite", "head", device="cuda").cases
    assert "XBLOCK=" in compiled["config"] and len(compiled["kernels"]) == 1


COPYING_BACKWARD = """
plain_backward = rope_backward

def rope_backward(dq, dk, *rest, **named):
    return plain_backward(dq.clone(), dk.clone(), *rest, **named)
"""


@pytest.mark.gpu
@needs("liger_kernel")
def test_the_liger_example_gates_a_change_to_liger(opgate):
    (installed,) = importlib.util.find_spec("liger_kernel").submodule_search_locations
    for side in ("base", "head"):
        shutil.copytree(opgate.root / "examples/liger", opgate.folder / side)
        shutil.copytree(installed, opgate.folder / side / "src/liger_kernel")
    with (opgate.folder / "head/src/liger_kernel/ops/rope.py").open("a") as source:
        source.write(COPYING_BACKWARD)
    found = paired_findings(opgate, "cuda", env={"OPGATE_PYTHON": sys.executable}, expect=1)
    rope = "rope/liger/bf16/batch=2,seq=2048,heads=32,kv_heads=8,head_size=128"
    kinds = ("more-memory", "kernel-changed")
    assert found == {(f"{rope}/pass={which}", kind) for which in ("backward", "full") for kind in kinds}
