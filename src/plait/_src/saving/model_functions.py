"""Traces as the `FunctionDef`s of a SavedModel, in the form that TensorFlow can differentiate."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from plait._src.control.calls import is_call
from plait._src.control.conditionals import If
from plait._src.control.loops import While
from plait._src.core import dtypes
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.formats.attributes import write_attribute
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_shape
from plait._src.frontend.function_writing import (
    FunctionWriter,
    Names,
    Outline,
    digest,
    is_functional,
    outline_of,
    write_shapes,
)
from plait._src.frontend.graph_defs import write_node
from plait._src.frontend.libraries import Library
from plait._src.frontend.own_ops import add_constant, add_node, has_function
from plait._src.frontend.stand_ins import is_stand_in
from plait._src.saving.export_gradients import has_custom_gradient
from plait._src.shapes.requirements import numbers_of

_COUNTERS = 2
"""TensorFlow's gradient takes a loop's first variables for the count of its turns, and a limit."""

_LOST_GRADIENT = "This function had a custom gradient, which was not saved with it."


def is_writable(node: Node) -> bool:
    """Whether a file can hold the node inside a function."""
    if is_call(node):
        return not node.attributes["callee"].declares_gradient()
    if is_functional(node) or has_function(node):
        return True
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
        definition = self._body_definition(outline, "f")
        ports, edges, kept = definition.signature.input_arg, {}, []
        for index, outer in enumerate([None] * len(graph.parameters) + graph.captured):
            if outer is not None and id(outer) in inlined:
                name = ports[index].name
                add_constant(definition.node_def, name, np.asarray(outer._value), outer.dtype)
                edges[name] = f"{name}:output:0"
            else:
                kept.append(index)
        _keep_arguments(definition, kept)
        for node_def in definition.node_def:
            node_def.input[:] = [edges.get(edge, edge) for edge in node_def.input]
        name = re.sub(r"[^A-Za-z0-9_]", "_", graph.name)
        # Two traces with the same nodes may differ in what they capture, so each has a number.
        number = len(self.library.functions)
        definition.signature.name = f"__inference_{name}_{digest(definition)}_{number}"
        self.library.add(definition)
        return definition

    def spell(self, node_def: Any, node: Node) -> None:
        super().spell(node_def, node)
        if is_call(node):
            write_shapes(node_def.attr["_output_shapes"], node.outputs)
        if node.definition in (If, While):
            node_def.attr["_lower_using_switch_merge"].b = True
        if node.definition is While:
            types, shapes = node_def.attr["T"].list.type, node_def.attr["output_shapes"].list.shape
            for _ in range(_COUNTERS):
                types.insert(0, dtypes.int32.as_datatype_enum)
                shapes.insert(0, message_class("TensorShapeProto")())
            node_def.attr["_num_original_outputs"].i = len(types)

    def _edge(self, node_def: Any, tensor: Tensor) -> str:
        if tensor.op.definition is While:
            return f"{node_def.name}:output:{tensor.value_index + _COUNTERS}"
        return super()._edge(node_def, tensor)

    def _body_definition(self, outline: Outline, role: str) -> Any:
        definition = self.definition(outline)
        signature = definition.signature
        taken = (*signature.input_arg, *signature.output_arg, *definition.node_def)
        names = Names([each.name for each in taken])
        lost: list[tuple[Any, Node]] = []
        for node, node_def in zip(outline.nodes, list(definition.node_def), strict=True):
            if node.definition is While:
                _start_counters(definition, node_def, names)
            elif node in self.gradients:
                self._name_gradient(node_def, node)
            elif has_custom_gradient(node):
                lost.append((node_def, node))
        for port, (tensor, *_) in zip(signature.input_arg, outline.arguments, strict=True):
            _describe_handle(port, tensor)
        for port, result in zip(signature.output_arg, outline.results, strict=True):
            # TensorFlow tells results apart by their tensors, and takes their shapes from there.
            edge, dtype = definition.ret[port.name], result.dtype.base_dtype
            _describe_handle(port, result)
            if role == "body" and ":" not in edge and dtype is dtypes.resource:
                continue
            copy = add_node(definition.node_def, names.new("Identity"), "Identity", [edge], T=dtype)
            if role == "f":
                write_shapes(copy.attr["_output_shapes"], [result])
            definition.ret[port.name] = f"{copy.name}:output:0"
        if lost:
            _prevent_gradients(definition, lost, names)
        if role in ("cond", "body"):
            _take_counters(definition, names, role == "body")
        return definition

    def _name_gradient(self, node_def: Any, node: Node) -> None:
        (name, count), names = self.gradients[node], []
        for edge, tensor in zip(node_def.input, node.inputs, strict=False):
            index = tensor.value_index + _COUNTERS * (tensor.op.definition is While)
            names.append(f"{edge.partition(':')[0]}:{index}")
        self.names_of_inputs[node] = names
        node_def.attr["_gradient_op_type"].s = name.encode()
        del node_def.input[count : len(names)], node_def.attr["T"].list.type[count:]


def _describe_handle(port: Any, tensor: Tensor) -> None:
    content = fact_of(tensor).content
    if tensor.dtype is dtypes.resource and content is not None:
        data = port.handle_data.add(dtype=content.dtype.as_datatype_enum)
        write_shape(data.shape, numbers_of(content.shape))


def _add_integer(definition: Any, name: str, value: int) -> str:
    array = np.array(value, np.int32)
    return f"{add_constant(definition.node_def, name, array, dtypes.int32)}:output:0"


def _start_counters(definition: Any, loop: Any, names: Names) -> None:
    first = _add_integer(definition, names.new(f"{loop.name}/loop_counter"), 0)
    limit = _add_integer(definition, names.new(f"{loop.name}/maximum_iterations"), -1)
    loop.input[:] = [first, limit, *loop.input]


def _take_counters(definition: Any, names: Names, gives_them: bool) -> None:
    signature, port_class = definition.signature, message_class("OpDef").ArgDef
    integer = dtypes.int32.as_datatype_enum
    counter, limit = names.new("loop_counter"), names.new("maximum_iterations")
    count = len(signature.input_arg)
    for name in (counter, limit):
        index = len(signature.input_arg)
        signature.input_arg.add(name=name, type=integer)
        shapes = definition.arg_attr[index].attr["_output_shapes"]
        write_attribute(shapes, "Sequence[DeclaredShape]", [()])
    _keep_arguments(definition, [count, count + 1, *range(count)])
    if gives_them:
        operands = [counter, _add_integer(definition, names.new("one"), 1)]
        total = add_node(definition.node_def, names.new("turns"), "AddV2", operands, T=dtypes.int32)
        for edge in (limit, f"{total.name}:z:0"):
            name = names.new("Identity")
            add_node(definition.node_def, name, "Identity", [edge], T=dtypes.int32)
            result = names.new("counter")
            signature.output_arg.insert(0, port_class(name=result, type=integer))
            definition.ret[result] = f"{name}:output:0"


def _keep_arguments(definition: Any, indices: list[int]) -> None:
    before = message_class("FunctionDef")(
        signature=definition.signature, arg_attr=definition.arg_attr
    )
    del definition.signature.input_arg[:]
    definition.arg_attr.clear()
    for new, old in enumerate(indices):
        definition.signature.input_arg.append(before.signature.input_arg[old])
        if old in before.arg_attr:
            definition.arg_attr[new].CopyFrom(before.arg_attr[old])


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
