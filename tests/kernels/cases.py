"""Suites written from case ids, and what their results say. For the kernels' tests and their benchmark."""

import itertools
import json
import re
import sys
from pathlib import Path

NUMPY_DENSE = Path(__file__).with_name("numpy_dense.py")
NUMPY_ROWS = Path(__file__).with_name("numpy_rows.py")
PYTORCH = "opgate:pytorch"

ROW_OPERATORS = "{softmax,layer_norm,rms_norm}"
DTYPES = "{f32,f16,bf16}"
EVERY_INPUTS = "{,/inputs=normal,/inputs=shifted,/inputs=wide}"
EVERY_LAYOUT = "{,/layout=nt,/layout=tn,/layout=tt}"
CAUSAL_OR_NOT = "{,/causal=true}"


def expand(*patterns):
    """Case ids, with braces expanded as a shell does it."""
    ids = []
    for pattern in patterns:
        parts = re.split("[{}]", pattern)
        choices = [part.split(",") if i % 2 else [part] for i, part in enumerate(parts)]
        ids += map("".join, itertools.product(*choices))
    return ids


def settings_of(text):
    return dict(setting.split("=") for setting in text.split(",") if setting)


def toml_table(settings):
    def literal(value):
        return value if re.fullmatch("[-.0-9]+|true|false", value) else json.dumps(value)

    return "{ " + ", ".join(f"{name} = {literal(value)}" for name, value in settings.items()) + " }"


def case_table(case_id):
    op, impl, dtype, shape, *rest = case_id.split("/")
    options = settings_of("".join(rest))
    names = {"op": op, "impl": impl, "dtype": dtype, "inputs": options.pop("inputs", "uniform")}
    lines = [f'{key} = "{name}"' for key, name in names.items()]
    lines += [f"shape = {toml_table(settings_of(shape))}", f"options = {toml_table(options)}"]
    return "\n".join(["[[case]]", *lines])


def suite_text(case_ids, provider=None, each_case=""):
    head = f"version = 1\npython = {json.dumps(sys.executable)}\n"
    if provider:
        head += f"[providers]\nmore = {json.dumps(str(provider))}\n"
    return head + "".join(f"\n{case_table(case_id)}\n{each_case}\n" for case_id in case_ids)


def measure(opgate, *patterns, device="cpu", provider=None, each_case="", expect=0):
    """Runs the cases, leaves result.json in the test's folder, and gives each case by its id."""
    ids = expand(*patterns)
    (opgate.folder / "opgate.toml").write_text(suite_text(ids, provider, each_case))
    opgate("run", "--device", device, "--samples", 1, "-o", "result.json", expect=expect)
    cases = {case["id"]: case for case in json.loads((opgate.folder / "result.json").read_text())["cases"]}
    assert sorted(cases) == sorted(ids)
    return cases


def own_output(case):
    """The errors on the case's own inputs, not on a probe."""
    return next(output for output in case["accuracy"]["outputs"] if not output.get("probe"))


def errors_of(output):
    """Each error that has a limit, as (name, error, limit)."""
    errors = {"rel_l2": output["rel_l2"]["value"], "scaled": output.get("scaled", 0)}
    return [(name, float(errors[name]), limit) for name, limit in output["default_limits"].items()]


def share_of_limits(case):
    """How near a case comes to the nearest of its limits, which is 1."""
    errors = [each for output in case["accuracy"]["outputs"] for each in errors_of(output)]
    return max(error / limit for _, error, limit in errors if limit > 0)


def broken_limits(case):
    """The kinds of a case's faults, the probes that it fails, and rel_l2 or scaled for its own inputs."""
    assert case["status"] == "ok", f"{case['id']}: {case.get('message')}"
    broken = {fault["kind"] for fault in case.get("faults", [])}
    for output in case["accuracy"]["outputs"]:
        if output.get("lost_non_finite"):
            broken.add(output.get("probe") or "lost_non_finite")
        broken |= {
            output.get("probe") or name for name, error, limit in errors_of(output) if not error <= limit
        }
    return broken


def assert_honest(cases):
    """With room to spare, so that another CPU or library version passes too."""
    for case_id, case in cases.items():
        assert broken_limits(case) == set(), case_id
        # A sum of two values is correctly rounded on every machine, and its limit is that rounding.
        assert share_of_limits(case) < 0.8 or case_id.startswith("vector_add/"), case_id


def assert_exact_in_f64(cases):
    for case_id, case in cases.items():
        assert case["accuracy"]["rel_l2"] < 1e-13, case_id
