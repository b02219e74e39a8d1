"""Polynomials on vectors, and the making of short ones from Taylor series."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from plait._src.compiler.vectors import Vectors

_TAYLOR_TERMS = 24


def polynomial(v: Vectors, x: str, coefficients: Sequence[float]) -> str:
    total = v.constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = v.intrinsic("fmuladd", total, x, coefficient)
    return total


@functools.cache
def economized(term: Callable[[int], float], low: float, high: float, count: int) -> list[float]:
    """`count` coefficients that stay close to a series on [low, high].

    Each higher power is taken away with a Chebyshev polynomial, which strays least from zero.
    """
    slope, shift = 2 / (high - low), (high + low) / (low - high)
    chebyshev = [[1.0], [shift, slope]]
    while len(chebyshev) < _TAYLOR_TERMS:
        earlier, last = chebyshev[-2:]
        columns = zip([0, *last], [*last, 0], [*earlier, 0, 0], strict=True)
        chebyshev.append([2 * (slope * a + shift * b) - c for a, b, c in columns])
    series = list(map(term, range(_TAYLOR_TERMS)))
    for removed in reversed(chebyshev[count:]):
        scale = series.pop() / removed[-1]
        series = [own - scale * other for own, other in zip(series, removed, strict=False)]
    return series


def at_most(v: Vectors, x: str, high: float) -> str:
    # Written so that NaN, which compares false, passes through.
    return v.select(v.binary("fcmp olt", high, x), high, x)


def within(v: Vectors, x: str, low: float, high: float) -> str:
    x = at_most(v, x, high)
    return v.select(v.binary("fcmp ogt", low, x), low, x)


def odd_ratio(
    v: Vectors, x: str, limit: float, above: Sequence[float], below: Sequence[float]
) -> str:
    """x * above(x**2) / below(x**2), for a curve that reaches 1 by `limit` and stays there."""
    x = within(v, x, -limit, limit)
    square = v.binary("fmul", x, x)
    numerator = v.binary("fmul", x, polynomial(v, square, above))
    return within(v, v.binary("fdiv", numerator, polynomial(v, square, below)), -1, 1)
