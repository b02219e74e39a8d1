"""Padding rows of unequal lengths, which models of text do inside their graphs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import ANY, INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, Tshape
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import Range
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import Reshape, shape_vector
from plait._src.ops.stitching import BroadcastGradientArgs
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank
from plait._src.shapes.sizes import Shape, symbol

Tindex: TypeAlias = Array

_COUNT, _SPLITS, _IDS = "FIRST_DIM_SIZE", "ROW_SPLITS", "VALUE_ROWIDS"


def padded_shape(
    shape: Fact,
    values: Fact,
    default_value: Fact,
    row_partition_tensors: list[Fact],
    *,
    row_partition_types: Sequence[str],
) -> Shape:
    kinds = list(row_partition_types)
    levels = kinds[kinds[:1] == [_COUNT] :]
    if not levels or kinds[0] == _IDS or not set(levels) <= {_SPLITS, _IDS}:
        raise ShapeError(f"cannot partition rows by {kinds}")
    if len(kinds) != len(row_partition_tensors):
        raise ShapeError(f"has {len(row_partition_tensors)} partitions for {kinds}")
    for kind, partition in zip(kinds, row_partition_tensors, strict=True):
        require_rank(partition.shape, int(kind != _COUNT), f"its {kind}")
    if values.shape == ():
        raise ShapeError("needs values with a rank of at least 1")
    wanted = shape.integers()
    if len(shape.shape or ()) > 1 or (shape.shape == () and wanted and wanted[0] != -1):
        raise ShapeError("needs a vector of sizes, or -1")
    if wanted and min(wanted) < -1:
        raise ShapeError(f"cannot make the shape {list(wanted)}")
    if values.shape is None:
        return None
    if len(default_value.shape or ()) >= len(values.shape):
        raise ShapeError("needs a default of a lower rank than the values")
    rank = len(levels) + len(values.shape)
    if wanted is None:
        return tuple(symbol() for _ in range(rank))
    if shape.shape == ():
        wanted = (-1,) * rank
    if len(wanted) != rank:
        raise ShapeError(f"needs a shape of rank {rank}, not {list(wanted)}")
    inner = [None if size < 0 else size for size in wanted[len(levels) + 1 :]]
    require_pattern(values.shape[1:], tuple(inner), "each value")
    first = row_partition_tensors[0].shape
    rows = first[0] - 1 if first else symbol()
    natural = rows, *(symbol() for _ in levels), *values.shape[1:]
    return tuple(own if size < 0 else size for size, own in zip(wanted, natural, strict=True))


def _row_lengths(kind: str, partition: Array, rows: int) -> Array:
    if kind == _SPLITS:
        lengths = np.diff(partition)
        if len(partition) == rows + 1 and partition[0] == 0 and not (lengths < 0).any():
            return lengths
    elif not (np.diff(partition, prepend=0, append=rows - 1) < 0).any() or not partition.size:
        return np.bincount(partition, minlength=rows)
    raise errors.invalid_argument(f"The {kind} must rise from 0, and describe {rows} rows.")


@op(T=ANY, Tindex=INDICES, Tshape=INDICES, shape=padded_shape)
def RaggedTensorToTensor(
    shape: Tshape,
    values: T,
    default_value: T,
    row_partition_tensors: list[Tindex],
    *,
    row_partition_types: Sequence[str],
) -> T:
    """Nested rows of `values`, cut or padded to `shape`, in which -1 is the longest row's size."""
    levels = list(zip(row_partition_types, row_partition_tensors, strict=True))
    rows = levels.pop(0)[1].item() if levels[0][0] == _COUNT else len(levels[0][1]) - 1
    if rows < 0:
        raise errors.invalid_argument(f"There cannot be {rows} rows.")
    all_lengths, count = [], rows
    for kind, partition in levels:
        all_lengths.append(_row_lengths(kind, partition, count))
        count = int(all_lengths[-1].sum())
    natural = [rows, *(int(each.max(initial=0)) for each in all_lengths), *values.shape[1:]]
    wanted = shape.tolist() if shape.ndim else [-1] * len(natural)
    if count > len(values) or len(wanted) != len(natural):
        raise errors.invalid_argument(
            f"{count} values of shape {values.shape} do not make a tensor of shape {wanted}."
        )
    sizes = [own if size < 0 else size for size, own in zip(wanted, natural, strict=True)]
    if sizes[len(levels) + 1 :] != list(values.shape[1:]):
        raise errors.invalid_argument(f"Values of shape {values.shape} do not fit {wanted}.")
    try:
        result = np.full(sizes, np.broadcast_to(default_value, values.shape[1:]), values.dtype)
    except ValueError:
        message = f"A default of shape {default_value.shape} cannot pad the shape {sizes}."
        raise errors.invalid_argument(message) from None
    places = [np.arange(rows)]
    for lengths in all_lengths:
        starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        places = [*(np.repeat(axis, lengths) for axis in places), np.arange(len(starts)) - starts]
    fits = np.logical_and.reduce([axis < size for axis, size in zip(places, sizes, strict=False)])
    result[tuple(axis[fits] for axis in places)] = values[:count][fits]
    return result


@RaggedTensorToTensor.gradient
def padded_gradient(
    dy: Tensor,
    shape: Tensor,
    values: Tensor,
    default_value: Tensor,
    partitions: list[Tensor],
    *,
    row_partition_types: Sequence[str],
) -> tuple[Any, ...]:
    # Padding the values' numbers in the same way tells where each one went.
    count, rank = shape_vector(values)[0], 1 + sum(kind != _COUNT for kind in row_partition_types)
    sources = RaggedTensorToTensor(
        shape_vector(dy)[:rank],
        Range(0, count, 1),
        count,
        partitions,
        row_partition_types=row_partition_types,
    )
    sums, own = UnsortedSegmentSum(dy, sources, count + 1), shape_vector(default_value)
    axes = BroadcastGradientArgs(own, shape_vector(sums[-1]))[0]
    return None, sums[:-1], Reshape(Sum(sums[-1], axes), own)
