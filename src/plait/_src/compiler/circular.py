"""The sine, the cosine and the arctangent on vectors."""

from __future__ import annotations

import math

from plait._src.compiler.series import economized, polynomial
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes

_QUARTER_TURN = {
    dtypes.float32: (1.5707963705062866, -4.371138828673793e-08, -1.7151245100058819e-15),
    dtypes.float64: (math.pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33),
}
"""pi / 2, as a sum of three numbers of the type."""

_LARGEST_REDUCED = {dtypes.float32: 2.0**17, dtypes.float64: 2.0**40}
_REDUCED_SQUARE = 0.64
"""A little over (pi / 4)**2, since the number of quarter turns is found with a rounding error."""


def _sine_term(k: int) -> float:
    return (-1) ** (k + 1) / math.factorial(2 * k + 3)


def _cosine_term(k: int) -> float:
    return (-1) ** (k + 1) / math.factorial(2 * k + 2)


def _arctangent_term(k: int) -> float:
    return (-1) ** (k + 1) / (2 * k + 3)


def sin(v: Vectors, x: str) -> str:
    return _wave(v, x, "sin")


def cos(v: Vectors, x: str) -> str:
    return _wave(v, x, "cos")


def _wave(v: Vectors, x: str, name: str) -> str:
    is_single = v.dtype is dtypes.float32
    bits, width = v.of(dtypes.int32 if is_single else dtypes.int64), 8 * v.dtype.size
    rest = magnitude = v.intrinsic("fabs", x)
    # Adding this leaves the number of quarter turns in the low bits. A cosine is one turn ahead.
    shift = 1.5 * 2 ** (23 if is_single else 52) + (name == "cos")
    shifted = v.intrinsic("fmuladd", magnitude, 2 / math.pi, shift)
    turns, quadrant = v.binary("fsub", shifted, shift), v.convert("bitcast", shifted, bits)
    for piece in _QUARTER_TURN[v.dtype]:
        rest = v.intrinsic("fma", turns, -piece, rest)
    square, count = v.binary("fmul", rest, rest), 3 if is_single else 6
    sine = polynomial(v, square, [1, *economized(_sine_term, 0, _REDUCED_SQUARE, count)])
    cosine = polynomial(v, square, [1, *economized(_cosine_term, 0, _REDUCED_SQUARE, count + 1)])
    is_odd = bits.binary("icmp slt", bits.binary("shl", quadrant, width - 1), 0)
    result = v.convert("bitcast", v.select(is_odd, cosine, v.binary("fmul", sine, rest)), bits)
    sign = bits.binary("shl", quadrant, width - 2)
    if name == "sin":
        sign = bits.binary("xor", sign, v.convert("bitcast", x, bits))
    result = bits.binary("xor", result, bits.binary("and", sign, bits.dtype.min))
    return _mended(v, x, bits.convert("bitcast", result, v), name)


def _mended(v: Vectors, x: str, result: str, name: str) -> str:
    """`result`, but from the C library in the lanes whose argument is too large to reduce."""
    f, one = v.function, Vectors(v.function, v.dtype, 1)
    is_large = v.binary("fcmp ogt", v.intrinsic("fabs", x), _LARGEST_REDUCED[v.dtype])
    mended = f.variable(v.type, result)
    with f.when(v.any(is_large)):
        lanes = f.reserve(v.type)
        v.store(lanes, x)
        with f.loop(0, v.lanes) as lane:
            place = f.advance(lanes, lane, v.element)
            one.store(place, one.intrinsic(name, one.load(place)))
        f.set(mended, v.select(is_large, v.load(lanes), result))
    return f.get(mended)


def atan2(v: Vectors, y: str, x: str) -> str:
    across, up = v.intrinsic("fabs", x), v.intrinsic("fabs", y)
    is_steep = v.binary("fcmp ogt", up, across)
    slope = v.binary("fdiv", v.select(is_steep, across, up), v.select(is_steep, up, across))
    # Two zeros and two infinities have no quotient, but they have an angle.
    even = v.select(v.binary("fcmp oeq", up, 0), 0, 1)
    slope = v.select(v.binary("fcmp oeq", up, across), even, slope)
    is_turned = v.binary("fcmp ogt", slope, math.tan(math.pi / 8))
    turned = v.binary("fdiv", v.binary("fsub", slope, 1), v.binary("fadd", slope, 1))
    slope = v.select(is_turned, turned, slope)
    terms = economized(_arctangent_term, 0, 0.172, 4 if v.dtype is dtypes.float32 else 10)
    series = polynomial(v, v.binary("fmul", slope, slope), [1, *terms])
    angle = v.intrinsic("fmuladd", slope, series, v.select(is_turned, math.pi / 4, 0))
    angle = v.select(is_steep, v.binary("fsub", math.pi / 2, angle), angle)
    is_behind = v.binary("fcmp olt", v.intrinsic("copysign", 1, x), 0)
    return v.intrinsic("copysign", v.select(is_behind, v.binary("fsub", math.pi, angle), angle), y)
