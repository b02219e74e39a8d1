"""Keras 2's regression losses, which programs without a Keras model use too."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays
from plait._src.api.math import cast, maximum, square
from plait._src.api.reductions import reduce_mean, reduce_sum
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor

_REDUCTIONS = ("auto", "none", "sum", "sum_over_batch_size")


def _operands(y_true: Any, y_pred: Any) -> tuple[Tensor, Tensor]:
    predicted = convert_to_tensor(y_pred)
    return cast(y_true, predicted.dtype.base_dtype), predicted


def mean_squared_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of the squared differences along the last axis."""
    true, predicted = _operands(y_true, y_pred)
    return reduce_mean(square(predicted - true), -1)


def mean_absolute_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of the absolute differences along the last axis."""
    true, predicted = _operands(y_true, y_pred)
    return reduce_mean(abs(predicted - true), -1)


def mean_absolute_percentage_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean along the last axis of the absolute differences, as percentages of `y_true`."""
    true, predicted = _operands(y_true, y_pred)
    return 100.0 * reduce_mean(abs(predicted - true) / maximum(abs(true), 1e-7), -1)


def _without_last_one(x: Tensor, other: Tensor) -> Tensor:
    """x without a last axis of size 1, if that is the one axis that it has more than `other`."""
    has_more = other.ndim is not None and x.ndim == other.ndim + 1
    return arrays.squeeze(x, [-1]) if has_more and x.shape.as_list()[-1] in (1, None) else x


class _Loss:
    _function: Any

    def __init__(self, reduction: str = "auto", name: str | None = None) -> None:
        if reduction not in _REDUCTIONS:
            raise ValueError(f"`reduction` must be one of {_REDUCTIONS}, not {reduction!r}.")
        self.reduction, self.name = reduction, name or self._function.__name__

    def call(self, y_true: Any, y_pred: Any) -> Tensor:
        return self._function(y_true, y_pred)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        losses = self.call(y_true, y_pred)
        if sample_weight is not None:
            weights = _without_last_one(cast(sample_weight, losses.dtype), losses)
            if weights.ndim and losses.ndim == weights.ndim + 1:
                weights = arrays.expand_dims(weights, -1)
            losses = losses * weights
        if self.reduction == "none":
            return losses
        total = reduce_sum(losses)
        if self.reduction == "sum":
            return total
        return OPS["DivNoNan"](total, cast(arrays.size(losses), total.dtype))

    def get_config(self) -> dict[str, Any]:
        return {"reduction": self.reduction, "name": self.name}


class MeanSquaredError(_Loss):
    """`mean_squared_error`, weighted and reduced."""

    _function = staticmethod(mean_squared_error)


class MeanAbsoluteError(_Loss):
    """`mean_absolute_error`, weighted and reduced."""

    _function = staticmethod(mean_absolute_error)


class MeanAbsolutePercentageError(_Loss):
    """`mean_absolute_percentage_error`, weighted and reduced."""

    _function = staticmethod(mean_absolute_percentage_error)
