"""Holding values, or their norms, within limits. `IndexedSlices` stay sparse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.api.reductions import reduce_sum
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import AddN, Maximum, Minimum, Mul, RealDiv, Square
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import Equal, IsFinite
from plait._src.ops.logic import SelectV2
from plait._src.ops.transcendental import Sqrt

__all__ = [
    "clip_by_global_norm",
    "clip_by_norm",
    "clip_by_value",
    "global_norm",
]


def _values(t: Any) -> Tensor:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t)


def _with_values(t: Any, values: Tensor) -> Any:
    """`values` in place of those of `t`, which a limit must not have enlarged by broadcasting."""
    if isinstance(t, IndexedSlices):
        t.values.shape.assert_is_compatible_with(values.shape)
        return IndexedSlices(values, t.indices, t.dense_shape)
    t.shape.assert_is_compatible_with(values.shape)
    return values


def _as_operand(t: Any) -> Any:
    return t if isinstance(t, IndexedSlices) else convert_to_tensor(t)


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """`t`, held between two limits."""
    t = _as_operand(t)
    capped = Minimum(_values(t), clip_value_max)
    return _with_values(t, Maximum(capped, clip_value_min, name=name or "clip_by_value"))


def _unless_unlimited(
    clip_norm: Any, unclipped: Any, dtype: DType, clipped: Callable[[Any], Tensor]
) -> Tensor:
    """`clipped(clip_norm)`, or `unclipped` for an infinite limit, of which that would make NaN."""
    if isinstance(clip_norm, (int, float)) and clip_norm != np.inf:
        return clipped(clip_norm)
    limit = convert_to_tensor(clip_norm, dtype_hint=dtype)
    is_unlimited = Equal(limit, np.inf)
    # The branch that is not taken must stay finite too, or it would spoil the gradient.
    return SelectV2(is_unlimited, unclipped, clipped(SelectV2(is_unlimited, 1, limit)))


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    """`t`, scaled down where its Euclidean norm along `axes` is more than `clip_norm`."""
    t = _as_operand(t)
    values = _values(t)
    total = reduce_sum(Square(values), axes, keepdims=True)
    # The square root is kept away from zero, where its gradient is infinite.
    positive = total > 0
    norm = SelectV2(positive, Sqrt(SelectV2(positive, total, 1)), total)

    def clipped(limit: Any) -> Tensor:
        return RealDiv(values * limit, Maximum(norm, limit), name=name or "clip_by_norm")

    return _with_values(t, _unless_unlimited(clip_norm, values, values.dtype, clipped))


def _operands(t_list: Any) -> list[Any]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"`t_list` must be a sequence of tensors, not a {type(t_list).__name__}.")
    return [None if t is None else _as_operand(t) for t in t_list]


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The Euclidean norm of all the elements of several tensors. `None` is skipped."""
    totals = [reduce_sum(Square(_values(t))) for t in _operands(t_list) if t is not None]
    return Sqrt(AddN(totals) if totals else 0.0, name=name or "global_norm")


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Any]:
    """The tensors, scaled alike to a global norm of at most `clip_norm`, and the norm they had.

    If that norm is not finite they are all NaN, so that the failure shows.
    """
    operands = _operands(t_list)
    if use_norm is None:
        use_norm = global_norm(operands)
    norm = convert_to_tensor(use_norm)

    def share(given: Any) -> Tensor:
        limit = convert_to_tensor(given, dtype_hint=norm.dtype)
        return limit * Minimum(1 / norm, 1 / limit)

    scale = SelectV2(IsFinite(norm), _unless_unlimited(clip_norm, 1, norm.dtype, share), np.nan)

    def scaled(t: Any) -> Any:
        factor = cast_to(scale, t.dtype)
        return _with_values(t, Mul(_values(t), factor, name=name or "clip_by_global_norm"))

    return [None if t is None else scaled(t) for t in operands], use_norm
