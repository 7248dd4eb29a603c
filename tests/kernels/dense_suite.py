"""Suites of sums and products, written from case ids, and what their results say."""

import json
from pathlib import Path

NUMPY = Path(__file__).with_name("dense_numpy.py")
OPTIONS = ("offset", "layout", "routing")


def toml_table(settings):
    pairs = (
        f"{name} = {value if value.isdigit() else json.dumps(value)}" for name, value in settings.items()
    )
    return "{ " + ", ".join(pairs) + " }"


def case_table(case_id):
    op, impl, dtype, *rest = case_id.split("/")
    shape = dict(setting.split("=") for setting in ",".join(rest).split(","))
    inputs = shape.pop("inputs", "uniform")
    options = {name: shape.pop(name) for name in OPTIONS if name in shape}
    names = {"op": op, "impl": impl, "dtype": dtype, "inputs": inputs}
    lines = [f'{key} = "{name}"' for key, name in names.items()]
    return "\n".join(["[[case]]", *lines, f"shape = {toml_table(shape)}", f"options = {toml_table(options)}"])


def suite_text(case_ids, provider=None):
    providers = [f"[providers]\nmore = {json.dumps(str(provider))}"] if provider else []
    return "\n\n".join(["version = 1", *providers, *map(case_table, case_ids)]) + "\n"


def measure(opgate, case_ids, device="cpu", provider=None, expect=0):
    """The result of each case, by its id."""
    (opgate.folder / "opgate.toml").write_text(suite_text(case_ids, provider))
    result = opgate.json("run", "--device", device, "--samples", 5, expect=expect)
    cases = {case["id"]: case for case in result["cases"]}
    assert sorted(cases) == sorted(case_ids)
    return cases


def broken_limits(case):
    """Which of rel_l2, scaled and the probes, by name, a case does not keep to."""
    assert case["status"] == "ok", f"{case['id']}: {case.get('message')}"
    broken = {fault["kind"] for fault in case.get("faults", [])}
    for output in case["accuracy"]["outputs"]:
        errors = {"rel_l2": output["rel_l2"]["value"], "scaled": output.get("scaled", 0)}
        over = {name for name, limit in output["default_limits"].items() if errors[name] > limit}
        broken |= {output["probe"]} if over and output.get("probe") else over
    return broken


def failures(cases):
    return {case_id: broken for case_id, case in cases.items() if (broken := broken_limits(case))}
