"""Making, reading and replacing the diagonals of matrices."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import ZerosLike, zero_of
from plait._src.ops.operands import agreed_sizes, folded, require_flat
from plait._src.shapes.requirements import (
    ShapeError,
    require_any_zero,
    require_at_most,
    require_equal,
    require_rank,
    show,
)
from plait._src.shapes.sizes import Shape, Size, maximum, minimum

_PLAIN = dtypes.NUMBERS | {dtypes.bool}
_WIDE = dtypes.INEXACT | dtypes.INDICES
_ALIGNMENTS = ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")


def _band(k: Fact, align: str) -> tuple[int, int] | None:
    """The lowest and the highest diagonal, if they are known."""
    if align not in _ALIGNMENTS:
        raise ShapeError(f"needs `align` to be one of {_ALIGNMENTS}, but it is {align!r}")
    require_flat(k, "`k`")
    ends = k.integers()
    if ends is None:
        return None
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise ShapeError(f"needs `k` to be one diagonal or a low and a high one, not {list(ends)}")
    return ends[0], ends[-1]


def _require_axes(shape: tuple[Size, ...], count: int) -> None:
    if len(shape) < count:
        raise ShapeError(f"needs a rank of at least {count}, but the shape is {show(shape)}")


def _packed_shape(shape: tuple[Size, ...], low: int, high: int) -> tuple[Size, ...]:
    _require_axes(shape, 2)
    *batch, rows, columns = shape
    if low < 0:
        require_at_most(1 - low, rows, f"has no diagonal {low} in a matrix of {{}} rows", rows)
    if high > 0:
        message = f"has no diagonal {high} in a matrix of {{}} columns"
        require_at_most(1 + high, columns, message, columns)
    length = minimum(rows + min(high, 0), columns - max(low, 0))
    return (*batch, length) if low == high else (*batch, high - low + 1, length)


def _matrix_shape(
    packed: tuple[Size, ...], low: int, high: int, rows: int, columns: int
) -> tuple[Size, ...]:
    count = 1 if low == high else 2
    _require_axes(packed, count)
    if low != high:
        require_equal(packed[-2], high - low + 1, "got {} diagonals, but `k` spans {}")
    least_rows, least_columns = packed[-1] - min(high, 0), packed[-1] + max(low, 0)
    if rows == columns == -1:
        side = maximum(least_rows, least_columns)
        return (*packed[:-count], side, side)
    height = least_rows if rows == -1 else rows
    width = least_columns if columns == -1 else columns
    require_at_most(least_rows, height, "needs at least {} rows, but got {}")
    require_at_most(least_columns, width, "needs at least {} columns, but got {}")
    message = "needs the diagonals to reach the last of {} rows or of {} columns"
    require_any_zero([height - least_rows, width - least_columns], message, height, width)
    return (*packed[:-count], height, width)


def _places(shape: tuple[int, ...], k: Array, align: str) -> Iterator[tuple[Any, Any]]:
    """For each diagonal of the band, its index in the matrices and in the packed form."""
    rows, columns = shape[-2:]
    low, high = int(k.flat[0]), int(k.flat[-1])
    longest = min(rows + min(high, 0), columns - max(low, 0))
    for offset in range(low, high + 1):
        length = max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)
        start = longest - length if align.split("_")[offset < 0] == "RIGHT" else 0
        steps, span = np.arange(length), slice(start, start + length)
        packed = (..., span) if low == high else (..., high - offset, span)
        yield (..., steps - min(offset, 0), steps + max(offset, 0)), packed


def _write(matrices: Array, diagonal: Array, k: Array, align: str) -> Array:
    for inside, packed in _places(matrices.shape, k, align):
        matrices[inside] = diagonal[packed]
    return matrices


def band_matrix_shape(
    diagonal: Fact, k: Fact, num_rows: Fact, num_cols: Fact, padding_value: Fact, *, align: str
) -> Shape:
    for operand in (num_rows, num_cols, padding_value):
        require_rank(operand.shape, 0, "each size, and the padding")
    band, rows, columns = _band(k, align), num_rows.integers(), num_cols.integers()
    if diagonal.shape is None or band is None or rows is None or columns is None:
        return None
    return _matrix_shape(diagonal.shape, *band, rows[0], columns[0])


@op(T=_PLAIN, shape=band_matrix_shape)
def MatrixDiagV3(
    diagonal: T,
    k: Int32,
    num_rows: Int32,
    num_cols: Int32,
    padding_value: T,
    *,
    align: str = "RIGHT_LEFT",
) -> T:
    """Matrices with these diagonals, the highest first. A size of -1 is inferred."""
    ends = int(k.flat[0]), int(k.flat[-1])
    shape: Any = _matrix_shape(diagonal.shape, *ends, int(num_rows), int(num_cols))
    return _write(np.full(shape, padding_value), diagonal, k, align)


@MatrixDiagV3.gradient
def band_matrix_gradient(dy: Tensor, diagonal: Tensor, k: Tensor, *_: Tensor, align: str) -> Any:
    return (MatrixDiagPartV3(dy, folded(k), zero_of(dy.dtype), align=align),)


def band_part_shape(input: Fact, k: Fact, padding_value: Fact, *, align: str) -> Shape:
    require_rank(padding_value.shape, 0, "the padding")
    band = _band(k, align)
    return None if input.shape is None or band is None else _packed_shape(input.shape, *band)


@op(T=_PLAIN, shape=band_part_shape)
def MatrixDiagPartV3(input: T, k: Int32, padding_value: T, *, align: str = "RIGHT_LEFT") -> T:
    """A band of diagonals, the highest first, with the short ones padded."""
    shape: Any = _packed_shape(input.shape, int(k.flat[0]), int(k.flat[-1]))
    result = np.full(shape, padding_value)
    for inside, packed in _places(input.shape, k, align):
        result[packed] = input[inside]
    return result


@MatrixDiagPartV3.gradient
def band_part_gradient(dy: Tensor, input: Tensor, k: Tensor, *_: Tensor, align: str) -> Any:
    return (MatrixSetDiagV3(ZerosLike(input), dy, folded(k), align=align),)


def _replaced_shape(input: Fact, diagonal: Fact, band: tuple[int, int] | None) -> Shape:
    if input.shape is not None and band is not None:
        wanted = _packed_shape(input.shape, *band)
        if diagonal.shape is not None:
            agreed_sizes(diagonal.shape, wanted, "the new diagonals and the old")
    return input.shape


def set_band_shape(input: Fact, diagonal: Fact, k: Fact, *, align: str) -> Shape:
    return _replaced_shape(input, diagonal, _band(k, align))


@op(T=_PLAIN, shape=set_band_shape)
def MatrixSetDiagV3(input: T, diagonal: T, k: Int32, *, align: str = "RIGHT_LEFT") -> T:
    """Matrices with a band of diagonals replaced."""
    return _write(input.copy(), diagonal, k, align)


@MatrixSetDiagV3.gradient
def set_band_gradient(dy: Tensor, input: Tensor, diagonal: Tensor, k: Tensor, *, align: str) -> Any:
    rest = MatrixSetDiagV3(dy, ZerosLike(diagonal), folded(k), align=align)
    return rest, MatrixDiagPartV3(dy, folded(k), zero_of(dy.dtype), align=align)


def matrix_diag_shape(diagonal: Fact) -> Shape:
    return None if diagonal.shape is None else _matrix_shape(diagonal.shape, 0, 0, -1, -1)


@op(T=_PLAIN, shape=matrix_diag_shape)
def MatrixDiag(diagonal: T) -> T:
    """Square matrices with this main diagonal."""
    zeros = np.zeros(diagonal.shape + diagonal.shape[-1:], diagonal.dtype)
    return _write(zeros, diagonal, np.array(0), "LEFT_LEFT")


@MatrixDiag.gradient
def matrix_diag_gradient(dy: Tensor, diagonal: Tensor) -> Tensor:
    return MatrixDiagPart(dy)


def matrix_diag_part_shape(input: Fact) -> Shape:
    return None if input.shape is None else _packed_shape(input.shape, 0, 0)


@op(T=_PLAIN, shape=matrix_diag_part_shape)
def MatrixDiagPart(input: T) -> T:
    """The main diagonal of each matrix."""
    return np.diagonal(input, 0, -2, -1).copy()


@MatrixDiagPart.gradient
def matrix_diag_part_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return MatrixSetDiag(ZerosLike(input), dy)


def set_diag_shape(input: Fact, diagonal: Fact) -> Shape:
    return _replaced_shape(input, diagonal, (0, 0))


@op(T=_PLAIN, shape=set_diag_shape)
def MatrixSetDiag(input: T, diagonal: T) -> T:
    """Matrices with the main diagonal replaced."""
    return _write(input.copy(), diagonal, np.array(0), "LEFT_LEFT")


@MatrixSetDiag.gradient
def set_diag_gradient(dy: Tensor, input: Tensor, diagonal: Tensor) -> tuple[Tensor, Tensor]:
    return MatrixSetDiag(dy, ZerosLike(diagonal)), MatrixDiagPart(dy)


def diag_shape(diagonal: Fact) -> Shape:
    if diagonal.shape is None:
        return None
    _require_axes(diagonal.shape, 1)
    return diagonal.shape * 2


@op(T=_WIDE, shape=diag_shape)
def Diag(diagonal: T) -> T:
    """A tensor of twice the rank, which is zero unless the two halves of an index agree."""
    return np.diag(diagonal.ravel()).reshape(diagonal.shape * 2)


@Diag.gradient
def diag_gradient(dy: Tensor, diagonal: Tensor) -> Tensor:
    return DiagPart(dy)


def diag_part_shape(input: Fact) -> Shape:
    if input.shape is None:
        return None
    _require_axes(input.shape, 2)
    half = len(input.shape) // 2
    return agreed_sizes(input.shape[:half], input.shape[half:], "the two halves of the shape")


@op(T=_WIDE, shape=diag_part_shape)
def DiagPart(input: T) -> T:
    """The elements at which the two halves of the index agree."""
    half = input.shape[: input.ndim // 2]
    count = int(np.prod(half))
    return input.reshape(count, count).diagonal().copy().reshape(half)


@DiagPart.gradient
def diag_part_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return Diag(dy)
