"""PyTorch views, which serve Triton and torch.compile too."""

import itertools
from collections.abc import Callable
from typing import Any

import torch

from ._arrays import Arrays, require_match
from ._call import Call
from ._dtypes import CODED, DTYPES
from ._errors import ProviderError
from ._poison import set_on_gpu
from ._tensor import Tensor

# Older releases take these through DLPack only in disguise.
_DISGUISES = {"f8e4m3": "u8", "f8e5m2": "u8", "bool": "u8", "u16": "i16", "u32": "i32", "u64": "i64"}


class _Graph:
    def __init__(self, _call: Call) -> None:
        torch.cuda.empty_cache()  # the pools of earlier graphs stay reserved until then
        self._graph = torch.cuda.CUDAGraph()
        self._graph.capture_begin(capture_error_mode="thread_local")

    def end_capture(self) -> None:
        self._graph.capture_end()

    def replay(self, poison: int | None) -> None:
        if poison is not None:
            for (pool, address), size in _graph_segments().items():
                if pool == tuple(self._graph.pool()):
                    set_on_gpu(address, poison, size)
        self._graph.replay()


def _graph_segments() -> dict[tuple[tuple[int, ...], int], int]:
    """The size of each segment in a graph's pool, by the pool and the address."""
    if torch.cuda.get_allocator_backend() != "native":
        return {}
    segments = [one for one in torch.cuda.memory_snapshot() if any(one.get("segment_pool_id", ()))]
    return {(tuple(one["segment_pool_id"]), one["address"]): one["total_size"] for one in segments}


class TorchArrays(Arrays):
    graph = _Graph

    def enter(self, call: Call) -> None:
        if call.device != "cuda":
            return
        if torch.version.cuda is None:
            raise ProviderError(f"PyTorch {torch.__version__} is built without CUDA. Install a CUDA build.")
        stream = torch.cuda.ExternalStream(call.stream) if call.stream else torch.cuda.default_stream()
        torch.cuda.set_stream(stream)
        self._earlier_segments = _graph_segments()

    def view(self, tensor: Tensor) -> Any:
        dtype = getattr(torch, DTYPES[tensor.dtype].array_name)
        if not tensor.elements:
            return torch.empty(tensor.shape, dtype=dtype, device=tensor.device)
        if tensor.dtype in _DISGUISES:
            return self.view(tensor._replace(dtype=_DISGUISES[tensor.dtype])).view(dtype)
        return torch.from_dlpack(tensor.__dlpack__())

    def finishing(self, run: Callable[[], Any]) -> Callable[[], Any]:
        return run

    def store(self, result: Any, tensor: Tensor, view: Any) -> None:
        if isinstance(result, int | float):
            result = torch.tensor(result, dtype=view.dtype)
        if not isinstance(result, torch.Tensor):
            super().store(result, tensor, view)
            return
        if tensor.dtype in CODED and result.element_size() == 1:
            result = result.view(torch.uint8)
        require_match(tensor, tuple(result.shape), str(result.dtype).removeprefix("torch."))
        if tensor.device == "cuda":
            torch.cuda.synchronize()  # the result may come from any stream
        view.copy_(result.detach().reshape(tensor.shape))

    def counts_memory(self, device: str) -> bool:
        return True

    def peak_bytes(self, run: Callable[[], None], device: str) -> int:
        if device != "cuda":
            return _cpu_peak_bytes(run)
        if torch.cuda.is_current_stream_capturing():
            return _cuda_peak_bytes(run)
        # A replay allocates nothing, but the graphs that the case has captured hold their pools throughout.
        pools = sum(size for key, size in _graph_segments().items() if key not in self._earlier_segments)
        return pools + _cuda_peak_bytes(run)


def _cuda_peak_bytes(run: Callable[[], None]) -> int:
    def count(which: str) -> int:
        # What was asked for repeats exactly. What was handed out depends on the blocks that the pool has.
        statistics = torch.cuda.memory_stats()
        asked = statistics.get(f"requested_bytes.all.{which}")
        return int(asked or statistics.get(f"allocated_bytes.all.{which}", 0))

    torch.cuda.reset_peak_memory_stats()
    held = count("current")
    run()
    return max(count("peak") - held, 0)


def _cpu_peak_bytes(run: Callable[[], None]) -> int:
    """PyTorch's CPU allocator tells the profiler alone, and this one starts in microseconds."""
    from torch._C import _autograd, _profiler

    state, extras = _profiler.ProfilerState.CPU, _profiler._ExperimentalConfig()
    _autograd._enable_profiler_legacy(
        _profiler.ProfilerConfig(state, False, True, False, False, False, extras)
    )
    try:
        run()
    finally:
        threads = _autograd._disable_profiler_legacy()
    changes = (
        event.cpu_memory_usage()
        for events in threads
        for event in events
        if str(event.kind()) == "memory_alloc"
    )
    return int(max(itertools.accumulate(changes, initial=0)))
