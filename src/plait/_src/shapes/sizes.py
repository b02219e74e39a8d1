"""Sizes: an `int`, or an interned, canonical polynomial over symbols and a few functions.

Interning makes `a == b` mean "the same formula". Whether two sizes have the same *value* is a
question for `proofs`, which may answer "unknown".
"""

from __future__ import annotations

import itertools
import math
import operator
import os
import threading
import weakref
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, TypeAlias

MOST_TERMS = 32
"""A formula that grows past this weight gives way to a new symbol."""

_CASE_SPLITS = 3
_serials = itertools.count()
_interning = threading.RLock()
os.register_at_fork(
    before=_interning.acquire, after_in_parent=_interning.release, after_in_child=_interning.release
)


class Atom:
    """A factor of a polynomial, with the range of values that it can take."""

    __slots__ = ("__weakref__", "high", "low", "serial", "symbols", "weight")

    def __init__(self, low: float, high: float, symbols: frozenset[Symbol], weight: int) -> None:
        self.serial = next(_serials)
        self.low, self.high, self.symbols, self.weight = low, high, symbols, weight


class Symbol(Atom):
    """An integer that is not known until run time."""

    __slots__ = ("name", "origin")

    def __init__(self, name: str | None, low: float, origin: object) -> None:
        super().__init__(low, math.inf, frozenset((self,)), 1)
        self.name, self.origin = name, origin

    def __str__(self) -> str:
        return self.name or f"n{self.serial}"


class Function(Atom):
    """`floordiv`, `min`, `max` or `broadcast` of two sizes, or `sealed`.

    A sealed formula, `left`, acts and prints as a symbol, but a plan can still compute it.
    """

    __slots__ = ("kind", "left", "right")

    def __init__(self, kind: str, left: Size, right: Size) -> None:
        super().__init__(
            *_function_bounds(kind, bounds(left), bounds(right)),
            symbols_of(left) | symbols_of(right),
            1 if kind == "sealed" else 1 + weight_of(left) + weight_of(right),
        )
        self.kind, self.left, self.right = kind, left, right

    def __str__(self) -> str:
        if self.kind == "sealed":
            return f"n{self.serial}"
        if self.kind != "floordiv":
            return f"{self.kind}({self.left}, {self.right})"
        left, right = (f"({s})" if weight_of(s) > 1 else s for s in (self.left, self.right))
        return f"({left} // {right})"


Monomial: TypeAlias = tuple[Atom, ...]
Terms: TypeAlias = dict[Monomial, int]


class Expression:
    """A size that is not a number. Arithmetic on it gives an `int` when the symbols cancel."""

    __slots__ = ("__weakref__", "known_bounds", "serial", "symbols", "terms", "weight")

    def __init__(self, terms: Terms) -> None:
        atoms = [atom for monomial in terms for atom in monomial]
        self.terms = terms
        self.serial = next(_serials)
        self.symbols: frozenset[Symbol] = frozenset().union(*[atom.symbols for atom in atoms])
        self.weight = sum([atom.weight for atom in atoms]) + (() in terms)
        self.known_bounds: tuple[float, float] | None = None

    def __add__(self, other: Any) -> Size:
        terms = dict(self.terms)
        for monomial, coefficient in _terms_of(other).items():
            terms[monomial] = terms.get(monomial, 0) + coefficient
        return _polynomial(terms)

    def __mul__(self, other: Any) -> Size:
        if type(other) is int and other == 1:
            return self
        terms: Terms = {}
        for left, a in self.terms.items():
            for right, b in _terms_of(other).items():
                monomial = tuple(sorted(left + right, key=_serial)) if right else left
                terms[monomial] = terms.get(monomial, 0) + a * b
        return _polynomial(terms)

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
Shape: TypeAlias = tuple[Size, ...] | None
"""`None` is an unknown rank and `()` a scalar."""

_serial = operator.attrgetter("serial")
# Keys hold serial numbers, not atoms, so that the tables keep nothing alive.
_polynomials: weakref.WeakValueDictionary[object, Expression] = weakref.WeakValueDictionary()
_functions: weakref.WeakValueDictionary[object, Function] = weakref.WeakValueDictionary()


def _print_order(term: tuple[Monomial, int]) -> tuple[bool, int, list[int]]:
    return term[1] < 0, -len(term[0]), [atom.serial for atom in term[0]]


def _size(value: Any) -> Size:
    return value if type(value) is Expression else operator.index(value)


def _terms_of(value: Any) -> Terms:
    return value.terms if type(value) is Expression else {(): operator.index(value)}


def _polynomial(terms: Terms) -> Size:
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
    return _polynomial({(atom,): 1})


def _function(kind: str, left: Size, right: Size) -> Size:
    keys = [(0, s) if isinstance(s, int) else (1, s.serial) for s in (left, right)]
    if kind not in ("floordiv", "sealed") and keys[0] < keys[1]:
        left, right, keys = right, left, keys[::-1]
    with _interning:
        found = _functions.get((kind, *keys))
        if found is None:
            found = _functions[(kind, *keys)] = Function(kind, left, right)
    return from_atom(found)


def symbol(name: str | None = None, origin: object = None) -> Size:
    """A fresh size, which may be zero."""
    return from_atom(Symbol(name, 0, origin))


def signed_symbol(origin: object = None) -> Size:
    """A fresh element of an integer tensor, which may be negative."""
    return from_atom(Symbol(None, -math.inf, origin))


def watermark() -> int:
    """A number that tells the symbols made so far from those made later."""
    return next(_serials)


def predates(size: Size, mark: int) -> bool:
    return all(each.serial < mark for each in symbols_of(size))


def as_atom(size: Size) -> Atom | None:
    """The atom that `size` consists of, if it is nothing more."""
    if isinstance(size, Expression) and len(size.terms) == 1:
        ((monomial, coefficient),) = size.terms.items()
        if coefficient == 1 and len(monomial) == 1:
            return monomial[0]
    return None


def symbols_of(size: Size) -> frozenset[Symbol]:
    return size.symbols if isinstance(size, Expression) else frozenset()


def weight_of(size: Size) -> int:
    return size.weight if isinstance(size, Expression) else 1


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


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
        step = _polynomial({tuple(rest): coefficient // scale})
        quotient, dividend = quotient + step, dividend - step * divisor
    return quotient


def _leading_term(size: Size) -> tuple[Monomial, int]:
    return max(_terms_of(size).items(), key=lambda t: (len(t[0]), [-a.serial for a in t[0]]))


def floor_divide(dividend: Size, divisor: Size) -> Size:
    """`dividend // divisor`. The caller makes sure that the divisor is not zero."""
    if isinstance(divisor, Expression):
        exact = exact_quotient(dividend, divisor)
        return _function("floordiv", dividend, divisor) if exact is None else exact
    if isinstance(dividend, int):
        return dividend // divisor
    if divisor < 0:
        return floor_divide(-dividend, -divisor)
    whole = _polynomial({m: c // divisor for m, c in dividend.terms.items() if not c % divisor})
    rest = dividend - whole * divisor
    carried = _terms_of(rest).get((), 0) // divisor
    whole, rest = whole + carried, rest - carried * divisor
    low, high = bounds(rest)
    if low >= 0 and high < divisor:
        return whole
    common = math.gcd(divisor, *(c for m, c in _terms_of(rest).items() if m))
    rest = _polynomial({m: c // common for m, c in _terms_of(rest).items()})
    return whole + _function("floordiv", rest, divisor // common)


def ceiling_divide(dividend: Size, divisor: Size) -> Size:
    return (dividend + divisor - 1) // divisor


def minimum(left: Size, right: Size) -> Size:
    low, high = bounds(left - right)
    return left if high <= 0 else right if low >= 0 else _function("min", left, right)


def maximum(left: Size, right: Size) -> Size:
    low, high = bounds(left - right)
    return left if low >= 0 else right if high <= 0 else _function("max", left, right)


def broadcast(left: Size, right: Size) -> Size:
    """The size that two sizes broadcast to, supposing that they do."""
    if left == right or right == 1:
        return left
    if left == 1:
        return right
    for size, other in ((left, right), (right, left)):
        if isinstance(size, int) or absorbs(size, other):
            return size
    return _function("broadcast", left, right)


def absorbs(size: Size, other: Size) -> bool:
    """Whether `size` is `other`, or the result of a broadcast that `other` took part in."""
    pending = [size]
    for _ in range(MOST_TERMS):
        if not pending:
            break
        candidate = pending.pop()
        if candidate == other:
            return True
        atom = as_atom(candidate)
        if isinstance(atom, Function) and atom.kind == "broadcast":
            pending += [atom.left, atom.right]
    return False


def bounded(size: Size) -> Size:
    """`size`, sealed if it has grown too large to go on calculating with."""
    return _function("sealed", size, 0) if weight_of(size) > MOST_TERMS else size


FUNCTIONS: Mapping[str, Callable[[Size, Size], Size]] = {
    "floordiv": floor_divide,
    "min": minimum,
    "max": maximum,
    "broadcast": broadcast,
    "sealed": lambda size, _: bounded(size),
}


def functions_in(size: Size, known: Container[object] = ()) -> list[Function]:
    """The functions within `size`, each after those within it, short of the `known` ones."""
    found: set[Function] = set()
    pending = [size]
    while pending:
        for atom in itertools.chain.from_iterable(_terms_of(pending.pop())):
            if isinstance(atom, Function) and atom not in found and atom not in known:
                found.add(atom)
                pending += (atom.left, atom.right)
    return sorted(found, key=_serial)


def substitute(size: Size, values: Mapping[Symbol, Size]) -> Size:
    """`size` with some of its symbols replaced."""
    if isinstance(size, int):
        return size
    replaced: dict[Atom, Size] = {each: values.get(each, from_atom(each)) for each in size.symbols}

    def rebuilt(part: Size) -> Size:
        total: Size = 0
        for monomial, coefficient in _terms_of(part).items():
            total = total + product(replaced[atom] for atom in monomial) * coefficient
        return total

    for function in functions_in(size):
        replaced[function] = FUNCTIONS[function.kind](
            rebuilt(function.left), rebuilt(function.right)
        )
    return rebuilt(size)


def bounds(size: Size) -> tuple[float, float]:
    """Numbers that `size` lies between, inclusive. Either may be infinite."""
    if not isinstance(size, Expression):
        return size, size
    if size.known_bounds is None:
        size.known_bounds = _bounds(size, _CASE_SPLITS)
    return size.known_bounds


def _bounds(size: Size, splits: int) -> tuple[float, float]:
    if isinstance(size, int):
        return size, size
    low: float = 0
    high: float = 0
    choice: tuple[Function, int] | None = None
    for monomial, coefficient in size.terms.items():
        term: tuple[float, float] = (coefficient, coefficient)
        for atom in monomial:
            term = _multiply_bounds(term, (atom.low, atom.high))
            if len(monomial) == 1 and isinstance(atom, Function) and atom.kind in ("min", "max"):
                choice = atom, coefficient
        low, high = low + term[0], high + term[1]
    if choice is None or not splits or len(size.terms) == 1:
        return low, high
    # Intervals alone cannot see that n - min(n, 3) >= 0; looking at each arm can.
    atom, coefficient = choice
    rest = size - from_atom(atom) * coefficient
    arms = [_bounds(rest + arm * coefficient, splits - 1) for arm in (atom.left, atom.right)]
    pick = min if (atom.kind == "min") == (coefficient > 0) else max
    return max(low, pick(arms[0][0], arms[1][0])), min(high, pick(arms[0][1], arms[1][1]))


def _multiply_bounds(left: tuple[float, float], right: tuple[float, float]) -> tuple[float, float]:
    corners = [a * b if a and b else 0 for a in left for b in right]
    return min(corners), max(corners)


def _function_bounds(
    kind: str, left: tuple[float, float], right: tuple[float, float]
) -> tuple[float, float]:
    if kind == "sealed":
        return left
    if kind == "min":
        return min(left[0], right[0]), min(left[1], right[1])
    if kind == "max":
        return max(left[0], right[0]), max(left[1], right[1])
    if kind == "broadcast":
        return max(0, min(left[0], right[0])), max(left[1], right[1])
    if right[0] == right[1]:
        low, high = (end if math.isinf(end) else end // right[0] for end in left)
        return low, high
    return (0, left[1]) if left[0] >= 0 and right[0] >= 0 else (-math.inf, math.inf)
