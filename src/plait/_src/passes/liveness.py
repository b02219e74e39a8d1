"""Which nodes, branch outputs and loop variables of a lowered graph matter."""

from __future__ import annotations

from plait._src.core import dtypes
from plait._src.core.graph import FunctionGraph, bodies_of
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.passes.plan_graph import PlanGraph, sizes_in
from plait._src.shapes.sizes import Size, Symbol, symbols_of, unbundled

_ONLY_IF_USED = frozenset({"If", "While", "ReadVariableOp"})


def symbols_used(node: Node) -> list[Symbol]:
    """The symbols that running `node` evaluates or defines, oldest first."""
    sizes: list[Size] = sizes_in(node.attributes)
    if node.type not in ("If", "While"):
        for output in node.outputs:
            sizes += sizes_of_value(output)
    if any(
        tensor.dtype is dtypes.variant
        for tensor in (*node.arguments, *node.outputs)
        if type(tensor) is Tensor
    ):
        # The driver takes a list's indices from registers.
        for tensor in node.inputs if node.type not in ("If", "While") else ():
            if tensor.dtype in dtypes.INDICES and tensor.ndim == 0:
                sizes += tensor._fact.sizes() or ()
    return sorted({each for size in sizes for each in symbols_of(size)}, key=lambda s: s.serial)


def sizes_of_value(tensor: Tensor) -> tuple[Size, ...]:
    """A tensor's sizes, or a list's length."""
    fact = tensor._fact
    is_list = fact.dtype is dtypes.variant and fact.content is not None
    return (fact.content.length,) if is_list and fact.content else fact.shape or ()


class Liveness:
    """A tensor is live if a result or an effect needs its elements, or a size that it defines."""

    def __init__(self, graph: PlanGraph) -> None:
        self.nodes: set[Node] = set()
        self._tensors: set[int] = set()
        self._opened: dict[Symbol, None] = {}
        self._sources = graph.sources
        self._owners: dict[FunctionGraph, Node] = {}
        self._outside: dict[int, Tensor] = {}
        self._pending: list[Tensor | Node] = list(graph.results)
        self._survey(graph)
        while self._pending:
            item = self._pending.pop()
            if isinstance(item, Node):
                self._mark_node(item)
            else:
                self._mark_tensor(item)

    def __contains__(self, tensor: Tensor) -> bool:
        return id(tensor) in self._tensors

    def _survey(self, graph: FunctionGraph) -> None:
        assert isinstance(graph, PlanGraph)
        self._pending += graph.kept
        self._outside.update((id(inner), outer) for outer, inner in graph.captures)
        given = {tensor._node for tensor in graph.inputs}
        for node in graph.nodes:
            has_state = node.definition.stateful and node.type not in _ONLY_IF_USED
            if (has_state and node not in given) or node.impossible:
                self._pending.append(node)
            for body in bodies_of(node):
                self._owners[body] = node
                self._survey(body)

    def _mark_symbols(self, symbols: list[Symbol]) -> None:
        self._pending += [self._sources[each].tensor for each in unbundled(symbols, self._opened)]

    def _mark_node(self, node: Node) -> None:
        if node in self.nodes:
            return
        self.nodes.add(node)
        self._mark_symbols(symbols_used(node))
        if node.graph in self._owners:
            self._pending.append(self._owners[node.graph])  # type: ignore[index]
        if node.type == "If":
            self._pending.append(node.arguments[0])
        elif node.type == "While":
            self._pending += node.attributes["cond"].results
        else:
            self._pending += node.inputs

    def _mark_tensor(self, tensor: Tensor) -> None:
        if id(tensor) in self._tensors:
            return
        self._tensors.add(id(tensor))
        node, index = tensor._node, tensor._index
        if id(tensor) in self._outside:
            self._pending.append(self._outside[id(tensor)])
        elif node.type == "If":
            self._pending += [node, *(branch.results[index] for branch in bodies_of(node))]
        elif node.type == "While":
            cond, body = node.attributes["cond"], node.attributes["body"]
            self._pending += [node, node.arguments[0][index], body.results[index]]
            self._pending += [cond.parameters[index], body.parameters[index]]
        elif (slot := _parameter_index(tensor)) is None:
            self._pending.append(node)
        elif node.graph in self._owners:
            self._pending.append(self._owners[node.graph].outputs[slot])  # type: ignore[index]


def _parameter_index(tensor: Tensor) -> int | None:
    # A lowered graph makes its parameters before anything else.
    graph, position = tensor._node.graph, tensor._node.position
    assert isinstance(graph, PlanGraph)
    return position if position < len(graph.parameters) else None
