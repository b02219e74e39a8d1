"""The nodes of a `GraphDef`, where one node of a graph may become several.

Then an `IdentityN` has the node's name and outputs, so that its tensors keep their names.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.control.conditionals import If
from plait._src.control.effects import changes_state, order_of_effects
from plait._src.control.loops import While
from plait._src.core import dtypes
from plait._src.core.graph import FunctionGraph, bodies_of, is_reference
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.function_writing import (
    FunctionWriter,
    Names,
    takes_outer_reference,
    write_shapes,
    write_types,
    written_inputs,
)
from plait._src.frontend.loop_counters import start_counters
from plait._src.frontend.own_ops import add_node

Edges = dict[int, str]
"""By the id of a tensor, how the file spells it."""


def edge_name(name: str, index: int) -> str:
    return f"{name}:{index}" if index else name


def _needed(body: FunctionGraph) -> list[Node]:
    return needed_nodes(body.results, body.effects, body.inputs)


def _assigns_reference(node: Node) -> bool:
    pending = [node]
    for owner in pending:
        if owner.definition in (If, While):
            pending += [inner for body in bodies_of(owner) for inner in _needed(body)]
    return any(map(takes_outer_reference, pending[1:]))


class GraphWriter:
    """No function can take a reference. So a branch or a loop that assigns one is written as
    version 1 wrote it, with `Switch` and `Merge`."""

    def __init__(self, nodes: Any, functions: FunctionWriter, taken: Sequence[str]) -> None:
        self._nodes, self._functions, self._names = nodes, functions, Names(taken)

    def add(self, node: Node, add_shapes: bool) -> None:
        edges = {id(x): edge_name(x.op.name, x.value_index) for x in node.inputs}
        node_def = self._write(node, node.name, edges, None)
        if add_shapes and node.outputs:
            outputs = node.outputs
            if node.definition is While and node_def.op != "IdentityN":
                # TensorFlow's loops also give back what they capture.
                outputs = outputs + written_inputs(node)[len(outputs) :]
            node_def.attr["_output_shapes"].Clear()
            write_shapes(node_def.attr["_output_shapes"], outputs)

    def _write(self, node: Node, name: str, edges: Edges, controls: list[str] | None) -> Any:
        """Give the `NodeDef` called `name`. Only a node of a body has new `controls`."""
        is_inner = controls is not None
        if controls is None:
            controls = [f"^{each.name}" for each in node.control_inputs]
        if _assigns_reference(node):
            spell = self._branch if node.definition is If else self._loop
            return self._face(node, name, *spell(node, name, edges, controls))
        node_def = self._nodes.add()
        self._functions.write_node(node_def, node, self._functions)
        if is_inner:
            node_def.name = name
            node_def.input[:] = [edges[id(x)] for x in written_inputs(node)] + controls
            node_def.attr.pop("_class", None)
        if not (count := self._functions.counters_for(node)):
            return node_def
        node_def.name = self._names.new(f"{name}/counted")
        start_counters(self._nodes, node_def, self._names.new)
        outputs = [f"{node_def.name}:{count + index}" for index in range(len(node.outputs))]
        return self._face(node, name, outputs, node_def.name)

    def _face(self, node: Node, name: str, outputs: list[str], done: str) -> Any:
        is_implied = any(edge.partition(":")[0] == done for edge in outputs)
        inputs = outputs if is_implied else [*outputs, f"^{done}"]
        node_def = add_node(self._nodes, name, "IdentityN" if outputs else "NoOp", inputs)
        node_def.device = node.device
        if outputs:
            write_types(node_def.attr["T"], node.outputs)
        return node_def

    def _add(self, scope: str, op: str, inputs: list[str], like: Tensor | None = None) -> Any:
        """An op that passes on a tensor of the type of `like`, or a boolean."""
        dtype = dtypes.bool if like is None else like.dtype.base_dtype
        node_def = add_node(self._nodes, self._names.new(f"{scope}/{op}"), op, inputs, T=dtype)
        if op == "Merge":
            node_def.attr["N"].i = 2
        return node_def

    def _inline(
        self, body: FunctionGraph, scope: str, inputs: list[str], pivot: str, steady: Sequence[str]
    ) -> tuple[list[str], list[str]]:
        """Give the edges of the body's results, and the controls that wait for its effects.

        A node that reads nothing, or only the `steady` edges, runs whenever `pivot` does.
        """
        edges = {id(tensor): edge for tensor, edge in zip(body.inputs, inputs, strict=True)}
        nodes, start = _needed(body), len(self._nodes)
        names = {node: self._names.new(f"{scope}/{node.name}") for node in nodes}
        earlier = order_of_effects(nodes)
        for node, name in names.items():
            before = dict.fromkeys([*node.control_inputs, *earlier.get(node, ())])
            self._write(node, name, edges, [f"^{names[x]}" for x in before if x in names])
            edges.update({id(x): edge_name(name, x.value_index) for x in node.outputs})
        for node_def in self._nodes[start:]:
            if all(edge in steady for edge in node_def.input):
                node_def.input.append(f"^{pivot}")
        effects = [x for x in nodes if x in body.effects or changes_state(x)]
        return [edges[id(x)] for x in body.results], [f"^{names[x]}" for x in effects]

    def _branch(
        self, node: Node, name: str, edges: Edges, controls: list[str]
    ) -> tuple[list[str], str]:
        predicate, *captures = node.arguments
        test = self._add(name, "Identity", [edges[id(predicate)], *controls]).name
        switches: Edges = {}
        for tensor in written_inputs(node)[1:]:
            op = "RefSwitch" if is_reference(tensor) else "Switch"
            switches[id(tensor)] = self._add(name, op, [edges[id(tensor)], test], tensor).name
        fork, sides = self._add(name, "Switch", [test, test]).name, []
        for port, key, captured in zip((1, 0), ("then", "else"), captures, strict=True):
            body, scope = node.attributes[f"{key}_branch"], f"{name}/{key}"
            pivot = self._add(scope, "Identity", [edge_name(fork, port)]).name
            inputs = [edge_name(switches[id(tensor)], port) for tensor in captured]
            results, effects = self._inline(body, scope, inputs, pivot, ())
            sides.append([*results, self._add(scope, "Identity", [pivot, *effects]).name])
        rows = zip([*node.outputs, None], *sides, strict=True)
        *outputs, done = [self._add(name, "Merge", [b, a], like).name for like, a, b in rows]
        return outputs, done

    def _loop(
        self, node: Node, name: str, edges: Edges, controls: list[str]
    ) -> tuple[list[str], str]:
        variables, cond_captures, body_captures = node.arguments

        def enter(tensor: Tensor, is_constant: bool) -> str:
            op = "RefEnter" if is_constant and is_reference(tensor) else "Enter"
            node_def = self._add(name, op, [edges[id(tensor)], *controls], tensor)
            node_def.attr["frame_name"].s = name.encode()
            node_def.attr["is_constant"].b = is_constant
            # One turn's assignments must end before the next turn reads.
            node_def.attr["parallel_iterations"].i = 1
            return node_def.name

        def each(op: str, sources: list[str], *rest: str) -> list[str]:
            pairs = zip(sources, variables, strict=True)
            return [self._add(name, op, [edge, *rest], like).name for edge, like in pairs]

        merges = [self._add(name, "Merge", [enter(x, False)], x) for x in variables]
        current = [merge.name for merge in merges]
        steady = [enter(tensor, True) for tensor in cond_captures]
        (test,), effects = self._inline(
            node.attributes["cond"], f"{name}/cond", current + steady, current[0], steady
        )
        go_on = self._names.new(f"{name}/LoopCond")
        test = self._add(name, "Identity", [test, f"^{current[0]}", *effects]).name
        add_node(self._nodes, go_on, "LoopCond", [test])
        switches = each("Switch", current, go_on)
        inner = each("Identity", [f"{switch}:1" for switch in switches])
        steady = [enter(tensor, True) for tensor in body_captures]
        results, effects = self._inline(
            node.attributes["body"], f"{name}/body", inner + steady, inner[0], steady
        )
        results = each("Identity", results, f"^{inner[0]}", *effects)
        for merge, back in zip(merges, each("NextIteration", results), strict=True):
            merge.input.append(back)
        outputs = each("Exit", switches)
        return outputs, outputs[0]
