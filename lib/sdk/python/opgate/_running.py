"""Serves the worker's calls to an implementation."""

import itertools
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from . import _abi, _autotuners, _compiling, _poison
from ._array_libraries import arrays_for
from ._arrays import Graph
from ._binding import Function, bind, name_of
from ._call import Call, Problem
from ._errors import ProviderError
from ._host import Host
from ._implementations import Implementation, Prepared
from ._sampler import untimed


class Case:
    """An implementation that is set up for one problem."""

    def __init__(self, implementation: Implementation, call: Call, poison: int) -> None:
        self.call = call
        self.arrays = arrays_for(implementation.arrays)
        self.arrays.enter(call)
        self.views = {tensor.name: self.arrays.view(tensor) for tensor in call.tensors}
        with _poison.before_set_up(call, poison):
            self.steps = self._prepare(implementation)
        self.run = self.arrays.finishing(self.steps.run)
        self.result: Any = None
        self.is_warm = False
        self.returns_arrays = False
        self.poison_hooks = ExitStack()
        self._graphs: dict[int, Graph] = {}
        self._graph_results: dict[int, Any] = {}

    def _bind(self, function: Function) -> Callable[[], Any]:
        inputs = {tensor.name: self.views[tensor.name] for tensor in self.call.input_tensors}
        outputs = {name: view for name, view in self.views.items() if name not in inputs}
        named: dict[str, Any] = {"call": self.call, **self.call.parameters}
        if self.call.workspace.elements:
            named["workspace"] = self.arrays.view(self.call.workspace)
        return bind(function, inputs, outputs, named)

    def _prepare(self, implementation: Implementation) -> Prepared:
        function = self._bind(implementation.function)
        given = function() if implementation.sets_up else function
        steps = given if isinstance(given, Prepared) else Prepared(given)
        if not callable(steps.run):
            raise ProviderError(
                f"{name_of(implementation.function)} must return the function to time, or an opgate.Prepared"
            )
        before, after = (hook and self._bind(hook) for hook in (implementation.before, implementation.after))
        return steps._replace(before=_in_turn(before, steps.before), after=_in_turn(steps.after, after))

    def start(self, poison: int, timed: bool, capturing: bool) -> None:
        if self.steps.before:
            untimed(self.steps.before)
        if capturing:
            self.result = None  # so that the next call can have its memory
            return
        self.poison_hooks = _poison.before_call(
            self.call, poison, timed=timed, returns_arrays=self.returns_arrays
        )

    def begin_capture(self, number: int) -> None:
        assert self.arrays.graph
        self.result = self._graph_results[number] = None
        self._graphs.pop(number, None)  # a graph cannot be destroyed during a capture
        self._graphs[number] = self.arrays.graph(self.call)

    def end_capture(self, number: int) -> None:
        self._graphs[number].end_capture()
        self._graph_results[number], self.result = self.result, None

    def replay(self, number: int, poison: int | None) -> None:
        self._graphs[number].replay(poison)
        self.result = self._graph_results[number]

    def run_and_keep(self) -> None:
        self.result = self.run()

    def finish(self) -> None:
        self.poison_hooks.close()
        result, self.result = self.result, None
        unpacked = self.steps.after() if self.steps.after else None
        results = _results_in(unpacked) or _results_in(result)
        if not results:
            return
        outputs = self.call.output_tensors
        if len(results) != len(outputs):
            outputs = [tensor for tensor in outputs if tensor not in self.call.input_tensors]
        if len(results) != len(outputs):
            names = ", ".join(tensor.name for tensor in self.call.output_tensors)
            raise ProviderError(
                f"{len(results)} result(s) came back, but {self.call.op} has the outputs: {names}"
            )
        for value, tensor in zip(results, outputs, strict=True):
            if value is not None and value is not self.views[tensor.name]:
                self.returns_arrays = True
                self.arrays.store(value, tensor, self.views[tensor.name])


def _in_turn(first: Callable[[], Any] | None, second: Callable[[], Any] | None) -> Callable[[], Any] | None:
    """One hook from the decorator's and the one that set-up gave. Either may return the result."""
    if first is None or second is None:
        return first or second

    def both() -> Any:
        early, late = first(), second()
        return early if late is None else late

    return both


def _results_in(returned: Any) -> list[Any]:
    """Launching a Triton kernel returns a handle, and a lambda passes that on: it is no result."""
    if hasattr(returned, "__dlpack__") or hasattr(returned, "__array__") or isinstance(returned, int | float):
        return [returned]
    return list(returned) if isinstance(returned, tuple | list) else []


class Runner:
    """The callbacks of opgate_implementation. A case's `state` is its number."""

    def __init__(
        self, host: Host, implementation: Implementation, after_first_call: Callable[[], None]
    ) -> None:
        self._host = host
        self._implementation = implementation
        self._after_first_call = after_first_call
        self._cases: dict[int, Case] = {}
        self._numbers = itertools.count(1)

    def declare(self, device: str) -> None:
        own = self._implementation
        steps: dict[str, Callable[..., None]] = {
            "setup": self._setup,
            "before": self._before,
            "after": self._after,
            "teardown": self._teardown,
        }
        if own.workspace:
            steps["workspace"] = self._workspace
        if own.candidates is not None:
            steps["candidates"] = self._candidates
        # Importing the library now lets the worker find the CUPTI that comes with it.
        if device == self._host.device and arrays_for(own.arrays).counts_memory(device):
            steps["run_for_memory"] = self._run_for_memory
        if device == self._host.device == "cuda" and arrays_for(own.arrays).graph:
            steps["begin_capture"] = lambda _call, state, graph: self._cases[state].begin_capture(graph)
            steps["end_capture"] = lambda _call, state, graph: self._cases[state].end_capture(graph)
            steps["replay"] = self._replay
        struct = _abi.Implementation(
            op=own.op,
            name=own.name,
            device=_abi.DEVICES.index(device),
            flags=own.flags,
            dtypes=own.dtypes,
            overwrites=own.overwrites,
            options=_abi.pointers_to(own.options),
            option_count=len(own.options),
        )
        callbacks = {name: self._host.guarded(step) for name, step in steps.items()}
        self._host.declare("add_implementation", struct, callbacks | {"run": self._run})

    def _run(self, _self: int, _host: int, _call: int, state: int) -> int:
        # This is timed, so it does without Host.guarded, and leaves the result for `after` to copy and free.
        try:
            case = self._cases[state]
            case.result = case.run()
        except BaseException as error:
            return self._host.fail(error)
        return _abi.OK

    def _workspace(self, pointer: Any, size: Any) -> None:
        problem, wanted = Problem(pointer.contents), self._implementation.workspace
        size[0] = _ask(wanted, {"dtype": problem.dtype, **problem.parameters})

    def _candidates(self, pointer: Any) -> None:
        call = Call(self._host, pointer.contents)
        named = {"call": call, "dtype": call.dtype, **call.parameters}
        for config in _ask(self._implementation.candidates, named):
            self._host.send("add_candidate", str(config))

    def _setup(self, pointer: Any, state: Any) -> None:
        call = Call(self._host, pointer.contents)
        _autotuners.start_watching(call.hint, case=repr((call.op, call.dtype, call.parameters)))
        number = next(self._numbers)
        self._cases[number] = Case(self._implementation, call, pointer.contents.poison)
        state[0] = number

    def _before(self, address: int, state: int) -> None:
        call = _abi.Call.from_address(address)
        self._cases[state].start(call.poison, bool(call.timed), bool(call.capturing))

    def _replay(self, address: int, state: int, graph: int) -> None:
        call = _abi.Call.from_address(address)
        self._cases[state].replay(graph, None if call.timed else call.poison)

    def _after(self, _call: int, state: int) -> None:
        case = self._cases[state]
        case.finish()
        if not case.is_warm:
            case.is_warm = True
            if choices := _autotuners.stop_watching():
                case.call.report_config(choices)
                self._host.send("report", "autotuned", "")
            if _compiling.has_compiled():
                self._host.send("report", _abi.COMPILED_KEY, "")
            self._after_first_call()

    def _run_for_memory(self, _call: int, state: int, peak: Any) -> None:
        case = self._cases[state]
        peak[0] = case.arrays.peak_bytes(case.run_and_keep, case.call.device)

    def _teardown(self, state: int) -> None:
        case = self._cases.pop(state, None)
        if case is None:
            return
        case.poison_hooks.close()
        if case.steps.teardown:
            case.steps.teardown()


def _ask(setting: Any, named: Mapping[str, Any]) -> Any:
    return bind(setting, {}, {}, named)() if callable(setting) else setting
