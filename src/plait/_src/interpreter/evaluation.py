"""Running a function graph node by node on the NumPy kernels."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.core.application import run_kernel
from plait._src.core.facts import Array
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node, map_arguments
from plait._src.core.traversal import needed_nodes


class _Step(NamedTuple):
    position: int
    arguments: list[Any]
    outputs: list[int]
    last_uses: list[int]
    """Values to drop afterwards, so that memory is freed and variables can update in place."""


_schedules: weakref.WeakKeyDictionary[FunctionGraph, tuple[object, list[_Step]]] = (
    weakref.WeakKeyDictionary()
)


def _schedule(graph: FunctionGraph) -> list[_Step]:
    # Gradients add results to the bodies of branches and loops.
    version = len(graph.nodes), len(graph.results)
    cached = _schedules.get(graph)
    if cached is not None and cached[0] == version:
        return cached[1]
    steps = []
    alive = {id(tensor) for tensor in graph.results}
    for node in reversed(needed_nodes(graph.results, graph.effects, graph.inputs)):
        touched = {id(tensor) for tensor in (*node.inputs, *node.outputs)}
        arguments, outputs = map_arguments(id, node.arguments), list(map(id, node.outputs))
        steps.append(_Step(node.position, arguments, outputs, list(touched - alive)))
        alive |= touched
    _schedules[graph] = version, steps[::-1]
    return steps[::-1]


def evaluate(graph: FunctionGraph, inputs: Sequence[Array]) -> list[Array]:
    """The graph's results, for values of its parameters and then its captures."""
    values = dict(zip(map(id, graph.inputs), inputs, strict=True))
    for step in _schedule(graph):
        values.update(
            zip(step.outputs, _run(graph.nodes[step.position], step, values), strict=True)
        )
        for key in step.last_uses:
            del values[key]
    return [values[id(tensor)] for tensor in graph.results]


def _run(node: Node, step: _Step, values: dict[int, Array]) -> list[Array]:
    arrays = map_arguments(values.__getitem__, step.arguments)
    return run_kernel(node.definition, arrays, node.attributes, node)
