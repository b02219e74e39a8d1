"""The metrics of `tf.contrib` that keep statistics of a sample, or the sample itself."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import arrays, creation, indexing
from plait._src.api.math import cast, divide, divide_no_nan
from plait._src.api.matrices import diag_part
from plait._src.api.reductions import reduce_sum
from plait._src.api.transcendental import sqrt
from plait._src.api.v1.metrics.base import (
    Metric,
    aligned,
    metric_scope,
    metric_variable,
    published,
    running,
    weights_for,
)
from plait._src.api.v1.metrics.means import confusions
from plait._src.api.v1.variables import assign, assign_add
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes


def count(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The number of `values` seen, or the sum of their weights."""
    with metric_scope(name, "count", values, weights):
        ones = creation.ones_like(values, dtypes.float32)
        metric = running(arrays.identity, {"count": reduce_sum(weights_for(ones, weights))})
    return published(metric, metrics_collections, updates_collections)


def _unbiased(comoment: Any, count: Any, name: str) -> Tensor:
    return indexing.where(count > 1, comoment / (count - 1), math.nan, name)


def streaming_covariance(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The unbiased covariance of predictions and labels, or NaN until more than one is seen."""
    with metric_scope(name, "covariance", predictions, labels, weights):
        labels, predictions = aligned(labels, predictions, dtypes.float32)
        seen, *means, comoment = totals = [
            metric_variable([], dtypes.float32, name=key)
            for key in ("count", "mean_prediction", "mean_label", "comoment")
        ]
        value = _unbiased(comoment, seen, "covariance")
        weights = weights_for(labels, weights)
        added = reduce_sum(weights)
        centres = [divide_no_nan(reduce_sum(x * weights), added) for x in (predictions, labels)]
        shifts = [centre - mean for centre, mean in zip(centres, means, strict=True)]
        # Merging centred sums loses less than subtracting two large sums would.
        fraction = divide_no_nan(added, seen + added)
        within = reduce_sum((predictions - centres[0]) * (labels - centres[1]) * weights)
        between = shifts[0] * shifts[1] * fraction * seen
        steps = [added, shifts[0] * fraction, shifts[1] * fraction, within + between]
        with scopes.control_dependencies(steps):
            grown = [
                convert_to_tensor(assign_add(*pair)) for pair in zip(totals, steps, strict=True)
            ]
        with scopes.control_dependencies(grown):
            metric = value, _unbiased(grown[-1], grown[0], "update_op")
    return published(metric, metrics_collections, updates_collections)


def streaming_pearson_correlation(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The correlation of predictions and labels."""
    with metric_scope(name, "pearson_r", predictions, labels, weights):
        labels, predictions = aligned(labels, predictions)
        parts = zip(
            streaming_covariance(predictions, labels, weights, name="covariance"),
            streaming_covariance(predictions, predictions, weights, name="variance_predictions"),
            streaming_covariance(labels, labels, weights, name="variance_labels"),
            ("pearson_r", "update_op"),
            strict=True,
        )
        value, update = (divide(both, sqrt(a) * sqrt(b), key) for both, a, b, key in parts)
    return published((value, update), metrics_collections, updates_collections)


def _kappa(agreed: Tensor, rows: Tensor, columns: Tensor, name: str) -> Tensor:
    agreed, rows, columns = (cast(x, dtypes.float64) for x in (agreed, rows, columns))
    total = reduce_sum(rows)
    by_chance = divide_no_nan(reduce_sum(rows * columns), total)
    return divide_no_nan(reduce_sum(agreed) - by_chance, total - by_chance, name)


def cohen_kappa(
    labels: Any,
    predictions_idx: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """How far the agreement of labels and predictions exceeds what chance would give."""
    if num_classes < 2:
        raise ValueError(f"`num_classes` must be at least 2, not {num_classes}.")
    with metric_scope(name, "cohen_kappa", labels, predictions_idx, weights):
        dtype = (
            dtypes.int64
            if weights is None or convert_to_tensor(weights).dtype.is_integer
            else dtypes.float32
        )
        batch = confusions(labels, predictions_idx, num_classes, weights, dtype)
        amounts = {
            "po": diag_part(batch),
            "pe_row": reduce_sum(batch, 0),
            "pe_col": reduce_sum(batch, 1),
        }
        metric = running(_kappa, amounts)
    return published(metric, metrics_collections, updates_collections)


def streaming_concat(
    values: Any,
    axis: int = 0,
    max_size: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """All the `values` seen, joined along `axis`, up to `max_size` of them."""
    with metric_scope(name, "streaming_concat", values):
        values = convert_to_tensor(values)
        rank = values.ndim
        if rank is None or not -rank <= axis < rank:
            raise ValueError(f"{axis} is not an axis of values of shape {values.shape}.")
        axis %= rank
        rows = arrays.transpose(values, [axis, *range(axis), *range(axis + 1, rank)])
        rows.shape[1:].assert_is_fully_defined()
        rest = rows.shape.as_list()[1:]
        array = metric_variable([0, *rest], values.dtype.base_dtype, False, "array")
        size = metric_variable([], dtypes.int32, name="size")
        held = arrays.ensure_shape(array, [None, *rest])
        value = arrays.transpose(held, [*range(1, axis + 1), 0, *range(axis + 1, rank)])
        joined = arrays.concat([held, rows], 0)[:max_size]
        with scopes.control_dependencies([assign(array, joined, validate_shape=False)]):
            metric = value, assign(size, arrays.shape(joined)[0])
    return published(metric, metrics_collections, updates_collections)
