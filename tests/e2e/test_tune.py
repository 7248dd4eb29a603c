"""`opgate tune`, on candidates whose times differ grossly."""

import json

import pytest
from e2e.providers import case, suite, write

# DELAYS gives each configuration's milliseconds, so that a test can change which one is the best.
KERNELS = """
import json, os, time
import opgate

DELAYS = json.loads(os.environ["DELAYS"])

@opgate.operator("double")
def double(plan, n):
    plan.input("x", n)
    plan.output("out", n)
    plan.reference(lambda x: 2 * x)

def wait(name, n):
    end = time.perf_counter() + DELAYS.get(f"{name} {n}", DELAYS[name]) / 1000
    while time.perf_counter() < end:
        pass

@opgate.implementation("double", name="stock", device="cpu", library=True)
def stock(x, out):
    wait("stock", len(x))
    out[...] = 2 * x

@opgate.setup("double", name="tiled", device="cpu", candidates=["small", "wrong"])
def tiled(x, out, call):
    def run():
        wait(call.config or "stock", len(x))
        out[...] = (2.1 if call.config == "wrong" else 2) * x
    return run
"""


def delays(**milliseconds):
    return {"DELAYS": json.dumps({"stock": 0.4, "small": 0.1, "wrong": 0, "small 64": 0.8} | milliseconds)}


@pytest.fixture
def project(opgate):
    files = {"kernels.py": KERNELS, "opgate.toml": suite(case("double", "tuned", "n = [64, 128]"))}
    write(opgate.folder, files)
    return opgate


def tune(project, *flags, env=None, **options):
    races = project.json("tune", "--device", "cpu", "--margin", "50%", *flags, env=env or delays(), **options)
    return {int(race["id"].split("=")[1]): race for race in races["problems"]}


def table_file(project):
    (path,) = (project.folder / "tuning").glob("*.json")
    return path


def test_the_quickest_right_candidate_wins_for_each_shape_and_tuned_runs_it(project, validate):
    races = tune(project)
    assert (races[128]["best"]["impl"], races[128]["best"]["config"]) == ("tiled", "small")
    assert races[64]["best"]["impl"] == "stock"  # `tiled` is as quick, which is not enough
    wrong = next(one for one in races[128]["candidates"] if one["config"] == "wrong")
    assert wrong["rejected"].startswith("over-tolerance")
    validate(json.loads(table_file(project).read_text()), "tuning")

    result = project.json("run", "--device", "cpu", "--samples", 5, env=delays())
    assert [one["config"] for one in result["cases"]] == ["stock", "tiled small"]


def test_check_says_which_choice_is_stale_and_writes_nothing(project):
    tune(project)
    before = table_file(project).read_bytes()
    assert not any(race["changed"] for race in tune(project, "--check").values())

    races = tune(project, "--check", env=delays(small=2), expect=1)
    assert not races[64]["changed"]
    assert races[128]["changed"]
    assert races[128]["present"]["config"] == "small"
    assert races[128]["ratio"] < 0.5
    assert table_file(project).read_bytes() == before


def test_a_table_for_other_library_versions_is_not_used_and_not_lost(project):
    tune(project)
    tuning = json.loads(table_file(project).read_text())
    tuning["tables"][0]["libraries"] = {"openblas": "0.0.1"}
    table_file(project).write_text(json.dumps(tuning))

    run = project("run", "--device", "cpu", "--samples", 5, "--format", "json", env=delays())
    assert [one["config"] for one in json.loads(run.stdout)["cases"]] == ["stock", "stock"]
    assert "other library versions" in run.stdout
    tune(project)
    assert tuning["tables"][0] in json.loads(table_file(project).read_text())["tables"]


def test_check_without_a_table_names_the_command(project):
    assert "opgate tune" in project("tune", "--check", "--device", "cpu", env=delays(), expect=2).stderr


def test_a_problem_too_large_for_the_device_is_skipped_and_alone_decides_nothing(project):
    write(project.folder, {"opgate.toml": suite(case("double", "tuned", "n = [64, 100_000_000_000]"))})
    races = tune(project)
    assert races[64]["best"] and races[100_000_000_000]["best"] is None
    tune(project, "--check", "--filter", "*n=100000000000", expect=3)


def test_a_choice_whose_implementation_is_gone_is_stale_and_replaced(project):
    tune(project)
    write(project.folder, {"kernels.py": KERNELS[: KERNELS.index("@opgate.setup")]})
    assert tune(project, "--check", expect=1)[128]["changed"]
    tune(project)
    assert "tiled" not in table_file(project).read_text()


def test_candidates_that_cannot_be_listed_fail(project):
    write(project.folder, {"kernels.py": KERNELS.replace('["small", "wrong"]', "lambda *_, **__: 1 / 0")})
    assert "ZeroDivisionError" in tune(project, expect=1)[64]["error"]
