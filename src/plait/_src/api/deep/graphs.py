"""Private functions of `framework.ops` and its neighbours that have no public name."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from plait._src.api import version
from plait._src.api.creation import get_static_value
from plait._src.api.v1.former_names import convert_to_tensor_or_indexed_slices
from plait._src.core import switches
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.graph import current_graph, get_default_graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.frontend import scopes
from plait._src.frontend.reference_variables import RefVariable
from plait._src.frontend.variables import Variable
from plait._src.ops.plumbing import Identity

__all__ = [
    "convert_n_to_tensor",
    "convert_n_to_tensor_or_indexed_slices",
    "inside_function",
    "is_dense_tensor_like",
    "prepend_name_scope",
    "strip_name_scope",
    "uid",
]

inside_function = scopes.inside_function
is_dense_tensor_like = is_tensor_like
_numbers = itertools.count(1)


def uid() -> int:
    """A number that no other call in this process gives."""
    return next(_numbers)


def _numbered(values: Any, name: str | None) -> list[tuple[Any, str | None]]:
    if not isinstance(values, (list, tuple)):
        raise TypeError(f"`values` must be a list or a tuple, not a {type(values).__name__}.")
    return [(value, name and f"{name}_{index}") for index, value in enumerate(values)]


def convert_n_to_tensor(
    values: Any, dtype: Any = None, name: str | None = None, preferred_dtype: Any = None
) -> list[Any]:
    """`convert_to_tensor` of each value."""
    return [
        convert_to_tensor(value, dtype, dtype_hint=preferred_dtype, name=title)
        for value, title in _numbered(values, name)
    ]


def convert_n_to_tensor_or_indexed_slices(
    values: Any, dtype: Any = None, name: str | None = None
) -> list[Any]:
    """`convert_to_tensor_or_indexed_slices` of each value that is not `None`."""
    return [
        None if value is None else convert_to_tensor_or_indexed_slices(value, dtype, title)
        for value, title in _numbered(values, name)
    ]


def strip_name_scope(name: str, export_scope: str | None) -> str:
    """A node's or an input's name without a leading scope."""
    mark = "^" * name.startswith("^")
    start = f"{(export_scope or '').rstrip('/')}/"
    return mark + name.removeprefix(mark).removeprefix(start)


def prepend_name_scope(name: str, import_scope: str | None) -> str:
    """A node's or an input's name inside a scope."""
    mark = "^" * name.startswith("^")
    return f"{mark}{import_scope.rstrip('/')}/{name.removeprefix(mark)}" if import_scope else name


def with_dependencies(dependencies: Iterable[Any], output_tensor: Any, name: Any = None) -> Any:
    """`output_tensor`, but only once all of `dependencies` have run."""
    if current_graph() is None:
        return output_tensor
    value = convert_to_tensor_or_indexed_slices(output_tensor)
    with (
        scopes.entered_name_scope(name or "control_dependency") as scope,
        scopes.control_dependencies(dependencies),
    ):
        if isinstance(value, IndexedSlices):
            return IndexedSlices(
                Identity(value.values, name=scope), value.indices, value.dense_shape
            )
        return Identity(value, name=scope)


def is_resource_variable(var: Any) -> bool:
    """Whether this is a variable, and not one of version 1's reference variables."""
    return isinstance(var, Variable) and not isinstance(var, RefVariable)


def eager_mode() -> AbstractContextManager[Any]:
    """A block in which ops run at once."""
    return scopes.inside(None)


def graph_mode() -> AbstractContextManager[Any]:
    """A block in which ops join the default graph."""
    return scopes.inside(get_default_graph())


def num_gpus() -> int:
    """None: plait runs on the CPU."""
    return 0


def is_version_2() -> bool:
    """Whether version 2's behaviour is on."""
    return version.RELEASES[2] == version.VERSION and not switches.dimension_objects


def is_for_xla(graph: Any) -> bool:
    """Never: no graph of plait's is handed to XLA."""
    return False


def graph_from_inputs(op_input_list: Iterable[Any], graph: Any = None) -> Any:
    """The one graph of these tensors, or else the default one."""
    values = list(op_input_list)
    found = scopes.graph_of(values) or get_default_graph()
    if found.building_function:
        return found
    graph = graph or found
    if any(getattr(value, "graph", graph) is not graph for value in values):
        raise ValueError("The values must all be from the same graph.")
    return graph


def try_to_evaluate(graph: Any, output: Any) -> Any:
    """The value of a graph's tensor, or `None` if only a run can tell."""
    return get_static_value(output)
