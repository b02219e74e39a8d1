"""Named sizes. One name means one size within a call of a function, or a run of a graph."""

from __future__ import annotations

from typing import Any

from plait._src.core.graph import FunctionGraph, Graph, current_graph
from plait._src.core.tensor_shape import as_declared
from plait._src.shapes.requirements import SizeName


def _scope_of(graph: Graph) -> Graph:
    """The function or the top-level graph that `graph` is, or is a branch or a loop body of."""
    while graph.size_names is None:
        assert isinstance(graph, FunctionGraph)
        if graph.outer is None:
            graph.size_names = {}
        else:
            graph = graph.outer
    return graph


def claimed_shape(shape: Any, graph: Graph | None = None) -> tuple[Any, ...] | None:
    """A shape that the user declares, with its names tied to the others of their scope."""
    pattern, graph = as_declared(shape), graph or current_graph()
    if pattern is None or not any(isinstance(size, str) for size in pattern):
        return pattern
    names = None if graph is None else _scope_of(graph).size_names
    names = {} if names is None else names
    return tuple(
        names.setdefault(str(size), SizeName(size)) if isinstance(size, str) else size
        for size in pattern
    )
