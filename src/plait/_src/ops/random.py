"""Random numbers.

An op with seeds keeps its place in its stream in `state`, a dictionary that a plan gives to each
node. Eager ops with the same seeds share one. An op whose seeds are both 0 takes them from
`seeding` each time it runs, so a function draws what the same code would draw eagerly.
"""

from __future__ import annotations

import functools
import math
import os
import random
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors, forks
from plait._src.core.dtypes import INDICES, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, T, Tseed, UInt64
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops import draws, philox
from plait._src.ops.primitives import size_tensor
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank
from plait._src.shapes.sizes import Shape, product

Tout: TypeAlias = Array

_LARGEST_SEED = 2**31 - 1


DEFAULT_GLOBAL_SEED = 87654321
"""What TensorFlow pairs with an op's seed when there is no global one."""


def seed_pair(global_seed: int, op_seed: int) -> tuple[int, int]:
    """The attributes `seed` and `seed2`, which are never both 0: that means "no seed"."""
    pair = global_seed % _LARGEST_SEED, op_seed % _LARGEST_SEED
    return (0, _LARGEST_SEED) if pair == (0, 0) else pair


# The words that compiled code shares: those of `Seeding`, and of an op's place in its stream.
GENERATION, HAS_SEED, UNSEEDED_KEY, UNSEEDED_DRAWS = range(4)
START = 1


def place_of(state: dict[str, Any]) -> Array:
    """The generation of seeds in which an op last drew, and the block where it goes on."""
    return state["place"] if "place" in state else state.setdefault("place", np.zeros(2, np.int64))


class Seeding:
    """What `tf.random.set_seed` sets in eager code."""

    def __init__(self) -> None:
        self.generation = 0
        self.lock = forks.new_lock()
        self.words = np.zeros(4, np.int64)
        self.shuffle_unseeded()
        self.reset(None)

    def shuffle_unseeded(self) -> None:
        self.words[UNSEEDED_KEY:] = np.frombuffer(os.urandom(16), np.int64)

    def reset(self, seed: int | None) -> None:
        with self.lock:
            self.seed, self._op_seeds = seed, random.Random(seed)
            self._eager_states: dict[Any, dict[str, Any]] = {}
            self.generation += 1
            self.words[:UNSEEDED_KEY] = self.generation, seed is not None

    def stream(
        self,
        kind: Any,
        seeds: tuple[int, int],
        state: Any,
        count: int,
        blocks_each: int = philox.BLOCKS_PER_ELEMENT,
    ) -> philox.Stream:
        """The bits for a draw of `count` elements."""
        place = self.advance(kind, seeds, state, count * blocks_each)
        return _unseeded if place is None else philox.philox(*place)

    def advance(
        self, kind: Any, seeds: tuple[int, int], state: Any, blocks: int
    ) -> tuple[int, int, int] | None:
        """The arguments of `philox` for the next draw, unless there is no seed at all."""
        with self.lock:
            if seeds == (0, 0):
                if self.seed is None:
                    return None
                return *seed_pair(self.seed, self._op_seeds.randint(0, _LARGEST_SEED)), 0
            if state is None:
                state = self._eager_states.setdefault((kind, seeds), {})
            # As in TensorFlow, `set_seed` restarts the ops that have seeds of their own too.
            place = place_of(state)
            start = place.item(START) if place.item(GENERATION) == self.generation else 0
            place[START], place[GENERATION] = start + blocks, self.generation
            return *seeds, start


seeding = Seeding()


@functools.cache
def _entropy() -> Any:
    return np.random.SFC64()


def _unseeded(blocks: Array) -> Array:
    # Nobody can tell which generator an unseeded op uses, and NumPy's is much faster.
    return _entropy().random_raw(2 * len(blocks)).view(np.uint32).reshape(-1, 4)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_entropy.cache_clear)
    os.register_at_fork(after_in_child=seeding.shuffle_unseeded)


def _spelled(shape: Fact) -> Shape:
    require_rank(shape.shape, 1, "the shape")
    return shape.as_shape()


def drawn_shape(shape: Fact, *, dtype: DType) -> Shape:
    if not dtype.is_floating:
        raise ShapeError(f"draws floats, not {dtype.name}")
    return _spelled(shape)


def _draw(
    distribution: Callable[..., Array],
    shape: Array,
    seeds: tuple[int, int],
    dtype: DType,
    state: Any,
) -> Array:
    count = math.prod(shape.tolist())
    stream = seeding.stream((distribution, dtype), seeds, state, count)
    return distribution(stream, count, dtypes.numpy_dtype(dtype)).reshape(shape)


_DRAWS: dict[str, Any] = {"T": INDICES, "differentiable": False}


@op(shape=drawn_shape, dtype="dtype", stateful=True, **_DRAWS)
def RandomUniform(
    shape: T, *, dtype: DType, seed: int = 0, seed2: int = 0, state: Any = None
) -> Array:
    """Floats in [0, 1)."""
    return _draw(philox.uniform, shape, (seed, seed2), dtype, state)


@op(shape=drawn_shape, dtype="dtype", stateful=True, **_DRAWS)
def RandomStandardNormal(
    shape: T, *, dtype: DType, seed: int = 0, seed2: int = 0, state: Any = None
) -> Array:
    """Normally distributed floats, with mean 0 and deviation 1."""
    return _draw(philox.normal, shape, (seed, seed2), dtype, state)


@op(shape=drawn_shape, dtype="dtype", stateful=True, **_DRAWS)
def TruncatedNormal(
    shape: T, *, dtype: DType, seed: int = 0, seed2: int = 0, state: Any = None
) -> Array:
    """`RandomStandardNormal`, drawing again for whatever is not in (-2, 2)."""
    return _draw(philox.truncated_normal, shape, (seed, seed2), dtype, state)


@op(shape=lambda count: (3,), stateful=True, internal=True)
def NextStream(count: Int64, *, seed: int, seed2: int, state: Any = None) -> UInt64:
    """What `RandomWords` needs for a draw of `count` elements, past which the op's state moves."""
    place = seeding.advance(None, (seed, seed2), state, count.item() * philox.BLOCKS_PER_ELEMENT)
    if place is None:
        return _entropy().random_raw(3)
    key, upper, start = place
    return np.array([number % 2**64 for number in (key, start, upper)], np.uint64)


def _expanding(law: Callable[..., Tensor]) -> Callable[..., Any]:
    def expand(shape: Tensor, *, seed: int, seed2: int, state: Any, result: Fact) -> Any:
        if result.shape is None or fact_of(shape).value is None:
            return NotImplemented
        count = size_tensor(product(result.shape))
        return law(NextStream(count, seed=seed, seed2=seed2, state=state), result)

    return expand


RandomUniform.expansion(_expanding(draws.uniform))
RandomStandardNormal.expansion(_expanding(draws.normal))


def integers_shape(shape: Fact, minval: Fact, maxval: Fact) -> Shape:
    require_rank(minval.shape, 0, "`minval`")
    require_rank(maxval.shape, 0, "`maxval`")
    return _spelled(shape)


@op(Tout=INDICES, shape=integers_shape, stateful=True, **_DRAWS)
def RandomUniformInt(
    shape: T, minval: Tout, maxval: Tout, *, seed: int = 0, seed2: int = 0, state: Any = None
) -> Tout:
    """Integers in [minval, maxval)."""
    count = math.prod(shape.tolist())
    stream = seeding.stream(minval.dtype, (seed, seed2), state, count)
    if not count:
        return np.empty(shape.tolist(), minval.dtype)
    if minval >= maxval:
        raise errors.invalid_argument(f"No integer is in [{minval}, {maxval}).")
    return philox.uniform_integers(stream, count, minval, maxval).reshape(shape)


@RandomUniformInt.expansion
def expand_integers(
    shape: Tensor, low: Tensor, high: Tensor, *, seed: int, seed2: int, state: Any, result: Fact
) -> Any:
    expand = _expanding(functools.partial(draws.integers, low=low, high=high))
    return expand(shape, seed=seed, seed2=seed2, state=state, result=result)


def stateless_shape(shape: Fact, seed: Fact, *, dtype: DType) -> Shape:
    require_pattern(seed.shape, (2,), "the seed")
    return drawn_shape(shape, dtype=dtype)


def _derive(distribution: Callable[..., Array], shape: Array, seed: Array, dtype: DType) -> Array:
    stream, count = philox.stateless_stream(*seed.tolist()), math.prod(shape.tolist())
    return distribution(stream, count, dtypes.numpy_dtype(dtype)).reshape(shape)


@op(Tseed=INDICES, shape=stateless_shape, dtype="dtype", **_DRAWS)
def StatelessRandomUniform(shape: T, seed: Tseed, *, dtype: DType = dtypes.float32) -> Array:
    """`RandomUniform`, as a function of `seed`."""
    return _derive(philox.uniform, shape, seed, dtype)


@op(Tseed=INDICES, shape=stateless_shape, dtype="dtype", **_DRAWS)
def StatelessRandomNormal(shape: T, seed: Tseed, *, dtype: DType = dtypes.float32) -> Array:
    """`RandomStandardNormal`, as a function of `seed`."""
    return _derive(philox.normal, shape, seed, dtype)


@op(Tseed=INDICES, shape=stateless_shape, dtype="dtype", **_DRAWS)
def StatelessTruncatedNormal(shape: T, seed: Tseed, *, dtype: DType = dtypes.float32) -> Array:
    """`TruncatedNormal`, as a function of `seed`."""
    return _derive(philox.truncated_normal, shape, seed, dtype)


StatelessRandomUniform.expansion(draws.seeded(draws.uniform))
StatelessRandomNormal.expansion(draws.seeded(draws.normal))
