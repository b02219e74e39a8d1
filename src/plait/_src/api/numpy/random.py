"""`tf.experimental.numpy.random`, which draws from the streams of `tf.random`."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import arrays, random as draws, sampling
from plait._src.api.numpy.axes import as_shape
from plait._src.api.numpy.promotion import asarray, named_dtype
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor


def _shape(size: Any) -> Tensor:
    return as_shape(() if size is None else size)


def seed(s: Any) -> None:
    """Set the global seed."""
    try:
        number = int(s)
    except TypeError:
        raise ValueError(f"A seed must be an integer, not {s!r}.") from None
    draws.set_seed(number)


def standard_normal(size: Any = None) -> Tensor:
    """Draws from the normal distribution with mean 0 and deviation 1."""
    return draws.normal(_shape(size), dtype=dtypes.float64)


def randn(*args: Any) -> Tensor:
    """`standard_normal`, with the sizes as arguments."""
    return standard_normal(args)


def uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Tensor:
    """Draws from [low, high), by default in the shape of the bounds."""
    low, high = asarray(low, float), asarray(high, float)
    if size is None:
        size = arrays.broadcast_dynamic_shape(arrays.shape(low), arrays.shape(high))
    return draws.uniform(_shape(size), low, high, dtypes.float64)


def random(size: Any = None) -> Tensor:
    """Draws from [0, 1)."""
    return uniform(size=size)


def rand(*size: Any) -> Tensor:
    """`random`, with the sizes as arguments."""
    return uniform(size=size)


def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64) -> Tensor:
    """Integers from [low, high). One bound alone is the upper."""
    dtype = named_dtype(dtype)
    if dtype not in dtypes.INDICES:
        raise ValueError(f"`dtype` must be int32 or int64, not {dtype.name}.")
    low, high = (0, low) if high is None else (low, high)
    return draws.uniform(_shape(size), asarray(low, dtype), asarray(high, dtype), dtype)


def poisson(lam: Any = 1.0, size: Any = None) -> Tensor:
    """`size` draws from the Poisson distribution of each rate in `lam`."""
    return sampling.poisson(_shape(size), lam, dtypes.int64)
