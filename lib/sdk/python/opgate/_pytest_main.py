"""Runs a project's tests with opgate's plugin, and starts pytest again where a test brings it down."""

import glob
import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time

from ._channel import Channel, Json
from ._errors import ProviderError

_NO_TESTS = 5  # pytest's exit status


def _arguments(request: Json) -> list[str] | None:
    """None where the head has added every path that is named, so that the base has no such test."""
    words = [path for word in shlex.split(request["arguments"]) for path in sorted(glob.glob(word)) or [word]]
    if not request["head_folder"]:
        return words
    in_head = [
        word for word in words if os.path.exists(os.path.join(request["head_folder"], word.split("::")[0]))
    ]
    added = [word for word in in_head if not os.path.exists(word.split("::")[0])]
    return None if added and added == in_head else [word for word in words if word not in added]


class _Pytest:
    """One process. After its tests it may stay, and answer opgate itself."""

    def __init__(self, request: Json, arguments: list[str]) -> None:
        self._folder = folder = tempfile.mkdtemp(prefix="pytest-", dir=os.path.dirname(sys.argv[2]))
        with open(f"{folder}/request.json", "w", encoding="utf-8") as file:
            json.dump({"timed": [], "done": []} | request | {"records": folder}, file)
        own = [
            "--maxfail=0",
            "--continue-on-collection-errors",
            "--color=no",
            "-o",
            f"cache_dir={folder}/cache",
        ]
        own += ["--basetemp", f"{folder}/tmp", *(["--collect-only"] if request["list_only"] else [])]
        if request.get("timed") and importlib.util.find_spec("xdist"):
            own.append("-n0")
        with open(f"{folder}/printed", "wb") as printed:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "pytest", "-p", "opgate._pytest_plugin", *arguments, *own],
                env=os.environ | {"OPGATE_TESTS_REQUEST": f"{folder}/request.json"},
                stdout=printed,
                stderr=subprocess.STDOUT,
                pass_fds=[request["channel"]],
            )

    def await_tests(self) -> list[Json]:
        while self.process.poll() is None and not os.path.exists(f"{self._folder}/stays"):
            time.sleep(0.01)
        events: list[Json] = []
        for name in sorted(glob.glob(os.path.join(self._folder, "*.jsonl"))):
            with open(name, encoding="utf-8") as lines:
                events += [json.loads(line) for line in lines if line.endswith("\n")]
        return events

    def ending(self) -> str:
        with open(f"{self._folder}/printed", encoding="utf-8", errors="replace") as printed:
            return _ending(self.process.returncode or 0, printed.read())


def _ending(status: int, printed: str) -> str:
    lines = printed.strip().splitlines()
    fatal = [i for i, line in enumerate(lines) if "Fatal Python error" in line]
    shown = lines[fatal[0] : fatal[0] + 5] if fatal else lines[-8:]
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"pytest {how}: " + "\n".join(shown)[-1500:]


def _case_of(event: Json) -> Json:
    case = {key: event[key] for key in ("id", "status", "message", "failed_at", "cost_s", "launches")}
    return case | ({"accuracy": {"outputs": event["outputs"]}} if event["status"] != "skipped" else {})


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


def _run_tests(request: Json, arguments: list[str] | None) -> tuple[Json, _Pytest | None]:
    """The answer, and the last process."""
    answer: Json = {"listed": [], "out_of_memory": [], "versions": {}}
    cases: dict[str, Json] = {}
    latest = None
    while arguments is not None:
        latest = _Pytest(request | {"done": list(cases)}, arguments)
        events = latest.await_tests()
        known = len(cases)
        wanted: set[str] | None = None
        for event in events:
            if event["event"] == "error":
                raise ProviderError(event["message"])
            if event["event"] == "listed":
                answer["listed"] = event["ids"]
            elif event["event"] == "wanted":
                wanted = set(event["ids"])
            elif event["event"] == "finished":
                answer["versions"] |= event["versions"]
                answer |= {"digest": event["digest"], "untraced": event["untraced"]}
            elif event["event"] == "collected" and event["failure"]:
                message = "it cannot be collected: " + event["failure"][-1500:]
                cases[event["id"]] = {"id": event["id"], "status": "crashed", "message": message}
            elif event["event"] == "end":
                cases[event["id"]] = _case_of(event)
                answer["out_of_memory"] += [event["id"]] if event.get("out_of_memory") else []
        cases |= _unfinished(events, request, latest.ending())
        if latest.process.returncode == _NO_TESTS or (wanted is not None and wanted <= cases.keys()):
            break
        if wanted is None or len(cases) == known:
            return {"failure": latest.ending()}, latest
        latest.process.kill()
    order = {test_id: place for place, test_id in enumerate(answer["listed"])}
    return answer | {"cases": sorted(cases.values(), key=lambda case: order.get(case["id"], -1))}, latest


def main(request: Json) -> None:
    channel = Channel()
    if importlib.util.find_spec("pytest") is None or importlib.util.find_spec("numpy") is None:
        channel.fail(f"{sys.executable} needs pytest and NumPy. Install them, or set `python` in the suite")
    request["channel"] = channel.descriptor
    arguments = _arguments(request)
    word, body = channel.receive()
    if word == "run-tests":
        try:
            answer, latest = _run_tests(request, arguments)
        except ProviderError as error:
            channel.fail(str(error))
        stays = latest is not None and latest.process.returncode is None
        channel.reply(answer)
        if latest is not None and stays:
            sys.exit(latest.process.wait())
        word, body = channel.receive()
    if tests := body.get("tests"):
        choice = {
            "chosen": [test["id"] for test in tests],
            "take_unlisted": False,
            "may_time": True,
            "timed": tests,
        }
        sys.exit(_Pytest(request | choice, arguments or []).process.wait())
    channel.reply({})
