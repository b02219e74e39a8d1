"""Cross entropies, and the L2 loss."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.math import cast
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import losses
from plait._src.ops.activations import Softplus
from plait._src.ops.arithmetic import AddV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.reductions import Prod
from plait._src.ops.transcendental import Exp, Log1p

__all__ = [
    "l2_loss",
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


def _as_rows(x: Tensor) -> Tensor:
    if x.ndim == 2:
        return x
    # Not -1 for the rows: it cannot be worked out when there are no classes.
    shape = arrays.shape(x)
    return arrays.reshape(x, [Prod(shape[:-1], 0), shape[-1]])


def softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, axis: Any = -1, name: str | None = None
) -> Tensor:
    """The cross entropy of the distributions `labels` and softmax(logits), along `axis`."""
    labels, logits = _tensors(labels, logits)
    labels = cast(labels, logits.dtype.base_dtype)
    if axis is not None and axis != -1:
        labels, logits = _axis_last(labels, axis), _axis_last(logits, axis)
    if logits.ndim == 2:
        return losses.SoftmaxCrossEntropyWithLogits(logits, _as_rows(labels), name=name)[0]
    loss, _ = losses.SoftmaxCrossEntropyWithLogits(_as_rows(logits), _as_rows(labels))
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
    loss, _ = losses.SparseSoftmaxCrossEntropyWithLogits(_as_rows(logits), flat)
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
