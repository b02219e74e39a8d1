"""Special functions, element by element. All but the log-gamma family need SciPy."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from plait._src.api.debugging import named
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.ops import gamma, integrals, scipy_functions
from plait._src.ops.arithmetic import Mul, Sub
from plait._src.ops.bit_patterns import NextAfter
from plait._src.ops.reductions import Sum
from plait._src.ops.scans import CumulativeLogsumexp


def lgamma(x: Any, name: str | None = None) -> Tensor:
    """log |gamma(x)|."""
    return gamma.Lgamma(x, name=name)


def digamma(x: Any, name: str | None = None) -> Tensor:
    """The derivative of `lgamma`."""
    return gamma.Digamma(x, name=name)


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """log |beta(x)|, of the vectors along the last axis."""
    x = convert_to_tensor(x)
    return Sub(Sum(gamma.Lgamma(x), -1), gamma.Lgamma(Sum(x, -1)), name=name)


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """Derivative number `a` of `digamma`."""
    return gamma.Polygamma(a, x, name=name)


def zeta(x: Any, q: Any, name: str | None = None) -> Tensor:
    """Hurwitz's zeta function: the sum of (q + n) ** -x over n = 0, 1, 2..."""
    return gamma.Zeta(x, q, name=name)


def igamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The lower incomplete gamma function, divided by gamma(a)."""
    return gamma.Igamma(a, x, name=name)


def igammac(a: Any, x: Any, name: str | None = None) -> Tensor:
    """1 - igamma(a, x), accurate where that is small."""
    return gamma.Igammac(a, x, name=name)


def betainc(a: Any, b: Any, x: Any, name: str | None = None) -> Tensor:
    """The incomplete beta function, divided by the complete one."""
    return gamma.Betainc(a, b, x, name=name)


def erfinv(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `erf`."""
    return scipy_functions.Erfinv(x, name=name)


def ndtri(x: Any, name: str | None = None) -> Tensor:
    """The quantile function of the standard normal distribution."""
    return scipy_functions.Ndtri(x, name=name)


def erfcinv(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `erfc`."""
    return Mul(ndtri(convert_to_tensor(x) * 0.5), -math.sqrt(0.5), name=name)


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Tensor:
    """The number next to `x1` on the way to `x2`."""
    return NextAfter(x1, x2, name=name)


def cumulative_logsumexp(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """log(cumsum(exp(x))), without overflow."""
    return CumulativeLogsumexp(x, axis, exclusive=exclusive, reverse=reverse, name=name)


def _bessel(op: Op, doc: str) -> Callable[..., Tensor]:
    def function(x: Any, name: str | None = None) -> Tensor:
        return op(x, name=name)

    return named(function, op.name.lower().replace("bessel", "bessel_"), doc)


bessel_i0 = _bessel(scipy_functions.BesselI0, "The modified Bessel function I of order 0.")
bessel_i1 = _bessel(scipy_functions.BesselI1, "The modified Bessel function I of order 1.")
bessel_i0e = _bessel(scipy_functions.BesselI0e, "bessel_i0(x) * exp(-|x|), without overflow.")
bessel_i1e = _bessel(scipy_functions.BesselI1e, "bessel_i1(x) * exp(-|x|), without overflow.")
bessel_j0 = _bessel(scipy_functions.BesselJ0, "The Bessel function J of order 0.")
bessel_j1 = _bessel(scipy_functions.BesselJ1, "The Bessel function J of order 1.")
bessel_k0 = _bessel(scipy_functions.BesselK0, "The modified Bessel function K of order 0.")
bessel_k1 = _bessel(scipy_functions.BesselK1, "The modified Bessel function K of order 1.")
bessel_k0e = _bessel(scipy_functions.BesselK0e, "bessel_k0(x) * exp(x), without underflow.")
bessel_k1e = _bessel(scipy_functions.BesselK1e, "bessel_k1(x) * exp(x), without underflow.")
bessel_y0 = _bessel(scipy_functions.BesselY0, "The Bessel function Y of order 0.")
bessel_y1 = _bessel(scipy_functions.BesselY1, "The Bessel function Y of order 1.")


def dawsn(x: Any, name: str | None = None) -> Tensor:
    """Dawson's integral: exp(-x ** 2) times the integral of exp(t ** 2) from 0 to x."""
    return integrals.Dawsn(x, name=name)


def expint(x: Any, name: str | None = None) -> Tensor:
    """The integral of exp(t) / t up to x, which must not be negative."""
    return integrals.Expint(x, name=name)


def fresnel_cos(x: Any, name: str | None = None) -> Tensor:
    """The integral of cos(pi * t ** 2 / 2) from 0 to x."""
    return integrals.FresnelCos(x, name=name)


def fresnel_sin(x: Any, name: str | None = None) -> Tensor:
    """The integral of sin(pi * t ** 2 / 2) from 0 to x."""
    return integrals.FresnelSin(x, name=name)


def spence(x: Any, name: str | None = None) -> Tensor:
    """The integral of log(t) / (1 - t) from 1 to x."""
    return integrals.Spence(x, name=name)
