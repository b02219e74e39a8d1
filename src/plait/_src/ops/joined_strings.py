"""Joining strings with their neighbours, or with those that share an id."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import String, Tindices, Tnumsegments
from plait._src.ops.gathering import check_indices, segment_sum_shape
from plait._src.ops.summaries import to_bytes
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape, symbol

Tsplits: TypeAlias = Array


def split_rows(values: Array, splits: Array) -> list[list[Any]]:
    """The runs of `values` between neighbours in `splits`."""
    bounds = splits.tolist()
    if not bounds or bounds[0] or bounds[-1] != len(values) or bounds != sorted(bounds):
        raise errors.invalid_argument(f"The splits must rise from 0 to {len(values)}.")
    return [values[start:stop].tolist() for start, stop in itertools.pairwise(bounds)]


def row_splits(rows: Sequence[Sequence[Any]], dtype: Any) -> Array:
    return np.array([0, *itertools.accumulate(map(len, rows))], dtype)


def ngrams_shapes(data: Fact, data_splits: Fact, *, ngram_widths: Sequence[int]) -> list[Shape]:
    require_rank(data.shape, 1, "`data`")
    if min(ngram_widths, default=1) < 1:
        raise ShapeError(f"needs positive widths, not {list(ngram_widths)}")
    return [(symbol(),), require_rank(data_splits.shape, 1, "`data_splits`")]


@op(Tsplits=INDICES, shape=ngrams_shapes, differentiable=False)
def StringNGrams(
    data: String,
    data_splits: Tsplits,
    *,
    separator: str,
    ngram_widths: Sequence[int],
    left_pad: str,
    right_pad: str,
    pad_width: int,
    preserve_short_sequences: bool,
) -> tuple[String, Tsplits]:
    """The n-grams of each row, and where each row's start. A `pad_width` of -1 is the most."""
    if not data.size and not data_splits.size:
        return data, data_splits
    join = to_bytes(separator).join

    def padded(row: list[bytes], count: int) -> list[bytes]:
        return [to_bytes(left_pad)] * count + row + [to_bytes(right_pad)] * count

    def ngrams(row: list[bytes]) -> list[bytes]:
        found: list[bytes] = []
        for width in ngram_widths:
            tokens = padded(row, pad_width if 0 <= pad_width < width else width - 1)
            found += (
                map(join, zip(*(tokens[at:] for at in range(width)), strict=False))
                if width <= len(tokens)
                else ()
            )
        if preserve_short_sequences and row and not found:
            return [join(padded(row, pad_width))]
        return found

    # TensorFlow pads nothing when there are no tokens at all.
    rows = [ngrams(row) if data.size else [] for row in split_rows(data, data_splits)]
    return np.fromiter(itertools.chain(*rows), object), row_splits(rows, data_splits.dtype)


@op(Tindices=INDICES, Tnumsegments=INDICES, shape=segment_sum_shape, differentiable=False)
def UnsortedSegmentJoin(
    inputs: String, segment_ids: Tindices, num_segments: Tnumsegments, *, separator: str = ""
) -> String:
    """The strings that share an id, joined in order."""
    if not segment_ids.ndim:
        raise errors.invalid_argument("`segment_ids` cannot be a scalar.")
    check_indices(segment_ids, count := num_segments.item())
    rows = inputs.reshape(segment_ids.size, *inputs.shape[segment_ids.ndim :])
    result = np.full((count, *rows.shape[1:]), b"", object)
    between = np.array(to_bytes(separator), object)
    for row, segment in enumerate(segment_ids.ravel().tolist()):
        own = result[segment : segment + 1]
        # TensorFlow puts no separator after what is still empty.
        own[...] = np.where(own.astype(bool), own + between, own) + rows[row : row + 1]
    return result
