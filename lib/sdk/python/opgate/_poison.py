"""Poisons the memory that array libraries hand out uninitialised, so that no call can rely on what it held.

The worker poisons what malloc gives. This reaches the pools that NumPy, PyTorch and CuPy keep above it, for
whichever of them is loaded. Nothing here runs inside a timed call.
"""

import ctypes
import functools
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import PYFUNCTYPE, c_char_p, c_size_t, c_void_p, py_object
from typing import Any

from ._call import Call
from ._errors import ProviderError

_Malloc = PYFUNCTYPE(c_void_p, c_void_p, c_size_t)
_open_capsule = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_HANDLER_NAME = b"mem_handler"


def before_set_up(call: Call, byte: int) -> ExitStack:
    """Close the result when set-up has ended."""
    if torch := _torch_with_cuda_pool(call):
        # New segments hold zeros, so the case starts on blocks of both of the pool's sizes, and on no others.
        torch.cuda.empty_cache()
        large = min(max(2 * sum(tensor.span for tensor in call.output_tensors), 32 << 20), 1 << 30)
        for size in (1, large):
            torch.empty(size, dtype=torch.uint8, device="cuda")
    return before_call(call, byte, timed=False, returns_arrays=False)


def before_call(call: Call, byte: int, *, timed: bool, returns_arrays: bool) -> ExitStack:
    """Close the result when the call has ended."""
    hooks = ExitStack()
    if torch := _torch_with_cuda_pool(call):
        _poison_free_blocks(torch, byte)
    if not timed:
        if call.device == "cpu" and "numpy" in sys.modules:
            hooks.enter_context(_numpy_hook(byte))
        if call.device == "cuda" and "cupy" in sys.modules:
            hooks.enter_context(_cupy_hook(byte))
    elif returns_arrays:
        _poison_next_results(call, byte)
    return hooks


def _torch_with_cuda_pool(call: Call) -> Any:
    torch = sys.modules.get("torch")
    if call.device != "cuda" or torch is None or not torch.cuda.is_initialized():
        return None
    return torch if torch.cuda.get_allocator_backend() == "native" else None


def _poison_free_blocks(torch: Any, byte: int) -> None:
    for segment in torch.cuda.memory_snapshot():
        if any(segment.get("segment_pool_id", ())):
            continue  # a CUDA graph keeps its own pool's blocks in use, though they count as free
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] == "inactive":
                set_on_gpu(address, byte, block["size"])
            address += block["size"]


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def set_on_gpu(address: int, byte: int, size: int) -> None:
    if status := _driver().cuMemsetD8_v2(ctypes.c_uint64(address), byte, c_size_t(size)):
        raise ProviderError(f"poisoning free memory failed with CUDA driver error {status}")


def _poison_next_results(call: Call, byte: int) -> None:
    """A pool hands out the block that was freed last, which holds the last call's right answer."""
    sizes = [tensor.span for tensor in call.output_tensors]
    for name in ("numpy", "torch") if call.device == "cpu" else ("cupy",):
        if library := sys.modules.get(name):
            blocks = [library.empty(size, dtype=library.uint8) for size in sizes]
            for block, size in zip(blocks, sizes, strict=True):
                if name != "torch":
                    block.fill(byte)
                elif block.is_cpu:
                    ctypes.memset(block.data_ptr(), byte, size)  # fill_ would wake PyTorch's threads


class _Handler(ctypes.Structure):
    """NumPy's PyDataMem_Handler."""

    _fields_ = (
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        ("context", c_void_p),
        ("malloc", _Malloc),
        ("calloc_realloc_free", c_void_p * 3),
    )


@functools.cache
def _numpy_api() -> tuple[Any, Any]:
    """PyDataMem_SetHandler and PyDataMem_GetHandler, by their places in the table of NumPy's C API."""
    core = sys.modules.get("numpy._core._multiarray_umath") or sys.modules["numpy.core._multiarray_umath"]
    table = ctypes.cast(_open_capsule(core._ARRAY_API, None), ctypes.POINTER(c_void_p))
    return PYFUNCTYPE(py_object, py_object)(table[304]), PYFUNCTYPE(py_object)(table[305])


@functools.cache  # for good, since each array keeps the handler that made it
def _numpy_handler(byte: int) -> tuple[object, _Handler]:
    plain = _Handler.from_address(_open_capsule(_numpy_api()[1](), _HANDLER_NAME))
    plain_malloc = plain.malloc

    def malloc(context: int, size: int) -> Any:
        address = plain_malloc(context, size)
        return address and ctypes.memset(address, byte, size)

    handler = _Handler.from_buffer_copy(plain)
    handler.malloc = _Malloc(malloc)
    return _new_capsule(ctypes.addressof(handler), _HANDLER_NAME, None), handler


@contextmanager
def _numpy_hook(byte: int) -> Iterator[None]:
    if tuple(map(int, sys.modules["numpy"].__version__.split(".")[:2])) < (1, 22):
        raise ProviderError("opgate needs NumPy 1.22 or later, to poison what it allocates. Upgrade NumPy.")
    set_handler = _numpy_api()[0]
    before = set_handler(_numpy_handler(byte)[0])
    try:
        yield
    finally:
        set_handler(before)


def _cupy_hook(byte: int) -> Any:
    cuda = sys.modules["cupy"].cuda

    def poison(_hook: object, *, mem_ptr: int, mem_size: int, **_: Any) -> None:
        stream = cuda.get_current_stream()
        if mem_ptr and not stream.is_capturing():
            cuda.runtime.memsetAsync(mem_ptr, byte, mem_size, stream.ptr)

    return type("PoisonHook", (cuda.MemoryHook,), {"name": "PoisonHook", "malloc_postprocess": poison})()
