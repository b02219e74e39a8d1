"""Metrics of predictions that are true or false."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays
from plait._src.api.math import divide_no_nan, equal
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1.metrics.base import (
    Metric,
    aligned,
    metric_scope,
    published,
    running,
    weighted,
)
from plait._src.core import dtypes

# The label and the prediction of each outcome, in the order in which their variables are made.
OUTCOMES = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}


def _counted(outcome: str, labels: Any, predictions: Any, weights: Any, name: Any = None) -> Metric:
    with metric_scope(name, outcome, labels, predictions, weights):
        labels, predictions = aligned(labels, predictions, dtypes.bool)
        label, prediction = OUTCOMES[outcome]
        matches = equal(labels, label) & equal(predictions, prediction)
        return running(arrays.identity, {"count": reduce_sum(weighted(matches, weights))})


def rate(default_name: str, part: str, rest: str, arguments: dict[str, Any]) -> Metric:
    """The share of one outcome among two, from the arguments of a metric."""
    inputs = [arguments[key] for key in ("labels", "predictions", "weights")]
    with metric_scope(arguments["name"], default_name, *inputs):
        counts = zip(
            _counted(part, *inputs), _counted(rest, *inputs), ("value", "update_op"), strict=True
        )
        value, update = (divide_no_nan(some, some + others, name) for some, others, name in counts)
    return published(
        (value, update), arguments["metrics_collections"], arguments["updates_collections"]
    )


def true_positives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The weight of the true labels that were predicted true."""
    metric = _counted("true_positives", labels, predictions, weights, name)
    return published(metric, metrics_collections, updates_collections)


def false_negatives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The weight of the true labels that were predicted false."""
    metric = _counted("false_negatives", labels, predictions, weights, name)
    return published(metric, metrics_collections, updates_collections)


def true_negatives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The weight of the false labels that were predicted false."""
    metric = _counted("true_negatives", labels, predictions, weights, name)
    return published(metric, metrics_collections, updates_collections)


def false_positives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The weight of the false labels that were predicted true."""
    metric = _counted("false_positives", labels, predictions, weights, name)
    return published(metric, metrics_collections, updates_collections)


def precision(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of true labels among what was predicted true."""
    return rate("precision", "true_positives", "false_positives", locals())


def recall(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of true labels that were predicted true."""
    return rate("recall", "true_positives", "false_negatives", locals())
