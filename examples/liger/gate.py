"""Gates Liger-Kernel's RMSNorm and RoPE, forward and backward. Needs `pip install liger-kernel`."""

import numpy as np
import opgate
import torch
from liger_kernel.ops.rms_norm import LigerRMSNormFunction
from liger_kernel.ops.rope import LigerRopeFunction
from torch import Tensor


@opgate.autograd("llama_norm", name="torch", library=True)
def plain_norm(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    return torch.nn.functional.rms_norm(x, weight.shape, weight, eps)


@opgate.autograd("llama_norm", name="liger", device="cuda")
def liger_norm(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    return LigerRMSNormFunction.apply(x, weight, eps)


@opgate.operator("llama_norm", gradients=["x", "weight"])
def llama_norm(plan: opgate.Plan, tokens: int, hidden: int, eps: float = 1e-6) -> None:
    plan.input("x", (tokens, hidden))
    plan.input("weight", hidden).uniform(0.5, 1.5)
    plan.output("y", (tokens, hidden))
    plan.reference(plain_norm)


@opgate.autograd("rope", name="torch", library=True)
def plain_rope(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    def rotated(x: Tensor) -> Tensor:
        first, second = x.chunk(2, dim=-1)
        return x * cos + torch.cat([-second, first], dim=-1) * sin

    return rotated(q), rotated(k)


# Liger rotates q and k where they lie.
@opgate.autograd("rope", name="liger", device="cuda", overwrites=["q", "k"])
def liger_rope(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    return tuple(LigerRopeFunction.apply(q, k, cos, sin))


@opgate.operator("rope", gradients=["q", "k"])
def rope(plan: opgate.Plan, batch: int, seq: int, heads: int, kv_heads: int, head_size: int) -> None:
    for name, count in (("q", heads), ("k", kv_heads)):
        # As in a model: indexed by head and then by token, but stored by token.
        shape = (batch, count, seq, head_size)
        strides = (seq * count * head_size, head_size, count * head_size, 1)
        plan.input(name, shape).strides(*strides)
        plan.output(f"{name}_out", shape).strides(*strides)
    frequencies = 10000.0 ** (-np.arange(0, head_size, 2) / head_size)
    angles = np.outer(np.arange(seq), np.tile(frequencies, 2))[None]
    plan.input("cos", angles.shape).made_by(lambda: np.cos(angles))
    plan.input("sin", angles.shape).made_by(lambda: np.sin(angles))
    plan.reference(plain_rope)
