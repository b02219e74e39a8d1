"""What every plan offers, and the plan that runs on the NumPy kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from plait._src.core.facts import Array
from plait._src.core.graph import FunctionGraph, bodies_of
from plait._src.core.interrupts import import_whole
from plait._src.interpreter.evaluation import evaluate
from plait._src.passes.plan_graph import PlanGraph


class Plan(Protocol):
    compiled: bool
    callbacks: list[str]
    """The ops that run as NumPy kernels."""
    attempts: list[str]
    """Those of them that machine code tries first."""
    kernel_count: int

    def run(self, inputs: Sequence[Array]) -> list[Array]: ...


def compile_plan(graph: PlanGraph, borrowed: bool) -> Plan:
    # The compiler is a large part of plait, and a small eager program never needs it.
    return import_whole("plait._src.runtime.compiled_plan").CompiledPlan(graph, borrowed)


def _op_names(graph: FunctionGraph) -> list[str]:
    names = [node.type for node in graph.nodes if node.type not in ("Const", "Placeholder")]
    return names + [n for node in graph.nodes for body in bodies_of(node) for n in _op_names(body)]


class InterpretedPlan:
    compiled = False
    kernel_count = 0

    def __init__(self, graph: FunctionGraph, borrowed: bool) -> None:
        self.graph, self.borrowed = graph, borrowed
        self.callbacks = _op_names(graph)
        self.attempts: list[str] = []

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        if not self.borrowed:
            return evaluate(self.graph, inputs)
        # Kernels may return their inputs, so a feed could end up in a variable or the reverse.
        return [result.copy() for result in evaluate(self.graph, [x.copy() for x in inputs])]
