"""The order in which a session's plan runs its nodes."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes


def claims_first(nodes: list[Node], fed: Sequence[Tensor]) -> list[Node]:
    """Move the claims that depend on feeds alone to the front, so a false one changes nothing.

    A function keeps the order of its program, in which earlier effects do happen.
    """
    claims = [node for node in nodes if node.claimed_at or node.type == "EnsureShape"]
    if not claims or claims[0].graph.building_function:
        return nodes
    given = {id(tensor) for tensor in fed}
    movable: set[Node] = set()
    for node in nodes:
        sources = [tensor._node for tensor in node.inputs if id(tensor) not in given]
        if node.definition.is_pure and movable.issuperset((*sources, *node.control_inputs)):
            movable.add(node)
    first = needed_nodes((), [node for node in claims if node in movable], fed)
    return list(dict.fromkeys((*first, *nodes)))
