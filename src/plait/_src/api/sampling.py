"""Shuffles, categorical, gamma and Poisson draws, and deriving seeds from seeds."""

from __future__ import annotations

import functools
from typing import Any

from plait._src.api.arrays import stack
from plait._src.api.random import as_shape, key_of, require_philox, seeds, stateless_uniform
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor
from plait._src.ops import distributions, sampling, spreading
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.creation import ZerosLike
from plait._src.ops.joining import ConcatV2
from plait._src.ops.keyed_random import StatelessShuffle

_FIRST_KEY_WORD = 498247692
_SMALLEST_NORMAL = {dtypes.float16: 2.0**-14, dtypes.float64: 2.0**-1022}


def shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows of `value` in a random order."""
    return sampling.RandomShuffle(value, name=name, **seeds(seed))


def stateless_shuffle(
    value: Any, seed: Any, alg: Any = "auto_select", name: str | None = None
) -> Tensor:
    """A `shuffle` that depends only on `seed`, a pair of integers."""
    require_philox(alg)
    return StatelessShuffle(value, *key_of(seed), name=name)


def _class_type(dtype: Any) -> DType:
    dtype = dtypes.int64 if dtype is None else dtypes.as_dtype(dtype)
    if dtype not in dtypes.INDICES:
        raise ValueError(f"Classes are int32 or int64, not {dtype.name}.")
    return dtype


def categorical(
    logits: Any,
    num_samples: Any,
    dtype: Any = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`num_samples` classes for each row of `logits`, which are unnormalized log-probabilities."""
    dtype = _class_type(dtype)
    return sampling.Multinomial(logits, num_samples, output_dtype=dtype, name=name, **seeds(seed))


def multinomial(
    logits: Any,
    num_samples: Any,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: Any = None,
) -> Tensor:
    """Version 1's name for `categorical`."""
    return categorical(logits, num_samples, output_dtype, seed, name)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """`categorical` draws that depend only on `seed`, a pair of integers."""
    dtype = _class_type(dtype)
    return sampling.StatelessMultinomial(logits, num_samples, seed, output_dtype=dtype, name=name)


def gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` draws from each gamma distribution, of concentration `alpha` and rate `beta`."""
    draw = functools.partial(sampling.RandomGamma, as_shape(shape), **seeds(seed))
    return _scaled_gamma(draw, alpha, beta, dtype, name)


def _scaled_gamma(draw: Any, alpha: Any, beta: Any, dtype: Any, name: str | None) -> Tensor:
    alpha, beta = (convert_to_tensor(x, dtype) for x in (alpha, 1 if beta is None else beta))
    draws = draw(alpha + ZerosLike(beta))
    return Maximum(_SMALLEST_NORMAL.get(alpha.dtype, 2.0**-126), draws / beta, name=name)


def stateless_gamma(
    shape: Any,
    seed: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """`gamma` draws that depend only on `seed`. Here `shape` ends with that of the parameters."""
    draw = functools.partial(distributions.StatelessRandomGammaV3, as_shape(shape), *key_of(seed))
    return _scaled_gamma(draw, alpha, beta, dtype, name)


def stateless_poisson(
    shape: Any, seed: Any, lam: Any, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """`poisson` draws that depend only on `seed`. Here `shape` ends with that of `lam`."""
    return distributions.StatelessRandomPoisson(as_shape(shape), seed, lam, dtype=dtype, name=name)


def stateless_binomial(
    shape: Any,
    seed: Any,
    counts: Any,
    probs: Any,
    output_dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many of `counts` trials succeed. `shape` ends with that of the parameters."""
    probs = convert_to_tensor(probs, dtype_hint=dtypes.float32)
    counts = convert_to_tensor(counts, dtype_hint=probs.dtype)
    return distributions.StatelessRandomBinomial(
        as_shape(shape), seed, counts, probs, dtype=output_dtype, name=name
    )


def stateless_parameterized_truncated_normal(
    shape: Any,
    seed: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    name: str | None = None,
) -> Tensor:
    """Normal draws between bounds. `shape` ends with that of the parameters."""
    return distributions.StatelessParameterizedTruncatedNormal(
        as_shape(shape), seed, means, stddevs, minvals, maxvals, name=name
    )


def index_shuffle(index: Any, seed: Any, max_index: Any) -> Tensor:
    """Where `index` goes in a permutation of [0, max_index] that depends only on `seed`."""
    seed = convert_to_tensor(seed)
    words = ConcatV2([ZerosLike(seed[..., :1]) + _FIRST_KEY_WORD, seed], -1)
    return spreading.RandomIndexShuffle(index, words, max_index)


def sobol_sample(
    dim: Any, num_results: Any, skip: Any = 0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """Points of Sobol's sequence, which fills the unit cube of `dim` axes evenly."""
    return spreading.SobolSample(dim, num_results, skip, dtype=dtype, name=name)


def poisson(
    shape: Any,
    lam: Any,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` draws from the Poisson distribution of each rate in `lam`."""
    return sampling.RandomPoissonV2(as_shape(shape), lam, dtype=dtype, name=name, **seeds(seed))


def random_poisson(
    lam: Any,
    shape: Any,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`poisson`, with version 1's order of arguments."""
    return poisson(shape, lam, dtype, seed, name)


def split(seed: Any, num: Any = 2, alg: Any = "auto_select") -> Tensor:
    """`num` new seeds, one in each row."""
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype, alg=alg)


def fold_in(seed: Any, data: Any, alg: Any = "auto_select") -> Tensor:
    """A new seed that depends on `seed` and on the integer `data`."""
    data = convert_to_tensor(data)
    return stack([stateless_uniform((), seed, None, None, data.dtype, alg=alg), data])
