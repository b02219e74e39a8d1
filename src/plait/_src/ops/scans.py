"""Running sums and products along an axis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core.dtypes import FLOATS, INDICES, NUMBERS, float64
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, Tidx
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.arithmetic import Abs
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.comparison import Equal
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import Scan, regroup, scanned
from plait._src.ops.reductions import known_axes
from plait._src.ops.transcendental import Exp, Log
from plait._src.shapes.requirements import require_rank
from plait._src.shapes.sizes import Shape, product


def scan_shape(x: Fact, axis: Fact) -> Shape:
    require_rank(axis.shape, 0, "the axis")
    known_axes(x.shape, axis)
    return x.shape


@op(T=NUMBERS, Tidx=INDICES, shape=scan_shape, carries_values=True)
def Cumsum(x: T, axis: Tidx, *, exclusive: bool = False, reverse: bool = False) -> T:
    """The sum of the elements up to each one, or with `exclusive` of those before it."""
    return scanned(np.add, x, axis.item(), exclusive, reverse)


@Cumsum.gradient
def cumsum_gradient(
    dy: Tensor, x: Tensor, axis: Tensor, *, exclusive: bool, reverse: bool
) -> Tensor:
    return Cumsum(dy, axis, exclusive=exclusive, reverse=not reverse)


@op(T=NUMBERS, Tidx=INDICES, shape=scan_shape, carries_values=True)
def Cumprod(x: T, axis: Tidx, *, exclusive: bool = False, reverse: bool = False) -> T:
    """The product of the elements up to each one, or with `exclusive` of those before it."""
    return scanned(np.multiply, x, axis.item(), exclusive, reverse)


@Cumprod.gradient
def cumprod_gradient(
    dy: Tensor, x: Tensor, axis: Tensor, *, exclusive: bool, reverse: bool, result: Tensor
) -> Tensor:
    def spread(products: Tensor) -> Tensor:
        return Cumsum(dy * conjugate(products), axis, exclusive=exclusive, reverse=not reverse)

    # Dividing an element out of each product fails for a zero. Only the first zero has a
    # gradient, which comes from the products taken without it.
    is_zero = Equal(x, 0)
    first_zero = is_zero & Equal(Cumsum(cast_to(is_zero, axis.dtype), axis, reverse=reverse), 1)
    without = Cumprod(SelectV2(first_zero, 1, x), axis, exclusive=exclusive, reverse=reverse)
    divided = spread(result) / conjugate(SelectV2(is_zero, 1, x))
    return SelectV2(first_zero, spread(without), divided)


def _scanning(kind: str) -> Callable[..., Any]:
    def expand(x: Tensor, axis: Tensor, *, exclusive: bool, reverse: bool) -> Any:
        shape, axes = sizes_of(x), fact_of(axis).integers()
        if axes is None or not shape:
            return NotImplemented
        along = axes[0] % len(shape)
        lines = regroup(x, [product(shape[:along]), shape[along], product(shape[along + 1 :])])
        lines = cast_to(lines, float64 if kind == "logsumexp" else x.dtype)
        result = Scan(lines, kind=kind, exclusive=exclusive, reverse=reverse)
        return regroup(cast_to(result, x.dtype), shape)

    return expand


Cumsum.expansion(_scanning("sum"))
Cumprod.expansion(_scanning("product"))


@op(T=FLOATS, Tidx=INDICES, shape=scan_shape)
def CumulativeLogsumexp(x: T, axis: Tidx, *, exclusive: bool = False, reverse: bool = False) -> T:
    """log(Cumsum(exp(x))), without overflow."""
    wide = x.astype(np.float64)
    return scanned(np.logaddexp, wide, axis.item(), exclusive, reverse).astype(x.dtype)


CumulativeLogsumexp.expansion(_scanning("logsumexp"))


@CumulativeLogsumexp.gradient
def cumulative_logsumexp_gradient(
    dy: Tensor, x: Tensor, axis: Tensor, *, exclusive: bool, reverse: bool, result: Tensor
) -> Tensor:
    # The sum of dy * exp(x - result) over later places, taken in logarithms, one sign at a time.
    def part(chosen: Tensor) -> Tensor:
        chosen &= result > -np.inf
        logs = SelectV2(chosen, Log(Abs(SelectV2(chosen, dy, 1))) - result, x.dtype.min)
        return Exp(CumulativeLogsumexp(logs, axis, exclusive=exclusive, reverse=not reverse) + x)

    return part(dy > 0) - part(dy < 0)
