"""`tf.random.Generator`: a stream of random numbers whose place is kept in a variable."""

from __future__ import annotations

import operator
import os
from typing import Any

import numpy as np

from plait._src.api import random
from plait._src.api.arrays import stack
from plait._src.api.creation import zeros_like
from plait._src.api.math import cast
from plait._src.api.reductions import reduce_prod
from plait._src.core import dtypes
from plait._src.core.conversion import contains_tensor, convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import init_scope
from plait._src.frontend.tracking import AutoTrackable
from plait._src.frontend.variables import Variable
from plait._src.ops import distributions, keyed_random
from plait._src.ops.joining import ConcatV2
from plait._src.ops.keyed_random import PHILOX

_STATE_SIZE = 3


def _as_words(numbers: Any) -> Array:
    return np.array([operator.index(x) % 2**64 for x in numbers], np.uint64).astype(np.int64)


def create_rng_state(seed: Any, alg: Any) -> Tensor:
    """The state that an integer, or a vector of them, stands for."""
    size = 2 if random.as_algorithm(alg) is random.Algorithm.THREEFRY else _STATE_SIZE
    return convert_to_tensor(_seed_words(seed, size))


def _seed_words(seed: Any, size: int = _STATE_SIZE) -> Array:
    if isinstance(seed, int):
        return _as_words(seed >> 64 * place for place in range(size))
    given = np.array(seed.numpy() if isinstance(seed, Tensor) else seed, object)
    if given.ndim > 1 or any(isinstance(word, float) for word in given.flat):
        raise ValueError(f"A seed is an integer or a vector of them, not {seed!r}.")
    words = list(given.flat)[:size]
    # Zeros go in front, so that a short seed sets the key rather than the counter.
    return _as_words([0] * (size - len(words)) + words)


class Generator(AutoTrackable):
    """Draws random numbers. Its state is two words of a Philox counter, and a key."""

    def __init__(
        self, copy_from: Generator | None = None, state: Any = None, alg: Any = None
    ) -> None:
        if copy_from is not None:
            if state is not None or alg is not None:
                raise ValueError("A copy of a generator takes neither `state` nor `alg`.")
            state, alg = convert_to_tensor(copy_from.state), copy_from.algorithm
        if state is None or alg is None:
            raise ValueError("A generator needs `state` and `alg`. See Generator.from_seed.")
        random.require_philox(alg)
        if not isinstance(state, Variable):
            state = Variable(_as_state(state), trainable=False, name="StateVar")
        state.shape.assert_is_compatible_with([_STATE_SIZE])
        self._state_var = state

    @classmethod
    def from_state(cls, state: Any, alg: Any) -> Generator:
        """A generator that starts from `state`."""
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Any, alg: Any = None) -> Generator:
        """A generator whose draws depend only on `seed`."""
        alg = PHILOX if alg is None else alg
        return cls(state=_seed_words(seed), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        """A generator seeded by the operating system."""
        return cls.from_seed(int.from_bytes(os.urandom(8 * _STATE_SIZE), "little"), alg)

    @classmethod
    def from_key_counter(cls, key: Any, counter: Any, alg: Any) -> Generator:
        """A generator that starts from a scalar key and a counter of two words."""
        return cls(state=_joined(key, counter), alg=alg)

    @property
    def state(self) -> Variable:
        return self._state_var

    @property
    def algorithm(self) -> int:
        return PHILOX

    @property
    def key(self) -> Tensor:
        return self._state_var[-1]

    def reset(self, state: Any) -> None:
        """Go on from `state`."""
        self._state_var.assign(_as_state(state))

    def reset_from_seed(self, seed: Any) -> None:
        """Start again as `from_seed(seed)` does."""
        self.reset(create_rng_state(seed, PHILOX))

    def reset_from_key_counter(self, key: Any, counter: Any) -> None:
        """Start again as `from_key_counter` does."""
        self.reset(_joined(key, counter))

    def skip(self, delta: Any) -> Tensor:
        """Move on as a draw of `delta` elements would, and return the state from before."""
        delta = cast(delta, dtypes.uint64)
        return keyed_random.RngReadAndSkip(self._state_var.handle, PHILOX, delta)

    def _key_for(self, shape: Tensor) -> tuple[Any, ...]:
        state = cast(self.skip(reduce_prod(shape)), dtypes.uint64)
        return state[2:], state[:2], PHILOX

    def _floats(self, op: Any, shape: Any, dtype: Any) -> Tensor:
        shape, dtype = random.as_shape(shape), random.float_type(dtype)
        return op(shape, *self._key_for(shape), dtype=dtype)

    def normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normally distributed numbers."""
        draws = self._floats(keyed_random.StatelessRandomNormalV2, shape, dtype)
        return random.placed(draws, mean, stddev, name or "stateful_normal")

    def truncated_normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normally distributed numbers, none more than two deviations from the mean."""
        draws = self._floats(keyed_random.StatelessTruncatedNormalV2, shape, dtype)
        return random.placed(draws, mean, stddev, name or "truncated_normal")

    def uniform(
        self,
        shape: Any,
        minval: Any = 0,
        maxval: Any = None,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Numbers in [minval, maxval). Integers may have `None` for both, to take any value."""
        dtype, name = random.keyed_uniform_type(dtype, minval, maxval), name or "stateful_uniform"
        if dtype.is_integer:
            shape = random.as_shape(shape)
            return random.keyed_integers(shape, self._key_for(shape), minval, maxval, dtype, name)
        draws = self._floats(keyed_random.StatelessRandomUniformV2, shape, dtype)
        return random.between(draws, minval, maxval, name)

    def uniform_full_int(
        self, shape: Any, dtype: Any = dtypes.uint64, name: str | None = None
    ) -> Tensor:
        """Integers from the whole range of `dtype`."""
        if not dtypes.as_dtype(dtype).is_integer:
            raise TypeError(f"uniform_full_int draws integers, not {dtype!r}.")
        return self.uniform(shape, None, None, dtype, name)

    def binomial(
        self,
        shape: Any,
        counts: Any,
        probs: Any,
        dtype: Any = dtypes.int32,
        name: str | None = None,
    ) -> Tensor:
        """How many of `counts` trials succeed. `shape` ends with that of the parameters."""
        handle, shape = self._state_var.handle, random.as_shape(shape)
        return distributions.StatefulRandomBinomial(
            handle, PHILOX, shape, counts, probs, dtype=dtype, name=name
        )

    def make_seeds(self, count: Any = 1) -> Tensor:
        """Seeds for the stateless functions, one in each of `count` columns."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return stack([keys, zeros_like(keys)])

    def split(self, count: int = 1) -> list[Generator]:
        """`count` new generators, independent of this one and of each other."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return [self.from_key_counter(keys[index], [0, 0], PHILOX) for index in range(count)]


def _as_state(words: Any) -> Tensor:
    if not contains_tensor(words):
        words = _as_words(np.array(words, object).flat).reshape(np.shape(words))
    return convert_to_tensor(words, dtypes.int64)


def _joined(key: Any, counter: Any) -> Tensor:
    key, counter = _as_state(key), _as_state(counter)
    key.shape.assert_is_compatible_with([])
    counter.shape.assert_is_compatible_with([_STATE_SIZE - 1])
    return ConcatV2([counter, key[None]], 0)


_global_generator: Generator | None = None


def get_global_generator() -> Generator:
    """The generator that all code may share. `tf.random.set_seed` does not affect it."""
    global _global_generator
    if _global_generator is None:
        with init_scope():
            _global_generator = Generator.from_non_deterministic_state()
    return _global_generator


def set_global_generator(generator: Generator) -> None:
    """Replace the shared generator. Functions that are traced already keep the old one."""
    global _global_generator
    _global_generator = generator
