"""Ops that keep a shape, and move or blank elements by their positions."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, Taxis, Tlen
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.creation import ZerosLike, zeros_array
from plait._src.ops.gathering import GatherV2, checked_indices
from plait._src.ops.logic import SelectV2
from plait._src.ops.operands import agreed_shape, folded, require_flat
from plait._src.ops.primitives import Iota, permute, positions, regroup, size_tensor
from plait._src.shapes.requirements import (
    ShapeError,
    normalize_axis,
    require_at_most,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape, maximum, product

Tshift: TypeAlias = Array
Tindex: TypeAlias = Array

_PLAIN = ANY - {dtypes.resource, dtypes.variant}


def roll_shape(input: Fact, shift: Fact, axis: Fact) -> Shape:
    require_flat(shift, "`shift`")
    require_flat(axis, "`axis`")
    agreed_shape([shift.shape, axis.shape], "`shift` and `axis`")
    if input.shape == ():
        raise ShapeError("needs a rank of at least 1")
    if input.shape is not None:
        for each in axis.integers() or ():
            normalize_axis(each, len(input.shape))
    return input.shape


@op(T=_PLAIN, Tshift=INDICES, Taxis=INDICES, shape=roll_shape, carries_values=True)
def Roll(input: T, shift: Tshift, axis: Taxis) -> T:
    """`input`, moved so many places along each axis. What leaves one end enters at the other."""
    return np.roll(input, shift.ravel().tolist(), axis.ravel().tolist())


@Roll.gradient
def roll_gradient(dy: Tensor, input: Tensor, shift: Tensor, axis: Tensor) -> Tensor:
    return Roll(dy, -shift, folded(axis))


@Roll.expansion
def expand_roll(input: Tensor, shift: Tensor, axis: Tensor) -> Any:
    shifts, axes = fact_of(shift).sizes(), fact_of(axis).integers()
    if shifts is None or axes is None:
        return NotImplemented
    for count, along in zip(shifts, axes, strict=True):
        size = sizes_of(input)[along]
        period = maximum(size, 1)
        sources = Iota(size=size, dtype=dtypes.int64) - size_tensor(count % period)
        input = GatherV2(input, SelectV2(sources < 0, sources + size_tensor(size), sources), along)
    return input


def reversed_shape(input: Fact, seq_lengths: Fact, *, seq_dim: int, batch_dim: int) -> Shape:
    (count,) = require_rank(seq_lengths.shape, 1, "`seq_lengths`")
    if min(seq_dim, batch_dim) < 0 or seq_dim == batch_dim:
        raise ShapeError(f"needs two axes that are not negative, not {seq_dim} and {batch_dim}")
    if input.shape is None:
        return None
    normalize_axis(max(seq_dim, batch_dim), len(input.shape))
    batch = require_equal(input.shape[batch_dim], count, "has {} sequences for {} lengths")
    return (*input.shape[:batch_dim], batch, *input.shape[batch_dim + 1 :])


@op(T=_PLAIN, Tlen=INDICES, shape=reversed_shape)
def ReverseSequence(input: T, seq_lengths: Tlen, *, seq_dim: int, batch_dim: int = 0) -> T:
    """Each sequence of a batch with its first so many steps reversed."""
    steps, lengths = np.arange(input.shape[seq_dim]), seq_lengths[:, None]
    if ((lengths < 0) | (lengths > steps.size)).any():
        raise errors.invalid_argument(f"A length in {seq_lengths} is not in [0, {steps.size}].")
    sources = np.where(steps < lengths, lengths - 1 - steps, steps)
    batch = np.moveaxis(input, (batch_dim, seq_dim), (0, 1))
    return np.moveaxis(batch[np.arange(len(batch))[:, None], sources], (0, 1), (batch_dim, seq_dim))


@ReverseSequence.gradient
def reverse_sequence_gradient(
    dy: Tensor, input: Tensor, seq_lengths: Tensor, *, seq_dim: int, batch_dim: int
) -> Tensor:
    return ReverseSequence(dy, seq_lengths, seq_dim=seq_dim, batch_dim=batch_dim)


@ReverseSequence.expansion
def expand_reverse_sequence(
    input: Tensor, seq_lengths: Tensor, *, seq_dim: int, batch_dim: int
) -> Any:
    shape = sizes_of(input)
    axes = [axis % len(shape) for axis in (batch_dim, seq_dim)]
    order = sorted(axes) + [axis for axis in range(len(shape)) if axis not in axes]
    grid = [shape[axis] for axis in order[:2]]
    along = int(axes[1] > axes[0])
    lengths = checked_indices(seq_lengths, grid[along] + 1)
    lengths = regroup(lengths, [grid[0], 1] if along else [1, grid[1]])
    places = [positions(grid, axis, dtypes.int64) for axis in (0, 1)]
    places[along] = SelectV2(places[along] < lengths, lengths - 1 - places[along], places[along])
    rows = regroup(permute(input, order), [product(grid), *(shape[axis] for axis in order[2:])])
    moved = GatherV2(rows, places[0] * size_tensor(grid[1]) + places[1], 0)
    return permute(moved, [order.index(axis) for axis in range(len(shape))])


def band_shape(input: Fact, num_lower: Fact, num_upper: Fact) -> Shape:
    shape = input.shape
    if shape is not None and len(shape) < 2:
        raise ShapeError("needs a rank of at least 2")
    for axis, what, count in ((-2, "`num_lower`", num_lower), (-1, "`num_upper`", num_upper)):
        require_rank(count.shape, 0, what)
        if shape is not None and count.value is not None:
            message = f"got {{}} for {what}, of an axis of size {{}}"
            require_at_most(count.value.item(), shape[axis], message)
    return shape


@op(T=_PLAIN, Tindex=INDICES, shape=band_shape)
def MatrixBandPart(input: T, num_lower: Tindex, num_upper: Tindex) -> T:
    """Matrices with so many diagonals kept below and above the main one. Negative keeps all."""
    depth = np.arange(input.shape[-2])[:, None] - np.arange(input.shape[-1])
    kept = ((num_lower < 0) | (depth <= num_lower)) & ((num_upper < 0) | (-depth <= num_upper))
    return np.where(kept, input, zeros_array((), input.dtype))


@MatrixBandPart.gradient
def band_gradient(dy: Tensor, input: Tensor, num_lower: Tensor, num_upper: Tensor) -> Tensor:
    return MatrixBandPart(dy, folded(num_lower), folded(num_upper))


@MatrixBandPart.expansion
def expand_band(input: Tensor, num_lower: Tensor, num_upper: Tensor) -> Tensor:
    shape = sizes_of(input)[-2:]
    depth = positions(shape, 0, num_lower.dtype) - positions(shape, 1, num_lower.dtype)
    kept = ((num_lower < 0) | (depth <= num_lower)) & ((num_upper < 0) | (-depth <= num_upper))
    return SelectV2(kept, input, ZerosLike(input))
