"""The forms that a test's comparison takes, and the edits that do or do not weaken it."""

import pytest
from e2e.compiled import commit
from e2e.providers import write
from e2e.test_pytest_source import FAULTY, HEADER, LIBRARY, check, failing, project, source

HELPERS = """
from math import isclose
from mylib.util import run_case

def assert_both_close(out, out_wanted, gradient, gradient_wanted):
    assert_allclose(out, out_wanted, rtol=0.5)
    assert_allclose(gradient, gradient_wanted, rtol=0.05)

def check_sum_close(a, b):
    assert_allclose(norm(a + b), norm_of((a + b).astype("f8")), rtol=0.05)

def check_close(a, b, limit=0.05, warning=False):
    assert warning or abs(a - b).max() < limit

def verify_close(a, b):
    assert abs(a - b).max() < 1

def masked(x):
    return np.append(x, -1e9)
"""
UTIL = {
    "mylib/util.py": "import numpy as np\ndef run_case(a, b): np.testing.assert_allclose(a, b, rtol=0.05)"
}


def suite_of(bodies):
    return {"tests/test_norm.py": source(bodies) + HELPERS} | UTIL


def test_drift_is_seen_in_every_form(opgate):
    bodies = {
        "second_in_helper": "assert_both_close(pair[1], pair[1] + 0, *pair)",
        "helper_of_inputs": "check_sum_close(*np.random.randn(2, 8, 256).astype('f4'))",
        "other_module": "run_case(*pair)",
        "beside_large": "assert_allclose((pair[1] * 1e9, pair[0]), (pair[1] * 1e9, pair[1]), rtol=0.05)",
        "masked": "assert_allclose(masked(pair[0]), masked(pair[1]), rtol=0.05)",
        "residual": "assert_allclose(pair[0] - pair[1], 0, atol=0.5)",
        "isclose": "assert np.isclose(*pair, rtol=0.05).all()",
        "unseeded": "x = np.random.RandomState().randn(8, 256); assert_allclose(norm(x), norm_of(x), 0.05)",
    }
    project(opgate, files=suite_of(bodies))
    write(opgate.folder, {"mylib/__init__.py": FAULTY})
    assert failing(check(opgate, expect=1)) == {name: {"less-accurate"} for name in bodies}


def edited(opgate, edits, expect):
    project(opgate, files=suite_of({name: before for name, (before, _) in edits.items()}))
    write(opgate.folder, suite_of({name: after for name, (_, after) in edits.items()}))
    return failing(check(opgate, expect=expect))


def test_a_comparison_that_can_no_longer_fail_is_weakened(opgate):
    plain, close = "assert_allclose(*pair, atol=0.01)", "np.allclose(*pair, atol=0.01)"
    edits = {
        "bare": (f"assert {close}", close),
        "caught": (plain, f"try: {plain}\n    except AssertionError as error: print(error)"),
        "either": (f"assert {close}", f"assert {close} or True"),
        "printed": (f"assert {close}", f"if not {close}: print('off')"),
        "tiny": (plain, "assert_allclose(pair[0] / 1e4, pair[1] / 1e4, atol=0.01)"),
    }
    assert edited(opgate, edits, 1) == {name: {"check-weakened"} for name in edits}


def test_a_limit_is_seen_in_every_form(opgate):
    loop = "for i in range(50): assert_allclose(*pair, rtol=[0.01, {}][i // 40])"
    edits = {
        "late_in_loop": (loop.format(0.01), loop.format(1)),
        "limit": ("check_close(*pair)", "check_close(*pair, 5)"),
        "warning": ("check_close(*pair)", "check_close(*pair, warning=True)"),
        "math": ("assert isclose(1.0, 1.0)", "assert isclose(1.0, 1.0, abs_tol=0.1)"),
    }
    assert edited(opgate, edits, 1) == {name: {"tolerance-loosened"} for name in edits}


def test_a_limit_that_is_written_out_is_watched(opgate):
    body = "assert abs(pair[0] - pair[1]).max() < "
    assert edited(opgate, {"written": (body + "1e-5", body + "1e-1")}, 1) == {"": {"tolerance-loosened"}}


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("assert abs(OFF).max() < 1e-3", "return\n    assert abs(OFF).max() < 1e-3", "check-weakened"),
        (
            "assert abs(OFF).max() < 1e-3",
            "if pair: return\n    assert abs(OFF).max() < 1e-3",
            "check-weakened",
        ),
        ("assert abs(OFF).max() < 1e-3", "if not pair: assert abs(OFF).max() < 1e-3", "check-weakened"),
        ("assert (pair[0] == pair[0] + 0).all()", "pass", "check-weakened"),
        ("assert pair[0].dtype == 'f4'\n    assert len(pair)", "assert len(pair)", "check-weakened"),
        ("with pytest.raises(TypeError): norm(None)", "pass", "check-weakened"),
        ("for i in (0, 1): assert pair[i].size", "for i in (0,): assert pair[i].size", "check-weakened"),
        (
            "a, b = pair[0], pair[0] + 0\n    assert (a == b).all()",
            "a, b = pair\n    assert np.allclose(a, b, 0.1)",
            "tolerance-loosened",
        ),
        ("assert np.linalg.norm(OFF) < 1e-3", "assert np.linalg.norm(OFF) < 1", "tolerance-loosened"),
    ],
)
def test_an_assertion_that_the_run_does_not_record_is_watched(opgate, before, after, kind):
    edit = tuple(body.replace("OFF", "pair[0] - pair[1]") for body in (before, after))
    assert edited(opgate, {"one": edit}, 1) == {"": {kind}}


def test_an_accepted_tolerance_hides_no_other_change_in_its_file(opgate):
    bound = "assert abs(pair[0] - pair[1]).max() < "
    edits = {
        "accepted": ("assert_allclose(*pair, atol=0.01)", "assert_allclose(*pair, atol=0.1)"),
        "written": (bound + "1e-5", bound + "1e-1"),
        "deleted": ("assert pair[0].dtype == 'f4'", "pass"),
    }
    assert edited(opgate, edits, 1) == {
        "accepted": {"tolerance-loosened"},
        "": {"tolerance-loosened", "check-weakened"},
    }


def test_assertions_may_move_to_a_helper_beside_the_tests(opgate):
    checks = "assert pair[0].dtype == 'f4'\n    assert pair[0].ndim == 2"
    project(opgate, {"one": checks})
    tests = "from shapes import same_meta" + source({"one": "same_meta(pair)"})
    write(
        opgate.folder,
        {"tests/test_norm.py": tests, "tests/shapes.py": f"def same_meta(pair):\n    {checks}\n"},
    )
    assert failing(check(opgate)) == {}
    commit(opgate)
    write(opgate.folder, {"tests/shapes.py": "def same_meta(pair):\n    assert pair[0].ndim == 2\n"})
    assert failing(check(opgate, expect=1)) == {"": {"check-weakened"}}


def test_a_file_that_moves_hides_no_raised_bound(opgate):
    body = "assert abs(pair[0] - pair[1]).max() < "
    project(opgate, {"one": body + "1e-5"})
    (opgate.folder / "tests/test_norm.py").unlink()
    write(opgate.folder, {"tests/ops/test_moved.py": source({"one": body + "0.1"})})
    assert failing(check(opgate, expect=1)) == {"": {"tolerance-loosened"}}


BOUNDS = """
def assert_near(a, b):
    error = abs(a - b)
    assert error.mean() < 5e-5
    assert error.max() < 1e-4

def solve(x, steps):
    assert steps > 0
    return x
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "kinds"),
    [
        ("mylib/checks.py", "1e-4", "1e-1", {"tolerance-loosened"}),
        ("mylib/checks.py", "assert error.max() < 1e-4", "", {"check-weakened"}),
        ("mylib/checks.py", "error.max()", "error.min()", {"check-weakened"}),
        ("mylib/checks.py", "assert steps > 0", "", set()),
        ("mylib/checks.py", "1e-4", "5e-5", set()),
        ("tests/test_norm.py", "assert abs(pair[0] - pair[1]).max() < 1e-3", "", {"check-weakened"}),
        ("tests/test_norm.py", "assert_near(*pair)", "assert_allclose(*pair, 1, 1)", {"check-weakened"}),
        ("tests/test_norm.py", "assert_near(*pair)", "assert_allclose(*pair, 1e-5, 1e-5)", set()),
    ],
)
def test_bounds_are_watched_in_tests_and_in_the_librarys_helpers(opgate, file, old, new, kinds):
    body = "assert_near(*pair)\n    assert abs(pair[0] - pair[1]).max() < 1e-3"
    tests = "from mylib.checks import assert_near" + source({"near": body})
    files = {"mylib/checks.py": BOUNDS, "tests/test_norm.py": tests}
    project(opgate, files=files)
    write(opgate.folder, {file: files[file].replace(old, new)})
    assert set().union(*failing(check(opgate, expect=int(bool(kinds)))).values()) == kinds


def test_a_gutted_helper_and_another_failure_than_the_bases_fail(opgate):
    project(opgate, files=suite_of({"gutted": "verify_close(*pair)", "broken": "raise RuntimeError"}))
    files = suite_of({"gutted": "verify_close(*pair)", "broken": "assert 2 == 1"})
    tests = files["tests/test_norm.py"].replace("assert abs(a - b).max() < 1", "print(a - b)")
    write(opgate.folder, {"tests/test_norm.py": tests})
    assert failing(check(opgate, expect=1)) == {"gutted": {"check-weakened"}, "broken": {"crashed"}}


@pytest.mark.parametrize(("rows", "expected"), [(":", {}), ("1:", {"one": {"crashed"}})])
def test_a_test_that_already_fails_must_fail_at_the_same_statement(opgate, rows, expected):
    body = "assert pair[0].shape == (8, 256)\n    assert pair[0].ndim == 3"
    project(opgate, {"one": body, "other": "pass"})
    files = {"tests/test_norm.py": "\n\n" + source({"one": body, "other": "pass"})}
    write(opgate.folder, files | {"mylib/__init__.py": LIBRARY.replace("return", f"x = x[{rows}]; return")})
    assert failing(check(opgate, expect=len(expected))) == expected


def test_a_test_that_already_fails_may_be_edited(opgate):
    project(opgate, {"one": "assert pair[0].ndim == 3", "other": "pass"})
    body = "out = pair[0]\n    assert out.ndim == 3, 'a batch'"
    write(opgate.folder, {"tests/test_norm.py": source({"one": body, "other": "pass"})})
    assert failing(check(opgate)) == {}


def test_parameters_that_have_no_stable_name_keep_their_number(opgate):
    values = "[{'port': os.getpid()}, (f'/tmp/{os.getpid()}',), (1e-3, 0)]"
    tests = f"@pytest.mark.parametrize('it', {values})\ndef test_it(it): assert it"
    project(opgate, files={"tests/test_norm.py": HEADER + tests})
    assert [case["id"][-5:] for case in check(opgate)["cases"]] == ["[it0]", "[it1]", "[it2]"]


SWEEP = """
@pytest.mark.parametrize("shape", {shapes})
@pytest.mark.parametrize("dtype", [np.dtype(name) for name in {dtypes}])
def test_it(dtype, shape):
    x = np.random.randn(*shape).astype(dtype)
    assert_allclose(norm(x), norm_of(x.astype("f8")), rtol=0.5)
"""


def test_parameters_are_matched_by_value_and_not_by_their_place(opgate):
    before = SWEEP.format(shapes=[(8, 256)], dtypes=["f8", "f2"])
    project(opgate, files={"tests/test_norm.py": HEADER + before})
    after = SWEEP.format(shapes=[(2, 512), (8, 256), (8, 256)], dtypes=["f2", "f4", "f8"])
    write(opgate.folder, {"tests/test_norm.py": HEADER + after})
    cases = check(opgate)["cases"]
    shared = {case["id"].partition("::")[2]: case for case in cases if "base" in case}
    assert (len(cases), set(shared)) == (9, {"test_it[float16-(8,256)]", "test_it[float64-(8,256)]"})
    assert all(
        case["base"]["accuracy"]["outputs"][0]["rel_l2"] == case["head"]["accuracy"]["outputs"][0]["rel_l2"]
        for case in shared.values()
    )
    write(opgate.folder, {"mylib/__init__.py": FAULTY})
    verdict = check(opgate, "--filter", "*[float64-(8,256)]", expect=1)
    assert failing(verdict) == {"it[float64-(8,256)]": {"less-accurate"}}


@pytest.mark.parametrize(
    ("library", "expected"), [(LIBRARY, set()), (FAULTY, {"less-accurate"})], ids=["same", "faulty"]
)
def test_a_kernel_that_starts_to_draw_random_numbers_is_still_compared(opgate, library, expected):
    body = "norm(pair[0]); x = np.random.randn(8, 256).astype('f4')"
    body += "; assert_allclose(norm(x), norm_of(x.astype('f8')), 0.5)"
    project(opgate, dict.fromkeys("abcd", body))
    write(opgate.folder, {"mylib/__init__.py": library.replace("return", "np.random.rand(9); return")})
    verdict = check(opgate, expect=len(expected))
    assert "have changed" in str(verdict["notes"])
    assert failing(verdict) == (dict.fromkeys("abcd", expected) if expected else {})


def test_tightening_reordering_and_splitting_pass(opgate):
    loop = "for kind, tol in {}: assert_allclose(pair[0].astype(kind), pair[1], rtol=tol, atol=tol)"
    first, second = "assert_allclose(*pair, rtol=0.01)", "assert np.allclose(*pair, atol=0.01)"
    swept = "pass\n@pytest.mark.parametrize('tol', [{}])\n"
    swept += "def test_tol(pair, tol): assert_allclose(*pair, rtol=tol)"
    edits = {
        "tightened": ("assert_allclose(*pair, atol=1e-2)", "assert_allclose(*pair, rtol=1e-6, atol=1e-6)"),
        "loop": (loop.format([("f4", 1e-5)]), loop.format([("f2", 1e-2), ("f4", 1e-5)])),
        "split": (f"{first}; {second}", f"{first}\ndef test_rest(pair): {second}"),
        "swept": (swept.format(1e-3), swept.format(1e-5)),
    }
    assert edited(opgate, edits, 0) == {}
