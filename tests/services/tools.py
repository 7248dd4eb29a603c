"""The programs that ci/install-tools installs."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "bin"


def require_tool(name):
    """Skips the test where the program is missing, except in CI."""
    program = shutil.which(name, path=f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: run ci/install-tools")
    return program
