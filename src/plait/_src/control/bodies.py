"""The bodies of branches and loops: how they are opened, and what is known of their results."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from plait._src.core import context, errors
from plait._src.core.facts import Array, Content, Fact, with_symbolic_values
from plait._src.core.graph import FunctionGraph, Graph, current_graph
from plait._src.core.inference import infer
from plait._src.core.node import map_arguments
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.traversal import needed_nodes
from plait._src.shapes import sizes
from plait._src.shapes.requirements import Pattern, instantiate, numbers_of
from plait._src.shapes.sizes import Expression, Symbol


class Body(FunctionGraph):
    """A branch, or a loop's condition or body. It may never run, so its shape errors wait."""

    def __init__(self, name: str, outer: Graph | None = None) -> None:
        super().__init__(name, outer or current_graph())
        self.late_errors = True
        self.tapes_outside = context.state.tapes
        self.adapt = None if self.outer is None else self.outer.adapt
        self.arguments: dict[int, Tensor] = {}
        """By the `id` of a loop's parameter: its value before the first iteration."""
        self.obligations: list[tuple[Tensor, Callable[[Graph], None]]] = []
        """Tensors that the results should depend on. If not, the function hears of the graph
        around this body."""

    def finish(self, results: Sequence[Tensor], keep_effects: bool = True) -> None:
        super().finish(results, keep_effects)
        obligations, self.obligations = self.obligations, []
        needed = set(needed_nodes(self.results, (), self.inputs)) if obligations else set()
        for tensor, report in obligations:
            if tensor.op not in needed and self.outer is not None:
                report(self.outer)


def keeps_effects(graph: Graph | None) -> bool:
    """Whether effects that no result needs still run here. In a session's graph they do not."""
    while isinstance(graph, Body):
        graph = graph.outer
    return graph is None or graph.building_function


@contextlib.contextmanager
def inside(graph: Graph) -> Iterator[None]:
    """Add nodes to `graph` unseen by tapes, which hear only of the node that owns it."""
    with context.changed(graph=graph, tapes=()):
        yield


def after(nodes: Sequence[Any]) -> contextlib.AbstractContextManager[None]:
    """Make new nodes wait for `nodes`. Eager ops have nothing to wait for."""
    graph = current_graph()
    return graph.control_dependencies(nodes) if graph and nodes else contextlib.nullcontext()


def pass_variables_up(body: FunctionGraph) -> None:
    graph = current_graph()
    if isinstance(graph, FunctionGraph):
        known = set(map(id, graph.variables))
        graph.variables += {id(v): v for v in body.variables if id(v) not in known}.values()


def truth(predicate: Array) -> bool:
    if predicate.size != 1:
        raise errors.invalid_argument(f"A predicate must be a scalar, not {list(predicate.shape)}.")
    return bool(predicate)


def loosened(fact: Fact) -> Fact:
    """A fact with the numbers of this one's shape, but none of its symbols or values."""
    content = fact.content
    if content is not None:
        content = Content(content.dtype, numbers_of(content.shape), sizes.symbol())
    return Fact(fact.dtype, instantiate(numbers_of(fact.shape)), None, content)


def symbols_in(facts: Iterable[Fact]) -> set[Symbol]:
    found: set[Symbol] = set()
    for fact in facts:
        mentioned: list[Any] = list(fact.shape or ())
        if fact.constant is None:
            mentioned += fact.sizes() or ()
        if fact.content is not None:
            mentioned += (*(fact.content.shape or ()), fact.content.length)
        found.update(*[size.symbols for size in mentioned if isinstance(size, Expression)])
    return found


def within(pattern: Pattern, symbols: set[Symbol]) -> Pattern:
    """`pattern` with a gap for each size that mentions any other symbol."""
    if pattern is None:
        return None
    return tuple(s if s is None or sizes.symbols_of(s) <= symbols else None for s in pattern)


def _claimed(fact: Fact, recorded: Tensor) -> Fact:
    claim = numbers_of(fact_of(recorded).shape)
    if claim is None or recorded._node.claimed_at is None:
        return fact
    if fact.shape is None or len(fact.shape) != len(claim):
        return Fact(fact.dtype, instantiate(claim), None, fact.content)
    shape = tuple(s if c is None else c for s, c in zip(fact.shape, claim, strict=True))
    return fact if shape == fact.shape else Fact(fact.dtype, shape, None, fact.content)


def _is_recorded(fact: Fact, tensor: Tensor) -> bool:
    recorded = fact_of(tensor)
    return fact is recorded or (fact.value is not None and fact.value is recorded.value)


def infer_results(body: FunctionGraph, inputs: Sequence[Fact]) -> list[Fact] | None:
    """The facts of a body's results, from those of its inputs; `None` if it must fail."""
    return infer_tensors(body, inputs, body.results)


def infer_tensors(
    body: FunctionGraph, inputs: Sequence[Fact], wanted: Sequence[Tensor]
) -> list[Fact] | None:
    nodes = needed_nodes(wanted, (), body.inputs)
    pairs = list(zip(inputs, body.inputs, strict=True))
    if all(_is_recorded(fact, tensor) for fact, tensor in pairs):
        fails = any(node.impossible for node in nodes)
        return None if fails else [fact_of(tensor) for tensor in wanted]
    facts = {id(tensor): with_symbolic_values(_claimed(fact, tensor)) for fact, tensor in pairs}
    for node in nodes:
        arguments = map_arguments(lambda tensor: facts[id(tensor)], node.arguments)
        inference = infer(node.definition, arguments, node.attributes, late=True)
        if inference.impossible:
            return None
        for fact, output in zip(inference.facts, node.outputs, strict=True):
            facts[id(output)] = with_symbolic_values(_claimed(fact, output))
    return [facts[id(tensor)] for tensor in wanted]
