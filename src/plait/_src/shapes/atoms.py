"""What polynomials are made of: symbols, functions of sizes, and tables of terms."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterable, MutableMapping
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from plait._src.shapes.polynomials import Size

_MOST_SYMBOLS = 64
serials = itertools.count()
Range: TypeAlias = tuple[float, float]
"""The least and the greatest value, inclusive. Either may be infinite."""


class Atom:
    """A factor of a polynomial, with the range of values that it can take."""

    __slots__ = ("__weakref__", "high", "low", "serial", "symbols", "weight")

    def __init__(self, low: float, high: float, symbols: frozenset[Symbol], weight: int) -> None:
        self.serial = next(serials)
        self.low, self.high, self.symbols, self.weight = low, high, symbols, weight


class Symbol(Atom):
    """An integer that is not known until run time."""

    __slots__ = ("name",)

    def __init__(self, name: str | None, low: float) -> None:
        super().__init__(low, math.inf, frozenset((self,)), 1)
        self.name = name

    def __str__(self) -> str:
        return self.name or f"n{self.serial}"


class Bundle(Symbol):
    """Stands for the many symbols of a sealed formula, so that sets of symbols stay small."""

    __slots__ = ("members",)

    def __init__(self, members: frozenset[Symbol]) -> None:
        super().__init__(None, min(each.low for each in members))
        self.members, self.serial = members, max(each.serial for each in members)


def unbundled(symbols: Iterable[Symbol], opened: MutableMapping[Symbol, None]) -> list[Symbol]:
    """`symbols`, oldest first, with the members of each bundle that is not yet in `opened`."""
    found, pending = set(), list(symbols)
    while pending:
        each = pending.pop()
        if not isinstance(each, Bundle):
            found.add(each)
        elif each not in opened:
            opened[each] = None
            pending += each.members
    return sorted(found, key=lambda symbol: symbol.serial)


class Function(Atom):
    """`floordiv`, `min`, `max` or `broadcast` of two sizes, or `sealed`.

    A sealed formula, `left`, acts and prints as a symbol, but a plan can still compute it.
    """

    __slots__ = ("kind", "left", "right")

    def __init__(self, kind: str, left: Size, right: Size, extent: Range) -> None:
        weight = 1 if kind == "sealed" else 1 + weight_of(left) + weight_of(right)
        symbols = united([symbols_of(left), symbols_of(right)])
        if kind == "sealed" and len(symbols) > _MOST_SYMBOLS:
            symbols = Bundle(symbols).symbols
        super().__init__(*extent, symbols, weight)
        self.kind, self.left, self.right = kind, left, right

    def __str__(self) -> str:
        if self.kind == "sealed":
            return f"n{self.serial}"
        if self.kind != "floordiv":
            return f"{self.kind}({self.left}, {self.right})"
        left = f"({self.left})" if len(terms_of(self.left)) > 1 else self.left
        is_plain = isinstance(self.right, int) or as_atom(self.right) is not None
        return f"({left} // {self.right})" if is_plain else f"({left} // ({self.right}))"


Monomial: TypeAlias = tuple[Atom, ...]
Terms: TypeAlias = dict[Monomial, int]

_NO_SYMBOLS: frozenset[Symbol] = frozenset()


def terms_of(size: Any) -> Terms:
    return getattr(size, "terms", None) or {(): operator.index(size)}


def symbols_of(size: Size) -> frozenset[Symbol]:
    return getattr(size, "symbols", _NO_SYMBOLS)


def weight_of(size: Size) -> int:
    return getattr(size, "weight", 1)


def united(sets: list[frozenset[Symbol]]) -> frozenset[Symbol]:
    """The union, which is one of the sets itself wherever it can be."""
    largest = max(sets, key=len)
    others = [each for each in sets if each is not largest and not each <= largest]
    return largest.union(*others) if others else largest


def as_atom(size: Size) -> Atom | None:
    """The atom that `size` consists of, if it is nothing more."""
    terms = getattr(size, "terms", ())
    if len(terms) == 1:
        ((monomial, coefficient),) = terms.items()  # type: ignore[union-attr]
        if coefficient == 1 and len(monomial) == 1:
            return monomial[0]
    return None


def linear_functions(terms: Terms) -> list[tuple[Function, int]]:
    """The functions that are terms by themselves, with their coefficients, oldest first."""
    found = [(m[0], c) for m, c in terms.items() if len(m) == 1 and type(m[0]) is Function]
    return sorted(found, key=lambda term: term[0].serial) if len(found) > 1 else found


def combined(left: Terms, right: Terms, factor: int = 1) -> Terms:
    """`left + factor * right`."""
    total = dict(left)
    for monomial, coefficient in right.items():
        total[monomial] = total.get(monomial, 0) + coefficient * factor
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def without(terms: Terms, atom: Atom) -> Terms:
    """All terms but the one that is `atom` by itself."""
    return {monomial: c for monomial, c in terms.items() if monomial != (atom,)}
