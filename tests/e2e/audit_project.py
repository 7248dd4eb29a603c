"""A project in a real git repository, with made-up baselines, for audits that run no kernel."""

import json

CASE = "sum/mine/f32/n=1000"
SUITE = """version = 1

[[case]]
op = "sum"
impl = "mine"
dtype = "f32"
shape = { n = 1000 }
tolerance = { rel_l2 = 1e-5 }
"""


def accept(finding, up_to=None, cases="sum/*", reason="Worth it."):
    size = "" if up_to is None else f"up_to = {up_to}\n"
    return f'\n[[accept]]\ncases = "{cases}"\nfinding = "{finding}"\n{size}reason = "{reason}"\n'


def measured(case=CASE, time_ns=1e6, error=1e-7, output=None, **fields):
    checked = {
        "output": "out",
        "dtype": "f32",
        "rel_l2": {"value": error},
        "scaled": 0.1,
        "max_abs": 0,
        "elements": 1000,
        "floor": 3e-7,
        "default_limits": {"rel_l2": 2e-6, "scaled": 1},
        "input_scale": 5.8,
        "reference_print": 0.5,
        "reference_norm": 100,
        "bound_norm": 0.4,
    }
    return {
        "id": case,
        "status": "ok",
        "time_ns": {"value": time_ns},
        "accuracy": {"seeds": 2, "outputs": [checked | (output or {})]},
        "runs": [{"run": run, "blocks_ns": [[time_ns] * 3] * 4} for run in range(3)],
    } | fields


def result(*cases, kind="cpu", model="Box", **environment):
    device = {"kind": kind, "model": model}
    return {
        "schema_version": 1,
        "id": "made-up",
        "date": "2026-01-01T00:00:00Z",
        "harness": "opgate 1.0.0",
        "complete": True,
        "environment": {"device": device, "timer": "host"} | environment,
        "cases": list(cases),
    }


class Project:
    def __init__(self, opgate):
        self.opgate = opgate
        self.folder = opgate.folder
        self.git = opgate.git
        self.git("init", "-q", "-b", "main")

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def edit(self, old, new, path="opgate.toml"):
        text = (self.folder / path).read_text()
        assert old in text
        self.write(path, text.replace(old, new))

    def append(self, text):
        self.write("opgate.toml", (self.folder / "opgate.toml").read_text() + text)

    def baseline(self, *cases, **environment):
        self.write("baselines/box.json", result(*cases, **environment))

    def commit(self, message="Change", *options):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *options)
        return self.git("rev-parse", "HEAD")

    def audit(self, *flags, base="HEAD", **options):
        """The findings, whose failing ones must agree with the exit status."""
        flags = (*(("--base", base) if base else ()), *flags, "--format", "json")
        done = self.opgate("audit", *flags, expect=(0, 1), **options)
        verdict = json.loads(done.stdout)
        assert verdict["verdict"] == ("fail" if done.returncode else "pass")
        assert bool(failing(verdict["findings"])) == bool(done.returncode)
        return verdict["findings"]


def failing(findings):
    notices = {"unused-accept", "new", "faster", "kernel-changed", "environment-changed", "more-accurate"}
    charged = [one for one in findings if not one["accepted"] and not one.get("environmental")]
    return sorted({one["kind"] for one in charged} - notices)


def started(opgate, suite=SUITE):
    project = Project(opgate)
    project.write("opgate.toml", suite)
    project.baseline(measured())
    project.commit("Start")
    return project
