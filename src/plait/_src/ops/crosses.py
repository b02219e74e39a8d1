"""Combining rows of features: every choice of one from each column, and operations on sets."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, String, T
from plait._src.ops.fingerprints import fingerprint64
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank
from plait._src.shapes.sizes import Shape, symbol

_FACTOR, _SHIFT = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)


def _mixed(words: Array) -> Array:
    return words ^ words >> _SHIFT


def _hashed(columns: list[Array], key: int, buckets: int) -> Array:
    state = np.full(len(columns[0]), key % 2**64, np.uint64)
    for words in columns:
        state = (state ^ _FACTOR ^ _mixed(words * _FACTOR) * _FACTOR) * _FACTOR
        state = _mixed(_mixed(state) * _FACTOR)
    return (state % np.uint64(buckets or 2**63 - 1)).astype(np.int64)


def crossed_shapes(
    rows: list[Fact], values: list[Fact], sizes: Fact, separator: Fact, *, num_buckets: int
) -> list[Shape]:
    if not rows or len(rows) != len(values) or num_buckets < 0:
        raise ShapeError("needs a column, rows for each, and no negative number of buckets")
    for places, column in zip(rows, values, strict=True):
        if column.dtype not in (dtypes.int64, dtypes.string):
            raise TypeError(f"Only int64 and strings can be crossed, not {column.dtype.name}.")
        require_pattern(column.shape, require_rank(places.shape, 1, "`rows`"), "a column's values")
    require_pattern(sizes.shape, (len(rows),), "`sizes`")
    require_rank(separator.shape, 0, "`separator`")
    count = symbol()
    return [(count, 2), (count,), (2,)]


@op(shape=crossed_shapes, dtype="out_type", differentiable=False, internal=True)
def CrossColumns(
    rows: list[Int64], values: list[Array], sizes: Int64, separator: String,
    *, out_type: DType = dtypes.string, num_buckets: int = 0, hash_key: int = 0,
) -> tuple[Int64, Array, Int64]:  # fmt: skip
    """Each row's choices of one value from every column, joined or hashed, as a sparse tensor.

    `rows` has the row of each value, and `sizes` each column's number of rows.
    """
    batch = int(sizes[0])
    if (sizes != batch).any():
        raise ValueError(f"needs columns of one batch size, but got {sizes.tolist()}")
    if any(((each < 0) | (each >= batch)).any() or (np.diff(each) < 0).any() for each in rows):
        raise ValueError(f"needs each column's rows in order, and in [0, {batch})")
    counts = np.stack([np.bincount(each, minlength=batch) for each in rows])
    totals = counts.prod(0)
    owners = np.repeat(np.arange(batch), totals)
    places = rest = np.arange(len(owners)) - (totals.cumsum() - totals)[owners]
    columns: list[Array] = []
    for count, column in zip(counts[::-1], values[::-1], strict=True):
        rest, choice = np.divmod(rest, count[owners])
        if out_type is not dtypes.string:
            is_text = column.dtype == object
            column = np.array(list(map(fingerprint64, column)) if is_text else column, np.uint64)
        elif column.dtype != object:
            column = np.array([b"%d" % number for number in column.tolist()], object)
        columns.insert(0, column[(count.cumsum() - count)[owners] + choice])
    if out_type is dtypes.string:
        crossed = np.array(list(map(separator.item().join, zip(*columns, strict=True))), object)
    else:
        crossed = _hashed(columns, hash_key, num_buckets)
    shape = np.array([batch, totals.max(initial=0)], np.int64)
    return np.stack([owners, places], 1), crossed, shape


_SET_OPERATIONS: dict[str, Any] = {
    "a-b": operator.sub,
    "b-a": lambda a, b: b - a,
    "intersection": operator.and_,
    "union": operator.or_,
}
_MEMBERS = frozenset(
    map(dtypes.as_dtype, ("int8", "int16", "int32", "int64", "uint8", "uint16", "string"))
)


def set_shapes(set1: Fact, set2: Fact, *, set_operation: str) -> list[Shape]:
    if set_operation.lower() not in _SET_OPERATIONS:
        raise ShapeError(f"has no operation {set_operation!r}")
    count, known = symbol(), set2.shape if set1.shape is None else set1.shape
    if known is None:
        rank = symbol()
        return [(count, rank), (count,), (rank,)]
    if len(known) < 2:
        raise ShapeError("needs sets of rank 2 or more")
    require_pattern(set2.shape, (*known[:-1], None), "`set2`")
    return [(count, len(known)), (count,), (len(known),)]


@op(T=_MEMBERS, shape=set_shapes, differentiable=False)
def DenseToDenseSetOperation(
    set1: T, set2: T, *, set_operation: str, validate_indices: bool = True
) -> tuple[Int64, T, Int64]:
    """A difference, intersection or union along the last axis, as a sorted sparse tensor."""
    combine, indices, values = _SET_OPERATIONS[set_operation.lower()], [], []
    for group in np.ndindex(set1.shape[:-1]):
        members = sorted(combine(set(set1[group].tolist()), set(set2[group].tolist())))
        indices += [(*group, place) for place in range(len(members))]
        values += members
    places = np.array(indices, np.int64).reshape(-1, set1.ndim)
    shape = np.array([*set1.shape[:-1], places[:, -1].max(initial=-1) + 1], np.int64)
    return places, np.array(values, set1.dtype), shape
