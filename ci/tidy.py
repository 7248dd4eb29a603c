#!/usr/bin/env python3
"""Runs clang-tidy on the C and C++ units of a configured build: all of them, or those of the folders given.

A folder compiles as one unit, and is linted as one, which is ten times faster than a file at a time.
CUDA files are left to nvcc, with warnings as errors: clang-tidy cannot read the headers of CUDA 13.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPGATE_BUILD_DIR", ROOT / "build")).resolve()


def units(folders: list[str]) -> list[str]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    prefixes = tuple(f"{top / folder}/" for folder in folders for top in (ROOT, BUILD))
    files = {entry["file"] for entry in entries if not entry["file"].endswith(".cu")}
    return sorted(file for file in files if not folders or file.startswith(prefixes))


def is_clean(unit: str) -> bool:
    program = shutil.which("clang-tidy-19") or "clang-tidy"
    command = [program, "--quiet", f"-p={BUILD}", f"--config-file={ROOT / '.clang-tidy'}", unit]
    # The compiler has had its say already, and some of its flags mean nothing to clang.
    done = subprocess.run([*command, "--extra-arg=-w"], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    chosen = units(sys.argv[1:])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(is_clean, chosen))
    print(f"clang-tidy: {clean} of {len(chosen)} units are clean")
    return 0 if chosen and clean == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
