"""Wraps the comparisons that tests call, and records each pair of values once."""

import functools
import inspect
import os
import pkgutil
import re
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from types import FrameType, ModuleType
from typing import Any

from ._checkout import Tree
from ._errors import ProviderError
from ._imports import when_imported
from ._test_errors import Sums, numeric_parts, sums_of
from ._test_source import expression_at, helper_can_fail, is_ignored_at
from ._test_tolerances import (
    HELPER_NAME,
    LIBRARY_COMPARISONS,
    Compared,
    Reader,
    Tolerance,
    helper_reader,
)

_MOST_REPEATS = 32  # of one expression in one test; later ones are pooled
_UNRELATED = 0.5  # as rel_l2
_TEST_FILE = re.compile("test|(^|/)(util|helper|common)[^/]*$", re.IGNORECASE)


@dataclass
class Comparison:
    file: str
    line: int
    tolerance: Tolerance
    sums: Sums
    held: bool
    ignored: bool
    helper_file: str


@dataclass
class _OuterCall:
    """A comparison that is under way, and those that it has called with other values."""

    compared: Compared
    inner: list[tuple[Compared, bool]] = field(default_factory=list)

    def add(self, called: Compared, held: bool) -> None:
        own = self.compared
        if {id(called.first), id(called.second)} == {id(own.first), id(own.second)}:
            _widen(own.tolerance, called.tolerance)  # a helper's tolerance may be written inside it
        else:
            self.inner.append((called, held))


def _widen(tolerance: Tolerance, other: Tolerance) -> None:
    for name, value in other.items():
        tolerance[name] = max(value, tolerance.get(name, value))


def _is_answer(result: Any) -> bool:
    return type(result).__name__ in ("bool", "bool_")


def _sums_by_leaf(compared: Compared) -> list[Sums]:
    limits = [compared.tolerance.get(name, 0) for name in ("rtol", "atol")]
    every = (sums_of(*pair, *limits) for pair in numeric_parts(compared.first, compared.second))
    return [sums for sums in every if sums.elements]


class Recorder:
    """`comparisons` has those of the running test, by their expression."""

    def __init__(self, tree: Tree, untraced: Callable[[], AbstractContextManager[None]]) -> None:
        self.is_on = True
        self._untraced = untraced
        self.comparisons: dict[str, Comparison] = {}
        self.latest: Comparison | None = None  # if the last one failed
        self._tree = tree
        self._repeats: dict[str, int] = {}
        self._thread = threading.local()
        self._wrappers: dict[int, Any] = {}  # by the id of what they wrap, which they keep alive
        self._searched: set[str] = set()
        self._helpers: set[Any] = set()

    def start_test(self) -> None:
        self.comparisons, self.latest, self._repeats = {}, None, {}

    def watch_libraries(self) -> None:
        for module, readers in LIBRARY_COMPARISONS.items():
            when_imported(module, functools.partial(self._watch_library, readers))

    def _watch_library(self, readers: dict[str, Reader], module: ModuleType) -> None:
        for path, reader in readers.items():
            *owners, name = path.split(".")
            owner = functools.reduce(getattr, owners, module)
            if hasattr(owner, name):
                self.watch(owner, name, reader)

    def watch(self, owner: Any, name: str, reader: Reader) -> None:
        plain = getattr(owner, name)
        if any(plain is wrapper for wrapper in self._wrappers.values()):
            return

        @functools.wraps(plain)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            call = functools.partial(plain, *arguments, **keywords)
            try:
                compared = reader(*arguments, **keywords)
            except TypeError:
                return call()  # the arguments do not fit, and the function itself says how
            return self._record(call, compared, sys._getframe(1))

        is_static = isinstance(inspect.getattr_static(owner, name), staticmethod) or inspect.ismethod(plain)
        self._wrappers[id(plain)] = wrapper
        setattr(owner, name, staticmethod(wrapper) if is_static and inspect.isclass(owner) else wrapper)

    def watch_named(self, path: str) -> None:
        """`path` is a module and the attributes in it, with dots between all."""
        owner_path, _, name = path.rpartition(".")
        try:
            owner = pkgutil.resolve_name(owner_path)
            helper = getattr(owner, name)
        except (ImportError, AttributeError, ValueError) as error:
            raise ProviderError(f"the comparison helper '{path}' does not exist: {error}") from error
        self._helpers.add(helper)
        self.watch(owner, name, helper_reader(helper))

    def watch_helpers(self) -> None:
        """Wraps the helpers of the project's modules, also where they were imported by name."""
        names = sys.modules.keys() - self._searched
        self._searched |= names
        modules = [sys.modules[name] for name in names if isinstance(sys.modules[name], ModuleType)]
        own = [m for m in modules if self._tree.place_of(str(vars(m).get("__file__") or "/"))]
        for module in own:
            classes = [
                v for v in vars(module).values() if isinstance(v, type) and v.__module__ == module.__name__
            ]
            for owner in [module, *classes]:
                for name, value in list(vars(owner).items()):
                    function = value.__func__ if isinstance(value, staticmethod) else value
                    is_own = inspect.isfunction(function) and function.__module__ == module.__name__
                    if is_own and HELPER_NAME.fullmatch(name):
                        self._helpers.add(function)
                        self.watch(owner, name, helper_reader(function))
        for module in own:
            for name, value in list(vars(module).items()):
                if id(value) in self._wrappers:
                    setattr(module, name, self._wrappers[id(value)])

    def _test_file_of(self, frame: FrameType, is_assertion: bool) -> str | None:
        """A check inside the library under test is none of the test's, unless it is a testing library's."""
        file = frame.f_code.co_filename
        place = self._tree.place_of(file) if os.path.isabs(file) else None
        if place and (is_assertion or _TEST_FILE.search(place) or "@py_builtins" in frame.f_globals):
            return place
        return None

    def _file_defining(self, helper: Callable[..., Any]) -> str:
        code = getattr(inspect.unwrap(helper), "__code__", None)
        return (code and self._tree.place_of(os.path.abspath(code.co_filename))) or ""

    def _record(self, call: "functools.partial[Any]", compared: Compared, caller: FrameType) -> Any:
        __tracebackhide__ = True
        outer: _OuterCall | None = getattr(self._thread, "outer", None)
        source, line, function = caller.f_code.co_filename, caller.f_lineno, call.func
        is_helper = function in self._helpers
        is_assertion = not is_helper and ".testing" in str(getattr(function, "__module__", ""))
        file = self._test_file_of(caller, outer is not None or is_assertion)
        is_empty = not any(numeric_parts(compared.first, compared.second))
        if file is None or not self.is_on or is_empty:
            return call()
        if outer is None:
            self.latest = None
        self._thread.outer = own = _OuterCall(compared)
        held, result = False, None
        try:
            result = call()
            held = not _is_answer(result) or bool(result)
            return result
        finally:
            if outer is not None:
                for called, inner_held in [(compared, held), *own.inner]:
                    outer.add(called, inner_held)
            else:
                ignored = is_ignored_at(source, line, _is_answer(result)) or (
                    is_helper and not helper_can_fail(function)
                )
                with self._untraced():
                    measured = self._measure(own, held)
                home = self._file_defining(function) if is_helper else ""
                for limits, sums, part_held in measured:
                    self._keep(Comparison(file, line, dict(limits), sums, part_held, ignored, home), source)
            self._thread.outer = outer

    def _measure(self, call: _OuterCall, held: bool) -> list[tuple[Tolerance, Sums, bool]]:
        """Where it failed, the part that is furthest off comes last."""
        own = _sums_by_leaf(call.compared)
        inner = []
        for called, inner_held in call.inner:
            for sums in _sums_by_leaf(called):
                if any(one.is_of_same_values(sums) for one in own):
                    _widen(call.compared.tolerance, called.tolerance)  # the same values, converted
                elif inner_held or not held:
                    inner.append((called.tolerance, sums, inner_held))
        if inner:  # the helper's first arrays may be its inputs
            own = [sums for sums in own if sums.rel_l2()["value"] < _UNRELATED]
        worst = max(own, key=lambda sums: sums.scaled, default=None)
        outer_held = held or not all(inner_held for *_, inner_held in inner)
        return [(call.compared.tolerance, sums, outer_held or sums is not worst) for sums in own] + inner

    def _next_name(self, source: str, line: int) -> str:
        """The expression there, numbered where the test has reached it before."""
        name = expression_at(source, line)
        repeat = self._repeats[name] = min(self._repeats.get(name, 0) + 1, _MOST_REPEATS)
        return name if repeat == 1 else f"{name} #{repeat}"

    def _keep(self, comparison: Comparison, source: str) -> None:
        if not comparison.held:
            self.latest = comparison
            return  # it counts only if the test ends on it: otherwise the test wanted the values to differ
        name = self._next_name(source, comparison.line)
        known = self.comparisons.setdefault(name, comparison)
        if not name.endswith(f" #{_MOST_REPEATS}"):
            return
        # A pool's tolerances are known by their largest and their smallest.
        for limit, value in list(comparison.tolerance.items()):
            smallest = "smallest " + limit.removeprefix("smallest ")
            known.tolerance[smallest] = min(value, known.tolerance.get(smallest, value))
            if limit != smallest:
                _widen(known.tolerance, {limit: value})
        if known is not comparison:
            known.sums.add(comparison.sums)

    def keep_failed(self) -> bool:
        """For a test that has failed an assertion. False where its last comparison is not the cause."""
        latest = self.latest
        if latest is None:
            return False
        self.comparisons[self._next_name(os.path.join(self._tree.top, latest.file), latest.line)] = latest
        return True
