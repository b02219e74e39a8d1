"""Lowering `Loom`. For the compiler it becomes a loop over its steps that branches to each cell.

Tables are loop variables that only one step holds at a time, so the driver updates them in place.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.control.bodies import loosened, within
from plait._src.control.loom import Loom, Port, final_states, per_cell
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import fact_of_sizes
from plait._src.core.node import map_arguments
from plait._src.core.tensor import Tensor, fact_of, shape_of, sizes_of
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.gathering import Gather
from plait._src.ops.lists import TensorListGetItem, TensorListSetItem
from plait._src.ops.plumbing import EnsureShape
from plait._src.ops.primitives import Scatter, Sizes, narrow, regroup, size_tensor
from plait._src.ops.scattering import TensorScatterAdd, TensorScatterUpdate
from plait._src.passes.nesting import Nesting
from plait._src.passes.plan_graph import is_dense
from plait._src.shapes.sizes import Size, product, substitute, symbol, symbols_of


def lower_loom(lowering: Nesting, arguments: list[Any], attributes: dict[str, Any]) -> list[Tensor]:
    """`arguments` are lowered already."""
    if lowering.compiled:
        return _Unfolding(lowering, arguments, attributes).run()
    outer, cells = lowering.graph, []
    originals = attributes["cells"]
    for original, captured in zip(originals, per_cell(originals, arguments[3]), strict=True):
        with lowering.building(outer) as cell:
            parameters = [cell.add_parameter(loosened(fact_of(x))) for x in original.parameters]
            lowering.finish(cell, lowering.copy_body(original, parameters, captured))
        cells.append(cell)
    arguments = [*arguments[:3], [tensor for cell in cells for tensor in cell.captured]]
    facts = final_states(*map_arguments(fact_of, arguments))
    return lowering.add_owner(Loom, arguments, {**attributes, "cells": tuple(cells)}, facts)


class _Unfolding:
    examples: Tensor
    """The first parameter of the cell that is being called."""

    def __init__(self, lowering: Nesting, arguments: list[Any], attributes: dict[str, Any]) -> None:
        steps, indices, self.initial, captures = arguments
        self.steps = EnsureShape(steps, shape=(None, 3))
        self.indices = EnsureShape(indices, shape=(None,))
        self.lowering, self.backwards = lowering, attributes["backwards"]
        self.cells, self.wirings = attributes["cells"], attributes["wirings"]
        self.captured = list(per_cell(self.cells, captures))
        self.number: Size = 0
        self.cell: Size = 0
        self.start: Size = 0
        self.count: Size = 0

    def written(self, cells: range) -> list[int]:
        return sorted({port.state for cell in cells for port in self.wirings[cell].writes})

    def run(self) -> list[Tensor]:
        cells, total = range(len(self.cells)), sizes_of(self.steps)[0]
        moving = self.written(cells)

        def step(variables: list[Tensor]) -> list[Tensor]:
            counter, *values = variables
            (done,) = fact_of(counter).sizes() or ()
            self.load(total - 1 - done if self.backwards else done)
            return [counter + 1, *self.dispatch(cells, _replaced(self.initial, moving, values))]

        _, *finals = self.lowering.loop(
            [convert_to_tensor(np.int32(0)), *[self.initial[state] for state in moving]],
            lambda variables: variables[0] < size_tensor(total, dtypes.int32),
            step,
        )
        return _replaced(self.initial, moving, finals)

    def load(self, number: Size) -> None:
        """Make a step's three numbers into symbols that are known not to be negative."""
        graph, numbers = self.lowering.graph, (symbol(), symbol(), symbol())
        operands = [narrow(self.steps, 0, number, 1), graph.capture(convert_to_tensor(np.int64(0)))]
        graph.add_node(Maximum, operands, {}, [fact_of_sizes(dtypes.int64, numbers, (1, 3))])
        self.number, (self.cell, self.start, self.count) = number, numbers

    def dispatch(self, cells: range, states: list[Tensor]) -> list[Tensor]:
        """Call the step's cell, one of `cells`. The results are the states that they may write."""
        moving = self.written(cells)
        if len(cells) == 1:
            states = self.call(cells[0], list(states))
            return [states[state] for state in moving]

        def side(half: range) -> list[Tensor]:
            changed = _replaced(states, self.written(half), self.dispatch(half, states))
            return [changed[state] for state in moving]

        low, high = cells[: len(cells) // 2], cells[len(cells) // 2 :]
        is_low = size_tensor(self.cell) < high[0]
        return self.lowering.branch(is_low, lambda: side(low), lambda: side(high))

    def call(self, number: int, states: list[Tensor]) -> list[Tensor]:
        cell, (reads, writes) = self.cells[number], self.wirings[number]
        self.examples = cell.parameters[0]
        pairs = zip(reads, cell.parameters, strict=True)
        arguments = [self.read(port, states[port.state], parameter) for port, parameter in pairs]
        results = self.lowering.copy_body(cell, arguments, self.captured[number])
        for port, result in zip(writes, results, strict=True):
            states[port.state] = self.write(port, states[port.state], result)
        return states

    def column(self, port: Port) -> Tensor:
        return narrow(self.indices, 0, self.start + port.column * self.count, self.count)

    def read(self, port: Port, state: Tensor, parameter: Tensor) -> Tensor:
        if port.kind == "column":
            return self.column(port)
        if port.kind == "rows":
            return Gather(state, self.column(port))
        if port.kind == "whole":
            return state
        position, shape = size_tensor(self.number, dtypes.int32), self.item_shape(parameter)
        return TensorListGetItem(state, position, shape, element_dtype=parameter.dtype)

    def item_shape(self, parameter: Tensor) -> Any:
        """What the cell says of an item's sizes, for this step's rows. The list checks it."""
        rows = symbols_of(sizes_of(self.examples)[0])
        pattern = within(shape_of(parameter), set(rows))
        if pattern is None:
            return -1
        count = dict.fromkeys(rows, self.count)
        values = [-1 if size is None else substitute(size, count) for size in pattern]
        return Sizes(values=values, shape=[len(values)], dtype=dtypes.int32)

    def write(self, port: Port, state: Tensor, result: Tensor) -> Tensor:
        if port.kind == "whole":
            total = state + result
            return regroup(total, sizes_of(state)) if _are_dense(state, total) else total
        if port.kind == "item":
            return TensorListSetItem(state, size_tensor(self.number, dtypes.int32), result)
        rows, is_fresh = self.column(port), port.kind == "fresh"
        if not _are_dense(state, result):
            update = TensorScatterUpdate if is_fresh else TensorScatterAdd
            return update(state, regroup(rows, [self.count, 1]), result)
        length, *rest = shape = sizes_of(state)
        table = regroup(state, [length, product(rest)])
        updates = regroup(result, [self.count, product(rest)])
        return regroup(Scatter(table, rows, updates, kind="replace" if is_fresh else "sum"), shape)


def _are_dense(*tensors: Tensor) -> bool:
    return all(is_dense(fact_of(tensor)) for tensor in tensors)


def _replaced(states: Sequence[Tensor], moving: list[int], new: Sequence[Tensor]) -> list[Tensor]:
    changed = dict(zip(moving, new, strict=True))
    return [changed.get(state, tensor) for state, tensor in enumerate(states)]
