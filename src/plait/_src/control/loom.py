"""`Loom`: a schedule of calls to cells, each on a batch of rows that it takes from tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from plait._src.control.bodies import after, pass_variables_up
from plait._src.core import errors
from plait._src.core.facts import Array, Fact
from plait._src.core.graph import FunctionGraph
from plait._src.core.registry import op
from plait._src.core.signature import Int64
from plait._src.core.tensor import Tensor
from plait._src.interpreter.evaluation import evaluate
from plait._src.ops.gathering import combine_rows
from plait._src.ops.tensor_list import TensorList

Item = TypeVar("Item")


class Port(NamedTuple):
    """Where a cell's parameter comes from, or where its result goes.

    | `kind`   | As a parameter                 | As a result                                 |
    | "column" | The step's indices in `column` |                                             |
    | "rows"   | Those rows of a state          | Is added to those rows                      |
    | "fresh"  |                                | Replaces those rows, which were still zeros |
    | "item"   | The step's element of a list   | Becomes that element                        |
    | "whole"  | A state                        | Is added to the state                       |

    Reading and writing are each other's transposes, so the gradient of a loom is a loom.
    """

    kind: str
    state: int = 0
    column: int = 0


class Wiring(NamedTuple):
    """A port for each parameter of one cell, and for each result."""

    reads: tuple[Port, ...]
    writes: tuple[Port, ...]


def per_cell(cells: Sequence[FunctionGraph], captures: Sequence[Item]) -> Iterator[list[Item]]:
    remaining = iter(captures)
    for cell in cells:
        yield [next(remaining) for _ in cell.captures]


def final_states(steps: Fact, indices: Fact, states: list[Fact], _: list[Fact]) -> list[Fact]:
    return [
        Fact(fact.dtype, fact.shape, None, fact.content and fact.content._replace(vacant=False))
        for fact in states
    ]


@op(shape=final_states, runs_python=True, stateful=True, internal=True)
def Loom(
    steps: Int64,
    indices: Int64,
    states: list[Array],
    captures: list[Array],
    *,
    cells: Sequence[FunctionGraph],
    wirings: Sequence[Wiring],
    backwards: bool = False,
) -> list[Array]:
    """The states after a call for each step, which is a cell's number, a start and a row count.

    From that start, `indices` holds the step's columns, each as long as the count. Every cell's
    first parameter is column 0, which gives the example of each row.
    """
    writes = {port.state: port.kind for wiring in wirings for port in wiring.writes}
    values: list[Any] = list(states)
    for state, kind in writes.items():
        held = states[state]
        values[state] = list(held.item().items) if kind == "item" else np.array(held, order="C")
    lists = {p.state for wiring in wirings for p in wiring.reads if p.kind == "item"} - set(writes)
    for state in lists:
        values[state] = states[state].item().items
    captured = list(per_cell(cells, captures))
    for step, (cell, start, count) in list(enumerate(steps.tolist()))[:: -1 if backwards else 1]:
        reads, written = wirings[cell]
        columns = [indices[start + p.column * count :][:count] for p in (*reads, *written)]
        arguments = [_read(p, values, step, rows) for p, rows in zip(reads, columns, strict=False)]
        results = evaluate(cells[cell], arguments + captured[cell])
        for port, rows, result in zip(written, columns[len(reads) :], results, strict=True):
            _write(port, values, step, rows, result)
    return [
        TensorList(given.item().dtype, value).boxed()
        if writes.get(state) == "item" or state in lists
        else value
        for state, (given, value) in enumerate(zip(states, values, strict=True))
    ]


def _read(port: Port, values: list[Any], step: int, rows: Array) -> Array:
    if port.kind == "column":
        return rows
    value = values[port.state]
    return value if port.kind == "whole" else value[step if port.kind == "item" else rows]


def _write(port: Port, values: list[Any], step: int, rows: Array, result: Array) -> None:
    value = values[port.state]
    if port.kind == "item":
        value[step] = result
        return
    shape = value.shape if port.kind == "whole" else (len(rows), *value.shape[1:])
    if result.shape != shape:
        raise errors.invalid_argument(f"A cell gave shape {list(result.shape)} for {list(shape)}.")
    if port.kind == "fresh":
        value[rows] = result
        return
    with np.errstate(all="ignore"):
        if port.kind == "whole":
            value += result
        else:
            combine_rows(np.add, value, rows, result)


def make_loom(
    steps: Tensor,
    indices: Tensor,
    states: Sequence[Tensor],
    cells: Sequence[FunctionGraph],
    wirings: Sequence[Wiring],
    backwards: bool = False,
    name: str | None = None,
) -> list[Tensor]:
    """Apply `Loom` to finished cells, which belong to the new node from now on."""
    for cell in cells:
        pass_variables_up(cell)
    captures = [tensor for cell in cells for tensor in cell.captured]
    attributes = {"cells": cells, "wirings": wirings, "backwards": backwards}
    with after([node for cell in cells for node in cell.outer_controls]):
        return Loom(steps, indices, list(states), captures, name=name, **attributes)
