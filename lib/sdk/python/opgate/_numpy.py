"""NumPy views, and conversions for the dtypes that NumPy lacks."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Arrays, raw_view, require_match
from ._dtypes import DTYPES
from ._errors import ProviderError
from ._tensor import Tensor

_FRACTION_BITS = {"f8e4m3": 3, "f8e5m2": 2}
_NOT_IN_NUMPY = ("bf16", *_FRACTION_BITS)


class NumpyArrays(Arrays):
    def view(self, tensor: Tensor) -> Any:
        name = DTYPES[tensor.dtype].array_name
        if tensor.dtype not in _NOT_IN_NUMPY:
            return raw_view(tensor).view(name)
        try:
            return raw_view(tensor).view(getattr(importlib.import_module("ml_dtypes"), name))
        except ModuleNotFoundError:
            raise ProviderError(
                f"NumPy lacks {tensor.dtype}, which '{tensor.name}' is. Install ml_dtypes, or use PyTorch."
            ) from None

    def finishing(self, run: Callable[[], Any]) -> Callable[[], Any]:
        return run

    def store(self, result: Any, tensor: Tensor, view: Any) -> None:
        if isinstance(result, np.ndarray | np.generic):
            require_match(tensor, result.shape, result.dtype.name)
            view[...] = result.reshape(tensor.shape)
        elif isinstance(result, int | float):
            require_match(tensor, (), view.dtype.name)
            view[...] = result
        else:
            super().store(result, tensor, view)


def widened(tensor: Tensor) -> Any:
    """A copy, in float64 where the dtype is floating."""
    bits, dtype = raw_view(tensor), DTYPES[tensor.dtype]
    if tensor.dtype in _FRACTION_BITS:
        return np.asarray(_fp8_values(tensor.dtype)[bits])
    if tensor.dtype == "bf16":
        with np.errstate(invalid="ignore"):  # a signalling NaN
            return np.asarray(bits.astype(np.uint32) << np.uint32(16)).view(np.float32).astype(np.float64)
    return bits.view(dtype.array_name).astype(np.float64 if dtype.floating else dtype.array_name)


def write_rounded(values: Any, tensor: Tensor) -> None:
    """Rounds to the tensor's dtype, ties to even."""
    bits = raw_view(tensor)
    if tensor.dtype == "bf16":
        wide = values.astype(np.float32).view(np.uint32).astype(np.int64)
        bits[...] = np.where(np.isnan(values), 0x7FFF, (wide + 0x7FFF + (wide >> 16 & 1)) >> 16)
    elif tensor.dtype in _FRACTION_BITS:
        bits[...] = _fp8_codes(values.astype(np.float64), tensor.dtype)
    else:
        bits.view(DTYPES[tensor.dtype].array_name)[...] = values


def _fp8_sizes(dtype: str) -> Any:
    """What the 128 codes without a sign would be worth if none stood for infinity or NaN."""
    fraction_bits = _FRACTION_BITS[dtype]
    exponent, fraction = np.divmod(np.arange(128), 1 << fraction_bits)
    bias = (1 << (6 - fraction_bits)) - 1
    return ((exponent > 0) + fraction / (1 << fraction_bits)) * 2.0 ** (np.maximum(exponent, 1) - bias)


@functools.cache
def _fp8_values(dtype: str) -> Any:
    sizes = _fp8_sizes(dtype)
    sizes[127] = np.nan
    if dtype == "f8e5m2":
        sizes[124:127] = np.inf, np.nan, np.nan
    return np.concatenate([sizes, -sizes])


def _fp8_codes(values: Any, dtype: str) -> Any:
    sizes = _fp8_sizes(dtype)[: 125 if dtype == "f8e5m2" else 128]
    middles = (sizes[1:] + sizes[:-1]) / 2
    below, above = (np.searchsorted(middles, np.abs(values), side) for side in ("left", "right"))
    return np.where(np.isnan(values), 127, np.where(below % 2, above, below)) + 128 * np.signbit(values)
