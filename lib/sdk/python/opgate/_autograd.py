"""Forward, backward and full cases from one differentiable PyTorch function.

Both halves agree through names alone. The gradient of a tensor `x` is `grad_x`: an input where `x` is an
output, and an output where `x` is an input.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from . import _abi
from ._binding import Function, bind
from ._call import Call
from ._dtypes import DTYPES
from ._errors import ProviderError
from ._implementations import Prepared, setup
from ._operators import PASS, differentiated_by
from ._plan import Bounded, Plan

F = TypeVar("F", bound=Function)
PASSES = ("forward", "backward", "full")
_PREFIX = "grad_"


def autograd(op: str, *, name: str | None = None, **settings: Any) -> Callable[[F], F]:
    """Like `implementation`, for all three passes of an operator that is declared with `gradients`.

    The function takes the forward inputs and returns the forward outputs. A backward case runs it untimed.
    """

    def declare(forward: F) -> F:
        prepare = functools.partial(_prepare, forward)
        setup(op, name=name or forward.__name__, **(settings | {"arrays": "torch"}))(prepare)
        return forward

    return declare


def _prepare(forward: Function, *views: Any, call: Call) -> Prepared:
    import torch

    # Handing the backward pass to another thread adds tens of microseconds that vary from call to call.
    torch.autograd.set_multithreading_enabled(False)
    which = call.parameters.get(PASS, "forward")
    given = {tensor.name: view for tensor, view in zip(call.input_tensors, views, strict=False)}
    incoming = [given.pop(name) for name in list(given) if name.startswith(_PREFIX)]
    wanted = [t.name.removeprefix(_PREFIX) for t in call.output_tensors if t.name.startswith(_PREFIX)]
    # A forward case has no gradients to say which inputs need them, and training is what it stands for.
    floating = [name for name, view in given.items() if view.is_floating_point()]
    tracked = wanted or differentiated_by.get(call.op) or floating
    leaves = {name: view.detach().requires_grad_(name in tracked) for name, view in given.items()}
    run_forward = bind(forward, leaves, {}, {"call": call, **call.parameters})
    if which == "forward":
        return Prepared(run_forward)
    sources = [leaves[name] for name in wanted]
    if which == "full":
        return Prepared(lambda: _full(run_forward, sources, incoming))
    pending: dict[str, Any] = {}
    return Prepared(
        run=lambda: _backward(pending["outputs"], sources, incoming),
        before=lambda: pending.update(outputs=_as_tuple(run_forward())),
        after=pending.clear,
    )


def _as_tuple(outputs: Any) -> tuple[Any, ...]:
    if isinstance(outputs, Bounded) or not isinstance(outputs, tuple | list):
        return (outputs,)
    return tuple(outputs)


def _backward(outputs: tuple[Any, ...], sources: list[Any], incoming: list[Any]) -> tuple[Any, ...]:
    import torch

    values = [output.values if isinstance(output, Bounded) else output for output in outputs]
    floating = [value for value in values if value.is_floating_point()]
    if len(floating) != len(incoming):
        raise ProviderError(f"the forward pass gave {len(floating)} floating output(s), not {len(incoming)}")
    pairs = [pair for pair in zip(floating, incoming, strict=True) if pair[0].requires_grad]
    if not pairs:
        raise ProviderError("no output of the forward pass has a gradient. Does it go through autograd?")
    return tuple(torch.autograd.grad([value for value, _ in pairs], sources, [grad for _, grad in pairs]))


def _full(run_forward: Callable[[], Any], sources: list[Any], incoming: list[Any]) -> tuple[Any, ...]:
    outputs = _as_tuple(run_forward())
    return outputs + _backward(outputs, sources, incoming)


def add_gradients(plan: Plan, differentiated: list[str], which: str) -> None:
    """Turns the plan of a forward pass into that of the pass `which`."""
    if which not in PASSES:
        raise ProviderError(f"there is no pass '{which}'. Use {', '.join(PASSES)}.")
    outgoing = [plan.gradient(name) for name in differentiated]
    inputs = [tensor for tensor in plan.tensors if tensor.struct.flags & _abi.INPUT]
    outputs = [tensor for tensor in plan.tensors if tensor.struct.flags & _abi.OUTPUT]
    if set(inputs) & set(outputs) or any(tensor.struct.flags & _abi.INPUT for tensor in outgoing):
        raise ProviderError("an operator with `gradients` names inputs there, and has no tensor in place")
    forward = plan.reference_function
    if which == "forward":
        return
    # Backward kernels commonly write their result over the gradient that they are given.
    incoming = [plan.gradient(t.name).overwritten() for t in outputs if DTYPES[t.dtype].floating]
    plan.tensors = [*inputs, *incoming, *(outputs if which == "full" else ()), *outgoing]
    forward_counts, backward_counts = plan.counts, plan.backward_counts
    plan.counts = backward_counts
    if which == "full" and backward_counts:
        flops, moved = forward_counts or (0, 0)
        plan.counts = (flops + backward_counts[0], moved + backward_counts[1])
    if forward is None:
        return

    def reference(*arrays: Any, **named: Any) -> tuple[Any, ...]:
        leaves = {tensor.name: array for tensor, array in zip(inputs, arrays, strict=False)}
        sources = [leaves[name].requires_grad_() for name in differentiated]
        run_forward = bind(forward, leaves, {}, named | {"sample": None})
        results = _full(run_forward, sources, list(arrays[len(inputs) :]))
        return results if which == "full" else results[len(outputs) :]

    plan.reference_function = reference
