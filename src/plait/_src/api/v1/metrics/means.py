"""Metrics that are means over all that has been seen."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, counting, creation, indexing
from plait._src.api.math import cast, divide_no_nan, equal, less, maximum, squared_difference
from plait._src.api.matrices import diag_part
from plait._src.api.reductions import reduce_mean, reduce_sum
from plait._src.api.transcendental import sqrt
from plait._src.api.v1.metrics.base import (
    Metric,
    aligned,
    metric_scope,
    metric_variable,
    published,
    running,
    weighted,
    weights_for,
)
from plait._src.api.v1.variables import assign_add
from plait._src.api.v1.weighting import as_float
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The weighted mean of `values`, or zero while no weight has been seen."""
    with metric_scope(name, "mean", values, weights):
        values = as_float(values)
        weights = weights_for(values, weights)
        amounts = {"total": reduce_sum(values * weights), "count": reduce_sum(weights)}
        metric = running(divide_no_nan, amounts)
    return published(metric, metrics_collections, updates_collections)


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of each element of `values`, whose shape must be known."""
    with metric_scope(name, "mean", values, weights):
        values = as_float(values)
        values.shape.assert_is_fully_defined()
        weights = weights_for(values, weights)
        metric = running(
            lambda total, count, name: divide_no_nan(total, maximum(count, 0.0), name),
            {"total_tensor": values * weights, "count_tensor": weights},
        )
    return published(metric, metrics_collections, updates_collections)


def accuracy(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """How often a prediction equals its label."""
    labels, predictions = aligned(labels, predictions)
    is_right = equal(cast(predictions, labels.dtype.base_dtype), labels)
    return mean(is_right, weights, metrics_collections, updates_collections, name or "accuracy")


def mean_absolute_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean distance of a prediction from its label."""
    labels, predictions = aligned(labels, predictions)
    return mean(
        abs(predictions - labels),
        weights,
        metrics_collections,
        updates_collections,
        name or "mean_absolute_error",
    )


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean squared distance of a prediction from its label."""
    labels, predictions = aligned(labels, predictions)
    errors = squared_difference(labels, predictions)
    return mean(
        errors, weights, metrics_collections, updates_collections, name or "mean_squared_error"
    )


def root_mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The square root of `mean_squared_error`."""
    value, update = mean_squared_error(
        labels, predictions, weights, name=name or "root_mean_squared_error"
    )
    return published((sqrt(value), sqrt(update)), metrics_collections, updates_collections)


def mean_relative_error(
    labels: Any,
    predictions: Any,
    normalizer: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of each error over its `normalizer`. Where that is zero, so is the error."""
    labels, predictions = aligned(labels, predictions)
    normalizer, predictions = aligned(normalizer, predictions)
    errors = divide_no_nan(abs(labels - predictions), normalizer)
    return mean(
        errors, weights, metrics_collections, updates_collections, name or "mean_relative_error"
    )


def mean_cosine_distance(
    labels: Any,
    predictions: Any,
    dim: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """One minus the mean dot product along `dim`, of vectors that have length 1 already."""
    labels, predictions = aligned(labels, predictions)
    cosines = reduce_sum(labels * predictions, [dim], keepdims=True)
    value, update = mean(cosines, weights, name=name or "mean_cosine_distance")
    return published((1.0 - value, 1.0 - update), metrics_collections, updates_collections)


def percentage_below(
    values: Any,
    threshold: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The fraction, from 0 to 1, of `values` that are less than `threshold`."""
    is_below = less(values, threshold)
    return mean(
        is_below,
        weights,
        metrics_collections,
        updates_collections,
        name or "percentage_below_threshold",
    )


def confusions(labels: Any, predictions: Any, num_classes: Any, weights: Any, dtype: Any) -> Tensor:
    """The weight of each pair of a label and a prediction, for inputs of any shapes."""
    labels, predictions = (arrays.reshape(x, [-1]) for x in (labels, predictions))
    predictions.shape.assert_is_compatible_with(labels.shape)
    if weights is not None:
        weights = arrays.reshape(weights, [-1])
        weights = weighted(creation.ones_like(labels), weights, dtype)
    return counting.confusion_matrix(labels, predictions, num_classes, weights, dtype)


def running_confusions(
    labels: Any, predictions: Any, num_classes: Any, weights: Any = None
) -> Metric:
    """A variable that totals `confusions`, and its update."""
    total = metric_variable([num_classes] * 2, dtypes.float64, name="total_confusion_matrix")
    batch = confusions(labels, predictions, num_classes, weights, dtypes.float64)
    return total, assign_add(total, batch)


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """Intersection over union, averaged over the classes seen. The update gives confusions."""
    with metric_scope(name, "mean_iou", labels, predictions, weights):
        total, update = running_confusions(labels, predictions, num_classes, weights)
        both = as_float(diag_part(total))
        either = as_float(reduce_sum(total, 0)) + as_float(reduce_sum(total, 1)) - both
        seen = reduce_sum(as_float(either > 0))
        value = divide_no_nan(reduce_sum(divide_no_nan(both, either)), seen, "mean_iou")
    return published((value, update), metrics_collections, updates_collections)


def mean_per_class_accuracy(
    labels: Any,
    predictions: Any,
    num_classes: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of the classes' accuracies. The update gives each of them."""
    with metric_scope(name, "mean_accuracy", labels, predictions, weights):
        labels, predictions = (arrays.reshape(x, [-1]) for x in (labels, predictions))
        labels, predictions = aligned(labels, predictions, dtypes.int64)
        is_right = as_float(equal(labels, predictions))
        weights = weights_for(is_right, None if weights is None else arrays.reshape(weights, [-1]))
        amounts = {
            key: indexing.scatter_nd(labels[:, None], amount, [num_classes])
            for key, amount in (("total", weights), ("count", is_right * weights))
        }
        each, update = running(
            lambda total, right, name: divide_no_nan(right, maximum(total, 0.0), name), amounts
        )
        metric = reduce_mean(each, name="mean_accuracy"), update
    return published(metric, metrics_collections, updates_collections)
