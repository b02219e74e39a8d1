"""Metrics of probabilities, each of which is a true prediction if it is above a threshold."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from plait._src.api import arrays, debugging, indexing
from plait._src.api.math import cast, divide, divide_no_nan, maximum, minimum
from plait._src.api.reductions import argmin, reduce_sum
from plait._src.api.transcendental import log
from plait._src.api.v1.metrics.base import (
    Metric,
    aligned,
    metric_scope,
    published,
    running,
    weighted,
)
from plait._src.api.v1.metrics.binary import OUTCOMES
from plait._src.api.v1.weighting import as_float
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes

EPSILON = 1e-7
Counts = dict[str, Tensor]
# The height of a curve between two neighbouring points, by the method of summation.
_HEIGHTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "trapezoidal": lambda a, b: (a + b) / 2,
    "careful_interpolation": lambda a, b: (a + b) / 2,
    "minoring": minimum,
    "majoring": maximum,
}


def even_thresholds(count: int) -> list[float]:
    """Thresholds at equal steps, from just below 0 to just above 1."""
    return [-EPSILON, *(step / (count - 1) for step in range(1, count - 1)), 1 + EPSILON]


def over_thresholds(
    default_name: str | None,
    formula: Callable[[Counts, str], Tensor],
    thresholds: Any,
    arguments: dict[str, Any],
    outcomes: Collection[str] = tuple(OUTCOMES),
    checks_range: bool = True,
) -> Metric:
    """`formula` of the counts of `outcomes` at each threshold, from the arguments of a metric."""
    labels, predictions, weights = (arguments[key] for key in ("labels", "predictions", "weights"))
    with metric_scope(arguments.get("name"), default_name, labels, predictions, weights):
        given = convert_to_tensor(labels), convert_to_tensor(predictions)
        labels, predictions = aligned(*given)
        labels, predictions = cast(labels, dtypes.bool), as_float(predictions)
        # TensorFlow's check hangs on these conversions, so programs that need none may pass logits.
        if checks_range and (labels is not given[0] or predictions is not given[1]):
            message = "predictions must be in [0, 1]"
            is_inside = (predictions >= 0) & (predictions <= 1)
            check = debugging.require(is_inside, [predictions], message, None, "assert_in_range")
            with scopes.control_dependencies([check]):
                predictions = arrays.identity(predictions)
        is_above = arrays.reshape(predictions, [1, -1]) > as_float(thresholds)[:, None]
        amounts = {}
        for outcome, (label, prediction) in OUTCOMES.items():
            if outcome in outcomes:
                row = arrays.reshape(weighted(labels if label else ~labels, weights), [1, -1])
                amounts[outcome] = reduce_sum(
                    as_float(is_above if prediction else ~is_above) * row, 1
                )
        metric = running(
            lambda *parts: formula(dict(zip(amounts, parts[:-1], strict=True)), parts[-1]), amounts
        )
    return published(
        metric, arguments.get("metrics_collections"), arguments.get("updates_collections")
    )


def share(counts: Counts, part: str, rest: str, name: str | None = None) -> Tensor:
    """The share of one outcome among two, at each threshold."""
    return divide(counts[part], counts[part] + counts[rest] + EPSILON, name)


def precisions(counts: Counts) -> Tensor:
    return share(counts, "true_positives", "false_positives")


def recalls(counts: Counts) -> Tensor:
    return share(counts, "true_positives", "false_negatives")


def _specificities(counts: Counts) -> Tensor:
    return share(counts, "true_negatives", "false_positives")


def counted(outcome: str, arguments: dict[str, Any], is_bare: bool = False) -> Metric:
    """One outcome's count at each threshold. A bare one has no scope, and takes any scores."""
    return over_thresholds(
        None if is_bare else outcome,
        lambda counts, name: arrays.identity(counts[outcome], name),
        arguments["thresholds"],
        arguments,
        [outcome],
        not is_bare,
    )


def rates(
    default_name: str, part: str, rest: str, arguments: dict[str, Any], checks_range: bool = True
) -> Metric:
    """`share`, as a metric."""
    return over_thresholds(
        default_name,
        lambda counts, name: share(counts, part, rest, name),
        arguments["thresholds"],
        arguments,
        [part, rest],
        checks_range,
    )


def require_fraction(**values: float) -> None:
    for name, value in values.items():
        if not 0 <= value <= 1:
            raise ValueError(f"`{name}` must be from 0 to 1, not {value}.")


def true_positives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`true_positives`, at each of `thresholds`."""
    return counted("true_positives", locals())


def false_negatives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`false_negatives`, at each of `thresholds`."""
    return counted("false_negatives", locals())


def true_negatives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`true_negatives`, at each of `thresholds`."""
    return counted("true_negatives", locals())


def false_positives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`false_positives`, at each of `thresholds`."""
    return counted("false_positives", locals())


def precision_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`precision`, at each of `thresholds`."""
    return rates("precision_at_thresholds", "true_positives", "false_positives", locals())


def recall_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """`recall`, at each of `thresholds`."""
    return rates("recall_at_thresholds", "true_positives", "false_negatives", locals())


def curve_points(counts: Counts, curve: str, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    """The coordinates of the ROC curve, or of the curve of precision against recall."""
    if curve not in ("ROC", "PR"):
        raise ValueError(f"`curve` must be ROC or PR, not {curve!r}.")
    found, false_alarms = counts["true_positives"] + epsilon, counts["false_positives"]
    recall = found / (found + counts["false_negatives"])
    if curve == "PR":
        return recall, found / (found + false_alarms)
    return false_alarms / (false_alarms + counts["true_negatives"] + epsilon), recall


def _interpolated_precision(counts: Counts, name: str) -> Tensor:
    """The area under precision, if the counts, and not their ratio, are linear between points."""
    found = counts["true_positives"]
    claimed, positives = found + counts["false_positives"], found + counts["false_negatives"]
    gained = found[:-1] - found[1:]
    slope = divide_no_nan(gained, maximum(claimed[:-1] - claimed[1:], 0.0))
    intercept = found[1:] - slope * claimed[1:]
    growth = indexing.where(
        (claimed[:-1] > 0) & (claimed[1:] > 0), divide_no_nan(claimed[:-1], claimed[1:]), 1.0
    )
    areas = divide_no_nan(slope * (gained + intercept * log(growth)), maximum(positives[1:], 0.0))
    return reduce_sum(areas, name=name)


def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Any = None,
) -> Metric:
    """The area under a curve that has a point for each threshold."""
    if summation_method not in _HEIGHTS:
        raise ValueError(
            f"`summation_method` must be one of {', '.join(_HEIGHTS)}, not {summation_method!r}."
        )

    def area(counts: Counts, name: str) -> Tensor:
        if curve == "PR" and summation_method == "careful_interpolation":
            return _interpolated_precision(counts, name)
        x, y = curve_points(counts, curve)
        return reduce_sum((x[:-1] - x[1:]) * _HEIGHTS[summation_method](y[:-1], y[1:]), name=name)

    if thresholds is None:
        return over_thresholds("auc", area, even_thresholds(num_thresholds), locals())
    return over_thresholds("auc", area, [-EPSILON, *sorted(thresholds), 1 + EPSILON], locals())


def sensitivity_at_specificity(
    labels: Any,
    predictions: Any,
    specificity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The recall at the lowest threshold whose specificity is nearest to `specificity`."""
    require_fraction(specificity=specificity)

    def formula(counts: Counts, name: str) -> Tensor:
        nearest = argmin(abs(_specificities(counts) - specificity))
        return indexing.gather(recalls(counts), nearest, name=name)

    return over_thresholds(
        "sensitivity_at_specificity", formula, even_thresholds(num_thresholds), locals()
    )


def specificity_at_sensitivity(
    labels: Any,
    predictions: Any,
    sensitivity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The specificity at the highest threshold whose recall is nearest to `sensitivity`."""
    require_fraction(sensitivity=sensitivity)

    def formula(counts: Counts, name: str) -> Tensor:
        nearest = argmin(abs(recalls(counts) - sensitivity)[::-1])
        return indexing.gather(_specificities(counts)[::-1], nearest, name=name)

    # In TensorFlow, this metric alone counts a probability of 1 as above its last threshold.
    thresholds = [*even_thresholds(num_thresholds)[:-1], 1 - EPSILON]
    return over_thresholds("specificity_at_sensitivity", formula, thresholds, locals())
