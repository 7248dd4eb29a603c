import opgate
import torch
from torch import Tensor
from torch.nn import functional

_E2M1 = (0, 0.5, 1, 1.5, 2, 3, 4, 6)
_E8M0_BIAS = 127


def _block_size(format: str, shape: tuple[int, ...]) -> tuple[int, int]:
    block = opgate.block_format(format)
    return block.rows or max(shape[0], 1), block.cols or shape[1]


def _spread(scales: Tensor, format: str, shape: tuple[int, ...]) -> Tensor:
    """Each value's scale, in f32."""
    wide = torch.exp2(scales.float() - _E8M0_BIAS) if scales.dtype == torch.uint8 else scales.float()
    rows, cols = _block_size(format, shape)
    return wide.repeat_interleave(rows, 0).repeat_interleave(cols, 1)[: shape[0], : shape[1]]


def _to_e2m1(values: Tensor) -> Tensor:
    sizes = values.new_tensor(_E2M1)
    middles = (sizes[1:] + sizes[:-1]) / 2
    below, above = (torch.bucketize(values.abs(), middles, right=right) for right in (False, True))
    codes = (torch.where(below % 2 == 1, above, below) + 8 * values.signbit()).to(torch.uint8)
    return codes[:, 0::2] | codes[:, 1::2] << 4


def dequantized(values: Tensor, scales: Tensor, format: str) -> Tensor:
    if values.dtype == torch.uint8:
        sizes = torch.tensor(_E2M1, device=values.device)
        values = torch.cat([sizes, -sizes])[torch.stack([values & 15, values >> 4], -1).flatten(1).long()]
    return values.float() * _spread(scales, format, values.shape)


@opgate.implementation("quantize", name="torch", arrays="torch", library=True)
def quantize(x: Tensor, format: str) -> tuple[Tensor, Tensor]:
    block, (rows, cols) = opgate.block_format(format), _block_size(format, x.shape)
    height, width = block.scale_shape(*x.shape)
    padded = functional.pad(x.abs(), (0, width * cols - x.shape[1], 0, height * rows - x.shape[0]))
    scales = padded.view(height, rows, width, cols).amax((1, 3)).float() / block.largest
    if block.scales == "f8e8m0":
        scales = (scales.log2().ceil() + _E8M0_BIAS).clamp(0, 254).to(torch.uint8)
    elif block.scales == "f8e4m3":
        scales = scales.clamp(max=448).to(torch.float8_e4m3fn)
    values = (x / _spread(scales, format, x.shape)).nan_to_num(0).clamp(-block.largest, block.largest)
    return _to_e2m1(values) if block.values == "f4e2m1" else values.to(torch.float8_e4m3fn), scales


def _has_scaled_mm(a: Tensor, b: Tensor, format: str) -> bool:
    """Whether PyTorch has an fp8 kernel for these factors. Those for blocks and tiles are Hopper's alone."""
    if not a.is_cuda or not format.startswith("fp8") or len(b) % 16 or a.shape[1] % 16:
        return False
    card: tuple[int, int] = torch.cuda.get_device_capability()
    if format in ("fp8_tensor", "fp8_row"):
        return card >= (8, 9)
    cuda = tuple(map(int, str(torch.version.cuda).split(".")))
    is_whole = len(a) % 4 == len(b) % 128 == a.shape[1] % 512 == 0
    return card == (9, 0) and torch.__version__ >= "2.10" and cuda >= (12, 9) and is_whole


@opgate.implementation("scaled_gemm", name="torch", arrays="torch", library=True)
def scaled_gemm(a: Tensor, a_scale: Tensor, b: Tensor, b_scale: Tensor, format: str) -> Tensor:
    if _has_scaled_mm(a, b, format):
        if format in ("fp8_block", "fp8_tile"):
            a_scale = a_scale.T.contiguous().T
        b_scale = b_scale.T.contiguous() if format == "fp8_block" else b_scale.T
        return torch._scaled_mm(a, b.T, a_scale, b_scale, out_dtype=torch.bfloat16)
    a_format = "fp8_block" if format == "fp8_tile" else format
    return (dequantized(a, a_scale, a_format) @ dequantized(b, b_scale, format).T).bfloat16()
