"""One step of a session that is fed and fetched bit by bit. No node of it runs twice."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.facts import Array
from plait._src.core.graph import Graph, is_reference
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.frontend import nest
from plait._src.frontend.feeds import Feed, Fetches, expand_feeds, keys_for_partial_run


def _can_be_kept(tensor: Tensor) -> bool:
    """Constants stay constants, and a variable is read when its reader runs."""
    node = tensor._node
    is_free = not node.inputs and (node.definition.is_pure or is_reference(tensor))
    return tensor.dtype.is_numpy_compatible and not is_free


class PartialRun:
    """What may still be fed and fetched, and the values that later parts will need."""

    def __init__(self, graph: Graph, fetches: Any, feeds: Sequence[Any]) -> None:
        wanted = Fetches(graph, nest.flatten(fetches))
        keys = nest.flatten(feeds, expand_composites=True)
        fed = [Feed(graph, part).tensor for key in keys for part in keys_for_partial_run(key)]
        self._graph = graph
        self._unfed = {id(tensor): tensor for tensor in fed}
        self.unfetched = {id(item): item for item in (*wanted.outputs, *wanted.targets)}
        self._nodes = needed_nodes(wanted.outputs, wanted.targets, fed)
        self._known: dict[int, tuple[Tensor, Array]] = {}
        self._finished: frozenset[Node] = frozenset()

    def run(self, fetches: Any, feed_dict: Mapping[Any, Any], executable_for: Any) -> Any:
        wanted = Fetches(self._graph, nest.flatten(fetches))
        feeds = [(Feed(self._graph, key), value) for key, value in expand_feeds(feed_dict).items()]
        _require([feed.tensor for feed, _ in feeds], self._unfed, "fed")
        _require([*wanted.outputs, *wanted.targets], self.unfetched, "fetched")
        new = {id(feed.tensor): (feed.tensor, feed.convert(x).copy()) for feed, x in feeds}
        known = {**self._known, **new}
        inputs = [tensor for tensor, _ in known.values()]
        unfed = {key: tensor for key, tensor in self._unfed.items() if key not in new}
        nodes = needed_nodes(
            wanted.outputs, wanted.targets, [*inputs, *unfed.values()], self._finished
        )
        for tensor in (*wanted.outputs, *(x for node in nodes for x in node.inputs)):
            if id(tensor) in unfed:
                raise errors.invalid_argument(f"These fetches need {tensor.name}, which is unfed.")
        finished = self._finished.union(nodes)
        kept = [x for x in self._needed_later(nodes, finished) if id(x) not in known]
        executable = executable_for(inputs, wanted.outputs + kept, wanted.targets, self._finished)
        arrays = executable.run([value for _, value in known.values()])
        for tensor, value in zip(kept, arrays[len(wanted.outputs) :], strict=True):
            known[id(tensor)] = tensor, value.copy()
        self._known, self._unfed, self._finished = known, unfed, finished
        for item in (*wanted.outputs, *wanted.targets):
            self.unfetched.pop(id(item), None)
        return nest.fill(fetches, iter(wanted.values(arrays)))

    def _needed_later(self, running: list[Node], finished: frozenset[Node]) -> list[Tensor]:
        used = {id(x) for node in self._nodes if node not in finished for x in node.inputs}
        used.update(self.unfetched)
        kept = []
        for node in reversed(running):
            for tensor in node.outputs:
                if id(tensor) in used and _can_be_kept(tensor):
                    kept.append(tensor)
                elif id(tensor) in used:
                    # A handle or a list is made again, from the same inputs.
                    used.update(map(id, node.inputs))
        return kept


def _require(items: Sequence[Any], allowed: Mapping[int, Any], verb: str) -> None:
    for item in items:
        if id(item) not in allowed:
            raise errors.invalid_argument(
                f"{item.name} was {verb} already, or was not given to partial_run_setup."
            )
