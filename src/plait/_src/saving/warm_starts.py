"""`init_from_checkpoint` and `warm_start`: variables that start from the values in a checkpoint."""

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
from plait._src.saving.named_restores import apply_loads, require_loads, with_object_keys
from plait._src.saving.saver_building import saved_variables
from plait._src.saving.saver_graphs import Load

__all__ = ["init_from_checkpoint", "warm_start"]


def init_from_checkpoint(ckpt_dir_or_file: Any, assignment_map: Any) -> None:
    """Replace variables' initializers with reads of a checkpoint. Eager ones are assigned now.

    `assignment_map` leads from a name in the checkpoint to a variable, its name or a list of its
    parts, or from a scope there to a scope here. A scope ends with a slash.
    """
    _initialize(ckpt_dir_or_file, assignment_map, by_name=False)


def _initialize(ckpt_dir_or_file: Any, assignment_map: Any, by_name: bool) -> None:
    """With `by_name`, a variable's name also finds it in a checkpoint of objects."""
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
        loads = with_object_keys(file, loads) if by_name else loads
        require_loads(file, loads)
    except (errors.InvalidArgumentError, errors.NotFoundError) as error:
        raise ValueError(error.message) from None
    eager = [x._replace(variable=x.variable._cell) for x in loads if x.variable._cell is not None]
    apply_loads(file, eager, None)
    for load in loads:
        if load.variable._cell is None:
            _replace_initializer(file, load)


def warm_start(
    ckpt_to_initialize_from: Any,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Any = None,
    var_name_to_prev_var_name: Any = None,
) -> None:
    """`init_from_checkpoint` for variables that have the same names there, unless renamed.

    `vars_to_warm_start` is a pattern for the names of trainable variables, a list of patterns for
    those of all global ones, or a list of variables.
    """
    if var_name_to_vocab_info:
        raise NotImplementedError(
            "plait cannot remap vocabularies. Read the old rows with `tf.train.load_variable`, "
            "and give them to the variable's initializer in their new order."
        )
    renamed = var_name_to_prev_var_name or {}
    chosen = [(saved_variables([each])[0].key, each) for each in _chosen(vars_to_warm_start)]
    if unused := sorted(renamed.keys() - {name for name, _ in chosen}):
        raise ValueError(
            f"`var_name_to_prev_var_name` names variables that are not warm-started: {unused}"
        )
    # With `None`, only variables that have a vocabulary are meant.
    if chosen and vars_to_warm_start is not None:
        pairs = [(renamed.get(name, name), variable) for name, variable in chosen]
        _initialize(ckpt_to_initialize_from, pairs, by_name=True)


def _chosen(wanted: Any) -> list[Variable]:
    graph = get_default_graph()
    if wanted is None or isinstance(wanted, str):
        return graph.get_collection(GraphKeys.TRAINABLE_VARIABLES, wanted)
    if not isinstance(wanted, list):
        raise ValueError(f"`vars_to_warm_start` must be a string or a list, not {wanted!r}.")
    if all(isinstance(each, str) for each in wanted):
        return [
            v for each in wanted for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES, each)
        ]
    if not all(isinstance(each, Variable) for each in wanted):
        raise ValueError("`vars_to_warm_start` must list only strings or only variables.")
    return wanted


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
