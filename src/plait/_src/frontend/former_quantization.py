"""The nodes of models that were trained for few bits, or whose weights are stored in them."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.former_ops import reads, with_gradient_of
from plait._src.ops.casting import cast_to


def _rounded(x: Tensor) -> Tensor:
    """Halves go away from zero."""
    return OPS["Sign"](x) * OPS["Floor"](abs(x) + 0.5)


def _clipped(x: Tensor, low: Any, high: Any) -> Tensor:
    return OPS["Maximum"](OPS["Minimum"](x, high), low)


class _Grid:
    """Evenly spaced levels from about `low` to about `high`, moved so that zero is one of them."""

    def __init__(self, low: Tensor, high: Tensor, bits: int, is_narrow: bool) -> None:
        if not 2 <= bits <= 16:
            raise ValueError(f"`num_bits` must be from 2 to 16, but it is {bits}.")
        first, last = float(is_narrow), 2.0**bits - 1
        # A range that was never trained gives zeros, and passes every gradient on.
        self.is_set = OPS["NotEqual"](low, 0.0) | OPS["NotEqual"](high, 0.0)
        self.step = OPS["SelectV2"](self.is_set, (high - low) / (last - first), 1.0)
        zero = _rounded(_clipped(first - low / self.step, first, last))
        self.low, self.high = (first - zero) * self.step, (last - zero) * self.step

    def nearest(self, x: Tensor) -> Tensor:
        level = OPS["Floor"]((_clipped(x, self.low, self.high) - self.low) / self.step + 0.5)
        return OPS["SelectV2"](self.is_set, level * self.step + self.low, 0.0)

    def outside(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return (x < self.low) & self.is_set, (x > self.high) & self.is_set


@reads("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def _quantize(
    x: Tensor, low: Tensor, high: Tensor, *, num_bits: int = 8, narrow_range: bool = False
) -> Tensor:
    grid, select = _Grid(low, high, num_bits, narrow_range), OPS["SelectV2"]
    below, above = grid.outside(x)
    return with_gradient_of(grid.nearest(x), select(below, low, select(above, high, x)))


@reads("FakeQuantWithMinMaxVarsGradient", "FakeQuantWithMinMaxVarsPerChannelGradient")
def _quantize_back(
    dy: Tensor, x: Tensor, low: Tensor, high: Tensor,
    *, num_bits: int = 8, narrow_range: bool = False,
) -> Any:  # fmt: skip
    below, above = _Grid(low, high, num_bits, narrow_range).outside(x)
    select, axes = OPS["SelectV2"], OPS["Range"](0, OPS["Rank"](x) - OPS["Rank"](low), 1)
    ends = [OPS["Sum"](select(side, dy, 0.0), axes) for side in (below, above)]
    return select(below | above, 0.0, dy), *ends


def _ends(low: float, high: float) -> list[Tensor]:
    if not low < high:
        raise ValueError(f"`min` must be less than `max`, but they are {low} and {high}.")
    return [convert_to_tensor(end, dtypes.float32) for end in (low, high)]


@reads("FakeQuantWithMinMaxArgs")
def _quantize_between(
    x: Tensor, *, min: float = -6.0, max: float = 6.0, num_bits: int = 8, narrow_range: bool = False
) -> Tensor:
    return _quantize(x, *_ends(min, max), num_bits=num_bits, narrow_range=narrow_range)


@reads("FakeQuantWithMinMaxArgsGradient")
def _quantize_between_back(
    dy: Tensor, x: Tensor,
    *, min: float = -6.0, max: float = 6.0, num_bits: int = 8, narrow_range: bool = False,
) -> Tensor:  # fmt: skip
    return _quantize_back(dy, x, *_ends(min, max), num_bits=num_bits, narrow_range=narrow_range)[0]


@reads("Dequantize")
def _dequantize(
    input: Tensor, low: Tensor, high: Tensor, *, mode: str = "MIN_COMBINED",
    narrow_range: bool = False, axis: int = -1, dtype: DType = dtypes.float32,
) -> Tensor:  # fmt: skip
    if not input.dtype.is_quantized:
        raise TypeError(f"Dequantize does not take {input.dtype.name}.")
    if axis != -1:
        raise errors.unimplemented("plait's Dequantize takes one range for the whole tensor.")
    plain = dtypes.as_dtype(input.dtype.name.removeprefix("q"))
    limits = np.iinfo(dtypes.numpy_dtype(plain))
    first, last = float(limits.min), float(limits.max)
    levels = cast_to(OPS["Bitcast"](input, type=plain), dtypes.float32)
    low, high = (OPS["Reshape"](end, np.zeros(0, np.int32)) for end in (low, high))
    if mode == "SCALED":
        step = OPS["Maximum"](low / (first + narrow_range), high / last) if first else high / last
        return cast_to(levels * step, dtype)
    step = (high - low) / (last - first)
    if mode == "MIN_FIRST":
        low = OPS["SelectV2"](OPS["Equal"](step, 0.0), low, _rounded(low / step) * step)
    elif mode != "MIN_COMBINED":
        raise ValueError(f"Dequantize has no mode {mode!r}.")
    return cast_to((levels - first) * step + low, dtype)
