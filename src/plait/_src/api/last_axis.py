"""Arranging a tensor for an op that works along the last axis, or on the rows of a matrix."""

from __future__ import annotations

import numbers
from typing import Any

from plait._src.core import errors
from plait._src.core.tensor import Tensor
from plait._src.ops.comparison import Equal
from plait._src.ops.creation import Range
from plait._src.ops.logic import SelectV2
from plait._src.ops.reductions import Prod
from plait._src.ops.shaping import Rank, Reshape, Transpose, shape_vector


def last_axis_swapped(x: Tensor, axis: Any) -> Tensor:
    """`x`, with `axis` and the last axis exchanged. A second call undoes the first."""
    is_number = isinstance(axis, numbers.Integral)
    if is_number and axis == -1:
        return x
    if is_number and x.ndim is not None:
        if not -x.ndim <= axis < x.ndim:
            raise errors.invalid_argument(f"A tensor of rank {x.ndim} has no axis {axis}.")
        order = list(range(x.ndim))
        order[axis], order[-1] = order[-1], order[axis]
        return x if order[-1] == x.ndim - 1 else Transpose(x, order)
    axes = Range(0, Rank(x), 1)
    chosen, last = axes[axis], axes[-1]
    moved = SelectV2(Equal(axes, last), chosen, axes)
    return Transpose(x, SelectV2(Equal(axes, chosen), last, moved))


def as_rows(x: Tensor) -> Tensor:
    """A matrix of the vectors along the last axis."""
    if x.ndim == 2:
        return x
    # Not -1 for the rows: it cannot be worked out when they are empty.
    shape = shape_vector(x)
    return Reshape(x, [Prod(shape[:-1], 0), shape[-1]])
