"""What programs that copy and edit graphs node by node need, in protobuf messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from plait._src.core import errors, seams
from plait._src.core.application import apply
from plait._src.core.graph import get_default_graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_shape
from plait._src.frontend.attributes import attributes_from_proto, input_lengths
from plait._src.frontend.importer import known_op, node_of
from plait._src.frontend.op_defs import op_def


def create_node(
    op_type: str, inputs: list[Tensor], name: str | None, attributes: Mapping[str, Any]
) -> Node:
    op = known_op(op_type)
    if op is None:
        raise errors.NotFoundError(None, None, f"plait has no op {op_type!r}.")
    for item in inputs:
        if not isinstance(item, Tensor):
            raise TypeError(f"The inputs of {op_type} must be tensors, not {item!r}.")
    node_def = message_class("NodeDef")(op=op_type, attr=dict(attributes))
    arguments = op.signature.group(inputs, input_lengths(node_def))
    result = apply(op, arguments, attributes_from_proto(op, node_def, arguments), name)
    return node_of(result, get_default_graph())


def shape_to_proto(sizes: Any) -> Any:
    proto = message_class("TensorShapeProto")()
    write_shape(proto, sizes)
    return proto


seams.create_node, seams.op_def, seams.shape_to_proto = create_node, op_def, shape_to_proto
