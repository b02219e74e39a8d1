"""Cross entropies, and the L2 loss."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import arrays, creation, debugging
from plait._src.api.last_axis import as_rows
from plait._src.api.math import cast, divide_no_nan
from plait._src.api.reductions import reduce_sum
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import losses
from plait._src.ops.activations import Softplus
from plait._src.ops.arithmetic import AddV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.transcendental import Exp, Log, Log1p

__all__ = [
    "compute_average_loss",
    "l2_loss",
    "log_poisson_loss",
    "scale_regularization_loss",
    "sigmoid_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits",
    "sparse_softmax_cross_entropy_with_logits",
    "weighted_cross_entropy_with_logits",
]


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """Half the sum of the squares."""
    return losses.L2Loss(t, name=name)


def _tensors(labels: Any, logits: Any, same_type: bool = True) -> tuple[Tensor, Tensor]:
    if labels is None or logits is None:
        raise ValueError("Both `labels` and `logits` are needed.")
    logits = convert_to_tensor(logits)
    return convert_to_tensor(labels, dtype_hint=logits.dtype if same_type else None), logits


def softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, axis: Any = -1, name: str | None = None
) -> Tensor:
    """The cross entropy of the distributions `labels` and softmax(logits), along `axis`."""
    labels, logits = _tensors(labels, logits)
    labels = cast(labels, logits.dtype.base_dtype)
    if axis is not None and axis != -1:
        labels, logits = _axis_last(labels, axis), _axis_last(logits, axis)
    if logits.ndim == 2:
        return losses.SoftmaxCrossEntropyWithLogits(logits, as_rows(labels), name=name)[0]
    loss, _ = losses.SoftmaxCrossEntropyWithLogits(as_rows(logits), as_rows(labels))
    return arrays.reshape(loss, arrays.shape(logits)[:-1], name)


def _axis_last(x: Tensor, axis: int) -> Tensor:
    if x.ndim is None:
        rank = arrays.rank(x)
        axes, axis = creation.range(rank), axis + rank if axis < 0 else axis
        return arrays.transpose(x, arrays.concat([axes[:axis], axes[axis + 1 :], [axis]], 0))
    if not -x.ndim <= axis < x.ndim:
        raise ValueError(f"A tensor of rank {x.ndim} has no axis {axis}.")
    order = list(range(x.ndim))
    order.append(order.pop(axis))
    return arrays.transpose(x, order)


def sparse_softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    """-log(softmax(logits)) of the class that each of `labels` numbers, along the last axis."""
    labels, logits = _tensors(labels, logits, same_type=False)
    if logits.ndim == 0:
        raise ValueError("`logits` cannot be a scalar.")
    if not labels.shape.is_compatible_with(logits.shape[:-1]):
        raise ValueError(
            f"`labels` must have the shape of `logits` without its last axis, "
            f"but they are {labels.shape} and {logits.shape}."
        )
    if logits.ndim == 2:
        return losses.SparseSoftmaxCrossEntropyWithLogits(logits, labels, name=name)[0]
    shape = arrays.shape(labels)
    if not labels.shape.is_fully_defined() or not logits.shape[:-1].is_fully_defined():
        # Flattening would hide labels that have the right count but the wrong shape.
        labels = arrays.broadcast_to(labels, arrays.shape(logits)[:-1])
    flat = arrays.reshape(labels, [-1])
    loss, _ = losses.SparseSoftmaxCrossEntropyWithLogits(as_rows(logits), flat)
    return arrays.reshape(loss, shape, name)


def _matching(labels: Any, logits: Any) -> tuple[Tensor, Tensor]:
    labels, logits = _tensors(labels, logits)
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(
            f"`labels` and `logits` need the same shape, not {labels.shape} and {logits.shape}."
        )
    return labels, logits


def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The cross entropy of the probabilities `labels` and sigmoid(logits), element by element."""
    labels, logits = _matching(labels, logits)
    # Large terms cancel before the small one is added. Selecting, unlike `abs`, has the right
    # gradient at 0.
    is_positive = logits >= 0
    linear = SelectV2(is_positive, logits, 0) - logits * labels
    rest = Log1p(Exp(SelectV2(is_positive, -logits, logits)))
    return AddV2(linear, rest, name=name or "logistic_loss")


def weighted_cross_entropy_with_logits(
    labels: Any, logits: Any, pos_weight: Any, name: str | None = None
) -> Tensor:
    """`sigmoid_cross_entropy_with_logits`, with positives counted `pos_weight` times."""
    labels, logits = _matching(labels, logits)
    weight = 1 + (convert_to_tensor(pos_weight, dtype_hint=logits.dtype) - 1) * labels
    return AddV2((1 - labels) * logits, weight * Softplus(-logits), name=name or "logistic_loss")


def log_poisson_loss(
    targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None
) -> Tensor:
    """-log of the chance of counts `targets` at rates exp(log_input), less log(targets!).

    The full loss adds Stirling's approximation of that term.
    """
    targets, log_input = _matching(targets, log_input)
    loss = Exp(log_input) - log_input * targets
    if not compute_full_loss:
        return arrays.identity(loss, name)
    stirling = targets * Log(targets) - targets + 0.5 * Log(2 * math.pi * targets)
    return AddV2(loss, SelectV2((targets >= 0) & (targets <= 1), 0, stirling), name=name)


def compute_average_loss(
    per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None
) -> Tensor:
    """The weighted sum of the losses over the size of the batch, or 0 for an empty one."""
    losses = convert_to_tensor(per_example_loss)
    losses.shape.with_rank_at_least(1)
    if sample_weight is not None:
        weights = cast(sample_weight, losses.dtype)
        # Weights may have one axis of size 1 more than the losses, or one less.
        if weights.ndim and losses.ndim is not None:
            if weights.ndim == losses.ndim + 1:
                weights = arrays.squeeze(weights, [-1])
            elif weights.ndim == losses.ndim - 1:
                weights = arrays.expand_dims(weights, -1)
        losses *= weights
    size = arrays.shape(losses)[0] if global_batch_size is None else global_batch_size
    size = convert_to_tensor(size)
    size.shape.assert_has_rank(0)
    if not size.dtype.is_integer:
        raise TypeError(f"`global_batch_size` must be an integer, not a {size.dtype.name}.")
    if global_batch_size is not None:
        debugging.assert_non_negative(size, message="`global_batch_size` cannot be negative.")
    return divide_no_nan(reduce_sum(losses), cast(size, losses.dtype))


def scale_regularization_loss(regularization_loss: Any) -> Tensor:
    """The sum of the losses over the number of replicas, which is 1."""
    return reduce_sum(regularization_loss)
