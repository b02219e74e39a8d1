"""Linear systems, inverses, determinants and other functions of whole matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import Float64, T
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Needed, Pair
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.creation import OnesLike, ZerosLike
from plait._src.ops.diagonals import MatrixDiag
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import (
    FACTORABLE,
    adjoint_of,
    adjoint_times,
    as_column,
    half_lower,
    matrices_shape,
    size_along,
    square_shape,
    times,
    times_adjoint,
    widened,
)
from plait._src.ops.operands import agreed_shape, agreed_sizes, require_triples, triples_shape
from plait._src.ops.reductions import Sum
from plait._src.ops.sequences import MatrixBandPart
from plait._src.ops.transcendental import Sqrt
from plait._src.shapes.requirements import broadcast_shapes, require_equal, require_rank
from plait._src.shapes.sizes import Shape

_BLOCK = 64
_SAME_ROWS = "needs as many rows in the matrix as in the right side, but they are {} and {}"


def _cholesky(x: Array) -> Array:
    try:
        return np.linalg.cholesky(x)
    except np.linalg.LinAlgError:
        if x.ndim > 2:
            return np.stack([_cholesky(item) for item in x])
        return np.tril(np.full_like(x, np.nan))


@op(T=FACTORABLE, shape=square_shape)
def Cholesky(input: T) -> T:
    """The lower factor, from the lower triangle. It is NaN unless that is positive definite."""
    return _cholesky(widened(input)).astype(input.dtype)


@Cholesky.gradient
def cholesky_gradient(dy: Tensor, input: Tensor, *, result: Tensor) -> Tensor:
    left = MatrixTriangularSolve(result, half_lower(adjoint_times(result, dy)), adjoint=True)
    both = MatrixTriangularSolve(result, adjoint_of(left), adjoint=True)
    return 0.5 * (both + adjoint_of(both))


def _substitute(matrix: Array, rhs: Array, lower: bool) -> Array:
    """Solve with one triangle of `matrix`."""
    if lower:
        return _substitute(matrix[..., ::-1, ::-1], rhs[..., ::-1, :], False)[..., ::-1, :]
    upper = np.triu(matrix)
    batch = np.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2])
    x = np.broadcast_to(rhs, batch + rhs.shape[-2:]).copy()
    # NumPy has no triangular solver, but its general one never pivots on an upper triangle. It
    # refuses a zero on the diagonal, where division row by row gives TensorFlow's infinities.
    regular = np.diagonal(upper, 0, -2, -1).all() and np.isfinite(upper).all()
    step, solve = (_BLOCK, np.linalg.solve) if regular else (1, lambda a, b: b / a)
    for end in range(x.shape[-2], 0, -step):
        rows = slice(max(end - step, 0), end)
        rest = x[..., rows, :] - upper[..., rows, end:] @ x[..., end:, :]
        x[..., rows, :] = solve(upper[..., rows, rows], rest)
    return x


def triangular_solve_shape(matrix: Fact, rhs: Fact) -> Shape:
    left, right = square_shape(matrix), matrices_shape(rhs)
    if left is None or right is None:
        return None
    batch = broadcast_shapes(left[:-2], right[:-2]) or ()
    return (*batch, require_equal(left[-2], right[-2], _SAME_ROWS), right[-1])


@op(T=dtypes.INEXACT, shape=triangular_solve_shape)
def MatrixTriangularSolve(matrix: T, rhs: T, *, lower: bool = True, adjoint: bool = False) -> T:
    """Solves with one triangle of each matrix. The batches broadcast."""
    wide = widened(matrix)
    solution = _substitute(wide.mT.conj() if adjoint else wide, widened(rhs), lower != adjoint)
    return solution.astype(rhs.dtype, order="C")


def _system_gradient(solution: Tensor, d_rhs: Tensor, adjoint: bool) -> Tensor:
    return -(times_adjoint(solution, d_rhs) if adjoint else times_adjoint(d_rhs, solution))


@MatrixTriangularSolve.gradient
def triangular_solve_gradient(
    dy: Tensor,
    matrix: Tensor,
    rhs: Tensor,
    *,
    lower: bool,
    adjoint: bool,
    result: Tensor,
    needed: Needed,
) -> Pair:
    d_rhs = MatrixTriangularSolve(matrix, dy, lower=lower, adjoint=not adjoint)
    d_matrix = None
    if needed[0]:
        whole = unbroadcast(_system_gradient(result, d_rhs, adjoint), matrix)
        d_matrix = MatrixBandPart(whole, *((-1, 0) if lower else (0, -1)))
    return d_matrix, unbroadcast(d_rhs, rhs)


def _solution_shape(left: Shape, right: Shape) -> Shape:
    if left is None and right is None:
        return None
    rank = len(left or right or ())
    left, right = require_rank(left, rank, "the matrix"), require_rank(right, rank, "`rhs`")
    require_equal(left[-2], right[-2], _SAME_ROWS)
    return (*agreed_sizes(left[:-2], right[:-2], "the batches"), left[-1], right[-1])


def solve_shape(matrix: Fact, rhs: Fact) -> Shape:
    return _solution_shape(square_shape(matrix), matrices_shape(rhs))


def _solve(matrix: Array, rhs: Array | None, adjoint: bool) -> Array:
    wide = widened(matrix).mT.conj() if adjoint else widened(matrix)
    try:
        if np.isnan(wide).any():
            raise np.linalg.LinAlgError
        solution = np.linalg.inv(wide) if rhs is None else np.linalg.solve(wide, widened(rhs))
    except np.linalg.LinAlgError:
        raise ValueError("Input is not invertible.") from None
    return solution.astype(matrix.dtype)


@op(T=FACTORABLE, shape=solve_shape)
def MatrixSolve(matrix: T, rhs: T, *, adjoint: bool = False) -> T:
    """Solves a square system for each matrix."""
    return _solve(matrix, rhs, adjoint) if rhs.size else rhs


@MatrixSolve.gradient
def solve_gradient(
    dy: Tensor, matrix: Tensor, rhs: Tensor, *, adjoint: bool, result: Tensor, needed: Needed
) -> Pair:
    d_rhs = MatrixSolve(matrix, dy, adjoint=not adjoint)
    return _system_gradient(result, d_rhs, adjoint) if needed[0] else None, d_rhs


@op(T=FACTORABLE, shape=square_shape)
def MatrixInverse(input: T, *, adjoint: bool = False) -> T:
    """The inverse of each matrix, or of its adjoint."""
    return _solve(input, None, adjoint)


@MatrixInverse.gradient
def inverse_gradient(dy: Tensor, input: Tensor, *, adjoint: bool, result: Tensor) -> Tensor:
    return _system_gradient(result, adjoint_times(result, dy), adjoint)


def least_squares_shape(matrix: Fact, rhs: Fact, l2_regularizer: Fact) -> Shape:
    require_rank(l2_regularizer.shape, 0, "`l2_regularizer`")
    return _solution_shape(matrices_shape(matrix), matrices_shape(rhs))


@op(T=FACTORABLE, shape=least_squares_shape)
def MatrixSolveLs(matrix: T, rhs: T, l2_regularizer: Float64, *, fast: bool = True) -> T:
    """The least-squares solution of least norm. Only the fast way is regularized."""
    if l2_regularizer < 0:
        raise ValueError("l2_regularizer must not be negative.")
    a, b = widened(matrix), widened(rhs)
    rows, columns = a.shape[-2:]
    if not fast:
        cutoff = min(rows, columns) * float(np.finfo(matrix.dtype).eps)
        finite = np.isfinite(a).all((-2, -1), keepdims=True)
        solution = np.linalg.pinv(np.where(finite, a, 0), cutoff) @ b
        return np.where(finite, solution, np.nan).astype(rhs.dtype)
    flipped, is_tall = a.mT.conj(), rows >= columns
    gram = flipped @ a if is_tall else a @ flipped
    factor = _cholesky(gram + l2_regularizer * np.eye(min(rows, columns)))
    halfway = _substitute(factor, flipped @ b if is_tall else b, True)
    x = _substitute(factor.mT.conj(), halfway, False)
    return (x if is_tall else flipped @ x).astype(rhs.dtype)


@MatrixSolveLs.gradient
def least_squares_gradient(
    dy: Tensor, matrix: Tensor, rhs: Tensor, l2_regularizer: Tensor, *, fast: bool, result: Tensor
) -> Pair:
    # Regularizing is adding rows, so the pseudo-inverse's derivative serves every shape.
    a, b = matrix, rhs
    if fast:
        weight = cast_to(Sqrt(l2_regularizer), a.dtype)
        ones = OnesLike(Sum(a, -2))
        a = ConcatV2([a, MatrixDiag(weight * ones)], -2)
        b = ConcatV2([b, ZerosLike(result)], -2)
    flipped = adjoint_of(a)
    d_rhs = MatrixSolveLs(flipped, dy, 0.0, fast=False)
    d_matrix = (
        times_adjoint(b - times(a, result), MatrixSolveLs(a, d_rhs, 0.0, fast=False))
        + times_adjoint(MatrixSolveLs(flipped, result, 0.0, fast=False), dy - times(flipped, d_rhs))
        - times_adjoint(d_rhs, result)
    )
    rows = size_along(matrix, -2)
    return d_matrix[..., :rows, :], d_rhs[..., :rows, :]


def determinant_shape(input: Fact) -> Shape:
    shape = square_shape(input)
    return None if shape is None else shape[:-2]


@op(T=FACTORABLE, shape=determinant_shape)
def MatrixDeterminant(input: T) -> T:
    """The determinant of each matrix."""
    return np.linalg.det(widened(input)).astype(input.dtype)


@op(T=FACTORABLE, shape=square_shape, internal=True)
def DeterminantSlope(input: T, *, logarithmic: bool) -> T:
    """The gradient of the determinant or of its logarithm, which singular matrices have too."""
    a = widened(input).conj()
    sign, logarithm = np.linalg.slogdet(a)
    singular = np.asarray(sign == 0)
    slope = np.linalg.inv(np.where(singular[..., None, None], np.eye(a.shape[-1]), a)).mT
    if not logarithmic:
        slope = slope * np.asarray(sign * np.exp(logarithm))[..., None, None]
    if singular.any() and logarithmic:
        slope[singular] = np.linalg.pinv(a[singular]).mT
    elif singular.any():
        # The cofactors of a diagonal matrix are the products of the other entries.
        u, s, v = np.linalg.svd(a[singular])
        others = np.where(np.eye(s.shape[-1], dtype=bool), 1, s[:, None]).prod(-1)
        slope[singular] = np.linalg.det(u @ v)[:, None, None] * ((u * others[:, None]) @ v).conj()
    return slope.astype(input.dtype, order="C")


@DeterminantSlope.gradient
def slope_gradient(dy: Tensor, input: Tensor, *, logarithmic: bool, result: Tensor) -> Tensor:
    inverse = result if logarithmic else MatrixInverse(input, adjoint=True)
    turning = -times(result, adjoint_times(dy, inverse))
    if logarithmic:
        return turning
    return turning + result * Sum(conjugate(dy) * inverse, [-2, -1], keep_dims=True)


@MatrixDeterminant.gradient
def determinant_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return as_column(as_column(dy)) * DeterminantSlope(input, logarithmic=False)


def log_determinant_shapes(input: Fact) -> list[Shape]:
    return [determinant_shape(input)] * 2


@op(T=FACTORABLE, shape=log_determinant_shapes)
def LogMatrixDeterminant(input: T) -> tuple[T, T]:
    """The sign of each determinant, and the logarithm of its magnitude."""
    sign, logarithm = np.linalg.slogdet(widened(input))
    sign = np.where(np.isnan(logarithm), np.nan, sign)
    return sign.astype(input.dtype), logarithm.astype(input.dtype)


@LogMatrixDeterminant.gradient
def log_determinant_gradient(dy: list[Any], input: Tensor) -> Tensor | None:
    if dy[1] is None:
        return None
    return as_column(as_column(dy[1])) * DeterminantSlope(input, logarithmic=True)


@op(T=FACTORABLE, shape=square_shape)
def MatrixExponential(input: T) -> T:
    """The exponential of each matrix, by scaling, a Padé approximant of degree 8, and squaring."""
    a, degree = widened(input), 8
    norms = np.abs(a).sum(-2, keepdims=True).max(-1, keepdims=True, initial=0)
    finite = np.isfinite(norms)
    # Below a norm of 1, the approximant is exact in double precision.
    halvings = np.maximum(np.frexp(np.where(finite, norms, 0))[1], 0)
    a = np.where(finite, a, 0) * 0.5**halvings
    above = below = power = np.eye(a.shape[-1])
    for order in range(1, degree + 1):
        power = power @ a
        term = math.comb(degree, order) / math.perm(2 * degree, order) * power
        above, below = above + term, below + (-1) ** order * term
    result = np.linalg.solve(below, above)
    for done in range(halvings.max(initial=0)):
        result = np.where(done < halvings, result @ result, result)
    return np.where(finite, result, np.nan).astype(input.dtype)


def matrix_function_gradient(function: Op, dy: Tensor, input: Tensor) -> Tensor:
    # The derivative at A along E is the upper right block of f([[A, E], [0, A]]).
    a, side = adjoint_of(input), size_along(input, -1)
    blocks = ConcatV2([ConcatV2([a, dy], -1), ConcatV2([ZerosLike(a), a], -1)], -2)
    return function(blocks)[..., :side, side:]


@MatrixExponential.gradient
def exponential_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return matrix_function_gradient(MatrixExponential, dy, input)


def cross_shape(a: Fact, b: Fact) -> Shape:
    return triples_shape(agreed_shape([a.shape, b.shape], "`a` and `b`"))


@op(T=dtypes.REALS, shape=cross_shape, self_checking=True)
def Cross(a: T, b: T) -> T:
    """The cross products of vectors along the last axis."""
    if a.shape != b.shape:
        raise ValueError(f"needs `a` and `b` to have one shape, not {a.shape} and {b.shape}")
    require_triples(a)
    following, preceding = [1, 2, 0], [2, 0, 1]
    return a[..., following] * b[..., preceding] - a[..., preceding] * b[..., following]


@Cross.gradient
def cross_gradient(dy: Tensor, a: Tensor, b: Tensor) -> Pair:
    return Cross(b, dy), Cross(dy, a)
