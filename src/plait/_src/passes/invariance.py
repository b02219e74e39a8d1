"""Which nodes of a loop's body give the same result on every turn."""

from __future__ import annotations

from collections.abc import Container, Sequence

from plait._src.core.graph import bodies_of
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.ops.cells import Cell
from plait._src.ops.primitives import ELEMENTWISE
from plait._src.passes.liveness import symbols_used
from plait._src.passes.plan_graph import PlanGraph, cell_of, is_dense
from plait._src.shapes.proofs import is_static
from plait._src.shapes.sizes import Symbol, product, unbundled

_VIEWS = ("Reindex", "Regroup", "Iota")


def invariant_nodes(body: PlanGraph, nodes: Sequence[Node], resident: Container[Cell]) -> set[Node]:
    """Those of `nodes` that are worth running on the first turn alone."""
    graphs, assigned = [body], set()
    for graph in graphs:
        for node in graph.nodes:
            graphs += bodies_of(node)  # type: ignore[arg-type]
            if node.type == "AssignVariableOp":
                assigned.add(cell_of(node.arguments[0]))
    inside, steady = set(graphs), dict.fromkeys(inner._node for _, inner in body.captures)

    def is_fixed(symbol: Symbol) -> bool:
        source = body.sources[symbol].tensor._node
        return source in steady or source.graph not in inside

    for node in nodes:
        if node.type == "ReadVariableOp":
            cell = cell_of(node.arguments[0])
            if cell in resident and cell not in assigned and _gives_no_bounds(node.outputs[0]):
                steady[node] = None
        elif node.type == "Const" or (
            node.definition.is_pure
            and node.type != "Placeholder"
            and all(x._node in steady for x in node.inputs)
            and all(is_dense(x._fact) for x in node.outputs)
            and all(map(is_fixed, unbundled(symbols_used(node), {})))
        ):
            steady[node] = None
    chosen = {node for node in steady if node.type != "ReadVariableOp"}
    return chosen - _inflated_for_every_turn(nodes, chosen)


def _gives_no_bounds(read: Tensor) -> bool:
    """Whether no size or index comes straight from this value of a variable.

    Another thread may assign it while an inner loop pauses. For the rest of a turn the new value
    meets what came from the old one, which must not be a buffer's size or a check of indices.
    """
    return read.dtype.is_floating and is_static(read._fact.shape)


def _inflated_for_every_turn(nodes: Sequence[Node], chosen: set[Node]) -> set[Node]:
    """Maps of broadcast operands stay with their users, and so never take up memory."""
    inflated: set[Node] = set()

    def is_smaller(x: Tensor, node: Node) -> bool:
        counts = [product(tensor._fact.shape or ()) for tensor in (x, node.outputs[0])]
        return x._node in inflated or counts[0] != counts[1]

    for node in nodes:
        if node.type == "Reindex":
            walks = node.attributes["walks"]
            if any(walk.size != 1 and (walk.axis is None or walk.step == 0) for walk in walks):
                inflated.add(node)
        if node.type in ELEMENTWISE and all(is_smaller(x, node) for x in node.inputs):
            inflated.add(node)
        if node.type in _VIEWS and all(x._node in inflated for x in node.inputs):
            inflated.add(node)
    left: set[Node] = set()
    for node in reversed(nodes):
        if node in left or node not in chosen:
            left.update(x._node for x in node.inputs if x._node in inflated)
    return left
