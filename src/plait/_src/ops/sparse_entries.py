"""Arithmetic on the entries of sparse tensors, in which what is left out takes no part."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import FLOATS, INDICES, NUMBERS, REALS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, Int64, T, Tidx
from plait._src.core.tensor import Tensor
from plait._src.ops.casting import conjugate
from plait._src.ops.creation import Range
from plait._src.ops.division import truncated_quotient
from plait._src.ops.gathering import GatherV2
from plait._src.ops.operands import scalar_size
from plait._src.ops.scattering import GatherNd, ScatterNd
from plait._src.ops.shaping import Shape as ShapeOf, Size as SizeOf
from plait._src.ops.sparse import (
    SparseReduceSum,
    _collapsed,
    _offsets,
    out_of_order,
    reduced_shape,
    require_inside,
    require_sparse,
)
from plait._src.shapes.requirements import ShapeError, require_at_most, require_equal
from plait._src.shapes.sizes import Shape, symbol

_COUNTS = INDICES | {dtypes.float32, dtypes.float64}


def entries_shape(indices: Fact, values: Fact, shape: Fact, *_: Fact) -> Shape:
    return require_sparse(indices, values, shape)[:1]


def _partners(indices: Array, shape: Array, dense: Array) -> Array:
    """The element of `dense` that meets each entry. Only the dense side is broadcast."""
    own, sizes = dense.shape, shape.tolist()
    pairs = zip(own[::-1], sizes[::-1], strict=False)
    if not sizes or len(own) > len(sizes) or any(size not in (1, full) for size, full in pairs):
        raise ShapeError(f"cannot broadcast the shape {list(own)} to the sparse shape {sizes}")
    require_inside(indices, shape)
    if not own:
        return dense
    return dense[tuple((indices[:, len(sizes) - len(own) :] % own).T)]


@op(T=NUMBERS, shape=entries_shape)
def SparseDenseCwiseAdd(sp_indices: Int64, sp_values: T, sp_shape: Int64, dense: T) -> T:
    """Each entry plus the element of `dense` at its index."""
    return sp_values + _partners(sp_indices, sp_shape, dense)


@op(T=NUMBERS, shape=entries_shape)
def SparseDenseCwiseMul(sp_indices: Int64, sp_values: T, sp_shape: Int64, dense: T) -> T:
    """Each entry times the element of `dense` at its index."""
    return sp_values * _partners(sp_indices, sp_shape, dense)


@op(T=NUMBERS, shape=entries_shape)
def SparseDenseCwiseDiv(sp_indices: Int64, sp_values: T, sp_shape: Int64, dense: T) -> T:
    """Each entry over the element of `dense` at its index. Integers round toward zero."""
    divisors = _partners(sp_indices, sp_shape, dense)
    if sp_values.size and not divisors.all():
        raise errors.invalid_argument("The entries of a sparse tensor cannot be divided by zero.")
    is_integer = sp_values.dtype.kind in "iu"
    return truncated_quotient(sp_values, divisors) if is_integer else sp_values / divisors


def _gathered_back(slopes: Tensor, indices: Tensor, dense: Tensor) -> Tensor:
    """The sums of `slopes` over the entries that each element of `dense` meets."""
    # A leading axis of one gives a scalar an index too.
    padded = ShapeOf(dense[None], out_type=dtypes.int64)
    columns = GatherV2(indices, _last_columns(indices, SizeOf(padded)), 1)
    return ScatterNd(columns % padded, slopes, padded)[0]


def _last_columns(indices: Tensor, count: Tensor) -> Tensor:
    rank = ShapeOf(indices)[1]
    return Range(rank - count, rank, 1) % rank


@SparseDenseCwiseAdd.gradient
def added_gradient(dy: Tensor, indices: Tensor, _: Tensor, shape: Tensor, dense: Tensor) -> Any:
    return None, dy, None, _gathered_back(dy, indices, dense)


@SparseDenseCwiseMul.gradient
def scaled_gradient(
    dy: Tensor, indices: Tensor, values: Tensor, shape: Tensor, dense: Tensor
) -> Any:
    slopes = SparseDenseCwiseMul(indices, dy, shape, conjugate(dense))
    return None, slopes, None, _gathered_back(dy * conjugate(values), indices, dense)


@SparseDenseCwiseDiv.gradient
def divided_gradient(
    dy: Tensor, indices: Tensor, _: Tensor, shape: Tensor, dense: Tensor, *, result: Tensor
) -> Any:
    slopes = SparseDenseCwiseDiv(indices, dy, shape, conjugate(dense))
    return None, slopes, None, _gathered_back(-slopes * conjugate(result), indices, dense)


def _greatest(groups: Array, values: Array, count: int) -> Array:
    """The greatest value of each group, and 0 for one that has none."""
    greatest = np.zeros(count, values.dtype)
    greatest[groups] = values
    np.maximum.at(greatest, groups, values)
    return greatest


@op(T=REALS, shape=reduced_shape)
def SparseReduceMax(
    input_indices: Int64, input_values: T, input_shape: Int64, reduction_axes: Int32,
    *, keep_dims: bool = False,
) -> T:  # fmt: skip
    """The greatest entries along some axes, as a dense tensor with 0 where there are none."""
    indices, shape = _collapsed(input_indices, input_shape, reduction_axes, keep_dims)
    count = math.prod(shape.tolist())
    return _greatest(_offsets(indices, shape), input_values, count).reshape(shape)


def rows_shape(indices: Fact, values: Fact, shape: Fact) -> Shape:
    count, rank = require_sparse(indices, values, shape)
    require_at_most(2, rank, "needs a rank of at least {}, not {}")
    return (count,)


@op(T=FLOATS - {dtypes.bfloat16}, shape=rows_shape)
def SparseSoftmax(sp_indices: Int64, sp_values: T, sp_shape: Int64) -> T:
    """The softmax of each row's entries, in row-major order."""
    require_inside(sp_indices, sp_shape)
    order = np.lexsort(sp_indices.T[::-1])
    distinct, rows = np.unique(sp_indices[order, :-1], axis=0, return_inverse=True)
    rows, values = rows.ravel(), sp_values[order]
    powers = np.exp(values - _greatest(rows, values, len(distinct))[rows])
    return (powers / np.bincount(rows, powers.astype(float))[rows]).astype(values.dtype)


@SparseSoftmax.gradient
def softmax_gradient(
    dy: Tensor, indices: Tensor, _: Tensor, shape: Tensor, *, result: Tensor
) -> Any:
    sums = SparseReduceSum(indices, dy * result, shape, -1)
    return None, (dy - GatherNd(sums, indices[:, :-1])) * result, None


def union_shapes(*inputs: Fact) -> list[Shape]:
    (_, rank), (_, other) = require_sparse(*inputs[:3]), require_sparse(*inputs[3:])
    count = symbol()
    return [(count, require_equal(rank, other, "got the ranks {} and {}")), (count,)]


def _on_union(combine: np.ufunc, a: tuple[Array, ...], b: tuple[Array, ...]) -> tuple[Array, Array]:
    if a[2].tolist() != b[2].tolist():
        raise ShapeError(f"cannot combine the shapes {a[2].tolist()} and {b[2].tolist()}")
    for own, _, shape in (a, b):
        require_inside(own, shape)
        offsets = _offsets(own, shape)
        if len(faults := np.flatnonzero(offsets[1:] <= offsets[:-1])):
            raise out_of_order(own[faults[0] + 1])
    indices, places = np.unique(np.concatenate([a[0], b[0]]), axis=0, return_inverse=True)
    sides = np.zeros((2, len(indices)), a[1].dtype)
    sides[0, places.ravel()[: len(a[1])]], sides[1, places.ravel()[len(a[1]) :]] = a[1], b[1]
    return indices, combine(*sides)


@op(T=REALS, shape=union_shapes, differentiable=False)
def SparseSparseMaximum(
    a_indices: Int64, a_values: T, a_shape: Int64, b_indices: Int64, b_values: T, b_shape: Int64
) -> tuple[Int64, T]:
    """The greater of the two wherever either has an entry. One that is left out counts as 0."""
    return _on_union(np.maximum, (a_indices, a_values, a_shape), (b_indices, b_values, b_shape))


@op(T=REALS, shape=union_shapes, differentiable=False)
def SparseSparseMinimum(
    a_indices: Int64, a_values: T, a_shape: Int64, b_indices: Int64, b_values: T, b_shape: Int64
) -> tuple[Int64, T]:
    """The lesser of the two wherever either has an entry. One that is left out counts as 0."""
    return _on_union(np.minimum, (a_indices, a_values, a_shape), (b_indices, b_values, b_shape))


def bins_shape(indices: Fact, values: Fact, shape: Fact, size: Fact, weights: Fact) -> Shape:
    require_sparse(indices, values, shape)
    sizes, bins = shape.as_shape(), scalar_size(size, "`size`")
    if sizes == ():
        raise ShapeError("needs a rank of at least 1")
    return None if sizes is None else (*sizes[: len(sizes) > 1], bins)


@op(Tidx=INDICES, T=_COUNTS, shape=bins_shape)
def SparseBincount(
    indices: Int64, values: Tidx, dense_shape: Int64, size: Tidx, weights: T,
    *, binary_output: bool = False,
) -> T:  # fmt: skip
    """How often each number below `size` occurs in each row, or the sum of its weights there."""
    require_inside(indices, dense_shape)
    if (values < 0).any():
        raise errors.invalid_argument("Only numbers that are not negative can be counted.")
    if weights.size not in (0, len(values)):
        raise errors.invalid_argument(f"There are {weights.size} weights for {len(values)} values.")
    leading, kept = int(len(dense_shape) > 1), values < size
    bins = np.zeros((*dense_shape[:leading], size.item()), weights.dtype)
    places = (*indices[kept, :leading].T, values[kept])
    if binary_output:
        bins[places] = 1
    else:
        np.add.at(bins, places, weights.ravel()[kept] if weights.size else 1)
    return bins


def _refuse_gradient(dy: object, *_: Tensor) -> Tensor:
    # As in TensorFlow. The result does depend on the entries, so `None` would mislead.
    raise LookupError("The maxima and bin counts of a sparse tensor have no gradient.")


SparseReduceMax.gradient(_refuse_gradient)
SparseBincount.gradient(_refuse_gradient)
