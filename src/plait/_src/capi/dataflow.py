"""Adding version 1's `Switch`, `Merge` and tensor array nodes, which are not registered ops."""

from __future__ import annotations

from typing import Any

from plait._src.core.graph import is_reference
from plait._src.core.node import Node, flatten
from plait._src.frontend.dataflow_nodes import add_dataflow_node

_TYPED_INPUT = {
    **dict.fromkeys(("Switch", "Merge", "Enter", "Exit", "NextIteration"), 0),
    **dict.fromkeys(("TensorArraySplitV3", "StackPushV2"), 1),
    **dict.fromkeys(("TensorArrayWriteV3", "TensorArrayScatterV3"), 2),
}
"""The position of the input whose type is the attribute `T`."""
_REQUIRED = {"Enter": "frame_name", "TensorArrayGradV3": "source", "StackV2": "elem_type"}


def build_dataflow_node(node_def: Any, arguments: list[Any]) -> Node:
    """Complete `node_def` as a GraphDef would hold it, and add it as an import would."""
    op, inputs = node_def.op, flatten(arguments)
    kind = op.removeprefix("Ref")
    are_lists = [type(argument) is list for argument in arguments]
    if kind == "Merge":
        if are_lists != [True] or not inputs:
            raise ValueError(f"{op} needs one list of inputs, from TF_AddInputList.")
        _infer(node_def, "N", "i", len(inputs))
    elif any(are_lists):
        raise ValueError(f"{op} takes single tensors, not a list.")
    if op != kind and not all(map(is_reference, inputs if kind == "Merge" else inputs[:1])):
        raise ValueError(f"{op} needs a reference to a variable.")
    if kind in _REQUIRED and _REQUIRED[kind] not in node_def.attr:
        raise ValueError(f"{op} needs the attribute {_REQUIRED[kind]}.")
    if (position := _TYPED_INPUT.get(kind, len(inputs))) < len(inputs):
        _infer(node_def, "T", "type", inputs[position].dtype.base_dtype.as_datatype_enum)
    node_def.input[:] = [tensor.name for tensor in inputs]
    return add_dataflow_node(node_def, inputs, f"{node_def.name}/")


def _infer(node_def: Any, name: str, field: str, value: int) -> None:
    if name in node_def.attr and getattr(node_def.attr[name], field) != value:
        raise ValueError(f"The attribute {name} of {node_def.op} does not fit its inputs.")
    setattr(node_def.attr[name], field, value)
