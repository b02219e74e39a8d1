"""The softmax, the cross entropies built on it, and the L2 loss."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import FLOATS, INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, Tlabels
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.logic import LogicalAnd, SelectV2
from plait._src.ops.primitives import Checked, Reduce, positions, regroup, size_tensor, stretch
from plait._src.ops.reductions import Sum
from plait._src.ops.rules import scalar
from plait._src.ops.shaping import BroadcastTo, ExpandDims, shape_vector
from plait._src.ops.transcendental import Exp, Log
from plait._src.shapes.requirements import (
    ShapeError,
    broadcast_shapes,
    require_at_most,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape


def _shifted(logits: Array) -> Array:
    """Logits whose largest in each row is 0, so that their exponentials cannot overflow."""
    if not logits.ndim:
        raise ValueError("got a scalar")
    logits = widened(logits)
    return logits - np.maximum.reduce(logits, -1, keepdims=True, initial=-np.inf)


def _softmax_parts(logits: Array) -> tuple[Array, Array, Array]:
    """The shifted logits, their exponentials, and the sum of those in each row."""
    shifted = _shifted(logits)
    powers = np.exp(shifted)
    return shifted, powers, np.add.reduce(powers, -1, keepdims=True)


def _across_rows(x: Tensor, kind: str) -> Tensor:
    return Reduce(x, kind=kind, axes=[len(sizes_of(x)) - 1])


def _expand_softmax_parts(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    shifted = logits - _across_rows(logits, "max")
    powers = Exp(shifted)
    return shifted, powers, _across_rows(powers, "sum")


def _through_softmax(dy: Tensor, softmax: Tensor) -> Tensor:
    return (dy - Sum(dy * softmax, -1, keep_dims=True)) * softmax


def softmax_shape(logits: Fact) -> Shape:
    if logits.shape == ():
        raise ShapeError("needs logits of rank 1 or more, but got a scalar")
    return logits.shape


@op(T=FLOATS, shape=softmax_shape, self_checking=True)
def Softmax(logits: T) -> T:
    """exp(logits), scaled to sum to 1 along the last axis."""
    _, powers, total = _softmax_parts(logits)
    powers /= total
    return typed_like(powers, logits)


@Softmax.gradient
def softmax_gradient(dy: Tensor, _: Tensor, *, result: Tensor) -> Tensor:
    return _through_softmax(dy, result)


@Softmax.expansion
def expand_softmax(logits: Tensor) -> Tensor:
    _, powers, total = _expand_softmax_parts(logits)
    return powers * (1 / total)


@op(T=FLOATS, shape=softmax_shape, self_checking=True)
def LogSoftmax(logits: T) -> T:
    """The logarithm of `Softmax`, which stays finite where that rounds to 0."""
    shifted, _, total = _softmax_parts(logits)
    return typed_like(shifted - np.log(total), logits)


@LogSoftmax.gradient
def log_softmax_gradient(dy: Tensor, _: Tensor, *, result: Tensor) -> Tensor:
    return dy - Sum(dy, -1, keep_dims=True) * Exp(result)


@LogSoftmax.expansion
def expand_log_softmax(logits: Tensor) -> Tensor:
    shifted, _, total = _expand_softmax_parts(logits)
    return shifted - Log(total)


def cross_entropy_shapes(features: Fact, labels: Fact) -> list[Shape]:
    shape = require_rank(broadcast_shapes(features.shape, labels.shape), 2, "logits and labels")
    return [shape[:1], shape]


@op(T=FLOATS, shape=cross_entropy_shapes)
def SoftmaxCrossEntropyWithLogits(features: T, labels: T) -> tuple[T, T]:
    """Each row's loss, and its gradient if the row's labels sum to 1."""
    logits, targets = np.broadcast_arrays(features, widened(labels))
    shifted, powers, total = _softmax_parts(logits)
    loss = np.add.reduce(targets * (np.log(total) - shifted), -1)
    return typed_like(loss, features), typed_like(powers / total - targets, features)


def _logits_gradient(dy: list[Any], logits: Tensor, backprop: Tensor) -> Tensor:
    of_loss = None if dy[0] is None else ExpandDims(dy[0], -1) * backprop
    if dy[1] is None:
        return of_loss  # type: ignore[return-value]
    of_backprop = _through_softmax(dy[1], Softmax(logits))
    return of_backprop if of_loss is None else of_loss + of_backprop


@SoftmaxCrossEntropyWithLogits.gradient
def cross_entropy_gradient(
    dy: list[Any], features: Tensor, labels: Tensor, *, result: list[Tensor], needed: Any
) -> Any:
    logits = features
    if needed[1] or dy[1] is not None:
        logits = BroadcastTo(features, shape_vector(result[1]))
    for_features = unbroadcast(_logits_gradient(dy, logits, result[1]), features)
    if not needed[1]:
        return for_features, None
    terms = [] if dy[0] is None else [ExpandDims(dy[0], -1) * LogSoftmax(logits)]
    terms += [] if dy[1] is None else [dy[1]]
    return for_features, unbroadcast(-sum(terms[1:], terms[0]), labels)


@SoftmaxCrossEntropyWithLogits.expansion
def expand_cross_entropy(features: Tensor, labels: Tensor, *, result: Any) -> list[Tensor]:
    shape = result[1].shape
    shifted, powers, total = _expand_softmax_parts(stretch(features, shape))
    labels = stretch(labels, shape)
    loss = _across_rows(labels * (Log(total) - shifted), "sum")
    return [regroup(loss, shape[:1]), powers * (1 / total) - labels]


def sparse_cross_entropy_shapes(features: Fact, labels: Fact) -> list[Shape]:
    rows, classes = require_rank(features.shape, 2, "the logits")
    (count,) = require_rank(labels.shape, 1, "the labels")
    rows = require_equal(rows, count, "has {} rows of logits, but {} labels")
    require_at_most(1, classes, "needs at least {} class, but has {}")
    return [(rows,), (rows, classes)]


@op(T=FLOATS, Tlabels=INDICES, shape=sparse_cross_entropy_shapes)
def SparseSoftmaxCrossEntropyWithLogits(features: T, labels: Tlabels) -> tuple[T, T]:
    """Each row's loss and its gradient, where a label is the index of the right class."""
    classes = features.shape[1]
    wrong = (labels < 0) | (labels >= classes)
    if wrong.any():
        raise errors.invalid_argument(f"The label {labels[wrong][0]} is not in [0, {classes}).")
    shifted, powers, total = _softmax_parts(features)
    chosen = np.arange(len(labels)), labels
    powers /= total
    powers[chosen] -= 1
    return typed_like(np.log(total[:, 0]) - shifted[chosen], features), typed_like(powers, features)


@SparseSoftmaxCrossEntropyWithLogits.gradient
def sparse_cross_entropy_gradient(
    dy: list[Any], features: Tensor, _: Tensor, *, result: list[Tensor]
) -> Tensor:
    return _logits_gradient(dy, features, result[1])


@SparseSoftmaxCrossEntropyWithLogits.expansion
def expand_sparse_cross_entropy(features: Tensor, labels: Tensor, *, result: Any) -> list[Tensor]:
    rows, classes = result[1].shape
    labels = regroup(labels, (rows, 1))
    in_range = LogicalAnd(labels >= 0, labels < size_tensor(classes, labels.dtype))
    labels = Checked(labels, in_range, message="A label is not in [0, number of classes).")
    # Comparing positions keeps each row in one vectorised loop, which a gather would split.
    chosen = Equal(positions((rows, classes), 1, dtypes.int32), Cast(labels, DstT=dtypes.int32))
    shifted, powers, total = _expand_softmax_parts(regroup(features, (rows, classes)))
    loss = Log(total) - _across_rows(SelectV2(chosen, shifted, 0), "sum")
    softmax = powers * (1 / total)
    return [regroup(loss, (rows,)), SelectV2(chosen, softmax - 1, softmax)]


@op(T=FLOATS, shape=scalar, self_checking=True)
def L2Loss(t: T) -> T:
    """Half the sum of the squares."""
    return typed_like(np.add.reduce(np.square(widened(t)), None) / 2, t)


@L2Loss.gradient
def l2_loss_gradient(dy: Tensor, t: Tensor) -> Tensor:
    return t * dy


@L2Loss.expansion
def expand_l2_loss(t: Tensor) -> Tensor:
    return regroup(Reduce(t * t, kind="sum", axes=range(len(sizes_of(t)))), ()) * 0.5
