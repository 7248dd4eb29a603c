"""A provider of softmax, the norms and attention in NumPy: honest versions, and ones with a known fault."""

import numpy as np
import opgate

np.seterr(all="ignore")


def kernel(op, name):
    return opgate.implementation(op, name=name, device="cpu", arrays="numpy")


def wide(x):
    return x if x.dtype == np.float64 else x.astype(np.float32)


def tree_sum(x):
    return x.sum(-1, keepdims=True)


def loop_sum(x):
    """One term after another, as a plain C loop adds them."""
    return np.cumsum(x, -1)[..., -1:]


def half_sum(x):
    return tree_sum(x.astype(np.float16)).astype(x.dtype)


def short_sum(x):
    """Leaves out what does not fill a vector of eight."""
    return tree_sum(x[..., : x.shape[-1] // 8 * 8])


def row_max(x):
    return x.max(-1, keepdims=True)


def softmax_of(x, total=tree_sum, top=row_max):
    weights = np.exp(x - top(x))
    return weights / total(weights)


def add_softmax(name, **how):
    @kernel("softmax", name)
    def softmax(x, out):
        out[...] = softmax_of(wide(x), **how)


def add_norms(name, total=tree_sum, squares=None, root=lambda variance, eps: np.sqrt(variance + eps)):
    def scaled(x, eps):
        return x / root((squares or total)(x * x) / x.shape[-1], eps)

    @kernel("layer_norm", name)
    def layer_norm(x, weight, bias, out, cols, eps):
        out[...] = scaled(wide(x) - total(wide(x)) / cols, eps) * weight + bias

    @kernel("rms_norm", name)
    def rms_norm(x, weight, out, eps):
        out[...] = scaled(wide(x), eps) * weight


def add_attention(name, widen=wide, lookahead=0, **how):
    @kernel("attention", name)
    def attention(q, k, v, out, seq, head_size, causal):
        scores = widen(q) @ widen(k).swapaxes(-1, -2) * head_size**-0.5
        if causal:
            scores[..., ~np.tri(seq, k=lookahead, dtype=bool)] = -np.inf
        out[...] = widen(softmax_of(wide(scores), **how).astype(v.dtype)) @ widen(v)


for name, total in {"tree": tree_sum, "loop": loop_sum, "short": short_sum}.items():
    add_softmax(name, total=total)
    add_norms(name, total=total)
    add_attention(name, total=total)

add_attention("own_dtype", widen=lambda x: x)
add_attention("peeks", lookahead=1)
add_attention("no_maximum", top=lambda x: 0)
add_softmax("no_maximum", top=lambda x: 0)
add_softmax("maximum_from_zero", top=lambda x: np.maximum(row_max(x), 0))
add_attention("maximum_from_zero", top=lambda x: np.maximum(row_max(x), 0))
add_attention("first_maximum", top=lambda x: row_max(x[..., :16]))
add_softmax("maximum_from_mask", top=lambda x: np.maximum(row_max(x), -10000))
add_norms("half_squares", squares=half_sum)
add_norms("eps_outside", root=lambda variance, eps: np.sqrt(variance) + eps)


@kernel("layer_norm", "one_pass")
def one_pass(x, weight, bias, out, cols, eps):
    x = wide(x)
    mean = tree_sum(x) / cols
    out[...] = (x - mean) / np.sqrt(np.maximum(tree_sum(x * x) / cols - mean * mean, 0) + eps) * weight + bias


@kernel("softmax", "flushes")
def flushes(x, out):
    weights = softmax_of(wide(x))
    out[...] = np.where(weights < 1e-7 * row_max(weights), 0, weights)


@kernel("softmax", "through_logarithm")
def through_logarithm(x, out):
    """The exponential of a log_softmax that is kept in the dtype."""
    shifted = wide(x) - row_max(wide(x))
    out[...] = np.exp((shifted - np.log(tree_sum(np.exp(shifted)))).astype(x.dtype))


def add_running_softmax(name, shift_of):
    @kernel("softmax", name)
    def running(x, out, cols):
        top, total = -np.inf, 0
        for tile in np.split(wide(x), range(128, cols, 128), axis=-1):
            earlier, top = top, np.maximum(top, row_max(tile))
            total = total * np.exp(earlier - shift_of(top)) + tree_sum(np.exp(tile - shift_of(top)))
        out[...] = np.exp(wide(x) - top) / total


add_running_softmax("running", lambda top: np.where(top == -np.inf, 0, top))
add_running_softmax("blind_to_masks", lambda top: top)

kernel("softmax", "zeros")(lambda x, out: out.fill(0))
kernel("layer_norm", "zeros")(lambda x, weight, bias, out: out.fill(0))
kernel("rms_norm", "zeros")(lambda x, weight, out: out.fill(0))
kernel("attention", "zeros")(lambda q, k, v, out: out.fill(0))
