"""The gamma function's relatives. Lgamma, Digamma and their gradients need no SciPy."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import FLOATS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import Equal
from plait._src.ops.creation import OnesLike
from plait._src.ops.elementwise import binary, unary
from plait._src.ops.logic import SelectV2
from plait._src.ops.rounding import Round
from plait._src.ops.rules import broadcasting
from plait._src.ops.scipy_functions import from_scipy
from plait._src.ops.transcendental import Exp, Log
from plait._src.ops.trigonometric import Cos, Sin
from plait._src.shapes.requirements import ShapeError, require_any_zero
from plait._src.shapes.sizes import Shape

_WIDE = frozenset({dtypes.float32, dtypes.float64})
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
"""B2, B4, ...: the coefficients of the asymptotic series."""
_SHIFT = 10
"""From here on those series are as exact as float64."""


def _is_pole(x: Array) -> Array:
    return (x <= 0) & (x == np.floor(x))


def _log_gamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):
        return math.inf


def _digamma(x: Array) -> Array:
    y = np.where(x < 0, 1 - x, x)
    far = y + _SHIFT
    series = sum(b / (2 * n) * far ** (-2 * n) for n, b in enumerate(_BERNOULLI, 1))
    value = np.log(far) - 0.5 / far - series - sum(1 / (y + step) for step in range(_SHIFT))
    reflected = value - np.pi / np.tan(np.pi * (x - np.rint(x)))
    return np.where(x < 0, np.where(_is_pole(x), np.nan, reflected), value)


def _trigamma(x: Array) -> Array:
    y = np.where(x < 0, 1 - x, x)
    far = y + _SHIFT
    series = sum(b * far ** (-2 * n - 1) for n, b in enumerate(_BERNOULLI, 1))
    value = 1 / far + 0.5 / far**2 + series + sum((y + step) ** -2 for step in range(_SHIFT))
    return np.where(x < 0, (np.pi / np.sin(np.pi * (x - np.rint(x)))) ** 2 - value, value)


@unary(T=FLOATS)
def Lgamma(x: T) -> T:
    """log |gamma(x)|."""
    values = np.fromiter(map(_log_gamma, x.ravel().tolist()), np.float64, x.size)
    return values.astype(x.dtype).reshape(x.shape)


def _raised(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`x` or `1 - x`, whichever is not negative; whether it is too low for the series; and where
    the series is taken instead."""
    y = SelectV2(x < 0, 1 - x, x)
    return y, y < _SHIFT, SelectV2(y < _SHIFT, y + _SHIFT, y)


def _in_powers(x: Tensor, coefficients: Sequence[float]) -> Any:
    return functools.reduce(lambda total, each: total * x + each, coefficients[::-1])  # type: ignore[arg-type, return-value]


@Lgamma.expansion
def expand_lgamma(x: Tensor) -> Tensor:
    """Stirling's series, and for negative numbers the reflection formula."""
    wide = cast_to(x, dtypes.float64)
    y, is_low, far = _raised(wide)
    steps = SelectV2(is_low, math.prod((y + step for step in range(1, _SHIFT)), start=y), 1)
    terms = [b / (2 * n * (2 * n - 1)) for n, b in enumerate(_BERNOULLI, 1)]
    series = _in_powers(1 / (far * far), terms) / far + (math.log(2 * math.pi) - 1) / 2
    sine = abs(Sin(math.pi * (wide - Round(wide))))
    divisor = SelectV2(wide < 0, steps * math.pi / sine, steps)
    value = (far - 0.5) * (Log(far) - 1) + series - Log(divisor)
    reflected = SelectV2(Equal(wide, Round(wide)), math.inf, -value)
    value = SelectV2(Equal(wide, 1) | Equal(wide, 2), 0, value)
    return cast_to(SelectV2(wide < 0, reflected, value), x.dtype)


@Lgamma.gradient
def lgamma_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Digamma(x)


@unary(T=FLOATS)
def Digamma(x: T) -> T:
    """The derivative of `Lgamma`."""
    return _digamma(x.astype(np.float64)).astype(x.dtype)


@Digamma.expansion
def expand_digamma(x: Tensor) -> Tensor:
    wide = cast_to(x, dtypes.float64)
    y, is_low, far = _raised(wide)
    steps = SelectV2(is_low, sum(1 / (y + step) for step in range(_SHIFT)), 0)
    terms = [0, *(b / (2 * n) for n, b in enumerate(_BERNOULLI, 1))]
    value = Log(far) - 0.5 / far - _in_powers(1 / (far * far), terms) - steps
    angle = math.pi * (wide - Round(wide))
    reflected = SelectV2(Equal(angle, 0), math.nan, value - math.pi * Cos(angle) / Sin(angle))
    return cast_to(SelectV2(wide < 0, reflected, value), x.dtype)


@Digamma.gradient
def digamma_gradient(dy: Tensor, x: Tensor) -> Tensor:
    wide = x if x.dtype.base_dtype in _WIDE else cast_to(x, dtypes.float32)
    return dy * cast_to(Polygamma(OnesLike(wide), wide), dy.dtype)


def _zeta(x: Array, q: Array) -> Array:
    # At a pole the sign of the infinity depends on the side, unless the power is even.
    undefined = _is_pole(q) & (x > 1) & (x % 2 != 0)
    return np.where(undefined, np.nan, from_scipy("zeta", x, q))


@binary(T=_WIDE)
def Polygamma(a: T, x: T) -> T:
    """Derivative number `a` of `Digamma`."""
    order, place = np.broadcast_arrays(a.astype(np.float64), x.astype(np.float64))
    if (order == 1).all():
        return _trigamma(place).astype(x.dtype)
    scale = np.where(order % 2, 1, -1) * from_scipy("gamma", order + 1)
    first = np.where(place == 0, np.nan, _digamma(place))
    value = np.where(order == 0, first, scale * _zeta(order + 1, place))
    return np.where((order < 0) | (order != np.floor(order)), np.nan, value).astype(x.dtype)


@Polygamma.gradient
def polygamma_gradient(dy: Tensor, a: Tensor, x: Tensor) -> tuple[None, Tensor]:
    return None, unbroadcast(dy * Polygamma(a + 1, x), x, a)


@binary(T=_WIDE)
def Zeta(x: T, q: T) -> T:
    """The sum of (q + n) ** -x over n = 0, 1, 2..."""
    return _zeta(x, q).astype(x.dtype)


@Zeta.gradient
def zeta_gradient(dy: Tensor, x: Tensor, q: Tensor) -> tuple[None, Tensor]:
    return None, unbroadcast(-dy * x * Zeta(x + 1, q), q, x)


@binary(T=FLOATS)
def Igamma(a: T, x: T) -> T:
    """The lower incomplete gamma function, divided by gamma(a)."""
    value = np.where(a > 0, from_scipy("gammainc", a, x), np.nan)
    return np.where(x == 0, 0, value).astype(x.dtype)


@binary(T=FLOATS)
def Igammac(a: T, x: T) -> T:
    """1 - Igamma(a, x), accurate where that is small."""
    return np.where(a > 0, from_scipy("gammaincc", a, x), np.nan).astype(x.dtype)


@binary(T=_WIDE)
def IgammaGradA(a: T, x: T) -> T:
    """The derivative of `Igamma` by `a`."""
    shape, place = np.broadcast_arrays(a.astype(np.float64), x.astype(np.float64))
    # Central differences of sixth order, of whichever tail is the smaller and so the more exact.
    step = 0.01 * np.minimum(shape, np.sqrt(shape)) / (1 + np.abs(np.log(place / shape)))

    def tail(offset: int) -> Array:
        moved = shape + offset * step
        lower, upper = (from_scipy(name, moved, place) for name in ("gammainc", "gammaincc"))
        return np.where(place < shape, lower, -upper)

    total = sum(weight * (tail(n) - tail(-n)) for n, weight in enumerate((45, -9, 1), 1))
    is_flat = (place == 0) | ((place == np.inf) & (shape > 0))
    return np.where(is_flat, 0, total / (60 * step)).astype(x.dtype)


def _log_power(exponent: Tensor, base: Tensor) -> Tensor:
    """log(base ** exponent), which is 0 for 0 ** 0."""
    return exponent * Log(SelectV2(Equal(exponent, 0) & Equal(base, 0), 1, base))


def _density(a: Tensor, x: Tensor) -> Tensor:
    return Exp(_log_power(a - 1, x) - x - Lgamma(a))


@IgammaGradA.gradient
def igamma_slope_gradient(dy: Tensor, a: Tensor, x: Tensor, *, needed: Any) -> tuple[Any, Any]:
    if needed[0]:
        raise LookupError("Igamma has no second derivative by `a`.")
    return None, unbroadcast(dy * _density(a, x) * (Log(x) - Digamma(a)), x, a)


@Igamma.gradient
def igamma_gradient(dy: Tensor, a: Tensor, x: Tensor, *, needed: Any) -> tuple[Any, Any]:
    by_a = by_x = None
    if needed[0]:
        wide = a.dtype.base_dtype if a.dtype.base_dtype in _WIDE else dtypes.float32
        slope = cast_to(IgammaGradA(cast_to(a, wide), cast_to(x, wide)), dy.dtype)
        by_a = unbroadcast(dy * slope, a, x)
    if needed[1]:
        by_x = unbroadcast(dy * _density(a, x), x, a)
    return by_a, by_x


@Igammac.gradient
def igammac_gradient(dy: Tensor, a: Tensor, x: Tensor, *, needed: Any) -> tuple[Any, Any]:
    return igamma_gradient(-dy, a, x, needed=needed)


def betainc_shape(a: Fact, b: Fact, x: Fact) -> Shape:
    # Only scalars broadcast.
    shapes = [fact.shape for fact in (a, b, x) if fact.shape]
    for shape in shapes[1:]:
        if len(shape) != len(shapes[0]):
            raise ShapeError("needs its operands to be scalars or of one rank")
        for left, right in zip(shapes[0], shape, strict=True):
            require_any_zero([left - right], "needs sizes {} and {} to match", left, right)
    return shapes[0] if shapes else broadcasting(a, b, x)


@op(T=_WIDE, shape=betainc_shape)
def Betainc(a: T, b: T, x: T) -> T:
    """The incomplete beta function, divided by the complete one."""
    value = np.where(np.isinf(a) | np.isinf(b), np.nan, from_scipy("betainc", a, b, x))
    # The edges are TensorFlow's. SciPy's change from one release to the next.
    inside = (x >= 0) & (x <= 1)
    value = np.where((a > 0) & (b > 0) & ((x == 0) | (x == 1)), x, value)
    value = np.where((a == 0) & (b > 0) & inside, 1, value)
    return np.where((b == 0) & (a > 0) & inside, 0, value)


@Betainc.gradient
def betainc_gradient(dy: Tensor, a: Tensor, b: Tensor, x: Tensor) -> tuple[None, None, Tensor]:
    log_beta = Lgamma(a) + Lgamma(b) - Lgamma(a + b)
    density = Exp(_log_power(a - 1, x) + _log_power(b - 1, 1 - x) - log_beta)
    return None, None, unbroadcast(dy * density, x, a, b)
