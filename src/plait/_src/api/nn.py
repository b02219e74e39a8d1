"""Activations, normalization, dropout and embeddings."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api import arrays, creation, embeddings, random, version
from plait._src.api.last_axis import last_axis_swapped
from plait._src.api.math import cast, divide_no_nan
from plait._src.api.reductions import reduce_mean, reduce_sum
from plait._src.core import dtypes, shortcuts
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.ops import activations
from plait._src.ops.arithmetic import AddV2, Mul, SquaredDifference, Sub
from plait._src.ops.biases import BiasAdd
from plait._src.ops.comparison import Equal
from plait._src.ops.local_response import LRN
from plait._src.ops.logic import SelectV2
from plait._src.ops.losses import LogSoftmax, Softmax
from plait._src.ops.special import Erfc
from plait._src.ops.transcendental import Rsqrt, Sigmoid, Tanh

__all__ = [
    "batch_normalization",
    "bias_add",
    "crelu",
    "dropout",
    "elu",
    "embedding_lookup",
    "gelu",
    "leaky_relu",
    "local_response_normalization",
    "log_softmax",
    "moments",
    "normalize_moments",
    "relu",
    "relu6",
    "selu",
    "silu",
    "softmax",
    "softplus",
    "softsign",
    "swish",
    "weighted_moments",
    "zero_fraction",
]


@shortcuts.shortcut(
    "_run(_kernel, _x, _ZERO[_x.dtype])",
    shortcuts.NUMBERS,
    kernel=np.maximum,
    stages=[shortcuts.Stage(np.maximum, 0)],
)
def relu(features: Any, name: str | None = None) -> Tensor:
    """max(features, 0)."""
    return activations.Relu.call(features, name=name)


def relu6(features: Any, name: str | None = None) -> Tensor:
    """`features`, clipped to [0, 6]."""
    return activations.Relu6.call(features, name=name)


def crelu(features: Any, axis: int = -1, name: str | None = None) -> Tensor:
    """`relu` of the features, and then of their negatives, along `axis`."""
    features = convert_to_tensor(features)
    return relu(arrays.concat([features, -features], axis), name)


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Tensor:
    """`features`, times `alpha` where it is not positive."""
    features = convert_to_tensor(features)
    if features.dtype.is_integer:
        features = cast(features, dtypes.float32)
    return activations.LeakyRelu.call(features, alpha=alpha, name=name)


def elu(features: Any, name: str | None = None) -> Tensor:
    """`features`, or exp(features) - 1 where it is negative."""
    return activations.Elu.call(features, name=name)


def selu(features: Any, name: str | None = None) -> Tensor:
    """`elu`, scaled so that activations keep their mean and variance."""
    return activations.Selu.call(features, name=name)


def softplus(features: Any, name: str | None = None) -> Tensor:
    """log(1 + exp(features))."""
    return activations.Softplus.call(features, name=name)


def softsign(features: Any, name: str | None = None) -> Tensor:
    """features / (1 + |features|)."""
    return activations.Softsign.call(features, name=name)


def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Tensor:
    """`features`, times the chance that a standard normal number is below it."""
    x = convert_to_tensor(features)
    if not x.dtype.is_floating:
        raise ValueError(f"gelu needs floats, not {x.dtype.name}.")
    if approximate:
        doubled = 1.0 + Tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x * x)))
    else:
        doubled = Erfc(x * -math.sqrt(0.5))
    return Mul(0.5 * x, doubled, name=name)


def silu(features: Any, beta: Any = 1.0) -> Tensor:
    """features * sigmoid(beta * features)."""
    x = convert_to_tensor(features)
    is_plain = isinstance(beta, numbers.Real) and beta == 1
    return x * Sigmoid(x if is_plain else x * cast(beta, x.dtype))


swish = silu


def _along(op: Op, logits: Any, axis: Any, name: str | None) -> Tensor:
    if axis is None or (type(axis) is int and axis == -1):
        return op.call(logits, name=name)
    logits = convert_to_tensor(logits)
    result = last_axis_swapped(op(last_axis_swapped(logits, axis)), axis)
    result.set_shape(logits.shape)
    return arrays.identity(result, name) if name else result


@shortcuts.shortcut(
    "_run(_kernel, _x)", shortcuts.FLOATS, when="axis is None", kernel=Softmax.kernel
)
def softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """exp(logits), scaled to sum to 1 along `axis`, which is the last by default."""
    return _along(Softmax, logits, axis, name)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """The logarithm of `softmax`, which stays finite where that rounds to 0."""
    return _along(LogSoftmax, logits, axis, name)


def bias_add(
    value: Any, bias: Any, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """`value`, with one bias added to each channel."""
    if data_format is None:
        return BiasAdd.call(value, bias, name=name)
    is_first = data_format.startswith("NC")
    if not is_first and not (data_format.startswith("N") and data_format.endswith("C")):
        raise ValueError(f"`data_format` must be N...C or NC..., not {data_format!r}.")
    return BiasAdd(value, bias, data_format="NCHW" if is_first else "NHWC", name=name)


def moments(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance along `axes`. `shift` has no effect, as in TensorFlow."""
    x = convert_to_tensor(x)
    # The ops have TensorFlow's names, since moving averages in checkpoints are named after them.
    with scopes.entered_name_scope(name or "moments"):
        wide = cast(x, dtypes.float32) if x.dtype is dtypes.float16 else x
        mean = reduce_mean(wide, axes, keepdims=True, name="mean")
        centre, last = arrays.stop_gradient(mean), "variance" if keepdims else "Squeeze_1"
        squares = SquaredDifference(wide, centre)
        if version.RELEASES[1] == version.VERSION:
            variance = reduce_mean(squares, axes, keepdims, name=last)
        else:
            # Zero, but it mends the second derivative, which 1.15 has wrong, at little cost.
            drift = reduce_mean(SquaredDifference(mean, centre), axes, keepdims)
            variance = Sub(reduce_mean(squares, axes, keepdims), drift, name=last)
        if not keepdims:
            mean = reduce_mean(mean, axes, name="Squeeze")
        return cast(mean, x.dtype), cast(variance, x.dtype)


def weighted_moments(
    x: Any, axes: Any, frequency_weights: Any, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """`moments`, with each element counted by its weight. With no weight, both are 0."""
    x = convert_to_tensor(x)
    if x.dtype is dtypes.float16:
        mean, variance = weighted_moments(
            cast(x, dtypes.float32), axes, frequency_weights, keepdims
        )
        return cast(mean, x.dtype), cast(variance, x.dtype)
    weights = cast(frequency_weights, x.dtype) + creation.zeros_like(x)

    def average(values: Tensor, keepdims: bool) -> Tensor:
        total = reduce_sum(weights * values, axes, keepdims)
        return divide_no_nan(total, reduce_sum(weights, axes, keepdims))

    mean = average(x, True)
    variance = average(SquaredDifference(x, mean), keepdims)
    return mean if keepdims else reduce_sum(mean, axes), variance


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from the sums of x - shift and of its square."""
    share = 1 / convert_to_tensor(counts)
    mean = share * mean_ss
    return mean if shift is None else mean + shift, share * variance_ss - mean * mean


def local_response_normalization(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Images over (bias + alpha * the sum of the squares of nearby channels) ** beta."""
    return LRN(input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta, name=name)


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: Any,
    name: str | None = None,
) -> Tensor:
    """scale * (x - mean) / sqrt(variance + variance_epsilon) + offset."""
    x, gain = convert_to_tensor(x), Rsqrt(variance + variance_epsilon)
    gain = gain if scale is None else gain * scale
    shift = -(gain * mean) if offset is None else offset - gain * mean
    return AddV2(x * cast(gain, x.dtype), cast(shift, x.dtype), name=name)


def _noise_shape(x: Tensor, noise_shape: Any) -> Any:
    if noise_shape is None:
        return arrays.shape(x)
    if is_tensor_like(noise_shape) or all(size is not None for size in noise_shape):
        return noise_shape
    own = arrays.shape(x)
    return [own[axis] if size is None else size for axis, size in enumerate(noise_shape)]


def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """`x`, with each element zeroed with probability `rate` and the rest scaled up to match."""
    sampler = functools.partial(random.uniform, seed=seed)
    result = general_dropout(x, rate, sampler, noise_shape, name)
    if isinstance(rate, numbers.Real) and rate == 0:
        # TensorFlow uses up a seed even so, and later draws depend on that.
        sampler([0])
    return result


def stateless_dropout(
    x: Any,
    rate: Any,
    seed: Any,
    rng_alg: Any = None,
    noise_shape: Any = None,
    name: str | None = None,
) -> Tensor:
    """`dropout` that depends only on `seed`, a pair of integers."""
    algorithm = "auto_select" if rng_alg is None else rng_alg
    sampler = functools.partial(random.stateless_uniform, seed=seed, alg=algorithm)
    return general_dropout(x, rate, sampler, noise_shape, name)


def general_dropout(
    x: Any,
    rate: Any,
    uniform_sampler: Callable[..., Any],
    noise_shape: Any = None,
    name: str | None = None,
) -> Tensor:
    """`dropout` with numbers in [0, 1) from `uniform_sampler(shape=..., dtype=...)`."""
    x = convert_to_tensor(x)
    if not x.dtype.is_floating:
        raise ValueError(f"dropout needs floats, not {x.dtype.name}.")
    if is_tensor_like(rate):
        rate = convert_to_tensor(rate, x.dtype)
        rate.shape.assert_has_rank(0)
        rate = rate if rate.ndim == 0 else arrays.reshape(rate, [])
        # Where nothing is kept, dividing by zero would make the gradient NaN.
        scaled = x / SelectV2(rate < 1, 1 - rate, 1)
    elif not isinstance(rate, numbers.Real) or not 0 <= float(rate) < 1:
        raise ValueError(f"The `rate` of dropout is a number in [0, 1) or a tensor, not {rate!r}.")
    elif rate == 0:
        return x
    else:
        scaled = x * (1 / (1 - float(rate)))
    noise = uniform_sampler(shape=_noise_shape(x, noise_shape), dtype=x.dtype.base_dtype)
    result = SelectV2(noise >= rate, scaled, 0, name=name)
    result.set_shape(x.shape)
    return result


def embedding_lookup(
    params: Any, ids: Any, max_norm: Any = None, name: str | None = None
) -> Tensor:
    """The rows `ids` of `params`, each scaled down if its norm is above `max_norm`."""
    return embeddings.look_up(params, ids, "div", max_norm, name)


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    """The share of the elements that are zero."""
    return reduce_mean(cast(Equal(convert_to_tensor(value), 0), dtypes.float32), name=name)
