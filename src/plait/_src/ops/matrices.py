"""What the ops on batches of matrices share: parts of shape rules, kernels and gradients."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.tensor import Tensor
from plait._src.ops.casting import conjugate
from plait._src.ops.creation import Range
from plait._src.ops.diagonals import MatrixDiagPart, MatrixSetDiag
from plait._src.ops.joining import ConcatV2
from plait._src.ops.products import BatchMatMulV2
from plait._src.ops.sequences import MatrixBandPart
from plait._src.ops.shaping import ExpandDims, Rank, Shape as ShapeOf, Transpose
from plait._src.shapes.requirements import ShapeError, require_equal, show
from plait._src.shapes.sizes import Shape

FACTORABLE = dtypes.INEXACT - {dtypes.bfloat16}


def matrices_shape(x: Fact) -> Shape:
    if x.shape is not None and len(x.shape) < 2:
        raise ShapeError(f"needs a rank of at least 2, but the shape is {show(x.shape)}")
    return x.shape


def square_shape(x: Fact) -> Shape:
    shape = matrices_shape(x)
    if shape is None:
        return None
    side = require_equal(shape[-2], shape[-1], "needs square matrices, but they are {} by {}")
    return (*shape[:-2], side, side)


def widened(x: Array) -> Array:
    """`x` in double precision, in which NumPy calls LAPACK whatever it is given."""
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64, copy=False)


def adjoint_of(x: Tensor) -> Tensor:
    order: Any
    if x.ndim is None:
        rank = Rank(x)
        order = ConcatV2([Range(0, rank - 2, 1), rank - [1, 2]], 0)
    else:
        order = [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]
    return Transpose(conjugate(x), order)


def times(a: Tensor, b: Tensor) -> Tensor:
    return BatchMatMulV2(a, b)


def adjoint_times(a: Tensor, b: Tensor) -> Tensor:
    return BatchMatMulV2(a, b, adj_x=True)


def times_adjoint(a: Tensor, b: Tensor) -> Tensor:
    return BatchMatMulV2(a, b, adj_y=True)


def as_row(x: Tensor) -> Tensor:
    return ExpandDims(x, -2)


def as_column(x: Tensor) -> Tensor:
    return ExpandDims(x, -1)


def half_lower(x: Tensor) -> Tensor:
    """The lower triangle with the diagonal halved: with its adjoint, it makes a Hermitian `x`."""
    return MatrixSetDiag(MatrixBandPart(x, -1, 0), 0.5 * MatrixDiagPart(x))


def size_along(x: Tensor, axis: int) -> Any:
    """A number if the size is known, and otherwise a scalar tensor."""
    known = None if x.ndim is None else x.shape.as_list()[axis]
    return ShapeOf(x)[axis] if known is None else known
