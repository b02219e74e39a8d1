"""How losses and metrics line up their labels, predictions and weights."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from plait._src.api import arrays, creation, debugging
from plait._src.api.math import cast, equal, multiply
from plait._src.api.refusals import refuse
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import as_pattern
from plait._src.frontend import scopes


@contextlib.contextmanager
def scope_for(name: Any, default: Any, *values: Any) -> Iterator[str]:
    """Enter the graph of `values`, and a name scope in it."""
    with (
        scopes.inside(scopes.graph_of(values)),
        scopes.entered_name_scope(name or default) as scope,
    ):
        yield scope


def as_float(value: Any) -> Tensor:
    """`value` as a tensor of single precision."""
    return cast(convert_to_tensor(value), dtypes.float32)


def require_given(**values: Any) -> None:
    """Refuse an argument that is `None`."""
    for name, value in values.items():
        if value is None:
            raise refuse(f"`{name}` must not be None.")


def without_spare_axis(value: Any, other: Any, surplus: Any) -> Tensor:
    """`value` without a last axis of size 1, if it has `surplus` more axes than `other`."""
    sizes = as_pattern(value.shape)
    if sizes is not None and (not sizes or sizes[-1] not in (None, 1)):
        return value
    if value.ndim is not None and other.ndim is not None:
        return arrays.squeeze(value, [-1]) if value.ndim - other.ndim == surplus else value
    rank = arrays.rank(value)
    is_spare = equal(rank - arrays.rank(other), surplus)
    return arrays.reshape(value, arrays.shape(value)[: rank - cast(is_spare, dtypes.int32)])


def paired(labels: Any, predictions: Any, extra_axes: Any = 0) -> tuple[Tensor, Tensor]:
    """The two, with the predictions `extra_axes` higher in rank if a squeeze makes them so."""
    labels, predictions = convert_to_tensor(labels), convert_to_tensor(predictions)
    return without_spare_axis(labels, predictions, 1 - extra_axes), without_spare_axis(
        predictions, labels, 1 + extra_axes
    )


def with_rank_of(weights: Any, values: Any) -> Tensor:
    """`weights`, with a last axis of size 1 added or removed if `values` then have its rank."""
    weights = convert_to_tensor(weights)
    if weights.ndim == 0:
        return weights
    if weights.ndim is not None and values.ndim is not None:
        is_short = weights.ndim == values.ndim - 1
        return (
            arrays.expand_dims(weights, -1) if is_short else without_spare_axis(weights, values, 1)
        )
    weights = without_spare_axis(weights, values, 1)
    rank = arrays.rank(weights)
    added = cast(equal(rank + 1, arrays.rank(values)) & (rank > 0), dtypes.int32)
    return arrays.reshape(
        weights, arrays.concat([arrays.shape(weights), creation.ones([added], dtypes.int32)], 0)
    )


def checked_weights(weights: Any, values: Any) -> Tensor:
    """`weights`, perhaps broadcast. They must be a scalar, or have the sizes of `values` or 1."""
    message = "Weights must be a scalar, or have the rank of the values and their sizes or 1"
    own, others = as_pattern(weights.shape), as_pattern(values.shape)
    if weights.ndim == 0:
        return weights
    if own is not None and others is not None:
        pairs = list(zip(own, others, strict=False))
        if len(own) != len(others) or any(None not in (a, b) and a not in (1, b) for a, b in pairs):
            report = f"{message}, but their shapes are {weights.shape} and {values.shape}."
            raise refuse(report)
        # This checks the open sizes, and unlike an assertion it compiles.
        return arrays.broadcast_to(weights, arrays.shape(values))
    shapes = [arrays.shape(weights), arrays.shape(values)]
    rank = arrays.rank(weights)
    fits = equal(rank, 0) | equal(rank, arrays.rank(values))
    fits &= equal(arrays.size(multiply(weights, values)), arrays.size(values))
    with scopes.control_dependencies(
        [debugging.require(fits, shapes, message, None, "assert_broadcastable")]
    ):
        return arrays.identity(weights)


def spread(weights: Any, values: Any) -> Tensor:
    """A weight for each of `values`, of their dtype."""
    weights = checked_weights(cast(convert_to_tensor(weights), values.dtype.base_dtype), values)
    return weights * creation.ones_like(values)


def broadcast_weights(weights: Any, values: Any) -> Tensor:
    """`weights` in the shape of `values`. They must be a scalar, or have its rank."""
    with scope_for(None, "broadcast_weights", weights, values):
        return spread(weights, convert_to_tensor(values))
