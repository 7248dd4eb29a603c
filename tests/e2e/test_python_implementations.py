"""Python implementations of built-in operators. Starting Python is dear, so each run holds many cases."""

import platform

import numpy
import pytest
from conftest import Opgate
from e2e.providers import Run, case, paired_findings, suite, write

HONEST = """
    import os

    # These would take the place of the libraries that a provider brings. A sanitizer needs libstdc++ first.
    loaded = open("/proc/self/maps").read()
    assert "libopenblas" not in loaded and ("libstdc++" not in loaded or "asan" in loaded)

    import neighbour
    import numpy as np
    import opgate

    @opgate.implementation("sum", name="fills", device="cpu", arrays="numpy")
    def total(x, out):
        out[...] = x.sum()

    @opgate.implementation("sum")
    def returns(x):
        return x.sum()

    @opgate.implementation("sum")
    def returns_a_float(x, out):
        return float(x.sum(dtype=np.float64))

    @opgate.implementation("sum")
    def prints(x, out):
        print('{"not": "a result"}', "\\udcff")
        os.write(1, b"\\xff\\x00")
        out[...] = x.sum()

    @opgate.implementation("sum", overwrites="x")
    def uses_up(x, out, *, n, call):
        assert (n, call.dtype, call.device) == (len(x), "f32", "cpu")
        call.report_kernel("by_hand")
        out[...] = x.sum()
        x[...] = 7

    @opgate.implementation("sum", workspace=lambda n: 8 * n)
    def with_workspace(x, out, workspace):
        wide = workspace[: 8 * len(x)].view(np.float64)
        wide[...] = x
        out[...] = wide.sum()

    @opgate.setup("vector_add")
    def padded(a, b, n):
        own = np.zeros((3, n + 24), np.float32)

        def pack():
            own[0, :n], own[1, :n] = a, b

        def add():
            np.add(own[0], own[1], out=own[2])

        return opgate.Prepared(add, before=pack, after=lambda: own[2, :n])

    held = []

    def hold(a, b):
        held.append(a.copy())

    @opgate.implementation("vector_add", before=hold, after=lambda a, b: held.clear())
    def hooked(a, b, out):
        (copy,) = held
        np.add(copy, b, out=out)

    @opgate.setup("vector_add", before=hold, after=lambda a, b: held.clear())
    def hooked_twice(a, b, out):
        return opgate.Prepared(lambda: np.add(*held, out=out), before=lambda: held.append(b))

    @opgate.implementation("vector_add")
    def frugal(a, b, out):
        np.add(a, b, out=out)

    @opgate.implementation("vector_add")
    def wasteful(a, b, out):
        out[...] = np.stack([a, b]).sum(axis=0)

    @opgate.implementation("gemm", arrays="dlpack")
    def through_dlpack(a, b, layout):
        a, b = np.from_dlpack(a), np.from_dlpack(b)
        assert b.flags.f_contiguous == (layout == "nt")
        return np.asfortranarray(a @ b)

    @opgate.implementation("sum")
    def declines(x):
        raise opgate.Unsupported("not on a Tuesday")
"""

FAULTY = """
    import os
    import sys
    import numpy as np
    import opgate

    def deep():
        raise ValueError("the block size is odd")

    def add(name, function):
        opgate.implementation("vector_add", name=name)(function)

    add("raises", lambda a, b: deep())
    add("exits", lambda a, b: sys.exit(0))
    add("aborts", lambda a, b: os.abort())
    add("short", lambda a, b: (a + b)[:-1])
    add("broadcast", lambda a, b: np.float32(1))
    add("wide", lambda a, b: (a + b).astype(np.float64))
    add("two", lambda a, b: (a + b, a))
    add("few", lambda a: a)
    add("many", lambda a, b, out, block: None)
    add("idle", lambda a, b, out: None)
    add("scribbles", lambda a, b: np.add(a, b, out=a))
    add("honest", lambda a, b: a + b)
"""
CAUSES = {
    "raises": ["ValueError: the block size is odd", "Traceback", 'kernels.py", line 7, in deep'],
    "exits": ["SystemExit"],
    "aborts": ["SIGABRT", 'kernels.py", line 14'],
    "short": ["'out' has shape (999,), but must have (1000,)"],
    "broadcast": ["'out' has shape (), but must have (1000,)"],
    "wide": ["'out' has dtype float64, but must have float32"],
    "two": ["2 result(s)", "outputs: out"],
    "few": ["kernels.py:19", "too few arguments", "a, b"],
    "many": ["'block' that nothing fills"],
}
FAULTS = {"idle": "non-finite", "scribbles": "input-changed"}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    opgate = Opgate(tmp_path_factory.mktemp("honest"))
    sums = ["fills", "returns", "returns_a_float", "prints", "uses_up", "with_workspace", "declines"]
    cases = (
        case("sum", sums),
        case("vector_add", ["padded", "hooked", "hooked_twice", "frugal", "wasteful"], "n = 50000"),
        case("gemm", "through_dlpack", "m = 5, n = 7, k = 9", more='options = { layout = ["nn", "nt"] }'),
    )
    write(opgate.folder, {"kernels.py": HONEST, "neighbour.py": "", "opgate.toml": suite(*cases)})
    run = Run(opgate, env={"PYTHONDONTWRITEBYTECODE": ""})
    run.folder = opgate.folder
    return run


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    opgate = Opgate(tmp_path_factory.mktemp("faulty"))
    cases = case("vector_add", [*CAUSES, *FAULTS, "honest"])
    write(opgate.folder, {"kernels.py": FAULTY, "opgate.toml": suite(cases)})
    return Run(opgate, expect=1)


def test_every_way_to_write_an_implementation_passes(honest, validate):
    validate(honest.result, "result")
    ran = [one for one in honest.cases if one["status"] == "ok"]
    assert len(ran) == len(honest.cases) - 1 == 13
    assert all(one["accuracy"]["rel_l2"] < 1e-6 for one in ran)
    assert honest["uses_up"]["reported_kernel"] == "by_hand"


def test_unsupported_skips_the_case_with_its_reason(honest):
    assert honest["declines"]["status"] == "skipped"
    assert "not on a Tuesday" in honest["declines"]["message"]


def test_peak_memory_counts_temporaries(honest):
    assert honest["frugal"]["peak_memory"] < 10_000
    assert 600_000 <= honest["wasteful"]["peak_memory"] < 700_000


def test_versions_are_recorded_and_the_checkout_stays_clean(honest):
    versions = honest.result["environment"]["versions"]
    assert (versions["python"], versions["numpy"]) == (platform.python_version(), numpy.__version__)
    assert not list(honest.folder.rglob("__pycache__"))


@pytest.mark.parametrize("name", CAUSES)
def test_a_mistake_fails_its_case_with_the_provider_and_the_cause(faulty, name):
    failed = faulty[f"/{name}/"]
    assert failed["status"] == "crashed"
    for words in ["'mine'", *CAUSES[name]]:
        assert words in failed["message"]
    assert "_running.py" not in failed["message"] or name == "aborts"


def test_integrity_is_checked_and_other_cases_still_run(faulty):
    for name, kind in FAULTS.items():
        assert kind in [fault["kind"] for fault in faulty[f"/{name}/"]["faults"]]
    assert faulty["honest"]["status"] == "ok" and not faulty["honest"].get("faults")


def test_a_temporary_that_the_base_did_without_is_more_memory(opgate):
    provider = 'import numpy, opgate\nopgate.implementation("vector_add", name="mine")(lambda a, b, out: {})'
    files = {"opgate.toml": suite(case("vector_add", "mine", "n = 400000"))}
    write(opgate.folder / "base", files | {"kernels.py": provider.format("numpy.add(a, b, out=out)")})
    write(opgate.folder / "head", files | {"kernels.py": provider.format("a + b")})
    assert paired_findings(opgate, expect=1) == {("vector_add/mine/f32/n=400000", "more-memory")}


def test_the_first_call_has_a_time_limit_of_its_own(opgate):
    provider = """
        import functools, time, opgate

        compile_once = functools.cache(time.sleep)
        opgate.implementation("sum", name="compiles")(lambda x: compile_once(2.5) or x.sum())
        opgate.implementation("sum", name="hangs")(lambda x: compile_once(60))
    """
    cases = case("sum", "compiles", more="timeout = 2"), case("sum", "hangs", more="compile_timeout = 0.2")
    write(opgate.folder, {"kernels.py": provider, "opgate.toml": suite(*cases)})
    run = Run(opgate, expect=1)
    assert run["compiles"]["status"] == "ok" and run["compiles"]["time_ns"]["value"] < 1e9
    assert run["hangs"]["status"] == "timed-out" and "compile_timeout" in run["hangs"]["message"]
