"""Past a stated limit comes a quick and clear refusal; below them, cost is linear. All under caps."""

import json
import re
import resource

import pytest
from conftest import Opgate

MEMORY_CAP = 512 << 20
CPU_SECONDS_CAP = 5
SUM = 'version = 1\n[[case]]\nop = "sum"\nimpl = "simd"\ndtype = "f32"\n'


@pytest.fixture(scope="module")
def caps():
    """Options for a capped run. The cap is on CPU time, which the load on the machine leaves alone."""
    sanitized = b"__asan_init" in Opgate.program.read_bytes()

    def cap():
        seconds = CPU_SECONDS_CAP * (4 if sanitized else 1)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if not sanitized:  # ASan reserves terabytes, and has a cap of its own
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    env = {"ASAN_OPTIONS": f"hard_rss_limit_mb={2 * MEMORY_CAP >> 20}", "OPENBLAS_NUM_THREADS": "1"}
    return {"preexec_fn": cap, "env": env}


def grid(axes, length):
    return "shape = { " + ", ".join(f"{axis} = {list(range(1, length + 1))}" for axis in axes) + " }\n"


SUITES = {
    "a grid of 10^12 cases": (SUM + grid("abcd", 1000), "opgate.toml:2: .* the limit is 100000"),
    "a grid of 2^64 cases": (SUM + grid("abcdefgh", 256), "opgate.toml:2: .* the limit is 100000"),
    "lists 100,000 deep": ("name = " + "[" * 100_000, "opgate.toml:1: .*depth"),
    "a key 100,000 deep": ("[" + "a." * 100_000 + "a]", "opgate.toml:1: .* nested deeper than 64"),
    "a length over 64 bits": (SUM + f"shape = {{ n = {2**64} }}", "opgate.toml:6: "),
    "a size that overflows": (SUM + f"shape = {{ n = {2**62} }}", "over the limit of 1024 GiB"),
    "a product that overflows": (
        SUM.replace("sum", "batched_gemm").replace("simd", "openblas")
        + f"shape = {{ batch = {2**30}, m = {2**30}, n = 1, k = {2**30} }}",
        "over the limit of 1024 GiB",
    ),
}


@pytest.mark.parametrize("name", SUITES)
def test_a_suite_past_a_limit_is_refused(opgate, caps, name):
    text, message = SUITES[name]
    (opgate.folder / "opgate.toml").write_text(text)
    assert re.search(message, opgate("run", "--device", "cpu", expect=2, **caps).stderr)


def test_a_tensor_that_the_machine_cannot_hold_is_skipped_and_does_not_pass(opgate, caps):
    (opgate.folder / "opgate.toml").write_text(SUM + f"shape = {{ n = {2**38} }}")
    assert "it needs 1024.0 GiB" in opgate("run", "--device", "cpu", expect=3, **caps).stdout


FILES = {
    "lists 100,000 deep": ("[" * 100_000, "big:1: .* nested deeper than the limit of 64"),
    "objects 100,000 deep": ('{"a":\n' * 100_000, "big:65: .* nested deeper than the limit of 64"),
    "a data.js 100,000 deep": ("window.DATA = " + "[" * 100_000, "nested deeper than the limit of 64"),
    "100,000 keys": (json.dumps(dict.fromkeys(range(100_000))), "more keys than the limit of 10000"),
    "100,000 columns": ("case,time_ns" + ",x" * 100_000 + "\na,1" * 100_000, "big:1: .* 20000 columns"),
    "a row of 100,000 cells": ("case,time_ns\na,1" + "," * 100_000, "big:2: .* 20000 columns"),
    "a number that overflows": ("case,time_ns\na,1e999\n", "big:2: '1e999'"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_result_past_a_limit_is_refused(opgate, caps, name):
    text, message = FILES[name]
    (opgate.folder / "big").write_text(text)
    assert re.search(message, opgate("compare", "big", "big", expect=2, **caps).stderr)


def test_a_verdict_past_a_limit_is_refused(opgate, caps):
    (opgate.folder / "big").write_text("[" * 100_000)
    refusal = opgate("post", "big", "--to", "actions", "--dry-run", expect=2, **caps)
    assert "nested deeper" in refusal.stderr


@pytest.mark.parametrize(
    ("command", "mebibytes"), [(["import", "big"], 1024), (["list", "--suite", "big"], 16)]
)
def test_a_file_that_is_too_large_is_refused_unread(opgate, caps, command, mebibytes):
    with open(opgate.folder / "big", "wb") as file:
        file.truncate((mebibytes << 20) + 1)
    assert f"big is over the limit of {mebibytes} MiB" in opgate(*command, expect=2, **caps).stderr


def test_many_reruns_of_one_commit_stay_under_the_caps(opgate, caps):
    entries = [
        {"commit": {"id": "abc"}, "benches": [{"name": "a", "value": 1000 + i % 7, "unit": "ns"}]}
        for i in range(3000)
    ]
    (opgate.folder / "data.js").write_text("window.DATA = " + json.dumps({"entries": {"suite": entries}}))
    (case,) = opgate.json("compare", "data.js", "data.js", **caps)["cases"]
    assert len(case["head"]["runs"]) == 3000


@pytest.mark.parametrize("command", [("run",), ("baseline", "update")])
def test_more_runs_than_the_limit_are_refused(opgate, command):
    assert "at most 1000" in opgate(*command, "--runs", 1001, expect=2).stderr
