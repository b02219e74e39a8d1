"""From the attributes that TensorFlow's ops have to the ones that plait's declare."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.node import Node
from plait._src.core.registry import Op
from plait._src.formats.attributes import field_for, field_of, read_attribute

_LAST_PRODUCER_WITHOUT_SCALARS = 21
"""Up to this version, the empty shape of a placeholder meant an unknown rank."""
_SHAPES = "_output_shapes"

_kept: weakref.WeakKeyDictionary[Node, dict[str, Any]] = weakref.WeakKeyDictionary()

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
        "sparse_gradient",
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
TYPE_NAMES = {
    **{name: {"dense_defaults": "Tdense"} for name in ("ParseExample", "ParseExampleV2")},
    "ParseSingleExample": {"dense_defaults": "Tdense"},
    **{
        f"Parse{kind}": {"context_dense_defaults": "Tcontext_dense"}
        for kind in ("SequenceExample", "SequenceExampleV2", "SingleSequenceExample")
    },
    "DecodeCSV": {"record_defaults": "OUT_TYPE"},
    "StatelessRandomUniformIntV2": {"minval": "dtype", "maxval": "dtype"},
    "AssignAddVariableOp": {"value": "dtype"},
    "AssignSubVariableOp": {"value": "dtype"},
    "AssignVariableOp": {"value": "dtype"},
    "Assert": {"data": "T"},
    "EmptyTensorList": {"element_shape": "shape_type"},
    "IdentityN": {"input": "T"},
    **{f"ImageProjectiveTransformV{version}": {"images": "dtype"} for version in (2, 3)},
    "IsVariableInitialized": {"ref": "dtype"},
    "PlaceholderWithDefault": {"input": "dtype"},
    "Print": {"data": "U"},
    **{f"QueueEnqueue{kind}V2": {"components": "Tcomponents"} for kind in ("", "Many")},
    **{
        f"ResourceScatter{kind}": {"updates": "dtype"}
        for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")
    },
    "RandomIndexShuffle": {"index": "dtype", "max_index": "dtype"},
    "StatelessParameterizedTruncatedNormal": dict.fromkeys(
        ("means", "stddevs", "minvals", "maxvals"), "dtype"
    ),
    "StatelessRandomGammaV3": {"shape": "shape_dtype", "alpha": "dtype"},
    "SaveV2": {"tensors": "dtypes"},
    "StringFormat": {"inputs": "T"},
    "TensorListFromTensor": {"tensor": "element_dtype", "element_shape": "shape_type"},
    "TensorListGetItem": {"element_shape": "Tshape"},
    "TensorListPushBack": {"tensor": "element_dtype"},
    "TensorListReserve": {"element_shape": "shape_type"},
    "TensorListSetItem": {"item": "element_dtype"},
}


# TensorFlow's name for the length of a list of inputs, where that is not `N`.
COUNT_NAMES = {
    "ParseExample": {"sparse_keys": "Nsparse", "dense_keys": "Ndense"},
    "ParseSingleSequenceExample": {
        f"{place}_{kind}_keys": f"N{place}_{kind}"
        for place in ("context", "feature_list")
        for kind in ("sparse", "dense")
    },
    "RaggedTensorToSparse": {"rt_nested_splits": "RAGGED_RANK"},
    "RaggedTensorToTensor": {"row_partition_tensors": "num_row_partition_tensors"},
}

_UNEQUAL_LISTS = {
    "ParseExample": "Nsparse Ndense Ndense",
    "ParseSingleSequenceExample": """Ncontext_sparse Ncontext_dense Nfeature_list_sparse
        Nfeature_list_dense Ncontext_dense""",
}


def input_lengths(node_def: Any) -> list[int]:
    """The length of each list of inputs, for the ops whose lists are not equally long."""
    names = _UNEQUAL_LISTS.get(node_def.op, "").split()
    return [node_def.attr[name].i if name in node_def.attr else 0 for name in names]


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
    producer: int | None = None,
    producer_defaults: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Every attribute of `op`. Raises `OpError`, `TypeError` or `ValueError` if it cannot run.

    `producer` is the version of the file that the node is from. A file may be from a later
    TensorFlow, so an unknown attribute there is refused. Without a file it is one that
    TensorFlow's op lacks too, and is ignored as it is there.
    """
    signature, given = op.signature, {}
    if "token" in signature.attributes and "token" in node_def.attr:
        raise ValueError(
            "This node's Python function, or its dataset, is not in this process. "
            "Feed the tensors that come from it."
        )
    implied = {name: value for name, _, value in _implied_attributes(op, arguments)}
    for name, proto in node_def.attr.items():
        declared = signature.attributes.get(name)
        if declared is None and name not in implied:
            is_default = (producer_defaults or {}).get(name) == proto
            is_foreign = producer is None and name not in _ASSUMED
            if is_foreign or name.startswith("_") or is_default:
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
        elif name in implied:
            if value is not None and value != implied[name]:
                raise TypeError(
                    f"{op.name} declares {name}={_shown(value)}, "
                    f"but its input has {_shown(implied[name])}."
                )
        elif not cannot_change_result(name, value):
            shown = value.decode(errors="replace") if isinstance(value, bytes) else value
            raise errors.unimplemented(f"plait's {op.name} does not support {name}={shown!r}.")
    if producer is not None and given.get("shape") == () and _hides_rank(node_def, producer):
        given["shape"] = None
    if producer is not None and op.name == "Placeholder" and given.get("shape") is None:
        # Old files give a shape with open sizes only here.
        noted = read_attribute(node_def.attr[_SHAPES]) if _SHAPES in node_def.attr else None
        if isinstance(noted, list) and len(noted) == 1 and isinstance(noted[0], tuple):
            given["shape"] = noted[0]
    attributes = signature.complete(given)
    if op.name == "Const" and node_def.attr["value"].tensor.dtype != node_def.attr["dtype"].type:
        raise ValueError("The value of this Const is not of its dtype.")
    return attributes


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return getattr(value, "name", None) or repr(value)


def _hides_rank(node_def: Any, producer: int) -> bool:
    """Whether an empty shape in this node of a file stands for an unknown rank."""
    if node_def.op == "Variable":
        shapes = node_def.attr[_SHAPES].list.shape if _SHAPES in node_def.attr else []
        return len(shapes) != 1 or shapes[0].unknown_rank or len(shapes[0].dim) > 0
    return node_def.op == "Placeholder" and producer <= _LAST_PRODUCER_WITHOUT_SCALARS


def _implied_attributes(op: Op, arguments: Sequence[Any]) -> Iterator[tuple[str, str, Any]]:
    """The name, kind and value of those that only repeat the number or the types of the inputs."""
    type_names, seen = TYPE_NAMES.get(op.name, {}), set(op.signature.attributes)
    for port, argument in zip(op.signature.inputs, arguments, strict=True):
        types = [tensor.dtype.base_dtype for tensor in (argument if port.is_list else [argument])]
        is_mixed = port.is_list and not (port.variable or port.fixed)
        if port.is_list and not is_mixed:
            yield COUNT_NAMES.get(op.name, {}).get(port.name, "N"), "int", len(types)
        type_name = type_names.get(port.name, port.variable)
        if type_name and type_name not in seen and (types or is_mixed):
            seen.add(type_name)
            yield (
                (type_name, "Sequence[DType]", types)
                if is_mixed
                else (type_name, "DType", types[0])
            )


def stored_attributes(node: Node) -> Iterator[tuple[str, str, Any]]:
    """The name, kind and value of each attribute that TensorFlow expects of the node."""
    signature = node.definition.signature
    for name, value in node.attributes.items():
        kind = signature.attributes[name].kind
        # `state` is plait's own, and belongs to the running process.
        if name != "state" and (value is not None or kind == "DeclaredShape"):
            yield name, kind, value
    yield from _implied_attributes(node.definition, node.arguments)
    if node.type == "Variable" and node.attributes["shape"] == ():
        # A reader would take the empty shape alone for an unknown rank.
        yield _SHAPES, "Sequence[DeclaredShape]", [()]


def keep_attributes(node: Node, node_def: Any) -> None:
    """Remember the attributes of `node_def` that mean nothing to plait, such as `_class`."""
    names = [name for name in node_def.attr if name not in node.attributes]
    if names:
        stored = {name for name, _, _ in stored_attributes(node)}
        kept = {name: copy.deepcopy(node_def.attr[name]) for name in names if name not in stored}
        if kept:
            _kept[node] = kept


def kept_attributes(node: Node) -> Mapping[str, Any]:
    """Each `AttrValue` that `keep_attributes` remembered."""
    return _kept.get(node, {})


def write_kept_attributes(node_def: Any, node: Node) -> None:
    for name, proto in kept_attributes(node).items():
        # Any other would make the node one that `attributes_from_proto` refuses.
        if name.startswith("_") or name in _HINTS:
            node_def.attr[name].CopyFrom(proto)
