"""Ops that depend on how numbers are stored."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import NUMBERS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import cast_to
from plait._src.ops.creation import ZerosLike
from plait._src.ops.elementwise import binary
from plait._src.ops.primitives import Iota, Reduce, Reinterpret, regroup
from plait._src.shapes.requirements import ShapeError, require_equal
from plait._src.shapes.sizes import Shape


def _recast_shape(shape: Shape, before: int, after: int) -> Shape:
    if shape is None or before == after:
        return shape
    if before > after:
        return (*shape, before // after)
    if not shape:
        raise ShapeError("cannot make a wider number of a scalar")
    require_equal(shape[-1], after // before, "got a last axis of {}, but needs {}")
    return shape[:-1]


_QUANTIZED = frozenset({dtypes.qint8, dtypes.quint8, dtypes.qint16, dtypes.quint16, dtypes.qint32})


def bitcast_shape(input: Fact, *, type: DType) -> Shape:
    if type not in NUMBERS:
        raise TypeError(f"Bitcast cannot make {type.name}.")
    return _recast_shape(input.shape, input.dtype.size, type.size)


@op(T=NUMBERS | _QUANTIZED, shape=bitcast_shape, dtype="type", differentiable=False)
def Bitcast(input: T, *, type: DType) -> Array:
    """The same bytes as another type. A narrower one adds a last axis, and a wider takes it."""
    shape = _recast_shape(input.shape, input.itemsize, type.size)
    return input.flatten().view(dtypes.numpy_dtype(type)).reshape(shape)  # type: ignore[arg-type]


@Bitcast.expansion
def expand_bitcast(input: Tensor, *, type: DType, result: Fact) -> Tensor:
    if not all(each.is_integer or each.is_floating for each in (input.dtype, type)):
        return NotImplemented
    if input.dtype.size == type.size:
        return Reinterpret(input, dtype=type)
    before, after = (dtypes.as_dtype(f"uint{8 * each.size}") for each in (input.dtype, type))
    narrow, wide = sorted((before, after), key=lambda each: each.size)
    # The lowest part comes first, as it does in memory.
    shifts = Iota(size=wide.size // narrow.size, dtype=wide) * (8 * narrow.size)
    bits, shape = cast_to(Reinterpret(input, dtype=before), wide), sizes_of(input)
    if after is narrow:
        bits = cast_to(OPS["RightShift"](regroup(bits, (*shape, 1)), shifts), narrow)
    else:
        bits = Reduce(OPS["LeftShift"](bits, shifts), kind="sum", axes=[len(shape) - 1])
    return Reinterpret(regroup(bits, result.shape or ()), dtype=type)


@binary(T=frozenset({dtypes.float32, dtypes.float64}))
def NextAfter(x1: T, x2: T) -> T:
    """The number next to `x1` on the way to `x2`."""
    return np.nextafter(x1, x2)


@NextAfter.gradient
def next_after_gradient(dy: Tensor, x1: Tensor, x2: Tensor) -> tuple[Tensor, Tensor]:
    return unbroadcast(dy, x1, x2), ZerosLike(x2)
