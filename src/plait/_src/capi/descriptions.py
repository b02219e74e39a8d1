"""Describing an operation, and adding it to its graph."""

from __future__ import annotations

from typing import Any

from plait._src.capi.dataflow import build_dataflow_node
from plait._src.capi.entries import entry
from plait._src.capi.graphs import node_named
from plait._src.capi.handles import CGraph, COperation, Handle, Port
from plait._src.capi.memory import Address, parse, read_bytes, read_ports
from plait._src.capi.setters import Setters
from plait._src.core import errors
from plait._src.core.application import record
from plait._src.core.graph import Graph, is_reference
from plait._src.core.node import Node, flatten
from plait._src.core.registry import OPS, Op
from plait._src.core.tensor import Tensor
from plait._src.formats.tensorflow_ops import MOST_OUTPUTS
from plait._src.frontend.attributes import attributes_from_proto, keep_attributes
from plait._src.frontend.dataflow_nodes import DATAFLOW_OPS
from plait._src.frontend.importer import functions

_COLOCATION = "_class"
_REFERENCE = 100
_NEED_FUNCTIONS = ("If", "While")
"""plait's ops of these names hold their bodies, where TensorFlow's name functions."""


class COperationDescription(Handle, Setters):
    def __init__(self, owner: CGraph, op_type: str | None, name: str | None) -> None:
        Setters.__init__(self)
        self.owner, self.op_type, self.name = owner, op_type or "", name or ""
        self.device = ""
        self.arguments: list[Tensor | list[Tensor]] = []
        self.controls: list[Node] = []
        self.colocated: set[bytes] = set()

    def replace_colocation(self) -> None:
        """Setting the attribute by hand replaces what `TF_ColocateWith` has asked for so far."""
        self.colocated = set(self.node_def.attr[_COLOCATION].list.s)
        del self.node_def.attr[_COLOCATION]


def _check_arguments(op: Op, arguments: list[Any]) -> None:
    ports = op.signature.inputs
    if len(arguments) != len(ports):
        raise ValueError(f"{op.name} takes {len(ports)} inputs, but got {len(arguments)}.")
    for position, (port, argument) in enumerate(zip(ports, arguments, strict=True)):
        if port.is_list != (type(argument) is list):
            wanted = "a list, from TF_AddInputList" if port.is_list else "one tensor, not a list"
            raise ValueError(f"{op.name} needs `{port.name}` to be {wanted}.")
        if position < op.reference and not is_reference(argument):
            raise ValueError(f"{op.name} needs `{port.name}` to be a reference to a variable.")


def _build_registered(graph: Graph, op: Op, node_def: Any, arguments: list[Any]) -> Node:
    _check_arguments(op, arguments)
    for name, proto in node_def.attr.items():
        if proto.type > _REFERENCE and not name.startswith("_"):
            raise ValueError(f"The attribute {name!r} cannot be a reference type.")
    attributes = attributes_from_proto(op, node_def, arguments)
    if op.count_outputs(arguments, attributes) > MOST_OUTPUTS:
        raise ValueError(f"{op.name} has too many outputs.")
    return record(graph, op, arguments, attributes, f"{node_def.name}/")


def _build_other(owner: CGraph, node_def: Any, inputs: list[Tensor]) -> Node:
    if not functions.handles(owner.graph, node_def.op):
        raise ValueError(f"Op type not registered {node_def.op!r}: plait has no such op.")
    return functions.add_node(node_def, inputs, f"{node_def.name}/")


def _finish(description: COperationDescription) -> Node:
    owner, node_def = description.owner, description.node_def
    description.check()
    node_def.name, node_def.op = description.name, description.op_type
    if description.colocated:
        node_def.attr[_COLOCATION].list.s.extend(sorted(description.colocated))
    op = OPS.get(node_def.op)
    with owner.building() as graph, graph.name_scope(None):
        if node_named(graph, node_def.name) is not None:
            raise ValueError(f"Duplicate node name in graph: {node_def.name!r}.")
        if node_def.op in DATAFLOW_OPS:
            node = build_dataflow_node(node_def, description.arguments)
        # Primitives trust their inputs, so a client may not name them.
        elif op is None or op.internal or op.name in _NEED_FUNCTIONS:
            node = _build_other(owner, node_def, flatten(description.arguments))
        else:
            node = _build_registered(graph, op, node_def, description.arguments)
            keep_attributes(node, node_def)
        node.control_inputs = list(dict.fromkeys(description.controls))
        node.device = description.device
    return node


@entry
def TF_NewOperation(graph: CGraph, op_type: str | None, name: str | None) -> Handle:
    return COperationDescription(graph, op_type, name).give()


@entry
def TF_NewOperationLocked(graph: CGraph, op_type: str | None, name: str | None) -> Handle:
    return TF_NewOperation(graph, op_type, name)


@entry
def TF_FinishOperation(description: COperationDescription) -> COperation:
    description.take_back()
    try:
        return description.owner.operation(_finish(description))
    except (errors.OpError, TypeError, ValueError) as error:
        # The advice is for Python, and a bad output is as invalid here as any other input.
        cause = str(error).replace(" Use tf.cast.", "")
        is_unimplemented = isinstance(error, errors.UnimplementedError)
        failure = errors.unimplemented if is_unimplemented else errors.invalid_argument
        raise failure(f"Cannot add the operation {description.name!r}. {cause}") from None


@entry
def TF_FinishOperationLocked(description: COperationDescription) -> COperation:
    return TF_FinishOperation(description)


@entry
def TF_SetDevice(description: COperationDescription, device: str | None) -> None:
    description.device = device or ""


@entry
def TF_AddInput(description: COperationDescription, source: Port) -> None:
    with description.keeping_errors():
        description.arguments.append(source.tensor(description.owner))


@entry
def TF_AddInputList(description: COperationDescription, sources: Address, count: int) -> None:
    with description.keeping_errors():
        ports = read_ports(sources, count)
        description.arguments.append([port.tensor(description.owner) for port in ports])


@entry
def TF_AddControlInput(description: COperationDescription, operation: Address) -> None:
    with description.keeping_errors():
        description.controls.append(description.owner.node_at(operation))


@entry
def TF_ColocateWith(description: COperationDescription, operation: Address) -> None:
    with description.keeping_errors():
        description.colocated.add(f"loc:@{COperation.at(operation).node.name}".encode())


@entry
def TF_SetAttrStringList(
    description: COperationDescription,
    name: str | None,
    values: Address,
    lengths: Address,
    count: int,
) -> None:
    description.set_strings(name, values, lengths, count)
    if name == _COLOCATION:
        description.replace_colocation()


@entry
def TF_SetAttrValueProto(
    description: COperationDescription, name: str | None, data: Address, length: int
) -> None:
    if name == _COLOCATION:
        field = parse("AttrValue", read_bytes(data, length)).WhichOneof("value")
        if field not in ("list", None):
            raise ValueError(f"The attribute {name!r} must be a list of strings.")
    description.set_value_proto(name, data, length)
    if name == _COLOCATION:
        description.replace_colocation()


@entry
def TF_SetAttrString(
    description: COperationDescription, name: str | None, value: Address, length: int
) -> None:
    description.set_string(name, value, length)


@entry
def TF_SetAttrInt(description: COperationDescription, name: str | None, value: int) -> None:
    description.set_number(name, "i", value)


@entry
def TF_SetAttrIntList(
    description: COperationDescription, name: str | None, values: Address, count: int
) -> None:
    description.set_numbers(name, "i", values, count)


@entry
def TF_SetAttrFloat(description: COperationDescription, name: str | None, value: float) -> None:
    description.set_number(name, "f", value)


@entry
def TF_SetAttrFloatList(
    description: COperationDescription, name: str | None, values: Address, count: int
) -> None:
    description.set_numbers(name, "f", values, count)


@entry
def TF_SetAttrBool(description: COperationDescription, name: str | None, value: bool) -> None:
    description.set_number(name, "b", value)


@entry
def TF_SetAttrBoolList(
    description: COperationDescription, name: str | None, values: Address, count: int
) -> None:
    description.set_numbers(name, "b", values, count)


@entry
def TF_SetAttrType(description: COperationDescription, name: str | None, value: int) -> None:
    description.set_number(name, "type", value)


@entry
def TF_SetAttrTypeList(
    description: COperationDescription, name: str | None, values: Address, count: int
) -> None:
    description.set_numbers(name, "type", values, count)


@entry
def TF_SetAttrShape(
    description: COperationDescription, name: str | None, sizes: Address, rank: int
) -> None:
    description.set_shape(name, sizes, rank)


@entry
def TF_SetAttrShapeList(
    description: COperationDescription,
    name: str | None,
    shapes: Address,
    ranks: Address,
    count: int,
) -> None:
    description.set_shapes(name, shapes, ranks, count)


@entry
def TF_SetAttrTensorShapeProto(
    description: COperationDescription, name: str | None, data: Address, length: int
) -> None:
    description.set_shape_proto(name, data, length)


@entry
def TF_SetAttrTensorShapeProtoList(
    description: COperationDescription,
    name: str | None,
    data: Address,
    lengths: Address,
    count: int,
) -> None:
    description.set_shape_protos(name, data, lengths, count)


@entry
def TF_SetAttrTensor(description: COperationDescription, name: str | None, tensor: Address) -> None:
    description.set_tensor(name, tensor)


@entry
def TF_SetAttrTensorList(
    description: COperationDescription, name: str | None, tensors: Address, count: int
) -> None:
    description.set_tensors(name, tensors, count)


@entry
def TF_SetAttrFuncName(
    description: COperationDescription, name: str | None, value: Address, length: int
) -> None:
    description.set_function_name(name, value, length)


@entry
def TF_SetAttrPlaceholder(
    description: COperationDescription, name: str | None, placeholder: str | None
) -> None:
    description.set_placeholder(name, placeholder)
