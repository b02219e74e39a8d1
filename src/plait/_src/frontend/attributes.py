"""From the attributes that TensorFlow's ops have to the ones that plait's declare."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.node import Node
from plait._src.core.registry import Op
from plait._src.formats.attributes import field_for, field_of, read_attribute

_LAST_PRODUCER_WITHOUT_SCALARS = 21
"""Up to this version, the empty shape of a placeholder or a variable meant an unknown rank."""

# Advice to other back ends, and the limits of messages.
_HINTS = frozenset(
    {
        "a_is_sparse",
        "b_is_sparse",
        "allowed_devices",
        "debug_name",
        "grad_a",
        "grad_b",
        "grad_x",
        "grad_y",
        "parallel_iterations",
        "use_cudnn_on_gpu",
        "use_locking",
        "validate_indices",
    }
)

# An op that does not declare one of these behaves as if it had this value.
_ASSUMED: dict[str, tuple[Any, ...]] = {
    "Truncate": (False,),
    "bad_indices_policy": ("", "DEFAULT"),
    "batch_dims": (0,),
    "container": ("",),
    "data_format": ("NHWC",),
    "dilations": ([1, 1, 1, 1],),
    "explicit_paddings": ([],),
    "exponential_avg_factor": (1.0,),
    "incompatible_shape_error": (True,),
    "shared_name": ("",),
}

# TensorFlow's name for the type of an input, where plait's op has another or none.
_TYPE_NAMES = {
    "AssignAddVariableOp": {"value": "dtype"},
    "AssignSubVariableOp": {"value": "dtype"},
    "AssignVariableOp": {"value": "dtype"},
    "Assert": {"data": "T"},
    "EmptyTensorList": {"element_shape": "shape_type"},
    "IdentityN": {"input": "T"},
    "IsVariableInitialized": {"ref": "dtype"},
    "PlaceholderWithDefault": {"input": "dtype"},
    "Print": {"data": "U"},
    **{
        f"ResourceScatter{kind}": {"updates": "dtype"}
        for kind in ("Update", "Add", "Sub", "Mul", "Min", "Max")
    },
    "StringFormat": {"inputs": "T"},
    "TensorListFromTensor": {"tensor": "element_dtype", "element_shape": "shape_type"},
    "TensorListGetItem": {"element_shape": "Tshape"},
    "TensorListPushBack": {"tensor": "element_dtype"},
    "TensorListReserve": {"element_shape": "shape_type"},
    "TensorListSetItem": {"item": "element_dtype"},
}


def cannot_change_result(name: str, value: Any) -> bool:
    """Whether an attribute that the op does not declare can be dropped."""
    if name.startswith("_") or name in _HINTS or value is None:
        return True
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return (list(value) if isinstance(value, tuple) else value) in _ASSUMED.get(name, ())


def attributes_from_proto(
    op: Op,
    node_def: Any,
    arguments: Sequence[Any],
    producer: int,
    producer_defaults: Mapping[str, Any],
) -> dict[str, Any]:
    """Every attribute of `op`. Raises `OpError`, `TypeError` or `ValueError` if it cannot run."""
    signature, given = op.signature, {}
    for name, proto in node_def.attr.items():
        declared = signature.attributes.get(name)
        if declared is None and (name.startswith("_") or producer_defaults.get(name) == proto):
            continue
        try:
            value = read_attribute(proto)
        except ValueError as error:
            raise ValueError(f"{op.name} cannot use its attribute {name!r}: {error}.") from None
        field, is_list = field_of(proto)
        if declared is not None:
            wanted, wants_list = field_for(declared.kind)
            if field is None and not is_list:
                continue
            if wanted is None or wants_list != is_list or field not in (wanted, None):
                raise ValueError(f"The attribute {name!r} of {op.name} is of the wrong kind.")
            given[name] = value
        elif not (_is_implied(op, name, proto, arguments) or cannot_change_result(name, value)):
            shown = value.decode(errors="replace") if isinstance(value, bytes) else value
            raise errors.unimplemented(f"plait's {op.name} does not support {name}={shown!r}.")
    is_old = producer <= _LAST_PRODUCER_WITHOUT_SCALARS
    if is_old and op.name in ("Placeholder", "Variable") and given.get("shape") == ():
        given["shape"] = None
    attributes = signature.complete(given)
    if op.name == "Const" and node_def.attr["value"].tensor.dtype != node_def.attr["dtype"].type:
        raise ValueError("The value of this Const is not of its dtype.")
    return attributes


def _is_implied(op: Op, name: str, proto: Any, arguments: Sequence[Any]) -> bool:
    """Whether the attribute only repeats the number or the types of the inputs."""
    if name == "N":
        return any(type(item) is list and len(item) == proto.i for item in arguments)
    if name in _TYPE_NAMES.get(op.name, {}).values():
        return True
    if field_of(proto) != ("type", False) or name not in op.signature.allowed:
        return False
    declared, bound = read_attribute(proto), op.signature.bind_types(arguments).get(name)
    if declared != bound:
        raise TypeError(f"{op.name} declares {name}={declared!r}, but its input is {bound!r}.")
    return True


def stored_attributes(node: Node) -> Iterator[tuple[str, str, Any]]:
    """The name, kind and value of each attribute that TensorFlow expects of the node."""
    signature = node.definition.signature
    for name, value in node.attributes.items():
        kind = signature.attributes[name].kind
        # `state` is plait's own, and belongs to the running process.
        if name != "state" and (value is not None or kind == "DeclaredShape"):
            yield name, kind, value
    type_names = _TYPE_NAMES.get(node.type, {})
    for port, argument in zip(signature.inputs, node.arguments, strict=True):
        types = [tensor.dtype.base_dtype for tensor in (argument if port.is_list else [argument])]
        is_mixed = port.is_list and not (port.variable or port.fixed)
        if port.is_list and not is_mixed:
            yield "N", "int", len(types)
        type_name = type_names.get(port.name, port.variable)
        if type_name and type_name not in node.attributes:
            yield (
                (type_name, "Sequence[DType]", types)
                if is_mixed
                else (type_name, "DType", types[0])
            )
