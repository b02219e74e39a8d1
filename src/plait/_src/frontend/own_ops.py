"""plait's own ops that reach a user's graph. A file holds each as a call of a function."""

from __future__ import annotations

import functools
from typing import Any

from plait._src.core.dtypes import DType
from plait._src.formats.schema import message_class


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

    def add(name: str, op: str, inputs: list[str], **types: DType) -> None:
        node_def = definition.node_def.add(name=name, op=op, input=inputs)
        for attribute, value in types.items():
            node_def.attr[attribute].type = value.as_datatype_enum

    add("sizes", "Shape", ["x"], T=dtype, out_type=index)
    add("axes", "BroadcastGradientArgs", ["sizes:output:0", "shape"], T=index)
    add("sum", "Sum", ["x", "axes:r1:0"], T=dtype, Tidx=index)
    add("result", "Reshape", ["sum:output:0", "shape"], T=dtype, Tshape=index)
    definition.ret["output"] = "result:output:0"
    return definition
