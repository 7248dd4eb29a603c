"""What a report says of why, on a CPU. Slowdowns are gross."""

from e2e.benchmarks import Project
from e2e.compiled import build, commit, write_project
from e2e.providers import case, suite, write

KERNEL = """
    #include <stdlib.h>
    void pack(long rounds) { for (volatile long i = 0; i < rounds; ++i) {} }
    const char* add(const float* a, const float* b, float* out, long n) {
      pack(atol(getenv("LOAD")));
      for (long i = 0; i < n; ++i) out[i] = a[i] + b[i];
      return "";
    }
"""


def compiled_project(opgate, kernel=KERNEL):
    write_project(opgate.folder)
    write(opgate.folder, {"lib/kernel.c": kernel})
    suite = opgate.folder / "opgate.toml"
    suite.write_text(suite.read_text().replace("checks = { speed = false }", ""))
    build(opgate.folder)
    commit(opgate)


def test_the_function_that_took_the_time_is_named_in_every_format(opgate, validate):
    compiled_project(opgate)
    flags = ("--device", "cpu", "--paired", "--base", "HEAD", "--base-env=LOAD=0", "--head-env=LOAD=100000")
    verdict = opgate.json("check", *flags, expect=1)
    validate(verdict, "verdict")
    (slower,) = (one for one in verdict["findings"] if one["kind"] == "slower")
    assert slower["causes"][0].startswith("pack took all of the extra")
    assert "GCC" in verdict["head"]["suite"]["builds"]["mine"]["compiler"]
    for form in ("table", "markdown", "csv", "junit"):
        shown = opgate("check", *flags, "--format", form, expect=1).stdout
        assert "pack took all" in shown
        if form == "table":
            assert shown.index("pack took all") < shown.index("[[accept]]")


def test_a_scripts_python_function_is_named(opgate):
    library = "def pack(n):\n    for _ in range(n): pass\n"
    library += "def work():\n    pack(1)\n    for _ in range(3000): pass\n"
    script = "import triton\nfrom mylib import work\ntriton.testing.do_bench(work)\n"
    project = Project(opgate, {"mylib/__init__.py": library, "bench.py": script})
    project.edit("mylib/__init__.py", "pack(1)", "pack(60000)")
    (slower,) = project.check("--script", "bench.py", expect=1)["findings"]
    assert "pack" in slower["causes"][0]


def test_a_step_with_the_same_binaries_is_the_machines(opgate, validate):
    compiled_project(opgate)
    for day in range(12):
        commit(opgate)
        opgate("run", "--device", "cpu", "--samples", 10, env={"LOAD": "500000" if day > 5 else "5000"})
    trend = opgate.json("trend")
    validate(trend, "trend")
    assert {change["code_changed"] for change in trend["series"][0]["changes"]} == {False}
    assert "the machine" in opgate("trend").stdout


def test_a_crash_shows_the_assertion_before_the_backtrace(opgate):
    noisy = r"""
        #include <stdio.h>
        #include <stdlib.h>
        const char* add() {
          fputs("k.c:4: ASSERT(n == 1) failed\n", stderr);
          for (int i = 0; i < 90; ++i) fprintf(stderr, "#%d 0x7f9d64 in frame () from /%080d.so\n", i, 0);
          abort();
        }
    """
    compiled_project(opgate, noisy)
    shown = opgate("run", "--device", "cpu", "--format", "markdown", expect=1).stdout
    assert shown.index("ASSERT(n == 1)") < shown.index("#0 0x")


def test_an_untimed_hook_is_not_blamed(opgate):
    provider = """
        import time, opgate

        def wait(seconds):
            end = time.perf_counter() + seconds
            while time.perf_counter() < end:
                pass

        def prepare(a, b):
            end = time.perf_counter() + {hook_s}
            while time.perf_counter() < end:
                pass

        @opgate.implementation("vector_add", before=prepare)
        def mine(a, b):
            wait({call_s})
            return a + b
    """
    for side, hook_s, call_s in (("base", 0, 3e-4), ("head", 2e-3, 1e-3)):
        files = {"kernels.py": provider.format(hook_s=hook_s, call_s=call_s)}
        write(opgate.folder / side, files | {"opgate.toml": suite(case("vector_add", "mine"))})
    flags = ("--device", "cpu", "--base", "../base", "--paired")
    verdict = opgate.json("check", *flags, cwd=opgate.folder / "head", expect=1)
    (slower,) = [one for one in verdict["findings"] if one["kind"] == "slower"]
    assert not any("prepare" in cause for cause in slower.get("causes", []))
