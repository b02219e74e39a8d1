"""Gamma, Poisson, binomial and truncated normal draws that depend only on a seed."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import FLOATS, INDICES, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, Int64, Resource, T, Tseed, UInt64
from plait._src.core.tensor import Tensor
from plait._src.ops import keyed_random, philox, sampling
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.creation import OnesLike
from plait._src.ops.logic import SelectV2
from plait._src.ops.scipy_functions import from_scipy
from plait._src.ops.special import Erfc
from plait._src.ops.transcendental import Exp
from plait._src.shapes.requirements import (
    ShapeError,
    broadcast_shapes,
    require_equal,
    require_pattern,
    require_rank,
    show,
)
from plait._src.shapes.sizes import Shape

S: TypeAlias = Array
Rtype: TypeAlias = Array

_DOUBLE = np.dtype(np.float64)
_REALS = FLOATS - {dtypes.bfloat16}
_NUMBERS = FLOATS | INDICES
_BLOCKS_PER_COUNT = 42
"""What TensorFlow sets aside for a binomial draw with a small mean."""


def _ending_with(shape: Fact, *parameters: Fact) -> Shape:
    require_rank(shape.shape, 1, "the shape")
    whole, batch = shape.as_shape(), parameters[0].shape
    for parameter in parameters[1:]:
        batch = broadcast_shapes(batch, parameter.shape)
    if whole is not None and batch is not None:
        if len(batch) > len(whole):
            raise ShapeError(f"needs a shape that ends with {show(batch)}, not {show(whole)}")
        for size, wanted in zip(whole[::-1], batch[::-1], strict=False):
            require_equal(size, wanted, "got the size {} where its parameters have {}")
    return whole


def _sample(law: Callable[..., Array], stream: philox.Stream, shape: Array, *given: Array) -> Array:
    """Draws in the order that TensorFlow makes them: all those of one distribution together."""
    total, parameters = math.prod(shape.tolist()), np.broadcast_arrays(*given)
    if not total:
        return np.zeros(shape.tolist())
    count = total // parameters[0].size
    samples = law(stream, *(x.astype(np.float64).ravel().repeat(count) for x in parameters))
    return samples.reshape(-1, count).T.reshape(shape.tolist())


def gamma_shape(shape: Fact, key: Fact, counter: Fact, alg: Fact, alpha: Fact) -> Shape:
    keyed_random.require_key(key, counter, alg)
    return _ending_with(shape, alpha)


@op(S=INDICES, T=_REALS, shape=gamma_shape)
def StatelessRandomGammaV3(shape: S, key: UInt64, counter: UInt64, alg: Int32, alpha: T) -> T:
    """Draws from the gamma distribution of each `alpha`."""
    stream = keyed_random.keyed_stream(key, counter, alg)
    return _sample(sampling.gamma_draws, stream, shape, alpha).astype(alpha.dtype, "C")


@StatelessRandomGammaV3.gradient
def gamma_gradient(
    dy: Tensor,
    shape: Tensor,
    key: Tensor,
    counter: Tensor,
    alg: Tensor,
    alpha: Tensor,
    *,
    result: Tensor,
) -> tuple[Tensor | None, ...]:
    return None, None, None, None, sampling.alpha_gradient(dy, alpha, result)


def poisson_shape(shape: Fact, seed: Fact, lam: Fact) -> Shape:
    require_pattern(seed.shape, (2,), "the seed")
    return _ending_with(shape, lam)


_COUNTS: dict[str, Any] = {"dtype": "dtype", "differentiable": False}


@op(T=INDICES, Tseed=INDICES, Rtype=_NUMBERS, shape=poisson_shape, **_COUNTS)
def StatelessRandomPoisson(shape: T, seed: Tseed, lam: Rtype, *, dtype: DType) -> Array:
    """Draws from the Poisson distribution of each rate."""
    samples = _sample(sampling.poisson_draws, philox.stateless_stream(*seed.tolist()), shape, lam)
    return samples.astype(dtypes.numpy_dtype(dtype), "C")


def _binomial_draws(stream: philox.Stream, counts: Array, probs: Array) -> Array:
    """Geometric waits for small means, and Hormann's transformed rejection (1993) for the rest."""
    chances = np.minimum(probs, 1 - probs)
    is_open, is_large = (counts > 0) & (chances > 0) & np.isfinite(counts), counts * chances >= 10
    room = np.where(is_large, philox.BLOCKS_PER_ELEMENT, _BLOCKS_PER_COUNT)
    uniforms = sampling.Supply(philox.uniform, stream, np.arange(len(counts)) * room, _DOUBLE)
    result, waited = np.where(np.isnan(probs), np.nan, 0), np.zeros(len(counts))
    pending = np.flatnonzero(is_open & ~is_large)
    while len(pending):
        waited[pending] += np.ceil(np.log(uniforms.take(pending)) / np.log1p(-chances[pending]))
        pending = pending[waited[pending] <= counts[pending]]
        result[pending] += 1
    pending = np.flatnonzero(is_open & is_large)
    while len(pending):
        n, p = counts[pending], chances[pending]
        u, v = uniforms.take(pending) - 0.5, uniforms.take(pending)
        deviation, mode, margin = np.sqrt(n * p * (1 - p)), np.floor((n + 1) * p), 0.5 - np.abs(u)
        b = 1.15 + 2.53 * deviation
        a = -0.0873 + 0.0248 * b + 0.01 * p
        k = np.floor((2 * a / margin + b) * u + n * p + 0.5)
        bound = np.log(v * (2.83 + 5.1 / b) * deviation / (a / margin**2 + b))
        terms = sampling.log_gamma(np.abs([mode, n - mode, k, n - k]) + 1)
        density = [1, 1, -1, -1] @ terms + (k - mode) * np.log(p / (1 - p))
        is_sure = (margin >= 0.07) & (v <= 0.92 - 4.2 / b)
        accepted = is_sure | ((k >= 0) & (k <= n) & (bound <= density))
        result[pending[accepted]], pending = k[accepted], pending[~accepted]
    return np.where(counts <= 0, 0, np.where(probs > 0.5, counts - result, result))


def binomial_shape(shape: Fact, seed: Fact, counts: Fact, probs: Fact) -> Shape:
    require_pattern(seed.shape, (2,), "the seed")
    return _ending_with(shape, counts, probs)


@op(S=INDICES, Tseed=INDICES, T=_REALS | INDICES, shape=binomial_shape, **_COUNTS)
def StatelessRandomBinomial(
    shape: S, seed: Tseed, counts: T, probs: T, *, dtype: DType = dtypes.int64
) -> Array:
    """How many of `counts` trials succeed, each with the chance `probs`."""
    stream = philox.stateless_stream(*seed.tolist())
    samples = _sample(_binomial_draws, stream, shape, counts, probs)
    return samples.astype(dtypes.numpy_dtype(dtype), "C")


def stateful_shape(
    resource: Fact, algorithm: Fact, shape: Fact, counts: Fact, probs: Fact
) -> Shape:
    require_rank(algorithm.shape, 0, "`algorithm`")
    return _ending_with(shape, counts, probs)


@op(S=INDICES, T=_REALS | INDICES, shape=stateful_shape, effectful=True, **_COUNTS)
def StatefulRandomBinomial(
    resource: Resource,
    algorithm: Int64,
    shape: S,
    counts: T,
    probs: T,
    *,
    dtype: DType = dtypes.int64,
) -> Array:
    """`StatelessRandomBinomial`, from the counter and key in a variable."""
    # TensorFlow moves on by 50 elements for each draw, and for three more of each distribution.
    reserved = 50 * (math.prod(shape.tolist()) + 3 * np.broadcast(counts, probs).size)
    state = keyed_random.read_and_skip(resource, algorithm, reserved).astype(np.uint64)
    stream = keyed_random.keyed_stream(state[2:], state[:2], algorithm)
    samples = _sample(_binomial_draws, stream, shape, counts, probs)
    return samples.astype(dtypes.numpy_dtype(dtype), "C")


def _truncated_draws(
    stream: philox.Stream, means: Array, deviations: Array, lows: Array, highs: Array
) -> Array:
    """Quantiles of uniform numbers, in logarithms and in the lower tail, where they are exact."""
    if not ((deviations > 0) & (lows < highs) & (np.isfinite(lows) | np.isfinite(highs))).all():
        raise ValueError("needs positive deviations, and rising bounds of which one is finite")
    scales = np.where(lows - means > means - highs, -deviations, deviations)
    low, high = from_scipy("log_ndtr", np.sort([(x - means) / scales for x in (lows, highs)], 0))
    units = philox.uniform(stream, len(means), _DOUBLE) + 2.0**-53
    standard = from_scipy("ndtri_exp", np.logaddexp(low + np.log1p(-units), high + np.log(units)))
    return np.clip(means + scales * standard, lows, highs)


def truncated_shape(
    shape: Fact, seed: Fact, means: Fact, stddevs: Fact, minvals: Fact, maxvals: Fact
) -> Shape:
    require_pattern(seed.shape, (2,), "the seed")
    return _ending_with(shape, means, stddevs, minvals, maxvals)


@op(S=INDICES, Tseed=INDICES, T=_REALS, shape=truncated_shape)
def StatelessParameterizedTruncatedNormal(
    shape: S, seed: Tseed, means: T, stddevs: T, minvals: T, maxvals: T
) -> T:
    """Normally distributed numbers between `minvals` and `maxvals`."""
    stream = philox.stateless_stream(*seed.tolist())
    samples = _sample(_truncated_draws, stream, shape, means, stddevs, minvals, maxvals)
    return samples.astype(means.dtype, "C")


@StatelessParameterizedTruncatedNormal.gradient
def truncated_gradient(
    dy: Tensor,
    shape: Tensor,
    seed: Tensor,
    means: Tensor,
    stddevs: Tensor,
    minvals: Tensor,
    maxvals: Tensor,
    *,
    result: Tensor,
) -> tuple[Tensor | None, ...]:
    # A draw moves so as to keep its quantile. Tails are measured on the side where they are small.
    values = result, minvals, maxvals
    x, low, high = (Minimum(Maximum((v - means) / stddevs, -100), 100) for v in values)
    side = SelectV2(x > 0, OnesLike(x), -1) * math.sqrt(0.5)
    at_x, at_low, at_high = (Erfc(side * v) for v in (x, low, high))
    quantile = (at_x - at_low) / (at_high - at_low)
    d_low = dy * (1 - quantile) * Exp((x * x - low * low) / 2)
    d_high = dy * quantile * Exp((x * x - high * high) / 2)
    slopes = dy - d_low - d_high, dy * x - d_low * low - d_high * high, d_low, d_high
    return None, None, *map(unbroadcast, slopes, (means, stddevs, minvals, maxvals))
