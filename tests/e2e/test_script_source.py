"""A project's own benchmark scripts as cases."""

import json

import pytest
from e2e.benchmarks import Project, found, names
from e2e.compiled import commit
from e2e.providers import needs

HEADER = "import numpy as np, triton, mylib\nfrom triton.testing import do_bench\nfrom mylib import work\n"
SWEEP = f"""{HEADER}
for n in [8, 16, 32]:
    x = np.random.rand(n).astype("f4")
    do_bench(lambda: work(x, n))
"""
IDS = [f"work[n={n},f32({n})]" for n in (8, 16, 32)]
SCRIPT = ("--script", "bench/*.py")
TABLE = '[[benchmarks]]\nscript = "bench/*.py"\n'


@pytest.fixture
def project(opgate):
    return Project(opgate, {"bench/norm.py": SWEEP})


def test_unchanged_code_passes_and_a_slowdown_is_named_by_its_size(project, validate):
    verdict = project.check(*SCRIPT)
    assert [case["id"] for case in verdict["cases"]] == [f"script/bench/norm.py::{name}" for name in IDS]
    assert verdict["findings"] == []
    project.slow_down(16)
    verdict = project.check(*SCRIPT, expect=1)
    validate(verdict, "verdict")
    assert found(verdict) == {(IDS[1], "slower")}
    slow = verdict["cases"][1]
    assert len(slow["head"]["runs"]) >= 2, "a suspect is confirmed in fresh processes"
    again = project.check(*SCRIPT, "--filter", slow["id"], expect=1)
    assert names(again) == [IDS[1]] and "--script" in slow["reproduce"]


@pytest.mark.parametrize(
    ("old", "new", "added"),
    [
        ("[8, 16, 32]", "[4, 8, 12, 16, 32]", 2),
        ("[8, 16, 32]", "[32, 16, 8]", 0),
        ("for n in [8, 16, 32]:", "# moved\n\nfor i, n in enumerate([8, 16, 32]):", 0),
        (SWEEP, SWEEP.replace("for n", "for size").replace("n)", "size)"), 0),
    ],
    ids=["added", "reordered", "moved", "renamed"],
)
def test_harmless_edits_of_the_script_keep_its_cases_compared(project, old, new, added):
    project.edit("bench/norm.py", old, new)
    project.slow_down(16)
    verdict = project.check(*SCRIPT, expect=1)
    assert [(kind, "=16," in name) for name, kind in found(verdict)] == [("slower", True)]
    assert [kind for _, kind in found(verdict, fails=False)] == ["new"] * added


def test_a_dropped_size_and_a_deleted_script_are_missing_and_can_be_accepted(project):
    project.write({"bench/other.py": SWEEP})
    commit(project.opgate)
    project.edit("bench/norm.py", "8, 16", "16")
    (project.folder / "bench/other.py").unlink()
    verdict = project.check(*SCRIPT, expect=1)
    assert found(verdict) == {(IDS[0], "missing"), ("", "missing")}
    assert not any(run.get("apart") for case in verdict["cases"][:2] for run in case["head"]["runs"])
    accept = '[[accept]]\ncases = "script/*"\nfinding = "missing"\nreason = "not needed"\n[defaults]'
    project.edit("opgate.toml", "[defaults]", accept)
    project.check(*SCRIPT)


def test_ids_come_from_the_values_that_tell_calls_apart(project):
    script = f"""{HEADER}
import functools
x = np.ones((2, 3), "f2")

@triton.testing.perf_report([1], ["ours", "theirs"])
def report(size, provider):
    return triton.testing.do_bench_cudagraph(lambda: work(1))

def one(mode, warmup=5):
    do_bench(lambda: work(2))

report()
one("forward", warmup=3); one("backward")
for shape, options in [((4, 5), {{"causal": True, "dtype": np.float16}})]:
    do_bench(lambda: x + x)
do_bench(lambda: work(x, n=1)), do_bench(lambda: work(x, n=2)), do_bench(lambda: np.sin(x))
do_bench(functools.partial(work, x, 7))
do_bench(functools.partial(work, x, 7))
"""
    project.write({"bench/norm.py": script})
    assert names(project.run(*SCRIPT)) == [
        "work[size=1,ours,1]/timing=graph",
        "work[size=1,theirs,1]/timing=graph",
        "work[forward,2]",
        "work[backward,2]",
        "x + x[shape=4x5,causal=True,f16,f16(2x3)]",
        "work[n=1,f16(2x3)]",
        "work[n=2,f16(2x3)]",
        "np.sin[f16(2x3)]",
        "work[7,f16(2x3)]",
        "work[7,f16(2x3)] #2",
    ]


def test_a_list_of_sizes_in_a_swept_configuration_is_no_part_of_an_id(project):
    script = f"""{HEADER}
def sweep(sizes, rank):
    return [do_bench(lambda: work(1)) for size in sorted(sizes)]

for config in [{{"rank": 1, "sizes": np.arange(1, 3)}}]:
    sweep(**config)
for config in [{{"rank": 2, "sizes": [3, 4]}}]:
    for size in config["sizes"]:
        do_bench(lambda: work(1))
for rank, sizes in [(3, (5, 6))]:
    sweep(sizes, rank)
square = (7, 7)
for shape in [square]:
    do_bench(lambda: work(1))
"""
    project.write({"bench/norm.py": script})
    assert names(project.run(*SCRIPT)) == [
        f"work[rank={(size + 1) // 2},size={size},1]" for size in range(1, 7)
    ] + ["work[shape=7x7,1]"]


def test_the_script_gets_true_figures_in_the_timers_form_and_runs_to_its_end(project):
    script = f"""{HEADER}
import json, sys
from triton.runtime.autotuner import tune
f = lambda: work(1)
figures = [do_bench(f), do_bench(f, quantiles=[0.5, 0.2, 0.8]), do_bench(f, return_mode="all"), tune(f)]
unclosed = open(sys.argv[1], "w")
json.dump(figures, unclosed)
sys.exit(0)
"""
    project.write({"bench/norm.py": script})
    for selection in ([], ["--filter", "* #3"]):
        result = project.run("--script", "bench/norm.py 'the figures'", *selection)
        assert len(result["cases"]) == (1 if selection else 3), "an autotuner's timing is no case"
        mean, (median, low, high), samples, tuned = json.loads((project.folder / "the figures").read_text())
        assert 0.2 <= low <= median <= high and mean >= 0.2 and 0.2 <= min(samples) < 100 and tuned == -1


TIMERS = """
    import functools, time

    def bench(fn, *args, iterations=2):
        start = time.perf_counter()
        for _ in range(iterations):
            fn(*args)
        return {"seconds": time.perf_counter() - start}

    def timed(fn):
        return lambda *args: bench(fn, *args)

    def perftest(iterations):
        return lambda fn: functools.wraps(fn)(lambda *args: bench(fn, *args, iterations=iterations))
"""
OWN_TIMERS = """
from mylib import work
from mylib.timers import bench, perftest, timed

def local(fn):
    return fn()

@timed
def plain(n):
    return work(1, n)

@perftest(iterations=3)
def with_settings(n):
    return work(1, n)

for figure in (bench(work, 1, 16), plain(16), with_settings(16), with_settings(8)):
    assert 4e-4 <= figure["seconds"]
assert local(lambda: work(5, 16)) == 5
"""


def test_named_timers_are_found_by_name_as_decorators_and_in_the_script(opgate):
    project = Project(opgate, {"bench/own.py": OWN_TIMERS, "mylib/timers.py": TIMERS})
    project.slow_down(16)
    timers = [f"--timer=mylib.timers.{name}" for name in ("bench", "timed", "perftest")]
    verdict = project.check(*SCRIPT, *timers, "--timer", "local", expect=1)
    slow = ["work[1,16]", "plain[16]", "with_settings[16]", "work[5,16]"]
    assert found(verdict) == {(name, "slower") for name in slow} and len(verdict["cases"]) == 5


@needs("torch")
def test_each_function_and_size_that_a_named_timer_calls_is_a_case(opgate):
    script = """
        from mylib import work
        def sweep(setup, functions, sizes):
            setup()
            return [function(1, n) for function in functions.values() for n in sizes]
        def other(x, n):
            return x
        sweep(lambda: work(2), {"a": other, "b": work}, [8, 16])
    """
    project = Project(
        opgate, {"bench/own.py": script, "text.py": "import timeit\ntimeit.timeit('1', number=1)"}
    )
    project.slow_down(16)
    verdict = project.check(*SCRIPT, "--timer", "sweep", "--filter", "*work*", expect=1)
    assert names(verdict) == ["work[1,8]", "work[1,16]"] and found(verdict) == {("work[1,16]", "slower")}
    assert "was handed no function" in project.error("--script", "text.py", "--timer", "timeit.timeit")


def test_a_timer_that_the_base_lacks_leaves_its_cases_undecided(opgate):
    script = "from mylib import work\ndef bench(fn): fn()\nbench(lambda: work(1))\n"
    project = Project(opgate, {"bench/own.py": script})
    project.edit("bench/own.py", "bench", "measure")
    assert "no timer 'measure'" in str(project.check(*SCRIPT, "--timer", "measure", expect=3)["findings"])


def test_pytorchs_timer_and_a_changed_tensor(opgate):
    script = """
        import torch, mylib
        from torch.utils.benchmark import Compare, Timer
        scope = {"work": mylib.work, "x": torch.randn(3000, dtype=torch.bfloat16)}
        results = [Timer("work(x, 16)", globals=scope, description="mine").blocked_autorange()]
        assert results[0].median >= 2e-4
        Compare(results).print()
    """
    project = Project(opgate, {"bench/t.py": script})
    project.edit("mylib/__init__.py", "(), 1", "(), 1.5")
    (finding,) = project.check(*SCRIPT)["findings"]
    assert (finding["case"], finding["kind"]) == (
        "script/bench/t.py::work[mine,16,bf16(3000)]",
        "output-changed",
    )
    assert finding["size"] == pytest.approx(0.5, rel=0.3)


@needs("pytest_benchmark")
def test_pytest_benchmarks_fixture(opgate):
    tests = """
        import pytest
        from mylib import work

        @pytest.mark.parametrize("n", [8, 16])
        def test_work(benchmark, n):
            assert benchmark(work, 3, n=n) == 3
            assert benchmark.stats["min"] >= 2e-4

        def test_pedantic(benchmark):
            assert benchmark.pedantic(lambda queue: work(queue.pop(), 16), setup=lambda: (([4],), {})) == 4
    """
    project = Project(opgate, {"bench/test_speed.py": tests})
    project.slow_down(16)
    assert found(project.check(*SCRIPT, expect=1)) == {
        ("test_work[16]", "slower"),
        ("test_pedantic", "slower"),
    }
    assert names(project.run("--script", "-m pytest bench -k 8")) == ["test_speed.py::test_work[8]"]


@pytest.mark.parametrize(("scale", "size"), [("1.01", 0.01), ("float('nan')", None)])
def test_a_changed_output_is_a_notice_with_its_size(project, scale, size):
    project.edit("mylib/__init__.py", "(), 1", f"(), {scale}")
    verdict = project.check(*SCRIPT)
    assert found(verdict, fails=False) == {(name, "output-changed") for name in IDS}
    assert size is None or [one["size"] for one in verdict["findings"]] == pytest.approx([size] * 3, rel=0.1)


@pytest.mark.parametrize(
    ("script", "flags", "cause"),
    [
        ("print('nothing')", (), "gave no case"),
        (SWEEP, ("--timer", "mylib.nothing"), "the timer 'mylib.nothing' does not exist"),
        (SWEEP + "raise ValueError('at the end')", (), "ValueError: at the end"),
        (SWEEP + "print('last words'); exit(4)", (), "last words"),
        (SWEEP + "do_bench(lambda: 1 / 0)", (), "ZeroDivisionError"),
        (SWEEP + "import os; os.abort()", (), "SIGABRT"),
        (SWEEP, ("--script", "nowhere/*.py"), "matches no file"),
        (SWEEP, ("--script", "-m no_such_module"), "no module 'no_such_module'"),
        (SWEEP, ("--filter", "*n=9*"), "matches no case"),
    ],
    ids=range(9),
)
def test_what_cannot_be_checked_is_an_error_with_its_cause(project, script, flags, cause):
    project.write({"bench/norm.py": script})
    assert cause in project.error(*SCRIPT, *flags)


def test_a_base_that_fails_leaves_the_rest_undecided_and_a_caught_error_is_missing(opgate):
    project = Project(opgate, {"bench/norm.py": SWEEP + "    assert n < 16\n"})
    project.write({"bench/norm.py": SWEEP})
    assert found(project.check(*SCRIPT, expect=3), fails=False) == {(IDS[2], "base-crashed")}
    catching = f"{HEADER}try:\n    do_bench(lambda: work(1))\nexcept TypeError:\n    pass\n"
    project.write({"bench/norm.py": catching})
    commit(opgate)
    project.edit("mylib/__init__.py", "(), 1", "(), None")
    assert found(project.check(*SCRIPT, expect=1)) == {("work[1]", "missing")}


def test_sides_that_do_not_fit_together_run_one_after_the_other(opgate):
    one_at_a_time = f"""
import fcntl
memory = open({str(opgate.folder / "memory")!r}, "w")
try:
    fcntl.flock(memory, fcntl.LOCK_EX | fcntl.LOCK_NB)
except OSError:
    raise MemoryError from None
"""
    project = Project(opgate, {"bench/norm.py": one_at_a_time + SWEEP})
    project.slow_down(32)
    verdict = project.check(*SCRIPT, expect=1)
    assert found(verdict) == {(IDS[2], "slower")}
    assert "one after the other" in " ".join(verdict["head"]["notes"])


def test_a_suite_sets_variables_and_its_rules_are_audited(opgate):
    script = SWEEP + "import os; assert (os.environ['FOR_ALL'], os.environ['OWN']) == ('1', 'yes')\n"
    project = Project(
        opgate, {"bench/norm.py": script}, f'[env]\nFOR_ALL = 1\n{TABLE}env = {{ OWN = "yes" }}\n'
    )
    project.slow_down(16)
    project.edit(
        "opgate.toml", "[defaults]", '[[rule]]\ncases = "*n=16*"\nchecks = { speed = false }\n[defaults]'
    )
    assert found(project.check(expect=1)) == {(IDS[1], "check-weakened"), (IDS[1], "slower")}


def test_a_base_that_is_older_than_the_suite_is_compared_all_the_same(project):
    project.opgate.git("rm", "-q", "--cached", "opgate.toml")
    project.opgate.git("commit", "-qm", "No suite")
    project.edit("opgate.toml", "[defaults]", TABLE + "[defaults]")
    project.slow_down(8)
    assert found(project.check(expect=1)) == {(IDS[0], "slower")}


def test_baselines_shards_history_backfill_and_bisect(opgate):
    project = Project(opgate, {"bench/norm.py": SWEEP, "bench/other.py": SWEEP.replace("8, 16, ", "")}, TABLE)
    cpu = ("--device", "cpu")
    opgate("baseline", "update", *cpu, "--runs", 2, "--allow-disturbed")
    commit(opgate)
    project.slow_down(16)
    commit(opgate)
    guilty = opgate.git("rev-parse", "HEAD")
    project.write({"README": "later"})
    commit(opgate)
    for shard in (1, 2):
        opgate("check", *cpu, "--shard", f"{shard}/2", "-o", f"../{shard}.json", expect=(0, 1))
    whole = opgate.json("merge", "../1.json", "../2.json", expect=1)
    assert found(whole) == {(IDS[1], "slower")} and len(whole["cases"]) == 4
    assert guilty[:8] in opgate("bisect", "HEAD~3", "HEAD", *cpu, "--filter", "*norm*").stdout
    backfill = ("history", "backfill", "HEAD~3..HEAD~1", *cpu, "--paired", "--db", "../past.db")
    assert "recorded (fail)" in opgate(*backfill).stderr
    assert "2 already there" in opgate(*backfill).stdout
    assert len(opgate.json("trend", "--db", "../past.db")["series"]) == 4


def test_a_folder_that_a_slow_import_made_is_there_when_a_suspect_is_confirmed(opgate):
    script = """
        import os, tempfile, time
        folder = tempfile.TemporaryDirectory()
        time.sleep(0.6)
        import triton.testing
        from mylib import work
        open(os.path.join(folder.name, "log"), "w").close()
        triton.testing.do_bench(lambda: work(1, 1))
    """
    project = Project(opgate, {"bench/own.py": script})
    project.slow_down(1)
    assert [one["kind"] for one in project.check(*SCRIPT, expect=1)["findings"]] == ["slower"]


def test_a_named_timer_gives_a_case_for_each_float_and_tuple_that_it_sweeps(opgate):
    script = """
        from mylib import work

        def sweep(fn):
            for n in (0.5, 1.5, (2, 2), (4, 4)):
                fn(1, n)

        sweep(work)
    """
    project = Project(opgate, {"bench.py": script})
    project.slow_down(1.5, (4, 4))
    verdict = project.check("--script", "bench.py", "--timer", "sweep", expect=1)
    assert len(verdict["cases"]) == 4 and len(found(verdict)) == 2
