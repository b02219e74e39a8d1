"""Random numbers as functions of a key and a counter, which `tf.random.Generator` keeps."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, Int64, Resource, T, Tseed, Tshape, UInt64
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops import draws, philox
from plait._src.ops.bit_patterns import Bitcast
from plait._src.ops.casting import cast_to
from plait._src.ops.primitives import Join, RandomWords, full, narrow, regroup
from plait._src.ops.random import drawn_shape, integers_shape
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank
from plait._src.shapes.sizes import Shape

PHILOX, THREEFRY, AUTO_SELECT = 1, 2, 3
FULL_INTEGERS = INDICES | {dtypes.uint32, dtypes.uint64}

_DRAWS: dict[str, Any] = {"Tshape": INDICES, "dtype": "dtype", "differentiable": False}


def _require_philox(alg: Array) -> None:
    if alg == THREEFRY:
        raise errors.unimplemented("The only random algorithm is Philox, not ThreeFry.")
    if alg not in (PHILOX, AUTO_SELECT):
        raise errors.invalid_argument(f"No random algorithm has the number {alg}.")


def keyed_stream(key: Array, counter: Array, alg: Array) -> philox.Stream:
    _require_philox(alg)
    if len(counter) < 2:
        raise errors.invalid_argument(f"Philox needs a counter of 2 elements, not {len(counter)}.")
    return philox.philox(key.item(), int(counter[1]), int(counter[0]))


def require_key(key: Fact, counter: Fact, alg: Fact) -> None:
    require_pattern(key.shape, (1,), "the key")
    require_rank(counter.shape, 1, "the counter")
    require_rank(alg.shape, 0, "`alg`")


def key_and_counter_shapes(seed: Fact) -> list[Shape]:
    require_pattern(seed.shape, (2,), "the seed")
    return [(1,), (2,)]


@op(Tseed=INDICES, shape=key_and_counter_shapes, differentiable=False)
def StatelessRandomGetKeyCounter(seed: Tseed) -> tuple[UInt64, UInt64]:
    """The key and the counter that a pair of integers stands for."""
    key, upper = philox.scrambled(*seed.tolist())
    return np.array([key], np.uint64), np.array([0, upper], np.uint64)


@StatelessRandomGetKeyCounter.expansion
def expand_key_and_counter(seed: Tensor) -> list[Tensor]:
    # They are the first block of the stream whose counter is the seed.
    low, high = philox.SCRAMBLING_KEY
    key = full([1], np.uint64(high << 32 | low), dtypes.uint64)
    words = RandomWords(Join([key, cast_to(seed, dtypes.uint64)], axis=0), count=4)
    halves = Bitcast(regroup(words, (2, 2)), type=dtypes.uint64)
    counter = Join([full([1], 0, dtypes.uint64), narrow(halves, 0, 1, 1)], axis=0)
    return [narrow(halves, 0, 0, 1), counter]


def floats_shape(shape: Fact, key: Fact, counter: Fact, alg: Fact, *, dtype: DType) -> Shape:
    require_key(key, counter, alg)
    return drawn_shape(shape, dtype=dtype)


def _draw(law: Callable[..., Array], shape: Array, stream: philox.Stream, dtype: DType) -> Array:
    kind = dtypes.numpy_dtype(dtype)
    return law(stream, math.prod(shape.tolist()), kind).astype(kind, copy=False).reshape(shape)


@op(shape=floats_shape, **_DRAWS)
def StatelessRandomUniformV2(
    shape: Tshape, key: UInt64, counter: UInt64, alg: Int32, *, dtype: DType = dtypes.float32
) -> Array:
    """Floats in [0, 1)."""
    return _draw(philox.uniform, shape, keyed_stream(key, counter, alg), dtype)


@op(shape=floats_shape, **_DRAWS)
def StatelessRandomNormalV2(
    shape: Tshape, key: UInt64, counter: UInt64, alg: Int32, *, dtype: DType = dtypes.float32
) -> Array:
    """Normally distributed floats, with mean 0 and deviation 1."""
    return _draw(philox.normal, shape, keyed_stream(key, counter, alg), dtype)


@op(shape=floats_shape, **_DRAWS)
def StatelessTruncatedNormalV2(
    shape: Tshape, key: UInt64, counter: UInt64, alg: Int32, *, dtype: DType = dtypes.float32
) -> Array:
    """Normally distributed floats in (-2, 2)."""
    return _draw(philox.truncated_normal, shape, keyed_stream(key, counter, alg), dtype)


def _expanding(law: Callable[..., Tensor]) -> Callable[..., Any]:
    def expand(shape: Tensor, key: Tensor, counter: Tensor, alg: Tensor, *, result: Fact) -> Any:
        is_philox = (fact_of(alg).integers() or [None])[0] in (PHILOX, AUTO_SELECT)
        return draws.keyed(law, shape, key, counter, result) if is_philox else NotImplemented

    return expand


StatelessRandomUniformV2.expansion(_expanding(draws.uniform))
StatelessRandomNormalV2.expansion(_expanding(draws.normal))


def full_shape(shape: Fact, key: Fact, counter: Fact, alg: Fact, *, dtype: DType) -> Shape:
    if dtype not in FULL_INTEGERS:
        raise ShapeError(f"draws integers of 32 or 64 bits, not {dtype.name}")
    require_key(key, counter, alg)
    require_rank(shape.shape, 1, "the shape")
    return shape.as_shape()


@op(shape=full_shape, **_DRAWS)
def StatelessRandomUniformFullIntV2(
    shape: Tshape, key: UInt64, counter: UInt64, alg: Int32, *, dtype: DType = dtypes.uint64
) -> Array:
    """Integers from the whole range of `dtype`."""
    return _draw(philox.unsigned, shape, keyed_stream(key, counter, alg), dtype)


def bounded_shape(
    shape: Fact, key: Fact, counter: Fact, alg: Fact, minval: Fact, maxval: Fact
) -> Shape:
    require_key(key, counter, alg)
    return integers_shape(shape, minval, maxval)


@op(T=FULL_INTEGERS, Tshape=INDICES, shape=bounded_shape, differentiable=False)
def StatelessRandomUniformIntV2(
    shape: Tshape, key: UInt64, counter: UInt64, alg: Int32, minval: T, maxval: T
) -> T:
    """Integers in [minval, maxval)."""
    count, stream = math.prod(shape.tolist()), keyed_stream(key, counter, alg)
    if not count:
        return np.empty(shape.tolist(), minval.dtype)
    if minval >= maxval:
        raise errors.invalid_argument(f"No integer is in [{minval}, {maxval}).")
    return philox.uniform_integers(stream, count, minval, maxval).reshape(shape)


@StatelessRandomUniformIntV2.expansion
def expand_integers(
    shape: Tensor, key: Tensor, counter: Tensor, alg: Tensor, *bounds: Tensor, result: Fact
) -> Any:
    expand = _expanding(functools.partial(draws.integers, low=bounds[0], high=bounds[1]))
    return expand(shape, key, counter, alg, result=result)


def shuffled_shape(value: Fact, key: Fact, counter: Fact, alg: Fact) -> Shape:
    require_key(key, counter, alg)
    return value.shape


@op(T=ANY, shape=shuffled_shape)
def StatelessShuffle(value: T, key: UInt64, counter: UInt64, alg: Int32) -> T:
    """The rows of `value` in a random order."""
    stream = keyed_stream(key, counter, alg)
    return value if value.size <= 1 else value[philox.permutation(stream, len(value))]


def state_shape(resource: Fact, alg: Fact, delta: Fact) -> Shape:
    require_rank(alg.shape, 0, "`alg`")
    require_rank(delta.shape, 0, "`delta`")
    return (3,)


def read_and_skip(resource: Array, alg: Array, delta: int) -> Array:
    _require_philox(alg)
    cell = resource.item()
    with cell.lock:
        before = cell.read()
        if before.dtype != np.int64 or before.ndim != 1 or len(before) < 3:
            raise errors.invalid_argument("The state of Philox is a vector of three int64s.")
        after = before.astype(np.uint64)
        low, high = after[:2].tolist()
        counter = (high << 64 | low) + delta * philox.BLOCKS_PER_ELEMENT % 2**64
        after[0], after[1] = counter % 2**64, (counter >> 64) % 2**64
        cell.assign(after.astype(np.int64))
    return before[:3]


@op(shape=state_shape, effectful=True, differentiable=False)
def RngReadAndSkip(resource: Resource, alg: Int32, delta: UInt64) -> Int64:
    """A variable's counter and key, before the counter moves past `delta` elements."""
    return read_and_skip(resource, alg, int(delta))
