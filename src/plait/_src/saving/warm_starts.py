"""`init_from_checkpoint`: variables that start from the values in a checkpoint."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.graph import get_default_graph, is_reference
from plait._src.formats.checkpoints import CheckpointFile, open_checkpoint
from plait._src.formats.local_files import local_path
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.variables import Variable
from plait._src.ops.checkpoint_ops import RestoreV2
from plait._src.ops.references import Assign
from plait._src.ops.variables import AssignVariableOp
from plait._src.saving.checkpoint_state import latest_checkpoint
from plait._src.saving.named_restores import apply_loads, require_loads
from plait._src.saving.saver_building import saved_variables
from plait._src.saving.saver_graphs import Load

__all__ = ["init_from_checkpoint"]


def init_from_checkpoint(ckpt_dir_or_file: Any, assignment_map: Any) -> None:
    """Replace variables' initializers with reads of a checkpoint. Eager ones are assigned now.

    `assignment_map` leads from a name in the checkpoint to a variable, its name or a list of its
    parts, or from a scope there to a scope here. A scope ends with a slash.
    """
    prefix: str | None = local_path(ckpt_dir_or_file)
    if prefix and os.path.isdir(prefix) and (prefix := latest_checkpoint(prefix)) is None:
        raise ValueError(f"Couldn't find a checkpoint in the folder {ckpt_dir_or_file}")
    file = open_checkpoint(prefix)
    items = assignment_map.items() if isinstance(assignment_map, Mapping) else assignment_map
    loads = [
        Load(key, saved.part, variable, saved.dtype, saved.shape)
        for source, target in items
        for key, variable in _matches(source, target)
        for saved in saved_variables([variable])
    ]
    try:
        require_loads(file, loads)
    except (errors.InvalidArgumentError, errors.NotFoundError) as error:
        raise ValueError(error.message) from None
    eager = [x._replace(variable=x.variable._cell) for x in loads if x.variable._cell is not None]
    apply_loads(file, eager, None)
    for load in loads:
        if load.variable._cell is None:
            _replace_initializer(file, load)


def _matches(source: str, target: Any) -> Iterator[tuple[str, Variable]]:
    """Each variable that an entry of the map means, with its key in the checkpoint."""
    if not isinstance(target, str):
        parts = target if isinstance(target, (list, tuple)) else [target]
        yield from ((source, part) for part in parts)
        return
    graph, keys = get_default_graph(), (GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES)
    variables = [item for key in keys for item in graph.get_collection(key)]
    named = [(saved_variables([item])[0].key, item) for item in variables]
    if found := [(source, item) for name, item in named if name == target]:
        yield from found
        return
    if not source.endswith("/"):
        raise ValueError(
            f"There is no variable {target!r}. To map a scope, end both names with a slash."
        )
    scope = target.rpartition("/")[0]
    scope += "/" if scope else ""
    for name, item in named:
        if name.startswith(scope):
            yield ("" if source == "/" else source) + name.removeprefix(scope), item


def _replace_initializer(file: CheckpointFile, load: Load) -> None:
    variable = load.variable
    storage, handle = variable._storage, variable.handle
    with (
        scopes.inside(handle.graph),
        scopes.control_dependencies(None),
        scopes.entered_name_scope("checkpoint_initializer"),
    ):
        key, part = (np.array([text.encode()], object) for text in (load.key, load.part))
        (value,) = RestoreV2(file.prefix, key, part, dtypes=[load.dtype])
        value.set_shape(load.shape if load.part else file.entries[load.key].shape)
        if is_reference(handle):
            storage.initializer = Assign(handle, value, validate_shape=load.shape is not None).op
        else:
            storage.initializer = AssignVariableOp(handle, value)
    storage.initial_value = value
