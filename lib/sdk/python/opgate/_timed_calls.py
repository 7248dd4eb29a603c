"""One function that a script has handed to its timer."""

import gc
import math
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

from . import _autotuners, _guest, _seeds
from ._channel import Json
from ._errors import explain
from ._sampler import Sampler, untimed
from ._sketches import sketches_of

_GRAPH_NS = 1e6  # of one replay, beside which its launch is lost
_MOST_CALLS_IN_GRAPH = 1000
_SAMPLING_S = 0.2
_CALLERS = ("call_once", "run_batch", "_capture")


class TimedCall:
    """`before` runs ahead of each call, untimed. `device` has opgate's `on_gpu` and `allow_cupti`."""

    def __init__(
        self, device: Json, run: Callable[[], Any], before: _guest.Step | None = None, in_graph: bool = False
    ) -> None:
        self.inputs: list[Any] = []
        self.times_ns: list[float] = []
        self.call_ns: list[float] = []
        self.error: Exception | None = None
        self._device, self._run, self._before = device, run, before
        self._on_host = not device["on_gpu"]
        self._in_graph = in_graph and not self._on_host
        self._replay: Callable[[], float] | None = None

    def call_once(self) -> Any:
        if self._before:
            untimed(self._before)
        result = self._run()
        self.wait()
        return result

    def wait(self) -> None:
        if self._device["on_gpu"]:
            _guest.ask("wait")

    def try_call(self, request: Json) -> Json:
        try:
            return self._try_call(request.get("hint", ""), request["sketch"])
        except Exception as error:
            if all(
                frame.f_code.co_name not in _CALLERS for frame, _ in traceback.walk_tb(error.__traceback__)
            ):
                raise  # it is not the timed function's
            self.error = error
            return {"error": explain(error).partition("\n")[0]}

    def _try_call(self, hint: str, sketch: bool) -> Json:
        def sketched_call() -> list[Json]:
            _seeds.seed_all("a timed call")
            result = self.call_once()
            return sketches_of(result) if sketch else []

        tried: Json = {"inputs": sketches_of(self.inputs) if sketch else []}
        _autotuners.start_watching(hint)
        try:
            tried["outputs"] = sketched_call()
        finally:
            tried["config"] = _autotuners.stop_watching()
        if self._device["on_gpu"]:
            _guest.ask("open", {"allow_cupti": self._device["allow_cupti"]})
        # On a GPU this call also shows which variant of a kernel each launch is.
        tried["outputs_again"] = sketched_call() if sketch or self._device["on_gpu"] else []
        samples = self._sample({"block": 0, "count": 1, "batch": 1})
        if samples.get("idle"):  # it gives the GPU no work
            self._on_host, self._in_graph, tried["timer"] = True, False, "host"
            samples = self._sample({"block": 0, "count": 1, "batch": 1})
        self.times_ns, self.call_ns = samples.get("time_ns", []), samples.get("call_ns", [])
        tried["call_ns"] = max([*self.times_ns, *self.call_ns, 1])
        if self._in_graph:
            _guest.ask("stop")  # tracing would widen the gaps between the graph's kernels
            self._replay = self._capture(max(self.times_ns, default=_GRAPH_NS))
            self.times_ns, self.call_ns = [self._replay()], []
            tried |= {"timer": "events", "launches": samples.get("launches", [])}
        return tried

    def _capture(self, busy_ns: float) -> Callable[[], float]:
        torch = sys.modules["torch"]
        calls = min(math.ceil(_GRAPH_NS / busy_ns), _MOST_CALLS_IN_GRAPH)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(torch.cuda.Stream()):
            self.call_once()
            with torch.cuda.graph(graph):
                for _ in range(calls):
                    if self._before:
                        self._before()
                    self._run()
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

        def replay() -> float:
            graph.replay()  # it warms the cache, and hides the launch of the next
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            return float(start.elapsed_time(end)) * 1e6 / calls

        return replay

    def _sample(self, request: Json) -> Json:
        batch = request["batch"] if self._on_host and not self._before else 1
        run = self._run

        def run_batch() -> None:
            for _ in range(batch):
                run()

        collects = gc.isenabled()
        gc.disable()
        try:
            samples = _guest.ask("block", request | {"on_host": self._on_host}, self._before, run_batch)
        finally:
            if collects:
                gc.enable()
        return samples | {"time_ns": [round(ns / batch, 1) for ns in samples.get("time_ns", [])]}

    def time_block(self, request: Json) -> Json:
        if request["block"] == 0:
            self.times_ns, self.call_ns = [], []
        replay = self._replay
        samples = (
            {"time_ns": [replay() for _ in range(request["count"])]} if replay else self._sample(request)
        )
        self.times_ns += samples["time_ns"]
        self.call_ns += samples.get("call_ns", [])
        return samples

    def profile(self) -> Json:
        if not self._on_host:
            return _guest.ask("profile", {}, self._before, self._run)
        sampler, end = Sampler(), time.perf_counter() + _SAMPLING_S
        while time.perf_counter() < end:
            self.call_once()
        return sampler.stop()

    def time_briefly(self, carefully: bool) -> None:
        """For the figure of a call that opgate has not asked for."""
        if carefully:
            self._try_call("", sketch=False)
        if not self.times_ns:
            start = time.perf_counter_ns()
            self.call_once()
            self.times_ns = [time.perf_counter_ns() - start]

    def close(self) -> None:
        self._replay = None
        if self._device["on_gpu"]:
            _guest.ask("stop")
