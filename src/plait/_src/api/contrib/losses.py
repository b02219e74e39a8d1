"""`tf.contrib.losses`: predictions come first, and weights line up with the leading axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.losses import sparse_softmax_cross_entropy_with_logits
from plait._src.api.math import cast, divide_no_nan, not_equal, square, squared_difference
from plait._src.api.reductions import reduce_mean, reduce_prod, reduce_sum
from plait._src.api.v1 import loss_formulas as formulas
from plait._src.api.v1.losses import add_loss, get_total_loss as total_loss
from plait._src.api.v1.weighting import as_float, scope_for
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


def _leading_weights(weights: Any) -> Tensor:
    weights = as_float(weights)
    if weights.ndim is None:
        raise ValueError("The rank of `weights` must be known.")
    return weights


def _by_weight(values: Tensor, weights: Tensor) -> Tensor:
    """The sum of the values that each weight covers."""
    return reduce_sum(values, creation.range(weights.ndim, arrays.rank(values)))


def compute_weighted_loss(losses: Any, weights: Any = 1.0, scope: Any = None) -> Tensor:
    """The sum of `losses` times `weights`, over the number that have a weight other than zero."""
    with scope_for(scope, "weighted_loss", losses, weights):
        losses, weights = convert_to_tensor(losses), _leading_weights(weights)
        if losses.ndim is None:
            raise ValueError("The rank of `losses` must be known.")
        if len(weights.shape) > 1 and weights.shape.as_list()[-1] in (None, 1):
            weights = arrays.squeeze(weights, [-1])
        total = reduce_sum(_by_weight(as_float(losses), weights) * weights)
        covered = as_float(reduce_prod(arrays.shape(losses)[weights.ndim :]))
        count = reduce_sum(as_float(not_equal(weights, 0.0))) * covered
        loss = cast(divide_no_nan(total, count, "value"), losses.dtype.base_dtype)
        add_loss(loss)
        return loss


def _weighted(
    default_name: str,
    formula: Callable[..., Tensor],
    predictions: Any,
    labels: Any,
    weights: Any,
    scope: Any,
    keeps_dtype: bool = False,
) -> Tensor:
    with scope_for(scope, default_name, predictions, labels, weights) as entered:
        values = formula(*formulas.alike(labels, predictions, keeps_dtype))
        return compute_weighted_loss(values, weights, entered)


def get_total_loss(add_regularization_losses: Any = True, name: Any = "total_loss") -> Tensor:
    """The sum of the collected losses."""
    return total_loss(add_regularization_losses, name)


def absolute_difference(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None
) -> Tensor:
    """The mean distance of a prediction from its label."""
    return _weighted("absolute_difference", formulas.absolute, predictions, labels, weights, scope)


def mean_squared_error(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None
) -> Tensor:
    """The mean squared distance of a prediction from its label."""
    return _weighted("mean_squared_error", squared_difference, predictions, labels, weights, scope)


def log_loss(
    predictions: Any, labels: Any = None, weights: Any = 1.0, epsilon: Any = 1e-7, scope: Any = None
) -> Tensor:
    """The mean cross entropy of labels and probabilities."""
    return _weighted("log_loss", formulas.logarithmic(epsilon), predictions, labels, weights, scope)


def cosine_distance(
    predictions: Any,
    labels: Any = None,
    axis: Any = None,
    weights: Any = 1.0,
    scope: Any = None,
    dim: Any = None,
) -> Tensor:
    """One minus the dot product along `axis`, of vectors that have length 1 already."""
    return _weighted(
        "cosine_distance_loss", formulas.cosine(axis, dim), predictions, labels, weights, scope
    )


def sigmoid_cross_entropy(
    logits: Any,
    multi_class_labels: Any,
    weights: Any = 1.0,
    label_smoothing: Any = 0,
    scope: Any = None,
) -> Tensor:
    """The mean cross entropy of a label and the sigmoid of its logit."""
    return _weighted(
        "sigmoid_cross_entropy_loss",
        formulas.sigmoid(label_smoothing),
        logits,
        multi_class_labels,
        weights,
        scope,
        True,
    )


def softmax_cross_entropy(
    logits: Any, onehot_labels: Any, weights: Any = 1.0, label_smoothing: Any = 0, scope: Any = None
) -> Tensor:
    """The mean cross entropy of a row of labels and the softmax of its logits."""
    return _weighted(
        "softmax_cross_entropy_loss",
        formulas.softmax(label_smoothing),
        logits,
        onehot_labels,
        weights,
        scope,
        True,
    )


def sparse_softmax_cross_entropy(
    logits: Any, labels: Any, weights: Any = 1.0, scope: Any = None
) -> Tensor:
    """`softmax_cross_entropy`, for labels that are the numbers of classes."""
    with scope_for(scope, "sparse_softmax_cross_entropy_loss", logits, labels, weights) as entered:
        labels = arrays.reshape(labels, arrays.shape(labels)[:1])
        values = sparse_softmax_cross_entropy_with_logits(labels, logits, "xentropy")
        return compute_weighted_loss(values, weights, entered)


def hinge_loss(logits: Any, labels: Any = None, scope: Any = None) -> Tensor:
    """How far each logit falls short of its margin. It is neither reduced nor collected."""
    with scope_for(scope, "hinge_loss", logits, labels):
        return formulas.hinge(*formulas.alike(labels, logits))


def mean_pairwise_squared_error(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None
) -> Tensor:
    """The squared error of the difference of each pair of elements of an example."""
    with scope_for(scope, "mean_pairwise_squared_error", predictions, labels, weights):
        labels, predictions = formulas.alike(labels, predictions)
        errors, weights = predictions - labels, _leading_weights(weights)
        axes = creation.range(1, arrays.rank(errors))
        variance = reduce_mean(square(errors), axes) - square(reduce_mean(errors, axes))
        loss = reduce_sum(2 * variance * weights, name="value")
        add_loss(loss)
        return loss
