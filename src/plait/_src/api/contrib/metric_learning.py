"""`tf.contrib.losses.metric_learning`: losses that pull embeddings with one label together."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, indexing
from plait._src.api.linalg import matmul
from plait._src.api.losses import softmax_cross_entropy_with_logits
from plait._src.api.math import add, divide, equal, maximum, square, squared_difference
from plait._src.api.reductions import (
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_sum,
)
from plait._src.api.transcendental import sqrt
from plait._src.api.v1.weighting import as_float
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor

# It stands in for infinity, whose gradients would be NaN.
_FAR = 1e30


def _squared_distances(embeddings: Any) -> Tensor:
    lengths = reduce_sum(square(embeddings), 1)
    products = matmul(embeddings, embeddings, transpose_b=True)
    return maximum(lengths[:, None] + lengths - 2 * products, 0.0)


def _same_label(labels: Any) -> Tensor:
    labels = convert_to_tensor(labels)
    labels.shape.assert_has_rank(1)
    return equal(labels[:, None], labels)


def _positives(is_same: Tensor) -> Tensor:
    """1 for each pair of two different rows with one label."""
    return as_float(is_same) - creation.eye(arrays.shape(is_same)[0])


def contrastive_loss(
    labels: Any, embeddings_anchor: Any, embeddings_positive: Any, margin: Any = 1.0
) -> Tensor:
    """Pulls together the pairs labelled 1, and pushes those labelled 0 `margin` apart."""
    squares = reduce_sum(squared_difference(embeddings_anchor, embeddings_positive), 1)
    labels, shortfalls = as_float(labels), maximum(margin - sqrt(squares), 0.0)
    return reduce_mean(
        labels * squares + (1 - labels) * square(shortfalls), name="contrastive_loss"
    )


def triplet_semihard_loss(labels: Any, embeddings: Any, margin: Any = 1.0) -> Tensor:
    """Sets each positive pair against the nearest negative beyond it, or else the furthest one."""
    distances, is_same = _squared_distances(embeddings), _same_label(labels)
    # The axes are the anchor, the positive and the negative.
    to_negative = distances[:, None, :]
    is_beyond = ~is_same[:, None, :] & (to_negative > distances[:, :, None])
    nearest = reduce_min(indexing.where(is_beyond, to_negative, _FAR), 2)
    furthest = reduce_max(distances * as_float(~is_same), 1, keepdims=True)
    negatives = indexing.where(reduce_any(is_beyond, 2), nearest, furthest)
    positives = _positives(is_same)
    total = reduce_sum(maximum(margin + distances - negatives, 0.0) * positives)
    return divide(total, reduce_sum(positives), "triplet_semihard_loss")


def npairs_loss(
    labels: Any,
    embeddings_anchor: Any,
    embeddings_positive: Any,
    reg_lambda: Any = 0.002,
    print_losses: bool = False,
) -> Tensor:
    """The cross entropy of picking a positive with the anchor's label, plus a penalty on length."""
    if print_losses:
        raise NotImplementedError("`print_losses` is not supported. Fetch the loss instead.")
    lengths = reduce_sum(square(embeddings_anchor) + square(embeddings_positive), 1)
    shares = as_float(_same_label(labels))
    entropies = softmax_cross_entropy_with_logits(
        shares / reduce_sum(shares, 1, keepdims=True),
        matmul(embeddings_anchor, embeddings_positive, transpose_b=True),
    )
    return add(0.25 * reg_lambda * reduce_mean(lengths), reduce_mean(entropies))


def lifted_struct_loss(labels: Any, embeddings: Any, margin: Any = 1.0) -> Tensor:
    """Sets each positive pair against a soft minimum of the distances to its negatives."""
    squares, is_same = _squared_distances(embeddings), _same_label(labels)
    # The root has no gradient at zero.
    is_apart = squares > 0
    distances = sqrt(indexing.where(is_apart, squares, 1.0)) * as_float(is_apart)
    closeness = reduce_logsumexp(indexing.where(is_same, -_FAR, margin - distances), 1)
    either = reduce_logsumexp(arrays.stack(creation.meshgrid(closeness, closeness)), 0)
    positives = _positives(is_same)
    total = reduce_sum(square(maximum(either + distances, 0.0)) * positives)
    return divide(total, 2 * reduce_sum(positives), "liftedstruct_loss")
