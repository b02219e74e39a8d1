"""Tridiagonal and banded matrices."""

from __future__ import annotations

from typing import Any

from plait._src.api import debugging, linalg, matrices
from plait._src.api.fourier import extended
from plait._src.api.reductions import reduce_sum
from plait._src.api.refusals import refuse, with_rank
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import bands as ops
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.creation import OnesLike
from plait._src.ops.joining import Pack
from plait._src.ops.matrices import as_column, size_along
from plait._src.ops.shaping import Size


def _known_size(x: Tensor, axis: int) -> int | None:
    return x.shape.as_list()[axis] if x.ndim else None


def compact_diagonals(diagonals: Any, layout: str) -> Tensor:
    """The three bands as rows of one tensor."""
    if layout == "compact":
        return with_rank(diagonals, 2)
    if layout == "matrix":
        matrix = with_rank(diagonals, 2)
        if len({_known_size(matrix, -1), _known_size(matrix, -2)} - {None}) > 1:
            raise refuse(f"A tridiagonal matrix must be square, but the shape is {matrix.shape}.")
        # A matrix of one element has no other diagonals to ask for.
        side = size_along(matrix, -1)
        matrix = extended(extended(matrix, 2), 2, -2)
        return matrices.diag_part(matrix, k=(-1, 1), align="LEFT_RIGHT")[..., :side]
    if layout != "sequence":
        raise refuse(f"`diagonals_format` is 'compact', 'matrix' or 'sequence', not {layout!r}.")
    if not isinstance(diagonals, (list, tuple)) or len(diagonals) != 3:
        raise refuse("A sequence of diagonals must be a list or a tuple of three.")
    above, main, below = (with_rank(x, 1) for x in diagonals)
    side = _known_size(main, -1)
    if side is not None and {_known_size(x, -1) for x in (above, below)} - {None, side, side - 1}:
        raise refuse(f"The outer diagonals must have {side} or {side - 1} entries.")
    length = size_along(main, -1)
    return Pack(
        [extended(above, length), main, extended(below[..., ::-1], length)[..., ::-1]], axis=-2
    )


def tridiagonal_matmul(
    diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None
) -> Tensor:
    """The product of tridiagonal matrices and `rhs`."""
    return ops.tridiagonal_times(compact_diagonals(diagonals, diagonals_format), rhs, name)


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
    perturb_singular: bool = False,
) -> Tensor:
    """Solves tridiagonal systems, for matrices or vectors. A singular system gives NaN."""
    if perturb_singular and not partial_pivoting:
        raise refuse("`perturb_singular` needs `partial_pivoting`.")
    bands = compact_diagonals(diagonals, diagonals_format)
    rhs = convert_to_tensor(rhs, dtype_hint=bands.dtype)
    rhs = conjugate(rhs) if conjugate_rhs else rhs
    is_vector = bands.ndim is not None and rhs.ndim == bands.ndim - 1
    if is_vector or transpose_rhs:
        rhs = as_column(rhs) if is_vector else linalg.matrix_transpose(rhs)
    if bands.ndim is not None:
        *batch, count, side = bands.shape.as_list()
        if count not in (3, None) or not rhs.shape.is_compatible_with([*batch, side, None]):
            raise refuse(f"Three diagonals of shape {bands.shape} cannot solve {rhs.shape}.")
    x = ops.TridiagonalSolve(
        bands, rhs, partial_pivoting=partial_pivoting, perturb_singular=perturb_singular, name=name
    )
    return x[..., 0] if is_vector else x


def banded_triangular_solve(
    bands: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """`triangular_solve`, given the bands that `diag_part` gives with align="LEFT_RIGHT"."""
    return ops.BandedTriangularSolve(bands, rhs, lower=lower, adjoint=adjoint, name=name)


def _selection(values: Tensor, select: str, bounds: Any) -> slice:
    if select == "a":
        return slice(None)
    if select not in ("i", "v"):
        raise refuse(f"`select` is 'a', 'i' or 'v', not {select!r}.")
    low, high = bounds[0], bounds[1]
    debugging.assert_less_equal(low, high, "`select_range` is empty.")
    if select == "i":
        return slice(low, high + 1)
    return slice(*(reduce_sum(cast_to(values <= bound, dtypes.int32)) for bound in (low, high)))


def eigh_tridiagonal(
    alpha: Any,
    beta: Any,
    eigvals_only: bool = True,
    select: str = "a",
    select_range: Any = None,
    tol: Any = None,
    name: str | None = None,
) -> Any:
    """The eigenvalues of the Hermitian matrix with the diagonal `alpha`, and `beta` above it.

    `select` takes all ("a"), indices in [low, high] ("i") or values in (low, high] ("v").
    The results are exact to rounding, which meets any `tol`.
    """
    alpha, beta = convert_to_tensor(alpha), convert_to_tensor(beta)
    if alpha.dtype.base_dtype is not beta.dtype.base_dtype:
        raise refuse(f"`alpha` is {alpha.dtype.name}, but `beta` is {beta.dtype.name}.")
    debugging.assert_equal(Size(alpha), Size(beta) + 1, "`beta` must be one shorter than `alpha`.")
    whole = compact_diagonals([beta, alpha, conjugate(beta)], "sequence")
    dense = ops.tridiagonal_times(whole, matrices.diag(OnesLike(alpha)))
    values, vectors = (matrices.eigvalsh(dense), None) if eigvals_only else matrices.eigh(dense)
    values = cast_to(values, values.dtype.real_dtype)
    chosen = _selection(values, select, select_range)
    return values[chosen] if vectors is None else (values[chosen], vectors[:, chosen])
