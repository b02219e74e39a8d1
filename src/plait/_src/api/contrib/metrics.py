"""`tf.contrib.metrics`: most are `tf.metrics` with the predictions first."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, counting, creation, indexing
from plait._src.api.math import cast, divide, equal
from plait._src.api.reductions import argmin, reduce_max, reduce_mean, reduce_sum
from plait._src.api.v1.metrics import binary, means, ranking, thresholds as curves
from plait._src.api.v1.metrics.base import Metric
from plait._src.api.v1.metrics.thresholds import (
    EPSILON,
    Counts,
    even_thresholds,
    over_thresholds,
    precisions,
    recalls,
)
from plait._src.api.v1.weighting import as_float, scope_for
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor

_WITHOUT_TRUE_NEGATIVES = ("true_positives", "false_negatives", "false_positives")


def _predictions_first(metric: Callable[..., Metric], name: str = "") -> Callable[..., Metric]:
    """`metric`, with its first two arguments the other way round."""
    labels, predictions, *rest = inspect.signature(metric).parameters.values()
    signature = inspect.Signature([predictions, labels, *rest])

    def streaming(*args: Any, **kwargs: Any) -> Metric:
        return metric(**signature.bind(*args, **kwargs).arguments)

    streaming.__name__ = streaming.__qualname__ = f"streaming_{name or metric.__name__}"
    streaming.__doc__, streaming.__signature__ = metric.__doc__, signature  # type: ignore[attr-defined]
    return streaming


streaming_accuracy = _predictions_first(means.accuracy)
streaming_mean_absolute_error = _predictions_first(means.mean_absolute_error)
streaming_mean_cosine_distance = _predictions_first(means.mean_cosine_distance)
streaming_mean_iou = _predictions_first(means.mean_iou)
streaming_mean_relative_error = _predictions_first(means.mean_relative_error)
streaming_mean_squared_error = _predictions_first(means.mean_squared_error)
streaming_root_mean_squared_error = _predictions_first(means.root_mean_squared_error)
streaming_true_positives = _predictions_first(binary.true_positives)
streaming_false_negatives = _predictions_first(binary.false_negatives)
streaming_true_negatives = _predictions_first(binary.true_negatives)
streaming_false_positives = _predictions_first(binary.false_positives)
streaming_precision = _predictions_first(binary.precision)
streaming_recall = _predictions_first(binary.recall)
streaming_auc = _predictions_first(curves.auc)
streaming_precision_at_thresholds = _predictions_first(curves.precision_at_thresholds)
streaming_recall_at_thresholds = _predictions_first(curves.recall_at_thresholds)
streaming_sensitivity_at_specificity = _predictions_first(curves.sensitivity_at_specificity)
streaming_specificity_at_sensitivity = _predictions_first(curves.specificity_at_sensitivity)
streaming_sparse_precision_at_k = _predictions_first(
    ranking.precision_at_k, "sparse_precision_at_k"
)
streaming_sparse_recall_at_k = _predictions_first(ranking.recall_at_k, "sparse_recall_at_k")
streaming_sparse_average_precision_at_k = _predictions_first(
    ranking.average_precision_at_k, "sparse_average_precision_at_k"
)


def _bare_count(outcome: str) -> Callable[..., Metric]:
    def streaming(predictions: Any, labels: Any, thresholds: Any, weights: Any = None) -> Metric:
        return curves.counted(outcome, locals(), is_bare=True)

    streaming.__name__ = streaming.__qualname__ = f"streaming_{outcome}_at_thresholds"
    streaming.__doc__ = f"`streaming_{outcome}`, at each of `thresholds`."
    return streaming


streaming_true_positives_at_thresholds = _bare_count("true_positives")
streaming_false_negatives_at_thresholds = _bare_count("false_negatives")
streaming_true_negatives_at_thresholds = _bare_count("true_negatives")
streaming_false_positives_at_thresholds = _bare_count("false_positives")


def streaming_false_positive_rate(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of false labels that were predicted true."""
    return binary.rate("false_positive_rate", "false_positives", "true_negatives", locals())


def streaming_false_positive_rate_at_thresholds(
    predictions: Any,
    labels: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`streaming_false_positive_rate`, at each of `thresholds`."""
    return curves.rates(
        "false_positive_rate_at_thresholds", "false_positives", "true_negatives", locals(), False
    )


def streaming_false_negative_rate(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of true labels that were predicted false."""
    return binary.rate("false_negative_rate", "false_negatives", "true_positives", locals())


def streaming_false_negative_rate_at_thresholds(
    predictions: Any,
    labels: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`streaming_false_negative_rate`, at each of `thresholds`."""
    return curves.rates(
        "false_negative_rate_at_thresholds", "false_negatives", "true_positives", locals(), False
    )


def streaming_recall_at_k(
    predictions: Any,
    labels: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """How often a row's one label is among its `k` best classes."""
    is_found = counting.in_top_k(labels, predictions, k)
    return means.mean(
        is_found,
        weights,
        metrics_collections,
        updates_collections,
        name or ranking.name_at("recall", k),
    )


def streaming_sparse_precision_at_top_k(
    top_k_predictions: Any,
    labels: Any,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`streaming_sparse_precision_at_k`, given the best classes."""
    return ranking.precision_at_top_k(
        labels,
        top_k_predictions,
        None,
        class_id,
        weights,
        metrics_collections,
        updates_collections,
        name,
    )


def sparse_recall_at_top_k(
    labels: Any,
    top_k_predictions: Any,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`streaming_sparse_recall_at_k`, given the best classes."""
    return ranking.recall_at_top_k(
        labels,
        top_k_predictions,
        None,
        class_id,
        weights,
        metrics_collections,
        updates_collections,
        name,
    )


def streaming_sparse_average_precision_at_top_k(
    top_k_predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`streaming_sparse_average_precision_at_k`, given the best classes."""
    return ranking.average_precision(
        top_k_predictions, locals(), None, "average_precision_at_top_k"
    )


def f1_score(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The best harmonic mean of precision and recall that any threshold gives."""

    def best(counts: Counts, name: str) -> Tensor:
        precision, recall = precisions(counts), recalls(counts)
        return reduce_max(2 * precision * recall / (precision + recall + EPSILON), name=name)

    return over_thresholds(
        "f1", best, even_thresholds(num_thresholds), locals(), _WITHOUT_TRUE_NEGATIVES
    )


def streaming_curve_points(
    labels: Any = None,
    predictions: Any = None,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: str | None = None,
) -> Metric:
    """The points of the ROC or the PR curve, a row for each threshold."""

    def points(counts: Counts, name: str) -> Tensor:
        return arrays.stack(curves.curve_points(counts, curve, EPSILON), 1, name)

    return over_thresholds(
        "curve_points", points, even_thresholds(num_thresholds), locals(), checks_range=False
    )


def recall_at_precision(
    labels: Any,
    predictions: Any,
    precision: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
    strict_mode: bool = False,
) -> Metric:
    """The recall where precision is nearest to `precision`; in `strict_mode`, not below it."""
    curves.require_fraction(precision=precision)

    def formula(counts: Counts, name: str) -> Tensor:
        surplus = precisions(counts) - precision
        is_allowed = surplus >= (0 if strict_mode else -1)
        nearest = argmin(indexing.where(is_allowed, abs(surplus), 2.0))
        return indexing.gather(recalls(counts) * as_float(is_allowed), nearest, name=name)

    return over_thresholds(
        "recall_at_precision",
        formula,
        even_thresholds(num_thresholds),
        locals(),
        checks_range=False,
    )


def precision_at_recall(
    labels: Any,
    predictions: Any,
    target_recall: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The precision at the highest threshold whose recall is at least `target_recall`."""
    curves.require_fraction(target_recall=target_recall)

    def formula(counts: Counts, name: str) -> Tensor:
        enough = reduce_sum(cast(recalls(counts) >= target_recall, dtypes.int32))
        precision = curves.curve_points(counts, "PR", EPSILON)[1]
        return indexing.gather(precision, (enough - 1) % num_thresholds, name=name)

    return over_thresholds(
        "precision_at_recall",
        formula,
        even_thresholds(num_thresholds),
        locals(),
        checks_range=False,
    )


def accuracy(predictions: Any, labels: Any, weights: Any = None, name: str | None = None) -> Tensor:
    """How often a prediction equals its label, in this batch alone."""
    with scope_for(name, "accuracy", predictions, labels):
        predictions, labels = convert_to_tensor(predictions), convert_to_tensor(labels)
        dtype = labels.dtype.base_dtype
        if dtype in dtypes.INEXACT or dtype is not predictions.dtype.base_dtype:
            raise ValueError(
                "Predictions and labels must be booleans, integers or strings of one dtype, "
                f"not {predictions.dtype.name} and {dtype.name}."
            )
        is_right = as_float(equal(predictions, labels))
        if weights is None:
            return reduce_mean(is_right)
        weights = weights * creation.ones_like(is_right)
        return divide(reduce_sum(is_right * weights), reduce_sum(weights))


def aggregate_metrics(*value_update_tuples: Metric) -> tuple[list[Any], list[Any]]:
    """The values of some metrics, and their updates."""
    if not value_update_tuples:
        raise ValueError("There are no metrics to aggregate.")
    values, updates = zip(*value_update_tuples, strict=True)
    return list(values), list(updates)


def aggregate_metric_map(names_to_tuples: Any) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """The values of some metrics by name, and their updates by name."""
    values, updates = aggregate_metrics(*names_to_tuples.values())
    return dict(zip(names_to_tuples, values, strict=True)), dict(
        zip(names_to_tuples, updates, strict=True)
    )
