"""A function's seeded random ops start again in each iterator, and go on through its repeats."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.core import forks
from plait._src.core.facts import Array
from plait._src.core.graph import Graph
from plait._src.ops.datasets import Element, Visit, current_visit
from plait._src.ops.random import place_of


def has_seeded_draws(graph: Graph) -> bool:
    """Whether an op of the graph, or of a body in it, has seeds of its own."""
    for node in graph.nodes:
        attributes = node.attributes
        if "state" in attributes and (attributes.get("seed") or attributes.get("seed2")):
            return True
        if any(isinstance(x, Graph) and has_seeded_draws(x) for x in attributes.values()):
            return True
    return False


class SeededRuns:
    """Runs one plan for all iterators, and lends its ops the places that each has reached."""

    def __init__(
        self, run: Callable[[Sequence[Array]], Element], states: dict[Any, dict[str, Any]]
    ) -> None:
        self._run, self._states, self._lock = run, states, forks.new_lock()
        self._places: dict[Any, Array] = {}
        """Where the places in the plan are put away when another iterator takes its turn."""
        self._by_visit: weakref.WeakKeyDictionary[Visit, dict[Any, Array]]
        self._by_visit = weakref.WeakKeyDictionary()

    def __call__(self, inputs: Sequence[Array]) -> Element:
        visit = current_visit.get()
        with self._lock:
            places = self._places if visit is None else self._by_visit.setdefault(visit, {})
            if places is not self._places:
                for owner, state in self._states.items():
                    if "place" in state:
                        # Compiled code holds the array's address.
                        place = place_of(state)
                        self._places[owner], place[:] = place.copy(), places.get(owner, 0)
                self._places = places
            return self._run(inputs)
