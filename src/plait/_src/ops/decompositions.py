"""Factoring matrices: QR, LU, singular values and eigenvalues."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.comparison import Greater
from plait._src.ops.creation import ZerosLike, or_zeros
from plait._src.ops.diagonals import MatrixDiag, MatrixDiagPart, MatrixSetDiag
from plait._src.ops.division import DivNoNan
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import (
    FACTORABLE,
    adjoint_of,
    adjoint_times,
    as_column,
    as_row,
    half_lower,
    matrices_shape,
    size_along,
    square_shape,
    times,
    times_adjoint,
    widened,
)
from plait._src.ops.solving import MatrixSolve, MatrixTriangularSolve
from plait._src.shapes.requirements import ShapeError
from plait._src.shapes.sizes import Shape, minimum

_EIG_TYPES = FACTORABLE - {dtypes.float16}


def _inverse_gaps(values: Tensor) -> Tensor:
    """1 / (values[j] - values[i]), but 0 where the two are equal."""
    return DivNoNan(
        np.ones((), dtypes.numpy_dtype(values.dtype)), as_row(values) - as_column(values)
    )


def _excess_rows(x: Tensor) -> int | None:
    rows, columns = (None, None) if x.ndim is None else x.shape.as_list()[-2:]
    return None if rows is None or columns is None else rows - columns


def qr_shapes(input: Fact, *, full_matrices: bool) -> list[Shape]:
    shape = matrices_shape(input)
    if shape is None:
        return [None, None]
    *batch, rows, columns = shape
    inner = rows if full_matrices else minimum(rows, columns)
    return [(*batch, rows, inner), (*batch, inner, columns)]


@op(T=FACTORABLE, shape=qr_shapes)
def Qr(input: T, *, full_matrices: bool = False) -> tuple[T, T]:
    """Orthonormal columns and an upper triangle, whose product is the matrix."""
    q, r = np.linalg.qr(widened(input), "complete" if full_matrices else "reduced")
    return q.astype(input.dtype), r.astype(input.dtype)


@Qr.gradient
def qr_gradient(dy: list[Any], input: Tensor, *, full_matrices: bool, result: Any) -> Tensor:
    excess = _excess_rows(input)
    if full_matrices and (excess is None or excess > 0):
        raise NotImplementedError(
            "qr has a gradient with full_matrices only if rows are known not to outnumber columns."
        )
    (q, r), (dq, dr) = result, or_zeros(dy, result)
    # The columns past the leading square of R, if any, are Q's adjoint times the input's.
    side = size_along(q, -1)
    square, d_rest = r[..., :side], dr[..., side:]
    dq = dq + times_adjoint(input[..., side:], d_rest)
    lower = half_lower(times_adjoint(square, dr[..., :side]) - adjoint_times(dq, q))
    scaled = adjoint_of(dq + times(q, lower + adjoint_of(lower)))
    d_first = adjoint_of(MatrixTriangularSolve(square, scaled, lower=False))
    return ConcatV2([d_first, times(q, d_rest)], -1)


def svd_shapes(input: Fact, *, compute_uv: bool, full_matrices: bool) -> list[Shape]:
    shape = matrices_shape(input)
    if shape is None:
        return [None, None, None] if compute_uv else [None, (), ()]
    batch, count = shape[:-2], minimum(*shape[-2:])
    bases = [(*batch, side, side if full_matrices else count) for side in shape[-2:]]
    return [(*batch, count), *(bases if compute_uv else [(), ()])]


@op(T=FACTORABLE, shape=svd_shapes)
def Svd(input: T, *, compute_uv: bool = True, full_matrices: bool = False) -> tuple[T, T, T]:
    """Singular values, largest first, and the left and right vectors as columns."""
    finite = np.expand_dims(np.isfinite(input).all((-2, -1)), -1)
    wide = np.where(finite[..., None], widened(input), 0)
    if compute_uv:
        u, s, flipped = np.linalg.svd(wide, full_matrices)
        u, v = (np.where(finite[..., None], x, np.nan) for x in (u, flipped.mT.conj()))
    else:
        s, u, v = np.linalg.svd(wide, compute_uv=False), np.zeros(()), np.zeros(())
    s = np.where(finite, s, np.nan)
    return s.astype(input.dtype), u.astype(input.dtype), v.astype(input.dtype)


def _thin(basis: Tensor, slope: Tensor, count: Any) -> tuple[Tensor, Tensor]:
    """The first columns of a full basis, and their gradient: the others turn with them."""
    first = basis[..., :count]
    turning = times(basis[..., count:], adjoint_times(slope[..., count:], first))
    return first, slope[..., :count] - turning


def _outside_span(basis: Tensor, slope: Tensor, inside: Tensor, s: Tensor) -> Tensor:
    # A square basis spans everything, and a small singular value would magnify mere rounding.
    is_partial = cast_to(Greater(size_along(basis, -2), size_along(basis, -1)), s.dtype)
    return (slope - times(basis, inside)) * as_row(DivNoNan(is_partial, s))


@Svd.gradient
def svd_gradient(
    dy: list[Any], input: Tensor, *, compute_uv: bool, full_matrices: bool, result: Any
) -> Tensor | None:
    s, u, v = result if compute_uv else Svd(input)
    count = size_along(s, -1)
    if not compute_uv or (dy[1] is None and dy[2] is None):
        if dy[0] is None:
            return None
        return times_adjoint(u[..., :count] * as_row(dy[0]), v[..., :count])
    ds, du, dv = or_zeros(dy, result)
    if full_matrices:
        if abs(_excess_rows(input) or 0) > 1:
            raise NotImplementedError(
                "svd has no gradient with full_matrices if rows and columns differ by more than 1."
            )
        (u, du), (v, dv) = _thin(u, du, count), _thin(v, dv, count)
    left, right = adjoint_times(u, du), adjoint_times(v, dv)
    left_turn, right_turn = left - adjoint_of(left), right - adjoint_of(right)
    if input.dtype.is_complex:
        ds = ds + DivNoNan(MatrixDiagPart(left_turn), 2 * s)
    inner = (left_turn * as_row(s) + as_column(s) * right_turn) * _inverse_gaps(s * s)
    along_v = times(u, inner + MatrixDiag(ds)) + _outside_span(u, du, left, s)
    return times_adjoint(along_v, v) + times_adjoint(u, _outside_span(v, dv, right, s))


def eigen_shapes(input: Fact, *, compute_v: bool) -> list[Shape]:
    shape = square_shape(input)
    return [None if shape is None else shape[:-1], shape if compute_v else ()]


@op(T=FACTORABLE, shape=eigen_shapes)
def SelfAdjointEigV2(input: T, *, compute_v: bool = True) -> tuple[T, T]:
    """Rising eigenvalues, and eigenvectors as columns, from the lower triangle."""
    wide = np.tril(widened(input))
    if np.isnan(wide).any():
        raise ValueError("Self-adjoint eigen decomposition was not successful: the input has NaN.")
    e, v = np.linalg.eigh(wide) if compute_v else (np.linalg.eigvalsh(wide), np.zeros(()))
    return e.astype(input.dtype), v.astype(input.dtype)


@SelfAdjointEigV2.gradient
def eigh_gradient(dy: list[Any], input: Tensor, *, compute_v: bool, result: Any) -> Tensor:
    e, v = result if compute_v else SelfAdjointEigV2(input)
    scaled = v * as_row(ZerosLike(e) if dy[0] is None else dy[0])
    if compute_v and dy[1] is not None:
        scaled = scaled + times(v, _inverse_gaps(e) * adjoint_times(v, dy[1]))
    whole = times_adjoint(scaled, v)
    return half_lower(whole + adjoint_of(whole))


def eig_shapes(input: Fact, *, Tout: DType, compute_v: bool) -> list[Shape]:
    is_single = input.dtype in (dtypes.float32, dtypes.complex64)
    wanted = dtypes.complex64 if is_single else dtypes.complex128
    if Tout is not wanted:
        raise ShapeError(f"gives {wanted.name} for {input.dtype.name}, not {Tout.name}")
    return eigen_shapes(input, compute_v=compute_v)


@op(T=_EIG_TYPES, shape=eig_shapes, dtype="Tout")
def Eig(input: T, *, Tout: DType, compute_v: bool = True) -> tuple[Array, Array]:
    """Eigenvalues, in no particular order, and eigenvectors of length 1 as columns."""
    wide, wanted = widened(input), dtypes.numpy_dtype(Tout)
    e, v = np.linalg.eig(wide) if compute_v else (np.linalg.eigvals(wide), np.zeros(()))
    return e.astype(wanted), v.astype(wanted)


@Eig.gradient
def eig_gradient(
    dy: list[Any], input: Tensor, *, Tout: DType, compute_v: bool, result: Any
) -> Tensor:
    e, v = result if compute_v else Eig(input, Tout=Tout)
    de, dv = or_zeros([dy[0], dy[1] if compute_v else None], [e, v])
    inner = adjoint_times(v, dv)
    stretch = MatrixDiagPart(inner)
    # The vectors keep their length, so the part of `dv` that would stretch them drops out.
    inner = inner - adjoint_times(v, v * as_row(0.5 * (stretch + conjugate(stretch))))
    inner = MatrixSetDiag(inner * conjugate(_inverse_gaps(e)), de)
    return cast_to(MatrixSolve(v, times_adjoint(inner, v), adjoint=True), input.dtype)


def lu_shapes(input: Fact, *, output_idx_type: DType) -> list[Shape]:
    if output_idx_type not in dtypes.INDICES:
        raise ShapeError(f"gives positions as int32 or int64, not {output_idx_type.name}")
    return eigen_shapes(input, compute_v=True)[::-1]


@op(T=FACTORABLE, shape=lu_shapes, dtype="output_idx_type")
def Lu(input: T, *, output_idx_type: DType = dtypes.int32) -> tuple[T, Array]:
    """Both triangles in one matrix, and the order of the input's rows that they multiply to."""
    side, count = input.shape[-1], int(np.prod(input.shape[:-2]))
    lu = widened(input).reshape(count, side, side).copy()
    order = np.tile(np.arange(side, dtype=dtypes.numpy_dtype(output_idx_type)), (count, 1))
    each = np.arange(count)
    # Crout's order: a step finishes one column and one row, with a product for each.
    for k in range(side):
        lu[:, k:, k : k + 1] -= lu[:, k:, :k] @ lu[:, :k, k : k + 1]
        pivot = k + np.abs(lu[:, k:, k]).argmax(1)
        for rows in (lu, order):
            rows[each, k], rows[each, pivot] = rows[each, pivot], rows[each, k]
        if not (np.abs(lu[:, k, k]) > 0).all():
            raise ValueError("Input is not invertible.")
        lu[:, k + 1 :, k] /= lu[:, k, k, None]
        lu[:, k : k + 1, k + 1 :] -= lu[:, k : k + 1, :k] @ lu[:, :k, k + 1 :]
    return lu.reshape(input.shape).astype(input.dtype), order.reshape(input.shape[:-1])
