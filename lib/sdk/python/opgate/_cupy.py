"""CuPy views. Its memory pool would hide a call's allocations from the worker."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import cupy

from ._arrays import Arrays
from ._call import Call
from ._poison import set_on_gpu


class _PeakHook(cupy.cuda.MemoryHook):
    def __init__(self) -> None:
        self.held = self.peak = 0

    def malloc_postprocess(self, *, mem_size: int, **_: Any) -> None:
        self.held += mem_size
        self.peak = max(self.peak, self.held)

    def free_postprocess(self, *, mem_size: int, **_: Any) -> None:
        self.held -= mem_size


class _Graph:
    def __init__(self, call: Call) -> None:
        self._stream = cupy.cuda.ExternalStream(call.stream)
        self._pool = cupy.cuda.MemoryPool()
        self._blocks: set[tuple[int, int]] = set()
        self._capturing = ExitStack()
        self._capturing.enter_context(self._stream)
        self._capturing.enter_context(cupy.cuda.using_allocator(self._allocate))
        self._stream.begin_capture()

    def _allocate(self, size: int) -> Any:
        block = self._pool.malloc(size)
        self._blocks.add((block.ptr, size))
        return block

    def end_capture(self) -> None:
        with self._capturing:
            self._graph = self._stream.end_capture()

    def replay(self, poison: int | None) -> None:
        if poison is not None:
            for address, size in self._blocks:
                set_on_gpu(address, poison, size)
        self._graph.launch(self._stream)


class CupyArrays(Arrays):
    graph = _Graph

    def __init__(self) -> None:
        super().__init__(cupy.from_dlpack)

    def finishing(self, run: Callable[[], Any]) -> Callable[[], Any]:
        return run

    def counts_memory(self, device: str) -> bool:
        return True

    def peak_bytes(self, run: Callable[[], None], device: str) -> int:
        hook = _PeakHook()
        with hook:
            run()
        return hook.peak
