"""Rounding floats to the levels of a few bits, as models trained for such hardware do."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import FLOATS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import OnesLike, ZerosLike
from plait._src.ops.joining import ConcatV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.shaping import Reshape, Shape as ShapeOf
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank
from plait._src.shapes.sizes import Shape

_ROUNDINGS: dict[str, Any] = {"HALF_TO_EVEN": np.rint, "HALF_UP": lambda x: np.floor(x + 0.5)}


def _levels(bits: int, is_signed: bool, is_narrow: bool) -> tuple[int, int]:
    if not 0 < bits < 63 - is_signed:
        raise errors.invalid_argument(f"`num_bits` cannot be {bits}.")
    return (is_narrow - 2 ** (bits - 1), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)


def _rounded(
    x: Array, ends: tuple[Array, Array] | None, levels: tuple[int, int], mode: str, axis: int
) -> Array:
    """Without `ends`, the range is that of `x`. There is one for each place along `axis`."""
    if mode not in _ROUNDINGS:
        raise errors.invalid_argument(f"`round_mode` cannot be {mode!r}.")
    if not x.size:
        return x
    others = tuple(each for each in range(x.ndim) if each != axis)
    if ends is None:
        low, high = x.min(others, keepdims=True), x.max(others, keepdims=True)
    else:
        low, high = (np.expand_dims(end, others) for end in ends)
        if (low > high).any():
            raise errors.invalid_argument("`input_min` must not be more than `input_max`.")
    first, last = (np.array(level, float).astype(x.dtype) for level in levels)
    # Zero is a level, so the end that needs the coarser steps sets them and the other gives way.
    most = np.array(dtypes.as_dtype(x.dtype).max, x.dtype)
    by_low = np.where(first * low > 0, first / low, most)
    by_high = np.where(last * high > 0, last / high, most)
    is_low = by_low < by_high
    scale, step = np.where(is_low, by_low, by_high), np.where(is_low, low / first, high / last)
    if ends is not None:
        x = np.clip(x, np.where(is_low, low, first * step), np.where(is_low, last * step, high))
    return (_ROUNDINGS[mode](x * scale) * step).astype(first.dtype)


def rounded_shape(input: Fact, low: Fact, high: Fact, *bits: Fact, axis: int) -> Shape:
    if axis < -1 or (input.rank is not None and axis >= input.rank):
        raise ShapeError(f"needs `axis` to be -1 or an axis of its input, not {axis}")
    pattern = () if axis == -1 else (None if input.shape is None else input.shape[axis],)
    for end in (low, high):
        require_pattern(end.shape, pattern, "an end of the range")
    for each in bits:
        require_rank(each.shape, 0, "`num_bits`")
    return input.shape


@op(T=FLOATS, shape=rounded_shape)
def QuantizeAndDequantizeV2(
    input: T, input_min: T, input_max: T,
    *, signed_input: bool = True, num_bits: int = 8, range_given: bool = False,
    round_mode: str = "HALF_TO_EVEN", narrow_range: bool = False, axis: int = -1,
) -> T:  # fmt: skip
    """Each element's nearest level. The gradient passes through as it is."""
    ends = (input_min, input_max) if range_given else None
    return _rounded(input, ends, _levels(num_bits, signed_input, narrow_range), round_mode, axis)


@op(T=FLOATS, shape=rounded_shape)
def QuantizeAndDequantizeV3(
    input: T, input_min: T, input_max: T, num_bits: Int32,
    *, signed_input: bool = True, range_given: bool = True, narrow_range: bool = False,
    axis: int = -1,
) -> T:  # fmt: skip
    """`QuantizeAndDequantizeV2`, with the number of bits as an input."""
    ends = (input_min, input_max) if range_given else None
    levels = _levels(num_bits.item(), signed_input, narrow_range)
    return _rounded(input, ends, levels, "HALF_TO_EVEN", axis)


@op(T=FLOATS, shape=rounded_shape)
def QuantizeAndDequantizeV4(
    input: T, input_min: T, input_max: T,
    *, signed_input: bool = True, num_bits: int = 8, range_given: bool = False,
    round_mode: str = "HALF_TO_EVEN", narrow_range: bool = False, axis: int = -1,
) -> T:  # fmt: skip
    """`QuantizeAndDequantizeV2`, with no gradient outside the range."""
    ends = (input_min, input_max) if range_given else None
    return _rounded(input, ends, _levels(num_bits, signed_input, narrow_range), round_mode, axis)


def passed_gradient(dy: Tensor, *_: Tensor) -> Any:
    return (dy,)


QuantizeAndDequantizeV2.gradient(passed_gradient)
QuantizeAndDequantizeV3.gradient(passed_gradient)


@QuantizeAndDequantizeV4.gradient
def clipped_gradient(dy: Tensor, x: Tensor, low: Tensor, high: Tensor, *, axis: int) -> Any:
    ends = low, high
    if axis != -1:
        column = ConcatV2([[-1], OnesLike(ShapeOf(x)[axis + 1 :])], 0)
        low, high = Reshape(low, column), Reshape(high, column)
    return SelectV2((x >= low) & (x <= high), dy, 0), *map(ZerosLike, ends)
