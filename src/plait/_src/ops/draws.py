"""The distributions of `philox` in ops, for expansions. They give exactly the same numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops import philox
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import cast_to
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import Checked, Join, RandomWords, Walk, narrow, regroup, view
from plait._src.shapes.requirements import require_pattern, require_rank
from plait._src.shapes.sizes import Shape, Size, product


def _alternate(x: Tensor) -> list[Tensor]:
    """The even and the odd elements of a vector."""
    return [view(x, [Walk(0, sizes_of(x)[0] // 2, 2)], [start]) for start in (0, 1)]


def _units(stream: Tensor, count: Size, dtype: DType) -> Tensor:
    if dtype is dtypes.float32:
        return (
            cast_to(OPS["BitwiseAnd"](RandomWords(stream, count=count), 2**23 - 1), dtype)
            * 2.0**-23
        )
    high, low = _alternate(RandomWords(stream, count=2 * count))
    high, low = OPS["BitwiseAnd"](high, 2**20 - 1), cast_to(low, dtypes.uint32)
    return cast_to(high, dtype) * 2.0**-20 + cast_to(low, dtype) * 2.0**-52


def uniform(stream: Tensor, result: Fact) -> Tensor:
    shape = result.shape or ()
    return regroup(_units(stream, product(shape), result.dtype), shape)


def polar_shape(lengths: Fact, angles: Fact) -> Shape:
    (count,) = require_rank(lengths.shape, 1, "the lengths")
    require_pattern(angles.shape, (count,), "the angles")
    return (2 * count,)


@op(T=frozenset({dtypes.float32, dtypes.float64}), shape=polar_shape, internal=True)
def Polar(lengths: T, angles: T) -> T:
    """Normal pairs. This stays on NumPy, whose logarithms and sines decide the last bits."""
    return philox.polar(lengths, angles)


def normal(stream: Tensor, result: Fact) -> Tensor:
    shape, dtype = result.shape or (), result.dtype
    count = product(shape)
    lengths, turns = _alternate(_units(stream, (count + 1) // 2 * 2, dtype))
    angles = cast_to(cast_to(turns, dtypes.float64) * (2 * math.pi), dtype)
    return regroup(narrow(Polar(Maximum(lengths, philox.SHORTEST), angles), 0, 0, count), shape)


def integers(stream: Tensor, result: Fact, *, low: Tensor, high: Tensor) -> Tensor:
    shape, count = result.shape or (), product(result.shape or ())
    if low.dtype.size == 4:
        words = cast_to(RandomWords(stream, count=count), dtypes.uint32)
    else:
        halves = _alternate(RandomWords(stream, count=2 * count))
        lower, upper = (cast_to(cast_to(x, dtypes.uint32), dtypes.uint64) for x in halves)
        words = OPS["LeftShift"](upper, 32) + lower
    # The difference may wrap, but as an unsigned number it is right.
    span = SelectV2(low < high, cast_to(high - low, words.dtype), 1)
    drawn = cast_to(words % span, low.dtype) + low
    return regroup(Checked(drawn, low < high, message="No integer is in [minval, maxval)."), shape)


def keyed(
    law: Callable[..., Tensor], shape: Tensor, key: Tensor, counter: Tensor, result: Fact
) -> Any:
    if fact_of(shape).value is None or sizes_of(counter) != (2,):
        return NotImplemented
    return law(Join([key, counter], axis=0), result)


def seeded(law: Callable[..., Tensor]) -> Callable[..., Any]:
    def expand(shape: Tensor, seed: Tensor, *, result: Fact) -> Any:
        key, counter = OPS["StatelessRandomGetKeyCounter"](seed)
        return keyed(law, shape, key, counter, result)

    return expand
