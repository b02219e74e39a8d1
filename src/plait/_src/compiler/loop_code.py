"""Vector IR for a nest of loops."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from plait._src.compiler import elementwise
from plait._src.compiler.assembly import KERNEL_PARAMETERS, Arguments, Module, Operand, Variable
from plait._src.compiler.loops import Access, Instruction, Structure
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Part, Vectors, memory_type
from plait._src.core import dtypes
from plait._src.ops.primitives import identity_of

SCRATCH_ELEMENT_BYTES = 8
MOST_LANES = 32
SWEPT_COLUMNS = 1024


def lanes_for(structure: Structure, target: Target) -> int:
    if structure.columns == "none":
        return 1
    widest = max(4, *(instruction.dtype.size for instruction in structure.program))
    return (
        min(structure.registers * target.vector_bytes, 32 * max(structure.registers, 2)) // widest
    )


def saved_values(structure: Structure) -> list[int]:
    """The results that a later pass over the row needs, and finds in scratch memory."""
    program = structure.program
    saved = {
        operand
        for user in program
        if user.operation != "Load"
        for operand in user.operands
        if _is_per_element(program[operand]) and program[operand].stage < user.stage
    }
    return sorted(saved)


def _is_per_element(instruction: Instruction) -> bool:
    return not (instruction.per_row or instruction.reduces or instruction.operation == "Load")


def write_kernel(structure: Structure, target: Target) -> str:
    module = Module()
    _Writer(module, structure, target).write()
    return module.text()


class _Cursor:
    """The run-time side of an access."""

    def __init__(self, access: Access, arguments: Arguments) -> None:
        self.access = access
        if access.is_handed:
            self.data = arguments.handed()
        else:
            self.data = "" if access.is_index else arguments.data()
        self.offset = arguments.integer()
        self.strides = [arguments.integer() if moves else None for moves in access.moves]
        self.inner = arguments.integer() if access.inner in ("either", "strided") else ""


class _Writer:
    def __init__(self, module: Module, structure: Structure, target: Target) -> None:
        lanes, self.stores_by_mask = lanes_for(structure, target), target.has("avx512bw")
        self.f = f = module.function("kernel", KERNEL_PARAMETERS)
        self.structure, self.program, self.lanes = structure, structure.program, lanes
        arguments = Arguments(f)
        self.parallel = [arguments.integer() for _ in range(structure.parallel)]
        # The sizes of the serial loops, and then of the columns.
        self.sizes = [arguments.integer() for _ in range(structure.serial + (lanes > 1))]
        self.limit = arguments.integer() if structure.is_chunked else None
        self.cursors = [_Cursor(access, arguments) for access in structure.accesses]
        failing = [number for number, each in enumerate(self.program) if each.can_fail]
        self.reports = {number: arguments.register() for number in failing}
        self.fixed = {
            index: self.vectors(cursor.access.dtype, 1).load(self.address(cursor, cursor.offset))
            for index, cursor in enumerate(self.cursors)
            if self.is_fixed(index)
        }
        self.saved = saved_values(structure)
        self.spans = self.scratch_spans()
        self.bases: list[str] = []
        self.row_values: dict[int, str] = {}

    def is_fixed(self, index: int) -> bool:
        access = self.cursors[index].access
        is_still = access.inner == "same" and not any(access.moves) and not access.is_index
        return is_still and all(each.store != index for each in self.program)

    def vectors(self, dtype: dtypes.DType, lanes: int) -> Vectors:
        return Vectors(self.f, dtype, lanes)

    def address(self, cursor: _Cursor, position: Operand) -> str:
        return self.f.advance(cursor.data, position, memory_type(cursor.access.dtype))

    def scratch_spans(self) -> dict[int, str]:
        if not self.saved:
            return {}
        f = self.f
        span = f.multiply(f.add(self.sizes[-1], MOST_LANES), SCRATCH_ELEMENT_BYTES)
        for size in self.sizes[:-1]:
            span = f.multiply(span, size)
        span = f.integer("and", span, -64)
        start = f.pointer("%scratch")
        return {n: f.advance(start, f.multiply(span, k)) for k, n in enumerate(self.saved)}

    def write(self) -> None:
        with self.rows() as (first_index, self.bases):
            sizes = list(self.sizes)
            if self.limit is not None:
                done = self.f.multiply(first_index, sizes[0])
                sizes[0] = self.f.smaller(sizes[0], self.f.integer("sub", self.limit, done))
            if self.structure.columns == "reduced":
                self.reduce_along_row(sizes)
            elif self.structure.sweeps:
                self.sweep(sizes)
            else:
                self.each_vector("%column", "%column_end", lambda c, p: self.column(sizes, c, p))

    @contextmanager
    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Loop over this tile's rows, and give the index on the first axis and each position.

        The last axis has a loop of its own, and the others advance like an odometer.
        """
        f, offsets = self.f, [cursor.offset for cursor in self.cursors]
        if len(self.parallel) < 2:
            with f.loop("%row", "%row_end") as row:
                yield row, self.all_moved(offsets, [row][: len(self.parallel)], 0)
            return
        digits: list[Variable] = []
        rest = "%row"
        for size in reversed(self.parallel[1:]):
            digits.insert(0, f.variable("i64", f.integer("urem", rest, size)))
            rest = f.integer("udiv", rest, size)
        *digits, start = [f.variable("i64", rest), *digits]
        length = self.parallel[-1]
        with f.loop(f.integer("sub", "%row", f.get(start)), "%row_end", length) as run:
            indices = [f.get(digit) for digit in digits]
            corners = self.all_moved(offsets, indices, 0)
            stop = f.smaller(length, f.integer("sub", "%row_end", run))
            with f.loop(f.get(start), stop) as index:
                yield indices[0], self.all_moved(corners, [index], len(digits))
            f.set(start, 0)
            carry: Operand = 1
            for axis in reversed(range(len(digits))):
                following = f.add(indices[axis], carry)
                if axis:
                    wraps = f.compare("eq", following, self.parallel[axis])
                    following = f.value(f"select i1 {wraps}, i64 0, i64 {following}")
                    carry = f.value(f"zext i1 {wraps} to i64")
                f.set(digits[axis], following)

    def all_moved(self, starts: Sequence[str], indices: Sequence[Operand], first: int) -> list[str]:
        pairs = zip(self.cursors, starts, strict=True)
        return [self.moved(cursor, start, indices, first) for cursor, start in pairs]

    def moved(self, cursor: _Cursor, position: str, indices: Sequence[Operand], first: int) -> str:
        for index, stride in zip(indices, cursor.strides[first:], strict=False):
            if stride is not None:
                position = self.f.add(position, self.f.multiply(index, stride))
        return position

    @contextmanager
    def serial_loops(self, sizes: Sequence[str]) -> Iterator[list[str]]:
        """Loop over the reduced axes that are not the columns, and give each cursor's position."""
        with ExitStack() as loops:
            positions = self.bases
            for axis, size in enumerate(sizes[: self.structure.serial], self.structure.parallel):
                index = loops.enter_context(self.f.loop(0, size))
                positions = self.all_moved(positions, [index], axis)
            yield positions

    def each_vector(
        self, start: Operand, stop: str, body: Callable[[str, Part | None], None]
    ) -> None:
        f = self.f
        if self.lanes == 1:
            body("0", None)
            return
        left_over = f.integer("and", f.integer("sub", stop, start), self.lanes - 1)
        last = f.integer("sub", stop, left_over)
        with f.loop(start, last, self.lanes) as column:
            body(column, None)
        with f.when(f.compare("ne", left_over, 0)):
            body(last, self.vectors(dtypes.int32, self.lanes).first(left_over, self.stores_by_mask))

    def numbers(self, stage: int, per_row: bool) -> list[int]:
        return [
            number
            for number, each in enumerate(self.program)
            if each.stage == stage and each.per_row == per_row and each.operation != "Load"
        ]

    def accumulators(self, numbers: Sequence[int]) -> dict[int, Variable]:
        found = {}
        for number in numbers:
            each = self.program[number]
            if each.reduces:
                v = self.vectors(each.dtype, self.lanes)
                start = v.constant(identity_of(each.operation, each.dtype))
                found[number] = self.f.variable(v.type, start)
        return found

    def column(self, sizes: Sequence[str], column: str, part: Part | None) -> None:
        """One vector of results: a map, or a reduction down the columns."""
        numbers = self.numbers(0, per_row=False)
        totals = self.accumulators(numbers)
        if window := self.structure.window:
            for indices in itertools.product(*map(range, window)):
                positions = self.all_moved(self.bases, indices, self.structure.parallel)
                _Point(self, self.lanes, positions, column, part).run(numbers, totals)
        else:
            with self.serial_loops(sizes) as positions:
                _Point(self, self.lanes, positions, column, part).run(numbers, totals)
        self.finish_column(totals, column, part)

    def finish_column(self, totals: dict[int, Variable], column: str, part: Part | None) -> None:
        point = _Point(self, self.lanes, self.bases, column, part)
        point.values = {number: self.f.get(total) for number, total in totals.items()}
        point.store(list(totals))
        point.run(self.numbers(0, per_row=True) + self.numbers(1, per_row=True), {})

    def sweep(self, sizes: Sequence[str]) -> None:
        """Reduce down the columns in the order of memory, with the totals on the stack."""
        f, numbers = self.f, self.numbers(0, per_row=False)
        identities = self.accumulators(numbers)
        count = SWEPT_COLUMNS // self.lanes
        lines = {n: f.reserve(f"[{count} x {each.type}]") for n, each in identities.items()}
        with f.loop("%column", "%column_end", SWEPT_COLUMNS) as start:
            stop = f.smaller(f.add(start, SWEPT_COLUMNS), "%column_end")

            def totals_at(column: str) -> dict[int, Variable]:
                index = f.integer("udiv exact", f.integer("sub", column, start), self.lanes)
                return {
                    number: Variable(each.type, f.advance(lines[number], index, each.type))
                    for number, each in identities.items()
                }

            with f.loop(start, stop, self.lanes) as column:
                for number, total in totals_at(column).items():
                    f.set(total, f.get(identities[number]))
            with self.serial_loops(sizes) as positions:

                def body(column: str, part: Part | None) -> None:
                    point = _Point(self, self.lanes, positions, column, part)
                    point.run(numbers, totals_at(column))

                self.each_vector(start, stop, body)
            self.each_vector(start, stop, lambda c, p: self.finish_column(totals_at(c), c, p))

    def reduce_along_row(self, sizes: Sequence[str]) -> None:
        once = _Point(self, 1, self.bases, "0", None)
        self.row_values = once.values
        for stage in range(max(each.stage for each in self.program) + 1):
            once.run(self.numbers(stage, per_row=True), {})
            numbers = self.numbers(stage, per_row=False)
            if numbers:
                totals = self.pass_over_row(sizes, numbers)
                for number, total in totals.items():
                    once.values[number] = self.across_lanes(self.program[number], self.f.get(total))
                once.store(list(totals))

    def pass_over_row(self, sizes: Sequence[str], numbers: list[int]) -> dict[int, Variable]:
        f, totals = self.f, self.accumulators(numbers)
        visited = f.variable("i64", 0)
        with self.serial_loops(sizes) as positions:

            def body(column: str, part: Part | None) -> None:
                point = _Point(self, self.lanes, positions, column, part)
                point.scratch_position = f.get(visited)
                point.run(numbers, totals)
                f.set(visited, f.add(point.scratch_position, self.lanes))

            self.each_vector(0, sizes[-1], body)
        return totals

    def across_lanes(self, instruction: Instruction, x: str) -> str:
        name, lanes = elementwise.COMBINERS[instruction.operation], self.lanes
        while lanes > 1:
            v, lanes = self.vectors(instruction.dtype, lanes), lanes // 2
            halves = [v.shuffle(x, "poison", range(start, start + lanes)) for start in (0, lanes)]
            x = elementwise.combine(self.vectors(instruction.dtype, lanes), name, *halves)
        return x


class _Point:
    """The values at one vector of points of the nest."""

    def __init__(
        self, writer: _Writer, lanes: int, positions: Sequence[str], column: str, part: Part | None
    ) -> None:
        self.writer, self.f, self.program, self.lanes = writer, writer.f, writer.program, lanes
        self.positions, self.column, self.part = positions, column, part
        self.values: dict[int, str] = {}
        self.scratch_position = ""

    def vectors(self, dtype: dtypes.DType) -> Vectors:
        return Vectors(self.f, dtype, self.lanes)

    def run(self, numbers: Sequence[int], totals: dict[int, Variable]) -> None:
        for number in numbers:
            each = self.program[number]
            operands = [self.value(operand) for operand in each.operands]
            if each.reduces:
                self.accumulate(each, operands[0], totals[number])
                continue
            typed_by = each.operands[0 if each.operation == "Checked" else -1]
            v = self.vectors(self.program[typed_by].dtype)
            result = elementwise.emit(
                v, each.operation, operands, each.dtype, self.reporter(number)
            )
            self.values[number] = result
            if number in self.writer.spans:
                self.vectors(each.dtype).store(self.scratch(number), result)
        # Stores come last, since an output may have taken over an input's memory.
        self.store([number for number in numbers if number not in totals])

    def reporter(self, number: int) -> elementwise.Fail:
        def fail(mask: str) -> None:
            flags = self.vectors(dtypes.bool)
            mask = mask if self.part is None else flags.binary("and", mask, self.part.mask)
            with self.f.when(flags.any(mask)):
                self.f.do(f"store i64 1, ptr {self.writer.reports[number]}")

        return fail

    def accumulate(self, instruction: Instruction, x: str, total: Variable) -> None:
        v, so_far = self.vectors(instruction.dtype), self.f.get(total)
        combined = elementwise.combine(v, elementwise.COMBINERS[instruction.operation], so_far, x)
        if self.part and self.writer.structure.columns == "reduced":
            combined = v.select(self.part.mask, combined, so_far)
        self.f.set(total, combined)

    def scratch(self, number: int) -> str:
        element = memory_type(self.program[number].dtype)
        return self.f.advance(self.writer.spans[number], self.scratch_position, element)

    def value(self, number: int) -> str:
        if number not in self.values:
            each = self.program[number]
            v = self.vectors(each.dtype)
            if each.operation == "Load":
                self.values[number] = self.load(each.operands[0], v)
            elif number in self.writer.spans:
                self.values[number] = v.load(self.scratch(number))
            else:
                self.values[number] = v.spread(self.writer.row_values[number])
        return self.values[number]

    def position(self, index: int) -> str:
        cursor, position = self.writer.cursors[index], self.positions[index]
        if cursor.access.inner == "same":
            return position
        step = self.f.multiply(self.column, cursor.inner) if cursor.inner else self.column
        return self.f.add(position, step)

    def load(self, index: int, v: Vectors) -> str:
        if index in self.writer.fixed:
            return v.spread(self.writer.fixed[index])
        f, cursor = self.f, self.writer.cursors[index]
        inner = cursor.access.inner
        if cursor.access.is_index:
            return self.indices(index, v)
        pointer = self.writer.address(cursor, self.position(index))
        if inner == "same":
            return v.load_one(pointer)
        if inner == "next":
            return v.load(pointer, self.part)
        if inner == "strided":
            return v.gather(pointer, cursor.inner, self.part)
        loaded = f.variable(v.type)
        for repeats in f.either(f.compare("eq", cursor.inner, 0)):
            f.set(loaded, v.load_one(pointer) if repeats else v.load(pointer, self.part))
        return f.get(loaded)

    def indices(self, index: int, v: Vectors) -> str:
        cursor = self.writer.cursors[index]
        whole = v.of(dtypes.int32 if v.dtype.is_integer and v.dtype.size <= 4 else dtypes.int64)

        def splat(x: str) -> str:
            is_narrow = whole.dtype is dtypes.int32
            return whole.splat(self.f.value(f"trunc i64 {x} to i32") if is_narrow else x)

        result = splat(self.position(index))
        if cursor.access.inner != "same":
            steps = whole.binary("mul", whole.counting(), splat(cursor.inner or "1"))
            result = whole.binary("add", result, steps)
        return elementwise.cast(whole, result, v)

    def store(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            each = self.program[number]
            if each.store is not None:
                cursor, v = self.writer.cursors[each.store], self.vectors(each.dtype)
                pointer = self.writer.address(cursor, self.position(each.store))
                if cursor.inner:
                    v.scatter(pointer, cursor.inner, self.values[number], self.part)
                else:
                    v.store(pointer, self.values[number], self.part)
