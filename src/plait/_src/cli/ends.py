"""Telling what a graph is for from what building and training it left behind."""

from __future__ import annotations

import re
from collections.abc import Iterable

from plait._src.api import weights
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend.stand_ins import back_edges, is_stand_in

_FOR_TRAINING = re.compile(r"(^|/)(gradients(_\d+)?/|assert_broadcastable/|IteratorToStringHandle)")
_PIVOTS = ("/switch_t", "/switch_f", "/pred_id")
_MEASURES = frozenset({"Rank", "Shape", "ShapeN", "Size", "TensorArraySizeV3"})
_INPUTS = frozenset({"Placeholder", "PlaceholderWithDefault"})


def likely_results(graph: Graph, ends: list[Tensor]) -> list[Tensor]:
    """Those of `ends` that somebody may want. A test that would leave none is skipped."""
    fed = _fed_nodes(graph)
    for is_wanted in (
        lambda node: not _FOR_TRAINING.search(node.name),
        lambda node: node.type not in _INPUTS and not node.type.endswith("Summary"),
        lambda node: not node.name.endswith(_PIVOTS),
        # Cells and loops leave counters, sizes and zero states about, always in their own scopes.
        lambda node: node in fed or "/" not in node.name,
    ):
        ends = [tensor for tensor in ends if is_wanted(tensor.op)] or ends
    return ends


def _fed_nodes(graph: Graph) -> set[Node]:
    """The nodes that the values of inputs, weights or state reach, and not just their sizes."""
    readers: dict[Node, list[Node]] = {node: [] for node in graph.nodes}
    for node in graph.nodes:
        for source in _sources(node):
            readers[source].append(node)
    pending = [node for node in graph.nodes if _is_origin(node)]
    found = set(pending)
    for node in pending:
        fresh = set(readers[node]) - found
        found |= fresh
        pending += fresh
    return found


def _is_origin(node: Node) -> bool:
    if node.type in _INPUTS or node.type in weights.VARIABLES or is_stand_in(node):
        return True
    return node.type.startswith(("Random", "Truncated", "IteratorGetNext", "QueueDequeue"))


def _sources(node: Node) -> Iterable[Node]:
    if node.type in _MEASURES:
        return ()
    # A predicate only says where a value goes.
    inputs = node.inputs[:1] if node.type.endswith("Switch") else node.inputs
    return [*(tensor.op for tensor in inputs), *back_edges(node)]
