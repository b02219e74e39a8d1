"""Metrics of the `k` best classes of each row, against the set of that row's labels."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.api import arrays, creation, indexing, sparse
from plait._src.api.math import cast, divide, divide_no_nan, equal, minimum
from plait._src.api.ordering import top_k
from plait._src.api.reductions import cumsum, reduce_any, reduce_sum
from plait._src.api.v1.metrics.base import Metric, published, running, weights_for
from plait._src.api.v1.weighting import scope_for
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


class _Sets(NamedTuple):
    """Rows of classes, and which of their places count."""

    classes: Tensor
    counts: Tensor

    def contains(self, classes: Tensor) -> Tensor:
        matches = equal(classes[..., :, None], self.classes[..., None, :])
        return reduce_any(matches & self.counts[..., None, :], -1)

    def members(self, class_id: Any = None) -> Tensor:
        """Which places hold a class, or the class `class_id`, for the first time in their row."""
        places = creation.range(arrays.shape(self.classes)[-1])
        matches = equal(self.classes[..., :, None], self.classes[..., None, :])
        repeats = reduce_any(matches & self.counts[..., None, :] & (places < places[:, None]), -1)
        is_new = self.counts & ~repeats
        return is_new if class_id is None else is_new & equal(self.classes, class_id)


def _dense_sets(classes: Any) -> _Sets:
    classes = cast(convert_to_tensor(classes), dtypes.int64)
    return _Sets(classes, creation.ones_like(classes, dtypes.bool))


def _label_sets(labels: Any, best: Tensor) -> _Sets:
    """The labels, with an axis for each row's set even if they came with one label a row."""
    if sparse.is_sparse(labels):
        indices, values, shape = map(convert_to_tensor, sparse.parts(labels))
        classes, counts = (
            indexing.scatter_nd(indices, cast(entries, dtypes.int64), shape)
            for entries in (values, creation.ones_like(values))
        )
        sets = _Sets(classes, counts > 0)
    else:
        sets = _dense_sets(labels)
    if sets.classes.ndim is not None and best.ndim is not None:
        if sets.classes.ndim == best.ndim - 1:
            sets = _Sets(*(part[..., None] for part in sets))
        sets.classes.shape[:-1].assert_is_compatible_with(best.shape[:-1])
        return sets
    rows = arrays.shape(best)[:-1]
    width = arrays.shape(sets.classes)[arrays.rank(best) - 1 :]
    shape = arrays.concat([rows, arrays.concat([width, [1]], 0)[:1]], 0)
    return _Sets(*(arrays.reshape(part, shape) for part in sets))


def _tally(flags: Tensor) -> Tensor:
    return reduce_sum(cast(flags, dtypes.float64), -1)


def name_at(base: str, k: Any, class_id: Any = None) -> str:
    """The name of a metric or a variable, such as `recall_at_5_class2`."""
    name = f"{base}_at_{'k' if k is None else int(k)}"
    return name if class_id is None else f"{name}_class{int(class_id)}"


def _hit_rate(kind: str, best: Any, arguments: dict[str, Any]) -> Metric:
    """Precision or recall: the share of the predicted classes, or of the labels, that are both."""
    labels, k, class_id, weights = (
        arguments[key] for key in ("labels", "k", "class_id", "weights")
    )
    with scope_for(arguments["name"], name_at(kind, k, class_id), best, labels, weights):
        predicted = _dense_sets(best)
        actual = _label_sets(labels, predicted.classes)
        own, other = (predicted, actual) if kind == "precision" else (actual, predicted)
        members, is_shared = own.members(class_id), other.contains(own.classes)
        hits, misses = _tally(members & is_shared), _tally(members & ~is_shared)
        weights = weights_for(hits, weights)
        miss = "false_positive" if kind == "precision" else "false_negative"
        amounts = {
            name_at("true_positive", k, class_id): reduce_sum(hits * weights),
            name_at(miss, k, class_id): reduce_sum(misses * weights),
        }
        metric = running(lambda some, others, name: divide(some, some + others, name), amounts)
    return published(metric, arguments["metrics_collections"], arguments["updates_collections"])


def precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of each row's `k` best classes that are among its labels."""
    return _hit_rate("precision", top_k(predictions, k)[1], locals())


def precision_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: Any = None,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`precision_at_k`, given the best classes. `k` only names the metric."""
    return _hit_rate("precision", predictions_idx, locals())


def recall_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of each row's labels that are among its `k` best classes."""
    return _hit_rate("recall", top_k(predictions, k)[1], locals())


def recall_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: Any = None,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`recall_at_k`, given the best classes. `k` only names the metric."""
    return _hit_rate("recall", predictions_idx, locals())


def average_precision(
    best: Any, arguments: dict[str, Any], class_count: Any = None, default_name: str = ""
) -> Metric:
    """The mean over rows of the precision up to each of the `best` classes that is a label."""
    labels, weights = arguments["labels"], arguments["weights"]
    predicted = _dense_sets(best).classes
    k = predicted.shape.as_list()[-1] if predicted.ndim else None
    if k is None:
        raise ValueError(
            f"The number of best classes must be known, but their shape is {predicted.shape}."
        )
    with scope_for(
        arguments["name"], default_name or name_at("average_precision", k), best, labels, weights
    ):
        actual = _label_sets(labels, predicted)
        if class_count is not None:
            is_class = actual.classes < cast(class_count, dtypes.int64)
            actual = actual._replace(classes=indexing.where(is_class, actual.classes, -1))
        # Negative classes pad dense labels.
        relevant = actual.members() if sparse.is_sparse(labels) else actual.classes >= 0
        hits = cast(actual.contains(predicted), dtypes.float64)
        precisions = cumsum(hits, -1) / creation.range(1, k + 1, dtype=dtypes.float64)
        averages = reduce_sum(precisions * hits, -1) / minimum(_tally(relevant), k)
        weights = weights_for(averages, weights)
        # With scores, TensorFlow has taken the name `max` for an op by now.
        metric = running(
            lambda most, total, name: divide_no_nan(total, most, name),
            {
                "max" if default_name else "max_1": reduce_sum(weights),
                "total": reduce_sum(averages * weights),
            },
            "mean",
        )
    return published(metric, arguments["metrics_collections"], arguments["updates_collections"])


def average_precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean average precision of each row's `k` best classes."""
    if k < 1:
        raise ValueError(f"`k` must be at least 1, not {k}.")
    return average_precision(top_k(predictions, k)[1], locals(), arrays.shape(predictions)[-1])
