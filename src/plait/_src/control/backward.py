"""What the gradients of branches, loops, looms and functions share.

A backward body is first drafted as if it sat inside the forward body and could use any of its
tensors. `Recall` then copies the draft to where it will run, and finds the cheapest way for each
forward tensor that it used to get there.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.autodiff.forms import held_dtype, with_shape_of, zeros
from plait._src.control.bodies import Body, loosened
from plait._src.control.replay import Copier
from plait._src.core import context, dtypes
from plait._src.core.conversion import from_array
from plait._src.core.facts import Content, Fact
from plait._src.core.graph import (
    FunctionGraph,
    bodies_of,
    bodies_with_captures,
    has_effect,
    is_reference,
)
from plait._src.core.node import Node
from plait._src.core.size_names import nodes_within
from plait._src.core.tensor import Tensor, fact_of, is_eager, shape_of
from plait._src.core.traversal import needed_nodes
from plait._src.ops.creation import Fill
from plait._src.ops.joining import ConcatV2
from plait._src.ops.lists import TensorListLength, TensorListReserve, list_fact
from plait._src.ops.shaping import Shape, shape_vector
from plait._src.ops.variables import ReadVariableOp
from plait._src.shapes import sizes
from plait._src.shapes.proofs import is_static
from plait._src.shapes.requirements import instantiate, numbers_of

_SHAPE_READERS = frozenset(
    {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike", "TensorListLength"}
)


def gradient_fact(tensor: Tensor) -> Fact:
    """What is sure of any gradient of `tensor`."""
    fact = fact_of(tensor)
    content = fact.content
    if content is None:
        return loosened(fact)
    if fact.dtype is dtypes.resource:
        return Fact(content.dtype, instantiate(numbers_of(content.shape)))
    return Fact(fact.dtype, (), None, Content(content.dtype, None, sizes.symbol()))


def list_of(tensor: Tensor) -> Fact:
    """What is sure of a list that keeps the values which `tensor` takes."""
    return list_fact(Content(tensor.dtype._base, numbers_of(shape_of(tensor)), sizes.symbol()))


def closure(start: set[int], grow: Callable[[set[int]], set[int]]) -> set[int]:
    while not (more := grow(start)) <= start:
        start = start | more
    return start


def weight_factors(gradient: Any) -> list[Tensor] | None:
    """`[a, b, c, d, ...]` if the gradient is `a.T @ b + c.T @ d + ...`, with known widths.

    A sum of thin products over many steps reads and writes the whole weight in each step. One deep
    product of the collected factors is bound by arithmetic instead.
    """
    if type(gradient) is not Tensor or not is_static(shape_of(gradient)):
        return None
    factors, terms = [], [gradient]
    for term in terms:
        node = term.op
        if shape_of(term) != shape_of(gradient):
            return None
        if node.type in ("AddV2", "AddN"):
            terms += node.inputs
        elif node.type != "MatMul" or any(x.ndim != 2 for x in node.inputs):
            return None
        elif node.attributes["transpose_a"] and not node.attributes["transpose_b"]:
            factors += node.inputs
        else:
            return None
    return factors


def _read_in_full(graph: FunctionGraph) -> set[int]:
    """The ids of the tensors of which the graph needs more than the shape."""
    found = set(map(id, graph.results))
    for node in needed_nodes(graph.results, graph.effects, graph.inputs):
        if bodies := bodies_with_captures(node):
            inputs = node.inputs
            found.update(map(id, inputs[: len(inputs) - sum(len(x) for _, x in bodies)]))
            for body, arguments in bodies:
                inner = _read_in_full(body)
                pairs = zip(body.captures, arguments, strict=True)
                found.update(id(outer) for (_, stand_in), outer in pairs if id(stand_in) in inner)
        elif node.type not in _SHAPE_READERS:
            found.update(map(id, node.inputs))
    return found


@contextlib.contextmanager
def just_before(node: Node) -> Iterator[None]:
    """Add nodes to the graph of `node` as if they had been made right before it."""
    graph = node.graph
    count = len(graph.nodes)
    with (
        context.changed(graph=graph, origin=node),
        graph.control_dependencies(None),
        graph.control_dependencies(node.control_inputs),
    ):
        yield
    start = node.position
    graph.nodes[start:] = graph.nodes[count:] + graph.nodes[start:count]
    for position in range(start, len(graph.nodes)):
        graph.nodes[position].position = position


def memory_of(owner: Any) -> dict[Any, Any]:
    """What earlier gradients added to a node or a graph, so that later ones use the same."""
    return vars(owner).setdefault("_kept_for_gradients", {})


@contextlib.contextmanager
def appending_to(graph: FunctionGraph) -> Iterator[None]:
    with context.changed(graph=graph, tapes=()), graph.control_dependencies(None):
        yield


class Recall:
    """Brings tensors of the body `forward` into the graph that is being built.

    `given` has the values of the forward inputs that are the same on every run of the body, by id.
    """

    def __init__(self, forward: FunctionGraph, given: dict[int, Tensor]) -> None:
        self.forward, self.given = forward, given
        self._copier = Copier()
        self._at_hand = set(given)
        for node in forward.nodes:
            if self.is_at_hand(node) or (
                node.definition.is_pure
                and all(id(x) in self._at_hand and not is_reference(x) for x in node.inputs)
                and self.recomputes(node)
            ):
                self._at_hand.update(map(id, node.outputs))

    def saved(self, tensor: Tensor) -> Tensor:
        """Make the forward pass keep `tensor`, and fetch it here."""
        raise NotImplementedError

    def recomputes(self, node: Node) -> bool:
        """Whether to apply this pure op to given values again, sooner than save its outputs."""
        is_constant = all(fact_of(output).constant is not None for output in node.outputs)
        return is_constant or node.type == "Identity"

    def is_at_hand(self, node: Node) -> bool:
        """Whether `fetched` can give the output of this stateful node."""
        return False

    def fetched(self, node: Node) -> Tensor:
        raise NotImplementedError

    def replay(self, draft: FunctionGraph, parameters: Sequence[Tensor]) -> list[Tensor]:
        """Apply `draft`, whose captures are forward tensors, in the current graph."""
        nodes = needed_nodes(draft.results, draft.effects, draft.inputs)
        used = {id(tensor) for node in nodes for tensor in node.inputs}
        in_full = _read_in_full(draft)
        copier = Copier()
        copier.bind(draft.parameters, parameters)
        for tensor, stand_in in draft.captures:
            if id(stand_in) in in_full:
                copier.bind([stand_in], [self._value(tensor)])
            elif id(stand_in) in used:
                copier.bind([stand_in], [self._shaped_like(tensor)])
        copier.copy(nodes)
        return [copier[result] for result in draft.results]

    def _is_forward(self, tensor: Tensor) -> bool:
        return not is_eager(tensor) and tensor._node.graph is self.forward

    def _value(self, tensor: Tensor) -> Tensor:
        if not self._is_forward(tensor):
            return tensor
        if id(tensor) in self._at_hand:
            return self._recomputed(tensor)
        constant = fact_of(tensor).constant
        return self.saved(tensor) if constant is None else from_array(constant)

    def _recomputed(self, tensor: Tensor) -> Tensor:
        known = self._copier.tensors
        nodes: set[Node] = set()
        pending = [tensor]
        while pending:
            current = pending.pop()
            node = current._node
            if id(current) in known or node in nodes:
                continue
            if id(current) in self.given:
                known[id(current)] = with_shape_of(self.given[id(current)], current)
            elif node.definition.is_pure:
                nodes.add(node)
                pending += node.inputs
            else:
                known[id(current)] = self.fetched(node)
        self._copier.copy(sorted(nodes, key=lambda node: node.position))
        return known[id(tensor)]

    def _shaped_like(self, tensor: Tensor) -> Tensor:
        """Zeros in place of `tensor`. Plans fold its readers, so they are never made."""
        dtype = tensor.dtype._base
        is_list = dtype is dtypes.variant
        if not self._is_forward(tensor) or dtype is dtypes.resource:
            return self._value(tensor)
        if is_static(shape_of(tensor)) and not is_list:
            return zeros(shape_vector(tensor), dtype)
        if id(tensor) in self.given or (is_list and held_dtype(tensor) is None):
            return self._value(tensor)
        outline = self.saved(self._outline(tensor))
        if is_list:
            return TensorListReserve(-1, outline, element_dtype=held_dtype(tensor))
        return zeros(Shape(outline)[1:], dtype)

    def _outline(self, tensor: Tensor) -> Tensor:
        """A list's length, or else an empty tensor whose other sizes are those of `tensor`.

        Unlike a vector of sizes, it keeps their symbols on its way through a list.
        """
        memory = memory_of(self.forward)
        if id(tensor) not in memory:
            with appending_to(self.forward):
                if tensor.dtype is dtypes.variant:
                    memory[id(tensor)] = TensorListLength(tensor)
                else:
                    shape = ConcatV2([np.zeros(1, np.int32), Shape(tensor)], 0)
                    memory[id(tensor)] = Fill(shape, False)
        return memory[id(tensor)]


class NodeRecall(Recall):
    """`Recall` for a body of `owner`. A variable that it only reads is read once, before it."""

    def __init__(self, owner: Node, forward: FunctionGraph, captured: Sequence[Tensor]) -> None:
        self.owner = owner
        memory = memory_of(owner)
        if "steady" not in memory:
            memory["steady"] = _steady_handles(owner)
        self._steady = memory["steady"]
        super().__init__(forward, self.given_values(forward, captured))

    def given_values(self, forward: FunctionGraph, captured: Sequence[Tensor]) -> dict[int, Tensor]:
        pairs = zip(forward.captures, captured, strict=False)
        return {id(stand_in): tensor for (_, stand_in), tensor in pairs}

    def is_at_hand(self, node: Node) -> bool:
        return node.definition is ReadVariableOp and id(node.inputs[0]) in self._steady

    def fetched(self, node: Node) -> Tensor:
        # Reading it in the backward pass would miss an assignment made between the two passes.
        handle, memory = self.given[id(node.inputs[0])], memory_of(self.owner)
        key = "read", id(node.inputs[0])
        if key not in memory:
            with just_before(self.owner), context.changed(tapes=()):
                memory[key] = ReadVariableOp(handle, **node.attributes)
        # The read lies outside the backward body, and a second derivative passes through it.
        graph = context.state.graph
        for tape in (*context.state.tapes, *(graph.tapes_outside if type(graph) is Body else ())):
            tape.record(ReadVariableOp, [handle], node.attributes, [memory[key]])
        return memory[key]


def _steady_handles(owner: Node) -> set[int]:
    """The ids of the stand-ins for the variables that no body of `owner` may assign."""
    if any(node.definition.runs_python and not bodies_of(node) for node in nodes_within([owner])):
        return set()
    outer_of: dict[int, int] = {}
    assigned = set()
    for body, arguments in bodies_with_captures(owner):
        pairs = zip(body.captures, arguments, strict=True)
        outer_of.update({id(stand_in): id(outer) for (_, stand_in), outer in pairs})
        for node in filter(has_effect, body.nodes):
            assigned.update([id(x) for x in node.inputs if x.dtype is dtypes.resource])
    if not assigned <= outer_of.keys():
        return set()
    changed = {outer_of[key] for key in assigned}
    return {key for key, outer in outer_of.items() if outer not in changed}
