import opgate
import torch
from torch import Tensor


@opgate.implementation("vector_add", name="torch", arrays="torch", library=True)
def vector_add(a: Tensor, b: Tensor, out: Tensor) -> None:
    torch.add(a, b, out=out)


@opgate.implementation("sum", name="torch", arrays="torch", library=True)
def total(x: Tensor, out: Tensor) -> None:
    torch.sum(x, 0, keepdim=True, out=out)


@opgate.implementation("sum_axis", name="torch", arrays="torch", library=True)
def sum_axis(x: Tensor, out: Tensor, axis: int) -> None:
    torch.sum(x, axis, out=out)
