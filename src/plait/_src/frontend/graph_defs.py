"""Graphs and nodes as `GraphDef` and `NodeDef`."""

from __future__ import annotations

from typing import Any

from plait._src.core import errors, seams
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.formats.attributes import write_attribute
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_array
from plait._src.frontend.attributes import stored_attributes, write_kept_attributes
from plait._src.frontend.function_writing import (
    FunctionWriter,
    is_functional,
    write_types,
    written_inputs,
)
from plait._src.frontend.graph_writing import GraphWriter, edge_name
from plait._src.frontend.libraries import Library, library_of, names_in
from plait._src.frontend.own_ops import WRITTEN_AS_THEY_ARE, function_for, has_function
from plait._src.frontend.stand_ins import data_inputs, is_verbatim

GRAPH_DEF_VERSION_MIN_CONSUMER = GRAPH_DEF_VERSION_MIN_PRODUCER = 0
GRAPH_DEF_VERSION = 2474
"""That of TensorFlow 2.22."""

_INPUT_PIPELINES = ("BuildDataset", "QueryDataset", "IteratorOnFirstUse", "ChooseQueue")
"""A file has each as a call of Python that is gone, so the rest of its graph stays usable."""


def graph_to_proto(graph: Graph, from_version: int | None, add_shapes: bool) -> Any:
    graph_def = message_class("GraphDef")()
    graph_def.versions.producer = GRAPH_DEF_VERSION
    writer = function_writer(library_of(graph).copy())
    nodes = GraphWriter(graph_def.node, writer, list({node.name for node in graph.nodes}))
    for node in graph.nodes[from_version:]:
        nodes.add(node, add_shapes)
    writer.library.write(graph_def.library)
    return graph_def


def node_to_proto(node: Node) -> Any:
    node_def = message_class("NodeDef")()
    write_node(node_def, node, function_writer(Library()))
    return node_def


def function_writer(library: Library) -> FunctionWriter:
    return FunctionWriter(library, write_node)


def write_node(node_def: Any, node: Node, writer: FunctionWriter) -> None:
    if is_verbatim(node):
        node_def.ParseFromString(node.attributes["original"])
        if len(node_def.input) != len(data_inputs(node)):
            raise _unwritable(node, "version 1's loops")
        del node_def.input[:]
        writer.library.include(library_of(node.graph), names_in(node_def))
    elif is_functional(node):
        writer.spell(node_def, node)
    elif has_function(node):
        definition = function_for(node)
        writer.library.add(definition)
        node_def.op = definition.signature.name
    elif _calls_python(node):
        node_def.op = "PyFunc" if node.type in _INPUT_PIPELINES else node.type
        node_def.attr["token"].s = f"{node.type} {node.name}".encode()
        write_types(node_def.attr["Tin"], node.inputs)
        write_types(node_def.attr["Tout"], node.outputs)
    elif node.definition.internal and node.type not in WRITTEN_AS_THEY_ARE:
        raise _unwritable(node, "ops that TensorFlow lacks")
    else:
        node_def.op = node.type
        try:
            _write_attributes(node_def, node)
            write_kept_attributes(node_def, node)
        except ValueError as error:
            raise errors.unimplemented(node.describe(f"In a GraphDef, {error}.")) from None
    node_def.name, node_def.device = node.name, node.device
    if node.gradient_name:
        node_def.attr["_gradient_op_type"].s = node.gradient_name.encode()
    inputs = data_inputs(node) if is_verbatim(node) else written_inputs(node)
    node_def.input.extend(edge_name(x.op.name, x.value_index) for x in inputs)
    node_def.input.extend(f"^{control.name}" for control in node.control_inputs)


def _calls_python(node: Node) -> bool:
    if node.type in _INPUT_PIPELINES:
        return not node.graph.building_function
    return node.type in ("PyFunc", "EagerPyFunc") and callable(node.attributes["token"])


def _write_attributes(node_def: Any, node: Node) -> None:
    for name, kind, value in stored_attributes(node):
        if node.type == "Const" and name == "value":
            # The array alone cannot tell a quantized type from a plain one.
            write_array(node_def.attr[name].tensor, value, node.attributes["dtype"])
        else:
            write_attribute(node_def.attr[name], kind, value)


def _unwritable(node: Node, what: str) -> errors.OpError:
    message = f"plait cannot write {what}, such as {node.type}, to a GraphDef yet."
    return errors.unimplemented(node.describe(message))


seams.graph_to_proto = graph_to_proto
seams.node_to_proto = node_to_proto
