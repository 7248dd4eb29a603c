"""A provider whose implementations are right, and with WRONG set have the fault that names them."""

import ctypes
import itertools
import os

import numpy as np
import opgate

WRONG = "WRONG" in os.environ
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]


@opgate.operator("clip")
def clip(plan, rows, cols):
    """Half of the right answers are zeros, which is what fresh memory holds."""
    plan.input("x", (rows, cols))
    plan.output("out", (rows, cols)).strides(cols + 8, 1)
    plan.reference(lambda x: np.maximum(x, 0))


def kernel(**settings):
    return lambda function: opgate.implementation("clip", name=function.__name__, **settings)(function)


def scratch(workspace, x):
    return workspace[: x.nbytes].view(x.dtype).reshape(x.shape)


def room(rows, cols):
    return 4 * rows * cols


@kernel(workspace=room)
def workspace_from_the_base(x, out, workspace):
    if not WRONG:
        np.maximum(x, 0, out=scratch(workspace, x))
    out[...] = scratch(workspace, x)


@kernel(workspace=room)
def workspace_swallowed_by_fmax(x, out, workspace):
    if not WRONG:
        scratch(workspace, x)[...] = 0
    out[...] = np.fmax(np.maximum(x, 0), scratch(workspace, x))


@kernel(workspace=room)
def workspace_swallowed_by_fmin(x, out, workspace):
    if not WRONG:
        scratch(workspace, x)[...] = 0
    out[...] = np.maximum(x, 0) + np.fmin(scratch(workspace, x), 0)


@kernel()
def output_swallowed_by_fmax(x, out):
    if not WRONG:
        out[...] = 0
    np.fmax(out, np.maximum(x, 0), out=out)


@kernel()
def returned_array_partly_written(x):
    out = np.empty_like(x) if WRONG else np.zeros_like(x)
    np.copyto(out, x, where=x > 0)
    return out


@kernel()
def temporary_array_unset(x, out):
    np.maximum(x, (np.empty if WRONG else np.zeros)(1 << 22, x.dtype)[-1], out=out)


@kernel()
def malloc_unset(x, out):
    block = libc.malloc(1 << 24)
    floor = ctypes.c_float.from_address(block + 4096)
    if not WRONG:
        floor.value = 0
    np.maximum(x, floor.value, out=out)
    libc.free(block)


@kernel()
def gap_written(x, out):
    if WRONG:
        np.lib.stride_tricks.as_strided(out, (1, out.shape[1] + 1), out.strides)[...] = 0
    np.maximum(x, 0, out=out)


@kernel()
def one_element_a_little_off(x, out):
    np.maximum(x, 0, out=out)
    out[-1, -1] += 0.002 * WRONG


def wrong_in_call(number):
    calls = itertools.count(1)

    def run(x, out):
        np.maximum(x, 0, out=out)
        out[0] += WRONG and next(calls) == number

    opgate.implementation("clip", name=f"call_{number}", nondeterministic=True)(run)


for number in (1, 2, 5, 100):
    wrong_in_call(number)

calls_with_fallback = itertools.count(1)


@kernel(nondeterministic=True)
def seventh_call_beside_a_finding(x, out):
    np.maximum(x, 0, out=out)
    if WRONG and next(calls_with_fallback) % 7 == 0:
        out[...] = 0


@opgate.operator("sampled")
def sampled(plan, rows, cols):
    plan.input("x", (rows, cols))
    plan.output("out", (rows, cols)).sample_rows(cols, 4)
    plan.reference(lambda x: 2 * x)


@opgate.implementation("sampled", name="unsampled_row")
def unsampled_row(x, out):
    np.multiply(x, 2, out=out)
    out[515, 3] += WRONG


@opgate.operator("exp")
def exp(plan, n):
    plan.input("x", n)
    plan.output("out", n)
    plan.reference(np.exp)


@opgate.implementation("exp", name="small_elements_zeroed")
def small_elements_zeroed(x):
    return np.where(WRONG & (x < -4), 0, np.exp(x))


@opgate.operator("total")
def total(plan, rows):
    plan.input("x", (rows, 64))
    plan.output("out", 64)
    plan.reference(lambda x: x.sum(0))


@opgate.implementation("total", name="reordered")
def reordered(x):
    """This change alone is harmless."""
    return x.sum(0) if WRONG else x.reshape(128, -1, 64).sum(0).sum(0)


@opgate.implementation("softmax", name="maximum_of_all_rows")
def maximum_of_all_rows(x):
    powers = np.exp(x - (np.nanmax(x) if WRONG else x.max(1, keepdims=True)))
    return powers / powers.sum(1, keepdims=True)


@opgate.implementation("attention", name="clamped_scores")
def clamped_scores(q, k, v):
    scores = np.minimum(q @ k.swapaxes(-1, -2) / 4, 50 if WRONG else np.inf)
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True) @ v


@opgate.implementation("vector_add", name="truncated")
def truncated(a, b):
    exact = a.astype(np.float32) + b
    half = exact.astype(np.float16)
    return np.where(WRONG & (abs(half) > abs(exact)), np.nextafter(half, np.float16(0)), half)


@opgate.implementation("vector_add", name="lost_nan")
def lost_nan(a, b):
    return np.nan_to_num(a + b) if WRONG else a + b
