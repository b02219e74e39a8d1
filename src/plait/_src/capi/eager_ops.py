"""Describing an eager op, and running it."""

from __future__ import annotations

import ctypes
import functools
import struct
from typing import Any

from plait._src.capi.attributes import KINDS
from plait._src.capi.devices import canonical_name, require_cpu
from plait._src.capi.eager import CContext, CTensorHandle
from plait._src.capi.eager_kernels import DESTROY, Kernel, handles_for, make_kernel
from plait._src.capi.entries import entry
from plait._src.capi.handles import Handle
from plait._src.capi.memory import Address, read_array, write_array
from plait._src.capi.setters import Setters
from plait._src.capi.tensors import FIRST_ADDRESS, MEMORY
from plait._src.core import dtypes
from plait._src.formats.schema import message_class
from plait._src.frontend.libraries import FUNCTIONAL_OPS
from plait._src.frontend.op_defs import op_def

_MOST_KERNELS = 4096
_LONGEST_KEY = 4096
"""Longer attributes hold a tensor, which the cache would keep alive."""
_COUNT = struct.Struct("i")


class COp(Handle, Setters):
    def __init__(self, context: CContext, name: str) -> None:
        Setters.__init__(self)
        self.context, self.name, self.device = context, name, ""
        self.node_def.op = name
        self.inputs: list[CTensorHandle] = []
        self.lengths: list[int | None] = []
        """For each time that inputs were added, the length of the list, if they were one."""
        self.early: tuple[str, ...] = ()

    def repeated(self, name: str, earlier: Any, later: Any) -> None:
        """The first value stands, as in TensorFlow."""

    def set_number(self, name: str | None, field: str, value: float) -> None:
        # Clients set most attributes of every op, and only a missing name can fail here.
        if name is None or not name.isascii():
            super().set_number(name, field, value)
        elif name not in (attributes := self.node_def.attr):
            setattr(attributes[name], field, value)

    def add(self, inputs: list[CTensorHandle], length: int | None) -> None:
        self.inputs += inputs
        self.lengths.append(length)
        if attributes := self.node_def.attr:
            self.early = tuple(sorted(attributes))

    def kernel(self) -> Kernel:
        described = self.node_def.SerializeToString(deterministic=True)
        key = described, self.early, *[handle.dtype for handle in self.inputs]
        kernels = self.context.kernels
        kernel = kernels.get(key)
        if kernel is None:
            kernel = make_kernel(self.context, self.node_def, self.inputs, self.early)
            if len(kernels) >= _MOST_KERNELS:
                kernels.clear()
            if len(described) <= _LONGEST_KEY:
                kernels[key] = kernel
        return kernel


@functools.cache
def _destroy_definition() -> Any:
    definition = message_class("OpDef")(name=DESTROY, is_stateful=True)
    definition.input_arg.add(name="resource", type=dtypes.resource.as_datatype_enum)
    definition.attr.add(name="ignore_lookup_error", type="bool").default_value.b = True
    return definition


def _definition(context: CContext, name: str) -> Any:
    """The `OpDef` of an op or of a function."""
    if name in context.library:
        return context.library.functions[name].signature
    return _destroy_definition() if name == DESTROY else op_def(name)


@entry
def TFE_NewOp(context: CContext, name: str) -> Handle:
    if name not in FUNCTIONAL_OPS:
        _definition(context, name)
    return COp(context, name).give()


@entry
def TFE_DeleteOp(op: COp | None) -> None:
    if op is not None:
        op.take_back()


@entry
def TFE_OpAddInput(op: COp, handle: CTensorHandle) -> None:
    op.add([handle], None)


@entry
def TFE_OpAddInputList(op: COp, handles: Address, count: int) -> None:
    op.add(list(map(CTensorHandle.at, read_array(handles, count, ctypes.c_size_t))), count)


@entry
def TFE_Execute(op: COp, results: Address, count: Address) -> None:
    """`count` has the room in `results`, and gets the number of outputs."""
    op.check()
    if not count:
        raise ValueError("num_retvals is null.")
    if op.device and not op.context.places_softly:
        require_cpu(op.device)
    run, output_count = op.kernel()
    (room,) = _COUNT.unpack_from(MEMORY, count - FIRST_ADDRESS)
    if output_count > (room if results else 0):
        given = f"*num_retvals is {room}" if results else "retvals is null"
        raise ValueError(f"{op.name} has {output_count} outputs, but {given}.")
    # The op may be given new inputs and run again.
    inputs, op.inputs, op.lengths = op.inputs, [], []
    addresses = handles_for(run([handle.array for handle in inputs]))
    if addresses:
        struct.pack_into(f"{output_count}P", MEMORY, results - FIRST_ADDRESS, *addresses)
    _COUNT.pack_into(MEMORY, count - FIRST_ADDRESS, output_count)


@entry
def TFE_OpGetName(op: COp) -> Address:
    return op.text(op.name)


@entry
def TFE_OpGetContext(op: COp) -> Handle:
    return op.context


@entry
def TFE_OpSetDevice(op: COp, device: str | None) -> None:
    op.device = canonical_name(device or "")


@entry
def TFE_OpGetDevice(op: COp) -> Address:
    return op.text(op.device)


@entry
def TFE_OpGetFlatInputCount(op: COp) -> int:
    return len(op.inputs)


@entry
def TFE_OpGetFlatInput(op: COp, index: int) -> Handle:
    if not 0 <= index < len(op.inputs):
        raise ValueError(f"{op.name} has been given {len(op.inputs)} inputs, and none is {index}.")
    return op.inputs[index]


@entry
def TFE_OpGetAttrType(op: COp, name: str, is_list: Address) -> int:
    return TFE_OpNameGetAttrType(op.context, op.name, name, is_list)


@entry
def TFE_OpNameGetAttrType(context: CContext, op_name: str, name: str, is_list: Address) -> int:
    for attribute in _definition(context, op_name).attr:
        if attribute.name == name:
            element = attribute.type.removeprefix("list(").removesuffix(")")
            write_array(is_list, [element != attribute.type], ctypes.c_ubyte)
            return list(KINDS.values()).index(element)
    raise ValueError(f"{op_name} has no attribute {name!r}.")


def _length(op: COp, side: str, name: str) -> int:
    definition = _definition(op.context, op.name)
    argument = next((x for x in getattr(definition, f"{side}_arg") if x.name == name), None)
    if argument is None:
        raise ValueError(f"{op.name} has no {side} {name!r}.")
    attribute = argument.number_attr or argument.type_list_attr
    if not attribute:
        return 1
    if attribute in op.node_def.attr:
        value = op.node_def.attr[attribute]
        return value.i if argument.number_attr else len(value.list.type)
    for added, length in zip(definition.input_arg, op.lengths, strict=False):
        if length is not None and attribute in (added.number_attr, added.type_list_attr):
            return length
    raise ValueError(f"The length of {name!r} is the attribute {attribute!r}, which is not set.")


@entry(failure=-1)
def TFE_OpGetInputLength(op: COp, name: str) -> int:
    return _length(op, "input", name)


@entry(failure=-1)
def TFE_OpGetOutputLength(op: COp, name: str) -> int:
    return _length(op, "output", name)


@entry
def TFE_OpSetAttrString(op: COp, name: str | None, value: Address, length: int) -> None:
    op.set_string(name, value, length)


@entry
def TFE_OpSetAttrStringList(
    op: COp, name: str | None, values: Address, lengths: Address, count: int
) -> None:
    op.set_strings(name, values, lengths, count)


@entry
def TFE_OpSetAttrInt(op: COp, name: str | None, value: int) -> None:
    op.set_number(name, "i", value)


@entry
def TFE_OpSetAttrIntList(op: COp, name: str | None, values: Address, count: int) -> None:
    op.set_numbers(name, "i", values, count)


@entry
def TFE_OpSetAttrFloat(op: COp, name: str | None, value: float) -> None:
    op.set_number(name, "f", value)


@entry
def TFE_OpSetAttrFloatList(op: COp, name: str | None, values: Address, count: int) -> None:
    op.set_numbers(name, "f", values, count)


@entry
def TFE_OpSetAttrBool(op: COp, name: str | None, value: bool) -> None:
    op.set_number(name, "b", value)


@entry
def TFE_OpSetAttrBoolList(op: COp, name: str | None, values: Address, count: int) -> None:
    op.set_numbers(name, "b", values, count)


@entry
def TFE_OpSetAttrType(op: COp, name: str | None, value: int) -> None:
    op.set_number(name, "type", value)


@entry
def TFE_OpSetAttrTypeList(op: COp, name: str | None, values: Address, count: int) -> None:
    op.set_numbers(name, "type", values, count)


@entry
def TFE_OpSetAttrShape(op: COp, name: str | None, sizes: Address, rank: int) -> None:
    op.set_shape(name, sizes, rank)


@entry
def TFE_OpSetAttrShapeList(
    op: COp, name: str | None, shapes: Address, ranks: Address, count: int
) -> None:
    op.set_shapes(name, shapes, ranks, count)


@entry
def TFE_OpSetAttrTensor(op: COp, name: str | None, tensor: Address) -> None:
    op.set_tensor(name, tensor)


@entry
def TFE_OpSetAttrFunctionName(op: COp, name: str | None, value: Address, length: int) -> None:
    op.set_function_name(name, value, length)


def _fill_function(proto: Any, address: Address) -> None:
    function = COp.at(address)
    function.check()
    proto.name = function.name
    proto.attr.MergeFrom(function.node_def.attr)


@entry
def TFE_OpSetAttrFunction(op: COp, name: str | None, function: Address) -> None:
    with op.keeping_errors(), op._filling(name) as proto:
        _fill_function(proto.func, function)


@entry
def TFE_OpSetAttrFunctionList(op: COp, name: str | None, functions: Address, count: int) -> None:
    with op.keeping_errors(), op._filling(name) as proto:
        proto.list.SetInParent()
        for function in read_array(functions, count, ctypes.c_size_t):
            _fill_function(proto.list.func.add(), function)
