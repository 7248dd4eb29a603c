"""opgate.h for ctypes. That header says what each field means."""

import ctypes
from collections.abc import Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)
from typing import Any, ClassVar

MAX_DIMS = 8
OK, ERROR, UNSUPPORTED = range(3)
WRONG_TREE, IMPORTS_KEY = 100, "imports"  # from the worker's entry.h
PROGRESS_KEY = "progress"
COMPILED_KEY = "compiled"
DEVICES = ("cpu", "cuda")
PARAMETER_TYPES = (bool, int, float, str, list)
FILL_CASE, FILL_UNIFORM, FILL_NORMAL, FILL_INTEGERS, FILL_SIGNS, FILL_CONSTANT, FILL_CUSTOM, FILL_FILE = (
    range(8)
)
PATTERN_MASK, PATTERN_ONE_IN_LINE, PATTERN_FIRST_IN_LINE, PATTERN_SCATTERED = range(1, 5)
INPUT, OUTPUT, OVERWRITTEN, HAS_BOUNDS, OWN_COMPARISON, NO_REFERENCE, CONSTANT = 1, 2, 4, 8, 16, 32, 64
LIBRARY, NONDETERMINISTIC = 1, 2

Axes = c_int64 * MAX_DIMS


class Sized(ctypes.Structure):
    _fields_: ClassVar[Sequence[tuple[str, Any]]] = (("size", c_size_t),)

    def __init__(self, **fields: Any) -> None:
        encoded = {
            name: value.encode() if isinstance(value, str) else value for name, value in fields.items()
        }
        super().__init__(size=ctypes.sizeof(self), **encoded)


class Parameter(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int32),
        ("has_default", c_int32),
        ("integer", c_int64),
        ("number", c_double),
        ("text", c_char_p),
        ("list", POINTER(c_int64)),
        ("list_length", c_size_t),
    )


def pointers_to(parameters: Sequence[Parameter]) -> Any:
    return (POINTER(Parameter) * len(parameters))(*map(ctypes.pointer, parameters))


class Problem(Sized):
    _fields_ = (
        ("op", c_char_p),
        ("dtype", c_char_p),
        ("inputs", c_char_p),
        ("parameters", POINTER(POINTER(Parameter))),
        ("parameter_count", c_size_t),
    )


class TensorSpec(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("dtype", c_char_p),
        ("flags", c_uint32),
        ("ndim", c_int32),
        ("shape", Axes),
        ("strides", Axes),
        ("offset", c_int64),
        ("fill", c_int32),
        ("axis", c_int32),
        ("a", c_double),
        ("b", c_double),
        ("path", c_char_p),
        ("rel_l2_limit", c_double),
        ("scaled_limit", c_double),
        ("drift_floor", c_double),
        ("row_length", c_int64),
        ("most_rows", c_int64),
        ("pattern", c_int32),
        ("pattern_axis", c_int32),
        ("pattern_value", c_double),
    )


class Tensor(Sized):
    _fields_ = (
        ("data", c_void_p),
        ("name", c_char_p),
        ("dtype", c_char_p),
        ("device", c_int32),
        ("ndim", c_int32),
        ("shape", Axes),
        ("strides", Axes),
        ("flags", c_uint32),
    )


class Call(Sized):
    _fields_ = (
        ("problem", POINTER(Problem)),
        ("tensors", POINTER(POINTER(Tensor))),
        ("tensor_count", c_size_t),
        ("device", c_int32),
        ("device_index", c_int32),
        ("stream", c_void_p),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("config", c_char_p),
        ("hint", c_char_p),
        ("seed", ctypes.c_uint64),
        ("poison", c_int32),
        ("timed", c_int32),
        ("capturing", c_int32),
    )


class Expected(Sized):
    _fields_ = (
        ("values", c_void_p),
        ("integers", c_void_p),
        ("bounds", c_void_p),
        ("rows", c_void_p),
        ("row_count", c_int64),
        ("row_length", c_int64),
    )


def callback(*arguments: Any) -> Any:
    """The type of a callback that takes `self`, the host, and these."""
    return CFUNCTYPE(c_int, c_void_p, c_void_p, *arguments)


# The call arrives as a plain address here: making a pointer object of it would be timed.
Step = callback(c_void_p, c_void_p)
Reference = callback(POINTER(Call), POINTER(POINTER(Expected)))
ScriptLoader = CFUNCTYPE(c_int, c_void_p, c_char_p)


class Operator(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("self", c_void_p),
        ("parameters", POINTER(POINTER(Parameter))),
        ("parameter_count", c_size_t),
        ("dtypes", c_char_p),
        ("inputs", c_char_p),
        ("describe", callback(POINTER(Problem))),
        ("make_inputs", callback(POINTER(Call))),
        ("reference", Reference),
        ("reference_cuda", Reference),
        ("compare", callback(POINTER(Call), c_size_t, POINTER(c_double))),
        ("labels", c_char_p),
        ("any_options", c_int32),
        ("make_inputs_cuda", callback(POINTER(Call))),
        ("compare_cuda", callback(POINTER(Call), c_size_t, POINTER(c_double))),
    )


class Implementation(Sized):
    _fields_ = (
        ("op", c_char_p),
        ("name", c_char_p),
        ("self", c_void_p),
        ("device", c_int32),
        ("flags", c_uint32),
        ("dtypes", c_char_p),
        ("overwrites", c_char_p),
        ("workspace", callback(POINTER(Problem), POINTER(c_size_t))),
        ("candidates", callback(POINTER(Call))),
        ("setup", callback(POINTER(Call), POINTER(c_void_p))),
        ("before", Step),
        ("run", Step),
        ("after", Step),
        ("run_for_memory", callback(c_void_p, c_void_p, POINTER(c_int64))),
        ("teardown", callback(c_void_p)),
        ("options", POINTER(POINTER(Parameter))),
        ("option_count", c_size_t),
        ("begin_capture", callback(c_void_p, c_void_p, c_int32)),
        ("end_capture", callback(c_void_p, c_void_p, c_int32)),
        ("replay", callback(c_void_p, c_void_p, c_int32)),
    )


class Host(Sized):
    _fields_ = (
        ("version", c_uint32),
        ("context", c_void_p),
        ("device", c_int32),
        ("set_message", CFUNCTYPE(None, c_void_p, c_char_p)),
        ("add_operator", CFUNCTYPE(None, c_void_p, POINTER(Operator))),
        ("add_implementation", CFUNCTYPE(None, c_void_p, POINTER(Implementation))),
        ("add_library", CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)),
        ("add_tensor", CFUNCTYPE(None, c_void_p, POINTER(TensorSpec))),
        ("set_work", CFUNCTYPE(None, c_void_p, c_double, c_double)),
        ("add_probe", CFUNCTYPE(None, c_void_p, c_char_p, c_int32)),
        ("report", CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)),
        ("add_candidate", CFUNCTYPE(None, c_void_p, c_char_p)),
    )
