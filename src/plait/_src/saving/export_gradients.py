"""Custom gradients as functions of their own."""

from __future__ import annotations

from plait._src.autodiff.forms import dense
from plait._src.control.backward import gradient_fact
from plait._src.control.bodies import Body, inside
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.ops.plumbing import IdentityN

Gradient = tuple[FunctionGraph, list[Tensor | None]]
"""A function, and its results with gaps for the inputs that have no gradient."""


def has_custom_gradient(node: Node) -> bool:
    return node.type == "IdentityN" and node.definition is not IdentityN


def gradient_function(node: Node) -> Gradient | None:
    """From the gradients of the node's outputs to those of its inputs, or `None` if that fails.

    The node's last inputs are only there for the gradient to read. The function captures those,
    and has neither a parameter nor a result for them.
    """
    body, rule = Body("custom_gradient", node.graph), node.definition.gradient_rule
    assert rule is not None
    with inside(body):
        given = [body.add_parameter(gradient_fact(tensor)) for tensor in node.inputs]
        try:
            (found,) = rule.function(given, node.inputs)
        except Exception:
            return None  # As ever, that is an error only when a gradient is asked for.
        found = [None if each is None else body.capture(dense(each)) for each in found]
        body.finish([each for each in found if each is not None])
    del body.parameters[len(found) :]
    is_in_reach = set(map(id, body.captured)) <= set(map(id, node.inputs))
    return (body, found) if is_in_reach else None
