"""Runs the examples in the pages on providers.

A code block whose first line is a comment with a file name is that file. Each section with such blocks is a
project. One that has no suite takes that of the section before it.
"""

import os
import re
import subprocess

import pytest
from conftest import ROOT
from e2e.providers import Run, compile_provider, write

NAMED_BLOCK = re.compile(r"^```\w+\n(?:#|//|/\*) (\S+\.\w+)(?: \*/)?\n(.*?)^```", re.M | re.S)


def projects(page):
    files = {}
    for section in (ROOT / "docs" / page).read_text().split("\n## "):
        if blocks := dict(NAMED_BLOCK.findall(section)):
            files = {name: text for name, text in files.items() if name == "opgate.toml"} | blocks
            marks = [] if "kernels.py" in files else [pytest.mark.slow]
            yield pytest.param(files, id=f"{page}: {section.splitlines()[0].lstrip('# ')}", marks=marks)


@pytest.mark.parametrize(
    "files", [*projects("python.md"), *projects("python-operators.md"), *projects("cpp.md")]
)
def test_the_example_passes(opgate, files):
    write(opgate.folder, files)
    if "CMakeLists.txt" in files:
        build = re.search(r'^build = "(.*)"', files["opgate.toml"], re.M)
        env = opgate.env | {"opgate_ROOT": str(opgate.build)}
        subprocess.run(build[1], shell=True, cwd=opgate.folder, env=env, check=True)
    elif "kernels.cpp" in files:
        (opgate.folder / "build").mkdir()
        compile_provider(opgate, "kernels.cpp", output="build/libmine.so")
    assert {one["status"] for one in Run(opgate).cases} == {"ok"}


def test_the_worked_example_quotes_its_file():
    quoted = (ROOT / "docs/python-operators.md").read_text().rpartition("```python\n")[2].partition("```")[0]
    assert "LigerRMSNormFunction" in quoted
    assert quoted in (ROOT / "examples/liger/gate.py").read_text()


def test_the_first_run_word_for_word(opgate):
    start, spoil = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/first-run.md").read_text(), re.M | re.S)
    folders = [opgate.program.parent, opgate.env["PATH"]]
    options = {
        "env": opgate.env | {"PATH": os.pathsep.join(map(str, folders))},
        "capture_output": True,
        "text": True,
    }
    first = subprocess.run(["sh", "-ec", start], cwd=opgate.folder, **options)
    # On a busy machine, unchanged code may be slower than its stored baseline.
    assert first.returncode in (0, 3) or "slower" in first.stdout, first.stdout + first.stderr
    assert "softmax/mine/f32" in first.stdout
    second = subprocess.run(["sh", "-ec", spoil], cwd=opgate.folder / "gate", **options)
    assert second.returncode == 1 and "non-finite" in second.stdout and "--filter" in second.stdout
