"""A view of memory, and DLPack in both directions."""

import ctypes
import math
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint32, c_uint64, c_void_p, py_object
from typing import Any, NamedTuple

from ._dtypes import DTYPES
from ._errors import ProviderError

_DLPACK_DEVICES = {"cpu": 1, "cuda": 2}
_CAPSULE, _VERSIONED_CAPSULE = b"dltensor", b"dltensor_versioned"


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Managed(ctypes.Structure):
    _fields_ = (("tensor", _DLTensor), ("context", c_void_p), ("deleter", c_void_p))


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _DLTensor),
    )


_new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
# A consumer reads its struct once more when its array dies, whenever that is; so they are never freed.
_exported: dict[tuple["Tensor", bool], ctypes.Structure] = {}
# JAX aborts without a deleter. One in Python would need the GIL, so a harmless C function serves.
_NO_DELETER = ctypes.cast(ctypes.CDLL(None).getpid, c_void_p)


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Tensor(NamedTuple):
    """One of opgate's buffers. Any library's from_dlpack takes it."""

    name: str
    pointer: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    device: str

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def span(self) -> int:
        """The bytes from the first element to the end of the last."""
        last = sum((length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True))
        return (last + 1) * DTYPES[self.dtype].size if self.elements else 0

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_DEVICES[self.device], 0

    def __dlpack__(self, *, max_version: tuple[int, int] | None = None, **options: Any) -> Any:
        if options.get("copy") or options.get("dl_device") not in (None, self.__dlpack_device__()):
            raise BufferError(f"the tensor '{self.name}' is a view, which opgate neither copies nor moves")
        versioned = max_version is not None and max_version[0] >= 1
        if (self, versioned) not in _exported:
            dtype, axes = DTYPES[self.dtype], c_int64 * len(self.shape)
            layout = (axes(*self.shape), axes(*self.strides))
            element = (dtype.dlpack_code, 8 * dtype.size, 1)
            tensor = _DLTensor(self.pointer, *self.__dlpack_device__(), len(self.shape), *element, *layout)
            managed = _Versioned(1, 0, tensor=tensor) if versioned else _Managed(tensor)
            managed.deleter = _NO_DELETER
            _exported[self, versioned] = managed
        address = ctypes.addressof(_exported[self, versioned])
        return _new_capsule(address, _VERSIONED_CAPSULE if versioned else _CAPSULE, None)


def from_capsule(capsule: Any, name: str) -> Tensor:
    """What a DLPack capsule holds, valid as long as the capsule is."""
    tensor = _Managed.from_address(_open_capsule(capsule, _CAPSULE)).tensor
    kinds = {(dtype.dlpack_code, 8 * dtype.size): word for word, dtype in reversed(DTYPES.items())}
    if (tensor.code, tensor.bits) not in kinds:
        raise ProviderError(f"the result for '{name}' has a dtype that opgate does not know")
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = tuple(tensor.strides[: tensor.ndim]) if tensor.strides else dense_strides(shape)
    device = "cpu" if tensor.device_type == _DLPACK_DEVICES["cpu"] else "cuda"
    pointer = (tensor.data or 0) + tensor.byte_offset
    return Tensor(name, pointer, kinds[tensor.code, tensor.bits], shape, strides, device)
