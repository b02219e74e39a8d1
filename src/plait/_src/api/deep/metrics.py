"""The private functions of `metrics_impl` that libraries build their own metrics from."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays
from plait._src.api.math import divide_no_nan
from plait._src.api.v1 import weighting
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


def without_spare_axes(predictions: Any, labels: Any, weights: Any) -> tuple[Any, Any, Any]:
    """The three with one rank, where a last axis of size 1 is all that they differ by."""
    predictions = convert_to_tensor(predictions)
    if labels is not None:
        labels, predictions = weighting.paired(labels, predictions)
        predictions.shape.assert_is_compatible_with(labels.shape)
    if weights is not None:
        weights = weighting.with_rank_of(weights, predictions)
    return predictions, labels, weights


def remove_squeezable_dimensions(
    labels: Any, predictions: Any, expected_rank_diff: int = 0, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The two, without a last axis of size 1 that spoils the difference of their ranks."""
    with weighting.scope_for(name, "remove_squeezable_dimensions", labels, predictions):
        return weighting.paired(labels, predictions, expected_rank_diff)


def collected_value(v: Any, collections: Any) -> Tensor:
    """A variable's value, which joins `collections`."""
    value = arrays.identity(v)
    if collections:
        value.graph.add_to_collections(collections, value)
    return value


def scalar_ratio(numerator: Any, denominator: Any, name: str | None) -> Tensor:
    """The quotient, or 0 if the denominator is."""
    return divide_no_nan(numerator, denominator, name)
