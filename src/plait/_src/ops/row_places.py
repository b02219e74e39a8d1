"""Rows of uneven length, as a sparse matrix."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plait._src.core.facts import Array


def left_aligned(lengths: Sequence[int]) -> tuple[Array, Array]:
    """The indices and the dense shape of rows that start in the first column."""
    places = np.zeros((count := sum(lengths), 2), np.int64)
    if len(lengths) == 1:
        places[:, 1] = np.arange(count)
    else:
        sizes = np.array(lengths, np.int64)
        places[:, 0] = np.arange(len(sizes)).repeat(sizes)
        places[:, 1] = np.arange(count) - (sizes.cumsum() - sizes).repeat(sizes)
    return places, np.array([len(lengths), max(lengths, default=0)], np.int64)
