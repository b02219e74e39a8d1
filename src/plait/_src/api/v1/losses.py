"""Version 1's `tf.losses`: weighted, reduced, and collected."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.losses import sparse_softmax_cross_entropy_with_logits
from plait._src.api.math import (
    add_n,
    cast,
    divide_no_nan,
    maximum,
    multiply,
    not_equal,
    square,
    squared_difference,
)
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1 import loss_formulas as formulas
from plait._src.api.v1.loss_formulas import alike
from plait._src.api.v1.weighting import (
    as_float,
    checked_weights,
    paired,
    require_given,
    scope_for,
    without_spare_axis,
)
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend.graph_keys import GraphKeys


class Reduction:
    """The ways to bring weighted losses down to one number."""

    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return (
            cls.NONE,
            cls.SUM,
            cls.MEAN,
            cls.SUM_OVER_BATCH_SIZE,
            cls.SUM_OVER_NONZERO_WEIGHTS,
            cls.SUM_BY_NONZERO_WEIGHTS,
        )

    @classmethod
    def validate(cls, key: Any) -> None:
        if key not in cls.all():
            raise ValueError(f"{key!r} is not one of tf.losses.Reduction.")


def add_loss(loss: Any, loss_collection: Any = GraphKeys.LOSSES) -> None:
    """Put a loss in a collection, unless it is eager."""
    if loss_collection and not executing_eagerly():
        get_default_graph().add_to_collection(loss_collection, loss)


def get_losses(scope: Any = None, loss_collection: Any = GraphKeys.LOSSES) -> list[Any]:
    """The collected losses whose names start with `scope`."""
    return get_default_graph().get_collection(loss_collection, scope)


def get_regularization_losses(scope: Any = None) -> list[Any]:
    """The penalties of regularizers whose names start with `scope`."""
    return get_losses(scope, GraphKeys.REGULARIZATION_LOSSES)


def get_regularization_loss(scope: Any = None, name: Any = "total_regularization_loss") -> Tensor:
    """The sum of `get_regularization_losses`, or zero."""
    penalties = get_regularization_losses(scope)
    return add_n(penalties, name) if penalties else creation.constant(0.0)


def get_total_loss(
    add_regularization_losses: Any = True, name: Any = "total_loss", scope: Any = None
) -> Tensor:
    """The sum of the collected losses."""
    penalties = get_regularization_losses(scope) if add_regularization_losses else []
    return add_n(get_losses(scope) + penalties, name)


def _present(weights: Tensor, values: Tensor) -> Tensor:
    """1 for each of `values` that has a weight other than zero."""
    return as_float(not_equal(weights, 0.0)) * creation.ones_like(values)


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """`losses` times `weights`, reduced. The arithmetic is in single precision."""
    Reduction.validate(reduction)
    is_unweighted = isinstance(weights, (int, float)) and weights == 1
    with scope_for(scope, "weighted_loss", losses, weights):
        losses = convert_to_tensor(losses)
        values = as_float(losses)
        weights = checked_weights(as_float(weights), values)
        loss = multiply(values, weights)
        if reduction != Reduction.NONE:
            loss = reduce_sum(loss)
        if reduction not in (Reduction.NONE, Reduction.SUM):
            if is_unweighted or reduction == Reduction.SUM_OVER_BATCH_SIZE:
                count = as_float(arrays.size(values))
            elif reduction == Reduction.MEAN:
                count = reduce_sum(weights * creation.ones_like(values))
            else:
                count = reduce_sum(_present(weights, values))
            loss = divide_no_nan(loss, count, "value")
        loss = cast(loss, losses.dtype.base_dtype)
        add_loss(loss, loss_collection)
        return loss


def _weighted(
    default_name: str,
    formula: Callable[..., Tensor],
    arguments: dict[str, Any],
    labels: Any,
    predictions: Any,
    keeps_dtype: bool = False,
) -> Tensor:
    """The loss `formula(labels, predictions)`, weighted and reduced as `arguments` say."""
    require_given(labels=labels, predictions=predictions)
    weights = arguments["weights"]
    with scope_for(arguments["scope"], default_name, predictions, labels, weights) as scope:
        values = formula(*alike(labels, predictions, keeps_dtype))
        return compute_weighted_loss(
            values, weights, scope, arguments["loss_collection"], arguments["reduction"]
        )


def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The distance of each prediction from its label."""
    return _weighted("absolute_difference", formulas.absolute, locals(), labels, predictions)


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The squared distance of each prediction from its label."""
    return _weighted("mean_squared_error", squared_difference, locals(), labels, predictions)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: Any = None,
    weights: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
    dim: Any = None,
) -> Tensor:
    """One minus the dot product along `axis`, of vectors that have length 1 already."""
    return _weighted(
        "cosine_distance_loss", formulas.cosine(axis, dim), locals(), labels, predictions
    )


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """How far each logit falls short of a margin of 1 on its label's side. Labels are 0 or 1."""
    return _weighted("hinge_loss", formulas.hinge, locals(), labels, logits)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Half the squared error up to `delta`, and a straight line from there."""
    return _weighted("huber_loss", formulas.huber(delta), locals(), labels, predictions)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: Any = 1e-7,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of labels and probabilities."""
    return _weighted("log_loss", formulas.logarithmic(epsilon), locals(), labels, predictions)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: Any = 0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of each label and the sigmoid of its logit."""
    return _weighted(
        "sigmoid_cross_entropy_loss",
        formulas.sigmoid(label_smoothing),
        locals(),
        multi_class_labels,
        logits,
        True,
    )


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: Any = 0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of each row of labels and the softmax of its logits."""
    return _weighted(
        "softmax_cross_entropy_loss",
        formulas.softmax(label_smoothing),
        locals(),
        onehot_labels,
        logits,
        True,
    )


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """`softmax_cross_entropy`, for labels that are the numbers of classes."""
    require_given(labels=labels, logits=logits)
    with scope_for(scope, "sparse_softmax_cross_entropy_loss", logits, labels, weights) as entered:
        labels, logits = paired(labels, logits, 1)
        values = sparse_softmax_cross_entropy_with_logits(labels, logits, "xentropy")
        if not isinstance(weights, (int, float)):
            weights = without_spare_axis(convert_to_tensor(weights), values, 1)
        return compute_weighted_loss(values, weights, entered, loss_collection, reduction)


def mean_pairwise_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: Any = None,
    loss_collection: Any = GraphKeys.LOSSES,
) -> Tensor:
    """The squared error of the difference of each pair of elements of an example."""
    require_given(labels=labels, predictions=predictions)
    with scope_for(scope, "mean_pairwise_squared_error", predictions, labels, weights):
        labels, predictions = alike(labels, predictions)
        errors = predictions - labels
        weights = as_float(weights)
        present = _present(checked_weights(weights, errors), errors)
        axes = creation.range(1, arrays.rank(errors))
        count, total, squares = (
            reduce_sum(part, axes, keepdims=True) for part in (present, errors, square(errors))
        )
        variance = divide_no_nan(
            squares - divide_no_nan(square(total), count), maximum(count - 1, 0.0)
        )
        loss = reduce_sum(2 * variance * weights, name="value")
        add_loss(loss, loss_collection)
        return loss
