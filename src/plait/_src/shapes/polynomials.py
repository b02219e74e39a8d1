"""Interned polynomials over atoms, and their arithmetic, floor division included."""

from __future__ import annotations

import itertools
import math
import operator
import os
import threading
import weakref
from typing import Any, TypeAlias

from plait._src.shapes.atoms import (
    Atom,
    Function,
    Monomial,
    Symbol,
    Terms,
    combined,
    linear_functions,
    serials,
    terms_of,
    united,
    without,
)
from plait._src.shapes.ranges import bounds, difference_bounds, function_bounds

_LARGEST_MERGED_DIVISOR = 1 << 16
_interning = threading.RLock()
os.register_at_fork(after_in_child=_interning._at_fork_reinit)  # type: ignore[attr-defined]


class Expression:
    """A size that is not a number. Arithmetic on it gives an `int` when the symbols cancel."""

    __slots__ = ("__weakref__", "known_bounds", "serial", "symbols", "terms", "weight")

    def __init__(self, terms: Terms) -> None:
        atoms = [atom for monomial in terms for atom in monomial]
        self.terms = terms
        self.serial = next(serials)
        self.symbols: frozenset[Symbol] = united([atom.symbols for atom in atoms])
        self.weight = sum([atom.weight for atom in atoms]) + (() in terms)
        self.known_bounds: tuple[float, float] | None = None

    def __add__(self, other: Any) -> Size:
        if type(other) is Expression:
            return _paired_off(combined(self.terms, other.terms))
        return polynomial(combined(self.terms, terms_of(other))) if other else self

    def __mul__(self, other: Any) -> Size:
        if type(other) is int and other == 1:
            return self
        terms: Terms = {}
        for left, a in self.terms.items():
            for right, b in terms_of(other).items():
                monomial = tuple(sorted(left + right, key=_serial)) if right else left
                terms[monomial] = terms.get(monomial, 0) + a * b
        return polynomial(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Any) -> Size:
        return self + other * -1

    def __rsub__(self, other: Any) -> Size:
        return -self + other

    def __floordiv__(self, other: Any) -> Size:
        return floor_divide(self, _size(other))

    def __rfloordiv__(self, other: Any) -> Size:
        return floor_divide(_size(other), self)

    def __mod__(self, other: Any) -> Size:
        return self - self // other * other

    def __rmod__(self, other: Any) -> Size:
        return other - other // self * self

    def __bool__(self) -> bool:
        raise TypeError(f"The size {self} is not known yet, so it is neither true nor false.")

    def __repr__(self) -> str:
        text = ""
        for monomial, coefficient in sorted(self.terms.items(), key=_print_order):
            factors = [str(atom) for atom in monomial]
            if abs(coefficient) != 1 or not factors:
                factors.insert(0, str(abs(coefficient)))
            text += (" - " if coefficient < 0 else " + ") + "*".join(factors)
        return text[3:] if text[1] == "+" else "-" + text[3:]


Size: TypeAlias = int | Expression

_serial = operator.attrgetter("serial")
# Keys hold serial numbers, not atoms, so that the tables keep nothing alive.
_polynomials: weakref.WeakValueDictionary[object, Expression] = weakref.WeakValueDictionary()
_functions: weakref.WeakValueDictionary[object, Function] = weakref.WeakValueDictionary()


def _print_order(term: tuple[Monomial, int]) -> tuple[bool, int, list[int]]:
    return term[1] < 0, -len(term[0]), [atom.serial for atom in term[0]]


def _size(value: Any) -> Size:
    return value if type(value) is Expression else operator.index(value)


def polynomial(terms: Terms) -> Size:
    terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
    if not any(terms):
        return terms.get((), 0)
    key = frozenset([(*map(_serial, monomial), c) for monomial, c in terms.items()])
    with _interning:
        found = _polynomials.get(key)
        if found is None:
            found = _polynomials[key] = Expression(terms)
    return found


def from_atom(atom: Atom) -> Size:
    return polynomial({(atom,): 1})


def applied(kind: str, left: Size, right: Size) -> Size:
    """A function of two sizes, with no attempt to simplify it."""
    keys = [(0, s) if isinstance(s, int) else (1, s.serial) for s in (left, right)]
    if kind not in ("floordiv", "sealed") and keys[0] < keys[1]:
        left, right, keys = right, left, keys[::-1]
    extent = function_bounds(kind, bounds(left), bounds(right))
    with _interning:
        found = _functions.get((kind, *keys))
        if found is None:
            found = _functions[(kind, *keys)] = Function(kind, left, right, extent)
    return from_atom(found)


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """The polynomial `q` with `q * divisor == dividend`, if there is one."""
    if divisor == 0:
        return None
    if isinstance(dividend, int) and isinstance(divisor, int):
        return None if dividend % divisor else dividend // divisor
    lead, scale = _leading_term(divisor)
    quotient: Size = 0
    while dividend != 0:
        monomial, coefficient = _leading_term(dividend)
        rest = list(monomial)
        for atom in lead:
            if atom not in rest:
                return None
            rest.remove(atom)
        if coefficient % scale:
            return None
        step = polynomial({tuple(rest): coefficient // scale})
        quotient, dividend = quotient + step, dividend - step * divisor
    return quotient


def _leading_term(size: Size) -> tuple[Monomial, int]:
    return max(terms_of(size).items(), key=lambda t: (len(t[0]), [-a.serial for a in t[0]]))


def floor_divide(dividend: Size, divisor: Size) -> Size:
    """`dividend // divisor`. The caller makes sure that the divisor is not zero."""
    if isinstance(divisor, Expression):
        exact = exact_quotient(dividend, divisor)
        return applied("floordiv", dividend, divisor) if exact is None else exact
    if isinstance(dividend, int):
        return dividend // divisor
    if divisor < 0:
        return floor_divide(-dividend, -divisor)
    terms = dividend.terms
    whole = polynomial({m: c // divisor for m, c in terms.items() if not (m and c % divisor)})
    rest = {m: c if m else c % divisor for m, c in terms.items() if c % divisor}
    common = math.gcd(divisor, *(c for m, c in rest.items() if m))
    reduced = polynomial({m: c // common for m, c in rest.items()})
    return whole if isinstance(reduced, int) else whole + _quotient(reduced, divisor // common)


def _quotient(dividend: Expression, divisor: int) -> Size:
    """Floor division when nothing cancels. Equal quotients should come out as one formula."""
    low, high = function_bounds("floordiv", bounds(dividend), (divisor, divisor))
    if low == high:
        return int(low)
    if _leading_term(dividend)[1] < 0:
        return -floor_divide(divisor - 1 - dividend, divisor)
    for function, coefficient in linear_functions(dividend.terms):
        rest, inner = polynomial(without(dividend.terms, function)), function.right
        if function.kind == "floordiv" and abs(coefficient) == 1 and isinstance(inner, int):
            # (r + a // c) // d = (c*r + a) // (c*d), and -(a // c) = (c - 1 - a) // c.
            if inner * divisor <= _LARGEST_MERGED_DIVISOR:
                above = function.left if coefficient == 1 else inner - 1 - function.left
                return floor_divide(rest * inner + above, inner * divisor)
        elif function.kind in ("min", "max") and isinstance(rest + inner, int):
            # Rounding may make a clamp idle: (max(n - 1, 0) + 1) // 2 = n // 2.
            arm, limit = ((rest + s * coefficient) // divisor for s in (function.left, inner))
            low, high = difference_bounds(arm, limit)
            if low >= 0 if (function.kind == "max") == (coefficient > 0) else high <= 0:
                return arm
    return applied("floordiv", dividend, divisor)


def _paired_off(terms: Terms) -> Size:
    """The polynomial, less any two functions whose sum needs neither."""
    for (first, a), (second, b) in itertools.combinations(linear_functions(terms), 2):
        if abs(a) == abs(b) and (total := _plain_sum(first, second, a // b)) is not None:
            return polynomial(without(without(terms, first), second)) + total * b
    return polynomial(terms)


def _plain_sum(first: Function, second: Function, sign: int) -> Size | None:
    """`sign * first + second`, if that can be written without them."""
    if first.symbols != second.symbols:
        return None
    if first.kind == second.kind == "floordiv":
        # a // 2 + (a + 1) // 2 = a.
        if sign == 1 and first.right == second.right == 2:
            gap = combined(terms_of(first.left), terms_of(second.left), -1)
            return second.left if gap == {(): 1} else first.left if gap == {(): -1} else None
    elif {first.kind, second.kind} <= {"min", "max"} and (first.kind == second.kind) == (sign < 0):
        # If both change arms at the same point, one's bend undoes the other's.
        gap = combined(terms_of(first.left), terms_of(first.right), -1)
        for near, far in ((second.left, second.right), (second.right, second.left)):
            if gap == combined(terms_of(near), terms_of(far), -1):
                return first.left * sign + (near if sign < 0 else far)
    return None
