"""`FractalNet` (Larsson, Maire and Shakhnarovich, 2016)."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api.arrays import unstack
from plait._src.api.indexing import where
from plait._src.api.math import equal
from plait._src.api.v1.control_flow import py_func
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core import dtypes
from plait._src.core.graph import FunctionGraph, Graph, current_graph
from plait._src.fold.layers import Layer, TensorToTensorLayer, get_local_arguments
from plait._src.frontend import scopes

Place = tuple[int, ...]
"""The number of a block, and then a bit for each level down: the first half or the second."""

_BOTH, _ONLY_BASE, _ONLY_RECURSIVE = range(3)


def _mean(base: Any, recursive: Any) -> Any:
    return (base + recursive) / 2


class FractalNet(TensorToTensorLayer):
    """Blocks in a row, each of which joins one layer with two shallower blocks in a row."""

    def __init__(
        self,
        num_fractal_blocks: int,
        fractal_block_depth: int,
        base_layer_builder: Callable[..., Layer],
        mixer: Callable[[Any, Any], Any] | None = None,
        drop_path: bool = False,
        p_local_drop_path: float = 0.5,
        p_drop_base_case: float = 0.25,
        p_drop_recursive_case: float = 0.25,
        name: str | None = None,
    ) -> None:
        self.set_constructor_args("td.FractalNet", *get_local_arguments(FractalNet.__init__, True))
        if num_fractal_blocks < 0 or fractal_block_depth < 0:
            raise ValueError(
                f"A FractalNet cannot have {num_fractal_blocks} blocks "
                f"of depth {fractal_block_depth}."
            )
        self._blocks, self._depth = num_fractal_blocks, fractal_block_depth
        self._mixer = _mean if mixer is None else mixer
        self._drop_path, self._p_local = drop_path, p_local_drop_path
        self._p_drop_base, self._p_drop_recursive = p_drop_base_case, p_drop_recursive_case
        self._drawn: tuple[Graph, dict[Place, Any]] | None = None
        super().__init__(name_or_scope="FractalNet" if name is None else name)
        places = [
            (block, *bits)
            for block in range(self._blocks)
            for length in range(self._depth + 1)
            for bits in itertools.product((0, 1), repeat=length)
        ]
        self._joins = [place for place in places if len(place) <= self._depth]
        with variable_scope(self._vscope):
            self._layers = {place: self._build(base_layer_builder, place) for place in places}

    @property
    def drop_path(self) -> bool:
        """Whether runs drop paths at random. It can be changed between runs of one graph."""
        return self._drop_path

    @drop_path.setter
    def drop_path(self, value: bool) -> None:
        self._drop_path = value

    def _build(self, builder: Callable[..., Layer], place: Place) -> Layer:
        layer = builder(name="_".join(["block", *map(str, place)]))
        if not isinstance(layer, Layer):
            raise TypeError(f"base_layer_builder must return a Layer, but it gave {layer!r}.")
        self._share_types(layer)
        return layer

    def _update_input_type(self) -> None:
        if self._feeds_itself:
            self.set_output_type(self.input_type)

    def _update_output_type(self) -> None:
        if self._feeds_itself:
            self.set_input_type(self.output_type)

    @property
    def _feeds_itself(self) -> bool:
        """Only a net of a single layer can change the type."""
        return (self._blocks, self._depth) != (1, 0)

    def _create_variables(self) -> None:
        # Sorted, the places are in the order in which their layers run.
        for place in sorted(self._layers):
            if isinstance(layer := self._layers[place], TensorToTensorLayer):
                layer.create_variables()

    def _draw(self) -> np.ndarray[Any, Any]:
        """What each join keeps."""
        if not self._drop_path:
            return np.full(len(self._joins), _BOTH, np.int32)
        if np.random.uniform() < self._p_local:
            draws = np.random.uniform(size=len(self._joins))
            drops = [draws < self._p_drop_base, draws < self._p_drop_base + self._p_drop_recursive]
            return np.select(drops, [_ONLY_RECURSIVE, _ONLY_BASE], _BOTH).astype(np.int32)
        column = np.random.randint(self._depth)
        is_above = [len(place) - 1 < column for place in self._joins]
        return np.where(is_above, _ONLY_RECURSIVE, _ONLY_BASE).astype(np.int32)

    def _choices(self) -> dict[Place, Any]:
        """One draw serves a whole run, so it is made outside every body."""
        graph = current_graph()
        if not self._joins:
            return {}
        if graph is None:
            return dict(zip(self._joins, self._draw(), strict=True))
        while isinstance(graph, FunctionGraph) and graph.outer is not None:
            graph = graph.outer
        if self._drawn is None or self._drawn[0] is not graph:
            with scopes.inside(graph), scopes.control_dependencies(None):
                drawn = py_func(self._draw, [], dtypes.int32, name="drop_path")
                choices = unstack(drawn, len(self._joins))
            for choice in choices:
                choice.set_shape([])
            self._drawn = graph, dict(zip(self._joins, choices, strict=True))
        return self._drawn[1]

    def _process_batch(self, batch: Any) -> Any:
        choices = self._choices()
        for block in range(self._blocks):
            batch = self._fractal((block,), batch, choices)
        return batch

    def _fractal(self, place: Place, batch: Any, choices: dict[Place, Any]) -> Any:
        base = self._layers[place](batch)
        if place not in choices:
            return base
        halfway = self._fractal((*place, 0), batch, choices)
        recursive = self._fractal((*place, 1), halfway, choices)
        lone = where(equal(choices[place], _ONLY_BASE), base, recursive)
        return where(equal(choices[place], _BOTH), self._mixer(base, recursive), lone)
