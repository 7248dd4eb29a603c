"""Runs a project's tests with opgate's plugin, and starts pytest again where a test brings it down.

python -m opgate._pytest_main REQUEST.json ANSWER.json
"""

import glob
import importlib.util
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from typing import Any

Json = dict[str, Any]
_NO_TESTS = 5  # pytest's exit status


def _arguments(request: Json) -> list[str] | None:
    """None where the head has added every path that is named, so that the base has no such test."""
    typed = shlex.split(request["arguments"])
    if request["head_folder"]:  # an absolute path into the head stands for the same place in the base
        head_top = re.escape(os.environ["OPGATE_OTHER_CHECKOUT"])
        typed = [
            re.sub(f"{head_top}(?=/|$)", lambda _: os.environ["OPGATE_CHECKOUT"], word) for word in typed
        ]
    words = [path for word in typed for path in sorted(glob.glob(word)) or [word]]
    if not request["head_folder"]:
        return words
    in_head = [
        word for word in words if os.path.exists(os.path.join(request["head_folder"], word.split("::")[0]))
    ]
    added = [word for word in in_head if not os.path.exists(word.split("::")[0])]
    return None if added and added == in_head else [word for word in words if word not in added]


def _run_pytest(request: Json, arguments: list[str]) -> tuple[list[Json], int, str]:
    with tempfile.TemporaryDirectory(prefix="opgate-tests-") as folder:
        file = os.path.join(folder, "request.json")
        with open(file, "w", encoding="utf-8") as opened:
            json.dump(request | {"records": folder}, opened)
        own = [
            "--maxfail=0",
            "--continue-on-collection-errors",
            "--color=no",
            "-o",
            f"cache_dir={folder}/cache",
        ]
        own += ["--basetemp", f"{folder}/tmp", *(["--collect-only"] if request["list_only"] else [])]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "opgate._pytest_plugin", *arguments, *own],
            env=os.environ | {"OPGATE_TESTS_REQUEST": file},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        events: list[Json] = []
        for name in sorted(glob.glob(os.path.join(folder, "*.jsonl"))):
            with open(name, encoding="utf-8") as lines:
                written = [json.loads(line) for line in lines if line.endswith("\n")]
            events += written
    return events, done.returncode, done.stdout


def _ending(status: int, printed: str) -> str:
    lines = printed.strip().splitlines()
    fatal = [i for i, line in enumerate(lines) if "Fatal Python error" in line]
    shown = lines[fatal[0] : fatal[0] + 5] if fatal else lines[-8:]
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"pytest {how}: " + "\n".join(shown)[-1500:]


def _case_of(event: Json) -> Json:
    case = {key: event[key] for key in ("id", "status", "message", "cost_s")}
    return case | ({"accuracy": {"outputs": event["outputs"]}} if event["status"] == "ok" else {})


def _unfinished(events: list[Json], request: Json, ending: str) -> dict[str, Json]:
    """The tests, and the innermost file being collected, that a process did not survive."""
    ended = {event["id"] for event in events if event["event"] in ("end", "collected")}
    cases = {}
    for event in events:
        if event["event"] == "start" and event["id"] not in ended:
            late = time.time() - event["time"] >= request["timeout_s"] and not event.get("collecting")
            message = (
                f"it took more than the timeout of {request['timeout_s']:g} s"
                if late
                else f"it brought its process down: {ending}"
            )
            cases[event["id"]] = {
                "id": event["id"],
                "status": "timed-out" if late else "crashed",
                "message": message,
            }
    return cases


def run(request: Json) -> Json:
    answer: Json = {"listed": [], "out_of_memory": []}
    cases: dict[str, Json] = {}
    if importlib.util.find_spec("pytest") is None or importlib.util.find_spec("numpy") is None:
        return {
            "error": f"{sys.executable} needs pytest and NumPy. Install them, or set `python` in the suite"
        }
    arguments = _arguments(request)
    while arguments is not None:
        events, status, printed = _run_pytest(request | {"done": list(cases)}, arguments)
        known = len(cases)
        wanted: set[str] | None = None
        for event in events:
            if event["event"] == "error":
                return {"error": event["message"]}
            if event["event"] == "listed":
                answer["listed"] = event["ids"]
            elif event["event"] == "wanted":
                wanted = set(event["ids"])
            elif event["event"] == "finished":
                answer |= {
                    "versions": answer.get("versions", {}) | event["versions"],
                    "digest": event["digest"],
                }
            elif event["event"] == "collected" and event["failure"]:
                message = "it cannot be collected: " + event["failure"][-1500:]
                cases[event["id"]] = {"id": event["id"], "status": "crashed", "message": message}
            elif event["event"] == "end":
                cases[event["id"]] = _case_of(event)
                answer["out_of_memory"] += [event["id"]] if event.get("out_of_memory") else []
        cases |= _unfinished(events, request, _ending(status, printed))
        if status == _NO_TESTS or (wanted is not None and wanted <= cases.keys()):
            break
        if wanted is None or len(cases) == known:
            return {"failure": _ending(status, printed)}
    order = {test_id: place for place, test_id in enumerate(answer["listed"])}
    return answer | {"cases": sorted(cases.values(), key=lambda case: order.get(case["id"], -1))}


def _spelt_for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spelt_for_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelt_for_json(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as _request, open(sys.argv[2], "w", encoding="utf-8") as _answer:
        json.dump(_spelt_for_json(run(json.load(_request))), _answer)
