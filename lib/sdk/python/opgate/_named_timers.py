"""A project's own timers, named with --timer.

What such a function returns cannot be known, so it runs as it is, with the device to itself. It shows how it
calls what it was handed, and opgate then times each different call.
"""

import ast
import dataclasses
import enum
import functools
import inspect
import numbers
import re
import sys
from collections import Counter
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ._errors import ProviderError
from ._imports import when_imported
from ._sketches import is_array, signature_of
from ._timed_calls import TimedCall
from ._timer_session import TimerSession

_HOOK = "__opgate_timer__"
_MOST_SINGLE_CALLS = 16
_HOOK_NAME = re.compile(
    "set_?up|prepare|reset|tear_?down|sync|hook|callback|flush|clear|clock|^timer$|^self$"
)


class _Calls:
    """The calls that a timer makes of what it was handed, by what tells them apart."""

    def __init__(self) -> None:
        self.is_inside = False
        self._first: dict[object, Callable[[], Any]] = {}
        self._counts: Counter[object] = Counter()

    def note(self, call: "functools.partial[Any]") -> None:
        key = id(call.func), _kind_of(call.args), _kind_of(call.keywords)
        self._first.setdefault(key, call)
        self._counts[key] += 1

    def take(self) -> list[Callable[[], Any]]:
        """Many calls that never repeat are one benchmark whose argument is a counter."""
        calls, repeated = (
            list(self._first.values()),
            [self._first[k] for k, n in self._counts.items() if n > 1],
        )
        self._first, self._counts = {}, Counter()
        return calls if len(calls) <= _MOST_SINGLE_CALLS else repeated or calls[:1]


def _kind_of(value: Any) -> object:
    if is_array(value):
        return signature_of(value)
    if isinstance(value, tuple | list):
        return tuple(map(_kind_of, value))
    if isinstance(value, dict):
        return tuple((str(key), _kind_of(item)) for key, item in value.items())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return tuple(_kind_of(getattr(value, field.name)) for field in dataclasses.fields(value))
    is_plain = isinstance(value, numbers.Number | str | enum.Enum | type)
    return repr(value) if is_plain or type(value).__name__.lower().endswith("dtype") else type(value)


class _Probe:
    """Passes for the function, and notes its calls."""

    def __init__(self, function: Callable[..., Any], calls: _Calls) -> None:
        self.__wrapped__, self._calls = function, calls

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        def plain(value: Any) -> Any:
            return value.__wrapped__ if isinstance(value, _Probe) else value

        call = functools.partial(
            self.__wrapped__,
            *map(plain, arguments),
            **{name: plain(value) for name, value in keywords.items()},
        )
        if self._calls.is_inside:
            return call()
        self._calls.note(call)
        self._calls.is_inside = True
        try:
            return call()
        finally:
            self._calls.is_inside = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


def _is_function(value: Any) -> bool:
    return inspect.isroutine(value) or isinstance(value, functools.partial)


def _with_probes(
    timer: Callable[..., Any], given: dict[int | str, Any], calls: _Calls
) -> dict[int | str, Any]:
    """The arguments that hold something to time, with probes in its place. Plain functions come first."""
    code = getattr(inspect.unwrap(timer), "__code__", None)
    names: dict[int | str, str] = dict(enumerate(code.co_varnames[: code.co_argcount])) if code else {}
    free = {key: value for key, value in given.items() if not _HOOK_NAME.search(names.get(key, str(key)))}
    for is_timed in (_is_function, lambda value: callable(value) and not isinstance(value, type)):
        probes: dict[int | str, Any] = {}
        for key, value in free.items():
            if is_timed(value):
                probes[key] = _Probe(value, calls)
            elif type(value) is dict and value and all(map(is_timed, value.values())):
                probes[key] = {name: _Probe(function, calls) for name, function in value.items()}
            elif type(value) in (list, tuple) and value and all(map(is_timed, value)):
                probes[key] = type(value)(_Probe(function, calls) for function in value)
        if probes:
            return probes
    return {}


class NamedTimers:
    def __init__(self, session: TimerSession, names: list[str]) -> None:
        self.found: set[str] = set()
        self._session, self._names = session, names
        for name in names:
            parts = name.split(".")
            for length in range(1, len(parts)):
                when_imported(
                    ".".join(parts[:length]), functools.partial(self._resolve, name, parts[length:])
                )

    def watch_script(self, script: ast.Module, module_names: set[str], scope: dict[str, Any]) -> None:
        """For the timers that the script itself defines."""
        scope[_HOOK] = self._watch
        for name in self._names:
            module, _, function = name.rpartition(".")
            for place, node in reversed(list(enumerate(script.body))):
                if isinstance(node, ast.FunctionDef) and node.name == function and module in module_names:
                    script.body.insert(place + 1, ast.parse(f"{function} = {_HOOK}({function})").body[0])
                    self.found.add(name)

    def _resolve(self, name: str, attributes: list[str], module: ModuleType) -> None:
        owner: Any = module
        for attribute in attributes[:-1]:
            owner = vars(owner).get(attribute) if hasattr(owner, "__dict__") else None
        timer = inspect.getattr_static(owner, attributes[-1], None)
        if isinstance(timer, staticmethod | classmethod):
            setattr(owner, attributes[-1], type(timer)(self._watch(timer.__func__)))
        elif callable(timer):
            watched = self._watch(timer)
            setattr(owner, attributes[-1], watched)
            for other in list(sys.modules.values()):  # where it was imported by name
                scope = vars(other) if isinstance(other, ModuleType) else {}
                scope.update({key: watched for key, value in list(scope.items()) if value is timer})
        else:
            return
        self.found.add(name)

    def _watch(self, timer: Callable[..., Any]) -> Callable[..., Any]:
        if getattr(timer, "is_stand_in", False):
            return timer

        @functools.wraps(timer)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            given: dict[int | str, Any] = dict(enumerate(arguments)) | dict(keywords.items())
            if not self._session.stands_in():
                return timer(*arguments, **keywords)
            calls = _Calls()
            if probes := _with_probes(timer, given, calls):
                given |= probes
                positional = [given.pop(place) for place in range(len(arguments))]
                return self._run(
                    calls, timer, *positional, **{str(name): value for name, value in given.items()}
                )
            result = timer(*arguments, **keywords)
            if not callable(result):
                raise ProviderError(
                    f"the timer '{getattr(timer, '__name__', timer)}' was handed no function, so what "
                    "it times cannot be checked. Hand it one, or run the script as a command."
                )
            return self._watch(result)  # it was given a decorator's settings, as in @perftest(iterations=10)

        watched.is_stand_in = True  # type: ignore[attr-defined]
        return watched

    def _run(self, calls: _Calls, timer: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        session = self._session
        if not session.stands_in():
            return timer(*arguments, **keywords)
        TimedCall(session.request, timer).wait()
        session.stops.wait_for_turn()
        calls.take()
        with session.timing():
            result = timer(*arguments, **keywords)
        made = calls.take()
        for call in made:
            name = session.start_name()
            session.measure(TimedCall(session.request, call), name, name.add_function(call), figure=False)
        if made or not inspect.isroutine(result):
            return result

        @functools.wraps(result)  # the timer was a decorator, and this does the timing
        def decorated(*later_arguments: Any, **later_keywords: Any) -> Any:
            return self._run(calls, result, *later_arguments, **later_keywords)

        return decorated
