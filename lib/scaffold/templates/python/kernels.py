"""The kernels that opgate watches. For PyTorch or Triton on a GPU, say device="cuda", arrays="torch"."""

import numpy as np
import opgate
from numpy.typing import NDArray


@opgate.implementation("softmax", name="mine", device="cpu", arrays="numpy")
def softmax(x: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    np.subtract(x, x.max(axis=1, keepdims=True), out=out)
    np.exp(out, out=out)
    out /= out.sum(axis=1, keepdims=True)
