"""A project's own tests as cases, with real pytest."""

import sys

import pytest
from e2e.compiled import commit
from e2e.providers import needs, write

LIBRARY = """
    import numpy as np

    def norm(x):
        return x / np.sqrt((x * x).mean(-1, keepdims=True))
"""
FAULTY = LIBRARY.replace("(x * x)", "(x * x)[:, 1:]")
HELPERS = """
    def check_ratio(label, reference, result, ratio=0.05):
        assert ((reference - result) ** 2).sum() ** 0.5 <= ratio * (reference**2).sum() ** 0.5, label

    def agree(reference, result, min_cosine=0.9):
        assert (reference * result).sum() >= min_cosine * (reference**2).sum()
"""
HEADER = """
import os, unittest
import numpy as np, pytest
from numpy.testing import assert_allclose
from mylib import norm
from mylib.testing import agree, check_ratio

@pytest.fixture
def pair():
    x = np.random.default_rng().normal(size=(8, 256)).astype(np.float32)
    return norm(x), norm_of(x.astype(np.float64))

def norm_of(x):
    return x / np.sqrt((x * x).mean(-1, keepdims=True))
"""
COMPARISONS = {
    "by_name": "assert_allclose(*pair, rtol=0.05)",
    "allclose": "assert np.allclose(pair[0], pair[1], 0.05)",
    "approx": "assert pair[0] == pytest.approx(pair[1], rel=0.05)",
    "helper": "check_ratio('out', pair[1], pair[0], ratio=0.05)",
    "scalar": "unittest.TestCase().assertAlmostEqual(pair[0][0, 0], pair[1][0, 0], delta=0.05)",
}
CHECK = ("check", "--device", "cpu", "--paired", "--base", "HEAD")


def source(bodies):
    return HEADER + "".join(f"\ndef test_{name}(pair):\n    {body}\n" for name, body in bodies.items())


def project(opgate, bodies=COMPARISONS, files=None):
    opgate.env["OPGATE_PYTHON"] = sys.executable
    own = {"mylib/__init__.py": LIBRARY, "mylib/testing.py": HELPERS, "tests/test_norm.py": source(bodies)}
    write(opgate.folder, own | (files or {}))
    commit(opgate)


def check(opgate, *flags, arguments="tests", **options):
    return opgate.json(*CHECK, "--pytest", arguments, *flags, **options)


def failing(verdict):
    found = {}
    for finding in verdict["findings"]:
        if finding["fails"]:
            found.setdefault(finding["case"].rpartition("test_")[2], set()).add(finding["kind"])
    return found


def test_unchanged_tests_pass_with_the_same_errors_and_leave_the_tree_clean(opgate, validate):
    project(opgate)
    verdict = check(opgate)
    validate(verdict, "verdict")
    assert [case["id"] for case in verdict["cases"]] == [
        f"pytest/tests/test_norm.py::test_{n}" for n in COMPARISONS
    ]
    for case in verdict["cases"]:
        assert case["base"]["accuracy"] == case["head"]["accuracy"]
        (output,) = case["head"]["accuracy"]["outputs"]
        assert 0 < output["rel_l2"]["value"] < 1e-6 and 0.05 in output["comparison"]["tolerance"].values()
    assert opgate.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_an_error_that_grows_inside_the_tolerance_fails_and_its_command_repeats_it(opgate):
    project(opgate)
    write(opgate.folder, {"mylib/__init__.py": FAULTY})
    verdict = check(opgate, expect=1)
    assert failing(verdict) == {name: {"less-accurate"} for name in COMPARISONS}
    assert "--pytest tests" in verdict["cases"][0]["reproduce"]
    assert failing(check(opgate, "--filter", "*::test_helper", expect=1)) == {"helper": {"less-accurate"}}


def test_a_tolerance_that_rose_fails_wherever_it_came_from_until_it_is_accepted(opgate):
    bodies = COMPARISONS | {"default": "check_ratio('out', *pair)", "named": "agree(*pair)"}
    project(opgate, bodies)
    write(
        opgate.folder,
        {
            "tests/test_norm.py": source(bodies).replace("0.05", "0.5"),
            "mylib/testing.py": HELPERS.replace("0.05", "0.06").replace("0.9", "0.8"),
        },
    )
    named = ("--compare", "mylib.testing.agree")
    assert failing(check(opgate, *named, expect=1)) == {name: {"tolerance-loosened"} for name in bodies}
    accept = "[[accept]]\ncases = 'pytest/*'\nfinding = 'tolerance-loosened'\nreason = 'A new reference.'"
    write(opgate.folder, {"opgate.toml": accept})
    check(opgate, *named)


@pytest.mark.slow
def test_every_way_of_testing_less_fails(opgate):
    compare = COMPARISONS["by_name"]
    names = ("skipped", "xfailed", "deselected", "gone", "unreached", "ruled")
    project(opgate, dict.fromkeys(names, compare))
    bodies = {
        "skipped": "pytest.skip('later')",
        "xfailed": "pytest.xfail('later')",
        "unreached": f"if False: {compare}",
    }
    files = {
        "tests/test_norm.py": source(bodies | {"deselected": compare, "ruled": compare}),
        "pytest.ini": "[pytest]\naddopts = -k 'not deselected'",
        "opgate.toml": "[[rule]]\ncases = '*ruled'\nchecks.drift = false",
    }
    write(opgate.folder, files)
    expected = {name: {"missing"} for name in names[:4]} | {name: {"check-weakened"} for name in names[4:]}
    assert failing(check(opgate, expect=1)) == expected


def test_new_moved_reordered_and_reworded_tests_pass(opgate):
    project(opgate)
    (opgate.folder / "tests/test_norm.py").unlink()
    bodies = {"added": "assert not np.allclose(pair[0], 0)"} | dict(reversed(COMPARISONS.items()))
    bodies["by_name"] = "a, b = pair; assert_allclose(a, b, rtol=0.01)"
    write(opgate.folder, {"tests/ops/test_moved.py": source(bodies)})
    verdict = check(opgate)
    assert [(one["kind"], one["case"][-5:]) for one in verdict["findings"]] == [("new", "added")]


@pytest.mark.slow
@pytest.mark.parametrize("arguments", ["tests -x", "tests -n 2"])
def test_failures_are_named_and_the_other_tests_still_run(opgate, arguments):
    compare = COMPARISONS["by_name"]
    both = {"on_both_sides": "assert_allclose(pair[0], 2 * pair[1])"}
    project(opgate, dict.fromkeys(("differs", "raises", "dies", "last"), compare) | both)
    broken = {
        "differs": "assert_allclose(pair[0] + 1, pair[1], rtol=0.05)",
        "raises": "{}['size']",
        "dies": "os.abort()",
    }
    write(opgate.folder, {"tests/test_norm.py": source(broken | {"last": compare} | both)})
    verdict = check(opgate, arguments=arguments, expect=1)
    found = {name: kinds - {"less-accurate"} for name, kinds in failing(verdict).items()}
    assert found == {"differs": {"over-tolerance"}, "raises": {"crashed"}, "dies": {"crashed"}}
    text = " ".join(finding["message"] for finding in verdict["findings"])
    assert "KeyError: 'size'" in text and "Not equal to tolerance" in text and "process down" in text
    assert any(one["case"].endswith("both_sides") and not one["fails"] for one in verdict["findings"])


@pytest.mark.slow
def test_a_test_that_hangs_times_out(opgate):
    suite = "[[tests]]\npytest = 'tests'\ntimeout = 1\nenv = { NAP = '60' }"
    bodies = {"hangs": "import time; time.sleep(int(os.environ['NAP']))", "last": COMPARISONS["by_name"]}
    project(opgate, bodies, {"opgate.toml": suite})
    result = opgate.json("run", "--device", "cpu", expect=1)
    assert [case["status"] for case in result["cases"]] == ["timed-out", "ok"]


def test_a_comparison_that_checks_less_fails(opgate):
    bodies = {
        "sliced": "assert_allclose(pair[0][0, :1], pair[1][0, :1], rtol=0.05)",
        "itself": "assert_allclose(pair[0], pair[0].copy(), rtol=0.05)",
        "nan": "assert_allclose(pair[0] * np.nan, pair[1] * np.nan, rtol=0.05)",
    }
    project(opgate, dict.fromkeys(bodies, COMPARISONS["by_name"]))
    write(opgate.folder, {"tests/test_norm.py": source(bodies)})
    assert failing(check(opgate, expect=1)) == {name: {"check-weakened"} for name in bodies}


def test_absolute_paths_in_arguments_and_ids_mean_each_sides_own_tree(opgate):
    mark = "@pytest.mark.parametrize('file', [__file__])"
    tests = f"{HEADER}\n{mark}\ndef test_it(pair, file): {COMPARISONS['by_name']}"
    project(opgate, files={"tests/test_norm.py": tests})
    write(opgate.folder, {"tests/test_norm.py": tests.replace("0.05", "0.5")})
    verdict = check(opgate, arguments=opgate.folder / "tests", expect=1)
    assert [one["kind"] for one in verdict["findings"]] == ["tolerance-loosened"]


def test_a_rule_that_widens_a_tests_limit_is_a_loosening(opgate):
    project(opgate, {"by_name": COMPARISONS["by_name"]})
    write(opgate.folder, {"opgate.toml": "[[rule]]\ncases = '*'\ntolerance.scaled = 100"})
    assert failing(check(opgate, expect=1)) == {"by_name": {"tolerance-loosened"}}


def test_a_seed_that_a_fixture_sets_stands(opgate):
    conftest = "import numpy, pytest\n@pytest.fixture(autouse=True)\ndef seed(): numpy.random.seed(42)"
    body = "assert np.random.rand() == np.random.RandomState(42).rand()"
    project(opgate, {"seeded": body}, {"tests/conftest.py": conftest})
    assert [case["head"]["status"] for case in check(opgate)["cases"]] == ["ok"]


def test_tests_that_the_base_cannot_collect_are_undecided(opgate):
    project(opgate, files={"mylib/__init__.py": "import absent"})
    write(opgate.folder, {"mylib/__init__.py": LIBRARY})
    verdict = check(opgate, expect=3)
    assert {one["kind"] for one in verdict["findings"]} == {"base-crashed"}
    assert "absent" in verdict["findings"][0]["message"]


@pytest.mark.slow
def test_other_inputs_are_said_and_not_compared(opgate):
    project(opgate, {"by_name": COMPARISONS["by_name"]})
    write(
        opgate.folder,
        {"tests/test_norm.py": source({"by_name": COMPARISONS["by_name"]}).replace("(8,", "(32,")},
    )
    (note,) = check(opgate)["notes"]
    assert "inputs of assert_allclose(*pair) have changed" in note


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--pytest", "tests -k nothing"), "there is no test to run"),
        (("--pytest", "tests --no-such-flag"), "unrecognized arguments"),
        (("--pytest", "nowhere"), "nowhere"),
        (("--pytest", "tests", "--compare", "mylib.testing.absent"), "'mylib.testing.absent' does not exist"),
        (("--compare", "mylib.testing.agree"), "needs --pytest"),
    ],
)
def test_a_source_that_yields_nothing_is_an_error(opgate, flags, words):
    project(opgate)
    assert words in opgate(*CHECK, *flags, expect=2).stderr


def test_a_stored_baseline_the_history_and_the_audit_work_on_tests(opgate):
    bodies = {"by_name": COMPARISONS["by_name"], "blind": "assert_allclose(*pair, atol=10)"}
    project(opgate, bodies, {"opgate.toml": "[[tests]]\npytest = 'tests'"})
    opgate("baseline", "update", "--device", "cpu")
    commit(opgate)
    opgate("check", "--device", "cpu")
    blind, loose = opgate.json("audit", "--slack")["limits"]
    assert (blind["fit"], loose["fit"]) == ("passes-zeros", "loose") and loose["paste"].startswith("rtol=")
    write(
        opgate.folder,
        {"mylib/__init__.py": FAULTY, "tests/test_norm.py": source(bodies).replace("0.05", "0.06")},
    )
    found = failing(opgate.json("check", "--device", "cpu", expect=1))
    assert found == {"by_name": {"less-accurate", "tolerance-loosened"}, "blind": {"less-accurate"}}
    assert len(opgate.json("history")["runs"]) == 2


@pytest.mark.slow
def test_shards_take_each_test_once_and_miss_none_that_is_gone(opgate):
    project(opgate)
    write(opgate.folder, {"tests/test_norm.py": source({n: COMPARISONS[n] for n in list(COMPARISONS)[1:]})})
    for shard in (1, 2):
        check(opgate, "--shard", f"{shard}/2", "-o", f"../{opgate.folder.name}-{shard}.json", expect=(0, 1))
    merged = opgate.json("merge", *(f"../{opgate.folder.name}-{shard}.json" for shard in (1, 2)), expect=1)
    assert len(merged["cases"]) == len(COMPARISONS) and failing(merged) == {"by_name": {"missing"}}


@pytest.mark.slow
def test_bisect_finds_the_commit_that_spoilt_a_test(opgate):
    project(opgate, {"by_name": COMPARISONS["by_name"]})
    for library in (FAULTY, FAULTY + "\n    # A remark"):
        write(opgate.folder, {"mylib/__init__.py": library})
        commit(opgate)
    printed = opgate(
        "bisect", "HEAD~2", "HEAD", "--device", "cpu", "--pytest", "tests", "--for", "accuracy"
    ).stdout
    assert opgate.git("rev-parse", "HEAD~1")[:7] in printed


@needs("torch")
@pytest.mark.slow
def test_pytorchs_comparisons_have_their_default_tolerances_and_a_floor_by_dtype(opgate):
    tests = """
        import torch
        from mylib import twice

        def test_default():
            x = torch.randn(4096).bfloat16()
            torch.testing.assert_close(twice(x), x * 2.1)

        def test_widened():
            x = torch.randn(4096).bfloat16()
            assert torch.allclose(twice(x).float(), (x * 2.1).float(), rtol=0.1)
    """
    project(opgate, files={"tests/test_norm.py": tests, "mylib/__init__.py": "twice = lambda x: x * 2.1"})
    write(opgate.folder, {"mylib/__init__.py": "twice = lambda x: x * 1.1 + x"})
    first, _ = check(opgate)["cases"]
    assert first["head"]["accuracy"]["outputs"][0]["comparison"]["tolerance"] == {"rtol": 0.016, "atol": 1e-5}
    write(opgate.folder, {"mylib/__init__.py": "twice = lambda x: x * 2.15"})
    assert failing(check(opgate, expect=1)) == {
        "default": {"over-tolerance", "less-accurate"},
        "widened": {"less-accurate"},
    }


# Stands in for CUPTI, so that the timing of tests can be tried without a GPU.
RECORDED_LAUNCHES = """
    import os, sys, pytest
    from mylib import kernels

    def take():
        launches, kernels.LAUNCHED[:] = list(kernels.LAUNCHED), []
        return launches

    sys.modules["opgate._pytest_plugin"]._tracer.take = take

    def pytest_sessionstart():
        print("start", file=open(os.environ["LOG"], "a"))

    def pytest_sessionfinish():
        print("finish", file=open(os.environ["LOG"], "a"))
"""
KERNELS = """
    LAUNCHED = []

    def launch(name):
        code, ns = {"norm": ("aaaa", 20_000), "rope": ("bbbb", 30_000), "reference": ("cccc", 900_000)}[name]
        LAUNCHED.append({"kernel": name, "code": code, "count": 1, "time_ns": ns})
"""


@pytest.mark.parametrize("arguments", ["tests", pytest.param("tests -n2", marks=needs("xdist"))])
def test_tests_whose_kernels_changed_are_timed_and_a_rule_makes_a_slowdown_fail(opgate, arguments, validate):
    log = opgate.folder / ".git/log"
    opgate.env["LOG"] = str(log)
    body = "from mylib.kernels import launch; launch('{}'); launch('reference')"
    files = {"mylib/kernels.py": KERNELS, "tests/conftest.py": RECORDED_LAUNCHES}
    project(opgate, {name: body.format(name) for name in ("norm", "rope")}, files)
    write(opgate.folder, {"mylib/kernels.py": KERNELS.replace('"aaaa", 20', '"dddd", 30')})
    verdict = check(opgate, arguments=arguments)
    validate(verdict, "verdict")
    (notice,) = verdict["findings"]
    assert (notice["case"], notice["kind"]) == ("pytest/tests/test_norm.py::test_norm", "slower")
    assert (notice["before"], notice["after"], notice["fails"]) == (20_000, 30_000, False)
    assert ["runs" in case["head"] for case in verdict["cases"]] == [True, False]
    if arguments == "tests":
        assert sorted(log.read_text().split()) == ["finish"] * 2 + ["start"] * 2, "one pytest a side"
    write(opgate.folder, {"opgate.toml": '[[rule]]\ncases = "pytest/*"\nchecks = { test_speed = true }\n'})
    verdict = check(opgate, arguments=arguments, expect=1)
    assert len(verdict["cases"][0]["head"]["runs"]) > 1, "a failure is confirmed in fresh processes"


@needs("pytest_rerunfailures")
def test_a_rerun_that_passes_is_a_pass(opgate):
    flaky = "os.environ['TRIES'] = os.environ.get('TRIES', '') + 'x'; assert_allclose(*pair, rtol=1e-4); "
    project(opgate, {"flaky": flaky + "assert os.environ['TRIES'] == 'xx'"})
    (case,) = check(opgate, arguments="tests --reruns 1")["cases"]
    assert case["head"]["status"] == "ok" and len(case["head"]["accuracy"]["outputs"]) == 1


@pytest.mark.parametrize(
    ("before", "old", "new", "kind"),
    [
        ("assert np.isclose(*pair).all()", "all()", "any()", "check-weakened"),
        ("assert np.isclose(*pair).mean() > 0.999", "0.999", "0.5", "tolerance-loosened"),
        ("ok = np.allclose(*pair)\n    assert ok", "assert ok", "print(ok)", "check-weakened"),
        (
            "for i in range(40): assert_allclose(*pair, 1e-2 if i > 38 else 1e-5)",
            "38",
            "30",
            "tolerance-loosened",
        ),
        ("assert np.allclose(*pair, 0, np.where(pair[0] > 2, 1, 1e-5))", "1e-5", "0.1", "tolerance-loosened"),
    ],
)
def test_a_check_that_is_weakened_around_its_comparison_fails(opgate, before, old, new, kind):
    project(opgate, {"one": before})
    write(opgate.folder, {"tests/test_norm.py": source({"one": before.replace(old, new)})})
    assert kind in {one["kind"] for one in check(opgate, expect=1)["findings"] if one["fails"]}


@pytest.mark.parametrize(
    "body",
    [
        "assert_allclose(*pair, rtol=0.5); assert len(pair) == 1",
        "np.testing.assert_array_max_ulp(pair[0], pair[1].astype('f4'), 10**7)",
    ],
)
def test_an_error_grows_ahead_of_an_old_failure_or_in_ulps(opgate, body):
    project(opgate, {"one": body, "other": "pass"})
    write(opgate.folder, {"mylib/__init__.py": FAULTY})
    assert [one["kind"] for one in check(opgate, expect=1)["findings"] if one["fails"]] == ["less-accurate"]


@pytest.mark.parametrize(
    ("other_file", "status", "words"),
    [
        ("def test_a(): raise OSError", 0, "2 cases: 1 already failing, 1 passed"),
        ("def test_a(): raise OSError\ndef test_b(): raise OSError", 3, "2 of 3 tests crash on both sides"),
        ("import a_missing_package", 3, "pytest/tests/test_gpu.py cannot be collected on either side"),
    ],
)
def test_tests_that_crash_on_both_sides_do_not_count_as_passed(opgate, other_file, status, words):
    project(opgate, {"works": COMPARISONS["by_name"]}, {"tests/test_gpu.py": other_file})
    assert words in " ".join(opgate(*CHECK, "--pytest", "tests", expect=status).stdout.split())
