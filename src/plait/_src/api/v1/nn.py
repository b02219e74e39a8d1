"""The activations, cross entropies and statistics of `tf.nn`, with version 1's signatures."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import arrays, losses, nn, ordering, statistics
from plait._src.api.linalg import matmul
from plait._src.api.v1.synonyms import either
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.normalization import FusedBatchNormV3


def crelu(features: Any, name: Any = None, axis: int = -1) -> Tensor:
    """`relu` of the features, and then of their negatives, along `axis`."""
    return nn.crelu(features, axis, name)


def softmax(logits: Any, axis: Any = None, name: Any = None, dim: Any = None) -> Tensor:
    """exp(logits), scaled to sum to 1 along `axis`."""
    return nn.softmax(logits, either(axis=axis, dim=dim), name)


def log_softmax(logits: Any, axis: Any = None, name: Any = None, dim: Any = None) -> Tensor:
    """The logarithm of `softmax`."""
    return nn.log_softmax(logits, either(axis=axis, dim=dim), name)


def _require_keywords(sentinel: Any) -> None:
    if sentinel is not None:
        raise ValueError("Give `labels` and `logits` by name.")


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: Any = None,
    logits: Any = None,
    dim: Any = -1,
    name: Any = None,
    axis: Any = None,
) -> Tensor:
    """The cross entropy of `labels` and softmax(logits). No gradient reaches `labels`."""
    _require_keywords(_sentinel)
    labels = None if labels is None else arrays.stop_gradient(labels)
    axis = dim if axis is None else axis
    return losses.softmax_cross_entropy_with_logits(labels, logits, axis, name)


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: Any = None, dim: Any = None
) -> Tensor:
    """The cross entropy of `labels` and softmax(logits), with gradients for both."""
    axis = either(axis=axis, dim=dim)
    return losses.softmax_cross_entropy_with_logits(labels, logits, axis, name)


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: Any = None
) -> Tensor:
    """-log(softmax(logits)) of the class that each of `labels` numbers."""
    _require_keywords(_sentinel)
    return losses.sparse_softmax_cross_entropy_with_logits(labels, logits, name)


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: Any = None
) -> Tensor:
    """The cross entropy of the probabilities `labels` and sigmoid(logits), element by element."""
    _require_keywords(_sentinel)
    return losses.sigmoid_cross_entropy_with_logits(labels, logits, name)


def weighted_cross_entropy_with_logits(
    labels: Any = None,
    logits: Any = None,
    pos_weight: Any = None,
    name: Any = None,
    targets: Any = None,
) -> Tensor:
    """The sigmoid cross entropy, with positives counted `pos_weight` times."""
    labels = either(labels=labels, targets=targets)
    return losses.weighted_cross_entropy_with_logits(labels, logits, pos_weight, name)


def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: Any = None,
    keep_dims: Any = None,
    keepdims: Any = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance along `axes`."""
    return nn.moments(x, axes, shift, bool(either(keep_dims=keep_dims, keepdims=keepdims)), name)


def weighted_moments(
    x: Any,
    axes: Any,
    frequency_weights: Any,
    name: Any = None,
    keep_dims: Any = None,
    keepdims: Any = None,
) -> tuple[Tensor, Tensor]:
    """`moments`, with each element counted by its weight."""
    keepdims = bool(either(keep_dims=keep_dims, keepdims=keepdims))
    return nn.weighted_moments(x, axes, frequency_weights, keepdims, name)


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: bool | None = None,
    name: str | None = None,
    keepdims: bool | None = None,
) -> Any:
    """The count, the sum and the sum of squares of `x - shift`, and the shift."""
    keeps = bool(either(keep_dims=keep_dims, keepdims=keepdims))
    return statistics.sufficient_statistics(x, axes, shift, keeps, name)


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: Any = None,
    name: Any = None,
    rate: Any = None,
) -> Tensor:
    """`x`, with each element kept with probability `keep_prob`, and scaled up to match."""
    if either(keep_prob=keep_prob, rate=rate) is None:
        raise ValueError("dropout needs `rate` or `keep_prob`.")
    if rate is None:
        rate = 1.0 - keep_prob
        if isinstance(rate, float) and rate == 1 and keep_prob > 0:
            rate = math.nextafter(1, 0)  # The subtraction lost a tiny `keep_prob`.
    return nn.dropout(x, rate, noise_shape, seed, name)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: Any = None,
    exponential_avg_factor: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalized images, and the mean and variance to keep."""
    if (not is_training or exponential_avg_factor != 1) and (mean is None or variance is None):
        raise ValueError("`mean` and `variance` are needed for inference, and for averaging.")
    statistics = [convert_to_tensor([] if given is None else given) for given in (mean, variance)]
    y, mean, variance, *_ = FusedBatchNormV3(
        x,
        scale,
        offset,
        *statistics,
        # TensorFlow keeps to the least that cuDNN takes, on every device.
        epsilon=max(epsilon, 1.001e-5),
        exponential_avg_factor=exponential_avg_factor,
        data_format=data_format,
        is_training=is_training,
        name=name,
    )
    return y, mean, variance


def batch_norm_with_global_normalization(
    t: Any = None,
    m: Any = None,
    v: Any = None,
    beta: Any = None,
    gamma: Any = None,
    variance_epsilon: Any = None,
    scale_after_normalization: Any = None,
    name: str | None = None,
    input: Any = None,
    mean: Any = None,
    variance: Any = None,
) -> Tensor:
    """`batch_normalization`, with its arguments in their old order."""
    given = either(t=t, input=input), either(m=m, mean=mean), either(v=v, variance=variance)
    return statistics.batch_norm_with_global_normalization(
        *given, beta, gamma, variance_epsilon, scale_after_normalization, name
    )


def xw_plus_b(x: Any, weights: Any, biases: Any, name: Any = None) -> Tensor:
    """x @ weights + biases."""
    return nn.bias_add(matmul(x, weights), biases, name=name or "xw_plus_b")


def relu_layer(x: Any, weights: Any, biases: Any, name: Any = None) -> Tensor:
    """relu(x @ weights + biases)."""
    return nn.relu(xw_plus_b(x, weights, biases), name or "relu_layer")


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> Any:
    """The `k` greatest entries of the last axis, greatest first, and their positions."""
    return ordering.top_k(input, k, sorted, name=name)
