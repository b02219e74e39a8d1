"""A product's epilogue inside its strip kernel, on sums that are still in registers.

Its stores then wait for memory while the next panel is multiplied. That matters to a shallow
product, which has few multiplications for each.
"""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.compiler.assembly import Arguments, Function, Operand
from plait._src.compiler.elementwise import COSTS
from plait._src.compiler.loops import Structure
from plait._src.compiler.point_code import Cursor, Frame, Point

EPILOGUE_PARAMETERS = ("registers", "operands", "row", "column", "scratch")
_MOST_COST = 8
"""The code is repeated for each vector of the block."""


def is_light(structure: Structure) -> bool:
    operations = [each.operation for each in structure.program if each.operation != "Load"]
    is_plain = all(access.inner in ("same", "next") for access in structure.accesses)
    cost = sum(COSTS.get(operation, 1) for operation in operations)
    return is_plain and "Pick" not in operations and cost <= _MOST_COST


class Epilogue:
    """It takes the arguments of the nest's own kernel. The rows must lie along one axis of it."""

    def __init__(self, f: Function, structure: Structure, lanes: int) -> None:
        self.f, self.program, self.lanes = f, structure.program, lanes
        arguments = Arguments(f)
        *sizes, _ = (arguments.integer() for _ in range(structure.parallel + 1))
        self.cursors = [Cursor(access, arguments) for access in structure.accesses]
        self.frame = Frame(f, structure, self.cursors, {}, lanes)
        self.corners, rest = [cursor.offset for cursor in self.cursors], "%row"
        for axis in reversed(range(len(sizes))):
            index = f.integer("urem", rest, sizes[axis]) if axis else rest
            rest = f.integer("udiv", rest, sizes[axis])
            self.corners = self._moved(axis, index)

    def _moved(self, axis: int, index: Operand) -> list[str]:
        f, strides = self.f, [cursor.strides[axis] for cursor in self.cursors]
        pairs = zip(self.corners, strides, strict=True)
        return [f.add(start, f.multiply(index, step)) if step else start for start, step in pairs]

    def run(self, column: str, lines: Sequence[Sequence[str]]) -> None:
        """On a block of sums, `column` on from the strip's first."""
        f, program = self.f, list(enumerate(self.program))
        loads = {number: each.operands[0] for number, each in program if each.operation == "Load"}
        handed = [number for number in loads if self.cursors[loads[number]].access.is_handed]
        computed = [number for number, _ in program if number not in loads]
        stored = [each.store for _, each in program if each.store is not None]
        for row, line in enumerate(lines):
            positions, later = self._moved(-1, row), self._moved(-1, row + len(lines))
            for index, total in enumerate(line):
                start = f.add(f.add("%column", column), index * self.lanes)
                point = Point(self.frame, self.lanes, positions, start, None)
                point.values = dict.fromkeys(handed, total)
                point.run(computed, {})
                # A store that misses the cache holds up the rest, so fetch for the next strip.
                for access in stored:
                    place = self.cursors[access].address(f, f.add(later[access], start))
                    f.fetch_early(place, to_write=True)
