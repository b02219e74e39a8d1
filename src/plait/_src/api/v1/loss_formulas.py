"""Losses before weighting, as functions of labels and predictions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, losses, nn
from plait._src.api.math import cast, minimum
from plait._src.api.reductions import reduce_sum
from plait._src.api.transcendental import log
from plait._src.api.v1.weighting import as_float
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor

Formula = Callable[[Tensor, Tensor], Tensor]


def alike(labels: Any, predictions: Any, keeps_dtype: Any = False) -> tuple[Tensor, Tensor]:
    """The two, of one shape, and in single precision or the predictions' dtype."""
    predictions = convert_to_tensor(predictions) if keeps_dtype else as_float(predictions)
    labels = cast(convert_to_tensor(labels), predictions.dtype.base_dtype)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def absolute(labels: Tensor, predictions: Tensor) -> Tensor:
    return abs(predictions - labels)


def hinge(labels: Tensor, logits: Tensor) -> Tensor:
    return nn.relu(1 - (2 * labels - 1) * logits)


def cosine(axis: Any, dim: Any) -> Formula:
    if (axis is None) == (dim is None):
        raise ValueError("Give one of `axis` and its old name, `dim`.")
    axes = [dim if axis is None else axis]
    return lambda labels, predictions: 1 - reduce_sum(predictions * labels, axes, keepdims=True)


def huber(delta: Any) -> Formula:
    def formula(labels: Tensor, predictions: Tensor) -> Tensor:
        distance = absolute(labels, predictions)
        near = minimum(distance, delta)
        return 0.5 * near * near + delta * (distance - near)

    return formula


def logarithmic(epsilon: Any) -> Formula:
    return lambda labels, predictions: (
        -labels * log(predictions + epsilon) - (1 - labels) * log(1 - predictions + epsilon)
    )


def sigmoid(smoothing: Any) -> Formula:
    def formula(labels: Tensor, logits: Tensor) -> Tensor:
        if smoothing > 0:
            labels = labels * (1 - smoothing) + smoothing / 2
        return losses.sigmoid_cross_entropy_with_logits(labels, logits, "xentropy")

    return formula


def softmax(smoothing: Any) -> Formula:
    def formula(labels: Tensor, logits: Tensor) -> Tensor:
        if smoothing > 0:
            classes = cast(arrays.shape(labels)[-1], labels.dtype)
            labels = labels * (1 - smoothing) + smoothing / classes
        labels = arrays.stop_gradient(labels, "labels_stop_gradient")
        return losses.softmax_cross_entropy_with_logits(labels, logits, name="xentropy")

    return formula
