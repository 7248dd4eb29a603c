"""How Python workers start, and what their time is charged to."""

import json
import os

import pytest
from e2e.providers import case, needs, paired_findings, suite, write

PROVIDER = """
    import os, random, time, numpy, opgate
    def log(word):
        with open(os.environ["LOG"], "a") as file:
            print(word, os.getpid(), file=file)
    time.sleep({import_s})
    log("import")
    {more}
    @opgate.setup("sum", name="mine")
    def mine(x, n):
        log(f"set-up {{numpy.empty(5000).ctypes.data}} {{random.random()}}")
        {in_set_up}
        return x.sum
"""


def run_three_times(opgate, import_s=0.6, more="", in_set_up="", sizes=1000, expect=0):
    provider = PROVIDER.format(import_s=import_s, more=more, in_set_up=in_set_up)
    write(opgate.folder, {"kernels.py": provider, "opgate.toml": suite(case("sum", "mine", f"n = {sizes}"))})
    flags = ("--device", "cpu", "--samples", 5, "--runs", 3)
    done = opgate("run", *flags, env={"LOG": str(opgate.folder / "log")}, expect=expect)
    lines = [line.split() for line in (opgate.folder / "log").read_text().splitlines()]
    first_set_ups = {line[-1]: line for line in reversed(lines) if line[0] == "set-up"}
    assert not any(os.path.exists(f"/proc/{line[-1]}") for line in lines)
    return sum(line[0] == "import" for line in lines), list(first_set_ups.values()), done


def test_a_slow_import_is_made_once_and_each_run_still_has_a_process_and_a_layout_of_its_own(opgate):
    imports, set_ups, _ = run_three_times(opgate, more="random.seed(1)")
    assert imports == 2  # the side's and the referee's
    assert len({address for _, address, _, _ in set_ups}) == 3
    assert len({number for _, _, number, _ in set_ups}) == 1


def test_what_an_import_draws_is_alike_on_all_sides_and_later_draws_are_not(opgate):
    drawn = "log(f'drew {random.random()}{numpy.random.rand()}{own}{hash(__name__)}')"
    _, set_ups, _ = run_three_times(opgate, more="own = numpy.random.default_rng().random(); " + drawn)
    lines = [line.split() for line in (opgate.folder / "log").read_text().splitlines()]
    draws = [line[1] for line in lines if line[0] == "drew"]
    assert len(draws) == 2 and len(set(draws)) == 1
    assert len({number for _, _, number, _ in set_ups}) == 3


@pytest.mark.parametrize(
    "more",
    [
        "import threading; threading.Thread(target=time.sleep, args=(60,), daemon=True).start()",
        "held = open(__file__)",
        "pipe = os.pipe()",
        "import mmap; shared = mmap.mmap(-1, 8)",
    ],
)
def test_what_a_fork_would_lose_or_share_is_imported_afresh(opgate, more):
    assert run_three_times(opgate, more=more)[0] == 6


def test_bytecode_that_python_may_not_write_is_kept_by_the_sources_contents(opgate):
    site, cache = opgate.folder / "site-packages", opgate.folder / "cache"
    opgate.env |= {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1", "XDG_CACHE_HOME": str(cache)}
    counts = []
    for word in ("one", "one", "two"):
        write(site, {"installed.py": f"WORD = '{word}'"})
        run_three_times(opgate, import_s=0, more=f"import installed; assert installed.WORD == '{word}'")
        counts.append(len(list((cache / "opgate/bytecode").iterdir())))
    assert 0 < counts[0] == counts[1] == counts[2] - 1
    assert [file.name for file in site.iterdir()] == ["installed.py"]


def test_forking_can_be_switched_off(opgate):
    opgate.env["OPGATE_WITHOUT"] = "fork"
    assert run_three_times(opgate)[0] == 6


def test_a_changed_implementation_makes_its_own_choice_before_it_gets_the_bases(opgate):
    tuner = """
        import opgate
        @opgate.setup("vector_add", name="mine")
        def mine(a, b, call):
            choice = call.hint or "{}"
            call.report_config(choice)
            return lambda: a + b if choice == "old" else a + a
    """
    for side, favourite in (("base", "old"), ("head", "new")):
        files = {"kernels.py": tuner.format(favourite), "opgate.toml": suite(case("vector_add", "mine"))}
        write(opgate.folder / side, files)
    assert "over-tolerance" in {kind for _, kind in paired_findings(opgate, expect=1)}


def test_a_forked_worker_that_crashes_is_reported_and_replaced(opgate):
    crash = "n == 64 and (print('last words'), os.abort())"
    imports, _, done = run_three_times(opgate, in_set_up=crash, sizes=[8, 64, 512], expect=1)
    assert imports == 2
    assert "SIGABRT" in done.stdout and "last words" in done.stdout


@needs("torch")
def test_torch_is_imported_once_though_the_provider_cannot_be_forked_after_it(opgate):
    more = "import torch; log('rest'); pipe = os.pipe()"
    imports, _, _ = run_three_times(opgate, more=more)
    assert imports == 2
    assert (opgate.folder / "log").read_text().count("rest") == 6


TUNED = """
    import os, torch, triton, triton.language as tl, opgate

    def slowly(call, **_):
        import time
        time.sleep(0.5)
        return [triton.testing.do_bench(call, 1, 3)]

    configs = [triton.Config({"BLOCK": 1 << i}, num_warps=w) for i in range(5, 13) for w in (1, 2, 4)]

    @triton.autotune(configs, key=[], do_bench=slowly)
    @triton.jit
    def kernel(a, b, out, n, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + i, tl.load(a + i, i < n) + tl.load(b + i, i < n), i < n)

    @opgate.implementation("vector_add", name="mine", device="cuda", arrays="torch")
    def add(a, b, out, n):
        kernel[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](a, b, out, n)
"""


@pytest.mark.gpu
@needs("triton")
def test_a_tuner_that_makes_progress_outlasts_the_time_limit_on_a_cold_cache(opgate):
    cases = case("vector_add", "mine", "n = 16777216", more='compile_timeout = "8s"')
    write(opgate.folder, {"kernels.py": TUNED, "opgate.toml": suite(cases)})
    opgate(
        "run", "--device", "cuda", "-o", "result.json", env={"TRITON_CACHE_DIR": str(opgate.folder / "cache")}
    )
    assert "BLOCK" in json.loads((opgate.folder / "result.json").read_text())["cases"][0]["config"]


SCRIPT = """
    \'\'\'Its docstring.\'\'\'
    from __future__ import annotations
    import os, time
    time.sleep(0.6)
    print(file=open(os.environ["LOG"], "a"), flush=True)
    import sys

    def bench(function: NotDefined):
        function()

    assert __doc__ == "Its docstring."
    bench(lambda: time.sleep(float(os.environ.get("SECONDS_A_CALL", 0.001))))
"""


def test_a_scripts_suspects_are_confirmed_without_importing_again(opgate):
    write(opgate.folder, {"bench.py": SCRIPT})
    flags = ("--script", "bench.py", "--timer", "bench", "--paired", "--head-env", "SECONDS_A_CALL=0.01")
    verdict = opgate.json(
        "check", "--device", "cpu", *flags, env={"LOG": str(opgate.folder / "log")}, expect=1
    )
    assert len(verdict["cases"][0]["head"]["runs"]) > 1
    assert (opgate.folder / "log").read_text() == "\n\n"
