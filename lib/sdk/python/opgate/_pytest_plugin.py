"""Runs inside pytest, and in each xdist worker. It writes one line of JSON for each thing that happens.

_pytest_main.py starts it, and reads the lines.
"""

import faulthandler
import json
import math
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from . import _autotuners, _checkout, _seeds, _test_timing
from ._channel import Channel
from ._errors import ProviderError
from ._stops import loaded_code
from ._test_comparisons import Comparison, Recorder
from ._test_errors import FLOORS
from ._test_launches import Tracer
from ._test_parameters import with_values
from ._test_source import places_of
from ._test_tolerances import TOLERANCE_NAME, read_approx

with open(os.environ["OPGATE_TESTS_REQUEST"], encoding="utf-8") as _file:
    _request = json.load(_file)
_tree, _base_finder = _checkout.enter()
_tracer = Tracer(_request["on_gpu"] and _request["allow_cupti"])
_recorder = Recorder(_tree, _tracer.paused)
_folder = os.getcwd()
_outcome: dict[str, Any] = {}
_items: dict[str, pytest.Item] = {}
_ids: dict[tuple[object, str], str] = {}
_repeats: Counter[str] = Counter()
_stderr = os.dup(2)


def _write(event: str, **fields: Any) -> None:
    with open(os.path.join(_request["records"], f"{os.getpid()}.jsonl"), "a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event} | fields) + "\n")


def _parameters_of(node: Any) -> dict[str, Any]:
    return getattr(getattr(node, "callspec", None), "params", {})


def _id_of(node: Any) -> str:
    """By the path from the suite, since pytest's own root may differ between the sides."""
    if (key := (node.path, node.nodeid)) not in _ids:
        _, separator, names = node.nodeid.partition("::")
        names = with_values(names, _parameters_of(node)).replace(_tree.top, ".")
        plain = f"pytest/{os.path.relpath(node.path, _folder)}{separator}{names}"
        _repeats[plain] += 1
        _ids[key] = plain if _repeats[plain] == 1 else f"{plain}#{_repeats[plain]}"
    return _ids[key]


def _name_of(test_id: str) -> str:
    """What a test keeps when it moves to another file or class."""
    path, bracket, parameters = test_id.partition("[")
    return path.rpartition("::")[2] + bracket + parameters


def _without_tolerances(item: pytest.Item) -> str:
    """So that a test keeps its inputs when a tolerance among its parameters is edited."""
    name = _name_of(_id_of(item))
    for parameter, value in _parameters_of(item).items():
        if isinstance(value, float) and TOLERANCE_NAME.search(parameter):
            name = re.sub(rf"(?<=[-[]){re.escape(str(value))}(?=[]-])", "", name)
    return name


def _is_wanted(test_id: str, chosen: set[str], others: set[str], names: tuple[set[str], set[str]]) -> bool:
    if test_id in chosen or test_id in others:
        return test_id in chosen
    name, (chosen_names, other_names) = _name_of(test_id), names
    if not _request["take_unlisted"] or name in chosen_names or name in other_names:
        return _request["is_base"] and name in chosen_names
    globs = (
        re.escape(glob).replace(r"\*", ".*").replace(r"\?", ".") for glob in _request["filters"] or ["*"]
    )
    return any(re.fullmatch(glob, test_id, re.DOTALL) for glob in globs)


def _as_output(name: str, comparison: Comparison) -> dict[str, Any]:
    sums, tolerance = comparison.sums, comparison.tolerance
    has_limit = bool({"rtol", "atol"} & tolerance.keys())
    norms = [math.sqrt(squares) for squares in sums.squares]
    output = {
        "output": name,
        "dtype": sums.narrower_dtype,
        "rel_l2": sums.rel_l2(),
        "max_abs": sums.max_abs,
        "elements": sums.elements,
        "floor": FLOORS.get(sums.narrower_dtype, 0),
        "default_limits": {"scaled": 1},
        "comparison": {
            "file": comparison.file,
            "line": comparison.line,
            "helper_file": comparison.helper_file,
            "dtypes": sums.dtypes,
            "tolerance": tolerance,
            "norms": norms,
            "prints": [p / norm if norm else 0 for p, norm in zip(sums.projections, norms, strict=True)],
            "zeros_pass": has_limit and sums.zeros_pass,
            "size": sums.elements,
            "non_finite": sums.elements - sums.finite,
            "ignored": comparison.ignored,
        },
    }
    # A helper may mean something else by its rtol and atol, so its own answer stands.
    if has_limit and (sums.scaled <= 1) == comparison.held:
        output["scaled"] = sums.scaled
    elif not comparison.held:
        output["scaled"] = math.inf
    return output


_autotuners.install(compile_each_shape=False)
_seeds.install()
_seeds.seed_all("")
_recorder.watch_libraries()
_approx_types = [type(pytest.approx(0)).__mro__[1]]
for _approx in _approx_types:
    _approx_types += _approx.__subclasses__()
    if "__eq__" in vars(_approx):
        _recorder.watch(_approx, "__eq__", read_approx)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    _seeds.seed_all("")  # for inputs that are drawn when a file is imported
    _write("start", id=_id_of(collector), time=time.time(), collecting=True)
    report = yield
    _write("collected", id=_id_of(collector), failure=report.longreprtext if report.failed else "")
    return report


@pytest.hookimpl(trylast=True)
def pytest_make_parametrize_id(val: object) -> str | None:
    """pytest may shorten a long path, and the base's is longer than the head's."""
    return val.replace(_tree.top, ".") if isinstance(val, str) and _tree.top in val else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for helper in _request["compare"]:
        try:
            _recorder.watch_named(helper)
        except ProviderError as error:
            if not _request["is_base"]:  # the change may be what adds it
                _write("error", message=str(error))
                pytest.exit(str(error))
    _items.update((_id_of(item), item) for item in items)
    _write("listed", ids=[_id_of(item) for item in items])
    chosen, others, done = (set(_request[key]) for key in ("chosen", "others", "done"))
    names = (set(map(_name_of, chosen)), set(map(_name_of, others)))
    items[:] = [i for i in items if _id_of(i) not in done and _is_wanted(_id_of(i), chosen, others, names)]
    _write("wanted", ids=[] if _request["list_only"] else [_id_of(item) for item in items])


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Generator[None, Any, Any]:
    """A fixture that tests share must not depend on which of them comes first, nor they on it."""
    if fixturedef.scope == "function":
        return (yield)
    with _seeds.apart(fixturedef.argname):
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    _recorder.watch_helpers()
    _recorder.start_test()
    _tracer.start_test()
    _outcome.update(status="ok", message="", failed_at=[])  # a rerun starts afresh
    # Before the fixtures, so that a seed which the project sets in one stands.
    _seeds.seed_all(f"{_without_tolerances(item)} {_outcome['seed']}")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, Any]:
    report = yield
    if hasattr(report, "wasxfail"):
        _outcome.update(
            status="skipped", message=f"it is expected to fail: {report.wasxfail}".removesuffix(": ")
        )
    elif report.skipped:
        _outcome.update(status="skipped", message=str(report.longrepr[2]).removeprefix("Skipped: "))
    elif report.failed and not _outcome["message"]:
        error = call.excinfo.value if call.excinfo else None
        by_comparison = isinstance(error, AssertionError | None) and _recorder.keep_failed()
        crash = getattr(report.longrepr, "reprcrash", None)
        message = (
            f"{crash.message} ({os.path.basename(crash.path)}:{crash.lineno})"
            if crash
            else report.longreprtext
        )
        message = re.sub("^assert ", "AssertionError: assert ", message)  # pytest leaves it out at times
        _outcome.update(status="ok" if by_comparison else "crashed", message=message[:2000])
        if error and not by_comparison:
            _outcome["failed_at"] = places_of(error, lambda file: _tree.place_of(file) is not None)
        _outcome["out_of_memory"] = "MemoryError" in type(error).__name__
    return report


def _add_seeds(item: pytest.Item, outputs: list[dict[str, Any]]) -> None:
    """Pools the errors of more seeds. A test that seeds itself repeats them, which is no further evidence."""
    pooled, first = _recorder.comparisons, dict(_outcome)
    seen = {(name, one.sums.error_2, *one.sums.squares) for name, one in pooled.items()}
    for seed in range(1, _request["seeds"] if not first["message"] else 0):
        _outcome["seed"] = seed
        runtestprotocol(item, log=False, nextitem=None)
        for name, one in _recorder.comparisons.items():
            if name in pooled and (key := (name, one.sums.error_2, *one.sums.squares)) not in seen:
                seen.add(key)
                pooled[name].sums.add(one.sums)
    for output in outputs:  # all else is of the test's own seed
        sums = pooled[output["output"]].sums
        output |= {"rel_l2": sums.rel_l2(), "elements": sums.elements}
    _outcome.update(first)


def _device_is_lost() -> bool:
    torch = sys.modules.get("torch")
    try:
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError as error:
        if _outcome["status"] != "crashed":
            _outcome.update(status="crashed", message=str(error))
        return True
    return False


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, Any]:
    start = time.time()
    _write("start", id=_id_of(item), time=start)
    _outcome.clear()
    _outcome.update(status="ok", message="", failed_at=[], seed=0)
    _recorder.start_test()
    faulthandler.dump_traceback_later(_request["timeout_s"], exit=True, file=_stderr)
    result = yield
    outputs = [_as_output(name, comparison) for name, comparison in _recorder.comparisons.items()]
    launches = [] if _device_is_lost() else _tracer.take()
    _add_seeds(item, outputs)
    lost = _device_is_lost()
    faulthandler.cancel_dump_traceback_later()
    cost_s = round(time.time() - start, 3)
    _write("end", id=_id_of(item), outputs=outputs, launches=launches, cost_s=cost_s, **_outcome)
    if lost:
        os._exit(1)  # every later test would fail in this process
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, Any, Any]:
    """Afterwards this process stays, so that timing a few tests does not take a second start."""
    is_alone = not session.config.pluginmanager.has_plugin("dsession") and not hasattr(
        session.config, "workerinput"
    )
    channel = Channel(_request["channel"]) if _request["may_time"] and is_alone else None
    if _request["timed"]:
        session.config.option.collectonly = True
    result = yield
    if channel:
        _write_ending(stays=True)
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.empty_cache()
        _recorder.is_on = False
        _outcome["seed"] = 0
        tests = _request["timed"] or channel.receive()[1].get("tests", [])
        _test_timing.serve(channel, tests, _items, _tracer)
    return result


def _write_ending(stays: bool) -> None:
    try:
        _write("finished", untraced=_tracer.refusal, **loaded_code(_tree, _base_finder))
    except ProviderError as error:
        _write("error", message=str(error))
    if stays:
        os.mkdir(os.path.join(_request["records"], "stays"))


def pytest_sessionfinish() -> None:
    if _recorder.is_on:
        _write_ending(stays=False)
