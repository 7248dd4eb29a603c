"""Chooses the adapter for an `arrays=` setting. A library is imported only when it is asked for."""

import functools
import importlib

from ._arrays import Arrays, ArraysChoice
from ._errors import ProviderError


@functools.cache
def arrays_for(choice: ArraysChoice) -> Arrays:
    if callable(choice):
        return Arrays(choice)
    if choice == "dlpack":
        return Arrays()
    if choice == "numpy":
        from ._numpy import NumpyArrays

        return NumpyArrays()
    if choice == "torch":
        from ._torch import TorchArrays

        return TorchArrays()
    if choice == "cupy":
        from ._cupy import CupyArrays

        return CupyArrays()
    module = importlib.import_module("jax.numpy" if choice == "jax" else choice)
    if not hasattr(module, "from_dlpack"):
        raise ProviderError(
            f"arrays='{choice}' has no from_dlpack. Use 'numpy', 'torch' (for Triton too), 'dlpack', "
            "another module that has one, or a function that takes a DLPack object."
        )
    return Arrays(module.from_dlpack)
