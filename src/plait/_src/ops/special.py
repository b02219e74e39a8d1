"""The error function and its complement."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import FLOATS
from plait._src.core.facts import Array
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Abs, Minimum, Square
from plait._src.ops.elementwise import unary
from plait._src.ops.logic import SelectV2
from plait._src.ops.transcendental import Exp

_SLOPE_AT_ZERO = 2 / math.sqrt(math.pi)
_SERIES = [_SLOPE_AT_ZERO * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(12)]
"""erf(x) / x in powers of x * x. Below 1/2, six terms serve float32 and twelve float64."""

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


def _each(function: Callable[[float], float], x: Array) -> Array:
    """NumPy has no error function, but Python does."""
    values = np.fromiter(map(function, x.ravel().tolist()), np.float64, x.size)
    return values.astype(x.dtype).reshape(x.shape)


def _polynomial(coefficients: Sequence[float], x: Tensor) -> Tensor:
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        total = total * x + coefficient
    return total


def _tail(x: Tensor) -> Tensor:
    """erfc(|x|)."""
    # It is zero from 28 on, and an infinity would make NaN of the quotient.
    x = Minimum(Abs(x), 28)
    fit = _DOUBLE_TAIL if x.dtype is dtypes.float64 else _SINGLE_TAIL
    return Exp(-x * x) * _polynomial(fit, (x - 3) / (x + 3)) / (1 + 2 * x)


@unary(T=FLOATS)
def Erf(x: T) -> T:
    """The error function."""
    return _each(math.erf, x)


@Erf.gradient
def erf_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * _SLOPE_AT_ZERO * Exp(-Square(x))


@Erf.expansion
def expand_erf(x: Tensor) -> Tensor:
    # Near zero, 1 - erfc(x) would lose the leading digits.
    near = x * _polynomial(_SERIES if x.dtype is dtypes.float64 else _SERIES[:6], x * x)
    far = 1 - _tail(x)
    return SelectV2(Abs(x) < 0.5, near, SelectV2(x < 0, -far, far))


@unary(T=FLOATS)
def Erfc(x: T) -> T:
    """1 - erf(x), accurate where that is small."""
    return _each(math.erfc, x)


@Erfc.gradient
def erfc_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return erf_gradient(-dy, x)


@Erfc.expansion
def expand_erfc(x: Tensor) -> Tensor:
    tail = _tail(x)
    return SelectV2(x < 0, 2 - tail, tail)
