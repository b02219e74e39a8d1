"""`While`: a body that runs for as long as a condition holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plait._src.control.bodies import (
    after,
    infer_results,
    pass_variables_up,
    symbols_in,
    truth,
    within,
)
from plait._src.control.trips import Progress, final_fact
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Content, Fact, with_symbolic_values
from plait._src.core.graph import FunctionGraph
from plait._src.core.registry import op
from plait._src.core.tensor import Tensor
from plait._src.interpreter.evaluation import evaluate
from plait._src.shapes import sizes
from plait._src.shapes.requirements import Pattern, common_pattern, instantiate
from plait._src.shapes.sizes import Symbol


class Invariant(NamedTuple):
    """What holds of a loop variable in every iteration. A gap marks a size that changes."""

    dtype: DType
    shape: Pattern
    content: Content | None
    length_changes: bool = False

    def fact(self) -> Fact:
        content = self.content
        if content is not None and self.length_changes:
            content = content._replace(length=sizes.symbol())
        return Fact(self.dtype, instantiate(self.shape), None, content)

    def widened(self, result: Fact, outer_symbols: set[Symbol]) -> Invariant:
        """The invariant that also covers what an iteration gave."""
        shape, old, new = common_pattern(self.shape, result.shape), self.content, result.content
        if old is None or new is None:
            return Invariant(self.dtype, shape, None)
        if old.vacant == new.vacant:
            element = common_pattern(old.shape, new.shape)
        else:
            element = within(new.shape, outer_symbols) if old.vacant else old.shape
        limit = old.limit if old.limit == new.limit else None
        content = old._replace(shape=element, vacant=old.vacant and new.vacant, limit=limit)
        return Invariant(
            self.dtype, shape, content, self.length_changes or old.length != new.length
        )


def _fixed_point(
    input: list[Fact], body_captures: list[Fact], body: FunctionGraph, symbols: set[Symbol]
) -> tuple[list[Fact], list[Fact] | None]:
    """The facts before and after any iteration. Each round only opens gaps, so there are few."""
    invariants = [Invariant(fact.dtype, fact.shape, fact.content) for fact in input]
    while True:
        facts = [with_symbolic_values(invariant.fact()) for invariant in invariants]
        results = infer_results(body, facts + body_captures)
        if results is None:
            return facts, None
        widened = [i.widened(fact, symbols) for i, fact in zip(invariants, results, strict=True)]
        if widened == invariants:
            return facts, results
        invariants = widened


def loop_facts(
    input: list[Fact], cond_captures: list[Fact], body_captures: list[Fact], *, body: FunctionGraph
) -> list[Fact]:
    """What holds of the loop variables in every iteration."""
    facts, _ = _fixed_point(input, body_captures, body, symbols_in([*input, *body_captures]))
    return [Fact(fact.dtype, fact.shape, None, fact.content) for fact in facts]


def final_facts(
    input: list[Fact],
    cond_captures: list[Fact],
    body_captures: list[Fact],
    *,
    cond: FunctionGraph,
    body: FunctionGraph,
) -> list[Fact]:
    """What holds of the loop variables when the loop ends."""
    symbols = symbols_in([*input, *cond_captures, *body_captures])
    facts, results = _fixed_point(input, body_captures, body, symbols)
    if results is None:
        return facts
    progress = Progress(input, facts, results, symbols)
    trips = progress.trips(cond, facts + cond_captures)
    lasts = {symbol: progress.last(symbol, trips) for symbol in progress.first}
    known = {symbol: last for symbol, last in lasts.items() if last is not None}
    return [final_fact(fact, known) for fact in facts]


@op(shape=final_facts, runs_python=True, stateful=True)
def While(
    input: list[Array],
    cond_captures: list[Array],
    body_captures: list[Array],
    *,
    cond: FunctionGraph,
    body: FunctionGraph,
) -> list[Array]:
    """The loop variables once `cond` is false of them."""
    while truth(evaluate(cond, [*input, *cond_captures])[0]):
        input = evaluate(body, [*input, *body_captures])
    return input


def make_while(
    initial: Sequence[Tensor], cond: FunctionGraph, body: FunctionGraph, name: str | None = None
) -> list[Tensor]:
    """Apply `While` to a finished condition and body, which belong to the new node from now on."""
    pass_variables_up(cond)
    pass_variables_up(body)
    with after(cond.outer_controls + body.outer_controls):
        return While(list(initial), cond.captured, body.captured, cond=cond, body=body, name=name)
