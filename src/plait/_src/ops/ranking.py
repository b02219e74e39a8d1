"""Ranking on NumPy arrays. Its stable sort is ten times slower than its vector one."""

from __future__ import annotations

import numpy as np

from plait._src.core.facts import Array

_SHORT_ROW = 32
_PLACE_BITS = 32


def greatest_places(x: Array, count: int) -> Array:
    """Where the greatest of each row are, greatest first. Ties keep order, and NaN is greatest."""
    length = x.shape[-1]
    if _SHORT_ROW < length <= 1 << _PLACE_BITS and x.dtype in (np.float32, np.int32):
        # With its place in the low half, no key is equal to another.
        keys = (~_in_order(x)).astype(np.int64) << _PLACE_BITS | np.arange(length)
        if 2 * count < length:
            keys.partition(count)
            keys = keys[..., :count]
        keys.sort()
        return keys[..., :count] & (1 << _PLACE_BITS) - 1
    if length > _SHORT_ROW and x.dtype in (np.float64, np.int64):
        order = np.argsort(x)[..., ::-1]
        ranked = np.take_along_axis(x, order[..., : count + 1], -1)
        if (ranked[..., 1:] < ranked[..., :-1]).all():
            return np.ascontiguousarray(order[..., :count])
    return length - 1 - np.argsort(x[..., ::-1], axis=-1, kind="stable")[..., ::-1][..., :count]


def _in_order(x: Array) -> Array:
    """Integers in the same order. Zeros are equal, and so are NaNs."""
    if x.dtype == np.int32:
        return x
    bits, most = x.view(np.int32), np.iinfo(np.int32).max
    signs = bits >> 31
    ranks = (bits & most ^ signs) - signs
    ranks[np.isnan(x)] = most
    return ranks
