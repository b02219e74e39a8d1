"""How gathers and scatters are scheduled.

A gather's indices are checked by a step of their own. What remains cannot fail, and is a statement,
"Pick", that fuses with its consumers like any other. A scatter of rows that were gathered, and
maybe scaled, reads them from their table instead.
"""

from __future__ import annotations

from typing import NamedTuple

from plait._src.compiler.steps import Command, Control, Step
from plait._src.compiler.views import Buffer, View
from plait._src.core import dtypes


class Rows(NamedTuple):
    """`table[sources] * weights[:, None]`. Each part is a whole buffer, or else missing."""

    table: View
    sources: View | None = None
    weights: View | None = None


def pick_operands(table: View, indices: View) -> list[View]:
    """The table as if every index were 0, the indices, and how far one index moves in the table."""
    (outer, _, inner), (count,) = table.shape, indices.shape
    shape, (first, distance, last) = (outer, count, inner), table.strides
    return [
        View(table.buffer, shape, (first, 0, last), table.offset),
        View(indices.buffer, shape, (0, 1, 0)),
        View(Buffer(dtypes.int64, 0, "index"), shape, (0, 0, 0), distance),
    ]


class Gathered:
    """What is known of the buffers of one block that come from gathers."""

    def __init__(self) -> None:
        self._rows: dict[Buffer, Rows] = {}
        self._by_table: dict[Buffer, list[Buffer]] = {}

    def note(self, result: View, table: View, indices: View) -> None:
        self._by_table.setdefault(table.buffer, []).append(result.buffer)
        if table.is_whole and table.shape[0] == 1:
            self._rows[result.buffer] = Rows(table.axes([1, 2]), indices)

    def note_product(self, result: View, left: View, right: View) -> None:
        for x, factor in ((left, right), (right, left)):
            rows = self.rows_of(x) if x.shape == result.shape else None
            if rows is None or rows.sources is None or rows.weights is not None:
                continue
            spread = factor.stretched(x.shape).regrouped((*rows.sources.shape, rows.table.shape[1]))
            if spread is not None and (spread.strides[1] == 0 or spread.shape[1] == 1):
                weights = spread.axes([0])
                if weights.is_whole:
                    self._rows[result.buffer] = rows._replace(weights=weights)

    def rows_of(self, view: View) -> Rows | None:
        rows = self._rows.get(view.buffer)
        return rows if rows and view.is_whole and rows.table.buffer in self._by_table else None

    def updates(self, view: View, into: View) -> Rows | None:
        """Where a scatter can find the rows of the matrix `view`."""
        rows = self.rows_of(view)
        if rows is None or rows.table.buffer is into.buffer or rows.table.shape[1] != view.shape[1]:
            return None
        return rows if rows.sources and rows.sources.shape == view.shape[:1] else None

    def due_before(self, step: Step) -> list[Buffer]:
        """The gathers that `step` must follow, or it would have to copy a table to change it."""
        if isinstance(step, Control):
            tables = list(self._by_table)
        else:
            tables = (
                step.reads[:1] if isinstance(step, Command) and step.action == "Scatter" else []
            )
        return [result for table in tables for result in self._by_table.pop(table, ())]
