"""Sums and products in NumPy: as a user would write them, and with the faults that the limits must catch."""

import itertools

import numpy as np
import opgate


def implements(*ops):
    """Declares a function under its own name, for each operator."""

    def declare(function):
        for op in ops:
            opgate.implementation(op, name=function.__name__.split("_")[0])(function)

    return declare


@implements("vector_add")
def plain_add(a, b, out):
    np.add(a, b, out=out)


@implements("sum")
def plain_sum(x, out):
    out[...] = x.sum()


@implements("sum_axis")
def plain_sum_axis(x, out, axis):
    out[...] = x.sum(axis)


@implements("gemm", "batched_gemm")
def plain_product(a, b, out):
    out[...] = a @ b


@implements("grouped_gemm")
def plain_groups(a, b, offsets, out):
    for group, (first, end) in enumerate(itertools.pairwise([0, *offsets])):
        out[first:end] = a[first:end] @ b[group]


@implements("sum")
def loop_sum(x, out):
    out[...] = np.cumsum(x, dtype=np.float32)[-1]


@implements("gemm")
def loop_product(a, b, out):
    out[...] = np.cumsum(a[:, :, None].astype(np.float32) * b, axis=1)[:, -1]


@implements("sum", "sum_axis")
def zeros_sum(x, out):
    out[...] = 0


@implements("vector_add", "gemm", "batched_gemm")
def zeros_product(a, b, out):
    out[...] = 0


@implements("grouped_gemm")
def zeros_groups(a, b, offsets, out):
    out[...] = 0


@implements("sum")
def short_sum(x, out):
    out[...] = x[:-1].sum(dtype=np.float64)


@implements("gemm")
def short_product(a, b, out):
    out[...] = a[:, :-1].astype(np.float32) @ b[:-1].astype(np.float32)


def as_tf32(x):
    return ((x.view(np.uint32) + np.uint32(0x1000)) & np.uint32(0xFFFFE000)).view(np.float32)


@implements("gemm", "batched_gemm")
def tf32_product(a, b, out):
    out[...] = as_tf32(a) @ as_tf32(b)


@implements("gemm")
def half_product(a, b, out):
    """As tensor cores that accumulate in f16: sixteen products at a time."""
    out[...] = 0
    for first in range(0, len(b), 16):
        depths = slice(first, first + 16)
        out[...] = out + a[:, depths].astype(np.float32) @ b[depths].astype(np.float32)
