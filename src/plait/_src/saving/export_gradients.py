"""Custom gradients as functions of their own."""

from __future__ import annotations

from typing import Any

from plait._src.autodiff.forms import dense
from plait._src.control.backward import gradient_fact
from plait._src.control.bodies import Body, inside
from plait._src.control.calls import is_call
from plait._src.control.replay import Copier
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node
from plait._src.core.size_names import nodes_within
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.plumbing import IdentityN

Gradient = tuple[FunctionGraph, list[Tensor | None]]
"""A function, and its results with gaps for the inputs that have no gradient."""


def has_custom_gradient(node: Node) -> bool:
    return node.type == "IdentityN" and node.definition is not IdentityN


class _Inliner(Copier):
    def apply_again(self, node: Node, arguments: list[Any]) -> list[Tensor]:
        if is_call(node) and _hides_gradient(node):
            return _Inliner(dict(self.names)).copy_body(node.attributes["f"], arguments[0])
        return super().apply_again(node, arguments)


def _hides_gradient(call: Node) -> bool:
    return any(map(has_custom_gradient, nodes_within([call])))


def with_gradients_in_sight(graph: FunctionGraph) -> FunctionGraph:
    """`graph`, or a copy without the calls that hold custom gradients, as loaded functions do."""
    if not any(is_call(node) and _hides_gradient(node) for node in graph.nodes):
        return graph
    copy = FunctionGraph(graph.name, None)
    with inside(copy):
        inputs = [copy.add_parameter(fact_of(x), x.op.name) for x in graph.parameters]
        copy.finish(_Inliner().copy_body(graph, inputs + list(map(copy.capture, graph.captured))))
    return copy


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
