"""Runs the examples in the pages on suites, baselines and audits."""

import json
import re
import shlex

import pytest
import tomllib
from conftest import ROOT
from e2e.audit_project import Project

SUITE = """[[case]]
op = "sum"
impl = "simd"
dtype = "f32"
shape = { n = 4096 }
checks = { speed = false, call_time = false }
"""


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page(name), re.M | re.S)
    assert found
    return found


def test_the_commands(opgate):
    project = Project(opgate)
    project.write("opgate.toml", SUITE)
    project.write("tests/test_sum.py", "ATOL = 1e-5\n")
    project.commit()
    project.git("tag", "v1.0")
    for block in blocks("baselines.md", "sh") + blocks("audits.md", "sh"):
        for line in block.splitlines():
            program, *arguments = shlex.split(line)
            assert program == "opgate"
            if "update" in arguments:
                arguments.append("--allow-disturbed")  # the machine that tests may be busy
            opgate(*arguments, env={"CUDA_VISIBLE_DEVICES": ""})


@pytest.mark.parametrize("name", ["suite.md", "audits.md", "tf32-example.md"])
def test_the_program_and_the_schema_take_the_suites(opgate, validate, name):
    project = Project(opgate)
    project.commit()
    for text in blocks(name, "toml"):
        validate(tomllib.loads(text), "suite")
        project.write("opgate.toml", text)
        opgate("audit", "--base", "HEAD")


def test_the_first_suite_gives_the_cases_and_the_error_that_the_page_says(opgate):
    [suite] = blocks("suite.md", "toml")
    (opgate.folder / "opgate.toml").write_text(suite)
    ids = [one["id"] for one in opgate.json("list", "--device", "cpu")["cases"]]
    assert len(ids) == 6
    assert f"six cases, the first of them `{ids[0]}`" in page("suite.md")
    (opgate.folder / "opgate.toml").write_text(suite.replace("tolerance", "tolerence"))
    assert [opgate("list", expect=2).stderr] == blocks("suite.md", "text")


def keys_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", {})
        for inner in schema.values():
            yield from keys_in(inner)


def test_every_key_is_explained():
    keys = set(keys_in(json.loads((ROOT / "schemas/suite.schema.json").read_text())))
    quoted = " ".join(re.findall(r"`([^`\n]+)`", page("suite.md")))
    assert len(keys) > 40
    assert keys - set(re.findall(r"\w+", quoted)) == set()
