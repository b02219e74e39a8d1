"""Vector IR for Winograd's F(2x2, 3x3), which takes 16 multiplications where a 3 by 3 filter on a
patch of 2 by 2 results takes 36.

Both operands are spread over 16 planes, each pair of planes is multiplied, and the products are
gathered. Larger patches would save more. But only with this size does a result depend on nothing
outside its own window, so that a window of zeros gives zero, and a flat region keeps its ties.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from plait._src.compiler.assembly import Module
from plait._src.compiler.packing_code import aligned_zeros
from plait._src.compiler.product_code import Blocking
from plait._src.compiler.vectors import Vectors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array

PLANES = 16


def _spread_pixels(v: Vectors, a: str, b: str, c: str, d: str) -> list[str]:
    return [
        v.binary("fsub", a, c),
        v.binary("fadd", b, c),
        v.binary("fsub", c, b),
        v.binary("fsub", d, b),
    ]


def _spread_taps(v: Vectors, a: str, b: str, c: str) -> list[str]:
    ends = v.binary("fadd", a, c)
    return [a, *(v.binary("fmul", v.binary(sign, ends, b), 0.5) for sign in ("fadd", "fsub")), c]


def _spread_results(v: Vectors, a: str, b: str) -> list[str]:
    return [a, v.binary("fadd", a, b), v.binary("fsub", a, b), b]


def _gather_results(v: Vectors, a: str, b: str, c: str, d: str) -> list[str]:
    return [
        v.binary("fadd", v.binary("fadd", b, c), a),
        v.binary("fadd", v.binary("fsub", b, c), d),
    ]


def _gather_taps(v: Vectors, a: str, b: str, c: str, d: str) -> list[str]:
    mean, middle = (v.binary("fmul", v.binary(sign, b, c), 0.5) for sign in ("fadd", "fsub"))
    return [v.binary("fadd", a, mean), middle, v.binary("fadd", d, mean)]


_Transform = Callable[..., list[str]]
"""Along one axis. A filter's gradient uses the transposes of those for the taps and the results."""
_SIDES = {"pixels": 4, "taps": 3, "results": 2}
_SPREADS: dict[str, _Transform] = {
    "pixels": _spread_pixels,
    "taps": _spread_taps,
    "results": _spread_results,
}
_GATHERS: dict[str, _Transform] = {"taps": _gather_taps, "results": _gather_results}


def spread_constant(filter: Array, width: int) -> Array:
    """What `write_spread` makes of the taps, as [panel, plane, channel, column]."""
    _, _, channels, columns = filter.shape
    spread = aligned_zeros((columns // width, 4, 4, channels, width), filter.dtype)
    limits = np.finfo(filter.dtype)
    least = 16 * limits.tiny / limits.eps**2
    with np.errstate(all="ignore"):
        for panel, planes in enumerate(spread):
            taps = np.ascontiguousarray(filter[..., panel * width : (panel + 1) * width])
            # Sums and halves of larger numbers are never denormal.
            has_tiny = ((abs(taps) < least) & (taps != 0)).any()
            rounded = _flushed if has_tiny else np.asarray
            for row, three in enumerate(_spread_arrays(rounded, *rounded(taps))):
                np.stack(_spread_arrays(rounded, *three), out=planes[row])
    return spread


def _flushed(x: Array) -> Array:
    """As compiled code has it."""
    return x * (abs(x) >= np.finfo(x.dtype).tiny)


def _spread_arrays(rounded: Callable[[Array], Array], a: Array, b: Array, c: Array) -> list[Array]:
    ends = rounded(a + c)
    return [a, rounded((ends + b) * 0.5), rounded((ends - b) * 0.5), c]


def write_spread(dtype: DType, blocking: Blocking, square: str) -> str:
    """From a square of pixels, taps or results, whose addresses are at `places`, to one row of
    each plane. The row is cut into panels. Taps are prefetched `ahead` bytes further on."""
    module = Module()
    parameters = "places", "ahead", "planes", "plane_step", "panel_step", "columns"
    f = module.function("kernel", parameters)
    v, side = Vectors(f, dtype, blocking.lanes), _SIDES[square]
    with f.loop(0, "%columns", v.lanes) as column:
        panel = f.multiply(f.integer("udiv", column, blocking.width), "%panel_step")
        within = f.integer("urem", column, blocking.width)
        target = f.advance(f.pointer(f.add("%planes", panel)), within, v.element)
        values = []
        for index in range(side * side):
            place = _place(v, index, column)
            values.append(v.load(place))
            if square == "taps":
                f.prefetch(f.advance(place, "%ahead"))
        for value in _along_both_axes(v, _SPREADS[square], values, side):
            v.store(target, value)
            target = f.advance(target, "%plane_step")
    return module.text()


def write_gather(dtype: DType, lanes: int, square: str) -> str:
    """From one row of each plane to a square. It returns whether all of that is finite."""
    module = Module()
    f = module.function("kernel", ("places", "planes", "plane_step", "columns"), "i64")
    v = Vectors(f, dtype, lanes)
    zeros = f.variable(v.type, "zeroinitializer")
    with f.loop(0, "%columns", lanes) as column:
        source, values = f.advance(f.pointer("%planes"), column, v.element), []
        for _ in range(PLANES):
            values.append(v.load(source))
            source = f.advance(source, "%plane_step")
        gathered = _along_both_axes(v, _GATHERS[square], values, 4)
        total = v.binary("fmul", gathered[0], 0)
        for index, value in enumerate(gathered):
            v.store(_place(v, index, column), value)
            total = v.intrinsic("fmuladd", value, 0, total) if index else total
        f.set(zeros, v.binary("fadd", f.get(zeros), total))
    f.leave(f.value(f"select i1 {v.any(v.binary('fcmp uno', f.get(zeros), 0))}, i64 0, i64 1"))
    return module.text()


def _place(v: Vectors, index: int, column: str) -> str:
    f = v.function
    return f.advance(f.pointer(f.word("%places", index)), column, v.element)


def _along_both_axes(v: Vectors, transform: _Transform, values: list[str], side: int) -> list[str]:
    columns = [transform(v, *values[column::side]) for column in range(side)]
    return [value for row in zip(*columns, strict=True) for value in transform(v, *row)]
