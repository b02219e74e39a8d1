"""Matrix products."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import seams
from plait._src.core.conflicts import describe_misfit
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.dtypes import NUMBERS
from plait._src.core.facts import Array, Fact
from plait._src.core.graph import current_graph
from plait._src.core.registry import OPS, Op, op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, shape_of, sizes_of
from plait._src.ops.arithmetic import Needed, Pair
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import conjugate
from plait._src.ops.primitives import Contract, permute, regroup, stretch
from plait._src.shapes.requirements import (
    ShapeError,
    broadcast_shapes,
    require_equal,
    require_pattern,
    require_rank,
    show,
)
from plait._src.shapes.sizes import Shape, Size


def _product_sizes(
    a: tuple[Size, ...], b: tuple[Size, ...], flip_a: bool, flip_b: bool
) -> tuple[Size, Size]:
    rows, a_depth = (a[-1], a[-2]) if flip_a else a[-2:]
    b_depth, columns = (b[-1], b[-2]) if flip_b else b[-2:]
    if a_depth != b_depth:
        left, right = "rows" if flip_a else "columns", "columns" if flip_b else "rows"
        message = f"needs the {left} of `a` to match the {right} of `b`"
        require_equal(a_depth, b_depth, message + ", but they are {} and {}")
    return rows, columns


def _multiply(a: Array, b: Array) -> Array:
    if a.itemsize == 2 and a.dtype.kind not in "iu":
        return np.matmul(a.astype(np.float32), b.astype(np.float32)).astype(a.dtype)
    return np.matmul(a, b)


def _flipped(x: Tensor) -> Tensor:
    rank = len(sizes_of(x))
    return permute(x, [*range(rank - 2), rank - 1, rank - 2])


def matmul_shape(a: Fact, b: Fact, *, transpose_a: bool, transpose_b: bool) -> Shape:
    left, right = require_rank(a.shape, 2, "`a`"), require_rank(b.shape, 2, "`b`")
    return _product_sizes(left, right, transpose_a, transpose_b)


@op(T=NUMBERS, shape=matmul_shape, self_checking=True)
def MatMul(
    a: T,
    b: T,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    grad_a: bool = False,
    grad_b: bool = False,
) -> T:
    """The product of two matrices. `grad_a` and `grad_b` are hints that change nothing."""
    if a.ndim != 2 or b.ndim != 2:
        raise ValueError("an operand is not a matrix")
    a, b = a.T if transpose_a else a, b.T if transpose_b else b
    # `dot` starts in half the time of `matmul`. With a lone number it would make 0 * NaN zero.
    return a.dot(b) if a.itemsize > 2 and a.size > 1 < b.size else _multiply(a, b)


@MatMul.gradient
def matmul_gradient(
    dy: Tensor, a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool, needed: Needed
) -> Pair:
    a, b = conjugate(a), conjugate(b)
    da = db = None
    if needed[0] and transpose_a:
        da = MatMul.call(b, dy, transpose_a=transpose_b, transpose_b=True)
    elif needed[0]:
        da = MatMul.call(dy, b, transpose_b=not transpose_b)
    if needed[1] and transpose_b:
        db = MatMul.call(dy, a, transpose_a=True, transpose_b=transpose_a)
    elif needed[1]:
        db = MatMul.call(a, dy, transpose_a=not transpose_a)
    return da, db


@MatMul.expansion
def expand_matmul(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    a, b = _flipped(a) if transpose_a else a, _flipped(b) if transpose_b else b
    return Contract(a, b, batch_rank=0)


def _require_matrices(*operands: Fact) -> None:
    for operand in operands:
        if operand.shape is not None and len(operand.shape) < 2:
            raise ShapeError(f"needs ranks of at least 2, but one shape is {show(operand.shape)}")


def batch_shape(x: Fact, y: Fact, *, adj_x: bool, adj_y: bool) -> Shape:
    _require_matrices(x, y)
    rank = x.rank or y.rank
    if rank is None:
        return None
    left, right = require_rank(x.shape, rank, "`x`"), require_rank(y.shape, rank, "`y`")
    batch = require_pattern(right[:-2], left[:-2], "the batch of `y`, like that of `x`,")
    return (*(batch or ()), *_product_sizes(left, right, adj_x, adj_y))


def broadcast_batch_shape(x: Fact, y: Fact, *, adj_x: bool, adj_y: bool) -> Shape:
    _require_matrices(x, y)
    if x.shape is None or y.shape is None:
        return None
    batch = broadcast_shapes(x.shape[:-2], y.shape[:-2])
    return (*(batch or ()), *_product_sizes(x.shape, y.shape, adj_x, adj_y))


def _multiply_batches(x: Array, y: Array, adj_x: bool, adj_y: bool) -> Array:
    if x.ndim < 2 or y.ndim < 2:
        raise ValueError("an operand holds no matrices")
    return _multiply(x.mT.conj() if adj_x else x, y.mT.conj() if adj_y else y)


@op(T=NUMBERS, shape=batch_shape)
def BatchMatMul(
    x: T,
    y: T,
    *,
    adj_x: bool = False,
    adj_y: bool = False,
    grad_x: bool = False,
    grad_y: bool = False,
) -> T:
    """The products of two batches of matrices, which have the same leading sizes."""
    return _multiply_batches(x, y, adj_x, adj_y)


@op(T=NUMBERS, shape=broadcast_batch_shape, self_checking=True)
def BatchMatMulV2(
    x: T,
    y: T,
    *,
    adj_x: bool = False,
    adj_y: bool = False,
    grad_x: bool = False,
    grad_y: bool = False,
) -> T:
    """The products of two batches of matrices, whose leading sizes broadcast."""
    return _multiply_batches(x, y, adj_x, adj_y)


def _stacked_rows(x: Tensor) -> Tensor | None:
    """All the rows of a batch as one matrix, if their length is a number."""
    shape = shape_of(x)
    if not shape or not isinstance(shape[-1], int) or shape[-1] == 0:
        return None
    return OPS["Reshape"](x, [-1, shape[-1]])


def _right_gradient(dy: Tensor, x: Tensor, y: Tensor, adj_x: bool, adj_y: bool) -> Tensor:
    if y.ndim == 2 and not adj_x:
        # One product over the whole batch, instead of one for each entry and then their sum.
        rows, slopes = _stacked_rows(x), _stacked_rows(dy)
        if rows is not None and slopes is not None:
            return BatchMatMulV2(*((slopes, rows) if adj_y else (rows, slopes)), adj_x=True)
    if adj_y:
        return unbroadcast(BatchMatMulV2(dy, x, adj_x=True, adj_y=adj_x), y)
    return unbroadcast(BatchMatMulV2(x, dy, adj_x=not adj_x), y)


@BatchMatMul.gradient
@BatchMatMulV2.gradient
def batch_matmul_gradient(
    dy: Tensor, x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool, needed: Needed
) -> Pair:
    dx = None
    if needed[0] and adj_x:
        dx = unbroadcast(BatchMatMulV2(y, dy, adj_x=adj_y, adj_y=True), x)
    elif needed[0]:
        dx = unbroadcast(BatchMatMulV2(dy, y, adj_y=not adj_y), x)
    return dx, _right_gradient(dy, x, y, adj_x, adj_y) if needed[1] else None


@BatchMatMul.expansion
def expand_batch_matmul(x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool) -> Tensor:
    x, y = _flipped(conjugate(x)) if adj_x else x, _flipped(conjugate(y)) if adj_y else y
    return Contract(x, y, batch_rank=len(sizes_of(x)) - 2)


@BatchMatMulV2.expansion
def expand_batch_matmul_v2(
    x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool, result: Any
) -> Tensor:
    batch = result.shape[:-2]
    if all(size == 1 for size in sizes_of(y)[:-2]):
        y = regroup(y, sizes_of(y)[-2:])
    else:
        x, y = stretch(x, batch + sizes_of(x)[-2:]), stretch(y, batch + sizes_of(y)[-2:])
    x, y = _flipped(conjugate(x)) if adj_x else x, _flipped(conjugate(y)) if adj_y else y
    # Against a single matrix, the batch is simply more rows.
    return regroup(Contract(x, y, batch_rank=len(sizes_of(y)) - 2), result.shape)


def matrix_operands(a: Any, b: Any) -> tuple[Tensor, Tensor, Op]:
    """Both operands as tensors, and the op that multiplies tensors of their ranks."""
    if type(a) is not Tensor:
        a = convert_to_tensor(a, dtype_hint=b.dtype if is_tensor_like(b) else None)
    if type(b) is not Tensor:
        b = convert_to_tensor(b, dtype_hint=a.dtype)
    if a.ndim == 2 == b.ndim:
        return a, b, MatMul
    ranks = a.ndim, b.ndim
    if (0 in ranks or 1 in ranks) and not getattr(current_graph(), "late_errors", False):
        message = f"matmul needs ranks of at least 2, but the shapes are {a.shape} and {b.shape}."
        low = {name: x for name, x in (("a", a), ("b", b)) if x.ndim in (0, 1)}
        raise ValueError(describe_misfit(message, low))
    return a, b, BatchMatMulV2


def matrix_multiply(a: Any, b: Any) -> Tensor:
    """The operator `@`."""
    a, b, product = matrix_operands(a, b)
    return product.call(a, b, name="matmul")


seams.matrix_multiply = matrix_multiply
