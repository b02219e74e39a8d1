"""Ops on sparse tensors, each given as its indices, its values and its dense shape."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, NUMBERS, REALS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, Int64, T, Tindices
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import conjugate
from plait._src.ops.creation import Range
from plait._src.ops.gathering import GatherV2, UnsortedSegmentSum, checked_indices
from plait._src.ops.operands import require_flat
from plait._src.ops.primitives import Scatter, full, narrow, permute, regroup
from plait._src.ops.reductions import Sum
from plait._src.ops.scattering import GatherNd
from plait._src.ops.shaping import Reshape, Shape as ShapeOf, Size as SizeOf, Transpose
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    normalize_axis,
    require_equal,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size, symbol

Treal: TypeAlias = Array


def require_sparse(indices: Fact, values: Fact, shape: Fact) -> tuple[Size, Size]:
    """The number of entries, and the rank."""
    count, rank = require_rank(indices.shape, 2, "the indices")
    require_pattern(values.shape, (count,), "the values")
    require_pattern(shape.shape, (rank,), "the dense shape")
    return count, rank


def require_inside(indices: Array, shape: Any) -> None:
    outside = ((indices < 0) | (indices >= shape)).any(1)
    if outside.any():
        index, sizes = indices[outside][0].tolist(), np.asarray(shape).tolist()
        raise errors.invalid_argument(f"The index {index} is outside the shape {sizes}.")


def out_of_order(index: Array) -> errors.OpError:
    return errors.invalid_argument(
        f"The index {index.tolist()} is repeated or out of order. "
        "tf.sparse.reorder puts indices in order."
    )


def _offsets(indices: Array, shape: Array) -> Array:
    sizes = shape.tolist()
    return indices @ np.array([math.prod(sizes[a + 1 :]) for a in range(len(sizes))], np.int64)


def dense_shape(sparse_indices: Fact, output_shape: Fact, values: Fact, default: Fact) -> Shape:
    require_rank(output_shape.shape, 1, "the dense shape")
    require_rank(default.shape, 0, "the default value")
    return output_shape.as_shape()


@op(T=ANY, Tindices=INDICES, shape=dense_shape)
def SparseToDense(
    sparse_indices: Tindices,
    output_shape: Tindices,
    sparse_values: T,
    default_value: T,
    *,
    validate_indices: bool = True,
) -> T:
    """`default_value`, except at the indices, which must be in order if they are validated."""
    indices = sparse_indices.reshape(-1, 1) if sparse_indices.ndim < 2 else sparse_indices
    if indices.shape[1:] != output_shape.shape or sparse_values.shape not in (
        (),
        indices.shape[:1],
    ):
        raise ShapeError("needs a value for each index, and in each index a number for each axis")
    sizes = output_shape.tolist()
    try:
        offsets: Any = np.ravel_multi_index(tuple(indices.T), sizes) if sizes else indices.sum(1)
    except ValueError:  # An index is outside, or the shape is one that NumPy does not take.
        require_inside(indices, output_shape)
        offsets = _offsets(indices, output_shape)
    if validate_indices and len(faults := (offsets[1:] <= offsets[:-1]).nonzero()[0]):
        raise out_of_order(indices[faults[0] + 1])
    dense = default_value.repeat(math.prod(sizes))
    dense[offsets] = sparse_values
    return dense.reshape(sizes)


@SparseToDense.gradient
def sparse_to_dense_gradient(
    dy: Tensor, indices: Tensor, shape: Tensor, values: Tensor, _: Tensor
) -> Any:
    if indices.ndim != 2:
        indices = Reshape(indices, [-1, SizeOf(shape)])
    taken = GatherNd(dy, indices)
    return None, None, unbroadcast(taken, values), Sum(Reshape(dy, [-1]), 0) - Sum(taken, 0)


def reordered_shapes(indices: Fact, values: Fact, shape: Fact) -> list[Shape]:
    count, rank = require_sparse(indices, values, shape)
    return [(count, rank), (count,)]


@op(T=ANY, shape=reordered_shapes)
def SparseReorder(input_indices: Int64, input_values: T, input_shape: Int64) -> tuple[Int64, T]:
    """The entries in row-major order."""
    order = np.lexsort(input_indices.T[::-1]) if input_indices.size else slice(None)
    return input_indices[order], input_values[order]


@SparseReorder.gradient
def sparse_reorder_gradient(
    dy: list[Tensor], indices: Tensor, values: Tensor, shape: Tensor
) -> Any:
    count = SizeOf(values)
    _, order = SparseReorder(indices, Range(0, count, 1), shape)
    return None, UnsortedSegmentSum(dy[1], order, count)


def reshaped_shapes(input_indices: Fact, input_shape: Fact, new_shape: Fact) -> list[Any]:
    count, rank = require_rank(input_indices.shape, 2, "the indices")
    require_pattern(input_shape.shape, (rank,), "the dense shape")
    (new_rank,) = require_rank(new_shape.shape, 1, "the new shape")
    old, new = input_shape.integers(), new_shape.integers()
    known = None if old is None or new is None else _resolved(old, new)
    return [(count, new_rank), Fact(dtypes.int64, (new_rank,), known)]


def _resolved(old: Any, new: Any) -> Array:
    total, given = math.prod(old), math.prod(size for size in new if size != -1)
    sizes = [total // given if size == -1 and given else size for size in new]
    if new.count(-1) > 1 or min(sizes, default=0) < 0 or math.prod(sizes) != total:
        raise ShapeError(f"cannot make the shape {list(new)} from {list(old)}")
    return np.array(sizes, np.int64)


@op(shape=reshaped_shapes, differentiable=False)
def SparseReshape(
    input_indices: Int64, input_shape: Int64, new_shape: Int64
) -> tuple[Int64, Int64]:
    """The indices of the same entries under another shape, and that shape with its -1 resolved."""
    shape = _resolved(old := input_shape.tolist(), new_shape.tolist())
    new = shape.tolist()
    if len(input_indices) and 0 in new:
        raise errors.invalid_argument(f"A tensor of shape {new} cannot have entries.")
    if new == old:
        return input_indices, shape
    offsets = _offsets(input_indices, input_shape)
    indices = np.empty((len(offsets), len(shape)), np.int64)
    for axis in reversed(range(len(shape))):
        offsets, indices[:, axis] = np.divmod(offsets, shape[axis]) if axis else (offsets, offsets)
    return indices, shape


def product_shape(
    a_indices: Fact, a_values: Fact, a_shape: Fact, b: Fact, *, adjoint_a: bool, adjoint_b: bool
) -> Shape:
    require_sparse(a_indices, a_values, a_shape)
    require_pattern(a_shape.shape, (2,), "the dense shape of a matrix")
    rows, inner = (a_shape.as_shape() or fresh_shape(2))[:: -1 if adjoint_a else 1]
    depth, columns = require_rank(b.shape, 2, "`b`")[:: -1 if adjoint_b else 1]
    require_equal(inner, depth, "needs the columns of `a` to match the rows of `b`: {} and {}")
    return rows, columns


@op(T=NUMBERS, Tindices=INDICES, shape=product_shape)
def SparseTensorDenseMatMul(
    a_indices: Tindices,
    a_values: T,
    a_shape: Int64,
    b: T,
    *,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> T:
    """The product of a sparse matrix and a dense one."""
    require_inside(a_indices, a_shape)
    rows, inner = a_indices.T[::-1] if adjoint_a else a_indices.T
    values, b = a_values.conj() if adjoint_a else a_values, b.conj().T if adjoint_b else b
    product = np.zeros((a_shape[int(adjoint_a)], b.shape[1]), b.dtype)
    np.add.at(product, rows, values[:, None] * b[inner])
    return product


@SparseTensorDenseMatMul.expansion
def expand_product(
    indices: Tensor,
    values: Tensor,
    shape: Tensor,
    b: Tensor,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
    result: Fact,
) -> Any:
    if result.shape is None or fact_of(shape).value is None:
        return NotImplemented
    (count,), b = sizes_of(values), permute(conjugate(b), [1, 0]) if adjoint_b else b
    values = conjugate(values) if adjoint_a else values
    rows, inner = (
        regroup(narrow(indices, 1, int(axis), 1), [count]) for axis in (adjoint_a, not adjoint_a)
    )
    terms = GatherV2(b, checked_indices(inner, sizes_of(b)[0]), 0) * regroup(values, [count, 1])
    return Scatter(full(result.shape, 0, b.dtype), rows, terms, kind="sum")


@SparseTensorDenseMatMul.gradient
def sparse_product_gradient(
    dy: Tensor,
    indices: Tensor,
    values: Tensor,
    shape: Tensor,
    b: Tensor,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
) -> Any:
    db = SparseTensorDenseMatMul(indices, values, shape, dy, adjoint_a=not adjoint_a)
    rows, inner = indices[:, int(adjoint_a)], indices[:, int(not adjoint_a)]
    factor = Transpose(b, [1, 0]) if adjoint_b else conjugate(b)
    da = Sum(GatherV2(dy, rows, 0) * GatherV2(factor, inner, 0), 1)
    db = conjugate(Transpose(db, [1, 0])) if adjoint_b else db
    return None, conjugate(da) if adjoint_a else da, None, db


def _merged(indices: Array, values: Array) -> tuple[Array, Array]:
    """The distinct indices in order, and the sum of the values at each."""
    distinct, places = np.unique(indices, axis=0, return_inverse=True)
    sums = np.zeros(len(distinct), values.dtype)
    np.add.at(sums, places.ravel(), values)
    return distinct, sums


def sum_shapes(*inputs: Fact) -> list[Any]:
    (_, rank), count = require_sparse(*inputs[:3]), symbol()
    require_sparse(*inputs[3:6])
    require_rank(inputs[6].shape, 0, "the threshold")
    return [(count, rank), (count,), inputs[2]]


@op(T=NUMBERS, Treal=REALS, shape=sum_shapes)
def SparseAdd(
    a_indices: Int64,
    a_values: T,
    a_shape: Int64,
    b_indices: Int64,
    b_values: T,
    b_shape: Int64,
    thresh: Treal,
) -> tuple[Int64, T, Int64]:
    """The sum, without the places where two entries add up to less than `thresh` in magnitude."""
    if a_shape.tolist() != b_shape.tolist():
        raise ShapeError(f"cannot add the shapes {a_shape.tolist()} and {b_shape.tolist()}")
    both = np.concatenate([a_indices, b_indices])
    indices, sums = _merged(both, np.concatenate([a_values, b_values]))
    kept = ~(np.abs(sums) < thresh) | (_merged(both, np.ones(len(both), int))[1] == 1)
    return indices[kept], sums[kept], a_shape


@SparseAdd.gradient
def sparse_add_gradient(dy: list[Tensor], *inputs: Tensor, result: list[Tensor]) -> Any:
    da, db = SparseAddGrad(dy[1], inputs[0], inputs[3], result[0])
    return None, da, None, None, db


def addends_shapes(dy: Fact, a_indices: Fact, b_indices: Fact, sum_indices: Fact) -> list[Shape]:
    require_pattern(dy.shape, require_rank(sum_indices.shape, 2, "the indices")[:1], "the gradient")
    return [require_rank(indices.shape, 2, "the indices")[:1] for indices in (a_indices, b_indices)]


@op(T=NUMBERS, shape=addends_shapes)
def SparseAddGrad(
    backprop_val_grad: T, a_indices: Int64, b_indices: Int64, sum_indices: Int64
) -> tuple[T, T]:
    """For each entry of each addend, the gradient of the sum at its index, or 0."""
    indices = np.concatenate([sum_indices, a_indices, b_indices])
    places = np.unique(indices, axis=0, return_inverse=True)[1].ravel()
    of_sum, of_a, of_b = np.split(places, np.cumsum([len(sum_indices), len(a_indices)]))
    gradients = np.zeros(len(places), backprop_val_grad.dtype)
    gradients[of_sum] = backprop_val_grad
    return gradients[of_a], gradients[of_b]


@SparseAddGrad.gradient
def addends_gradient(dy: list[Tensor | None], _: Tensor, *indices: Tensor) -> Tensor:
    # Looking the sum's entries up in an addend undoes looking the addend's up in the sum.
    *addends, of_sum = indices
    parts = [
        SparseAddGrad(given, of_sum, of_sum, own)[0]
        for given, own in zip(dy, addends, strict=True)
        if given is not None
    ]
    return parts[0] if len(parts) == 1 else parts[0] + parts[1]


def dense_sum_shape(a_indices: Fact, a_values: Fact, a_shape: Fact, b: Fact) -> Shape:
    require_sparse(a_indices, a_values, a_shape)
    return require_pattern(b.shape, a_shape.as_shape(), "the dense addend")


@op(T=NUMBERS, Tindices=INDICES, shape=dense_sum_shape)
def SparseTensorDenseAdd(a_indices: Tindices, a_values: T, a_shape: Tindices, b: T) -> T:
    """The sum of a sparse tensor and a dense one of its shape."""
    require_inside(a_indices, a_shape)
    total = b.flatten()
    np.add.at(total, _offsets(a_indices, a_shape), a_values)
    return total.reshape(b.shape)


@SparseTensorDenseAdd.gradient
def sparse_dense_add_gradient(dy: Tensor, indices: Tensor, *_: Tensor) -> Any:
    return None, GatherNd(dy, indices), None, dy


def _is_reduced(axes: Any, rank: int) -> Array:
    return np.isin(np.arange(rank), [normalize_axis(axis, rank) for axis in axes])


def reduced_shape(
    indices: Fact, values: Fact, shape: Fact, axes: Fact, *, keep_dims: bool
) -> Shape:
    require_sparse(indices, values, shape)
    require_flat(axes, "the axes")
    sizes, numbers = shape.as_shape(), axes.integers()
    if sizes is None or numbers is None:
        return None
    pairs = zip(sizes, _is_reduced(numbers, len(sizes)), strict=True)
    return tuple(1 if is_gone else size for size, is_gone in pairs if keep_dims or not is_gone)


def _collapsed(indices: Array, shape: Array, axes: Array, keep_dims: bool) -> tuple[Array, Array]:
    require_inside(indices, shape)
    is_gone = _is_reduced(axes.ravel().tolist(), len(shape))
    if keep_dims:
        return np.where(is_gone, 0, indices), np.where(is_gone, 1, shape)
    return indices[:, ~is_gone], shape[~is_gone]


@op(T=NUMBERS, shape=reduced_shape)
def SparseReduceSum(
    input_indices: Int64,
    input_values: T,
    input_shape: Int64,
    reduction_axes: Int32,
    *,
    keep_dims: bool = False,
) -> T:
    """The sums along some axes, as a dense tensor."""
    indices, shape = _collapsed(input_indices, input_shape, reduction_axes, keep_dims)
    sums = np.zeros(math.prod(shape.tolist()), input_values.dtype)
    np.add.at(sums, _offsets(indices, shape), input_values)
    return sums.reshape(shape)


@SparseReduceSum.gradient
def sparse_reduce_sum_gradient(
    dy: Tensor, indices: Tensor, values: Tensor, shape: Tensor, axes: Tensor
) -> Any:
    sums = SparseReduceSum(indices, values, shape, axes, keep_dims=True)
    kept = ShapeOf(sums, out_type=dtypes.int64)
    return None, GatherNd(Reshape(dy, kept), indices % kept)


def sparse_sums_shapes(
    indices: Fact, values: Fact, shape: Fact, axes: Fact, *, keep_dims: bool
) -> list[Shape]:
    sizes, count = reduced_shape(indices, values, shape, axes, keep_dims=keep_dims), symbol()
    rank = symbol() if sizes is None else len(sizes)
    return [(count, rank), (count,), (rank,)]


@op(T=NUMBERS, shape=sparse_sums_shapes)
def SparseReduceSumSparse(
    input_indices: Int64,
    input_values: T,
    input_shape: Int64,
    reduction_axes: Int32,
    *,
    keep_dims: bool = False,
) -> tuple[Int64, T, Int64]:
    """The sums along some axes, as a sparse tensor."""
    indices, shape = _collapsed(input_indices, input_shape, reduction_axes, keep_dims)
    return *_merged(indices, input_values), shape
