"""What version 1 wrote, and what its users wrote, opens whole. Never edit the files in v1/."""

import json
import shutil

import pytest
from conftest import BUILD, ROOT

KEPT = ROOT / "tests/compat/v1"


def kept(name):
    return json.loads((KEPT / name).read_text())


def assert_holds(now, then, place=""):
    """A later release may add fields, and nothing else."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place}/{key} is lost"
            assert_holds(now[key], value, f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{place}/{index}")
    else:
        assert now == then, place


@pytest.fixture
def project(opgate):
    shutil.copytree(KEPT, opgate.folder, dirs_exist_ok=True)
    shutil.copy(BUILD / "tests/compat/libcompat_v1.so", opgate.folder / "libnative.so")
    return opgate


@pytest.mark.parametrize("file", ["result.json", "baselines/amd-epyc.json"])
def test_a_result_and_a_baseline(opgate, validate, file):
    validate(kept(file), "result")
    opgate("import", KEPT / file)
    assert_holds(opgate.json("history", "show", "latest"), kept(file))


def test_a_verdict(project, validate):
    validate(kept("verdict.json"), "verdict")
    assert_holds(project.json("post", "verdict.json"), kept("verdict.json"))


def test_a_suite(project):
    assert_holds(project.json("list", "--device", "cpu"), kept("answers/list.json"))


def test_providers_give_the_errors_that_they_gave(project):
    now, then = project.json("run", "--device", "cpu", "--samples", 5), kept("baselines/amd-epyc.json")
    for case, stored in zip(now["cases"], then["cases"], strict=True):
        assert (case["id"], case["status"]) == (stored["id"], stored["status"])
        if not case["id"].startswith("sum/"):  # whose order of summation is opgate's own business
            assert case["accuracy"]["rel_l2"] == stored["accuracy"]["rel_l2"]


def test_a_tuning_table(project, validate):
    table = kept("tuning/amd-epyc.json")
    validate(table, "tuning")
    shutil.rmtree(project.folder / "tuning")
    tune = ("tune", "--device", "cpu", "--filter", "*/tuned/*")
    project(*tune)
    (file,) = (project.folder / "tuning").iterdir()
    # It becomes this machine's, for other libraries, so that `tune` writes it back beside a new one.
    table["tables"][0]["libraries"]["gone"] = "1"
    file.write_text(json.dumps(table | {"device": json.loads(file.read_text())["device"]}))
    project(*tune)
    old, _ = sorted(json.loads(file.read_text())["tables"], key=lambda one: "gone" not in one["libraries"])
    assert_holds(old, table["tables"][0])


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_database_and_its_result_files(project, rebuilt):
    if rebuilt:
        project("history", "rebuild", "--db", "history.db")
    for view in ("runs", "measurements", "findings", "environments"):
        then = kept(f"answers/{view}.json")["rows"]
        now = project.json("history", "sql", f"SELECT * FROM {view}", "--db", "history.db")["rows"]
        assert then and len(now) == len(then)
        assert all(any(row.items() <= other.items() for other in now) for row in then)
    latest = project.json("history", "show", "latest", "--db", "history.db")
    assert latest["id"] == kept("verdict.json")["head"]["id"]
