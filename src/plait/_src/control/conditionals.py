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
from plait._src.core import dtypes
from plait._src.core.facts import (
    Array,
    Fact,
    can_carry_values,
    fact_of_sizes,
    join,
    with_symbolic_values,
)
from plait._src.core.graph import FunctionGraph
from plait._src.core.registry import op
from plait._src.core.signature import Bool
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.interpreter.evaluation import evaluate
from plait._src.ops.elementwise import may_wrap
from plait._src.ops.readings import chosen, margin
from plait._src.shapes.requirements import instantiate
from plait._src.shapes.sizes import Size, Symbol, signed_symbol, symbols_of


def _seen_from_outside(fact: Fact, symbols: set[Symbol]) -> Fact:
    """A branch's own symbols mean nothing where it may not have run."""
    content = fact.content
    if content is not None:
        (length,) = instantiate(within((content.length,), symbols)) or ()
        content = content._replace(shape=within(content.shape, symbols), length=length)
    return Fact(fact.dtype, instantiate(within(fact.shape, symbols)), None, content)


def _agreed(left: Size, right: Size, symbols: set[Symbol], test: Size | None) -> Size | None:
    """A size from each branch as one formula. The first branch runs if `test` is positive."""
    if not symbols_of(left) | symbols_of(right) <= symbols:
        return None
    if left == right:
        return left
    return None if test is None else chosen(test, left, right)


def _either(left: Fact, right: Fact, symbols: set[Symbol], test: Size | None = None) -> Fact:
    fact = _seen_from_outside(join(left, right), symbols)
    if left.shape is None or right.shape is None or fact.shape is None:
        return fact
    has_values = left.value is not None and right.value is not None and left.shape == right.shape
    if has_values and fact.dtype in dtypes.INDICES and can_carry_values(fact):
        pairs = zip(left.sizes() or (), right.sizes() or (), strict=True)
        agreed = [
            _agreed(a, b, symbols, None if may_wrap(a) or may_wrap(b) else test) for a, b in pairs
        ]
        values = [signed_symbol() if value is None else value for value in agreed]
        return fact_of_sizes(fact.dtype, values, left.shape)  # type: ignore[arg-type]
    if test is None:
        return fact
    agreed = [_agreed(a, b, symbols, test) for a, b in zip(left.shape, right.shape, strict=True)]
    shape = tuple(old if new is None else new for old, new in zip(fact.shape, agreed, strict=True))
    return Fact(fact.dtype, shape, None, fact.content)


def _tighten(outputs: list[Tensor], predicate: Tensor, *branches: FunctionGraph) -> None:
    """Where sizes decide between the branches, so do formulas."""
    test = margin(predicate)
    if test is None or any(node.impossible for branch in branches for node in branch.nodes):
        return
    symbols = symbols_in(fact_of(tensor) for branch in branches for tensor in branch.captured)
    for output, left, right in zip(outputs, *(b.results for b in branches), strict=True):
        if not is_eager(output) and output._fact.content is None:
            fact = _either(fact_of(left), fact_of(right), symbols, test)
            output._fact = with_symbolic_values(fact)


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
    return [_either(a, b, symbols) for a, b in pairs]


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
        outputs = If(
            predicate,
            then_branch.captured,
            else_branch.captured,
            then_branch=then_branch,
            else_branch=else_branch,
            name=name,
        )
    _tighten(outputs, predicate, then_branch, else_branch)
    return outputs
