"""Products of vectors, matrices and tensors."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, einsum as summation, linalg, math
from plait._src.api.numpy.arithmetic import multiply
from plait._src.api.numpy.axes import all_sizes, known_rank, with_rank_at_least
from plait._src.api.numpy.promotion import asarray, promoted
from plait._src.api.numpy.shaping import moveaxis, ravel, reshape
from plait._src.core import errors
from plait._src.core.tensor import Tensor


def tensordot(a: Any, b: Any, axes: Any = 2) -> Tensor:
    """The sum of products along paired axes: two lists, or a count of a's last and b's first."""
    a, b = promoted(a, b)
    return linalg.tensordot(a, b, axes)


def _open_rank_matmul(x1: Tensor, x2: Tensor) -> Tensor:
    """A vector becomes a row on the left or a column on the right, and the product loses it."""
    is_row, is_column = (math.cast(math.equal(arrays.rank(x), 1), "int32") for x in (x1, x2))
    left = arrays.reshape(x1, arrays.pad(arrays.shape(x1), [[is_row, 0]], constant_values=1))
    right = arrays.reshape(x2, arrays.pad(arrays.shape(x2), [[0, is_column]], constant_values=1))
    product = linalg.matmul(left, right)
    sizes = arrays.shape(product)
    kept = sizes[-2:][is_row : 2 - is_column]
    return arrays.reshape(product, arrays.concat([sizes[:-2], kept], 0))


def matmul(x1: Any, x2: Any) -> Tensor:
    """The product of matrices, or of batches of them. Either may be a vector."""
    x1, x2 = promoted(x1, x2)
    if x1.ndim is None or x2.ndim is None:
        return _open_rank_matmul(x1, x2)
    try:
        if x2.ndim == 1:
            return linalg.tensordot(x1, x2, 1)
        if x1.ndim == 1:
            return linalg.tensordot(x1, x2, [[0], [-2]])
        return linalg.matmul(x1, x2)
    except errors.InvalidArgumentError as error:
        raise ValueError(error.message) from None


def dot(a: Any, b: Any) -> Tensor:
    """The sum of products along the last axis of `a` and the last but one, or only, of `b`."""
    a, b = promoted(a, b)
    if 0 in (known_rank(a), known_rank(b)):
        return multiply(a, b)
    return linalg.tensordot(a, b, [[-1], [-1 if b.ndim == 1 else -2]])


def inner(a: Any, b: Any) -> Tensor:
    """The sum of products along the last axes."""
    a, b = promoted(a, b)
    if 0 in (known_rank(a), known_rank(b)):
        return multiply(a, b)
    return linalg.tensordot(a, b, [[-1], [-1]])


def vdot(a: Any, b: Any) -> Tensor:
    """The dot product of all the elements, with those of `a` conjugated."""
    a, b = map(ravel, promoted(a, b))
    return dot(math.conj(a), b)


def outer(a: Any, b: Any) -> Tensor:
    """The product of each element of `a` with each of `b`, as a matrix."""
    a, b = map(ravel, promoted(a, b))
    return multiply(a[:, None], b)


def kron(a: Any, b: Any) -> Tensor:
    """The Kronecker product: a block of `b` for each element of `a`."""
    a, b = promoted(a, b)
    rank = max(known_rank(a), known_rank(b))
    a, b = with_rank_at_least(a, rank), with_rank_at_least(b, rank)
    blocks = multiply(a[(slice(None), None) * rank], b[(None, slice(None)) * rank])
    return reshape(blocks, [m * n for m, n in zip(all_sizes(a), all_sizes(b), strict=True)])


def _components(x: Tensor, axis: int) -> list[Tensor]:
    """The components of vectors along an axis. If its size is open, there are three."""
    x = moveaxis(x, axis, -1)
    count = x.shape.as_list()[-1]
    if count is None:
        missing = math.cast(math.equal(arrays.shape(x)[-1], 2), "int32")
        x = arrays.pad(x, [[0, 0]] * (known_rank(x) - 1) + [[0, missing]])
    elif count not in (2, 3):
        raise ValueError(f"A cross product needs vectors of 2 or 3 elements, not {count}.")
    return arrays.unstack(x, count or 3, -1)


def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Tensor:
    """The cross product. For two vectors in the plane, only its third component."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = promoted(a, b)
    u, v = _components(a, axisa), _components(b, axisb)
    third = u[0] * v[1] - u[1] * v[0]
    if len(u) == len(v) == 2:
        return third
    height, other_height = (w[2] if len(w) == 3 else 0 for w in (u, v))
    parts = [u[1] * other_height - height * v[1], height * v[0] - u[0] * other_height, third]
    return arrays.stack(parts, axisc)


def einsum(
    subscripts: str,
    *operands: Any,
    dtype: Any = None,
    casting: str = "safe",
    optimize: Any = False,
) -> Tensor:
    """The sum of products that `subscripts` describes."""
    if casting not in ("safe", "no"):
        raise ValueError(f'`casting` must be "safe" or "no", not {casting!r}.')
    if optimize not in (False, True, "greedy", "optimal"):
        raise ValueError(f'`optimize` must be a bool, "greedy" or "optimal", not {optimize!r}.')
    tensors = promoted(*operands) if casting == "safe" else operands
    return summation.einsum(subscripts, *(asarray(x, dtype) for x in tensors))
