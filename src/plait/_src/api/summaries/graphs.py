"""Graphs for TensorBoard to draw. Nothing runs them, so they may hold any node."""

from __future__ import annotations

from typing import Any

from plait._src.core import errors
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.formats.schema import message_class
from plait._src.frontend.function_writing import FunctionWriter, write_shapes
from plait._src.frontend.graph_defs import GRAPH_DEF_VERSION, write_node
from plait._src.frontend.graph_writing import GraphWriter, edge_name
from plait._src.frontend.libraries import library_of

_REFUSALS = (errors.OpError, NotImplementedError, TypeError, ValueError)


def _sketch(node_def: Any, node: Node) -> None:
    node_def.Clear()
    node_def.name, node_def.op, node_def.device = node.name, node.type, node.device
    node_def.input.extend(edge_name(x.op.name, x.value_index) for x in node.inputs)
    node_def.input.extend(f"^{each.name}" for each in node.control_inputs)
    if node.outputs:
        write_shapes(node_def.attr["_output_shapes"], node.outputs)


def _write_or_sketch(node_def: Any, node: Node, writer: FunctionWriter) -> None:
    try:
        write_node(node_def, node, writer)
    except _REFUSALS:
        _sketch(node_def, node)


def is_message(value: Any, name: str) -> bool:
    """TensorBoard has classes of its own for the same messages."""
    return getattr(getattr(value, "DESCRIPTOR", None), "name", None) == name


def drawing_of(graph: Graph) -> Any:
    """A `GraphDef` with shapes. A node that no file can hold keeps its name, type and edges."""
    graph_def, nodes = message_class("GraphDef")(), graph.get_operations()
    graph_def.versions.producer = GRAPH_DEF_VERSION
    functions = FunctionWriter(library_of(graph).copy(), _write_or_sketch)
    writer = GraphWriter(graph_def.node, functions, list({node.name for node in nodes}))
    for node in nodes:
        count = len(graph_def.node)
        try:
            writer.add(node, add_shapes=True)
        except _REFUSALS:
            del graph_def.node[count:]
            _sketch(graph_def.node.add(), node)
    functions.library.write(graph_def.library)
    return graph_def


def as_drawing(graph: Any, refusal: type[Exception] = TypeError) -> Any:
    if isinstance(graph, Graph):
        return drawing_of(graph)
    if not is_message(graph, "GraphDef"):
        raise refusal(f"A graph must be a Graph or a GraphDef, not {type(graph).__name__}.")
    return graph
