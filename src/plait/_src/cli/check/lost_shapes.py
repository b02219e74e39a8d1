"""The losses of a rank or a size that show in the user's own tensors."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from plait._src.cli.check.demands import with_bodies
from plait._src.cli.check.findings import Finding, finding
from plait._src.core.graph import Graph
from plait._src.core.losses import Loss, losses
from plait._src.core.node import Node
from plait._src.core.size_names import show_shape
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes.sizes import symbols_of


class Making(NamedTuple):
    """The user's call that made a node, and how many outputs it had before any gradient."""

    site: object
    outputs: int


def lost_shapes(
    graph: Graph, makings: Mapping[Node, Making], ignored: Container[Node]
) -> Iterator[Finding]:
    """One finding for each call that loses something, however many nodes it is made of."""
    found = losses(graph)
    if not found:
        return
    nodes = [node for node, _ in with_bodies(graph.nodes) if node not in ignored]
    results = _results_of_calls(nodes, makings)
    kept = set(nodes)
    by_call: dict[object, tuple[Loss, Tensor, set[int | None]]] = {}
    for loss in found:
        node, making = loss.node, makings.get(loss.node)
        # An update of a variable only passes on what the variable lost.
        if node not in kept or node.location is None or (node.definition.reference and node.inputs):
            continue
        shown = [(loss.tensor, loss.axis)]
        if making is not None:
            shown = [hit for x in results.get(making.site, ()) for hit in _showing(loss, x)]
        for tensor, axis in shown:
            call = making.site if making else node, axis is None
            _, first, axes = by_call.setdefault(call, (loss, tensor, set()))
            if tensor is first:
                axes.add(axis)
    for loss, tensor, axes in by_call.values():
        yield _finding(loss, tensor, sorted(axis for axis in axes if axis is not None))


def _results_of_calls(
    nodes: list[Node], makings: Mapping[Node, Making]
) -> dict[object, list[Tensor]]:
    """Each call's tensors, but for those that only the call itself reads."""
    inside: set[int] = set()
    outside: set[int] = set()
    for node in nodes:
        for tensor in node.inputs:
            reader, maker = makings.get(node), makings.get(tensor._node)
            (inside if reader and maker and reader.site == maker.site else outside).add(id(tensor))
    results: dict[object, list[Tensor]] = {}
    for node in nodes:
        if making := makings.get(node):
            results.setdefault(making.site, []).extend(
                tensor
                for tensor in node.outputs[: making.outputs]
                if id(tensor) in outside or id(tensor) not in inside
            )
    return results


def _showing(loss: Loss, tensor: Tensor) -> list[tuple[Tensor, int | None]]:
    """The places in `tensor`'s shape that this loss leaves unknown."""
    shape, lost = fact_of(tensor).shape, fact_of(loss.tensor).shape
    if tensor is loss.tensor:
        return [(tensor, loss.axis)]
    if loss.axis is None or lost is None:
        return [(tensor, None)] if shape is None else []
    symbols = symbols_of(lost[loss.axis])
    return [(tensor, axis) for axis, size in enumerate(shape or ()) if symbols_of(size) & symbols]


def _finding(loss: Loss, tensor: Tensor, axes: list[int]) -> Finding:
    op, shape = loss.node.type, show_shape(tensor)
    sizes = "size of axis" if len(axes) == 1 else "sizes of axes"
    what = f"{sizes} {', '.join(map(str, axes))} in {shape}" if axes else "rank"
    message = f"{op} loses the {what}.\n{loss.advice}"
    details = {"op": op, "axes": axes or None, "shape": shape}
    severity = "note" if axes else "warning"
    return finding("lost-shape", severity, loss.node.location, message, **details)
