"""`opgate check` with a base, on real kernels: the story of an f32 product that turns into a TF32 one."""

import csv
import re

import pytest
from e2e.audit_project import Project, accept, failing

KERNELS = """
import os

import numpy as np
import opgate

TENSOR_CORES = "FAST_MATH" in os.environ


def as_tf32(x):
    return ((x.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)


@opgate.implementation("gemm", name="mine", device="cpu", arrays="numpy")
def gemm(a, b, out, call):
    call.report_kernel("gemm_tf32" if TENSOR_CORES else "gemm_f32")
    np.matmul(*((as_tf32(a), as_tf32(b)) if TENSOR_CORES else (a, b)), out=out)
"""
SUITE = """version = 1
record_env = ["FAST_MATH"]
providers = { mine = "kernels.py" }

[[case]]
op = "gemm"
impl = "mine"
dtype = "f32"
shape = { m = 64, n = 64, k = 128 }
tolerance = { rel_l2 = 1e-5, scaled = 1000 }
checks = { speed = false }
"""
NEW_IMAGE = {"FAST_MATH": "1"}
FAST = ("--device", "cpu", "--samples", 5)


def gated(opgate, kernels=KERNELS, suite=SUITE):
    project = Project(opgate)
    project.write("kernels.py", kernels)
    project.write("opgate.toml", suite)
    project.write(".gitignore", "__pycache__\n")
    opgate("baseline", "update", *FAST, "--runs", 1, "--allow-disturbed")
    project.commit("Gate the kernels")
    project.git("checkout", "-q", "-b", "change")
    return project


def check(opgate, *flags, **options):
    return opgate.json("check", *FAST, *flags, **options)


def loosening(verdict):
    [found] = [one for one in verdict["findings"] if one["kind"] == "tolerance-loosened"]
    return found


def test_the_code_changed(opgate, validate):
    project = gated(opgate)
    project.edit('"FAST_MATH" in os.environ', "True", "kernels.py")
    project.edit("1e-5", "1e-2")
    project.commit("Use tensor cores, and fix the flaky test")
    for flags in ((), ("--paired",)):
        verdict = check(opgate, "--base", "main", *flags, expect=1)
        validate(verdict, "verdict")
        # The base's limit judges the change, so the error is over it.
        assert failing(verdict["findings"]) == ["less-accurate", "over-tolerance", "tolerance-loosened"]
        found = loosening(verdict)
        assert "raised 1000 times" in found["message"]
        for words in ("00 times in the same change", "the old limit would have failed", "now a TF32 one"):
            assert words in found["evidence"]
    table = opgate("check", *FAST, "--base", "main", "--format", "csv", expect=1).stdout
    assert {float(row["rel_l2_limit"]) for row in csv.DictReader(table.splitlines())} == {1e-5}

    project.append(accept("tolerance-loosened", 999, "gemm/*") + accept("less-accurate", 3000, "gemm/*"))
    project.commit("Accept it")
    assert sum(one["accepted"] for one in check(opgate, "--base", "main")["findings"]) == 2
    kept = opgate("history", "sql", "SELECT reason FROM findings WHERE accepted", "--format", "csv").stdout
    assert kept.count("Worth it.") == 2

    # Merged, with the baseline still the old one: later changes are held to the accepted level.
    check(opgate, "--base", "HEAD")
    check(opgate)
    project.edit("0x1000) & 0xFFFFE000", "0x8000) & 0xFFFF0000", "kernels.py")
    assert "less-accurate" in failing(check(opgate, "--base", "HEAD", expect=1)["findings"])


def test_the_environment_changed(opgate):
    project = gated(opgate)
    project.write("README", "Nothing to do with kernels.")
    project.commit()
    verdict = check(opgate, "--base", "main", env=NEW_IMAGE)
    assert "FAST_MATH" in verdict["notes"][0]
    shared = {one["kind"] for one in verdict["findings"] if one.get("environmental")}
    assert shared == {"over-tolerance", "less-accurate"}

    nightly = check(opgate, env=NEW_IMAGE, expect=1)
    assert failing(nightly["findings"]) == ["less-accurate", "over-tolerance"]
    assert (
        "left as it was" in opgate("baseline", "update", *FAST, "--runs", 1, env=NEW_IMAGE, expect=1).stderr
    )

    project.edit("1e-5", "1e-2")
    verdict = check(opgate, "--base", "main", env=NEW_IMAGE, expect=1)
    assert failing(verdict["findings"]) == ["tolerance-loosened"]
    assert all(words in loosening(verdict)["evidence"] for words in ("00 times", "TF32", "FAST_MATH"))


def test_a_base_that_cannot_run_excuses_nothing(opgate):
    gated(opgate, suite='build = "false"\n' + SUITE)
    verdict = check(opgate, "--base", "main", env=NEW_IMAGE, expect=1)
    assert any("The base cannot be run here" in note for note in verdict["notes"])


def test_the_bases_baseline_judges_a_change_that_rewrites_it(opgate):
    project = gated(opgate, suite=SUITE.replace("1e-5", "1e-2"))
    project.edit('"FAST_MATH" in os.environ', "True", "kernels.py")
    opgate("baseline", "update", *FAST, "--runs", 1, "--allow-disturbed")
    assert failing(check(opgate, "--base", "main", expect=1)["findings"]) == [
        "baseline-worsened",
        "less-accurate",
    ]


def test_a_check_sees_a_floor_raised_in_its_own_devices_baseline(opgate):
    gated(opgate)
    (file,) = (opgate.folder / "baselines").iterdir()
    file.write_text(re.sub(r'"floor": ?[-+.e0-9]+', '"floor": 0.1', file.read_text()))
    assert loosening(check(opgate, "--base", "main", expect=1))["metric"] == "floor"


def test_merged_shards_report_an_acceptance_that_matches_nothing(opgate):
    gated(opgate).append(accept("less-accurate", 1, "gemm/*"))
    for index in (1, 2):
        check(opgate, "--base", "main", "--shard", f"{index}/2", "-o", f"{index}.json", expect=(0, 3))
    assert [one["kind"] for one in opgate.json("merge", "1.json", "2.json")["findings"]] == ["unused-accept"]


OWN_OPERATOR = """
import opgate


@opgate.operator("triple")
def triple(plan, n):
    plan.input("x", (n,))
    plan.output("out", (n,)).rel_l2_limit(1e-6)
    plan.probe("shifted")
    plan.reference(lambda x: x * 3.0)


@opgate.implementation("triple", name="mine", device="cpu")
def mine(x, out):
    out[...] = x * 3.0
"""
OWN_SUITE = """providers = { mine = "kernels.py" }
[[case]]
op = "triple"
impl = "mine"
dtype = "f32"
shape = { n = 4096 }
checks = { speed = false }
"""


@pytest.mark.parametrize(
    ("old", "new", "metric", "flags"),
    [
        ("1e-6", "1e-3", "rel_l2", ("--paired",)),
        ("x * 3.0", "x * 3.001", "reference", ("--paired",)),
        ("x * 3.0", "x * 3.001", "reference", ()),
        ('plan.probe("shifted")', "", "probe", ()),
    ],
)
def test_an_operator_weakened_in_code(opgate, old, new, metric, flags):
    gated(opgate, OWN_OPERATOR, OWN_SUITE).edit(old, new, "kernels.py")
    findings = check(opgate, "--base", "main", *flags, expect=1)["findings"]
    assert metric in [one.get("metric") for one in findings if one["kind"].endswith(("loosened", "weakened"))]


def test_a_merged_acceptance_excuses_its_own_weakening_and_no_later_one(opgate):
    project = gated(opgate, OWN_OPERATOR, OWN_SUITE)
    project.edit('plan.probe("shifted")', "", "kernels.py")
    project.append(accept("check-weakened", cases="triple/*"))
    project.commit()
    assert failing(check(opgate, "--base", "HEAD")["findings"]) == []
    project.edit("x * 3.0", "x * 3.001", "kernels.py")
    assert failing(check(opgate, "--base", "HEAD", expect=1)["findings"]) == ["check-weakened"]


COMPARED_BY = OWN_OPERATOR.replace(
    ".rel_l2_limit(1e-6)", ".compared_by(lambda x, out: bool(abs(out - 3.0 * x).max() < 1e-4))"
)


@pytest.mark.parametrize(
    "flags", [pytest.param((), marks=pytest.mark.slow), ("--paired",)], ids=["stored", "paired"]
)
@pytest.mark.parametrize(
    ("old", "new", "metric"),
    [
        ("< 1e-4", "< 1e-3", "compared_by"),
        (".max() < 1e-4", ".mean() < 1e-4", "compared_by"),
        ("abs(out - 3.0 * x).max() < 1e-4", "True", "compared_by"),
        (").max() <", ")[:-1].max() <", "compared_by"),
        ("out - 3.0 * x", "abs(out) - abs(3.0 * x)", "compared_by"),
        ("out - 3.0 * x", "out[out.argsort()] - 3.0 * x[x.argsort()]", "compared_by"),
        ('device="cpu"', 'device="cpu", overwrites=["x"]', "overwrites"),
        ('plan.input("x", (n,))', 'plan.input("x", (n,)).overwritten()', "overwrites"),
    ],
)
def test_a_looser_comparison_and_a_new_overwrite_weaken_the_check(opgate, old, new, metric, flags):
    gated(opgate, COMPARED_BY, OWN_SUITE).edit(old, new, "kernels.py")
    findings = check(opgate, "--base", "main", *flags, expect=1)["findings"]
    assert metric in [one.get("metric") for one in findings if one["kind"] == "check-weakened"]


def test_a_comparison_that_is_only_reworded_is_no_finding(opgate):
    gated(opgate, COMPARED_BY, OWN_SUITE).edit(".max() < 1e-4", ".max() / 1e-4 < 1", "kernels.py")
    assert failing(check(opgate, "--base", "main", "--paired")["findings"]) == []


def test_a_larger_drift_factor_is_a_loosening(opgate):
    gated(opgate, OWN_OPERATOR, OWN_SUITE).append("drift = { factor = 5 }\n")
    assert failing(check(opgate, "--base", "main", expect=1)["findings"]) == ["threshold-loosened"]
