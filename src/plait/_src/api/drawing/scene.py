"""What a picture of a graph holds: boxes for nodes, frames for scopes, arrows for tensors."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from plait._src.api import weights
from plait._src.api.drawing import labels
from plait._src.api.drawing.outline import Outline, Scope
from plait._src.control.bodies import Body
from plait._src.core.graph import FunctionGraph, Graph, bodies_of
from plait._src.core.losses import Loss, losses
from plait._src.core.node import Node
from plait._src.core.size_names import names_of
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.stand_ins import back_edges, is_missing, is_stand_in, op_name
from plait._src.shapes.sizes import symbols_of

MOST_BOXES = 1500
MOST_ARROWS = 4000
_CROWDED = 40
"""In a scope of more nodes than this, steps that keep a shape share a box."""
_MOST_STEPS = 6
_MOST_ROWS_CROSSED = 1500
"""By all arrows together. Graphviz's time grows much faster than this number."""
_MOST_MENTIONS = 3


@dataclass(eq=False)
class Box:
    number: int
    kind: str
    title: str
    lines: list[str]
    tooltip: list[str]
    """It starts with the whole name."""
    warnings: list[str] = field(default_factory=list)
    steps: list[tuple[str, str]] = field(default_factory=list)
    """The titles and details of earlier nodes that share the box."""


@dataclass(eq=False)
class Frame:
    number: int
    name: str
    depth: int
    is_body: bool
    boxes: list[Box] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)


class Arrow(NamedTuple):
    source: Box
    target: Box
    label: str
    kind: str


class Scene(NamedTuple):
    root: Frame
    boxes: list[Box]
    arrows: list[Arrow]
    caption: list[str]


def scene_of(graph: Graph, depth: int | None) -> Scene:
    """Raises `ValueError` for a graph that is too large even with its scopes closed."""
    return _Composer(graph, depth).scene()


def _refuse_past(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"The graph is too large to draw: with its name scopes closed it has {count:,} {what}, "
            f"and the limit is {limit:,}."
        )


def _without_longest(arrows: list[Arrow]) -> list[Arrow]:
    """The arrows that can be laid out in good time. The rest become lines in their targets."""
    forward = [arrow for arrow in arrows if arrow.kind != "back"]
    rows: dict[Box, int] = {}
    for arrow in forward:
        rows[arrow.target] = max(rows.get(arrow.target, 0), rows.get(arrow.source, 0) + 1)
    # Graphviz moves a box down towards the boxes that use it.
    lowest: dict[Box, int] = {}
    for arrow in reversed(forward):
        row = lowest.get(arrow.target, rows[arrow.target]) - 1
        lowest[arrow.source] = min(lowest.get(arrow.source, row), row)
    rows.update(lowest)
    crossed = {a: max(0, abs(rows.get(a.target, 0) - rows.get(a.source, 0)) - 1) for a in arrows}
    excess = sum(crossed.values()) - _MOST_ROWS_CROSSED
    mentions: dict[Box, list[str]] = {}
    for arrow in sorted(arrows, key=lambda arrow: -crossed[arrow]):
        if excess <= 0:
            break
        excess -= crossed.pop(arrow)
        line = f"from {arrow.source.tooltip[0]} {arrow.label}".rstrip()
        mentions.setdefault(arrow.target, []).append(line)
    for box, lines in mentions.items():
        box.lines += lines[:_MOST_MENTIONS]
        box.tooltip += lines
        if len(lines) > _MOST_MENTIONS:
            box.lines.append(f"and from {len(lines) - _MOST_MENTIONS} more")
    return list(crossed)


class _Composer:
    def __init__(self, graph: Graph, depth: int | None) -> None:
        self.names = names_of(graph)
        self.losses: dict[Node, list[Loss]] = {}
        for loss in losses(graph):
            self.losses.setdefault(loss.node, []).append(loss)
        self.lost = {id(loss.tensor) for found in self.losses.values() for loss in found}
        self.outline = Outline(graph, set(self.losses), depth)
        results = graph.results if isinstance(graph, FunctionGraph) else weights.outputs_of(graph)
        self.outputs: dict[Node, list[str]] = {}
        for tensor in results:
            self.outputs.setdefault(tensor._node, []).append(self.names.fact(fact_of(tensor)))
        self.caption = [f"The function {graph.name}"] if isinstance(graph, FunctionGraph) else []
        self.boxes: list[Box] = []
        self.box_of: dict[Node, Box] = {}
        self.arrows: dict[Arrow, None] = {}
        self.readers: dict[Node, set[Node]] = {}
        for node in self.outline.shown:
            results = [result for body in bodies_of(node) for result in body.results]
            for source in map(self.outline.source_of, (*self._operands(node), *results)):
                if not self.outline.is_folded(source):
                    self.readers.setdefault(source._node, set()).add(node)

    def scene(self) -> Scene:
        top = self.outline.root
        _refuse_past(len(top.nodes) + len(top.children), MOST_BOXES, "nodes")
        numbers = itertools.count()
        root = Frame(next(numbers), "", -1, False)
        pending = [(top, root)]
        for scope, frame in pending:
            frame.boxes += self._node_boxes(scope)
            for child in scope.children.values():
                if child.is_open:
                    inner = Frame(next(numbers), child.name, frame.depth + 1, child.is_body)
                    frame.frames.append(inner)
                    pending.append((child, inner))
                else:
                    frame.boxes.append(self._scope_box(child))
        for node in self.outline.shown:
            self._connect(node)
        _refuse_past(len(self.arrows), MOST_ARROWS, "edges")
        if self.losses:
            self.caption.append("Red marks where a size or a rank is lost.")
        arrows = _without_longest(list(self.arrows))
        if len(arrows) < len(self.arrows):
            self.caption.append('The longest edges are left out, and written as "from NAME".')
        return Scene(root, self.boxes, arrows, self.caption)

    def _node_boxes(self, scope: Scope) -> list[Box]:
        names = dict(sorted(scope.nodes, key=lambda pair: pair[0].position))
        hosts: dict[Node, Node] = {}
        counts: Counter[Node] = Counter()
        for node in reversed(names) if len(names) > _CROWDED else ():
            reader = self._sole_reader(node)
            if reader is None or reader not in names or "/" in names[node] + names[reader]:
                continue
            if counts[host := hosts.get(reader, reader)] < _MOST_STEPS - 1:
                hosts[node] = host
                counts[host] += 1
        boxes = [self._node_box(node, name) for node, name in names.items() if node not in hosts]
        for node in reversed(hosts):
            box = self.box_of[node] = self.box_of[hosts[node]]
            title, *details = self._lines(node, names[node])
            box.steps.append((title, ", ".join(details)))
            box.tooltip.append(f"with {node.name}")
            if box.kind == "op" and self._kind(node) == "weighted":
                box.kind = "weighted"
        return boxes

    def _sole_reader(self, node: Node) -> Node | None:
        """The one node that uses this one, if both are ordinary and give the same shape."""
        readers = self.readers.get(node, set())
        if len(readers) != 1:
            return None
        (reader,) = readers
        for each in (node, reader):
            is_plain = self._kind(each) in ("op", "weighted") and not bodies_of(each)
            if not is_plain or each in self.losses or len(each.outputs) != 1:
                return None
        shape = fact_of(node.outputs[0]).shape
        return reader if shape is not None and shape == fact_of(reader.outputs[0]).shape else None

    def _folded(self, node: Node) -> dict[int, Tensor]:
        sources = enumerate(map(self.outline.source_of, self._operands(node)))
        return {position: x for position, x in sources if self.outline.is_folded(x)}

    def _lines(self, node: Node, name: str) -> list[str]:
        operands = labels.operand_lines(node, self._folded(node), self.names)
        return labels.heading(node, name) + operands

    def _new_box(self, kind: str, lines: list[str], tooltip: list[str]) -> Box:
        self.boxes.append(Box(len(self.boxes), kind, lines[0], lines[1:], tooltip))
        return self.boxes[-1]

    def _node_box(self, node: Node, name: str) -> Box:
        kind = self._kind(node)
        facts = [self.names.fact(fact_of(tensor)) for tensor in node.outputs[:3]]
        if node.type == "Placeholder":
            lines = [self._input_name(node, name), *facts]
        else:
            lines = self._lines(node, name) + self.outputs.get(node, [])[:3]
        box = self.box_of[node] = self._new_box(kind, lines, [node.name, op_name(node), *facts])
        for loss in self.losses.get(node, [])[:8]:
            box.tooltip.append(loss.advice)
        if node in self.losses:
            box.warnings.append(self._lost(self.losses[node]))
        if kind == "missing":
            box.lines.append("plait lacks this op")
        elif kind == "impossible":
            box.warnings.append("cannot run")
            box.tooltip.append(self.names.reword(node.impossible or node.attributes["reason"]))
        return box

    def _input_name(self, node: Node, name: str) -> str:
        graph = node.graph
        if not isinstance(graph, Body):
            return name
        numbers = [i for i, tensor in enumerate(graph.parameters) if tensor._node is node]
        return f"loop variable {numbers[0]}" if numbers else name

    def _kind(self, node: Node) -> str:
        if is_stand_in(node):
            return "missing" if is_missing(node) else "impossible"
        if node.impossible:
            return "impossible"
        if node.type == "Placeholder":
            return "input"
        if node in self.outputs:
            return "output"
        return "weighted" if any(map(labels.is_weight, self._folded(node).values())) else "op"

    def _lost(self, found: list[Loss]) -> str:
        """Such as "lost: n2, rank", with the symbols that appear here for the first time."""
        parts = []
        for loss in found:
            shape = fact_of(loss.tensor).shape
            if loss.axis is None or shape is None:
                parts.append("rank")
            else:
                size = shape[loss.axis]
                parts.append(self.names.size(size) if symbols_of(size) else f"axis {loss.axis}")
        return "lost: " + ", ".join(dict.fromkeys(parts))

    def _scope_box(self, scope: Scope) -> Box:
        box = self._new_box("scope", [scope.name, f"{scope.count:,} nodes"], [scope.name])
        nodes = [node for inner in scope.descendants() for node, _ in inner.nodes]
        self.box_of.update(dict.fromkeys(nodes, box))
        ends = [fact for node in nodes for fact in self.outputs.get(node, ())]
        box.lines += [f"output {fact}" for fact in ends[:3]]
        if losing := [node for node in nodes if node in self.losses]:
            box.warnings.append(f"lost: sizes, at {len(losing):,} of them")
            box.tooltip += [f"{n.name}: {self._lost(self.losses[n])}" for n in losing[:8]]
        if failing := sum(bool(node.impossible) or is_stand_in(node) for node in nodes):
            box.warnings.append(f"{failing:,} cannot run")
        return box

    def _operands(self, node: Node) -> list[Tensor]:
        """A body's captures go straight to the nodes that use them, not to the body's owner."""
        bodies = bodies_of(node)
        return node.inputs[: len(node.inputs) - sum(len(body.captures) for body in bodies)]

    def _connect(self, node: Node) -> None:
        operands = self._operands(node)
        # Only a loop's operands are the parameters of its bodies.
        variables = operands if node.type == "While" else []
        for body in bodies_of(node):
            for operand, parameter in zip(variables, body.parameters, strict=False):
                self._carry(operand, parameter._node)
            for result in body.results:
                self._carry(result, node)
        if not variables:
            for operand in operands:
                self._carry(operand, node)
        for control in node.control_inputs:
            self._arrow(control, node, "", "control")
        for source in back_edges(node):
            self._arrow(source, node, "", "back")

    def _carry(self, tensor: Tensor, target: Node) -> None:
        source = self.outline.source_of(tensor)
        if self.outline.is_folded(source):
            return
        fact, node = fact_of(source), source._node
        label, kind = labels.shape_text(fact.shape, self.names), "data"
        if fact.content is not None:
            held = labels.shape_text(fact.content.shape, self.names)
            label = f"{'list' if fact.dtype.name == 'variant' else 'variable'} of {held}"
        elif fact.dtype.is_integer and fact.constant is not None and fact.constant.size <= 8:
            label += f" = {labels.value_text(source, self.names)}"
        self._arrow(node, target, label, "lost" if id(source) in self.lost else kind)

    def _arrow(self, source: Node, target: Node, label: str, kind: str) -> None:
        start, end = self.box_of.get(source), self.box_of.get(target)
        if start is not None and end is not None and start is not end:
            self.arrows[Arrow(start, end, label, kind)] = None
