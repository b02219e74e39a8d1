"""Running a function graph node by node on the NumPy kernels."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.core.application import run_kernel
from plait._src.core.facts import Array
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import map_arguments
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes


class _Step(NamedTuple):
    """A node's position, and the places of its values."""

    position: int
    arguments: list[Any]
    outputs: slice
    last_uses: list[int]
    """Values to drop afterwards, so that memory is freed and variables can update in place."""


class _Schedule(NamedTuple):
    """Values pass through one list. The inputs are first, and the constants are there at once."""

    version: tuple[int, int]
    size: int
    other_places: list[Any]
    steps: list[_Step]
    results: list[int]


_schedules: weakref.WeakKeyDictionary[FunctionGraph, _Schedule] = weakref.WeakKeyDictionary()


def _schedule(graph: FunctionGraph, version: tuple[int, int]) -> _Schedule:
    nodes = needed_nodes(graph.results, graph.effects, graph.inputs)
    tensors = [*graph.inputs, *(tensor for node in nodes for tensor in node.outputs)]
    places = {id(tensor): place for place, tensor in enumerate(tensors)}

    def place_of(tensor: Tensor) -> int:
        return places[id(tensor)]

    values: list[Any] = [None] * len(tensors)
    steps, results = [], list(map(place_of, graph.results))
    alive, end = set(results), len(tensors)
    for node in reversed(nodes):
        outputs = slice(end - len(node.outputs), end)
        end = outputs.start
        if node.type == "Const":
            values[end] = node.attributes["value"]
            continue
        touched = set(map(place_of, (*node.inputs, *node.outputs)))
        arguments = map_arguments(place_of, node.arguments)
        steps.append(_Step(node.position, arguments, outputs, list(touched - alive)))
        alive |= touched
    return _Schedule(version, len(values), values[end:], steps[::-1], results)


def evaluate(graph: FunctionGraph, inputs: Sequence[Array]) -> list[Array]:
    """The graph's results, for values of its parameters and then its captures."""
    # Gradients add results to the bodies of branches and loops.
    nodes, schedule = graph.nodes, _schedules.get(graph)
    version = len(nodes), len(graph.results)
    if schedule is None or schedule.version != version:
        schedule = _schedules[graph] = _schedule(graph, version)
    values: list[Any] = [*inputs, *schedule.other_places]
    for position, arguments, outputs, last_uses in schedule.steps:
        node = nodes[position]
        values[outputs] = run_kernel(
            node.definition, arrays_at(arguments, values), node.attributes, node
        )
        assert len(values) == schedule.size, f"{node.type} has the wrong number of values"
        for place in last_uses:
            values[place] = None
    return arrays_at(schedule.results, values)


def arrays_at(places: list[Any], values: list[Any]) -> list[Any]:
    """The values at these places, some of which may be lists of places."""
    # A plain loop, because a comprehension costs more than it saves on so few items.
    arrays = []
    for place in places:
        arrays.append(values[place] if type(place) is int else arrays_at(place, values))
    return arrays
