"""Walks over graphs. None of them recurses on a graph's depth."""

from __future__ import annotations

import operator
from collections.abc import Container, Iterable

from plait._src.core.node import Node
from plait._src.core.tensor import Tensor


def needed_nodes(
    outputs: Iterable[Tensor],
    targets: Iterable[Node] = (),
    given: Iterable[Tensor] = (),
    finished: Container[Node] = (),
) -> list[Node]:
    """The nodes that `outputs` and `targets` need, in running order, if `given` have values.

    Nothing waits for the `finished` nodes, which have run already.
    """
    cut = {id(tensor) for tensor in given}

    def is_replaced(node: Node) -> bool:
        return node in finished or (node.type == "Placeholder" and id(node.outputs[0]) in cut)

    pending = [tensor._node for tensor in outputs if id(tensor) not in cut]
    pending += [node for node in targets if not is_replaced(node)]
    seen: set[Node] = set()
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            pending += [tensor._node for tensor in node.inputs if id(tensor) not in cut]
            pending += [control for control in node.control_inputs if not is_replaced(control)]
            if node.back_edges:
                pending += [tensor._node for tensor in node.back_edges.values()]
    return sorted(seen, key=operator.attrgetter("position"))
