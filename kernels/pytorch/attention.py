import contextlib
import functools

import opgate
from torch import Tensor
from torch.backends import cuda
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

BACK_ENDS = {
    "flash": (SDPBackend.FLASH_ATTENTION, cuda.can_use_flash_attention),
    "efficient": (SDPBackend.EFFICIENT_ATTENTION, cuda.can_use_efficient_attention),
    "cudnn": (SDPBackend.CUDNN_ATTENTION, cuda.can_use_cudnn_attention),
    "math": (SDPBackend.MATH, None),
}


@opgate.implementation("attention", name="torch", arrays="torch", library=True)
def attention(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    """Whichever back end PyTorch chooses."""
    return scaled_dot_product_attention(q, k, v, is_causal=causal)


def through(name: str, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> opgate.Prepared:
    back_end, can_use = BACK_ENDS[name]
    with sdpa_kernel(back_end):
        if can_use and not can_use(cuda.SDPAParams(q, k, v, None, 0.0, causal, False)):
            raise opgate.Unsupported(f"PyTorch's {name} attention does not take this dtype, shape or card")
    choice = contextlib.ExitStack()
    return opgate.Prepared(
        run=lambda: attention(q, k, v, causal),
        before=lambda: choice.enter_context(sdpa_kernel(back_end)),
        after=choice.close,
        teardown=choice.close,
    )


for name in BACK_ENDS:
    declare = opgate.setup(
        "attention",
        name=f"torch_{name}",
        device=None if name == "math" else "cuda",
        arrays="torch",
        library=True,
    )
    declare(functools.partial(through, name))
