"""Products, transposes and norms of vectors and matrices."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.api.reductions import (
    reduce_all,
    reduce_euclidean_norm,
    reduce_max,
    reduce_prod,
    reduce_sum,
)
from plait._src.api.refusals import refuse
from plait._src.control.checks import errors_wait, unranked
from plait._src.core import dtypes, shortcuts
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops import casting
from plait._src.ops.arithmetic import RealDiv
from plait._src.ops.comparison import NotEqual
from plait._src.ops.creation import Range
from plait._src.ops.decompositions import Svd
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import ConcatV2
from plait._src.ops.plumbing import Identity
from plait._src.ops.products import MatMul, matrix_operands
from plait._src.ops.shaping import ExpandDims, Rank, Reshape, Shape, Squeeze, Transpose

__all__ = [
    "adjoint",
    "matmul",
    "matrix_transpose",
    "matvec",
    "norm",
    "normalize",
    "tensordot",
]

_ANY_RANK = 1 << 10


@shortcuts.product(
    "not (transpose_a or transpose_b or adjoint_a or adjoint_b) and output_type is None"
)
def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of two matrices, or of two batches of them, which broadcast.

    `a_is_sparse`, `b_is_sparse`, `grad_a` and `grad_b` are hints that do not change the result.
    """
    a, b, product = matrix_operands(a, b)
    if output_type is not None:
        a, b = (casting.cast_to(x, dtypes.as_dtype(output_type)) for x in (a, b))
    if not (transpose_a or transpose_b or adjoint_a or adjoint_b):
        return product.call(a, b, name=name or "MatMul")
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise refuse("matmul takes the transpose of an operand or its adjoint, not both.")
    flip_a, flip_b = transpose_a or adjoint_a, transpose_b or adjoint_b
    # MatMul can only transpose, and the batched op can only take adjoints.
    if adjoint_a if product is MatMul else transpose_a:
        a = casting.conjugate(a)
    if adjoint_b if product is MatMul else transpose_b:
        b = casting.conjugate(b)
    if product is MatMul:
        return MatMul.call(a, b, transpose_a=flip_a, transpose_b=flip_b, name=name)
    return product(a, b, adj_x=flip_a, adj_y=flip_b, name=name or "MatMul")


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of a matrix and a vector, or of batches of them."""
    column = ExpandDims(convert_to_tensor(b, dtype_hint=a.dtype if is_tensor_like(a) else None), -1)
    product = matmul(a, column, transpose_a=transpose_a, adjoint_a=adjoint_a)
    return Squeeze(product, squeeze_dims=[-1], name=name or "MatVec")


def matrix_transpose(
    a: Any, name: str | None = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """`a`, with its last two axes exchanged."""
    a = convert_to_tensor(a)
    order: Any
    if a.ndim is None:
        rank = Rank(a)
        order = ConcatV2([Range(0, rank - 2, 1), rank - [1, 2]], 0)
    elif a.ndim < 2:
        raise refuse(f"A matrix needs a rank of at least 2, but the shape is {a.shape}.")
    else:
        order = [*range(a.ndim - 2), a.ndim - 1, a.ndim - 2]
    return Transpose(casting.conjugate(a) if conjugate else a, order, name=name)


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The conjugate of the transpose."""
    return matrix_transpose(matrix, name or "adjoint", conjugate=True)


def _paired_axes(axes: Any, ranks: tuple[int, int]) -> list[list[int]]:
    if is_tensor_like(axes):
        axes = fact_of(convert_to_tensor(axes)).constant
        if axes is None:
            raise NotImplementedError("tensordot needs axes that are known before the graph runs.")
    if not np.iterable(axes):
        count = int(axes)
        if not 0 <= count <= min(ranks):
            raise refuse(f"tensordot cannot pair {count} axes of tensors of ranks {ranks}.")
        return [list(range(ranks[0] - count, ranks[0])), list(range(count))]
    sides = [[int(axis) for axis in np.ravel(side)] for side in axes]
    if len(sides) != 2 or len(sides[0]) != len(sides[1]):
        raise refuse(f"tensordot needs two lists of axes of one length, but got {sides}.")
    for side, rank in zip(sides, ranks, strict=True):
        if not all(-rank <= axis < rank for axis in side):
            raise refuse(f"tensordot got the axes {side} for a tensor of rank {rank}.")
    return [[axis % rank for axis in side] for side, rank in zip(sides, ranks, strict=True)]


def _sizes(x: Tensor, axes: Sequence[int]) -> list[Any]:
    known = x.shape.as_list()
    return [Shape(x)[axis] if known[axis] is None else known[axis] for axis in axes]


def _as_matrix(x: Tensor, rows: list[int], columns: list[int]) -> Tensor:
    shape = [math.prod(_sizes(x, rows)), math.prod(_sizes(x, columns))]
    order = rows + columns
    return Reshape(x if order == list(range(len(order))) else Transpose(x, order), shape)


def _open_rank_tensordot(a: Tensor, b: Tensor, axes: Any, name: str) -> Tensor:
    # As if the ranks were large, which counts a's last axes from its end.
    a_paired, b_paired = (
        [axis - _ANY_RANK if axis >= _ANY_RANK // 2 else axis for axis in side]
        for side in _paired_axes(axes, (_ANY_RANK, _ANY_RANK))
    )
    matrices, free_sizes = [], []
    for x, listed in ((a, a_paired), (b, b_paired)):
        shape, every = Shape(x), Range(0, Rank(x), 1)
        given = np.array(listed, np.int32)
        paired = GatherV2(every, Rank(x) * (given < 0).astype(np.int32) + given, 0)
        free = every[reduce_all(NotEqual(every[:, None], paired), 1)]
        counts = [reduce_prod(GatherV2(shape, side, 0)) for side in (free, paired)]
        matrices.append(Reshape(Transpose(x, ConcatV2([free, paired], 0)), counts))
        free_sizes.append(GatherV2(shape, free, 0))
    return Reshape(MatMul(*matrices, transpose_b=True), ConcatV2(free_sizes, 0), name=name)


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """The sum of products along paired axes: two lists, or a count of a's last and b's first."""
    a = convert_to_tensor(a, dtype_hint=b.dtype if is_tensor_like(b) else None)
    b = convert_to_tensor(b, dtype_hint=a.dtype)
    if a.ndim is None or b.ndim is None:
        return _open_rank_tensordot(a, b, axes, name or "Tensordot")
    try:
        a_paired, b_paired = _paired_axes(axes, (a.ndim, b.ndim))
    except ValueError:
        if not errors_wait():
            raise
        return _open_rank_tensordot(unranked(a), unranked(b), axes, name or "Tensordot")
    a_free = [axis for axis in range(a.ndim) if axis not in a_paired]
    b_free = [axis for axis in range(b.ndim) if axis not in b_paired]
    product = MatMul(_as_matrix(a, a_free, a_paired), _as_matrix(b, b_paired, b_free))
    return Reshape(product, _sizes(a, a_free) + _sizes(b, b_free), name=name or "Tensordot")


def _spectral_norm(x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    shape = Shape(reduce_sum(x, axis, keepdims))
    order: Any
    if x.ndim is None:
        every, paired = Range(0, Rank(x), 1), convert_to_tensor(axis) % Rank(x)
        order = ConcatV2([every[reduce_all(NotEqual(every[:, None], paired), 1)], paired], 0)
    else:
        last = [each % x.ndim for each in axis]
        order = [each for each in range(x.ndim) if each not in last] + last
    values = Svd(Transpose(x, order), compute_uv=False)[0]
    return Reshape(reduce_max(abs(values), -1), shape)


def _matrix_norm(x: Tensor, ord: Any, axis: Any, keepdims: bool) -> Tensor:
    if ord in ("euclidean", "fro"):
        return reduce_euclidean_norm(x, axis, keepdims)
    if ord == 2:
        return _spectral_norm(x, axis, keepdims)
    if ord not in (1, math.inf):
        raise refuse(f"A matrix has no norm of order {ord!r}.")
    return reduce_max(reduce_sum(abs(x), axis[0 if ord == 1 else 1], True), axis, keepdims)


def _vector_norm(x: Tensor, ord: Any, axis: Any, keepdims: bool) -> Tensor:
    if ord in ("euclidean", 2):
        return reduce_euclidean_norm(x, axis, keepdims)
    if not isinstance(ord, numbers.Real) or ord <= 0:
        raise refuse(f"A vector has no norm of order {ord!r}.")
    if ord == math.inf:
        return reduce_max(abs(x), axis, keepdims)
    if ord == 1:
        return reduce_sum(abs(x), axis, keepdims)
    return reduce_sum(abs(x) ** ord, axis, keepdims) ** (1 / ord)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The norm of the whole tensor, of vectors along one axis, or of matrices along two."""
    x = convert_to_tensor(tensor)
    if x.dtype.is_integer and ord not in (1, math.inf):
        raise refuse(f"This norm needs floats, not {x.dtype.name}. Use tf.cast.")
    if isinstance(axis, (list, tuple)) and len(axis) == 2 and axis[0] != axis[1]:
        result = _matrix_norm(x, ord, axis, bool(keepdims))
    elif axis is None or isinstance(axis, numbers.Integral):
        result = _vector_norm(x, ord, axis, bool(keepdims))
    else:
        raise refuse(f"`axis` must be None, an integer or two different integers, not {axis!r}.")
    return Identity(result, name=name or "norm")


def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The tensor divided by its norm, and that norm, with the reduced axes kept."""
    x = convert_to_tensor(tensor)
    length = casting.cast_to(norm(x, ord, axis, keepdims=True), x.dtype)
    return RealDiv(x, length, name=name or "normalize"), length
