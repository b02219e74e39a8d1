"""Products and linear systems of band matrices.

Bands are rows of a matrix, the highest diagonal first. Column i holds the entries of row i.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Maximum, Minimum, Pair
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import conjugate
from plait._src.ops.creation import Range, ZerosLike
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import ConcatV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.matrices import FACTORABLE, as_column, matrices_shape, size_along, widened
from plait._src.ops.operands import agreed_sizes
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import ExpandDims
from plait._src.shapes.requirements import (
    broadcast_shapes,
    require_at_most,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape

_WIDE = FACTORABLE - {dtypes.float16}
_SAME_ROWS = "needs diagonals as long as the right side, but they have {} and {} entries"


def _fitting_shape(bands: Fact, count: int, rhs: Shape) -> Shape:
    shape = matrices_shape(bands)
    if shape is None:
        return rhs
    rhs = require_rank(rhs, len(shape), "`rhs`")
    require_equal(shape[-2], count, "got {} diagonals in place of {}")
    batch = agreed_sizes(shape[:-2], rhs[:-2], "the batches")
    return (*batch, require_equal(shape[-1], rhs[-2], _SAME_ROWS), rhs[-1])


def _outer_bands(left: Tensor, right: Tensor, highest: Any, count: Any) -> Tensor:
    """`count` bands of `left @ adjoint(right)`, from diagonal `highest` down."""
    side = size_along(left, -2)
    columns = as_column(highest - Range(0, count, 1)) + Range(0, side, 1)
    partners = GatherV2(conjugate(right), Minimum(Maximum(columns, 0), side - 1), -2)
    products = Sum(ExpandDims(left, -3) * partners, -1)
    return SelectV2((columns >= 0) & (columns < side), products, 0)


def adjoint_diagonals(diagonals: Tensor) -> Tensor:
    """The three bands of the adjoint of a tridiagonal matrix."""
    bands = conjugate(diagonals)
    zero = ZerosLike(bands[..., :1, :1])
    above, below = [bands[..., 2:, 1:], zero], [zero, bands[..., :1, :-1]]
    return ConcatV2([ConcatV2(above, -1), bands[..., 1:2, :], ConcatV2(below, -1)], -2)


def tridiagonal_times(diagonals: Tensor, rhs: Any, name: str | None = None) -> Tensor:
    return TridiagonalMatMul(*(diagonals[..., k : k + 1, :] for k in range(3)), rhs, name=name)


def product_shape(superdiag: Fact, maindiag: Fact, subdiag: Fact, rhs: Fact) -> Shape:
    shape = matrices_shape(rhs)
    for band in (superdiag, maindiag, subdiag):
        shape = _fitting_shape(band, 1, shape)
    return shape


@op(T=_WIDE, shape=product_shape)
def TridiagonalMatMul(superdiag: T, maindiag: T, subdiag: T, rhs: T) -> T:
    """Multiplies by a tridiagonal matrix, whose bands are one row each."""
    product = maindiag.mT * rhs
    product[..., :-1, :] += superdiag.mT[..., :-1, :] * rhs[..., 1:, :]
    product[..., 1:, :] += subdiag.mT[..., 1:, :] * rhs[..., :-1, :]
    return product


@TridiagonalMatMul.gradient
def product_gradient(
    dy: Tensor, superdiag: Tensor, maindiag: Tensor, subdiag: Tensor, rhs: Tensor
) -> tuple[Tensor, ...]:
    flipped = adjoint_diagonals(ConcatV2([superdiag, maindiag, subdiag], -2))
    return *(_outer_bands(dy, rhs, k, 1) for k in (1, 0, -1)), tridiagonal_times(flipped, dy)


def tridiagonal_solve_shape(diagonals: Fact, rhs: Fact) -> Shape:
    return _fitting_shape(diagonals, 3, matrices_shape(rhs))


def _eliminated(rows: Array, pivoting: bool) -> Array:
    """Rows of three entries and a right side, made to start on the diagonal rather than before."""

    def advanced(row: Array) -> Array:
        row[..., :2], row[..., 2] = row[..., 1:3].copy(), 0
        return row

    advanced(rows[0])
    for index in range(len(rows) - 1):
        pivot, other = rows[index], rows[index + 1]
        if pivoting:
            swaps = np.abs(other[..., :1]) > np.abs(pivot[..., :1])
            pivot, other = np.where(swaps, other, pivot), np.where(swaps, pivot, other)
        factor = np.where(other[..., :1] == 0, 0, other[..., :1] / pivot[..., :1])
        rows[index], rows[index + 1] = pivot, advanced(other - factor * pivot)
    return rows


@op(T=_WIDE, shape=tridiagonal_solve_shape)
def TridiagonalSolve(
    diagonals: T, rhs: T, *, partial_pivoting: bool = True, perturb_singular: bool = False
) -> T:
    """Solves tridiagonal systems. A singular one gives NaN, unless its pivots are perturbed."""
    if perturb_singular and not partial_pivoting:
        raise ValueError("perturb_singular needs partial_pivoting.")
    if not rhs.size:
        return rhs
    rows = np.moveaxis(widened(np.concatenate([diagonals.mT[..., ::-1], rhs], -1)), -2, 0)
    rows[0, ..., 0] = rows[-1, ..., 2] = 0
    rows = _eliminated(rows, partial_pivoting)
    pivots = rows[..., :1]
    if perturb_singular:
        limits = np.finfo(rhs.dtype)
        least = np.maximum(limits.eps * np.abs(rows[..., :3]).max((0, -1))[..., None], limits.tiny)
        pivots = np.where(np.abs(pivots) < least, np.where(pivots.real < 0, -least, least), pivots)
    x = np.zeros((len(rows) + 2, *rows[0, ..., 3:].shape), rows.dtype)
    for index in reversed(range(len(rows))):
        row = rows[index]
        rest = row[..., 3:] - row[..., 1:2] * x[index + 1] - row[..., 2:3] * x[index + 2]
        x[index] = rest / pivots[index]
    x = np.where((pivots == 0).any(0), np.nan, x[:-2])
    return np.moveaxis(x, 0, -2).astype(rhs.dtype, order="C")


@TridiagonalSolve.gradient
def tridiagonal_solve_gradient(
    dy: Tensor,
    diagonals: Tensor,
    rhs: Tensor,
    *,
    partial_pivoting: bool,
    perturb_singular: bool,
    result: Tensor,
) -> Pair:
    d_rhs = TridiagonalSolve(
        adjoint_diagonals(diagonals),
        dy,
        partial_pivoting=partial_pivoting,
        perturb_singular=perturb_singular,
    )
    return -_outer_bands(d_rhs, result, 1, 3), d_rhs


def banded_solve_shape(matrix: Fact, rhs: Fact) -> Shape:
    left, right = matrices_shape(matrix), matrices_shape(rhs)
    if left is None or right is None:
        return None
    require_at_most(1, left[-2], "needs at least one band")
    batch = broadcast_shapes(left[:-2], right[:-2]) or ()
    return (*batch, require_equal(left[-1], right[-2], _SAME_ROWS), right[-1])


@op(T=FACTORABLE, shape=banded_solve_shape)
def BandedTriangularSolve(matrix: T, rhs: T, *, lower: bool = True, adjoint: bool = False) -> T:
    """Solves with the bands of a triangular matrix. The batches broadcast."""
    batch = np.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2])
    solution = np.broadcast_to(widened(rhs), batch + rhs.shape[-2:]).copy()
    # An upper triangle is a lower one with its rows and columns reversed.
    bands, x = (matrix, solution) if lower else (matrix[..., ::-1, ::-1], solution[..., ::-1, :])
    bands = widened(bands.conj() if adjoint else bands)
    if x.size and not bands[..., 0, :].all():
        raise ValueError("Input matrix is not invertible.")
    count, side = bands.shape[-2:]
    for row in reversed(range(side)) if adjoint else range(side):
        width = min(count - 1, row)
        entries, earlier = bands[..., width:0:-1, row, None], x[..., row - width : row, :]
        if not adjoint:
            x[..., row, :] -= (entries * earlier).sum(-2)
        x[..., row, :] /= bands[..., 0, row, None]
        if adjoint:
            earlier -= entries * x[..., row, None, :]
    return solution.astype(rhs.dtype)


@BandedTriangularSolve.gradient
def banded_solve_gradient(
    dy: Tensor, matrix: Tensor, rhs: Tensor, *, lower: bool, adjoint: bool, result: Tensor
) -> Pair:
    d_rhs = BandedTriangularSolve(matrix, dy, lower=lower, adjoint=not adjoint)
    (left, right), count = (result, d_rhs) if adjoint else (d_rhs, result), size_along(matrix, -2)
    d_matrix = -_outer_bands(left, right, 0 if lower else count - 1, count)
    return unbroadcast(d_matrix, matrix), unbroadcast(d_rhs, rhs)
