"""The numbers that a size lies between. Every proof rests on these."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from plait._src.shapes.atoms import (
    Function,
    Range,
    Terms,
    combined,
    linear_functions,
    terms_of,
    without,
)

if TYPE_CHECKING:
    from plait._src.shapes.polynomials import Size

_MOST_OPENED = 4
"""How many functions a bound looks into, one after another. Each may double the work."""
_LIGHT = 24
"""A heavier formula is about to be sealed, and not worth more than one look."""
_HUGE = 1 << 256
"""An end past this is given up, since Python cannot add an infinity to a larger integer."""


def bounds(size: Size) -> Range:
    """Numbers that `size` lies between, inclusive. Either may be infinite."""
    if isinstance(size, int) or not hasattr(size, "terms"):
        return size, size  # type: ignore[return-value]
    if size.known_bounds is None:
        size.known_bounds = bounds_of_terms(size.terms)
    return size.known_bounds


def difference_bounds(left: Size, right: Size) -> Range:
    """`bounds(left - right)`, without making that size."""
    if isinstance(right, int):
        low, high = bounds(left)
        return low - right, high - right
    if isinstance(left, int):
        low, high = bounds(right)
        return left - high, left - low
    return bounds_of_terms(combined(terms_of(left), terms_of(right), -1))


def bounds_of_terms(terms: Terms, budget: int | None = None) -> Range:
    low: float = 0
    high: float = 0
    for monomial, coefficient in terms.items():
        term: Range = (coefficient, coefficient)
        if len(monomial) == 1 and abs(coefficient) == 1:
            (atom,) = monomial
            term = (atom.low, atom.high) if coefficient == 1 else (-atom.high, -atom.low)
        else:
            for atom in monomial:
                term = _multiplied(term, (atom.low, atom.high))
        low, high = low + term[0], high + term[1]
    # Intervals alone cannot see that n - min(n, 3) >= 0, or that n - 2*(n // 2) <= 1.
    if budget != 0 and len(terms) > 1:
        if budget is None:
            weight = sum([atom.weight for monomial in terms for atom in monomial])
            budget = _MOST_OPENED if weight <= _LIGHT else 1
        for function, coefficient in reversed(linear_functions(terms)):
            rest = without(terms, function)
            if _can_open(function) and _shares_symbols(function, rest):
                least, most = _opened(function, coefficient, rest, budget - 1)
                return max(low, least), min(high, most)
    return low, high


def _can_open(function: Function) -> bool:
    if function.kind == "floordiv":
        return isinstance(function.right, int)
    return function.kind != "sealed"


def _shares_symbols(function: Function, terms: Terms) -> bool:
    return any(not function.symbols.isdisjoint(a.symbols) for monomial in terms for a in monomial)


def _opened(function: Function, coefficient: int, rest: Terms, budget: int) -> Range:
    """Bounds of `rest + coefficient * function`, from what the function is made of."""
    if function.kind == "floordiv":
        # d * (a // d) = a - r, for some r in [0, d).
        divisor = function.right
        assert isinstance(divisor, int)
        scaled = combined(combined({}, rest, divisor), terms_of(function.left), coefficient)
        low, high = bounds_of_terms(scaled, budget)
        slack = -coefficient * (divisor - 1)
        return -_divided(-low - min(slack, 0), divisor), _divided(high + max(slack, 0), divisor)
    (low, high), (other_low, other_high) = (
        bounds_of_terms(combined(rest, terms_of(arm), coefficient), budget)
        for arm in (function.left, function.right)
    )
    if function.kind == "broadcast":
        return min(low, other_low), max(high, other_high)
    pick = min if (function.kind == "min") == (coefficient > 0) else max
    return pick(low, other_low), pick(high, other_high)


def _divided(end: float, divisor: float) -> float:
    return end if isinstance(end, float) else end // divisor


def _multiplied(left: Range, right: Range) -> Range:
    corners = [a * b if a and b else 0 for a in left for b in right]
    low, high = min(corners), max(corners)
    return -math.inf if low < -_HUGE else min(low, _HUGE), (
        math.inf if high > _HUGE else max(high, -_HUGE)
    )


def function_bounds(kind: str, left: Range, right: Range) -> Range:
    if kind == "sealed":
        return left
    if kind == "min":
        return min(left[0], right[0]), min(left[1], right[1])
    if kind == "max":
        return max(left[0], right[0]), max(left[1], right[1])
    if kind == "broadcast":
        return max(0, min(left[0], right[0])), max(left[1], right[1])
    if right[0] == right[1] != 0:
        low, high = sorted(_divided(end, abs(right[0])) for end in left)
        return (low, high) if right[0] > 0 else (-high - 1, -low)
    return (0, left[1]) if left[0] >= 0 and right[0] >= 0 else (-math.inf, math.inf)
