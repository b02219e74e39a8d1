"""The functions of `tf.nn` whose signatures differ in version 1, or that only it has."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import arrays, convolution as windows, embeddings, losses, nn
from plait._src.api.linalg import matmul
from plait._src.api.v1.synonyms import either
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.convolution import Conv2DBackpropFilter
from plait._src.ops.normalization import FusedBatchNormV3

__all__ = [
    "avg_pool",
    "avg_pool_v2",
    "conv1d",
    "conv2d",
    "conv2d_backprop_filter",
    "conv2d_backprop_input",
    "conv2d_transpose",
    "convolution",
    "crelu",
    "depthwise_conv2d",
    "depthwise_conv2d_native",
    "dropout",
    "embedding_lookup",
    "fused_batch_norm",
    "log_softmax",
    "max_pool",
    "max_pool_v2",
    "moments",
    "relu_layer",
    "separable_conv2d",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2",
    "sparse_softmax_cross_entropy_with_logits",
    "weighted_cross_entropy_with_logits",
    "xw_plus_b",
]

avg_pool_v2 = windows.avg_pool
max_pool_v2 = windows.max_pool
_ONES = (1, 1, 1, 1)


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


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: Any = None,
    data_format: Any = None,
    name: Any = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Each window of the sequences times `filters`."""
    input = either(value=value, input=input)
    return windows.conv1d(input, filters, stride, padding, data_format, dilations, name)


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
    filters: Any = None,
) -> Tensor:
    """Each window of the images times `filter`."""
    filter = either(filter=filter, filters=filters)
    return windows.conv2d(input, filter, strides, padding, data_format, dilations, name)


def convolution(
    input: Any,
    filter: Any = None,
    padding: Any = None,
    strides: Any = None,
    dilation_rate: Any = None,
    name: Any = None,
    data_format: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """`conv1d` or `conv2d`, by the rank of `filter`."""
    filter = either(filter=filter, filters=filters)
    dilations = either(dilation_rate=dilation_rate, dilations=dilations)
    return windows.convolution(input, filter, strides, padding, data_format, dilations, name)


def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: Any = "NHWC",
    name: Any = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of `conv2d`."""
    operands = either(value=value, input=input), either(filter=filter, filters=filters)
    return windows.conv2d_transpose(
        *operands, output_shape, strides, padding, data_format, dilations, name
    )


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
    filters: Any = None,
) -> Tensor:
    """The gradient of `conv2d` for its input."""
    filter = either(filter=filter, filters=filters)
    return windows.conv2d_transpose(
        out_backprop, filter, input_sizes, strides, padding, data_format, dilations, name
    )


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
) -> Tensor:
    """The gradient of `conv2d` for its filter."""
    attributes = windows.window_attributes(
        2, padding, data_format, strides=strides, dilations=dilations
    )
    return Conv2DBackpropFilter(input, filter_sizes, out_backprop, name=name, **attributes)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: Any = None,
    data_format: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Each channel convolved with its own filters."""
    dilations = either(rate=rate, dilations=dilations)
    return windows.depthwise_conv2d(input, filter, strides, padding, data_format, dilations, name)


def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
) -> Tensor:
    """`depthwise_conv2d`, with the op's own arguments."""
    return windows.depthwise_conv2d(input, filter, strides, padding, data_format, dilations, name)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: Any = None,
    data_format: Any = None,
    dilations: Any = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1 by 1 `conv2d`."""
    dilations = either(rate=rate, dilations=dilations)
    return windows.separable_conv2d(
        input, depthwise_filter, pointwise_filter, strides, padding, data_format, dilations, name
    )


def max_pool(
    value: Any = None,
    ksize: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: Any = "NHWC",
    name: Any = None,
    input: Any = None,
) -> Tensor:
    """The largest element of each window of images."""
    input = either(value=value, input=input)
    return windows.max_pool2d(input, ksize, strides, padding, data_format, name)


def avg_pool(
    value: Any = None,
    ksize: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: Any = "NHWC",
    name: Any = None,
    input: Any = None,
) -> Tensor:
    """The mean of each window of images."""
    input = either(value=value, input=input)
    return windows.avg_pool2d(input, ksize, strides, padding, data_format, name)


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


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: Any = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """The rows `ids` of `params`, which may be a list of shards."""
    return embeddings.look_up(params, ids, partition_strategy, max_norm, name)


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


def xw_plus_b(x: Any, weights: Any, biases: Any, name: Any = None) -> Tensor:
    """x @ weights + biases."""
    return nn.bias_add(matmul(x, weights), biases, name=name or "xw_plus_b")


def relu_layer(x: Any, weights: Any, biases: Any, name: Any = None) -> Tensor:
    """relu(x @ weights + biases)."""
    return nn.relu(xw_plus_b(x, weights, biases), name or "relu_layer")
