"""What goes into a session's run and what comes out: feeds and fetches."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conflicts import refused_feed
from plait._src.core.conversion import is_tensor_like, to_array
from plait._src.core.facts import Array
from plait._src.core.graph import Graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.locations import located, user_location
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.sparse_tensor import SparseTensor, SparseTensorValue


class IndexedSlicesValue(NamedTuple):
    """The arrays of fetched `IndexedSlices`."""

    values: Array
    indices: Array
    dense_shape: Array | None = None


_COMPOSITES = (IndexedSlices, SparseTensor)
_PLAIN_VALUES = frozenset({int, float, bool, list, tuple, np.ndarray})


class _Conversion(NamedTuple):
    fetch: Callable[..., Any]
    feed: Callable[..., Any] | None
    partial_feed: Callable[..., Any] | None


_conversions: dict[type, _Conversion] = {}


def register_session_run_conversion_functions(
    tensor_type: type,
    fetch_function: Callable[..., Any],
    feed_function: Callable[..., Any] | None = None,
    feed_function_for_partial_run: Callable[..., Any] | None = None,
) -> None:
    """Let sessions fetch and feed the objects of a class.

    `fetch_function(x)` gives a list of fetches, and a function from their values to the result.
    `feed_function(x, value)` gives pairs of a tensor and its value, and the last only the tensors.
    """
    if issubclass(tensor_type, (*_conversions, *_COMPOSITES)):
        raise ValueError(f"{tensor_type} has already been registered.")
    functions = fetch_function, feed_function, feed_function_for_partial_run
    _conversions[tensor_type] = _Conversion(*functions)


def _conversion_of(value: Any) -> _Conversion | None:
    for kind, conversion in _conversions.items():
        if isinstance(value, kind):
            return conversion
    return None


def keys_for_partial_run(key: Any) -> list[Any]:
    conversion = _conversion_of(key)
    return conversion.partial_feed(key) if conversion and conversion.partial_feed else [key]


def is_plain_key(key: Any) -> bool:
    if (conversion := _conversion_of(key)) and conversion.feed:
        return False
    return not (nest.is_nested(key) or isinstance(key, _COMPOSITES))


def expand_feeds(feed_dict: Mapping[Any, Any]) -> dict[Any, Any]:
    """The same feeds, with one key for each tensor of a nested key."""
    expanded = {}
    pending = list(feed_dict.items())
    for key, value in pending:
        if is_plain_key(key):
            expanded[key] = value
            continue
        if (conversion := _conversion_of(key)) and conversion.feed:
            pending += conversion.feed(key, value)
            continue
        parts = nest.children(key)
        values = list(value)[: len(parts)] if isinstance(key, IndexedSlices) else list(value)
        if len(values) != len(parts):
            raise ValueError(f"Cannot feed {len(values)} values to the {len(parts)} of {key!r}.")
        pending += zip(parts, values, strict=True)
    return expanded


class Feed:
    """A tensor that is fed, and what its values must be like."""

    __slots__ = ("known", "numpy_dtype", "pattern", "tensor")

    def __init__(self, graph: Graph, key: Any) -> None:
        try:
            self.tensor: Tensor = graph.as_graph_element(key, allow_operation=False)
        except (KeyError, ValueError, TypeError) as error:
            message = f"Cannot interpret the feed_dict key {key!r} as a tensor. {error.args[0]}"
            raise TypeError(located(message, user_location())) from None
        dtype = self.tensor.dtype
        if not (graph.is_feedable(self.tensor) and dtype.is_numpy_compatible):
            raise ValueError(located(f"{self.tensor!r} may not be fed.", user_location()))
        # An array of objects is never taken as it is: its items may be anything.
        self.numpy_dtype = None if dtype._base is dtypes.string else dtypes.numpy_dtype(dtype)
        self.pattern = self.tensor.shape._sizes
        self.known = [item for item in enumerate(self.pattern or ()) if item[1] is not None]

    def convert(self, value: Any) -> Array:
        """The array for `value`. It may be the caller's own."""
        if type(value) is not np.ndarray or value.dtype is not self.numpy_dtype:
            value = self._as_array(value)
        shape, pattern = value.shape, self.pattern
        if shape == pattern or pattern is None:
            return value
        if len(shape) == len(pattern):
            for axis, size in self.known:
                if shape[axis] != size:
                    break
            else:
                return value
        raise ValueError(refused_feed(self.tensor, shape))

    def _as_array(self, value: Any) -> Array:
        if type(value) not in _PLAIN_VALUES and is_tensor_like(value):
            advice = " Feed Python values or NumPy arrays."
            raise TypeError(self._message(f"a tf.Tensor, {value!r},", advice))
        try:
            if self.numpy_dtype is None:
                # As objects, so that `__array__` is called once and keeps trailing zero bytes.
                return to_array(np.asarray(value, object), dtypes.string)
            return np.asarray(value, self.numpy_dtype)
        except (TypeError, ValueError, OverflowError) as error:
            kind = ValueError if isinstance(error, ValueError) else TypeError
            raise kind(self._message(f"this {type(value).__name__}", f" {error}")) from None

    def _message(self, what: str, advice: str = "") -> str:
        tensor = self.tensor
        message = (
            f"Cannot feed {what} for Tensor {tensor.name!r}, which has shape {tensor.shape} "
            f"and dtype {tensor.dtype.name}.{advice}"
        )
        message = located(message, user_location())
        return located(message + "\nThe tensor was made at", tensor.op.location)


class Fetches:
    """The tensors and operations behind a flat list of fetches."""

    __slots__ = ("converted", "counts", "kinds", "outputs", "targets")

    def __init__(self, graph: Graph, leaves: Sequence[Any]) -> None:
        self.outputs: list[Tensor] = []
        self.targets: list[Node] = []
        self.counts: list[int] = []
        """For each fetch, how many outputs it has: 0 for an operation, more for a composite."""
        self.kinds = [
            SparseTensorValue if isinstance(leaf, SparseTensor) else IndexedSlicesValue
            for leaf in leaves
        ]
        self.converted: dict[int, tuple[Fetches, Callable[..., Any]]] = {}
        """By position, the parts of each object of a registered class, and what joins them."""
        for leaf in leaves:
            if conversion := _conversion_of(leaf):
                wanted, join = conversion.fetch(leaf)
                inner = Fetches(graph, wanted)
                self.converted[len(self.counts)] = inner, join
                self.outputs += inner.outputs
                self.targets += inner.targets
                self.counts.append(0)
                continue
            parts = nest.children(leaf) if isinstance(leaf, _COMPOSITES) else [leaf]
            elements = [_element(graph, part) for part in parts]
            is_target = isinstance(elements[0], Node)
            (self.targets if is_target else self.outputs).extend(elements)
            self.counts.append(0 if is_target else len(elements))

    def values(self, arrays: Sequence[Array]) -> list[Any]:
        """One result for each fetch, from the values of `outputs`."""
        results: list[Any] = []
        remaining = iter(arrays)
        for count in self.counts:
            if count == 1:
                value = next(remaining)
                results.append(value if value.ndim else value[()])
            elif count:
                results.append(self.kinds[len(results)](*itertools.islice(remaining, count)))
            elif len(results) in self.converted:
                inner, join = self.converted[len(results)]
                results.append(join(inner.values([next(remaining) for _ in inner.outputs])))
            else:
                results.append(None)
        return results


def _element(graph: Graph, fetch: Any) -> Any:
    try:
        element = graph.as_graph_element(fetch)
        if not graph.is_fetchable(element):
            raise ValueError("It was given to `prevent_fetching`.")
        return element
    except (KeyError, ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        message = f"Cannot fetch {fetch!r}. {error.args[0]}"
        raise kind(located(message, user_location())) from None
