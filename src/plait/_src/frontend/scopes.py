"""The scopes that new ops are made in, and the ops that only order others."""

from __future__ import annotations

import builtins
import contextlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from plait._src.core import context
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.device_specs import DeviceSpec
from plait._src.core.graph import (
    FunctionGraph,
    Graph,
    current_graph,
    executing_eagerly,
)
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.ops.plumbing import Identity, NoOp

__all__ = [
    "control_dependencies",
    "device",
    "executing_eagerly",
    "get_current_name_scope",
    "group",
    "init_scope",
    "inside_function",
    "name_scope",
    "no_op",
    "tuple",
]


class _EagerScope(threading.local):
    name = ""


_eager_scope = _EagerScope()


@contextlib.contextmanager
def entered_name_scope(name: str | None) -> Iterator[str]:
    """Enter a scope in either mode. A name that ends in "/" is absolute; none is the top."""
    graph = current_graph()
    if graph is not None:
        with graph.name_scope(name) as scope:
            yield scope
        return
    before = _eager_scope.name
    if not name or name.endswith("/"):
        _eager_scope.name = (name or "")[:-1]
    else:
        _eager_scope.name = f"{before}/{name}" if before else name
    try:
        yield _eager_scope.name and _eager_scope.name + "/"
    finally:
        _eager_scope.name = before


def get_current_name_scope() -> str:
    """The prefix of new names, without its last "/"."""
    graph = current_graph()
    return _eager_scope.name if graph is None else graph.get_name_scope()


class name_scope:
    """Prefixes the names of the ops and variables that are made inside it."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"The name of a scope must be a string, not {name!r}.")
        self._name: str | None = name
        self._entered: list[AbstractContextManager[str]] = []

    @property
    def name(self) -> str | None:
        return self._name

    def _scope(self) -> AbstractContextManager[str]:
        return entered_name_scope(self._name)

    def __enter__(self) -> str:
        scope = self._scope()
        name = scope.__enter__()
        self._entered.append(scope)
        return name

    def __exit__(self, *_: object) -> None:
        self._entered.pop().__exit__(None, None, None)


def graph_of(values: Iterable[Any]) -> Graph | None:
    """The graph that an op on `values` would join."""
    graph = current_graph()
    if graph is None or not graph.building_function:
        for value in values:
            owner = getattr(value, "graph", None)
            if isinstance(owner, Graph) and not owner.building_function:
                return owner
    return graph


def inside(graph: Graph | None) -> AbstractContextManager[Any]:
    """Build in `graph`, or run eagerly if it is `None`."""
    return context.changed(graph=graph, forced_eager=graph is None)


def outermost_graph() -> Graph | None:
    """The graph outside every function, branch and loop, or `None` if code there is eager."""
    graph = current_graph()
    while isinstance(graph, FunctionGraph):
        graph = graph.outer
    return graph


def inside_function() -> bool:
    """Whether a function is being traced."""
    return isinstance(current_graph(), FunctionGraph)


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """Step outside every function, branch, loop, control dependency and tape."""
    scope = get_current_name_scope()
    with (
        inside(outermost_graph()),
        context.changed(tapes=()),
        entered_name_scope(scope and scope + "/"),
        control_dependencies(None),
    ):
        yield


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    """Make the ops inside run after `control_inputs`. `None` lifts all dependencies."""
    graph = current_graph()
    if graph is not None:
        return graph.control_dependencies(control_inputs)
    for item in control_inputs or ():
        if callable(item):
            item()
    return contextlib.nullcontext()


def device(device_name: Any) -> AbstractContextManager[None]:
    """Label the ops inside with a device. They run on the CPU whatever their label."""
    graph = current_graph()
    device_name = getattr(device_name, "name", device_name)  # It may be a `LogicalDevice`.
    if graph is not None:
        return graph.device(device_name)
    if callable(device_name):
        raise RuntimeError("A function can choose devices only in a graph.")
    if isinstance(device_name, str):
        DeviceSpec.from_string(device_name)
    return contextlib.nullcontext()


def no_op(name: str | None = None) -> Node | None:
    """An op that does nothing."""
    return NoOp(name=name)


def group(*inputs: Any, **kwargs: Any) -> Node | None:
    """An op that runs all of `inputs`, which may be nested. The one keyword is `name`."""
    name = kwargs.pop("name", None)
    if kwargs:
        raise ValueError(f"tf.group does not take {', '.join(kwargs)}.")
    items = nest.flatten(inputs, expand_composites=True)
    graph = graph_of(items)
    if graph is None:
        return None
    with graph.as_default(), graph.control_dependencies(items):
        return NoOp(name=name or "group_deps")


def _passed_on(value: Any) -> Any:
    if isinstance(value, Node):
        return group(value)
    if isinstance(value, IndexedSlices):
        return IndexedSlices(Identity(value.values), Identity(value.indices), value.dense_shape)
    return None if value is None else Identity(value)


def tuple(
    tensors: Iterable[Any], control_inputs: Iterable[Any] | None = None, name: str | None = None
) -> Any:
    """`tensors`, none of which is ready before all of them and `control_inputs` are."""
    if executing_eagerly():
        return tensors
    kept: builtins.tuple[type, ...] = (Tensor, Node, IndexedSlices, type(None))
    values = [item if isinstance(item, kept) else convert_to_tensor(item) for item in tensors]
    gates = [value for value in values if value is not None] + list(control_inputs or ())
    if not gates:
        raise ValueError("tf.tuple needs at least one tensor.")
    with (
        inside(graph_of(gates)),
        entered_name_scope(name or "tuple"),
        control_dependencies([group(gates)]),
    ):
        return [_passed_on(value) for value in values]
