"""Copies of traces, rearranged so that TensorFlow gets their gradients right after loading them.

It finds no custom gradient inside a call. And it loses track of a variable's shape in the second
of two nested loops or branches, where it then drops that variable's gradient, or fails.
A copy also captures each table of a version 1 model, which the trace has a node for.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.control.bodies import Body, inside
from plait._src.control.calls import is_call
from plait._src.control.conditionals import If
from plait._src.control.loops import While
from plait._src.control.replay import Copier
from plait._src.core import dtypes
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph, bodies_of
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.size_names import nodes_within, reads_variable
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.function_reading import former_node_def
from plait._src.ops.variables import ReadVariableOp
from plait._src.saving.export_gradients import has_custom_gradient
from plait._src.shapes.requirements import SizeName


def differentiable_form(graph: FunctionGraph) -> FunctionGraph:
    """`graph`, or a copy that has no calls and reads variables outside nested bodies."""
    if not any(map(_is_obstacle, graph.nodes)):
        return graph
    copy = FunctionGraph(graph.name, None)
    with inside(copy):
        inputs = [copy.add_parameter(fact_of(x), x.op.name) for x in graph.parameters]
        inputs += map(copy.capture, graph.captured)
        copy.finish(_Rewriter({}, copy, 0, None).copy_body(graph, inputs))
    return copy


def _is_control(node: Node) -> bool:
    return node.definition in (If, While)


def _kept_table(node: Node) -> Any:
    return (node.attributes.get("state") or {}).get("table") if "HashTable" in node.type else None


def _is_obstacle(node: Node) -> bool:
    if any(_kept_table(each) is not None for each in nodes_within([node])):
        return True
    inner = [each for each in nodes_within([node]) if each is not node]
    if is_call(node) and any(map(has_custom_gradient, inner)):
        return True
    return sum(map(_is_control, [node, *inner])) > 1 and any(map(reads_variable, inner))


class _Rewriter(Copier):
    def __init__(
        self,
        names: dict[int, SizeName],
        top: FunctionGraph,
        depth: int,
        values: dict[int, Tensor] | None,
    ) -> None:
        super().__init__(dict(names))
        self._top, self._depth = top, depth
        self._values = values
        """By the id of a handle, what was read before the outermost loop or branch. It is `None`
        if that assigns to any variable."""

    def apply_again(self, node: Node, arguments: list[Any]) -> list[Tensor]:
        if (table := _kept_table(node)) is not None:
            return [OPS["Identity"](Tensor(table.boxed(), dtypes.resource))]
        if is_call(node) and former_node_def(node) is None:
            inliner = _Rewriter(self.names, self._top, self._depth, self._values)
            return inliner.copy_body(node.attributes["f"], arguments[0])
        if not self._depth and bodies_of(node):
            inner = nodes_within([node])
            assigns = any(each.definition.effectful and reads_variable(each) for each in inner)
            self._values = None if assigns else {}
        is_read = node.type in ("ReadVariableOp", "ResourceGather") and self._depth > 1
        if not is_read or self._values is None or arguments[0].graph is not self._top:
            return super().apply_again(node, arguments)
        handle = arguments[0]
        if id(handle) not in self._values:
            with inside(self._top):
                self._values[id(handle)] = ReadVariableOp(handle, dtype=node.outputs[0].dtype)
        value = self._values[id(handle)]
        if node.definition is ReadVariableOp:
            return [OPS["Identity"](value)]
        axis = node.attributes.get("batch_dims", 0)
        return [OPS["GatherV2"](value, arguments[1], axis, batch_dims=axis)]

    def copied(
        self, body: FunctionGraph, parameters: Sequence[Fact], captured: list[Tensor]
    ) -> Body:
        copy = Body(body.name)
        with inside(copy):
            inputs = [copy.add_parameter(fact) for fact in parameters] + captured
            rewriter = _Rewriter(self.names, self._top, self._depth + 1, self._values)
            copy.finish(rewriter.copy_body(body, inputs), keep_effects=bool(body.effects))
        return copy
