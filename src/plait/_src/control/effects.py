"""The order of a function's effects, as edges."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.core.node import Node
from plait._src.core.size_names import nodes_within, reads_variable


def changes_state(node: Node) -> bool:
    return any(inner.definition.effectful for inner in nodes_within([node]))


def order_of_effects(nodes: Sequence[Node]) -> dict[Node, list[Node]]:
    """What each node must wait for.

    plait runs nodes in the order they were made, and TensorFlow only as edges demand.
    """
    earlier: dict[Node, list[Node]] = {}
    writer: list[Node] = []
    readers: list[Node] = []
    for node in nodes:
        if changes_state(node):
            earlier[node] = writer + readers
            writer, readers = [node], []
        elif any(map(reads_variable, nodes_within([node]))):
            earlier[node] = writer
            readers.append(node)
    return earlier
