"""A call of a function from a library. Its arguments are its body's captures, in order."""

from __future__ import annotations

import copy
import functools
from typing import Protocol

from plait._src.control.bodies import after, infer_results, loosened, pass_variables_up
from plait._src.core.facts import Array, Fact
from plait._src.core.graph import FunctionGraph, current_graph
from plait._src.core.node import Node
from plait._src.core.registry import OPS, Op
from plait._src.core.tensor import Tensor, fact_of
from plait._src.interpreter.evaluation import evaluate


class Callee(Protocol):
    """Where a call's body came from."""

    def declared_gradient(self, args: list[Tensor], dy: list[Tensor]) -> list[Tensor]: ...

    def declares_gradient(self) -> bool: ...


def _call_facts(args: list[Fact], *, f: FunctionGraph) -> list[Fact]:
    results = infer_results(f, args)
    return [loosened(fact_of(result)) for result in f.results] if results is None else results


@functools.lru_cache(maxsize=1024)
def call_op(name: str) -> Op:
    """The op for calls that go by `name`: a function's own, or `PartitionedCall`."""
    op = copy.copy(Call)
    # Passes recognise some ops by name, and must not take a call for one of them.
    op.name = f"Call{name}" if name in OPS else name
    return op


def _run(args: list[Array], *, f: FunctionGraph, callee: Callee) -> list[Array]:
    return evaluate(f, args)


Call = Op(_run, shape=_call_facts, runs_python=True, stateful=True)
"""What the ops of all calls are copies of. It is not registered."""


def is_call(node: Node) -> bool:
    return node.definition.shape_rule.function is _call_facts


def make_call(op: Op, body: FunctionGraph, callee: Callee, name: str | None = None) -> Node:
    """Add a call of a finished body, which belongs to the new node from now on."""
    graph = current_graph()
    assert graph is not None
    pass_variables_up(body)
    with after(body.outer_controls):
        outputs = op(body.captured, f=body, callee=callee, name=name)
    return outputs[0].op if outputs else graph.nodes[-1]
