"""CuPy views. Its memory pool would hide a call's allocations from the worker."""

from collections.abc import Callable
from typing import Any

import cupy

from ._arrays import Arrays


class _PeakHook(cupy.cuda.MemoryHook):
    def __init__(self) -> None:
        self.held = self.peak = 0

    def malloc_postprocess(self, *, mem_size: int, **_: Any) -> None:
        self.held += mem_size
        self.peak = max(self.peak, self.held)

    def free_postprocess(self, *, mem_size: int, **_: Any) -> None:
        self.held -= mem_size


class CupyArrays(Arrays):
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
