"""Finding the values of a SavedModel's objects in its checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.formats.checkpoints import CheckpointFile, open_checkpoint
from plait._src.formats.mismatches import require_entries
from plait._src.formats.saved_models import PathLike, variables_prefix
from plait._src.formats.tensors import dtype_from_proto, shape_from_proto
from plait._src.saving.stored_objects import read_object_graph


def saved_values(nodes: Sequence[Any], folder: PathLike) -> dict[int, list[Tensor]]:
    """By number: the value of each variable, and the keys and values of each mutable table."""
    kinds = [node.WhichOneof("kind") for node in nodes]
    if "variable" not in kinds and "resource" not in kinds:
        return {}
    file = open_checkpoint(variables_prefix(folder))
    twins = _twins(nodes, read_object_graph(file))
    keys: dict[int, list[str]] = {}
    wanted: dict[str, Any] = {}
    for number, (node, kind) in enumerate(zip(nodes, kinds, strict=True)):
        attributes = twins[number].attributes if number in twins else ()
        stored = {attribute.name: attribute.checkpoint_key for attribute in attributes}
        if kind == "variable":
            saved = node.variable
            keys[number] = [key] = [stored.get("VARIABLE_VALUE", saved.name)]
            wanted[key] = dtype_from_proto(saved.dtype), shape_from_proto(saved.shape)
        elif kind == "resource" and stored:
            keys[number] = _table_keys(file, list(stored.values()))
    require_entries(file, wanted)
    return {
        number: [Tensor(file.read(key), file.entries[key].dtype) for key in names]
        for number, names in keys.items()
    }


def _twins(nodes: Sequence[Any], stored: Sequence[Any]) -> dict[int, Any]:
    """The checkpoint numbers its objects by itself, so they are matched by their paths."""
    matched, order = {0: 0}, [0]

    def match(number: int, twin: int | None) -> None:
        if number not in matched and twin is not None:
            matched[number] = twin
            order.extend([number] if 0 <= number < len(nodes) else [])

    for number in order:
        named = {child.local_name: child.node_id for child in stored[matched[number]].children}
        for child in nodes[number].children:
            match(child.node_id, named.get(child.local_name))
    for number in list(order):
        slots = {
            (slot.original_variable_node_id, slot.slot_name): slot.slot_variable_node_id
            for slot in stored[matched[number]].slot_variables
        }
        for slot in nodes[number].slot_variables:
            original = matched.get(slot.original_variable_node_id)
            match(slot.slot_variable_node_id, slots.get((original, slot.slot_name)))
    return {number: stored[matched[number]] for number in order}


def _table_keys(file: CheckpointFile, stored: list[str]) -> list[str]:
    """Writers have listed a table's two tensors apart, or under their common prefix."""
    prefix = stored[0].removesuffix("-keys").removesuffix("-values")
    keys = [f"{prefix}-keys", f"{prefix}-values"]
    if not all(key in file.entries for key in keys):
        raise NotImplementedError(f"plait cannot restore the resource whose state is {prefix!r}.")
    return keys
