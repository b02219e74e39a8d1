"""The functions of `tf.math` that work on indices."""

from __future__ import annotations

from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.rearranging import InvertPermutation

__all__ = ["invert_permutation", "unsorted_segment_sum"]


def unsorted_segment_sum(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The sums of the entries of `data` that share an id. Negative ids are left out."""
    return UnsortedSegmentSum(data, segment_ids, num_segments, name=name)


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    """The permutation that undoes `x`."""
    return InvertPermutation(x, name=name)
