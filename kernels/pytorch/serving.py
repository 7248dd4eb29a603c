import opgate
import torch
from torch import Tensor
from torch.nn import functional


# With cuDNN's attention kernel, its repeats differ in their last bits.
@opgate.implementation("paged_attention", name="torch", arrays="torch", library=True, nondeterministic=True)
def paged_attention(
    q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, lengths: Tensor
) -> Tensor:
    k, v = (cache[page_table].flatten(1, 2).transpose(1, 2) for cache in (k_cache, v_cache))
    seen = torch.arange(k.shape[2], device=q.device) < lengths[:, None]
    groups = q.unflatten(1, (k.shape[1], -1))
    out = functional.scaled_dot_product_attention(groups, k, v, seen[:, None, None]).flatten(1, 2)
    return torch.where(lengths[:, None, None] > 0, out, 0)


@opgate.implementation("moe", name="torch", arrays="torch", library=True)
def moe(x: Tensor, logits: Tensor, w_gate_up: Tensor, w_down: Tensor, top_k: int) -> Tensor:
    chosen, experts = logits.topk(top_k)
    weights, out = chosen.softmax(-1), torch.zeros_like(x, dtype=torch.float32)
    for expert in range(len(w_down)):
        tokens, places = torch.where(experts == expert)
        gate, up = (x[tokens] @ w_gate_up[expert].T).chunk(2, -1)
        out[tokens] += (functional.silu(gate) * up) @ w_down[expert].T * weights[tokens, places, None]
    return out.to(x.dtype)


@opgate.implementation("sample", name="torch", arrays="torch", library=True)
def sample(logits: Tensor, seed: Tensor, top_k: int, top_p: float) -> Tensor:
    kept, tokens = logits.float().topk(top_k or logits.shape[1])
    weights = kept.softmax(-1)
    if top_p < 1:
        weights = weights * (weights.cumsum(-1) - weights < top_p)
    generator = torch.Generator(logits.device).manual_seed(int(seed))
    return tokens.gather(1, torch.multinomial(weights, 1, generator=generator))[:, 0].int()
