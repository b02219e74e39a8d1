"""Vector IR for the loads, the operations and the stores at one vector of points of a nest."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.compiler import elementwise
from plait._src.compiler.assembly import Arguments, Function, Operand
from plait._src.compiler.blocks import Variable
from plait._src.compiler.loops import Access, Instruction, Structure
from plait._src.compiler.vectors import Part, Vectors, load_index, memory_type
from plait._src.core import dtypes

_INDICES_AHEAD = 16
"""A gather fetches the row that it will need this much later."""


class Cursor:
    """The run-time side of an access."""

    def __init__(self, access: Access, arguments: Arguments) -> None:
        self.access = access
        if access.is_handed:
            self.data = arguments.handed()
        else:
            self.data = "" if access.is_index else arguments.data()
        self.offset = arguments.integer()
        self.strides = [arguments.integer() if moves else None for moves in access.moves]
        self.inner = "" if access.inner in ("same", "next") else arguments.integer()
        self.neighbours: list[str] = []
        """How far on the other rows of a group are, unless all are at the same place."""

    def address(self, f: Function, position: Operand) -> str:
        return f.advance(self.data, position, memory_type(self.access.dtype))


class Frame:
    """What the points of a kernel share."""

    def __init__(
        self,
        f: Function,
        structure: Structure,
        cursors: list[Cursor],
        reports: dict[int, str],
        lanes: int,
    ) -> None:
        self.f, self.structure, self.cursors, self.reports = f, structure, cursors, reports
        self.fixed = {
            index: Vectors(f, cursor.access.dtype, 1).load(cursor.address(f, cursor.offset))
            for index, cursor in enumerate(cursors)
            if self._is_fixed(index)
        }
        self.spread = {
            (index, lanes): Vectors(f, cursors[index].access.dtype, lanes).spread(value)
            for index, value in self.fixed.items()
        }
        """The fixed values as vectors, by access and lanes. LLVM would spread them in each turn."""
        self.spans: dict[int, str] = {}
        """The scratch memory of each saved value."""
        self.row_values: dict[int, str] = {}

    def _is_fixed(self, index: int) -> bool:
        access = self.cursors[index].access
        is_still = access.inner == "same" and not any(access.moves) and not access.is_index
        return is_still and all(each.store != index for each in self.structure.program)


class Point:
    """The values at `lanes` columns of each of the rows that go together."""

    def __init__(
        self, frame: Frame, lanes: int, positions: Sequence[str], column: str, part: Part | None
    ) -> None:
        self.frame, self.f, self.program = frame, frame.f, frame.structure.program
        self.lanes, self.together = lanes, frame.structure.together
        self.positions, self.column, self.part = positions, column, part
        self.values: dict[int, str] = {}
        self.scratch_position = ""

    def vectors(self, dtype: dtypes.DType) -> Vectors:
        return Vectors(self.f, dtype, self.lanes * self.together)

    def mask(self, part: Part) -> str:
        return Vectors(self.f, dtypes.bool, self.lanes).joined([part.mask] * self.together)

    def run(self, numbers: Sequence[int], totals: dict[int, Variable]) -> None:
        for number in numbers:
            each = self.program[number]
            if each.reduces:
                self.accumulate(each, self.value(each.operands[0]), totals[number])
                continue
            result = self.pick(each) if each.operation == "Pick" else self.compute(number)
            self.values[number] = result
            if number in self.frame.spans:
                self.vectors(each.dtype).store(self.scratch(number), result)
        # Stores come last, since an output may have taken over an input's memory.
        self.store([number for number in numbers if number not in totals])

    def compute(self, number: int) -> str:
        each = self.program[number]
        operands = [self.value(operand) for operand in each.operands]
        typed_by = each.operands[0 if each.operation == "Checked" else -1]
        v = self.vectors(self.program[typed_by].dtype)
        return elementwise.emit(v, each.operation, operands, each.dtype, self.reporter(number))

    def pick(self, instruction: Instruction) -> str:
        """A gather. Its operands are loads, which `indexing.pick_operands` describes."""
        f, v = self.f, Vectors(self.f, instruction.dtype, self.lanes)
        accesses = [self.program[operand].operands[0] for operand in instruction.operands]
        table, indices, distance, end = (self.frame.cursors[access] for access in accesses)
        starts, places = (self.places(access) * self.together for access in accesses[:2])

        def moved(start: str, place: str) -> str:
            index = load_index(f, indices.data, place, indices.access.dtype)
            return f.add(start, f.multiply(index, distance.offset))

        def further(cursor: Cursor, position: str, lane: Operand) -> str:
            is_still = cursor.access.inner == "same"
            return position if is_still else f.add(position, f.multiply(lane, cursor.inner or 1))

        def row(start: str, place: str) -> str:
            if indices.access.inner == "same":
                if table.access.inner == "next":
                    later = moved(start, f.smaller(f.add(place, _INDICES_AHEAD), end.offset))
                    for lane in range(0, self.lanes, 64 // instruction.dtype.size):
                        f.prefetch(table.address(f, f.add(later, lane)))
                return self.elements(table, moved(start, place), v)
            # Lanes past the end repeat the last, which is safe to read.
            last = None if self.part is None else f.add(self.part.length, -1)
            lanes = [f.smaller(lane, last) if last else lane for lane in range(self.lanes)]
            found = [moved(further(table, start, k), further(indices, place, k)) for k in lanes]
            return v.load_each([table.address(f, position) for position in found])

        return v.joined([row(starts[k], places[k]) for k in range(self.together)])

    def reporter(self, number: int) -> elementwise.Fail:
        def fail(mask: str) -> None:
            flags = self.vectors(dtypes.bool)
            mask = mask if self.part is None else flags.binary("and", mask, self.mask(self.part))
            with self.f.when(flags.any(mask)):
                self.f.do(f"store i64 1, ptr {self.frame.reports[number]}")

        return fail

    def accumulate(self, instruction: Instruction, x: str, total: Variable) -> None:
        v, so_far = self.vectors(instruction.dtype), self.f.get(total)
        term = self.program[instruction.operands[0]]
        if term.operation == "Term" and instruction.operation == "sum" and not term.per_row:
            combined = v.intrinsic("fmuladd", *map(self.value, term.operands), so_far)
        else:
            name = elementwise.COMBINERS[instruction.operation]
            combined = elementwise.combine(v, name, so_far, x)
        if self.part and self.frame.structure.columns == "reduced":
            combined = v.select(self.mask(self.part), combined, so_far)
        self.f.set(total, combined)

    def scratch(self, number: int) -> str:
        element = memory_type(self.program[number].dtype)
        return self.f.advance(self.frame.spans[number], self.scratch_position, element)

    def value(self, number: int) -> str:
        if number not in self.values:
            each = self.program[number]
            v = self.vectors(each.dtype)
            if each.operation == "Load":
                self.values[number] = self.load(each.operands[0])
            elif number in self.frame.spans:
                self.values[number] = v.load(self.scratch(number))
            else:
                rows = Vectors(self.f, each.dtype, self.together)
                picks = [lane // self.lanes for lane in range(v.lanes)]
                self.values[number] = rows.shuffle(self.frame.row_values[number], "poison", picks)
        return self.values[number]

    def places(self, index: int) -> list[str]:
        """The position of an access in each row, or just one if they are all the same."""
        f, cursor, position = self.f, self.frame.cursors[index], self.positions[index]
        if cursor.access.inner != "same":
            step = f.multiply(self.column, cursor.inner) if cursor.inner else self.column
            position = f.add(position, step)
        return [position, *(f.add(position, further) for further in cursor.neighbours)]

    def load(self, index: int) -> str:
        cursor = self.frame.cursors[index]
        if ready := self.frame.spread.get((index, self.lanes * self.together)):
            return ready
        if index in self.frame.fixed:
            return self.vectors(cursor.access.dtype).spread(self.frame.fixed[index])
        v = Vectors(self.f, cursor.access.dtype, self.lanes)
        read = self.indices if cursor.access.is_index else self.elements
        rows = [read(cursor, position, v) for position in self.places(index)]
        return v.joined(rows * (self.together // len(rows)))

    def elements(self, cursor: Cursor, position: str, v: Vectors) -> str:
        f, inner, pointer = self.f, cursor.access.inner, cursor.address(self.f, position)
        if inner == "same":
            return v.load_one(pointer)
        if inner in ("next", "staged"):
            return v.load(pointer, self.part)
        if inner == "strided":
            return v.gather(pointer, cursor.inner, self.part)
        loaded = f.variable(v.type)
        for repeats in f.either(f.compare("eq", cursor.inner, 0)):
            f.set(loaded, v.load_one(pointer) if repeats else v.load(pointer, self.part))
        return f.get(loaded)

    def indices(self, cursor: Cursor, position: str, v: Vectors) -> str:
        whole = v.of(dtypes.int32 if v.dtype.is_integer and v.dtype.size <= 4 else dtypes.int64)

        def splat(x: str) -> str:
            is_narrow = whole.dtype is dtypes.int32
            return whole.splat(self.f.value(f"trunc i64 {x} to i32") if is_narrow else x)

        result = splat(position)
        if cursor.access.inner != "same":
            steps = whole.binary("mul", whole.counting(), splat(cursor.inner or "1"))
            result = whole.binary("add", result, steps)
        return elementwise.cast(whole, result, v)

    def store(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            each = self.program[number]
            if each.store is None:
                continue
            cursor, v = self.frame.cursors[each.store], Vectors(self.f, each.dtype, self.lanes)
            for row, position in enumerate(self.places(each.store)):
                x, pointer = self.values[number], cursor.address(self.f, position)
                if self.together > 1:
                    lanes = range(row * v.lanes, (row + 1) * v.lanes)
                    x = self.vectors(each.dtype).shuffle(x, "poison", lanes)
                if cursor.inner:
                    v.scatter(pointer, cursor.inner, x, self.part)
                else:
                    v.store(pointer, x, self.part)
