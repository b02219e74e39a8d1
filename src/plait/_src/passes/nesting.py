"""Branches and loops in the graph of a plan, built from functions that lower their bodies."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from plait._src.control.conditionals import If
from plait._src.control.loops import While
from plait._src.core import context
from plait._src.core.context import state
from plait._src.core.facts import Array, Fact, join
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import map_arguments
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.plumbing import EnsureShape
from plait._src.passes.loop_facts import widen, without_inner_symbols, without_value
from plait._src.passes.plan_graph import PlanGraph
from plait._src.shapes.sizes import watermark


class Nesting:
    compiled: bool

    def rewrite(self, graph: PlanGraph, op: Any, arguments: Any, attributes: Any) -> list[Tensor]:
        raise NotImplementedError

    def constant(self, value: Array) -> Tensor:
        raise NotImplementedError

    def value(self, environment: dict[int, Tensor], tensor: Tensor) -> Tensor:
        """The copy of `tensor`, or a read of it if it refers to a variable."""
        raise NotImplementedError

    def copy_body(
        self, body: FunctionGraph, parameters: Sequence[Tensor], captured: Sequence[Tensor]
    ) -> list[Tensor]:
        """Copy `body` into the current graph, and return its results."""
        raise NotImplementedError

    @property
    def graph(self) -> PlanGraph:
        assert isinstance(state.graph, PlanGraph)
        return state.graph

    def symbol_sources(self) -> dict[Any, Any]:
        return self.graph.sources

    @contextmanager
    def building(self, outer: PlanGraph | None) -> Iterator[PlanGraph]:
        graph = PlanGraph(outer, self.rewrite)
        with context.changed(graph=graph):
            yield graph

    def finish(self, graph: PlanGraph, results: Sequence[Tensor]) -> None:
        graph.finish(results, keep_effects=False)
        if not self.compiled:
            graph.effects = list(graph.nodes)

    def add_owner(
        self, op: Any, arguments: list[Any], attributes: Any, facts: list[Fact]
    ) -> list[Tensor]:
        graph = self.graph
        graph.variable_values.clear()
        arguments = map_arguments(graph.capture, arguments)
        return graph.add_node(op, arguments, attributes, facts).outputs

    def branch(self, predicate: Tensor, *sides: Callable[[], Sequence[Tensor]]) -> list[Tensor]:
        """The results of the first side if `predicate` holds, and else of the second."""
        decided = fact_of(predicate).constant
        if self.compiled and decided is not None and decided.shape == ():
            return list(sides[0 if decided else 1]())
        outer, mark = self.graph, watermark()
        branches = []
        for side in sides:
            with self.building(outer) as branch:
                self.finish(branch, side())
            branches.append(branch)
        return self.either(predicate, branches[0], branches[1], mark)

    def either(
        self, predicate: Tensor, first: PlanGraph, second: PlanGraph, mark: int
    ) -> list[Tensor]:
        """The `If` of two finished branches, whose own symbols were made after `mark`."""
        predicate = _as_predicate(predicate)
        facts = [
            without_inner_symbols(join(fact_of(a), fact_of(b)), mark)
            for a, b in zip(first.results, second.results, strict=True)
        ]
        attributes = {"then_branch": first, "else_branch": second}
        return self.add_owner(If, [predicate, first.captured, second.captured], attributes, facts)

    def loop(
        self,
        initial: list[Tensor],
        test: Callable[[list[Tensor]], Tensor],
        step: Callable[[list[Tensor]], Sequence[Tensor]],
    ) -> list[Tensor]:
        """The loop's final values. `step` is lowered until its facts reach a fixed point."""
        outer, sources = self.graph, self.symbol_sources()
        mark, known_sources = watermark(), len(sources)
        facts = [without_value(fact_of(tensor)) for tensor in initial]
        while True:
            with self.building(outer) as body:
                self.finish(body, step([body.add_parameter(fact) for fact in facts]))
            wider = [widen(a, fact_of(b), mark) for a, b in zip(facts, body.results, strict=True)]
            if all(old is new for old, new in zip(facts, wider, strict=True)):
                break
            if any(map(_was_filled, facts, wider)):
                # What was read from a list before its elements were known proves nothing.
                wider = [new if new.content else old for old, new in zip(facts, wider, strict=True)]
            facts = wider
            while len(sources) > known_sources:
                sources.popitem()
        with self.building(outer) as cond:
            predicate = test([cond.add_parameter(fact) for fact in facts])
            self.finish(cond, [_as_predicate(predicate)])
        arguments = [initial, cond.captured, body.captured]
        return self.add_owner(While, arguments, {"cond": cond, "body": body}, facts)


def _as_predicate(tensor: Tensor) -> Tensor:
    return tensor if tensor.ndim == 0 else EnsureShape(tensor, shape=())


def _was_filled(old: Fact, new: Fact) -> bool:
    return bool(old.content and new.content and old.content.vacant and not new.content.vacant)
