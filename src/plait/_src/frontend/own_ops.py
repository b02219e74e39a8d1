"""plait's own ops that reach a user's graph. A file holds each as a call of a function."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.core.node import Node
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_array
from plait._src.ops.broadcasts import SumToShape
from plait._src.ops.lists import JoinItems

WRITTEN_AS_THEY_ARE = frozenset({"HorovodCollective"})
"""No function could stand for these. They check their inputs, so a file may name them."""


def add_node(nodes: Any, name: str, op: str, inputs: Collection[str] = (), **types: DType) -> Any:
    node_def = nodes.add(name=name, op=op, input=inputs)
    for attribute, dtype in types.items():
        node_def.attr[attribute].type = dtype.as_datatype_enum
    return node_def


def add_constant(nodes: Any, name: str, array: Array, dtype: DType) -> str:
    write_array(add_node(nodes, name, "Const", dtype=dtype).attr["value"].tensor, array, dtype)
    return name


@functools.cache
def sum_to_shape(dtype: DType, index: DType) -> Any:
    """The `FunctionDef` of `SumToShape`, which the gradient of a broadcast over open sizes has.

    There is one for each pair of types, as TensorFlow's Python imports no generic function.
    """
    definition = message_class("FunctionDef")()
    signature = definition.signature
    signature.name = f"SumToShape_{dtype.name}_{index.name}"
    signature.input_arg.add(name="x", type=dtype.as_datatype_enum)
    signature.input_arg.add(name="shape", type=index.as_datatype_enum)
    signature.output_arg.add(name="output", type=dtype.as_datatype_enum)

    add = functools.partial(add_node, definition.node_def)
    add("sizes", "Shape", ["x"], T=dtype, out_type=index)
    add("axes", "BroadcastGradientArgs", ["sizes:output:0", "shape"], T=index)
    add("sum", "Sum", ["x", "axes:r1:0"], T=dtype, Tidx=index)
    add("result", "Reshape", ["sum:output:0", "shape"], T=dtype, Tshape=index)
    definition.ret["output"] = "result:output:0"
    return definition


@functools.cache
def join_items(dtype: DType) -> Any:
    """The `FunctionDef` of `JoinItems`, by which a loop's gradient gathers rows from its turns."""
    definition, index = message_class("FunctionDef")(), dtypes.int32
    signature = definition.signature
    signature.name = f"JoinItems_{dtype.name}"
    signature.input_arg.add(name="items", type=dtypes.variant.as_datatype_enum)
    signature.input_arg.add(name="row_shape", type=index.as_datatype_enum)
    signature.output_arg.add(name="output", type=dtype.as_datatype_enum)
    nodes = definition.node_def
    add_constant(nodes, "any", np.array([-1], np.int32), index)
    add_constant(nodes, "axis", np.array(0, np.int32), index)
    add_constant(nodes, "heights", np.zeros(0, np.int64), dtypes.int64)
    parts = ["any:output:0", "row_shape", "axis:output:0"]
    add_node(nodes, "shape", "ConcatV2", parts, T=index, Tidx=index).attr["N"].i = 2
    inputs = ["items", "shape:output:0", "heights:output:0"]
    add_node(nodes, "rows", "TensorListConcatV2", inputs, element_dtype=dtype, shape_type=index)
    definition.ret["output"] = "rows:tensor:0"
    return definition


def has_function(node: Node) -> bool:
    return node.definition is SumToShape or node.definition is JoinItems


def function_for(node: Node) -> Any:
    if node.definition is JoinItems:
        return join_items(node.attributes["element_dtype"])
    return sum_to_shape(*[tensor.dtype.base_dtype for tensor in node.inputs])
