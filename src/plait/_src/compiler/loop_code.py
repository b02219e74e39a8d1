"""Vector IR for the loops of a nest. `point_code` writes what happens inside them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext

from plait._src.compiler import elementwise
from plait._src.compiler.assembly import KERNEL_PARAMETERS, Arguments, Module, Operand
from plait._src.compiler.blocks import Variable
from plait._src.compiler.loops import STAGED_ROWS, Instruction, Layout, Structure
from plait._src.compiler.point_code import Cursor, Frame, Point
from plait._src.compiler.staging_code import STAGING_MARGIN
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Part, Vectors
from plait._src.core import dtypes
from plait._src.ops.primitives import identity_of
from plait._src.shapes.sizes import Size, product

SCRATCH_ELEMENT_BYTES = 8
MOST_LANES = 32
SWEPT_COLUMNS = 1024


def lanes_for(structure: Structure, target: Target) -> int:
    if structure.columns == "none":
        return 1
    if width := structure.width:
        # From one turn of a loop to the next, LLVM keeps 24 lanes as so many scalars.
        is_carried = structure.serial and not structure.window
        return 24 if 16 < width <= 24 and not is_carried else 1 << max(width - 1, 1).bit_length()
    widest = max(4, *(instruction.dtype.size for instruction in structure.program))
    return (
        min(structure.registers * target.vector_bytes, 32 * max(structure.registers, 2)) // widest
    )


def scratch_bytes(layout: Layout) -> Size:
    """For each thread: the staged blocks, and then the saved values of one row."""
    height, span = layout.staged_block
    elements = len(layout.structure.staged) * height * (span + STAGING_MARGIN)
    if saved := saved_values(layout.structure):
        *serial, columns = layout.row_shape
        elements += len(saved) * product(serial) * (columns + MOST_LANES)
    return elements * SCRATCH_ELEMENT_BYTES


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
    return [] if structure.width else sorted(saved)


def _is_per_element(instruction: Instruction) -> bool:
    return not (instruction.per_row or instruction.reduces or instruction.operation == "Load")


def write_kernel(structure: Structure, target: Target) -> str:
    module = Module()
    _Writer(module, structure, target).write()
    return module.text()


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
        self.cursors = [Cursor(access, arguments) for access in structure.accesses]
        failing = [number for number, each in enumerate(self.program) if each.can_fail]
        self.frame = Frame(
            f,
            structure,
            self.cursors,
            {n: arguments.register() for n in failing},
            lanes * structure.together,
        )
        self.free_scratch = f.pointer("%scratch")
        if structure.staged:
            self.staged_rows, height, self.span = (arguments.integer() for _ in range(3))
            self.stagers = {index: arguments.integer() for index in structure.staged}
            # An odd number of cache lines, so that the rows fall into different sets.
            self.pitch = f.integer("or", f.integer("and", f.add(self.span, 31), -32), 16)
            self.blocks = {i: self.take_scratch([height, self.pitch]) for i in structure.staged}
        for number in saved_values(structure):
            padded = f.add(self.sizes[-1], MOST_LANES)
            self.frame.spans[number] = self.take_scratch([*self.sizes[:-1], padded])
        self.bases: list[str] = []

    def vectors(self, dtype: dtypes.DType, lanes: int) -> Vectors:
        """For so many lanes of each of the rows that go together."""
        return Vectors(self.f, dtype, lanes * self.structure.together)

    def point(self, positions: Sequence[str], column: str, part: Part | None) -> Point:
        return Point(self.frame, self.lanes, positions, column, part)

    def take_scratch(self, shape: Sequence[str]) -> str:
        size: Operand = SCRATCH_ELEMENT_BYTES
        for factor in shape:
            size = self.f.multiply(size, factor)
        start = self.free_scratch
        self.free_scratch = self.f.advance(start, self.f.integer("and", size, -64))
        return start

    def write(self) -> None:
        f, structure = self.f, self.structure
        with ExitStack() as loops:
            outer, corners, start, stop = loops.enter_context(self.runs())
            columns = "%column", "%column_end"
            if structure.staged:
                block = loops.enter_context(f.loop(start, stop))
                corners, stop, columns = loops.enter_context(self.staging(corners, block))
                start = "0"
            index = loops.enter_context(self.rows(start, stop))
            last = [index][: structure.parallel]
            self.bases = self.all_moved(corners, last, structure.parallel - 1)
            sizes = list(self.sizes)
            if self.limit is not None:
                done = f.multiply(outer or index, sizes[0])
                sizes[0] = f.smaller(sizes[0], f.integer("sub", self.limit, done))
            if structure.columns == "reduced":
                self.reduce_along_row(sizes)
            elif structure.sweeps:
                self.sweep(sizes)
            else:
                self.each_vector(*columns, lambda c, p: self.column(sizes, c, p))

    @contextmanager
    def runs(self) -> Iterator[tuple[str | None, list[str], str, str]]:
        """Loop over all but the last axis of this tile's rows, which advance like an odometer.

        Gives the first of their indices, each position, and the range on the last axis.
        """
        f, offsets = self.f, [cursor.offset for cursor in self.cursors]
        if len(self.parallel) < 2:
            yield None, offsets, "%row", "%row_end"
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
            stop = f.smaller(length, f.integer("sub", "%row_end", run))
            yield indices[0], self.all_moved(offsets, indices, 0), f.get(start), stop
            f.set(start, 0)
            carry: Operand = 1
            for axis in reversed(range(len(digits))):
                following = f.add(indices[axis], carry)
                if axis:
                    wraps = f.compare("eq", following, self.parallel[axis])
                    following = f.value(f"select i1 {wraps}, i64 0, i64 {following}")
                    carry = f.value(f"zext i1 {wraps} to i64")
                f.set(digits[axis], following)

    @contextmanager
    def staging(
        self, corners: list[str], block: str
    ) -> Iterator[tuple[list[str], str, tuple[str, str]]]:
        """Loop over the stretches of a block of rows, with the staged cursors turned to copies.

        Gives each position, the number of rows, and the range of columns.
        """
        f, axis = self.f, self.structure.parallel - 1
        first = f.multiply(block, STAGED_ROWS)
        rows = f.smaller(f.integer("sub", self.staged_rows, first), STAGED_ROWS)
        corners = self.all_moved(corners, [first], axis)
        is_kept = self.structure.columns == "kept"
        with f.loop("%column", "%column_end", self.span) if is_kept else nullcontext("0") as start:
            stop = f.smaller(f.add(start, self.span), "%column_end") if is_kept else self.span
            for index, copy in self.blocks.items():
                cursor = self.cursors[index]
                source = cursor.address(f, f.add(corners[index], f.multiply(start, cursor.inner)))
                to, source = (f.value(f"ptrtoint ptr {x} to i64") for x in (copy, source))
                steps = cursor.strides[axis], cursor.inner
                words = to, self.pitch, source, *steps, rows, f.integer("sub", stop, start)
                listed = ", ".join(f"i64 {word}" for word in words)
                f.do(f"call void {f.pointer(self.stagers[index])}({listed})")
                cursor.data, cursor.strides[axis], cursor.inner = copy, self.pitch, ""
                corners[index] = f.integer("sub", 0, start)
            yield corners, rows, (start, stop)

    @contextmanager
    def rows(self, start: str, stop: str) -> Iterator[str]:
        """Loop along the last axis of rows. In a last, short group, the last row is repeated."""
        f, together = self.f, self.structure.together
        if together == 1:
            with f.loop(start, stop) as index:
                yield index
            return
        full = f.integer("and", f.integer("sub", stop, start), -together)
        step = f.call("i64", "llvm.smax.i64", ("i64", full), ("i64", together))
        # This goes round twice: for all the full groups, and for the short one.
        with f.loop(start, stop, step) as begin:
            last = f.integer("sub", f.add(stop, -1), begin)
            rows = [f.smaller(row, last) for row in range(1, together)]
            for cursor in self.cursors:
                if stride := cursor.strides[self.structure.parallel - 1]:
                    cursor.neighbours = [f.multiply(row, stride) for row in rows]
            with f.loop(begin, f.smaller(f.add(begin, step), stop), together) as index:
                yield index

    def all_moved(self, starts: Sequence[str], indices: Sequence[Operand], first: int) -> list[str]:
        pairs = zip(self.cursors, starts, strict=True)
        return [self.moved(cursor, start, indices, first) for cursor, start in pairs]

    def moved(self, cursor: Cursor, position: str, indices: Sequence[Operand], first: int) -> str:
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
        first, tail = Vectors(f, dtypes.int32, self.lanes).first, self.structure.tail
        if width := self.structure.width:
            body("0", None if width == self.lanes else first(width))
            return
        left_over = f.integer("and", f.integer("sub", stop, start), self.lanes - 1)
        last = f.integer("sub", stop, left_over)
        with f.loop(start, last, self.lanes) as column:
            body(column, None)
        if tail is None or tail % self.lanes:
            with f.when(f.compare("ne", left_over, 0)):
                length = left_over if tail is None else tail % self.lanes
                body(last, first(length, self.stores_by_mask))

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
                self.point(positions, column, part).run(numbers, totals)
        else:
            with self.serial_loops(sizes) as positions:
                self.point(positions, column, part).run(numbers, totals)
        self.finish_column(totals, column, part)

    def finish_column(self, totals: dict[int, Variable], column: str, part: Part | None) -> None:
        point = self.point(self.bases, column, part)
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
                    number: Variable(each.type, f.advance(lines[number], index, each.type), True)
                    for number, each in identities.items()
                }

            with f.loop(start, stop, self.lanes) as column:
                for number, total in totals_at(column).items():
                    f.set(total, f.get(identities[number]))
            with self.serial_loops(sizes) as positions:

                def body(column: str, part: Part | None) -> None:
                    point = self.point(positions, column, part)
                    point.run(numbers, totals_at(column))

                self.each_vector(start, stop, body)
            self.each_vector(start, stop, lambda c, p: self.finish_column(totals_at(c), c, p))

    def reduce_along_row(self, sizes: Sequence[str]) -> None:
        once = Point(self.frame, 1, self.bases, "0", None)
        self.frame.row_values = once.values
        # A row that is a single vector stays in registers from one pass to the next.
        kept: dict[int, str] | None = {} if self.structure.width else None
        for stage in range(max(each.stage for each in self.program) + 1):
            once.run(self.numbers(stage, per_row=True), {})
            numbers = self.numbers(stage, per_row=False)
            if numbers:
                totals = self.pass_over_row(sizes, numbers, kept)
                for number, total in totals.items():
                    once.values[number] = self.across_lanes(self.program[number], self.f.get(total))
                once.store(list(totals))

    def pass_over_row(
        self, sizes: Sequence[str], numbers: list[int], kept: dict[int, str] | None
    ) -> dict[int, Variable]:
        f, totals = self.f, self.accumulators(numbers)
        visited = f.variable("i64", 0)
        with self.serial_loops(sizes) as positions:

            def body(column: str, part: Part | None) -> None:
                point = self.point(positions, column, part)
                point.values = {} if kept is None else kept
                point.scratch_position = f.get(visited)
                point.run(numbers, totals)
                f.set(visited, f.add(point.scratch_position, self.lanes))

            self.each_vector(0, sizes[-1], body)
        return totals

    def across_lanes(self, instruction: Instruction, x: str) -> str:
        name, lanes = elementwise.COMBINERS[instruction.operation], self.lanes
        identity = identity_of(instruction.operation, instruction.dtype)
        while lanes > 1:
            v, half = self.vectors(instruction.dtype, lanes), 1 << (lanes - 1).bit_length() - 1
            halves = [
                v.shuffle(
                    x,
                    v.constant(identity),
                    [
                        row + lane if lane < lanes else v.lanes
                        for row in range(0, v.lanes, lanes)
                        for lane in range(start, start + half)
                    ],
                )
                for start in (0, half)
            ]
            x, lanes = elementwise.combine(self.vectors(v.dtype, half), name, *halves), half
        return x
