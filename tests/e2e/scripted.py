"""Projects whose kernels follow a script. tests/scripted/provider.cpp has the steps."""

import json
import shutil
import time
import uuid
from pathlib import Path

from conftest import BUILD

LIBRARY = BUILD / "tests/scripted/libscripted.so"
BUILD_COMMAND = f"mkdir -p build && cp {LIBRARY} kernels.txt build/"
UNTIMED = "checks = { speed = false }"  # so that a busy machine cannot change a verdict


def case_id(name):
    return f"vector_add/{name}/f32/n=1000"


def write_sources(folder, kernels, settings=None, build=BUILD_COMMAND, top=""):
    """`kernels` gives each implementation's steps, and `settings` the lines of its case or of all cases."""
    text = f"version = 1\nbuild = {json.dumps(build)}\n{top}\n[providers]\nmine = 'build/libscripted.so'\n"
    for name in [name for name in kernels if name != "loading"]:
        own = settings if isinstance(settings, str) else (settings or {}).get(name, UNTIMED)
        text += (
            f"[[case]]\nop = 'vector_add'\nimpl = '{name}'\ndtype = 'f32'\nshape = {{ n = 1000 }}\n{own}\n"
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "opgate.toml").write_text(text)
    (folder / "kernels.txt").write_text("".join(f"{name} {steps}\n" for name, steps in kernels.items()))


def project(folder, kernels, settings=None, **options):
    """A checkout that is built."""
    write_sources(folder, kernels, settings, **options)
    (folder / "build").mkdir(exist_ok=True)
    for file in (folder / "kernels.txt", LIBRARY):
        shutil.copy(file, folder / "build")
    return folder


def record_baseline(opgate, **options):
    opgate(
        "baseline", "update", "--device", "cpu", "--runs", 1, "--samples", 5, "--allow-disturbed", **options
    )
    (file,) = (options.get("cwd", opgate.folder) / "baselines").iterdir()
    return file


def findings(verdict):
    """The kinds of findings, by implementation."""
    kinds = {}
    for finding in verdict["findings"]:
        if finding.get("case"):
            kinds.setdefault(finding["case"].split("/")[1], set()).add(finding["kind"])
    return kinds


def message(verdict, name, kind):
    return next(
        f["message"] for f in verdict["findings"] if (f.get("case"), f["kind"]) == (case_id(name), kind)
    )


def by_name(document):
    return {case["id"].split("/")[1]: case for case in document["cases"]}


def read_json(path):
    return json.loads(path.read_text())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return value


def logged_process(file):
    """Waits for a kernel's `log` step, and gives the process that it ran in."""
    return int(wait_until(lambda: file.exists() and file.read_text().split())[0])


class Family:
    """All that one run of opgate starts, found by a variable that they inherit."""

    def __init__(self):
        self.mark = uuid.uuid4().hex
        self.env = {"TEST_FAMILY": self.mark}

    def members(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (process / "environ").read_bytes():
                    found.append(int(process.name))
            except OSError:
                continue  # it has ended, or is another user's
        return found

    def assert_gone(self):
        wait_until(lambda: not self.members(), 10)
