"""Reading checkpoints, and setting variables from them or from values, in `contrib.framework`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from plait._src.api.contrib.variables import get_variable_full_name, get_variables, own_name
from plait._src.api.v1.graphs import placeholder
from plait._src.api.v1.logs import get_logger
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import scopes
from plait._src.saving import checkpoint_readers, warm_starts
from plait._src.saving.checkpoint_readers import CheckpointReader
from plait._src.saving.saver import Saver


def _assignment(pairs: list[tuple[Any, Any]]) -> tuple[Any, dict[Any, Any]]:
    """An op that gives each variable its value, and what to feed it."""
    feeds, writes = {}, []
    for variable, value in pairs:
        name = f"placeholder/{own_name(variable)}"
        fed = placeholder(variable.dtype.base_dtype, variable.shape, name)
        feeds[fed] = np.reshape(value, variable.shape.as_list())
        writes.append(variable.assign(fed))
    return scopes.group(*writes), feeds


def assign_from_values(var_names_to_values: Mapping[str, Any]) -> tuple[Any, dict[Any, Any]]:
    """An op that sets the named variables, and what to feed it."""
    pairs = []
    for name, value in var_names_to_values.items():
        found = get_variables(name)
        if len(found) > 1:
            found = [each for each in found if name in (each.name, own_name(each))]
        if len(found) != 1:
            raise ValueError(f"{name} does not name exactly one variable.")
        pairs.append((found[0], value))
    return _assignment(pairs)


def assign_from_values_fn(var_names_to_values: Mapping[str, Any]) -> Callable[[Any], Any]:
    """A function that sets the named variables in the session that it is given."""
    assignment, feeds = assign_from_values(var_names_to_values)
    return lambda session: session.run(assignment, feeds)


def _by_saved_name(var_list: Any) -> dict[str, Any]:
    if isinstance(var_list, Mapping):
        return dict(var_list)
    groups: dict[str, list[Any]] = {}
    for variable in var_list:
        groups.setdefault(get_variable_full_name(variable), []).append(variable)
    return {
        name: group if group[0]._save_slice_info else group[0] for name, group in groups.items()
    }


def _share_of(variable: Any, saved: Any) -> Any:
    """All that was saved, or the slice of it that a part of a partitioned variable holds."""
    if (place := variable._save_slice_info) is None:
        return saved
    if list(np.shape(saved)) != list(place.full_shape):
        raise ValueError(
            f"{place.full_name} was saved with the shape {np.shape(saved)}, not {place.full_shape}."
        )
    extents = zip(place.var_offset, place.var_shape, strict=True)
    return saved[tuple(slice(start, start + size) for start, size in extents)]


def _present(reader: CheckpointReader, variables: dict[str, Any]) -> dict[str, Any]:
    for name in variables:
        if not reader.has_tensor(name):
            get_logger().warning("The checkpoint lacks the variable %s.", name)
    return {name: variable for name, variable in variables.items() if reader.has_tensor(name)}


def assign_from_checkpoint(
    model_path: Any, var_list: Any, ignore_missing_vars: bool = False
) -> tuple[Any, dict[Any, Any]]:
    """An op that sets variables to their saved values, and what to feed it."""
    reader, variables = CheckpointReader(model_path), _by_saved_name(var_list)
    pairs = []
    for name, held in (_present(reader, variables) if ignore_missing_vars else variables).items():
        if not reader.has_tensor(name):
            raise ValueError(f"Checkpoint is missing variable [{name}].")
        saved = reader.get_tensor(name)
        for variable in held if isinstance(held, (list, tuple)) else [held]:
            value = _share_of(variable, saved)
            if not variable.shape.is_compatible_with(shape := TensorShape(np.shape(value))):
                raise ValueError(f"{name} was saved with the shape {shape}, not {variable.shape}.")
            pairs.append((variable, value))
    return _assignment(pairs)


def assign_from_checkpoint_fn(
    model_path: Any,
    var_list: Any,
    ignore_missing_vars: bool = False,
    reshape_variables: bool = False,
) -> Callable[[Any], None] | None:
    """A function that restores variables in a session, or `None` if the checkpoint has none."""
    if not var_list:
        raise ValueError("`var_list` must not be empty.")
    if ignore_missing_vars:
        var_list = _present(CheckpointReader(model_path), _by_saved_name(var_list))
    if not var_list:
        return None
    saver = Saver(var_list, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)


def load_checkpoint(filepattern: Any) -> Any:
    """A reader of a checkpoint, or of a folder's newest."""
    return checkpoint_readers.load_checkpoint(filepattern)


def list_variables(checkpoint_dir: Any) -> Any:
    """The name and the shape of each saved variable."""
    return checkpoint_readers.list_variables(checkpoint_dir)


def load_variable(checkpoint_dir: Any, name: str) -> Any:
    """The saved value of a variable."""
    return checkpoint_readers.load_variable(checkpoint_dir, name)


def init_from_checkpoint(checkpoint_dir: Any, assignment_map: Any) -> None:
    """Make these variables, or those of these scopes, start from saved values."""
    warm_starts.init_from_checkpoint(checkpoint_dir, assignment_map)
