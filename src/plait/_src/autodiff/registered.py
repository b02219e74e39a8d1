"""Gradients that programs register by name, for `RegisterGradient` and `gradient_override_map`."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import Any

from plait._src.autodiff.forms import carries_gradient, zero_gradient
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node, flatten, map_arguments
from plait._src.core.registry import OPS, Op, Rule
from plait._src.core.tensor import Tensor

REGISTERED: dict[str, Callable[..., Any] | None] = {}
"""The programs' own functions. `None` stops gradients."""


def _built_in(name: str) -> Op | None:
    op = OPS.get(name)
    is_decided = op is not None and (op.gradient_rule is not None or not op.differentiable)
    return op if op is not None and is_decided and not op.internal else None


def is_registered(name: str) -> bool:
    return name in REGISTERED or _built_in(name) is not None


class _Names:
    def __contains__(self, name: str) -> bool:
        return is_registered(name)


_gradient_registry = SimpleNamespace(_registry=_Names())
"""Programs look into TensorFlow's private table so as not to register a name twice."""


def register(name: str, function: Callable[..., Any] | None) -> None:
    if is_registered(name):
        raise KeyError(f"The gradient of {name} is registered already.")
    REGISTERED[name] = function


class RegisterGradient:
    """Decorate `function(op, *gradients)`, which gives a gradient for each of `op.inputs`."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError(f"`op_type` must be a string, not {op_type!r}.")
        self._op_type = op_type

    def __call__(self, f: Callable[..., Any]) -> Callable[..., Any]:
        register(self._op_type, f)
        return f


class AppliedOp:
    """What a gradient function sees of a step: a node's tensors may be copies by then."""

    get_attr, values = Node.get_attr, Node.values

    def __init__(
        self,
        definition: Op,
        arguments: Sequence[Any],
        attributes: dict[str, Any],
        outputs: list[Tensor],
        name: str,
    ) -> None:
        self.definition, self.arguments, self.attributes = definition, arguments, attributes
        self.inputs, self.outputs = flatten(arguments), outputs
        self.name, self.type = name, definition.name

    @property
    def graph(self) -> Any:
        return self.outputs[0].graph


def checked_gradients(found: Any, inputs: Sequence[Tensor], name: str) -> list[Any]:
    """What a program's gradient function returned, as one gradient or `None` for each input."""
    gradients = list(found) if isinstance(found, (list, tuple)) else [found]
    if len(gradients) != len(inputs):
        raise ValueError(
            f"The gradient of {name} has {len(gradients)} results, but the op has "
            f"{len(inputs)} inputs."
        )
    return [
        g if g is None or isinstance(g, IndexedSlices) else convert_to_tensor(g, None, x.dtype)
        for g, x in zip(gradients, inputs, strict=True)
    ]


def registered_rule(op: Op, key: str, attributes: Iterable[str], name: str) -> Rule:
    """The rule that calls the function registered as `key` for a step of `op`."""
    function = REGISTERED[key]

    def gradient(dy: Any, *arguments: Any, result: Any, **given: Any) -> tuple[Any, ...]:
        if function is None:
            return ()
        if op.signature.has_one_output:
            dy, result = [dy], [result]
        seeds = [
            zero_gradient(y) if g is None and carries_gradient(y) else g
            for g, y in zip(dy, result, strict=True)
        ]
        applied = AppliedOp(op, arguments, given, result, name)
        found = iter(checked_gradients(function(applied, *seeds), applied.inputs, name))
        return tuple(map_arguments(lambda _: next(found), arguments))

    rule = Rule(gradient)
    rule.keywords = ("result", *attributes)
    return rule


def _refusing(error: Exception) -> Rule:
    def gradient(*_: Any) -> Any:
        raise error

    return Rule(gradient)


def overridden(node: Node, key: str) -> Op:
    """A copy of the node's op that has the gradient named `key`."""
    op = copy.copy(node.definition)
    op.differentiable = True
    if key in REGISTERED:
        op.gradient_rule = registered_rule(op, key, node.attributes, node.name)
    elif (other := _built_in(key)) is None:
        message = f"No gradient is registered as {key!r}, which {node.name!r} was told to use."
        op.gradient_rule = _refusing(LookupError(message))
    elif other.differentiable and len(other.signature.inputs) != len(node.arguments):
        message = f"The gradient of {key} does not fit the {len(node.inputs)} inputs of {node!r}."
        op.gradient_rule = _refusing(ValueError(message))
    else:
        op.differentiable, op.gradient_rule = other.differentiable, other.gradient_rule
    return op
