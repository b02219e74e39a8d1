"""How many times a loop runs, and so where the sizes that it changes end up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.control.bodies import infer_tensors
from plait._src.core import dtypes
from plait._src.core.facts import Fact, fact_of_sizes
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node
from plait._src.ops.elementwise import may_wrap
from plait._src.ops.readings import margin_of
from plait._src.shapes import proofs, sizes
from plait._src.shapes.sizes import Size, Symbol, as_atom, substitute, symbols_of

_MOST_CONDITIONS = 4


def _parts(fact: Fact) -> dict[tuple[str, int], Size]:
    """The sizes, the integer elements and the length of a tensor, each under its place."""
    values = fact.sizes() if fact.dtype in dtypes.INDICES and _is_small(fact) else None
    kinds = {
        "size": fact.shape or (),
        "element": values or (),
        "length": () if fact.content is None else (fact.content.length,),
    }
    return {(kind, i): size for kind, found in kinds.items() for i, size in enumerate(found)}


def _is_small(fact: Fact) -> bool:
    return fact.value is not None and fact.value.size <= sizes.MOST_TERMS


def _comparisons(cond: FunctionGraph) -> list[Node] | None:
    """The nodes with two integer operands that must all be true for the loop to go on."""
    found: list[Node] = []
    pending = [cond.results[0].op]
    while pending and len(found) + len(pending) <= _MOST_CONDITIONS:
        node = pending.pop()
        if node.type in ("Identity", "LogicalAnd"):
            pending += [tensor.op for tensor in node.inputs]
        elif len(node.inputs) == 2 and all(x.dtype in dtypes.INDICES for x in node.inputs):
            found.append(node)
        else:
            return None
    return None if pending else found


class Progress:
    """The loop's own symbols: what each is at first, and what an iteration makes of it."""

    def __init__(
        self,
        initial: Sequence[Fact],
        before: Sequence[Fact],
        after: Sequence[Fact],
        outer: set[Symbol],
    ) -> None:
        self.outer = outer
        self.first: dict[Symbol, Size] = {}
        self.next: dict[Symbol, Size] = {}
        for start, old, new in zip(initial, before, after, strict=True):
            starts, news = _parts(start), _parts(new)
            for place, size in _parts(old).items():
                atom = as_atom(size)
                is_own = isinstance(atom, Symbol) and atom not in outer
                if is_own and place in starts and place in news and sizes.is_shallow(news[place]):
                    assert isinstance(atom, Symbol)
                    self.first[atom], self.next[atom] = starts[place], news[place]

    def step(self, size: Size) -> Size | None:
        """What each iteration adds to `size`, if that is always the same."""
        if not sizes.is_shallow(size) or not symbols_of(size) - self.outer <= self.next.keys():
            return None
        step = substitute(size, self.next) - size
        return step if symbols_of(step) <= self.outer else None

    def trips(self, cond: FunctionGraph, inputs: Sequence[Fact]) -> Size | None:
        """The number of iterations, if each condition draws nearer to failing at a known pace."""
        nodes = _comparisons(cond)
        operands = nodes and infer_tensors(cond, inputs, [x for n in nodes for x in n.inputs])
        if not nodes or not operands or any(f.shape != () or f.value is None for f in operands):
            return None
        values: list[Any] = [fact.value.item() for fact in operands]  # type: ignore[union-attr]
        trips: Size | None = None
        for node, left, right in zip(nodes, values[::2], values[1::2], strict=True):
            margin = margin_of(node.type, left, right)
            step = None if margin is None else self.step(margin)
            if margin is None or not isinstance(step, int) or step >= 0:
                return None
            if any(may_wrap(substitute(side, self.first)) for side in (left, right)):
                return None
            count = sizes.ceiling_divide(sizes.maximum(substitute(margin, self.first), 0), -step)
            trips = count if trips is None else sizes.minimum(trips, count)
        return trips

    def last(self, symbol: Symbol, trips: Size | None) -> Size | None:
        """The value of `symbol` when the loop ends."""
        first, size = self.first[symbol], sizes.from_atom(symbol)
        if self.next[symbol] in (first, size):
            return first
        if trips is None:
            return None
        if (step := self.step(size)) is not None:
            return first + step * trips
        # A list that grows to hold each write: its length is the greatest index so far, plus one.
        atom = as_atom(self.next[symbol])
        if isinstance(atom, sizes.Function) and atom.kind == "max":
            for own, reach in ((atom.left, atom.right), (atom.right, atom.left)):
                if own == size and self.step(reach) == 1:
                    unreached = substitute(reach, self.first) - 1
                    if proofs.at_most(unreached, first) or proofs.at_most(1, trips):
                        return sizes.maximum(first, unreached + trips)
        return None


def final_fact(fact: Fact, lasts: dict[Symbol, Size]) -> Fact:
    """`fact`, of a loop variable in any iteration, with the last values of the loop's symbols."""

    def last(size: Size) -> Size:
        atom = as_atom(size)
        return sizes.bounded(lasts.get(atom, size)) if isinstance(atom, Symbol) else size

    content = fact.content and fact.content._replace(length=last(fact.content.length))
    if fact.value is not None:
        return fact_of_sizes(fact.dtype, list(map(last, fact.value.flat)), fact.value.shape)
    return Fact(fact.dtype, fact.shape and tuple(map(last, fact.shape)), None, content)
