"""Giving a value to a variable that is created inside a function, a branch or a loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from plait._src.control.conditionals import If
from plait._src.core.application import apply, record
from plait._src.core.context import state
from plait._src.core.graph import FunctionGraph, Graph, current_graph, has_effect, is_reference
from plait._src.core.node import Node, map_arguments
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.scopes import init_scope, outermost_graph
from plait._src.ops.variables import AssignVariableOp, VarIsInitializedOp


class TracedGraph(FunctionGraph):
    """The body of a `tf.function`, with notes on the variables that tracing it created.

    A function that creates variables is traced again. Whatever that `repeated` trace creates
    would be created by every call, so it is local to the call.
    """

    def __init__(self, name: str, outer: Graph | None, repeated: bool) -> None:
        super().__init__(name, outer)
        self.repeated = repeated
        self.arguments: dict[int, Tensor] = {}
        """By the `id` of a parameter, its value in the call that caused the trace."""
        self.created_variables = False
        self.callee_created_variables = False
        """Whether a function that it calls made some, and gave them their values."""
        self.deferred: list[Any] = []
        """New variables that have no value until this graph runs."""
        self.local_variables: list[Any] = []
        self.locks: set[Any] = set()
        """Those of the critical sections that it enters."""
        self.structured_input_signature: Any = None
        self.structured_outputs: Any = None


def enclosing_bodies() -> Iterator[FunctionGraph]:
    """The bodies that are being built, innermost first."""
    graph = state.graph
    while isinstance(graph, FunctionGraph):
        yield graph
        graph = graph.outer


def enclosing_traces() -> list[TracedGraph]:
    return [graph for graph in enclosing_bodies() if isinstance(graph, TracedGraph)]


class _NotLiftableError(Exception):
    """The value exists only while its function runs."""


def lifted(tensor: Tensor) -> Tensor | None:
    """`tensor`, computed outside every function now, or `None` if only a run can compute it."""
    try:
        # Nothing is computed before all of it is known to be possible.
        steps: dict[Node, None] = {}
        aliases: dict[int, Tensor] = {}
        _gather(tensor, steps, aliases)
    except _NotLiftableError:
        return None
    copies: dict[int, Tensor] = {}

    def copy_of(original: Tensor) -> Tensor:
        while id(original) in aliases:
            original = aliases[id(original)]
        return copies.get(id(original), original)

    with init_scope():
        for node in steps:
            arguments = map_arguments(copy_of, node.arguments)
            outputs = apply(node.definition, arguments, node.attributes, None)
            if node.outputs:
                outputs = outputs if isinstance(outputs, list) else [outputs]
                copies.update(zip(map(id, node.outputs), outputs, strict=True))
    return copy_of(tensor)


def _gather(tensor: Tensor, steps: dict[Node, None], aliases: dict[int, Tensor]) -> None:
    """Add the nodes that `tensor` needs in running order, and what each input stands for."""
    graph = None if is_eager(tensor) else tensor.graph
    if not isinstance(graph, FunctionGraph):
        return
    outside = {id(inner): outer for outer, inner in graph.captures}
    outside.update(graph.arguments if isinstance(graph, TracedGraph) else {})
    for node in needed_nodes([tensor]):
        if node.type == "Placeholder":
            key = id(node.outputs[0])
            if key not in outside:
                raise _NotLiftableError
            if key not in aliases:
                aliases[key] = outside[key]
                _gather(outside[key], steps, aliases)
        elif has_effect(node) or node.type == "VarHandleOp" or _may_read_an_update(node):
            raise _NotLiftableError
        else:
            steps[node] = None


def _may_read_an_update(node: Node) -> bool:
    """Whether the call may have changed a variable by the time `node` reads it."""
    if outermost_graph() is not None:
        return False  # A graph's initializers run on their own, before any call.
    return any(x._fact.content is not None or is_reference(x) for x in node.inputs) and any(
        has_effect(earlier) for body in enclosing_bodies() for earlier in body.nodes
    )


def choose(
    predicate: Tensor,
    if_true: Callable[[], Sequence[Tensor]],
    if_false: Callable[[], Sequence[Tensor]],
) -> Node:
    """An `If` node of the current graph, out of sight of tapes."""
    outer = current_graph()
    assert outer is not None
    branches = {}
    for name, build in (("then_branch", if_true), ("else_branch", if_false)):
        branches[name] = branch = FunctionGraph(name, outer)
        with branch.as_default():
            branch.finish(build())
    arguments = [predicate, *(branch.captured for branch in branches.values())]
    attributes = If.signature.complete(branches)
    return record(outer, If, map_arguments(outer.capture, arguments), attributes, None)


def initialize_when_reached(handle: Tensor, value: Tensor) -> None:
    """Give the variable `value` the first time that this point of the current graph runs."""

    def assign() -> list[Tensor]:
        AssignVariableOp(handle, value)
        return []

    choose(VarIsInitializedOp(handle), list, assign)
