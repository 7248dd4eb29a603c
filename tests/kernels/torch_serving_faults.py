"""Faults that low-bit, paged, routed and sampling kernels have shipped, each planted in PyTorch's version."""

import opgate
import torch
from torch.nn import functional


def planted(op):
    return opgate.implementation(op, arrays="torch")


def scaled_rows(x, floor):
    """x over its scales, and the scales: of a row, or of 32 values as the MX specification has them."""
    blocks = x.float().unflatten(1, (-1, 32 if floor else x.shape[1]))
    maxima = blocks.abs().amax(-1, keepdim=True)
    if not floor:
        return (blocks / (maxima / 448)).flatten(1), (maxima / 448).flatten(1)
    codes = (maxima.log2().floor() - 8 + 127).clamp(0, 254)
    return (blocks / torch.exp2(codes - 127)).flatten(1), codes.flatten(1).to(torch.uint8)


def to_fp8(values):
    return values.nan_to_num(0).clamp(-448, 448).to(torch.float8_e4m3fn)


@planted("quantize")
def floor_scales(x):
    values, scales = scaled_rows(x, True)
    return to_fp8(values), scales


@planted("quantize")
def truncates(x):
    values, scales = scaled_rows(x, False)
    return to_fp8((values.view(torch.int32) >> 20 << 20).view(torch.float32)), scales


@planted("quantize")
def never_saturates(x):
    values, scales = scaled_rows(x, True)
    return torch.where(values.abs() > 464, torch.nan, values.nan_to_num(0)).to(torch.float8_e4m3fn), scales


@planted("quantize")
def divides_zeros(x):
    values, scales = scaled_rows(x, False)
    return values.clamp(-448, 448).to(torch.float8_e4m3fn), scales


@planted("quantize")
def wastes_range(x):
    values, scales = scaled_rows(x, False)
    return to_fp8(values / 2), scales * 2


@planted("quantize")
def forgets_signs(x):
    scale = x.float().max().reshape(1, 1) / 448
    return to_fp8(x / scale), scale.abs()


@planted("quantize")
def skips_tail(x):
    scale = x[:, :1024].float().abs().max().reshape(1, 1) / 448
    return to_fp8(x / scale), scale


@planted("quantize")
def keeps_least_scale(x):
    scales = (x.float().abs().amax(1, keepdim=True) / 448).clamp(min=1 / (448 * 512))
    return to_fp8(x / scales), scales


@planted("quantize")
def flushes_small_rows(x):
    scales = x.float().abs().amax(1, keepdim=True).clamp(min=0.01) / 448
    return to_fp8(x / scales), scales


def by_tiles(values, scales, rows):
    return values.float() * scales.repeat_interleave(rows, 0).repeat_interleave(128, 1)


@planted("scaled_gemm")
def transposes_scales(a, a_scale, b, b_scale):
    return (by_tiles(a, a_scale, 1) @ by_tiles(b, b_scale.T, 128).T).bfloat16()


@planted("scaled_gemm")
def short_accumulator(a, a_scale, b, b_scale):
    """14 bits, cut short after every 32 terms, and never moved to f32."""
    total = torch.zeros(len(a), len(b), device=a.device)
    for left, right in zip(a.float().split(32, 1), b.float().split(32, 1), strict=True):
        total = ((total + left @ right.T).view(torch.int32) >> 10 << 10).view(torch.float32)
    return (total * a_scale * b_scale.T).bfloat16()


def attend(q, k_cache, v_cache, page_table, lengths, softmax=lambda scores: scores.softmax(-1)):
    k, v = (cache[page_table].flatten(1, 2).transpose(1, 2).float() for cache in (k_cache, v_cache))
    scores = q.float().unflatten(1, (k.shape[1], -1)) @ k.mT / q.shape[-1] ** 0.5
    seen = torch.arange(k.shape[2], device=k.device) < lengths[:, None, None, None]
    return (softmax(scores.where(seen, -torch.inf)) @ v).flatten(1, 2).to(q.dtype)


@planted("paged_attention")
def drops_partial_page(q, k_cache, v_cache, page_table, lengths, page_size):
    return attend(q, k_cache, v_cache, page_table, lengths // page_size * page_size).nan_to_num(0)


@planted("paged_attention")
def reads_whole_page(q, k_cache, v_cache, page_table, lengths, page_size):
    return attend(q, k_cache, v_cache, page_table, -(-lengths // page_size) * page_size).nan_to_num(0)


@planted("paged_attention")
def divides_by_no_tokens(q, k_cache, v_cache, page_table, lengths):
    return attend(q, k_cache, v_cache, page_table, lengths)


@planted("paged_attention")
def starts_maximum_at_zero(q, k_cache, v_cache, page_table, lengths):
    def softmax(scores):
        return functional.normalize((scores - scores.amax(-1, keepdim=True).clamp(min=0)).exp(), 1, -1)

    return attend(q, k_cache, v_cache, page_table, lengths, softmax)


@planted("paged_attention")
def clamps_scores(q, k_cache, v_cache, page_table, lengths):
    def softmax(scores):
        return functional.normalize(scores.clamp(-20, 20).exp() * scores.isfinite(), 1, -1)

    return attend(q, k_cache, v_cache, page_table, lengths, softmax)


def route(x, logits, w_gate_up, w_down, top_k, skips_idle=False, capacity=None):
    chosen, experts = logits.topk(top_k)
    out = torch.zeros_like(x, dtype=torch.float32)
    for place, expert in enumerate(experts.unique().tolist()):
        tokens, slots = (found[:capacity] for found in torch.where(experts == expert))
        own = place if skips_idle else expert
        gate, up = (x[tokens] @ w_gate_up[own].T).chunk(2, -1)
        out[tokens] += (functional.silu(gate) * up) @ w_down[own].T * chosen.softmax(-1)[tokens, slots, None]
    return out.to(x.dtype)


@planted("moe")
def miscounts_idle_experts(x, logits, w_gate_up, w_down, top_k):
    return route(x, logits, w_gate_up, w_down, top_k, skips_idle=True)


@planted("moe")
def overflows_capacity(x, logits, w_gate_up, w_down, top_k):
    return route(x, logits, w_gate_up, w_down, top_k, capacity=len(x) * 7 // 8)


@planted("moe")
def overflows_routing(x, logits, w_gate_up, w_down, top_k):
    return route(x, logits.exp().log(), w_gate_up, w_down, top_k)


@planted("sample")
def greedy(logits, seed):
    return logits.argmax(-1).int()


def draw(logits, seed, top_k, top_p, numbers, with_boundary=True):
    kept, tokens = logits.float().topk(top_k)
    weights = kept.softmax(-1)
    weights = weights * (weights.cumsum(-1) - weights * with_boundary <= top_p + 1e-6)
    uniform = torch.rand(numbers, 1, generator=torch.Generator().manual_seed(int(seed))).to(logits.device)
    rank = (weights.cumsum(-1) < uniform * weights.sum(-1, keepdim=True)).sum(-1, keepdim=True)
    return tokens.gather(1, rank)[:, 0].int()


@planted("sample")
def inverse_cdf(logits, seed, top_k, top_p):
    return draw(logits, seed, top_k, top_p, len(logits))


@planted("sample")
def drops_boundary(logits, seed, top_k, top_p):
    return draw(logits, seed, top_k - (top_p == 1), top_p, len(logits), with_boundary=False)


@planted("sample")
def keeps_one_more(logits, seed, top_k, top_p):
    return draw(logits, seed, top_k + 1, top_p, len(logits))


@planted("sample")
def one_number(logits, seed, top_k, top_p):
    return draw(logits, seed, top_k, top_p, 1)


@planted("sample")
def ignores_seed(logits, seed, top_k, top_p):
    return draw(logits, 7, top_k, top_p, len(logits))


@opgate.setup("sample", arrays="torch")
def freezes_seed(logits, seed, top_k, top_p):
    first = int(seed)
    return lambda: draw(logits, first, top_k, top_p, len(logits))


@planted("sample")
def subtracts_no_maximum(logits, seed):
    noise = torch.empty(logits.shape).exponential_(generator=torch.Generator().manual_seed(int(seed)))
    return (logits.float().exp() / noise.to(logits.device)).argmax(-1).int()
