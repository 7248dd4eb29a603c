"""Every built-in operator in NumPy, in a form that is right but for turning NaN into zero."""

import itertools

import numpy as np
import opgate


def loses_nan(op):
    return opgate.implementation(op, name="loses_nan", device="cpu", arrays="numpy")


def store(out, values):
    out[...] = np.nan_to_num(values)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def normalised(x, eps):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


loses_nan("vector_add")(lambda a, b, out: store(out, a + b))
loses_nan("sum")(lambda x, out: store(out, np.nansum(x)))
loses_nan("sum_axis")(lambda x, out, axis: store(out, np.nansum(x, axis)))
loses_nan("gemm")(lambda a, b, out: store(out, a @ b))
loses_nan("batched_gemm")(lambda a, b, out: store(out, a @ b))
loses_nan("softmax")(lambda x, out: store(out, softmax(x)))
loses_nan("rms_norm")(lambda x, weight, out, eps: store(out, normalised(x, eps) * weight))


@loses_nan("grouped_gemm")
def groups(a, b, offsets, out):
    for group, (first, end) in enumerate(itertools.pairwise([0, *offsets])):
        store(out[first:end], a[first:end] @ b[group])


@loses_nan("layer_norm")
def layer_norm(x, weight, bias, out, eps):
    store(out, normalised(x - x.mean(-1, keepdims=True), eps) * weight + bias)


@loses_nan("attention")
def attention(q, k, v, out, head_size):
    store(out, softmax(q @ k.swapaxes(-1, -2) * head_size**-0.5) @ v)
