"""Restoring variables by their names in a checkpoint: all of them, or none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from plait._src.core import errors
from plait._src.formats.checkpoints import CheckpointFile
from plait._src.formats.mismatches import require_entries
from plait._src.formats.tensor_slices import Slice, parse_slice, shape_of
from plait._src.ops.cells import Cell
from plait._src.saving.saver_graphs import Load
from plait._src.saving.stored_objects import OBJECT_GRAPH_KEY, read_object_graph
from plait._src.shapes.requirements import numbers_of


def whole_and_part(text: str) -> tuple[tuple[int, ...], Slice]:
    """`parse_slice`, where the empty text stands for a tensor that is not a part."""
    try:
        return parse_slice(text) if text else ((), ())
    except ValueError as error:
        raise errors.invalid_argument(f"{error}.") from None


def with_object_keys(file: CheckpointFile, loads: Sequence[Load]) -> list[Load]:
    """`loads` under the keys that an object-based checkpoint notes for the variables' names."""
    if OBJECT_GRAPH_KEY not in file.entries or all(load.key in file.entries for load in loads):
        return list(loads)
    nodes = read_object_graph(file)
    keys = {item.full_name: item.checkpoint_key for node in nodes for item in node.attributes}
    return [
        load if load.key in file.entries else load._replace(key=keys.get(load.key, load.key))
        for load in loads
    ]


def require_loads(file: CheckpointFile, loads: Sequence[Load]) -> None:
    """Raise one error for all the variables that the file cannot fill."""
    wanted: dict[str, Any] = {}
    for load in loads:
        whole, part = whole_and_part(load.part)
        shape = whole if load.part else load.shape
        if _will_reshape(file, load):
            shape = None
        if wanted.setdefault(load.key, (load.dtype, shape)) != (load.dtype, shape):
            require_entries(file, {load.key: (load.dtype, shape)})
        if load.part and load.shape not in (None, shape_of(part, whole)):
            message = f"The part {load.part!r} of {load.key!r} is not of shape {load.shape}."
            raise errors.invalid_argument(message)
    require_entries(file, wanted)


def _will_reshape(file: CheckpointFile, load: Load) -> bool:
    entry = file.entries.get(load.key)
    if not load.reshapes or load.part or entry is None or load.shape is None or None in load.shape:
        return False
    return math.prod(entry.shape) == math.prod(size or 0 for size in load.shape)


def apply_loads(file: CheckpointFile, loads: Sequence[Load], session: Any) -> None:
    """Assign what `require_loads` has passed. All is read first, since a file may be damaged."""
    arrays = [file.read(load.key, whole_and_part(load.part)[1] or None) for load in loads]
    arrays = [
        array.reshape(load.shape or ()) if _will_reshape(file, load) else array
        for load, array in zip(loads, arrays, strict=True)
    ]
    for load, array in zip(loads, arrays, strict=True):
        cell_in(session, load.variable).assign(array)


def cell_in(session: Any, variable: Any) -> Cell:
    """Where the session keeps the value of the variable that a node declares."""
    if isinstance(variable, Cell):
        return variable
    attributes = variable.attributes
    name = attributes["shared_name"] or variable.name
    fresh = Cell(attributes["dtype"], numbers_of(attributes["shape"]), name)
    fresh.location = variable.location
    cell = session._resources.setdefault((attributes["container"], name), fresh)
    if fresh.declared is None and cell.declared is not None:
        cell.reopen()
    return cell
