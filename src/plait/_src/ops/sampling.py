"""Shuffles, and draws from categorical, gamma and Poisson distributions."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, FLOATS, INDICES, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T, Tseed
from plait._src.core.tensor import Tensor
from plait._src.ops import philox
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import cast_to
from plait._src.ops.elementwise import binary
from plait._src.ops.gamma import IgammaGradA
from plait._src.ops.random import seeding
from plait._src.ops.rules import like_input
from plait._src.ops.scipy_functions import from_scipy
from plait._src.shapes.requirements import require_pattern, require_rank, require_size
from plait._src.shapes.sizes import Shape, symbol

R: TypeAlias = Array
S: TypeAlias = Array

_MOST_COMPARED = 256
"""So many comparisons cost less than a call to search one row."""
_DOUBLE = np.dtype(np.float64)
_SMALL_RATE = 10


@op(T=ANY, shape=like_input, stateful=True)
def RandomShuffle(value: T, *, seed: int = 0, seed2: int = 0, state: Any = None) -> T:
    """The rows of `value` in a random order."""
    count = len(value) if value.size > 1 else 1
    stream = seeding.stream(("shuffle", value.dtype), (seed, seed2), state, (count + 2) // 4, 1)
    return value if count == 1 else value[philox.permutation(stream, count)]


def classes_shape(logits: Fact, num_samples: Fact, *, output_dtype: DType) -> Shape:
    if output_dtype not in INDICES:
        raise TypeError(f"Classes are int32 or int64, not {output_dtype.name}.")
    batch, _ = require_rank(logits.shape, 2, "`logits`")
    require_rank(num_samples.shape, 0, "`num_samples`")
    count = num_samples.sizes()
    return batch, require_size(count[0]) if count else symbol()


def _classes(stream: philox.Stream, logits: Array, count: int, dtype: DType) -> Array:
    if not logits.shape[1]:
        raise errors.invalid_argument("There are no classes to draw from.")
    logits = np.where(np.isfinite(logits), logits.astype(np.float64), -np.inf)
    largest = logits.max(1, keepdims=True, initial=np.finfo(np.float64).min)
    totals = np.exp(logits - largest).cumsum(1)
    units = philox.uniform(stream, len(logits) * count, _DOUBLE).reshape(len(logits), count)
    classes = np.empty(units.shape, dtypes.numpy_dtype(dtype))
    targets = units * totals[:, -1:]
    if count * logits.shape[1] <= _MOST_COMPARED:
        return (totals[:, None] <= targets[..., None]).sum(2, classes.dtype, classes)
    for row, wanted in enumerate(targets):
        classes[row] = totals[row].searchsorted(wanted, "right")
    return classes


_CLASSES: dict[str, Any] = {"T": FLOATS, "dtype": "output_dtype", "differentiable": False}


@op(shape=classes_shape, stateful=True, **_CLASSES)
def Multinomial(
    logits: T,
    num_samples: Int32,
    *,
    seed: int = 0,
    seed2: int = 0,
    output_dtype: DType = dtypes.int64,
    state: Any = None,
) -> Array:
    """Classes drawn for each row of log-probabilities. One that is not finite is never drawn."""
    reserved = len(logits) * -(-int(num_samples) // 4) * 8
    stream = seeding.stream(("classes", logits.dtype, output_dtype), (seed, seed2), state, reserved)
    return _classes(stream, logits, int(num_samples), output_dtype)


def stateless_classes_shape(
    logits: Fact, num_samples: Fact, seed: Fact, *, output_dtype: DType
) -> Shape:
    require_pattern(seed.shape, (2,), "the seed")
    return classes_shape(logits, num_samples, output_dtype=output_dtype)


@op(Tseed=INDICES, shape=stateless_classes_shape, **_CLASSES)
def StatelessMultinomial(
    logits: T, num_samples: Int32, seed: Tseed, *, output_dtype: DType = dtypes.int64
) -> Array:
    """`Multinomial`, as a function of `seed`."""
    stream = philox.stateless_stream(*seed.tolist())
    return _classes(stream, logits, int(num_samples), output_dtype)


def log_gamma(x: Array) -> Array:
    # The arguments are counts, of which few differ.
    distinct, places = np.unique(x, return_inverse=True)
    return np.array([math.lgamma(each) for each in distinct.tolist()])[places].reshape(x.shape)


class Supply:
    """Numbers for rejection sampling: each output uses up its own blocks, last number first."""

    def __init__(
        self, law: Callable[..., Array], stream: philox.Stream, blocks: Array, dtype: np.dtype[Any]
    ) -> None:
        self._law, self._stream, self._blocks = law, stream, blocks
        self._numbers = np.empty((16 // dtype.itemsize, len(blocks)), dtype)
        self._left = np.zeros(len(blocks), np.intp)

    def take(self, outputs: Array) -> Array:
        """The next number of each of these outputs."""
        left, (width, count) = self._left[outputs], self._numbers.shape
        if len(spent := outputs[left == 0]):
            blocks = self._blocks[spent]
            self._blocks[spent], words = blocks + 1, self._stream(blocks)
            fresh = self._law(lambda _: words, len(spent) * width, self._numbers.dtype)
            for place, numbers in enumerate(self._numbers):
                numbers[spent] = fresh[place::width]
        self._left[outputs] = left = (left - 1) & (width - 1)
        return self._numbers.take(left * count + outputs)


def gamma_draws(stream: philox.Stream, alpha: Array) -> Array:
    """Marsaglia and Tsang's method (2000)."""
    blocks = np.arange(len(alpha)) * philox.BLOCKS_PER_ELEMENT
    uniforms = Supply(philox.uniform, stream, blocks, _DOUBLE)
    normals = Supply(philox.normal, stream, blocks, _DOUBLE)
    result = np.full(len(alpha), np.nan)
    exponential = np.flatnonzero(alpha == 1)
    result[exponential] = -np.log(1 - uniforms.take(exponential))
    scales = alpha + np.where(alpha < 1, 2 / 3, -1 / 3)
    waiting = (alpha != 1) & (scales > 0)
    while len(pending := np.flatnonzero(waiting)):
        x = normals.take(pending)
        v = (1 + x / 3 / np.sqrt(scales[pending])) ** 3
        pending, x, v = pending[v > 0], x[v > 0], v[v > 0]
        u, d = uniforms.take(pending), scales[pending]
        is_sure = u < 1 - 0.0331 * (x * x) ** 2
        accepted = is_sure | (np.log(u) < x * x / 2 + d * (1 - v + np.log(v)))
        result[pending[accepted]], waiting[pending[accepted]] = (d * v)[accepted], False
    small = np.flatnonzero(alpha < 1)
    result[small] *= uniforms.take(small) ** (1 / alpha[small])
    return result


def poisson_draws(stream: philox.Stream, rates: Array) -> Array:
    """Knuth's products for small rates, and Hormann's transformed rejection (1993) for the rest."""

    def next_two(outputs: Array, turn: int) -> Array:
        # As from a `Supply`, which these outputs would all use up at the same pace.
        words = stream(outputs * philox.BLOCKS_PER_ELEMENT + turn)
        return philox.uniform(lambda _: words, 2 * len(outputs), _DOUBLE).reshape(-1, 2).T[::-1]

    result = np.where(np.isfinite(rates), 0, rates)
    pending, turns = np.flatnonzero(rates < _SMALL_RATE), itertools.count()
    products, limits = np.ones(len(pending)), np.exp(-rates[pending])
    while len(pending):
        first, second = next_two(pending, next(turns))
        products *= first
        counts = (products > limits).astype(np.float64)
        products *= second
        result[pending] += counts + (products > limits)
        going = np.flatnonzero(products > limits)
        pending, products, limits = pending[going], products[going], limits[going]
    pending, turns = np.flatnonzero((rates >= _SMALL_RATE) & np.isfinite(rates)), itertools.count()
    while len(pending):
        u, v = next_two(pending, next(turns))
        rate, u = rates[pending], u - 0.5
        b = 0.931 + 2.53 * np.sqrt(rate)
        a, margin = -0.059 + 0.02483 * b, 0.5 - np.abs(u)
        k = np.floor((2 * a / margin + b) * u + rate + 0.43)
        is_sure = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        is_possible = (k >= 0) & ((margin >= 0.013) | (v <= margin))
        bound = np.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / margin**2 + b))
        density = k * np.log(rate) - rate - log_gamma(np.abs(k) + 1)
        accepted = is_sure | (is_possible & (bound <= density))
        result[pending[accepted]], pending = k[accepted], pending[~accepted]
    return result


def samples_shape(shape: Fact, parameter: Fact) -> Shape:
    require_rank(shape.shape, 1, "the shape")
    front = shape.as_shape()
    return None if front is None or parameter.shape is None else front + parameter.shape


def _sample(
    law: Callable[..., Array], shape: Array, parameters: Array, seeds: tuple[int, int], state: Any
) -> Array:
    count = math.prod(shape.tolist())
    stream = seeding.stream((law, parameters.dtype), seeds, state, count * parameters.size)
    repeated = parameters.astype(np.float64).ravel().repeat(count)
    samples = law(stream, repeated).reshape(parameters.size, count)
    return samples.T.reshape((*shape.tolist(), *parameters.shape))


@op(S=INDICES, T=FLOATS - {dtypes.bfloat16}, shape=samples_shape, stateful=True)
def RandomGamma(shape: S, alpha: T, *, seed: int = 0, seed2: int = 0, state: Any = None) -> T:
    """`shape` draws from the gamma distribution of each `alpha`."""
    samples = _sample(gamma_draws, shape, alpha, (seed, seed2), state)
    return samples.astype(alpha.dtype, "C")


@binary(T=frozenset({dtypes.float32, dtypes.float64}))
def RandomGammaGrad(alpha: T, sample: T) -> T:
    """How a gamma draw moves with `alpha` if it keeps its quantile."""
    a, x = alpha.astype(np.float64), sample.astype(np.float64)
    density = np.exp((a - 1) * np.log(x) - x - from_scipy("gammaln", a))
    return np.where(x == 0, 0, -IgammaGradA.kernel(a, x) / density).astype(alpha.dtype)


def alpha_gradient(dy: Tensor, alpha: Tensor, sample: Tensor) -> Tensor:
    wide = dtypes.float64 if alpha.dtype is dtypes.float64 else dtypes.float32
    slope = RandomGammaGrad(cast_to(alpha, wide), cast_to(sample, wide))
    return unbroadcast(dy * cast_to(slope, dy.dtype), alpha)


@RandomGamma.gradient
def gamma_gradient(
    dy: Tensor, shape: Tensor, alpha: Tensor, *, result: Tensor
) -> tuple[None, Tensor]:
    return None, alpha_gradient(dy, alpha, result)


@op(
    S=INDICES,
    R=FLOATS | INDICES,
    shape=samples_shape,
    dtype="dtype",
    stateful=True,
    differentiable=False,
)
def RandomPoissonV2(
    shape: S,
    rate: R,
    *,
    seed: int = 0,
    seed2: int = 0,
    dtype: DType = dtypes.int64,
    state: Any = None,
) -> Array:
    """`shape` draws from the Poisson distribution of each `rate`."""
    samples = _sample(poisson_draws, shape, rate, (seed, seed2), state)
    return samples.astype(dtypes.numpy_dtype(dtype), "C")
