"""Declaring an operator."""

from collections.abc import Callable, Iterable
from inspect import Parameter
from typing import Literal, NamedTuple, TypeVar

from . import _abi
from ._binding import Function, arguments_of, name_of
from ._dtypes import dtype_list, name_list, words
from ._errors import ProviderError

F = TypeVar("F", bound=Function)
PASS = "pass"  # the option of an operator with gradients


class Operator(NamedTuple):
    name: str
    arrays: str
    dtypes: str
    inputs: str
    gradients: list[str]
    parameters: list[_abi.Parameter]
    describe: Function


declared: list[Operator] = []
differentiated_by: dict[str, list[str]] = {}  # for each operator that is declared in Python


def operator(
    name: str,
    *,
    arrays: Literal["numpy", "torch"] | None = None,
    dtypes: str | Iterable[object] = (),
    inputs: str | Iterable[str] = (),
    gradients: str | Iterable[str] = (),
) -> Callable[[F], F]:
    """Declares an operator. The decorated function takes a `Plan` to fill in, then the parameters.

    A parameter without a default is part of the shape, and one with a default is an option. Its type is its
    annotation's (int, float, bool or str), else its default's, else int.

    arrays: what the reference gets: "numpy" by default, or "torch", which runs on the case's device.
    dtypes: by default any.
    inputs: more names for a case's `inputs`.
    gradients: the inputs to differentiate by. They add the option `pass`: forward, backward or full.
    """
    if not isinstance(name, str):
        raise ProviderError('name the operator, as in @opgate.operator("swiglu")')
    differentiated = [str(word) for word in words(gradients)]
    allowed = ("torch",) if differentiated else ("numpy", "torch")
    if arrays is not None and arrays not in allowed:
        raise ProviderError(
            f"the reference of {name} cannot have arrays={arrays!r}, only {' or '.join(allowed)}"
        )

    def declare(describe: F) -> F:
        arguments = list((arguments_of(describe) or {}).values())
        if not arguments:
            raise ProviderError(f"{name_of(describe)} must take the plan, then the operator's parameters")
        parameters = [_parameter(a.name, a.annotation, a.default) for a in arguments[1:]]
        if differentiated:
            parameters.append(_parameter(PASS, str, "forward"))
        lists = (dtype_list(dtypes), name_list(inputs))
        declared.append(Operator(name, arrays or allowed[0], *lists, differentiated, parameters, describe))
        differentiated_by[name] = differentiated
        return describe

    return declare


def _parameter(name: str, annotation: object, default: object) -> _abi.Parameter:
    has_default = default is not Parameter.empty
    if annotation is Parameter.empty:
        annotation = type(default) if has_default else int
    type_names = [kind.__name__ for kind in _abi.PARAMETER_TYPES]
    type_name = getattr(annotation, "__name__", str(annotation))
    if type_name not in type_names:
        raise ProviderError(f"the parameter '{name}' is {type_name}, but must be {', '.join(type_names)}")
    index = type_names.index(type_name)
    value = {("integer", "integer", "number", "text")[index]: default} if has_default else {}
    return _abi.Parameter(name=name, type=index, has_default=has_default, **value)
