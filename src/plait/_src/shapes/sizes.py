"""Sizes: an `int`, or an interned, canonical polynomial over symbols and a few functions.

Interning makes `a == b` mean "the same formula". Whether two sizes have the same *value* is a
question for `proofs`, which may answer "unknown".
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Container, Iterable, Mapping
from typing import TypeAlias

from plait._src.shapes.atoms import (
    Atom,
    Function,
    Symbol,
    as_atom,
    linear_functions,
    serials,
    symbols_of,
    terms_of,
    unbundled,
    weight_of,
    without,
)
from plait._src.shapes.polynomials import (
    Expression,
    Size,
    applied,
    exact_quotient,
    floor_divide,
    from_atom,
    polynomial,
)
from plait._src.shapes.ranges import bounds, difference_bounds

# The rest of plait takes the whole algebra from this module.
__all__ = [
    "Atom",
    "Expression",
    "Function",
    "Size",
    "Symbol",
    "as_atom",
    "bounds",
    "exact_quotient",
    "from_atom",
    "symbols_of",
    "unbundled",
    "weight_of",
]

MOST_TERMS = 32
"""A formula that grows past this weight gives way to a new symbol."""

Shape: TypeAlias = tuple[Size, ...] | None
"""`None` is an unknown rank and `()` a scalar."""


def symbol(name: str | None = None) -> Size:
    """A fresh size, which may be zero."""
    return from_atom(Symbol(name, 0))


def signed_symbol() -> Size:
    """A fresh element of an integer tensor, which may be negative."""
    return from_atom(Symbol(None, -math.inf))


def watermark() -> int:
    """A number that tells the symbols made so far from those made later."""
    return next(serials)


def predates(size: Size, mark: int) -> bool:
    return all(each.serial < mark for each in symbols_of(size))


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def ceiling_divide(dividend: Size, divisor: Size) -> Size:
    return (dividend + divisor - 1) // divisor


def minimum(left: Size, right: Size) -> Size:
    if isinstance(left, int) and isinstance(right, int):
        return min(left, right)
    return _extreme("min", left, right)


def maximum(left: Size, right: Size) -> Size:
    if isinstance(left, int) and isinstance(right, int):
        return max(left, right)
    return _extreme("max", left, right)


def _never_loses(kind: str, size: Size, other: Size) -> bool:
    low, high = difference_bounds(size, other)
    return low >= 0 if kind == "max" else high <= 0


def _extreme(kind: str, left: Size, right: Size) -> Size:
    low, high = difference_bounds(left, right)
    if low >= 0 or high <= 0:
        return left if low == high == 0 or (low >= 0) == (kind == "max") else right
    # An inner arm that cannot win drops out: max(max(n - 1, 0) - 1, 0) = max(n - 2, 0).
    for size, other in ((left, right), (right, left)):
        terms = terms_of(size)
        for function, coefficient in linear_functions(terms)[-2:]:
            if function.kind in ("min", "max") and (function.kind == kind) == (coefficient > 0):
                rest = polynomial(without(terms, function))
                arms = [rest + arm * coefficient for arm in (function.left, function.right)]
                for arm, remaining in (arms, arms[::-1]):
                    if _never_loses(kind, other, arm):
                        return _extreme(kind, remaining, other)
    return applied(kind, left, right)


def misses(size: Size, number: int) -> bool:
    """Whether `size` is never `number`, by its bounds or because its steps pass over it."""
    if isinstance(size, int):
        return size != number
    low, high = bounds(size)
    step = math.gcd(*[c for monomial, c in size.terms.items() if monomial])
    return not low <= number <= high or (number - size.terms.get((), 0)) % step != 0


def broadcast(left: Size, right: Size) -> Size:
    """The size that two sizes broadcast to, supposing that they do."""
    if left == right or right == 1:
        return left
    if left == 1:
        return right
    if isinstance(left, int) or isinstance(right, int):
        return left if isinstance(left, int) else right
    left, right = sorted((left, right), key=lambda size: (size.weight, size.serial))
    for size, other in ((left, right), (right, left)):
        if absorbs(size, other) or misses(size, 1) or _is_one_with(other, size):
            return size
    return applied("broadcast", left, right)


def _is_one_with(size: Expression, other: Size) -> bool:
    """Whether `size` is 1 whenever `other` is, as `min(n, 512)` is with `n`."""
    atom = as_atom(other)
    if not isinstance(atom, Symbol) or size.symbols != atom.symbols or not is_shallow(size):
        return False
    return substitute(size, {atom: 1}) == 1


def is_shallow(size: Size) -> bool:
    """Whether nothing in `size` is sealed, so that its weight bounds the cost of walking it."""
    return all(
        atom.kind != "sealed" and is_shallow(atom.left) and is_shallow(atom.right)
        for atom in itertools.chain.from_iterable(terms_of(size))
        if isinstance(atom, Function)
    )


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
    return applied("sealed", size, 0) if weight_of(size) > MOST_TERMS else size


FUNCTIONS: Mapping[str, Callable[[Size, Size], Size]] = {
    # An op that divides by zero fails, so any answer will do.
    "floordiv": lambda left, right: 0 if right == 0 else floor_divide(left, right),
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
        for atom in itertools.chain.from_iterable(terms_of(pending.pop())):
            if isinstance(atom, Function) and atom not in found and atom not in known:
                found.add(atom)
                pending += (atom.left, atom.right)
    return sorted(found, key=lambda function: function.serial)


def substitute(size: Size, values: Mapping[Symbol, Size]) -> Size:
    """`size` with some of its symbols replaced."""
    if isinstance(size, int):
        return size
    replaced: dict[Atom, Size] = {
        each: values.get(each, from_atom(each)) for each in unbundled(size.symbols, {})
    }

    def rebuilt(part: Size) -> Size:
        total: Size = 0
        for monomial, coefficient in terms_of(part).items():
            total = total + product(replaced[atom] for atom in monomial) * coefficient
        return total

    for function in functions_in(size):
        replaced[function] = FUNCTIONS[function.kind](
            rebuilt(function.left), rebuilt(function.right)
        )
    return rebuilt(size)
