"""What opgate needs from an array library. This one serves any that speaks DLPack."""

import ctypes
import tracemalloc
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Protocol

from ._call import Call
from ._dtypes import DTYPES
from ._errors import ProviderError
from ._tensor import Tensor, dense_strides, from_capsule

ArraysChoice = str | Callable[[Tensor], Any]


class Graph(Protocol):
    """A CUDA graph with a memory pool of its own. Its capture begins when it is made."""

    def end_capture(self) -> None: ...

    def replay(self, poison: int | None) -> None:
        """Fills the pool with the `poison` byte first, if there is one."""


class Arrays:
    graph: Callable[[Call], Graph] | None = None  # without it, the worker captures the call's stream itself

    def __init__(self, from_dlpack: Callable[[Tensor], Any] = lambda tensor: tensor) -> None:
        self._from_dlpack = from_dlpack

    def enter(self, call: Call) -> None:
        """Readies the library for a case."""

    def view(self, tensor: Tensor) -> Any:
        return self._from_dlpack(tensor)

    def finishing(self, run: Callable[[], Any]) -> Callable[[], Any]:
        """`run`, made to return only once its work has reached the device. JAX queues it in a thread."""

        def run_and_wait() -> Any:
            result = run()
            for array in result if isinstance(result, tuple | list) else (result,):
                if hasattr(array, "block_until_ready"):
                    array.block_until_ready()
            return result

        return run_and_wait

    def store(self, result: Any, tensor: Tensor, view: Any) -> None:
        """Copies what a function returned into its output."""
        if not hasattr(result, "__dlpack__"):
            raise ProviderError(f"the result for '{tensor.name}' is a {type(result).__name__}, not an array")
        capsule = result.__dlpack__()
        source = from_capsule(capsule, tensor.name)
        require_match(tensor, source.shape, DTYPES[source.dtype].array_name)
        _copy(source, tensor)

    def counts_memory(self, device: str) -> bool:
        """Whether peak_bytes sees this library's memory. Otherwise the worker counts allocations itself."""
        return device == "cpu"

    def peak_bytes(self, run: Callable[[], None], device: str) -> int:
        tracemalloc.start()
        try:
            run()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def require_match(tensor: Tensor, shape: tuple[int, ...], dtype: str) -> None:
    """Nothing is broadcast or converted, since that would hide a wrong kernel."""
    one_element_each = tensor.elements == 1 and all(length == 1 for length in shape)
    if shape != tensor.shape and not one_element_each:
        raise ProviderError(f"the result for '{tensor.name}' has shape {shape}, but must have {tensor.shape}")
    wanted = DTYPES[tensor.dtype].array_name
    if dtype != wanted:
        raise ProviderError(f"the result for '{tensor.name}' has dtype {dtype}, but must have {wanted}")


def raw_view(tensor: Tensor) -> Any:
    """The elements as unsigned integers of their size."""
    import numpy as np  # a provider on a GPU may do without it

    size = DTYPES[tensor.dtype].size
    if not tensor.elements:
        return np.empty(tensor.shape, f"u{size}")
    strides = tuple(stride * size for stride in tensor.strides)
    layout = {"version": 3, "shape": tensor.shape, "strides": strides, "typestr": f"<u{size}"}
    return np.asarray(SimpleNamespace(__array_interface__=layout | {"data": (tensor.pointer, False)}))


def _copy(source: Tensor, target: Tensor) -> None:
    on_host = source.device == target.device == "cpu"
    move: Callable[[int, int, int], object] = ctypes.memmove if on_host else _cuda_move
    if target.elements <= 1 or source.strides == target.strides == dense_strides(target.shape):
        move(target.pointer, source.pointer, target.span)
        return
    if on_host:
        raw_view(target)[...] = raw_view(source)
        return
    if min(source.strides) < 0:
        raise ProviderError(f"the result for '{target.name}' has a negative stride. Return a copy of it.")
    buffers = [ctypes.create_string_buffer(tensor.span) for tensor in (source, target)]
    staged_source, staged_target = map(ctypes.addressof, buffers)
    move(staged_source, source.pointer, source.span)
    move(staged_target, target.pointer, target.span)
    raw_view(target._replace(pointer=staged_target))[...] = raw_view(source._replace(pointer=staged_source))
    move(target.pointer, staged_target, target.span)


def _cuda_move(target: int, source: int, count: int) -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    arguments = map(ctypes.c_uint64, (target, source, count))
    status = driver.cuCtxSynchronize() or driver.cuMemcpy(*arguments) or driver.cuCtxSynchronize()
    if status:
        raise ProviderError(f"copying the result failed with CUDA driver error {status}")
