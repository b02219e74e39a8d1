"""`HistogramProto`s, with TensorFlow's buckets: each is a tenth wider than the one before."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np

from plait._src.core.facts import Array

_LARGEST = sys.float_info.max


@functools.cache
def _limits() -> Array:
    positive = [1e-12]
    while (limit := positive[-1] * 1.1) < 1e20:
        positive.append(limit)
    positive.append(_LARGEST)
    return np.array([*(-limit for limit in reversed(positive)), 0, *positive])


def write_histogram(proto: Any, values: Array) -> None:
    """`values` are finite. A run of empty buckets is written as one."""
    # NumPy sorts several times faster than it finds a bucket for each value.
    wide = values if values.dtype == np.float32 else values.astype(np.float64)
    ordered, limits = np.sort(wide, axis=None).astype(np.float64, copy=False), _limits()
    below = np.searchsorted(ordered, limits)
    below[-1] = ordered.size
    counts = np.diff(below, prepend=0)
    kept = (counts > 0) | np.append(counts[1:] > 0, True)
    proto.min, proto.max = ordered[[0, -1]].tolist() if ordered.size else (_LARGEST, -_LARGEST)
    proto.num, proto.sum = ordered.size, float(ordered.sum())
    proto.sum_squares = float(np.einsum("i,i", ordered, ordered))
    proto.bucket_limit.extend(limits[kept].tolist())
    proto.bucket.extend(counts[kept].tolist())
