"""Ranks, axes and sizes, as the NumPy functions take them."""

from __future__ import annotations

import operator
from typing import Any

from plait._src.api import arrays
from plait._src.api.numpy.promotion import asarray
from plait._src.core.conversion import contains_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.frontend.counts import as_counts
from plait._src.ops.operands import static_value


def known_rank(x: Tensor, least: int = 0) -> int:
    if x.ndim is None:
        raise ValueError(f"This function needs to know the rank of {x!r}. Use tf.ensure_shape.")
    if x.ndim < least:
        raise ValueError(f"This function needs a rank of {least} or more, not shape {x.shape}.")
    return x.ndim


def known_integers(value: Any, what: str) -> list[int]:
    """An integer or a sequence of them, which may be tensors whose values are known."""
    if contains_tensor(value):
        value = static_value(asarray(value))
        if value is None:
            raise ValueError(f"{what} must be known before the graph runs.")
        value = value.tolist()
    is_sequence = isinstance(value, (list, tuple, range)) or bool(getattr(value, "ndim", False))
    return [operator.index(item) for item in (value if is_sequence else [value])]


def positive_axes(axes: Any, rank: int) -> list[int]:
    given = known_integers(axes, "An axis")
    for axis in given:
        if not -rank <= axis < rank:
            raise ValueError(f"The axis {axis} is not in [{-rank}, {rank}).")
    return [axis % rank for axis in given]


def positive_axis(axis: Any, x: Tensor) -> int:
    (found,) = positive_axes(axis, known_rank(x))
    return found


def size_along(x: Tensor, axis: Any) -> Any:
    """One size: an `int` if it is known, and otherwise a tensor."""
    if x.ndim is not None and not is_tensor_like(axis):
        size = x.shape.as_list()[positive_axis(axis, x)]
        if size is not None:
            return size
    return arrays.shape(x)[axis]


def all_sizes(x: Tensor) -> list[Any]:
    return [size_along(x, axis) for axis in range(known_rank(x))]


def as_shape(shape: Any) -> Tensor:
    """One size or several, as an int32 vector."""
    if isinstance(shape, (list, tuple)) and contains_tensor(shape):
        shape = [as_counts(size, "A size") for size in shape]
    vector = as_counts(shape, "A shape")
    return arrays.reshape(vector, [-1]) if not vector.ndim else vector


def flattened_unless(axis: Any, x: Tensor) -> tuple[Tensor, Any]:
    """`x` and the axis to work along. With no axis, that is the only one of the flat `x`."""
    return (arrays.reshape(x, [-1]), 0) if axis is None else (x, axis)


def with_rank_at_least(x: Tensor, rank: Any) -> Tensor:
    """`x`, with leading axes of size 1 if it has too few."""
    if x.ndim is not None and isinstance(rank, int):
        return x if x.ndim >= rank else x[(None,) * (rank - x.ndim)]
    missing = rank - arrays.rank(x)
    ones = arrays.broadcast_to(1, [(missing + abs(missing)) // 2])
    return arrays.reshape(x, arrays.concat([ones, arrays.shape(x)], 0))


def refuse_out(out: Any) -> None:
    if out is not None:
        raise ValueError("`out` is not supported: tensors never change.")
