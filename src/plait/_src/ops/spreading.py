"""Evenly spread points, and permutations that are never held whole."""

from __future__ import annotations

import warnings

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T, Tseed
from plait._src.ops.keyed_random import FULL_INTEGERS
from plait._src.ops.operands import agreed_shape
from plait._src.ops.scipy_functions import scipy_module
from plait._src.shapes.requirements import ShapeError, require_rank, require_size
from plait._src.shapes.sizes import Shape, symbol

_SIMON_SEQUENCE = 0x7369F885192C0EF5


def points_shape(dim: Fact, num_results: Fact, skip: Fact, *, dtype: DType) -> Shape:
    if dtype not in (dtypes.float32, dtypes.float64):
        raise ShapeError(f"gives float32 or float64, not {dtype.name}")
    for count in (dim, num_results, skip):
        require_rank(count.shape, 0, "a count")
    sizes = num_results.sizes(), dim.sizes()
    return tuple(require_size(size[0]) if size else symbol() for size in sizes)


@op(shape=points_shape, dtype="dtype", differentiable=False)
def SobolSample(
    dim: Int32, num_results: Int32, skip: Int32, *, dtype: DType = dtypes.float32
) -> Array:
    """Points of Sobol's sequence, after the origin and `skip` more."""
    if dim < 1 or num_results < 1 or skip < 0 or int(num_results) + int(skip) >= 2**31 - 1:
        raise ValueError("needs positive sizes, and points numbered from 0 to below 2**31 - 1")
    sequence = scipy_module("stats.qmc", "sobol_sample").Sobol(int(dim), scramble=False, bits=32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        points = sequence.fast_forward(int(skip) + 1).random(int(num_results))
    return points.astype(dtypes.numpy_dtype(dtype))


def _permuted(index: int, key: list[int], largest: int, rounds: int) -> int:
    """The Simon cipher (Beaulieu et al., 2013), repeated until the result is in range."""
    if not 0 <= index <= largest:
        raise ValueError(f"needs an index in [0, {largest}], not {index}")
    width = max(((largest - 1).bit_length() + 1) // 2, 8)
    if index >> 2 * width:
        # TensorFlow's blocks have no room for a largest index that is a power of 4.
        return index
    mask = (1 << width) - 1

    def rotated(word: int, count: int) -> int:
        return (word << count | word >> width - count) & mask

    keys = [word & 0xFFFFFFFF & mask for word in key]
    for step in range(rounds - 3):
        mixed = keys[-3] ^ rotated(keys[-1], width - 3) ^ rotated(keys[-1], width - 4)
        keys.append((0xFFFFFFFC ^ (_SIMON_SEQUENCE >> step & 1) ^ mixed) & mask)
    high, low = index >> width, index & mask
    while True:
        for word in keys:
            high, low = low, high ^ (rotated(low, 1) & rotated(low, 8)) ^ rotated(low, 2) ^ word
        if (index := high << width | low) <= largest:
            return index


def places_shape(index: Fact, seed: Fact, max_index: Fact, *, rounds: int) -> Shape:
    if rounds < 4 or rounds % 2:
        raise ShapeError(f"needs an even number of rounds from 4 on, not {rounds}")
    seeds = None if seed.shape is None else seed.shape[:-1]
    batches = [shape for shape in (index.shape, seeds, max_index.shape) if shape != ()]
    if any(len(shape or ()) > 1 for shape in batches):
        raise ShapeError("needs one index, seed and `max_index`, or a vector of them")
    return agreed_shape(batches, "the vectors") if batches else ()


@op(T=FULL_INTEGERS, Tseed=FULL_INTEGERS, shape=places_shape, differentiable=False)
def RandomIndexShuffle(index: T, seed: Tseed, max_index: T, *, rounds: int = 4) -> T:
    """Where each index goes in the permutation of [0, max_index] that three words choose."""
    if seed.shape[-1:] != (3,):
        raise ValueError(f"needs seeds of three words, but their shape is {list(seed.shape)}")
    cases = np.broadcast(index, max_index, *np.moveaxis(seed, -1, 0))
    places = [_permuted(int(i), list(map(int, key)), int(n), rounds) for i, n, *key in cases]
    return np.array(places, index.dtype).reshape(cases.shape)
