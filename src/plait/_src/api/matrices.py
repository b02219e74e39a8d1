"""Diagonals, linear systems and factorizations. Every function takes batches of matrices."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from plait._src.api.linalg import matmul
from plait._src.api.reductions import reduce_max, reduce_sum
from plait._src.api.refusals import refuse, with_rank
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.ops import decompositions, diagonals, matrix_functions, solving
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import Equal, Greater
from plait._src.ops.creation import OnesLike, Range
from plait._src.ops.logic import SelectV2
from plait._src.ops.matrices import as_column, as_row, size_along
from plait._src.ops.sequences import MatrixBandPart


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


class Lu(NamedTuple):
    lu: Tensor
    p: Tensor


class LogMatrixDeterminant(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


def _padding(value: Any, like: Tensor) -> Any:
    return bool(value) if like.dtype.is_bool and isinstance(value, int) else value


def diag(
    diagonal: Any,
    name: str | None = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices with `diagonal` on diagonal `k`, or with several on the band `k=(low, high)`."""
    diagonal = convert_to_tensor(diagonal)
    padding = _padding(padding_value, diagonal)
    return diagonals.MatrixDiagV3(diagonal, k, num_rows, num_cols, padding, align=align, name=name)


def diag_part(
    input: Any,
    name: str | None = "diag_part",
    k: Any = 0,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Diagonal `k` of each matrix, or the band `k=(low, high)` with its highest diagonal first."""
    input = convert_to_tensor(input)
    padding = _padding(padding_value, input)
    return diagonals.MatrixDiagPartV3(input, k, padding, align=align, name=name)


def set_diag(
    input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """`input`, with diagonal `k` or the band `k=(low, high)` replaced."""
    return diagonals.MatrixSetDiagV3(input, diagonal, k, align=align, name=name)


def tensor_diag(diagonal: Any, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with `diagonal[i, j, ...]` at `[i, j, ..., i, j, ...]`."""
    return diagonals.Diag(diagonal, name=name)


def tensor_diag_part(input: Any, name: str | None = None) -> Tensor:
    """The elements `input[i, j, ..., i, j, ...]`."""
    return diagonals.DiagPart(input, name=name)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of the main diagonal."""
    return reduce_sum(diag_part(x), -1, name=name or "Trace")


def cholesky(input: Any, name: str | None = None) -> Tensor:
    """The lower triangle L for which L @ adjoint(L) is `input`, or NaN if there is none."""
    return solving.Cholesky(input, name=name)


def triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The x for which `matrix @ x` is `rhs`, reading only one triangle of `matrix`."""
    return solving.MatrixTriangularSolve(matrix, rhs, lower=lower, adjoint=adjoint, name=name)


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """The x for which `a @ x` is `rhs`, given `chol = cholesky(a)`."""
    return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True, name=name)


def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The x for which `matrix @ x` is `rhs`."""
    return solving.MatrixSolve(matrix, rhs, adjoint=adjoint, name=name)


def lstsq(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The shortest x that brings `matrix @ x` closest to `rhs`.

    The fast way needs full rank or a regularizer. The other takes any rank, and no regularizer.
    """
    weight = cast_to(convert_to_tensor(l2_regularizer, dtype_hint=dtypes.float64), dtypes.float64)
    return solving.MatrixSolveLs(matrix, rhs, weight, fast=fast, name=name)


def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse, or its adjoint."""
    return solving.MatrixInverse(input, adjoint=adjoint, name=name)


def det(input: Any, name: str | None = None) -> Tensor:
    """The determinant."""
    return solving.MatrixDeterminant(input, name=name)


def slogdet(input: Any, name: str | None = None) -> LogMatrixDeterminant:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return LogMatrixDeterminant(*solving.LogMatrixDeterminant(input, name=name))


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the determinant's magnitude."""
    return slogdet(matrix, name or "logdet").log_abs_determinant


def expm(input: Any, name: str | None = None) -> Tensor:
    """The matrix exponential."""
    return solving.MatrixExponential(input, name=name)


def sqrtm(input: Any, name: str | None = None) -> Tensor:
    """The principal square root, or NaN for a real matrix that has no real one."""
    return matrix_functions.MatrixSquareRoot(input, name=name)


def logm(input: Any, name: str | None = None) -> Tensor:
    """The principal logarithm of a complex matrix."""
    return matrix_functions.MatrixLogarithm(input, name=name)


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross products of vectors along the last axis, of size 3."""
    return solving.Cross(a, b, name=name)


def eigh(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A Hermitian matrix's eigenvalues, rising, and its eigenvectors as columns."""
    values, vectors = decompositions.SelfAdjointEigV2(tensor, name=name)
    return values, vectors


def eigvalsh(tensor: Any, name: str | None = None) -> Tensor:
    """A Hermitian matrix's eigenvalues, rising."""
    return decompositions.SelfAdjointEigV2(tensor, compute_v=False, name=name)[0]


def _eig(tensor: Any, compute_v: bool, name: str | None) -> list[Tensor]:
    tensor = convert_to_tensor(tensor)
    is_double = tensor.dtype.real_dtype.base_dtype is dtypes.float64
    wanted = dtypes.complex128 if is_double else dtypes.complex64
    return decompositions.Eig(tensor, Tout=wanted, compute_v=compute_v, name=name)


def eig(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Complex eigenvalues, in no particular order, and eigenvectors as columns."""
    values, vectors = _eig(tensor, True, name)
    return values, vectors


def eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """Complex eigenvalues, in no particular order."""
    return _eig(tensor, False, name)[0]


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Qr:
    """Orthonormal columns q and an upper triangle r, for which `q @ r` is `input`."""
    return Qr(*decompositions.Qr(input, full_matrices=full_matrices, name=name))


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> Lu:
    """The two triangles in one matrix, and the order of the rows that they multiply to."""
    return Lu(*decompositions.Lu(input, output_idx_type=output_idx_type, name=name))


def lu_solve(
    lower_upper: Any, perm: Any, rhs: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The x for which `a @ x` is `rhs`, given `lu(a)`. Shapes are always validated."""
    lower, upper, rows = _lu_factors(lower_upper, perm)
    halfway = triangular_solve(lower, matmul(rows, rhs))
    return triangular_solve(upper, halfway, lower=False, name=name)


def lu_matrix_inverse(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The inverse of `a`, given `lu(a)`. Shapes are always validated."""
    lower, upper, rows = _lu_factors(lower_upper, perm)
    return triangular_solve(upper, triangular_solve(lower, rows), lower=False, name=name)


def lu_reconstruct(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """`a`, given `lu(a)`. Shapes are always validated."""
    lower, upper, rows = _lu_factors(lower_upper, perm)
    return matmul(rows, matmul(lower, upper), transpose_a=True, name=name)


def _lu_factors(lower_upper: Any, perm: Any) -> tuple[Tensor, Tensor, Tensor]:
    """L, U and the permutation matrix P, for which P @ A = L @ U."""
    both = convert_to_tensor(lower_upper, dtype_hint=dtypes.float32)
    order = cast_to(convert_to_tensor(perm), dtypes.int32)
    if both.ndim is not None:
        *_, height, width = with_rank(both, 2).shape.as_list()
        is_square = height == width or None in (height, width)
        if not is_square or order.ndim not in (None, both.ndim - 1):
            raise refuse(
                f"Expected square factors, and a `perm` of one axis less, "
                f"but the shapes are {both.shape} and {order.shape}."
            )
    lower = set_diag(MatrixBandPart(both, -1, 0), OnesLike(diag_part(both)))
    rows = Equal(as_column(order), Range(0, size_along(both, -1), 1))
    return lower, MatrixBandPart(both, 0, -1), cast_to(rows, both.dtype)


def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None
) -> Any:
    """Singular values s, falling, and u and v for which `u @ diag(s) @ adjoint(v)` is `tensor`."""
    s, u, v = decompositions.Svd(
        tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name
    )
    s = cast_to(s, s.dtype.real_dtype)
    return (s, u, v) if compute_uv else s


def _real_matrices(a: Any) -> Tensor:
    a = convert_to_tensor(a)
    if not a.dtype.is_floating:
        message = f"`a` must be real floating point, but it is {a.dtype.name}."
        raise TypeError(located(message, user_location()))
    return with_rank(a, 2)


def _rounding(a: Tensor) -> Tensor:
    """The relative size below which a singular value may be rounding error."""
    side = cast_to(Maximum(size_along(a, -2), size_along(a, -1)), a.dtype)
    return side * float(np.finfo(dtypes.numpy_dtype(a.dtype)).eps)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the largest count as zero."""
    a = _real_matrices(a)
    s, u, v = svd(a)
    share = 10 * _rounding(a) if rcond is None else convert_to_tensor(rcond, s.dtype)
    kept = SelectV2(Greater(s, as_column(share * reduce_max(s, -1))), s, np.inf)
    return matmul(v / as_row(kept), u, adjoint_b=True, name=name or "pinv")


def matrix_rank(
    a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """How many singular values are above `tol`."""
    a = _real_matrices(convert_to_tensor(a, dtype_hint=dtypes.float32))
    s = svd(a, compute_uv=False)
    if tol is None:
        tol = _rounding(a) * reduce_max(s, -1, keepdims=True)
    return reduce_sum(cast_to(Greater(s, tol), dtypes.int32), -1, name=name or "matrix_rank")
