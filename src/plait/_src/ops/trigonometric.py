"""The circular and hyperbolic functions and their inverses. `Tanh` is with `Sigmoid`."""

from __future__ import annotations

import math

import numpy as np

from plait._src.core.dtypes import FLOATS, INEXACT
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Abs, Minimum, Needed, Pair, Square
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import conjugate
from plait._src.ops.elementwise import binary, unary
from plait._src.ops.logic import SelectV2
from plait._src.ops.transcendental import Exp, Expm1, Log1p, Rsqrt, Sqrt

_HUGE = 1e9
"""From here on, adding 1 to a square changes nothing, and the square may overflow."""


@unary(T=INEXACT)
def Sin(x: T) -> T:
    """The sine."""
    return np.sin(x)


@Sin.gradient
def sin_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Cos(conjugate(x))


@unary(T=INEXACT)
def Cos(x: T) -> T:
    """The cosine."""
    return np.cos(x)


@Cos.gradient
def cos_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return -dy * Sin(conjugate(x))


@unary(T=INEXACT)
def Tan(x: T) -> T:
    """The tangent."""
    return np.tan(x)


@Tan.gradient
def tan_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return dy * (1 + Square(conjugate(result)))


@Tan.expansion
def expand_tan(x: Tensor) -> Tensor:
    return Sin(x) / Cos(x)


@unary(T=INEXACT)
def Asin(x: T) -> T:
    """The inverse of the sine."""
    return np.arcsin(x)


@Asin.gradient
def asin_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Rsqrt(1 - Square(conjugate(x)))


@unary(T=INEXACT)
def Acos(x: T) -> T:
    """The inverse of the cosine."""
    return np.arccos(x)


@Acos.gradient
def acos_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return asin_gradient(-dy, x)


@unary(T=INEXACT)
def Atan(x: T) -> T:
    """The inverse of the tangent."""
    return np.arctan(x)


@Atan.gradient
def atan_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy / (1 + Square(conjugate(x)))


@binary(T=FLOATS)
def Atan2(y: T, x: T) -> T:
    """The angle of the point (x, y), between -pi and pi."""
    return np.arctan2(y, x)


@Atan2.gradient
def atan2_gradient(dy: Tensor, y: Tensor, x: Tensor, *, needed: Needed) -> Pair:
    scaled = dy / (Square(x) + Square(y))
    return (
        unbroadcast(scaled * x, y, x) if needed[0] else None,
        unbroadcast(scaled * -y, x, y) if needed[1] else None,
    )


@unary(T=INEXACT)
def Sinh(x: T) -> T:
    """The hyperbolic sine."""
    return np.sinh(x)


@Sinh.gradient
def sinh_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Cosh(conjugate(x))


@unary(T=INEXACT)
def Cosh(x: T) -> T:
    """The hyperbolic cosine."""
    return np.cosh(x)


@Cosh.gradient
def cosh_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Sinh(conjugate(x))


@unary(T=INEXACT)
def Asinh(x: T) -> T:
    """The inverse of the hyperbolic sine."""
    return np.arcsinh(x)


@Asinh.gradient
def asinh_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return dy / Cosh(conjugate(result))


@unary(T=INEXACT)
def Acosh(x: T) -> T:
    """The inverse of the hyperbolic cosine."""
    return np.arccosh(x)


@Acosh.gradient
def acosh_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return dy / Sinh(conjugate(result))


@unary(T=INEXACT)
def Atanh(x: T) -> T:
    """The inverse of the hyperbolic tangent."""
    return np.arctanh(x)


@Atanh.gradient
def atanh_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy / (1 - Square(conjugate(x)))


def _odd(x: Tensor, of_magnitude: Tensor) -> Tensor:
    """An odd function of `x`. Zeros keep their sign."""
    return SelectV2(x > 0, of_magnitude, SelectV2(x < 0, -of_magnitude, x))


@Asin.expansion
def expand_asin(x: Tensor) -> Tensor:
    return Atan2(x, Sqrt((1 - x) * (1 + x)))


@Acos.expansion
def expand_acos(x: Tensor) -> Tensor:
    return Atan2(Sqrt((1 - x) * (1 + x)), x)


@Atan.expansion
def expand_atan(x: Tensor) -> Tensor:
    return Atan2(x, 1)


@Sinh.expansion
def expand_sinh(x: Tensor) -> Tensor:
    # By half the argument, since exp(x) overflows before sinh(x) does.
    overflowing = math.log(x.dtype.max) + 1
    excess = Expm1(Minimum(Abs(x), overflowing) * 0.5)
    root = excess + 1
    return _odd(x, (excess + excess / root) * 0.5 * (root + 1 / root))


@Cosh.expansion
def expand_cosh(x: Tensor) -> Tensor:
    root = Exp(Abs(x) * 0.5)
    half = root * 0.5 * root
    return half + 0.25 / half


def _log_of_sum(x: Tensor, excess: Tensor) -> Tensor:
    """log(1 + excess), where that sum tends to 2 * x."""
    is_huge = x > _HUGE
    logarithm = Log1p(SelectV2(is_huge, x - 1, excess))
    return SelectV2(is_huge, logarithm + math.log(2), logarithm)


@Asinh.expansion
def expand_asinh(x: Tensor) -> Tensor:
    magnitude, square = Abs(x), x * x
    return _odd(x, _log_of_sum(magnitude, magnitude + square / (1 + Sqrt(1 + square))))


@Acosh.expansion
def expand_acosh(x: Tensor) -> Tensor:
    return _log_of_sum(x, x - 1 + Sqrt(x - 1) * Sqrt(x + 1))


@Atanh.expansion
def expand_atanh(x: Tensor) -> Tensor:
    magnitude = Abs(x)
    return _odd(x, 0.5 * Log1p(2 * magnitude / (1 - magnitude)))
