"""The two variables with which a written loop starts.

TensorFlow's gradient takes the first for the count of the turns, and the second for their limit.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of
from plait._src.formats.attributes import write_attribute
from plait._src.formats.schema import message_class
from plait._src.frontend.own_ops import add_constant, add_node

COUNTERS = 2
_FIRST_VALUES = {"loop_counter": 0, "maximum_iterations": -1}

NewName = Callable[[str], str]


def has_counters(loop: Node) -> bool:
    """Whether the loop starts with such a pair already, as one does that came from a file."""
    body, variables = loop.attributes["body"], loop.arguments[0]
    if [_integer(x) for x in variables[:COUNTERS]] != list(_FIRST_VALUES.values()):
        return False
    step = body.results[0].op
    while step.type == "Identity":
        step = step.inputs[0].op
    return (
        body.results[1] is body.parameters[1]
        and step.type == "AddV2"
        and step.inputs[0] is body.parameters[0]
        and _integer(step.inputs[1]) == 1
    )


def _integer(tensor: Tensor) -> int | None:
    if tensor.dtype is not dtypes.int32 or tensor.ndim != 0 or tensor.op.type != "Const":
        return None
    value = fact_of(tensor).constant
    return None if value is None else int(value)


def _add_integer(nodes: Any, name: str, value: int) -> str:
    return add_constant(nodes, name, np.array(value, np.int32), dtypes.int32)


def start_counters(nodes: Any, loop: Any, new_name: NewName, port: str = "") -> None:
    """Give the `NodeDef` of a loop its counters. `port` turns a constant's name into an edge."""
    firsts = [
        _add_integer(nodes, new_name(f"{loop.name}/{name}"), value) + port
        for name, value in _FIRST_VALUES.items()
    ]
    loop.input[:] = [*firsts, *loop.input]
    types, shapes = loop.attr["T"].list.type, loop.attr["output_shapes"].list.shape
    for _ in firsts:
        types.insert(0, dtypes.int32.as_datatype_enum)
        shapes.insert(0, message_class("TensorShapeProto")())


def take_counters(definition: Any, new_name: NewName) -> None:
    """Make them the first arguments of a loop's condition or body."""
    ports = definition.signature.input_arg
    count = len(ports)
    for name in _FIRST_VALUES:
        shapes = definition.arg_attr[len(ports)].attr["_output_shapes"]
        write_attribute(shapes, "Sequence[DeclaredShape]", [()])
        ports.add(name=new_name(name), type=dtypes.int32.as_datatype_enum)
    keep_arguments(definition, [*range(count, len(ports)), *range(count)])


def give_counters(definition: Any, new_name: NewName) -> None:
    """Make their next values the first results of a body that takes them."""
    nodes, signature, integer = definition.node_def, definition.signature, dtypes.int32
    counter, limit = (port.name for port in signature.input_arg[:COUNTERS])
    one = _add_integer(nodes, new_name("one"), 1)
    total = add_node(nodes, new_name("turns"), "AddV2", [counter, f"{one}:output:0"], T=integer)
    for edge in (limit, f"{total.name}:z:0"):
        copy = add_node(nodes, new_name("Identity"), "Identity", [edge], T=integer)
        port = message_class("OpDef").ArgDef(name=new_name("counter"))
        port.type = integer.as_datatype_enum
        signature.output_arg.insert(0, port)
        definition.ret[port.name] = f"{copy.name}:output:0"


def keep_arguments(definition: Any, indices: list[int]) -> None:
    """Leave a function with these of its arguments, in this order."""
    before = message_class("FunctionDef")(
        signature=definition.signature, arg_attr=definition.arg_attr
    )
    del definition.signature.input_arg[:]
    definition.arg_attr.clear()
    for new, old in enumerate(indices):
        definition.signature.input_arg.append(before.signature.input_arg[old])
        if old in before.arg_attr:
            definition.arg_attr[new].CopyFrom(before.arg_attr[old])
