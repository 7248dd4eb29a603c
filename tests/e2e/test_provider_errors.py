"""A provider that cannot be loaded is exit 2, with its name and the cause."""

import pytest
from e2e.providers import case, compile_provider, suite, write

TWICE = 'opgate.implementation("sum", name="twin", arrays="dlpack")(print)\n' * 2
C_PROVIDER = """
    #include <opgate/opgate.h>
    #include <signal.h>
    int helper(void);
    static int run(void* self, const opgate_host* host, const opgate_call* call, void* state) {{ return 0; }}
    static int load(const opgate_host* host) {{
      opgate_implementation twin = {{.size = sizeof twin, .op = "sum", .name = "twin", .run = run}};
      host->add_implementation(host, &twin);
      {body};
      return OPGATE_OK;
    }}
    const opgate_provider* opgate_get_provider(void) {{
      static const opgate_provider provider = {{sizeof provider, {version}, load}};
      return &provider;
    }}
"""


def assert_refused(opgate, provider, *words):
    write(opgate.folder, {"opgate.toml": suite(case("sum", "twin"), provider=provider)})
    error = opgate("run", "--device", "cpu", expect=2).stderr
    for word in ("'mine'", *words):
        assert word in error


def build(opgate, *flags, body="", version="OPGATE_INTERFACE_VERSION"):
    write(opgate.folder, {"mine.c": C_PROVIDER.format(body=body, version=version)})
    compile_provider(opgate, "mine.c", *flags)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "import no_such_library",
            ["No module named 'no_such_library'", "Install it for", 'kernels.py", line 2'],
        ),
        ("from math import no_such_symbol", ["cannot import name 'no_such_symbol'"]),
        ("def broken(:", ["SyntaxError", "line 2"]),
        ("import ctypes; ctypes.string_at(0)", ["SIGSEGV", 'kernels.py", line 2']),
        ("import os; os._exit(0)", ["exited"]),
        (TWICE, ["two implementations of sum", "'twin'"]),
        ('opgate.implementation("sum", device="cuda")', ["device='cuda' with arrays='numpy'"]),
        ('opgate.implementation("sum", dtypes="f31")(print)', ["no dtype 'f31'"]),
        ('opgate.implementation("sum", arrays="math")(print)', ["no from_dlpack"]),
        ('opgate.implementation("summ", arrays="dlpack")(print)', ["Did you mean 'sum'"]),
    ],
)
def test_python(opgate, source, words):
    write(opgate.folder, {"kernels.py": f"import opgate\n{source}\n"})
    assert_refused(opgate, "kernels.py", *words)


@pytest.mark.parametrize("provider", ["kernels.py", "build/libmine.so"])
def test_a_missing_file(opgate, provider):
    assert_refused(opgate, provider, provider)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"body": "helper()"}, ["undefined symbol: helper"]),
        ({"body": "raise(SIGKILL)"}, ["SIGKILL"]),
        ({"body": "host->add_implementation(host, &twin)"}, ["two implementations of sum", "'twin'"]),
        ({"body": 'host->set_message(host, "no licence"); return OPGATE_ERROR'}, ["no licence"]),
        ({"version": "99"}, ["interface version 99", "Upgrade opgate"]),
    ],
)
def test_c(opgate, change, words):
    build(opgate, **change)
    assert_refused(opgate, "libmine.so", *words)


def test_a_missing_shared_library(opgate):
    write(opgate.folder, {"helper.c": "int helper(void) { return 0; }\n"})
    compile_provider(opgate, "helper.c", output="libhelper.so")
    build(opgate, "-L.", "-lhelper", body="helper()")
    (opgate.folder / "libhelper.so").unlink()
    assert_refused(opgate, "libmine.so", "libhelper.so")


def test_a_library_that_is_no_provider(opgate):
    write(opgate.folder, {"helper.c": "int helper(void) { return 0; }\n"})
    compile_provider(opgate, "helper.c")
    assert_refused(opgate, "libmine.so", "OPGATE_PROVIDER")
