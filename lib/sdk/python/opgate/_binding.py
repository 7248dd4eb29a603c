"""Matches a provider's function to a case: tensors by position, everything else by name."""

import functools
import inspect
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

from ._errors import ProviderError

Function = Callable[..., Any]
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def arguments_of(function: Function) -> dict[str, Parameter] | None:
    """None for a built-in function, which does not tell."""
    try:
        return dict(inspect.signature(function).parameters)
    except ValueError:
        return None


def name_of(function: Function) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{code.co_name} ({code.co_filename}:{code.co_firstlineno})" if code else repr(function)


def bind(
    function: Function, inputs: Mapping[str, Any], outputs: Mapping[str, Any], named: Mapping[str, Any]
) -> "functools.partial[Any]":
    """The function takes all inputs, then as many outputs as it likes, and any of `named` by name."""
    arguments = arguments_of(function)
    if arguments is None:
        return functools.partial(function, *inputs.values())
    positional: list[Any] = []
    keywords: dict[str, Any] = {}
    inputs_left, outputs_left = list(inputs.values()), dict(outputs)
    by_position = True

    def give(argument: Parameter, value: Any) -> None:
        if by_position and argument.kind in _POSITIONAL:
            positional.append(value)
        else:
            keywords[argument.name] = value

    for name, argument in arguments.items():
        required = argument.default is Parameter.empty
        if argument.kind is Parameter.VAR_POSITIONAL:
            positional += [*inputs_left, *outputs_left.values()]
            inputs_left, outputs_left = [], {}
        elif argument.kind is Parameter.VAR_KEYWORD:
            keywords |= {key: value for key, value in named.items() if key not in arguments}
        elif inputs_left and argument.kind in _POSITIONAL:
            give(argument, inputs_left.pop(0))
        elif name in outputs_left:
            give(argument, outputs_left.pop(name))
        elif name in named:
            give(argument, named[name])
        elif required and outputs_left and argument.kind in _POSITIONAL:
            give(argument, outputs_left.pop(next(iter(outputs_left))))
        elif required:
            raise _mismatch(function, f"has an argument '{name}' that nothing fills", inputs, outputs, named)
        else:
            by_position = False
    if inputs_left:
        raise _mismatch(function, "takes too few arguments", inputs, outputs, named)
    return functools.partial(function, *positional, **keywords)


def call_by_name(function: Function, offers: Mapping[str, Callable[[], Any]]) -> Any:
    """Calls a function with the values that it names. Only those are made."""
    arguments = arguments_of(function) or {}
    takes_all = any(argument.kind is Parameter.VAR_KEYWORD for argument in arguments.values())
    named = {name: make() for name, make in offers.items() if takes_all or name in arguments}
    return bind(function, {}, {}, dict.fromkeys(offers) | named)()


def _mismatch(function: Function, problem: str, *offers: Mapping[str, Any]) -> ProviderError:
    titles = ("the inputs in order", "then, if it fills them, the outputs", "by name, any of")
    parts = [f"{title}: {', '.join(offer)}" for title, offer in zip(titles, offers, strict=True) if offer]
    return ProviderError(f"{name_of(function)} {problem}. It gets {'; '.join(parts)}.")
