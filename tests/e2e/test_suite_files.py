"""Suites as people save them, and their schema."""

import jsonschema
import pytest
import tomllib

SUITE = """version = 1
name = "café"

[[case]]
op = "sum"
impl = "tuned"
dtype = ["FP32"]
shape = { n = [8, 1e3] }
speed = { threshold = "2%" }
"""


def ids(opgate, content):
    (opgate.folder / "opgate.toml").write_bytes(content)
    return [one["id"] for one in opgate.json("list", "--device", "cpu")["cases"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_and_line_ending(opgate, encoding):
    content = SUITE.replace("\n", "\r\n").encode(encoding)
    assert ids(opgate, content) == ["sum/tuned/f32/n=8", "sum/tuned/f32/n=1000"]


def test_the_schema_takes_the_projects_own_suites(opgate, validate):
    folders = ("kernels", "examples", "lib/scaffold/templates")
    files = [path for folder in folders for path in (opgate.root / folder).glob("*/opgate.toml")]
    assert files
    for text in [SUITE, *(path.read_text() for path in [opgate.root / "opgate.toml", *files])]:
        validate(tomllib.loads(text), "suite")


@pytest.mark.parametrize(
    "mistake",
    [
        "tolerence = {}",
        "tolerance = { rel = 1 }",
        "skip = true",
        "checks = { all = false }",
        "timeout = 0",
        "memory.threshold = 5",
    ],
)
def test_the_schema_and_the_program_refuse_alike(opgate, validate, mistake):
    (opgate.folder / "opgate.toml").write_text(SUITE + mistake)
    assert "opgate.toml:10:" in opgate("list", expect=2).stderr
    with pytest.raises(jsonschema.ValidationError):
        validate(tomllib.loads(SUITE + mistake), "suite")


def test_list_says_that_a_suite_is_empty(opgate):
    (opgate.folder / "opgate.toml").write_text("")
    assert "no [[case]] for the device cpu" in opgate("list", "--device", "cpu").stderr
