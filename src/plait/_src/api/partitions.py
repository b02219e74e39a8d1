"""Reducing, parting and merging rows by id."""

from __future__ import annotations

from typing import Any

from plait._src.api.creation import along_axis
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import segments
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import cast_to
from plait._src.ops.creation import OnesLike
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.plumbing import Identity
from plait._src.ops.shaping import rank_operand
from plait._src.ops.stitching import DynamicStitch
from plait._src.ops.transcendental import Sqrt


def segment_sum(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The sums of the runs of rows that share an id. The ids must be in order."""
    return segments.SegmentSum(data, segment_ids, name=name)


def segment_mean(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The means of the runs of rows that share an id, and zero for an id with no rows."""
    return segments.SegmentMean(data, segment_ids, name=name)


def segment_prod(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The products of the runs of rows that share an id. The ids must be in order."""
    return segments.SegmentProd(data, segment_ids, name=name)


def segment_max(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The greatest of each run of rows that share an id, and zero for an id with no rows."""
    return segments.SegmentMax(data, segment_ids, name=name)


def segment_min(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The least of each run of rows that share an id, and zero for an id with no rows."""
    return segments.SegmentMin(data, segment_ids, name=name)


def unsorted_segment_prod(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The products of the entries that share an id. Negative ids are left out."""
    return segments.UnsortedSegmentProd(data, segment_ids, num_segments, name=name)


def unsorted_segment_max(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The greatest of the entries that share an id, or the type's lowest number if none do."""
    return segments.UnsortedSegmentMax(data, segment_ids, num_segments, name=name)


def unsorted_segment_min(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The least of the entries that share an id, or the type's highest number if none do."""
    return segments.UnsortedSegmentMin(data, segment_ids, num_segments, name=name)


def _sums_and_counts(data: Any, segment_ids: Any, count: Any) -> tuple[Tensor, Tensor]:
    data, ids = convert_to_tensor(data), convert_to_tensor(segment_ids)
    sums = UnsortedSegmentSum(data, ids, count)
    counts = cast_to(Maximum(UnsortedSegmentSum(OnesLike(ids), ids, count), 1), data.dtype)
    return sums, along_axis(counts, rank_operand(sums) - 1)


def unsorted_segment_mean(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The means of the entries that share an id, or zero if none do."""
    sums, counts = _sums_and_counts(data, segment_ids, num_segments)
    return Identity(sums / counts, name=name)


def unsorted_segment_sqrt_n(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The sums of the entries that share an id, over the square root of their number."""
    sums, counts = _sums_and_counts(data, segment_ids, num_segments)
    return Identity(sums / Sqrt(counts), name=name)


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """For each partition, the rows of `data` that `partitions` sends there, in order."""
    parts = segments.DynamicPartition(data, partitions, num_partitions=num_partitions, name=name)
    return list(parts)


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    """The rows of all of `data`, each at the place that its index gives. A later one wins."""
    return DynamicStitch(indices, data, name=name)
