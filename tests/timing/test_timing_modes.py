"""Cold, warm and graph timing."""

import pytest
from conftest import BUILD
from e2e.providers import Run, case, needs, suite, write
from kernels.cases import broken_limits

NATIVE = BUILD / "tests/timing/libtiming_modes.so"
EVERY_MODE = 'timing = ["cold", "warm", "graph"]'
GRAPH = 'timing = "graph"'
N = 1 << 22

PYTHON = """
    import cupy, itertools, opgate, torch

    def addition(**settings):
        return opgate.implementation("vector_add", arrays="torch", **settings)

    @addition()
    def returns(a, b):
        return a + b

    @addition(overwrites="a")
    def uses_up_a(a, b):
        return a.add_(b)

    def clear(a, b, out):
        out.zero_()

    @addition(before=clear)
    def needs_zeros(a, b, out):
        out.add_(a).add_(b)

    @addition()
    def reads_on_host(a, b):
        return a + b + 0 * a[0].item()

    @addition()
    def wrong_in_a_graph(a, b):
        return a - b if torch.cuda.is_current_stream_capturing() else a + b

    @addition()
    def reads_its_pool(a, b):
        if not torch.cuda.is_current_stream_capturing():
            return a + b
        return torch.empty_like(a).mul_(0).add_(a).add_(b)

    @opgate.setup("vector_add", arrays="torch")
    def wrong_in_a_rare_capture(a, b):
        calls = itertools.count()
        return lambda: a - b if next(calls) % 90 == 77 else a + b

    @opgate.setup("vector_add", arrays="torch")
    def own_graph(a, b, out):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            out.copy_(a + b)
        return graph.replay

    opgate.implementation("vector_add", name="in_cupy", arrays="cupy")(lambda a, b: a + b)

    @opgate.operator("scale", gradients=["x"])
    def scale(plan, n):
        plan.input("x", n)
        plan.output("y", n)
        plan.reference(squares)

    @opgate.autograd("scale")
    def squares(x):
        return x * x
"""


def test_each_mode_is_a_case_and_a_cpu_has_no_graphs(opgate, validate):
    cases = case("sum", "simd", more=EVERY_MODE + "\noptions = { offset = 1 }")
    write(opgate.folder, {"opgate.toml": "version = 1\n" + cases})
    run = Run(opgate)
    validate(run.result, "result")
    assert [(one["id"].removeprefix("sum/simd/f32/n=1000/offset=1"), one["status"]) for one in run.cases] == [
        ("", "ok"),
        ("/timing=warm", "ok"),
        ("/timing=graph", "skipped"),
    ]
    assert run["graph"]["message"] == "CUDA graphs need a GPU"


def test_an_unknown_mode_is_named(opgate):
    write(opgate.folder, {"opgate.toml": "version = 1\n" + case("sum", "simd", more='timing = "hot"')})
    assert 'is "cold", "warm" or "graph", not "hot"' in opgate("run", "--device", "cpu", expect=2).stderr


def test_dropping_a_mode_fails_the_gate(opgate):
    for side, modes in (("base", '["cold", "warm"]'), ("head", '"cold"')):
        cases = case("sum", "simd", more=f"timing = {modes}")
        write(opgate.folder / side, {"opgate.toml": "version = 1\n" + cases})
    flags = ("--device", "cpu", "--base", "../base", "--paired", "--samples", 5)
    verdict = opgate.json("check", *flags, cwd=opgate.folder / "head", expect=1)
    assert "sum/simd/f32/n=1000/timing=warm" in {one["case"] for one in verdict["findings"]}


@pytest.mark.gpu
def test_native_calls_in_every_mode(opgate):
    cases = case("vector_add", ["plain", "temporary"], f"n = {N}", more=EVERY_MODE)
    cases += case("vector_add", "own_graph", f"n = {N}")
    cases += case("vector_add", ["default_stream", "waits"], f"n = {N}", more=GRAPH)
    write(opgate.folder, {"opgate.toml": suite(cases, provider=NATIVE)})
    run = Run(opgate, device="cuda", expect=1)
    for one in run.cases[:7]:
        assert broken_limits(one) == set(), one["id"]
        assert (one.get("timer") == "events") == one["id"].endswith("graph")
        assert [launch["count"] for launch in one["launches"] if "add" in launch["kernel"]] == [1]
        assert (one["peak_memory"] >= 4 * N) == ("plain" not in one["id"]), one["id"]
    for name in ("default_stream", "waits"):
        assert run[name]["status"] == "crashed"
        assert "cannot be captured in a CUDA graph" in run[name]["message"]


@pytest.mark.gpu
@needs("torch")
@needs("cupy")
def test_python_calls_in_graphs(opgate):
    honest = ["returns", "uses_up_a", "needs_zeros", "in_cupy"]
    cases = case("vector_add", honest, f"n = {N}", more=GRAPH) + case("vector_add", "own_graph", f"n = {N}")
    cases += case("scale", "squares", f"n = {N}", more=GRAPH + '\noptions = { pass = ["backward", "full"] }')
    cases += case("scale", "squares", "n = 0", more=GRAPH)
    faulty = ["reads_on_host", "wrong_in_a_graph", "wrong_in_a_rare_capture", "reads_its_pool"]
    cases += case("vector_add", faulty, more=GRAPH)
    write(opgate.folder, {"kernels.py": PYTHON, "opgate.toml": suite(cases)})
    run = Run(opgate, device="cuda", expect=1)
    for name in (*honest, "own_graph", "backward", "full", "n=0"):
        assert broken_limits(run[name]) == set(), name
    for name in ("returns", "in_cupy", "own_graph"):
        assert run[name]["peak_memory"] >= 4 * N, name
    assert "cannot be captured in a CUDA graph" in run["reads_on_host"]["message"]
    assert "rel_l2" in broken_limits(run["wrong_in_a_graph"])
    assert "repeats" in broken_limits(run["wrong_in_a_rare_capture"])
    assert "non-finite" in broken_limits(run["reads_its_pool"])
