"""Version 1's signatures for sampled losses, pools and convolutions of volumes."""

from __future__ import annotations

from typing import Any

from plait._src.api import convolution, nn, sampled_losses, volumes
from plait._src.api.v1.nn_rarer import as_one_table
from plait._src.api.v1.synonyms import either
from plait._src.core.tensor import Tensor


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = "nce_loss",
) -> Tensor:
    """For each example, the logistic loss of telling its true classes from drawn ones."""
    weights, biases = (as_one_table(x, partition_strategy) for x in (weights, biases))
    problem = weights, biases, labels, inputs, num_sampled, num_classes, num_true
    return sampled_losses.nce_loss(*problem, sampled_values, remove_accidental_hits, name)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str | None = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """For each example, the softmax cross entropy over its true classes and drawn ones."""
    weights, biases = (as_one_table(x, partition_strategy) for x in (weights, biases))
    problem = weights, biases, labels, inputs, num_sampled, num_classes, num_true
    return sampled_losses.sampled_softmax_loss(
        *problem, sampled_values, remove_accidental_hits, seed, name
    )


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: Any,
    dilation_rate: Any = None,
    strides: Any = None,
    name: Any = None,
    data_format: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The "MAX" or the "AVG" of each window."""
    dilations = either(dilation_rate=dilation_rate, dilations=dilations)
    return convolution.pool(
        input, window_shape, pooling_type, strides, padding, data_format, dilations, name
    )


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: Any = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: Any = None,
    filters: Any = None,
) -> Tensor:
    """Each window of the volumes times `filter`: [depth, height, width, channels in, out]."""
    filter = either(filter=filter, filters=filters)
    return volumes.conv3d(input, filter, strides, padding, data_format, dilations, name)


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
