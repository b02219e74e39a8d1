"""Version 1's tools for building graphs: placeholders, collections and scopes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from plait._src.core.graph import executing_eagerly, get_default_graph, reset_default_graph
from plait._src.core.naming import claimed_shape
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.ops.plumbing import Placeholder, PlaceholderWithDefault

__all__ = [
    "GraphKeys",
    "add_to_collection",
    "add_to_collections",
    "colocate_with",
    "device",
    "executing_eagerly_outside_functions",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "name_scope",
    "placeholder",
    "placeholder_with_default",
    "reset_default_graph",
    "tuple",
]


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor that must be fed. A shape of `None` is an unknown rank."""
    if executing_eagerly():
        raise RuntimeError(
            "tf.placeholder() is not compatible with eager execution. "
            "Use it inside `with tf.Graph().as_default()`, or disable eager execution."
        )
    return Placeholder(dtype=dtype, shape=claimed_shape(shape), name=name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """`input`, unless it is fed."""
    return PlaceholderWithDefault(input, shape=claimed_shape(shape), name=name)


def executing_eagerly_outside_functions() -> bool:
    """Whether ops run at once outside the functions that are being traced."""
    return scopes.outermost_graph() is None


def add_to_collection(name: Any, value: Any) -> None:
    """Append `value` to a collection of the default graph."""
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    """Append `value` to several collections of the default graph."""
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    """A copy of a collection, or of its items whose names start with the pattern `scope`."""
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    """A collection's own list."""
    return get_default_graph().get_collection_ref(key)


class name_scope(scopes.name_scope):
    """Prefixes new names, in the graph that `values` belong to."""

    def __init__(
        self, name: str | None, default_name: str | None = None, values: Any = None
    ) -> None:
        if not (default_name is None or isinstance(default_name, str)):
            raise TypeError("`default_name` must be a string. Did you mean it for `values`?")
        if name is None and default_name is None and values is not None:
            raise ValueError("A scope with `values` needs a `name` or a `default_name`.")
        super().__init__("")
        self._name, self._values = default_name if name is None else name, values or ()

    @contextlib.contextmanager
    def _scope(self) -> Iterator[str]:  # type: ignore[override]
        with scopes.inside(scopes.graph_of(self._values)), super()._scope() as name:
            yield name


def device(device_name_or_function: Any) -> AbstractContextManager[None]:
    """Label the ops inside with a device. They run on the CPU whatever their label."""
    return scopes.device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
    """Keep the ops inside on the device of `op`, which with one device they always are."""
    return contextlib.nullcontext()


def tuple(
    tensors: Iterable[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None
) -> Any:
    """`tensors`, none of which is ready before all of them and `control_inputs` are."""
    return scopes.tuple(tensors, control_inputs, name)
