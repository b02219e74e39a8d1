"""How gathers and scatters are scheduled.

A gather's indices are checked by a step of their own. What remains cannot fail, and is a statement,
"Pick", that fuses with its consumers like any other. A scatter of rows that were gathered or
repeated, and maybe scaled, reads them from their table instead.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plait._src.compiler.steps import Command, Control, Step
from plait._src.compiler.views import Buffer, View, whole
from plait._src.core import dtypes
from plait._src.shapes import proofs
from plait._src.shapes.sizes import product

SPAN = 32
"""`Greatest` passes over so many elements at once if the greatest of them is too small."""
_MOST_CHANGES = 8


class Rows(NamedTuple):
    """`table[sources] * weights[:, None]`. The table and the weights are whole buffers."""

    table: View
    sources: View
    weights: View | None = None
    changes: tuple[tuple[str, tuple[View | None, ...]], ...] = ()
    """Operations to apply to the table first, with their operands: scalars, or `None` for it."""


def pick_operands(table: View, indices: View) -> list[View]:
    """The table as if every index were 0, the indices, how far one index moves in the table, and
    the place of the last index."""
    (outer, _, inner), (count,) = table.shape, indices.shape
    shape, (first, distance, last) = (outer, count, inner), table.strides
    end = indices.offset + count - 1
    numbers = [View(Buffer(dtypes.int64, 0, "index"), shape, (0, 0, 0), x) for x in (distance, end)]
    return [
        View(table.buffer, shape, (first, 0, last), table.offset),
        View(indices.buffer, shape, (0, 1, 0), indices.offset),
        *numbers,
    ]


def _is_uniform(view: View) -> bool:
    pairs = zip(view.shape, view.strides, strict=True)
    is_still = all(size == 1 or stride == 0 for size, stride in pairs)
    return is_still and bool(proofs.at_most(1, view.buffer.count))


class Gathered:
    """What is known of the buffers of one block that come from gathers."""

    def __init__(self) -> None:
        self._rows: dict[Buffer, Rows] = {}
        self._by_table: dict[Buffer, list[Buffer]] = {}

    def note(self, result: View, table: View, indices: View) -> None:
        self._by_table.setdefault(table.buffer, []).append(result.buffer)
        if table.is_whole and table.shape[0] == 1:
            self._rows[result.buffer] = Rows(table.axes([1, 2]), indices)

    def note_copy(self, result: View, x: View) -> None:
        """The gradient of a sum of gathered rows repeats each of its rows."""
        for axis, size in enumerate(x.shape):
            rest = x.axes([other for other in range(len(x.shape)) if other != axis])
            if size != 1 and x.strides[axis] == 0 and rest.is_whole:
                count, width = product(x.shape[:axis]), product(x.shape[axis + 1 :])
                sources = View(Buffer(dtypes.int64, count, "index"), (count, size), (1, 0))
                self._rows[result.buffer] = Rows(whole(x.buffer, (count, width)), sources)
                self._by_table.setdefault(x.buffer, [])

    def note_operation(self, result: View, operation: str, operands: Sequence[View]) -> None:
        for x in operands:
            rows = self._rows_of(x) if x.shape == result.shape else None
            if rows is None or rows.weights is not None or x.buffer.dtype != result.buffer.dtype:
                continue
            others = [other for other in operands if other is not x]
            is_repeated = rows.sources.buffer.kind == "index" and len(rows.changes) < _MOST_CHANGES
            if is_repeated and all(map(_is_uniform, others)):
                change = operation, tuple(None if each is x else each.axes([]) for each in operands)
                self._rows[result.buffer] = rows._replace(changes=(*rows.changes, change))
            elif operation == "Mul" and others:
                width = rows.table.shape[1]
                factor = (
                    others[0].stretched(x.shape).regrouped((product(rows.sources.shape), width))
                )
                if factor and (factor.strides[1] == 0 or width == 1) and factor.axes([0]).is_whole:
                    self._rows[result.buffer] = rows._replace(weights=factor.axes([0]))

    def _rows_of(self, view: View) -> Rows | None:
        rows = self._rows.get(view.buffer)
        return rows if rows and view.is_whole and rows.table.buffer in self._by_table else None

    def updates(self, view: View, into: View) -> Rows | None:
        """Where a scatter can find the rows of the matrix `view`."""
        rows = self._rows_of(view)
        if rows is None or rows.table.buffer is into.buffer:
            return None
        return rows if view.shape == (product(rows.sources.shape), rows.table.shape[1]) else None

    def due_before(self, step: Step) -> list[Buffer]:
        """The gathers that `step` must follow, or it would have to copy a table to change it."""
        if isinstance(step, Control):
            tables = list(self._by_table)
        else:
            tables = (
                step.reads[:1] if isinstance(step, Command) and step.action == "Scatter" else []
            )
        return [result for table in tables for result in self._by_table.pop(table, ())]
