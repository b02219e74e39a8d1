"""Adding to a graph the nodes that save and restore its variables, as TensorFlow spells them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import is_reference
from plait._src.core.tensor import Tensor
from plait._src.formats.tensors import array_from_proto, write_array
from plait._src.frontend import nest, scopes
from plait._src.frontend.variables import Variable
from plait._src.ops.checkpoint_ops import RestoreV2, SaveV2
from plait._src.ops.plumbing import Identity, NoOp, PlaceholderWithDefault
from plait._src.ops.references import Assign
from plait._src.ops.shaping import Reshape
from plait._src.ops.variables import AssignVariableOp, ReadVariableOp


class Saved(NamedTuple):
    """A variable, and where it goes in a checkpoint."""

    key: str
    part: str
    handle: Tensor
    dtype: dtypes.DType
    shape: tuple[int | None, ...] | None


def tables_apart(var_list: Any) -> tuple[Any, dict[str, Any]]:
    """`var_list` without its mutable tables, and those by the start of their keys."""

    def is_table(item: Any) -> bool:
        return getattr(item, "_checkpoint_attribute", None) == "table"

    if isinstance(var_list, Mapping):
        tables = {key: item for key, item in var_list.items() if is_table(item)}
        return {key: item for key, item in var_list.items() if key not in tables}, tables
    if not isinstance(var_list, (list, tuple, set)):
        return var_list, {}
    found = [item for item in var_list if is_table(item)]
    if any(item.resource_handle._value is not None for item in found):
        raise NotImplementedError("In eager code, save a table with tf.train.Checkpoint.")
    tables = {item.resource_handle.op.name: item for item in found}
    return [item for item in var_list if not is_table(item)], tables


def saved_variables(var_list: Any) -> list[Saved]:
    """In the order of their keys. `var_list` is a list, or a dictionary from keys."""
    if isinstance(var_list, Mapping):
        if not all(isinstance(key, (str, bytes)) for key in var_list):
            raise TypeError("The keys of `var_list` must be strings.")
        found = [
            _saved(item, key.decode() if isinstance(key, bytes) else key)
            for key, value in var_list.items()
            for item in (value if isinstance(value, (list, tuple)) else [value])
        ]
        if len({id(item.handle) for item in found}) < len(found):
            raise ValueError("`var_list` has the same variable under two names.")
    elif isinstance(var_list, (list, tuple, set)):
        every = [_saved(item, None) for item in nest.flatten(list(var_list))]
        found = list({id(item.handle): item for item in every}.values())
    else:
        raise TypeError(f"`var_list` must be a list or a dictionary, not {var_list!r}.")
    places: set[tuple[str, str]] = set()
    for item in found:
        if (item.key, item.part) in places:
            raise ValueError(
                f"Two variables have the same name, {item.key!r}, so one would be lost."
            )
        places.add((item.key, item.part))
    return sorted(found, key=lambda item: item.key)


def _saved(item: Any, key: str | None) -> Saved:
    if isinstance(item, Variable):
        handle, name, whole = item.handle, item._storage.name, item._save_slice_info
        dtype, shape = item.dtype.base_dtype, item._storage.shape
    elif isinstance(item, Tensor) and is_reference(item) and not item.op.inputs:
        handle, name, whole = item, item.op.name, None
        dtype, shape = item.dtype.base_dtype, item.shape
    else:
        raise TypeError(f"A Saver takes only variables, not {item!r}.")
    sizes = None if shape.rank is None else tuple(shape.as_list())
    if whole is None:
        return Saved(name if key is None else key, "", handle, dtype, sizes)
    return Saved(key or whole.full_name, whole.spec, handle, dtype, sizes)


def build_nodes(
    variables: list[Saved],
    tables: dict[str, Any],
    name: str | None,
    filename: str | None,
    reshape: bool,
) -> dict[str, str]:
    """Add the nodes to the variables' graph, and give the fields of a `SaverDef` that name them."""
    handles = [*(item.handle for item in variables), *(t.resource_handle for t in tables.values())]
    columns = [
        Saved(key + suffix, "", table.resource_handle, dtype, shape)
        for key, table in tables.items()
        for suffix, (dtype, shape) in table._checkpoint_layout().items()
    ]
    every = variables + columns
    with (
        scopes.inside(scopes.graph_of(handles)),
        scopes.control_dependencies(None),
        scopes.entered_name_scope(name or "save"),
    ):
        default = convert_to_tensor(filename or "model", name="filename/input")
        default = PlaceholderWithDefault(default, shape=(), name="filename")
        path = PlaceholderWithDefault(default, shape=(), name="Const")
        values = [
            item.handle
            if is_reference(item.handle)
            else ReadVariableOp(item.handle, dtype=item.dtype)
            for item in variables
        ]
        values += [x for table in tables.values() for x in table._checkpoint_tensors().values()]
        save = SaveV2(path, *_columns(every, "SaveV2"), values)
        with scopes.control_dependencies([save]):
            saved = Identity(path, name="control_dependency")
        types = [item.dtype for item in every]
        restored = iter(RestoreV2(path, *_columns(every, "RestoreV2"), dtypes=types))
        updates = [_assign(item, next(restored), reshape) for item in variables]
        for table in tables.values():
            tensors = {suffix: next(restored) for suffix in table._checkpoint_layout()}
            updates.append(table._restore_tensors(tensors))
        with scopes.control_dependencies(updates):
            restore = NoOp(name="restore_all")
    return {
        "filename_tensor_name": path.name,
        "save_tensor_name": saved.name,
        "restore_op_name": restore.name,
    }


def _columns(variables: list[Saved], scope: str) -> list[Tensor]:
    columns = {
        "tensor_names": [item.key.encode() for item in variables],
        "shape_and_slices": [item.part.encode() for item in variables],
    }
    return [
        convert_to_tensor(np.array(texts, object), dtypes.string, name=f"{scope}/{name}")
        for name, texts in columns.items()
    ]


def _assign(item: Saved, value: Tensor, reshape: bool) -> Any:
    is_fixed = item.shape is not None and None not in item.shape
    if reshape and is_fixed:
        value = Reshape(value, np.array(item.shape, np.int32))
    if is_reference(item.handle):
        return Assign(item.handle, value, validate_shape=is_fixed).op
    return AssignVariableOp(item.handle, value)


def upgrade_restores(graph_def: Any) -> None:
    """Respell the restore ops that read only the first format as `RestoreV2`, which reads both."""
    nodes = {node.name: node for node in graph_def.node}
    for node in [node for node in graph_def.node if node.op in ("Restore", "RestoreSlice")]:
        edges = [edge for edge in node.input if not edge.startswith("^")]
        sources = [nodes.get(edge.partition(":")[0]) for edge in edges[1:]]
        if not all(source is not None and source.op == "Const" for source in sources):
            continue
        texts = [array_from_proto(s.attr["value"].tensor).item() for s in sources if s is not None]
        names = [f"{node.name}/{column}_v2" for column in ("tensor_names", "shape_and_slices")]
        for name, text in zip(names, [*texts, b""], strict=False):
            constant = graph_def.node.add(name=name, op="Const", device=node.device)
            constant.attr["dtype"].type = dtypes.string.as_datatype_enum
            write_array(constant.attr["value"].tensor, np.array([text], object), dtypes.string)
        node.op, node.input[:] = "RestoreV2", [edges[0], *names, *node.input[len(edges) :]]
        node.attr["dtypes"].list.type.append(node.attr["dt"].type)
        for attribute in ("dt", "preferred_shard"):
            node.attr.pop(attribute, None)
