"""The error function and its complement on vectors."""

from __future__ import annotations

import math

from plait._src.compiler.series import at_most, economized, odd_ratio, polynomial
from plait._src.compiler.transcendental import exp
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes

# erf(x) = x * P(x**2) / Q(x**2), fitted for the least greatest relative error: 2e-8 up to 3.93.
# Past that, the quotient rises above 1.
_NUMERATOR = (1.12837915, 0.190783595, 0.0527902543, 0.00377959891, 0.000284808332, 2.04197211e-06)
_DENOMINATOR = (1, 0.502410278, 0.114257424, 0.0149974168, 0.00116521014, 3.80040745e-05)

# erfc(x) * exp(x * x) * (1 + 2x) in powers of (x - 3) / (x + 3): least squares at Chebyshev
# points, from 0 to where erfc underflows. The relative errors are 1e-7 and 4e-15.
# fmt: off
_SINGLE_TAIL = (
    1.25300814, -0.13562177, -0.0475689424, 0.129658178, -0.119178984, 0.068280483,
    -0.0242230049, 0.00227657755, 0.00255623305,
)
_DOUBLE_TAIL = (
    1.2530080582697292, -0.13562110612456252, -0.04756229435345874, 0.12964515870177024,
    -0.11927366341416075, 0.06830802736436067, -0.02377051494865807, 0.002529391592616531,
    0.0018886906811660786, -0.0007798307360650462, -0.00010516155630807238,
    0.00012509233119279526, 4.954666955239799e-06, -2.007906728491681e-05,
    -7.390133542253612e-07, 3.4290799524345127e-06, 3.579680564022537e-07,
    -5.614933977671676e-07, -1.29028417175195e-07, 6.11926179934588e-08,
    2.4377788188842115e-08, 8.081401364735344e-10,
)
# fmt: on


def _term(k: int) -> float:
    return 2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1))


def _tail(v: Vectors, x: str) -> str:
    """erfc(|x|)."""
    # It is zero from 28 on, and an infinity would make NaN of the quotient.
    x = at_most(v, v.intrinsic("fabs", x), 28)
    ratio = v.binary("fdiv", v.binary("fsub", x, 3), v.binary("fadd", x, 3))
    fit = polynomial(v, ratio, _SINGLE_TAIL if v.dtype is dtypes.float32 else _DOUBLE_TAIL)
    bell = exp(v, v.binary("fmul", x, v.binary("fsub", 0, x)))
    return v.binary("fdiv", v.binary("fmul", bell, fit), v.intrinsic("fmuladd", x, 2, 1))


def erf(v: Vectors, x: str) -> str:
    if v.dtype is dtypes.float32:
        return odd_ratio(v, x, 4.5, _NUMERATOR, _DENOMINATOR)
    # Near zero, 1 - erfc(x) would lose the leading digits.
    square = v.binary("fmul", x, x)
    near = v.binary("fmul", x, polynomial(v, square, economized(_term, 0, 0.25, 9)))
    far = v.intrinsic("copysign", v.binary("fsub", 1, _tail(v, x)), x)
    return v.select(v.binary("fcmp olt", square, 0.25), near, far)


def erfc(v: Vectors, x: str) -> str:
    tail = _tail(v, x)
    return v.select(v.binary("fcmp olt", x, 0), v.binary("fsub", 2, tail), tail)
