"""Tracing a function of batches into a cell of the loom."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plait._src.control.bodies import inside
from plait._src.core import dtypes
from plait._src.core.facts import Fact
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.fold.model import Kind
from plait._src.fold.per_example import CellBody, current_cell
from plait._src.ops.plumbing import SameSize


class Cell(NamedTuple):
    graph: CellBody
    returned: Any
    """What the function gave. The graph has no results until the caller has judged that."""


def trace_cell(
    function: Callable[[list[Tensor]], Any], inputs: Sequence[Kind], per_example: bool
) -> Cell:
    body = CellBody("cell")
    # Shapes that cannot work are a fault of the model, whichever examples come.
    body.late_errors = body.outer is not None and body.outer.late_errors
    with inside(body):
        arguments = [
            body.add_parameter(Fact(dtypes.as_dtype(kind.dtype), (body.rows, *kind.shape)))
            for kind in inputs
        ]
        body.adapt = body.give_rows_their_entries if per_example else None
        try:
            return Cell(body, function(arguments))
        finally:
            body.adapt = None


def same_rows(tensor: Tensor, label: str) -> Tensor:
    """Inside a cell: `tensor`, which must have a row for each row of the arguments."""
    cell = current_cell()
    if sizes_of(tensor)[0] == cell.rows:
        return tensor
    sides = "rows", f"the result of {label}", "its arguments"
    return SameSize(tensor, cell.examples, axis=0, other_axis=0, name_and_sides=sides)
