"""plait's own ops that reach a user's graph. A file holds each as a function of its name."""

from __future__ import annotations

import functools
from typing import Any

from plait._src.formats.schema import message_class


@functools.cache
def sum_to_shape() -> Any:
    """The `FunctionDef` of `SumToShape`, which the gradient of a broadcast over open sizes has."""
    definition = message_class("FunctionDef")()
    signature = definition.signature
    signature.name = "SumToShape"
    for name, variable in (("x", "T"), ("shape", "Tshape")):
        signature.input_arg.add(name=name, type_attr=variable)
        signature.attr.add(name=variable, type="type")
    signature.output_arg.add(name="output", type_attr="T")

    def add(name: str, op: str, inputs: list[str], **types: str) -> None:
        node_def = definition.node_def.add(name=name, op=op, input=inputs)
        for attribute, variable in types.items():
            node_def.attr[attribute].placeholder = variable

    add("sizes", "Shape", ["x"], T="T", out_type="Tshape")
    add("axes", "BroadcastGradientArgs", ["sizes:output:0", "shape"], T="Tshape")
    add("sum", "Sum", ["x", "axes:r1:0"], T="T", Tidx="Tshape")
    add("result", "Reshape", ["sum:output:0", "shape"], T="T", Tshape="Tshape")
    definition.ret["output"] = "result:output:0"
    return definition
