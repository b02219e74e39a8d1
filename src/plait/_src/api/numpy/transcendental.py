"""Powers, logarithms, and the circular and hyperbolic functions. Integers become float64."""

from __future__ import annotations

import math as scalars
from typing import Any

import numpy as np

from plait._src.api import complex_parts, indexing, math, transcendental
from plait._src.api.numpy.promotion import inexact, inexact_pair, paired, promoted
from plait._src.core import switches
from plait._src.core.tensor import Tensor


def exp(x: Any) -> Tensor:
    """e to the power of x."""
    return transcendental.exp(inexact(x))


def expm1(x: Any) -> Tensor:
    """exp(x) - 1, which is accurate near zero."""
    return transcendental.expm1(inexact(x))


def log(x: Any) -> Tensor:
    """The natural logarithm."""
    return transcendental.log(inexact(x))


def log1p(x: Any) -> Tensor:
    """log(1 + x), which is accurate near zero."""
    return transcendental.log1p(inexact(x))


def sqrt(x: Any) -> Tensor:
    """The square root."""
    return transcendental.sqrt(inexact(x))


def sin(x: Any) -> Tensor:
    """The sine."""
    return transcendental.sin(inexact(x))


def cos(x: Any) -> Tensor:
    """The cosine."""
    return transcendental.cos(inexact(x))


def tan(x: Any) -> Tensor:
    """The tangent."""
    return transcendental.tan(inexact(x))


def sinh(x: Any) -> Tensor:
    """The hyperbolic sine."""
    return transcendental.sinh(inexact(x))


def cosh(x: Any) -> Tensor:
    """The hyperbolic cosine."""
    return transcendental.cosh(inexact(x))


def tanh(x: Any) -> Tensor:
    """The hyperbolic tangent."""
    return transcendental.tanh(inexact(x))


def arcsin(x: Any) -> Tensor:
    """The inverse of the sine."""
    return transcendental.asin(inexact(x))


def arccos(x: Any) -> Tensor:
    """The inverse of the cosine."""
    return transcendental.acos(inexact(x))


def arctan(x: Any) -> Tensor:
    """The inverse of the tangent."""
    return transcendental.atan(inexact(x))


def arcsinh(x: Any) -> Tensor:
    """The inverse of the hyperbolic sine."""
    return transcendental.asinh(inexact(x))


def arccosh(x: Any) -> Tensor:
    """The inverse of the hyperbolic cosine."""
    return transcendental.acosh(inexact(x))


def arctanh(x: Any) -> Tensor:
    """The inverse of the hyperbolic tangent."""
    return transcendental.atanh(inexact(x))


def exp2(x: Any) -> Tensor:
    """2 to the power of x."""
    return 2 ** inexact(x)


def _log_to_base(x: Any, base: int) -> Tensor:
    natural, scale = log(x), np.log(base)
    # TensorFlow divides by a NumPy float64, which widens the result once operators promote.
    if switches.numpy_promotion:
        return math.truediv(*paired(natural, scale))
    return natural / float(scale)


def log2(x: Any) -> Tensor:
    """The logarithm to base 2."""
    return _log_to_base(x, 2)


def log10(x: Any) -> Tensor:
    """The logarithm to base 10."""
    return _log_to_base(x, 10)


def cbrt(x: Any) -> Tensor:
    """The real cube root."""
    x = inexact(x)
    root = abs(x) ** (1 / 3)
    return indexing.where(x < 0, -root, root)


def sinc(x: Any) -> Tensor:
    """sin(pi x) / (pi x), which is 1 at zero."""
    x = inexact(x)
    is_zero = math.equal(x, 0)
    # Dividing by zero in the branch that is not taken would still spoil the gradient.
    angle = indexing.where(is_zero, 1, x) * scalars.pi
    return indexing.where(is_zero, 1, transcendental.sin(angle) / angle)


def deg2rad(x: Any) -> Tensor:
    """Degrees, in radians."""
    return inexact(x) * (scalars.pi / 180)


def rad2deg(x: Any) -> Tensor:
    """Radians, in degrees."""
    return math.multiply(*paired(x, 180 / scalars.pi))


def angle(z: Any, deg: bool = False) -> Tensor:
    """The angle from the positive real axis, in radians or in degrees."""
    radians = complex_parts.angle(inexact(z))
    return rad2deg(radians) if deg else radians


def arctan2(x1: Any, x2: Any) -> Tensor:
    """The angle of the point at height `x1` and abscissa `x2`."""
    return transcendental.atan2(*inexact_pair(x1, x2))


def hypot(x1: Any, x2: Any) -> Tensor:
    """sqrt(x1**2 + x2**2), which does not overflow."""
    first, second = (math.abs(inexact(x)) for x in promoted(x1, x2))
    longer = math.maximum(first, second)
    unit = indexing.where(math.equal(longer, 0), 1, longer)
    length = longer * transcendental.sqrt(1 + math.square(math.minimum(first, second) / unit))
    return indexing.where(math.is_inf(first) | math.is_inf(second), scalars.inf, length)


def _log_of_sum(x1: Any, x2: Any, log_of_base: float) -> Tensor:
    first, second = inexact_pair(x1, x2)
    # One choice for both, so that a tie gives each operand half of the gradient.
    is_first = first >= second
    high, low = indexing.where(is_first, first, second), indexing.where(is_first, second, first)
    gap = low - high
    total = high + log1p(exp(gap * log_of_base)) / log_of_base
    return indexing.where(math.is_nan(gap), first + second, total)


def logaddexp(x1: Any, x2: Any) -> Tensor:
    """log(exp(x1) + exp(x2)), which does not overflow."""
    return _log_of_sum(x1, x2, 1.0)


def logaddexp2(x1: Any, x2: Any) -> Tensor:
    """log2(2**x1 + 2**x2), which does not overflow."""
    return _log_of_sum(x1, x2, scalars.log(2))
