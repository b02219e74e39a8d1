"""Which nodes of a graph a picture shows, and the tree of scopes and bodies that holds them."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, field

from plait._src.api import weights
from plait._src.core import dtypes
from plait._src.core.facts import MOST_VALUES
from plait._src.core.graph import FunctionGraph, Graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.traversal import needed_nodes
from plait._src.shapes.sizes import symbols_of

COMFORTABLE_BOXES = 400
"""Scopes are opened, outermost first, while the picture stays within this many boxes."""

_DEEPEST_SCOPE = 12


@dataclass(eq=False)
class Scope:
    """A name scope, a node with bodies, or one of those bodies."""

    name: str
    is_body: bool = False
    nodes: list[tuple[Node, str]] = field(default_factory=list)
    """Each with its name relative to the scope."""
    children: dict[object, Scope] = field(default_factory=dict)
    prefix: str = ""
    """What the names in a body start with, which the frames around it already say."""
    count: int = 0
    """Of the nodes in it, at any depth."""
    is_open: bool = False

    def descendants(self) -> list[Scope]:
        """This scope and all within it, each before its children."""
        found = [self]
        for scope in found:
            found += scope.children.values()
        return found


class Outline:
    def __init__(self, graph: Graph, kept: set[Node], depth: int | None) -> None:
        """The nodes in `kept` are shown even if they would be folded away."""
        self.root = Scope("")
        self.shown: list[Node] = []
        self._sources: dict[int, Tensor] = {}
        self._folded: set[Node] = set()
        self._arithmetic: set[Node] = set()
        pending = [(graph, self.root)]
        for body, scope in pending:
            pending += self._add(body, scope, kept)
        self._tidy()
        self._open(depth)

    def source_of(self, tensor: Tensor) -> Tensor:
        """The tensor behind any captures, and behind the reads of a weight."""
        return self._sources.get(id(tensor), tensor)

    def is_folded(self, source: Tensor) -> bool:
        """Whether the tensor is written in the boxes that use it, and has no box of its own."""
        return source._value is not None or source._node in self._folded

    def _add(self, graph: Graph, scope: Scope, kept: set[Node]) -> list[tuple[Graph, Scope]]:
        readers = weights.readers_of(graph)
        hidden = weights.initializing_nodes(graph, readers) - kept
        results: set[Node] = set()
        if isinstance(graph, FunctionGraph):
            results = {result._node for result in graph.results}
            is_top = scope is self.root
            wanted = [*graph.results, *(graph.parameters if is_top else ())]
            targets = [*graph.effects, *(n for n in graph.nodes if n in kept or n.impossible)]
            # Tracing leaves nodes behind that never run. A graph still being traced has no results.
            if graph.results or graph.effects:
                hidden.update(readers.keys() - needed_nodes(wanted, targets))
            for outer, inner in graph.captures:
                # What a function takes from a graph that is not drawn stays an input.
                if not is_top or outer._value is not None:
                    self._sources[id(inner)] = self.source_of(outer)
                    hidden.add(inner._node)
        bodies: list[tuple[Graph, Scope]] = []
        for node in graph.nodes:
            if node in hidden:
                continue
            is_needed = node in kept or (node in results and scope is self.root)
            if not is_needed and self._folds(node, bool(readers[node]) or node in results):
                continue
            *path, name = node.name.removeprefix(scope.prefix).split("/", _DEEPEST_SCOPE)
            home = scope
            for part in path:
                home = home.children.get(part) or home.children.setdefault(part, Scope(part))
            owned = {k: v for k, v in node.attributes.items() if isinstance(v, FunctionGraph)}
            if owned:
                home = home.children.setdefault(node, Scope(name))
                for role, body in owned.items():
                    inner_scope = Scope(role.removesuffix("_branch"), is_body=True)
                    inner_scope.prefix = f"{node.name}/"
                    bodies.append((body, home.children.setdefault(role, inner_scope)))
            home.nodes.append((node, name))
            self.shown.append(node)
        return bodies

    def _folds(self, node: Node, is_used: bool) -> bool:
        is_leaf = node.type == "Const" or node.type in weights.VARIABLES
        if is_used and self._computes_sizes(node):
            self._arithmetic.add(node)
        if is_used and (is_leaf or node in self._arithmetic):
            self._folded.add(node)
            return True
        if node.type not in (*weights.READS, "Enter") or len(node.inputs) != 1:
            return False
        source = self.source_of(node.inputs[0])
        if not self.is_folded(source) or not (is_used or weights.only_reads_weight(node)):
            return False
        self._sources[id(node.outputs[0])] = source
        return True

    def _computes_sizes(self, node: Node) -> bool:
        """Whether the node is arithmetic on shapes, so that its formula says all about it."""
        if not node.outputs or not node.definition.is_pure or node.impossible:
            return False
        for fact in map(fact_of, node.outputs):
            if fact.dtype not in dtypes.INDICES or (values := fact.sizes()) is None:
                return False
            if len(values) > MOST_VALUES or any(s.low < 0 for v in values for s in symbols_of(v)):
                return False
        sources = list(map(self.source_of, node.inputs))
        return node.type in ("Shape", "ShapeN", "Size", "Rank") or (
            all(map(self.is_folded, sources))
            and any(x._value is None and x._node in self._arithmetic for x in sources)
        )

    def _tidy(self) -> None:
        """A frame around one thing is clutter, so its name goes to that thing."""
        for scope in reversed(self.root.descendants()):
            scope.count = len(scope.nodes) + sum(c.count for c in scope.children.values())
            for key, child in list(scope.children.items()):
                if not child.count:
                    del scope.children[key]
                elif child.is_body or len(child.nodes) + len(child.children) > 1:
                    continue
                elif child.nodes:
                    ((node, name),) = child.nodes
                    scope.nodes.append((node, name if key is node else f"{child.name}/{name}"))
                    del scope.children[key]
                else:
                    (only,) = child.children.values()
                    only.name, scope.children[key] = f"{child.name}/{only.name}", only

    def _open(self, depth: int | None) -> None:
        boxes, serial = 1, 0
        queue = [(0, 0, serial, self.root)]
        while queue:
            level, _, _, scope = heapq.heappop(queue)
            added = len(scope.nodes) + len(scope.children) - 1
            fits = boxes + added <= COMFORTABLE_BOXES and (depth is None or level <= depth)
            if fits or scope is self.root:
                scope.is_open, boxes = True, boxes + added
                for child in scope.children.values():
                    serial += 1
                    heapq.heappush(queue, (level + 1, child.count, serial, child))
