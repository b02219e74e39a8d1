"""Open sizes of different inputs that are most likely equal.

Two batch sizes that meet in a broadcast could be 1 and 5. A plan that allows for that must sum each
gradient back to its operand's shape, and fuses little. So calls in which such sizes are equal get a
plan in which they are one symbol. Which plan a call gets depends on its sizes alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plait._src.core.facts import Array, Fact
from plait._src.passes.lower import Lowered, Request, lower
from plait._src.shapes.atoms import Function
from plait._src.shapes.sizes import Expression, Size, Symbol, as_atom, from_atom, symbols_of

_MOST_ROUNDS = 3


class Tie(NamedTuple):
    input: int
    axis: int
    other_input: int
    other_axis: int


def hold(ties: Sequence[Tie], inputs: Sequence[Array]) -> bool:
    for index, axis, other_index, other_axis in ties:
        if inputs[index].shape[axis] != inputs[other_index].shape[other_axis]:
            return False
    return True


def lower_for(
    request: Request, facts: Sequence[Fact], inputs: Sequence[Array]
) -> tuple[Lowered, list[Tie]]:
    """The graph to compile for `inputs`, and the ties, which it relies on if they all hold."""
    general = lowered = lower(request, facts, compiled=True)
    places = {
        atom: (index, axis)
        for index, fact in enumerate(facts)
        for axis, size in enumerate(fact.shape or ())
        if isinstance(atom := as_atom(size), Symbol)
    }
    first = {symbol: symbol for symbol in places}
    # A size that a loop seemed to change may turn out to be an input's, and then meet others.
    for _ in range(_MOST_ROUNDS):
        has_grown = False
        for zeros in lowered.graph.demands if len(places) > 1 else ():
            met = _broadcast_together(zeros)
            if met <= first.keys() and len(leaders := {first[each] for each in met}) > 1:
                leader, has_grown = min(leaders, key=places.__getitem__), True
                first = {each: leader if old in leaders else old for each, old in first.items()}
        if not has_grown:
            break
        lowered = lower(request, [_renamed(fact, first) for fact in facts], compiled=True)
    ties = [Tie(*places[a], *places[b]) for a, b in first.items() if a is not b]
    return lowered if hold(ties, inputs) else general, ties


def _broadcast_together(zeros: Sequence[Size]) -> set[Symbol]:
    """The symbols of `a` and `b`, if the demand is that they are equal or that one of them is 1."""
    difference = zeros[0] if len(zeros) == 3 else 0
    if not isinstance(difference, Expression) or sorted(difference.terms.values()) != [-1, 1]:
        return set()
    for monomial in difference.terms:
        if len(monomial) != 1 or (
            isinstance(atom := monomial[0], Function) and atom.kind != "broadcast"
        ):
            return set()
    return set(symbols_of(difference))


def _renamed(fact: Fact, first: dict[Symbol, Symbol]) -> Fact:
    if not fact.shape:
        return fact
    shape = [from_atom(first[a]) if isinstance(a := as_atom(s), Symbol) else s for s in fact.shape]
    return Fact(fact.dtype, tuple(shape), fact.value, fact.content)
