"""Making and finding variables, as `contrib.framework` does."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from typing import Any

from plait._src.api.contrib.arg_scopes import add_arg_scope
from plait._src.api.v1 import global_steps, graphs
from plait._src.api.v1.variable_scopes import VariableScope, get_variable, get_variable_scope
from plait._src.api.v1.variables import Variable
from plait._src.core import dtypes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.variables import VariableAggregation, VariableSynchronization


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """`get_variable`, or `custom_getter` in its place."""
    options = dict(locals())
    del options["name"], options["device"], options["custom_getter"]
    keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else collections
    options["collections"] = list(dict.fromkeys(keys))
    getter: Any = get_variable
    if custom_getter is not None:
        getter = functools.partial(custom_getter, reuse=get_variable_scope().reuse)
    if not device:
        return getter(name, **options)
    with graphs.device(device):
        return getter(name, **options)


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """A `variable` that is also in the collection of model variables."""
    options = dict(locals())
    own = GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES
    options["collections"] = [*(collections or ()), *own]
    return variable(**options)


def _untrained(key: str, initial_value: Any, **options: Any) -> Any:
    return Variable(initial_value, trainable=False, collections=[key], **options)


def local_variable(
    initial_value: Any,
    validate_shape: bool = True,
    name: str | None = None,
    use_resource: bool | None = None,
) -> Any:
    """A variable that is neither trained nor saved."""
    return _untrained(GraphKeys.LOCAL_VARIABLES, **locals())


def global_variable(
    initial_value: Any,
    validate_shape: bool = True,
    name: str | None = None,
    use_resource: bool | None = None,
) -> Any:
    """A variable that is saved but not trained."""
    return _untrained(GraphKeys.GLOBAL_VARIABLES, **locals())


def collect_once(key: Any, value: Any) -> None:
    members = graphs.get_collection_ref(key)
    if not any(member is value for member in members):
        members.append(value)


def add_model_variable(var: Any) -> None:
    """Put `var` among the model variables."""
    collect_once(GraphKeys.MODEL_VARIABLES, var)


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    """The variables whose names start with `scope` and end with `suffix`, which are patterns."""
    pattern = scope.name if isinstance(scope, VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return graphs.get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables`, among the model variables."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables`, among the local variables."""
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables`, among the trainable variables."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    """The variables whose names end with `suffix`."""
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    """The variables that have this name within their own scopes."""
    return get_variables(scope, f"/{given_name}:|^{given_name}:")


def get_unique_variable(var_op_name: str) -> Any:
    """The variable with this whole name."""
    for candidate in get_variables(var_op_name):
        if own_name(candidate) == var_op_name:
            return candidate
    raise ValueError(f"No variable is named {var_op_name}.")


def own_name(var: Any) -> str:
    """The name of a variable's op."""
    return str(var.name.rpartition(":")[0])


def get_variable_full_name(var: Any) -> str:
    """The name that a variable has in a checkpoint: for a part of one, that of the whole."""
    place = getattr(var, "_save_slice_info", None)
    return own_name(var) if place is None else str(place.full_name)


def _in_any(scopes: Any, argument: str) -> list[Any]:
    if not isinstance(scopes, (list, tuple)):
        raise TypeError(f"`{argument}` must be a list or a tuple, not {scopes!r}.")
    return [found for scope in scopes for found in get_variables(scope)]


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    """The variables of the scopes `include`, or of all, less those of the scopes `exclude`."""
    included = get_variables() if include is None else _in_any(include, "include")
    excluded = set() if exclude is None else set(map(id, _in_any(exclude, "exclude")))
    return [found for found in included if id(found) not in excluded]


def filter_variables(
    var_list: Iterable[Any],
    include_patterns: Any = None,
    exclude_patterns: Any = None,
    reg_search: bool = True,
) -> list[Any]:
    """The variables whose names fit one of `include_patterns` and none of `exclude_patterns`."""
    fits = re.search if reg_search else re.match
    return [
        found
        for found in var_list
        if (include_patterns is None or any(fits(each, found.name) for each in include_patterns))
        and not any(fits(each, found.name) for each in exclude_patterns or ())
    ]


def assert_or_get_global_step(graph: Any = None, global_step_tensor: Any = None) -> Any:
    """`global_step_tensor` once it is checked, or else the graph's global step."""
    if global_step_tensor is None:
        return global_steps.get_global_step(graph)
    global_steps.assert_global_step(global_step_tensor)
    return global_step_tensor
