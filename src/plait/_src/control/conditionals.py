"""`If`: one of two branches."""

from __future__ import annotations

from plait._src.control.bodies import (
    after,
    infer_results,
    loosened,
    pass_variables_up,
    symbols_in,
    truth,
    within,
)
from plait._src.core.facts import Array, Fact, join
from plait._src.core.graph import FunctionGraph
from plait._src.core.registry import op
from plait._src.core.signature import Bool
from plait._src.core.tensor import Tensor, fact_of
from plait._src.interpreter.evaluation import evaluate
from plait._src.shapes.requirements import instantiate
from plait._src.shapes.sizes import Symbol


def _seen_from_outside(fact: Fact, symbols: set[Symbol]) -> Fact:
    """A branch's own symbols mean nothing where it may not have run."""
    content = fact.content
    if content is not None:
        (length,) = instantiate(within((content.length,), symbols)) or ()
        content = content._replace(shape=within(content.shape, symbols), length=length)
    return Fact(fact.dtype, instantiate(within(fact.shape, symbols)), None, content)


def branch_facts(
    cond: Fact,
    then_captures: list[Fact],
    else_captures: list[Fact],
    *,
    then_branch: FunctionGraph,
    else_branch: FunctionGraph,
) -> list[Fact]:
    left = infer_results(then_branch, then_captures)
    right = infer_results(else_branch, else_captures)
    # A branch that must fail gives no results, so the other one speaks for both.
    fallback = left or right or [loosened(fact_of(result)) for result in then_branch.results]
    symbols = symbols_in([*then_captures, *else_captures])
    pairs = zip(left or fallback, right or fallback, strict=True)
    return [_seen_from_outside(join(a, b), symbols) for a, b in pairs]


@op(shape=branch_facts, runs_python=True, stateful=True)
def If(
    cond: Bool,
    then_captures: list[Array],
    else_captures: list[Array],
    *,
    then_branch: FunctionGraph,
    else_branch: FunctionGraph,
) -> list[Array]:
    """The results of the branch that `cond` picks. The other does not run."""
    if truth(cond):
        return evaluate(then_branch, then_captures)
    return evaluate(else_branch, else_captures)


def make_if(
    predicate: Tensor,
    then_branch: FunctionGraph,
    else_branch: FunctionGraph,
    name: str | None = None,
) -> list[Tensor]:
    """Apply `If` to two finished branches, which belong to the new node from now on."""
    pass_variables_up(then_branch)
    pass_variables_up(else_branch)
    with after(then_branch.outer_controls + else_branch.outer_controls):
        return If(
            predicate,
            then_branch.captured,
            else_branch.captured,
            then_branch=then_branch,
            else_branch=else_branch,
            name=name,
        )
