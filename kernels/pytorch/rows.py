import opgate
import torch
from torch import Tensor
from torch.nn import functional


@opgate.implementation("softmax", name="torch", arrays="torch", library=True)
def softmax(x: Tensor, out: Tensor) -> None:
    torch.softmax(x, -1, out=out)


@opgate.implementation("layer_norm", name="torch", arrays="torch", library=True)
def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, cols: int, eps: float) -> Tensor:
    return functional.layer_norm(x, (cols,), weight, bias, eps)


@opgate.implementation("rms_norm", name="torch", arrays="torch", library=True)
def rms_norm(x: Tensor, weight: Tensor, cols: int, eps: float) -> Tensor:
    return functional.rms_norm(x, (cols,), weight, eps)
