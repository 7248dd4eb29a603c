"""A folder of lib/ may include only the folders that its CMakeLists.txt names."""

import subprocess
from pathlib import Path

import pytest

TARGETS = Path(__file__).parents[2] / "cmake" / "Targets.cmake"


def build(top: Path, include: str) -> subprocess.CompletedProcess[str]:
    """Builds the folders low, middle and high, each on the one before. Middle has this include."""
    (top / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(layers CXX)\n"
        f"include({TARGETS})\nopgate_add_subdirectories(lib)\n"
    )
    for name, links in {"low": "", "middle": "opgate_low", "high": "opgate_middle"}.items():
        folder = top / "lib" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "CMakeLists.txt").write_text(f"opgate_library({name} PUBLIC {links})\n")
        (folder / "api.h").write_text("")
        (folder / "code.cpp").write_text(f"#include {include}\n" if name == "middle" else "")
    subprocess.run(["cmake", "-G", "Ninja", "-B", "build"], cwd=top, check=True, capture_output=True)
    return subprocess.run(["cmake", "--build", "build"], cwd=top, capture_output=True, text=True)


@pytest.mark.parametrize("include", ['"high/api.h"', "<high/api.h>", '"../high/api.h"'])
def test_an_include_against_the_flow_fails_the_build(tmp_path: Path, include: str) -> None:
    assert build(tmp_path, '"low/api.h"').returncode == 0
    done = build(tmp_path, include)
    assert done.returncode != 0
    assert "does not name opgate_high" in " ".join(done.stdout.split())
