"""The comparisons that tests call, and the tolerance in force at a call of each, defaults included.

A tolerance is a dictionary of figures for which larger is looser.
"""

import inspect
import numbers
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ._test_errors import dtype_of

Tolerance = dict[str, float]
HELPER_NAME = re.compile(
    r"(?!test)_*(\w*allclose\w*|(assert|check|verify|compare|expect)\w*(close|near|ratio|similar|cos|equal|match|diff|err|tol)\w*)",
    re.IGNORECASE,
)
TOLERANCE_NAME = re.compile(
    r"tol|ratio|thresh|eps|^(abs|rel|delta|decimal|places)$|^(max|min)_(?!print|len|dim)|mismatch|ulp|percent|limit|bound",
    re.IGNORECASE,
)
_LOWER_LIMIT = re.compile(r"^min_|(cos|sim|pass|(?<!mis)match)(?!.*(diff|dist|tol|err))", re.IGNORECASE)
_ONLY_WARNS = re.compile("warn|soft|allow_fail", re.IGNORECASE)
_TORCH_DEFAULTS = {"f16": (1e-3, 1e-5), "bf16": (1.6e-2, 1e-5), "f32": (1.3e-6, 1e-5), "f64": (1e-7, 1e-7)}


class Compared(NamedTuple):
    first: Any
    second: Any
    tolerance: Tolerance


Reader = Callable[..., Compared]


def _pair(rtol: Any, atol: Any) -> Tolerance:
    """A tolerance that is an array is known by its largest element and by its smallest."""
    tolerance = {}
    for name, value in (("rtol", rtol), ("atol", atol)):
        tolerance[name] = float(value.max() if hasattr(value, "max") else value)
        if getattr(value, "shape", ()) != ():
            tolerance[f"smallest {name}"] = float(value.min())
    return tolerance


def _torch_assert_close(
    actual: Any, expected: Any, *, rtol: Any = None, atol: Any = None, **_: Any
) -> Compared:
    if rtol is None or atol is None:
        rtol, atol = max(_TORCH_DEFAULTS.get(dtype_of(value), (0, 0)) for value in (actual, expected))
    return Compared(actual, expected, _pair(rtol, atol))


def _torch_assert_allclose(
    actual: Any, expected: Any, rtol: Any = None, atol: Any = None, *_: Any, **__: Any
) -> Compared:
    if rtol is None or atol is None:
        rtol, atol = {"f16": (1e-3, 1e-3), "f32": (1e-4, 1e-5), "f64": (1e-5, 1e-8)}.get(
            dtype_of(actual), (0, 0)
        )
    return Compared(actual, expected, _pair(rtol, atol))


def _torch_allclose(
    input: Any, other: Any, rtol: Any = 1e-5, atol: Any = 1e-8, *_: Any, **__: Any
) -> Compared:
    return Compared(input, other, _pair(rtol, atol))


def _numpy_allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, *_: Any, **__: Any) -> Compared:
    return Compared(a, b, _pair(rtol, atol))


def _math_isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0) -> Compared:
    return Compared(a, b, _pair(rel_tol, abs_tol))


def _numpy_assert_allclose(
    actual: Any, desired: Any, rtol: Any = 1e-7, atol: Any = 0, *_: Any, **__: Any
) -> Compared:
    return Compared(actual, desired, _pair(rtol, atol))


def _to_decimals(usual: int) -> Reader:
    def read(actual: Any = None, desired: Any = None, decimal: int = usual, *_: Any, **__: Any) -> Compared:
        return Compared(actual, desired, _pair(0, 1.5 * 10.0**-decimal))

    return read


def _max_ulp(a: Any, b: Any, maxulp: Any = 1, *_: Any, **__: Any) -> Compared:
    return Compared(a, b, {"maxulp": float(maxulp)})


def _almost_equal_nulp(x: Any, y: Any, nulp: Any = 1) -> Compared:
    return Compared(x, y, {"nulp": float(nulp)})


def _equal(*values: Any, **named: Any) -> Compared:
    first, second, *_ = [*values, *named.values(), None, None]
    return Compared(first, second, _pair(0, 0))


def _almost_equal(
    _: Any, first: Any, second: Any, places: Any = None, msg: Any = None, delta: Any = None
) -> Compared:
    atol = delta if delta is not None else 0.5 * 10.0 ** -(7 if places is None else places)
    return Compared(first, second, _pair(0, atol if isinstance(atol, numbers.Real) else 0))


def read_approx(approx: Any, actual: Any) -> Compared:
    if not all(isinstance(limit, numbers.Real | None) for limit in (approx.rel, approx.abs)):
        return Compared(None, None, {})  # a tolerance for dates or decimals
    rtol = approx.rel if approx.rel is not None else 1e-6 if approx.abs is None else 0
    return Compared(actual, approx.expected, _pair(rtol, 1e-12 if approx.abs is None else approx.abs))


# By module, and by the path of the attribute in it.
LIBRARY_COMPARISONS: dict[str, dict[str, Reader]] = {
    "torch": {
        "allclose": _torch_allclose,
        "isclose": _torch_allclose,
        "equal": _equal,
        "Tensor.allclose": _torch_allclose,
        "testing.assert_close": _torch_assert_close,
        "testing.assert_allclose": _torch_assert_allclose,
    },
    "numpy": {"allclose": _numpy_allclose, "isclose": _numpy_allclose, "array_equal": _equal},
    "math": {"isclose": _math_isclose},
    "numpy.testing": {
        "assert_allclose": _numpy_assert_allclose,
        "assert_almost_equal": _to_decimals(7),
        "assert_array_almost_equal": _to_decimals(6),
        "assert_array_almost_equal_nulp": _almost_equal_nulp,
        "assert_array_max_ulp": _max_ulp,
        "assert_array_equal": _equal,
        "assert_equal": _equal,
    },
    "unittest": {"TestCase.assertAlmostEqual": _almost_equal},
}


def helper_reader(helper: Callable[..., Any]) -> Reader:
    """A project's helper compares its first two arrays. Its tolerance is known by the arguments' names."""
    signature = inspect.signature(helper)

    def read(*arguments: Any, **keywords: Any) -> Compared:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        named: dict[str, Any] = {}
        for name, value in bound.arguments.items():
            kind = signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_POSITIONAL:
                named |= {f"{name}{i}": item for i, item in enumerate(value)}
            else:
                named |= value if kind is inspect.Parameter.VAR_KEYWORD else {name: value}
        tolerance = {}
        for name, value in named.items():
            if isinstance(value, bool) and _ONLY_WARNS.search(name):
                tolerance[name] = float(value)
            if (
                isinstance(value, numbers.Real)
                and not isinstance(value, bool)
                and TOLERANCE_NAME.search(name)
            ):
                if name in ("decimal", "places"):
                    tolerance[f"10^-{name}"] = 10.0 ** -float(value)
                elif _LOWER_LIMIT.search(name):
                    whole = 100 if float(value) > 1 else 1
                    tolerance[f"{whole} - {name}"] = whole - float(value)
                else:
                    tolerance[name] = float(value)
        values = [v for name, v in named.items() if not TOLERANCE_NAME.search(name) or hasattr(v, "shape")]
        arrays = [v for v in values if hasattr(v, "shape") or isinstance(v, list | tuple | float)]
        first, second, *_ = [*arrays, None, None]
        return Compared(first, second, tolerance)

    return read
