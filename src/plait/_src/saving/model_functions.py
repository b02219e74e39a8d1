"""Traces as the `FunctionDef`s of a SavedModel, in the form that TensorFlow can differentiate."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from plait._src.control.calls import is_call
from plait._src.control.conditionals import If
from plait._src.control.dataflow import kind_of
from plait._src.control.loops import While
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.frontend.function_reading import former_node_def
from plait._src.frontend.function_writing import (
    FunctionWriter,
    Names,
    Outline,
    digest,
    is_functional,
    names_of,
    outline_of,
    write_shapes,
)
from plait._src.frontend.graph_defs import write_node
from plait._src.frontend.libraries import Library
from plait._src.frontend.loop_counters import keep_arguments
from plait._src.frontend.own_ops import add_constant, add_node, has_function
from plait._src.frontend.stand_ins import is_stand_in
from plait._src.saving.export_gradients import has_custom_gradient

_LOST_GRADIENT = "This function had a custom gradient, which was not saved with it."


def is_writable(node: Node) -> bool:
    """Whether a file can hold the node inside a function."""
    if is_call(node):
        return not node.attributes["callee"].declares_gradient()
    if is_functional(node) or has_function(node):
        return True
    if kind := kind_of(node):
        return kind == node.type
    is_own = node.definition.internal or node.definition.runs_python
    return node.type in OPS and not (is_own or is_stand_in(node))


class ModelWriter(FunctionWriter):
    # Functions that came from two files may share a name, and these are named by their contents.
    as_read = False

    def __init__(self) -> None:
        super().__init__(Library(), write_node)
        self.gradients: dict[Node, tuple[str, int]] = {}
        """The name of each custom gradient that is saved, and how many inputs it concerns."""
        self.names_of_inputs: dict[Node, list[str]] = {}
        """For the same nodes, as a graph that is made from their function has them."""

    def trace(self, graph: FunctionGraph, inlined: Collection[int]) -> Any:
        """Add a function, with constants in place of the captures whose ids are `inlined`."""
        outline = outline_of(graph, [[x] for x in graph.inputs], graph.results)
        self._path = [str(len(self.library.functions))]
        definition = self._body_definition(outline, "f")
        ports, edges, kept = definition.signature.input_arg, {}, []
        for index, outer in enumerate([None] * len(graph.parameters) + graph.captured):
            if outer is not None and id(outer) in inlined:
                name = ports[index].name
                add_constant(definition.node_def, name, np.asarray(outer._value), outer.dtype)
                edges[name] = f"{name}:output:0"
            else:
                kept.append(index)
        keep_arguments(definition, kept)
        for node_def in definition.node_def:
            node_def.input[:] = [edges.get(edge, edge) for edge in node_def.input]
        name = re.sub(r"[^A-Za-z0-9_]", "_", graph.name)
        # Two traces with the same nodes may differ in what they capture, so each has a number.
        number = len(self.library.functions)
        definition.signature.name = f"__inference_{name}_{digest(definition)}_{number}"
        self.library.add(definition)
        return definition

    def spell(self, node_def: Any, node: Node) -> None:
        if (former := former_node_def(node)) is not None:
            node_def.CopyFrom(former)
            node_def.attr.pop("_class", None)
            return
        super().spell(node_def, node)
        if is_call(node):
            write_shapes(node_def.attr["_output_shapes"], node.outputs)
        if node.definition in (If, While):
            node_def.attr["_lower_using_switch_merge"].b = True

    def _body_definition(self, outline: Outline, role: str) -> Any:
        definition = super()._body_definition(outline, role)
        lost: list[tuple[Any, Node]] = []
        # The nodes that the writer added come after the outline's.
        for node, node_def in zip(outline.nodes, definition.node_def, strict=False):
            if node in self.gradients:
                self._name_gradient(node_def, node)
            elif has_custom_gradient(node):
                lost.append((node_def, node))
        if lost:
            _prevent_gradients(definition, lost, names_of(definition))
        return definition

    def _name_gradient(self, node_def: Any, node: Node) -> None:
        (name, count), names = self.gradients[node], []
        for edge, tensor in zip(node_def.input, node.inputs, strict=False):
            index = tensor.value_index + self.counters_for(tensor.op)
            names.append(f"{edge.partition(':')[0]}:{index}")
        self.names_of_inputs[node] = names
        node_def.attr["_gradient_op_type"].s = name.encode()
        del node_def.input[count : len(names)], node_def.attr["T"].list.type[count:]


def _prevent_gradients(definition: Any, lost: list[tuple[Any, Node]], names: Names) -> None:
    """Otherwise a loaded model would have the gradient of the ops, which is a wrong one."""
    readers, edges = list(definition.node_def), {}
    for node_def, node in lost:
        for index, tensor in enumerate(node.outputs):
            if tensor.dtype.is_floating or tensor.dtype.is_complex:
                name = names.new(f"{node_def.name}/lost_gradient")
                edge = f"{node_def.name}:output:{index}"
                stop = add_node(
                    definition.node_def, name, "PreventGradient", [edge], T=tensor.dtype
                )
                stop.attr["message"].s = _LOST_GRADIENT.encode()
                edges[edge] = f"{name}:output:0"
    for reader in readers:
        reader.input[:] = [edges.get(edge, edge) for edge in reader.input]
