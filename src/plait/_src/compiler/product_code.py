"""Vector IR for matrix products: the inner kernels, which keep a block of the result in registers.

The right operand is cut into panels of `width` columns, each stored row after row. The left one
is read where it lies, through a table of row addresses and a table of offsets along the depth.
That is what lets the windows of a convolution serve as a matrix.
"""

from __future__ import annotations

from typing import NamedTuple

from plait._src.compiler.assembly import Function, Module
from plait._src.compiler.blocks import Variable
from plait._src.compiler.epilogue_code import EPILOGUE_PARAMETERS, Epilogue
from plait._src.compiler.loops import Structure
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Part, Vectors
from plait._src.core.dtypes import DType

LOW_HEIGHT = 4
"""With fewer rows than this the kernel waits on its own results, so lower is no quicker."""
UNROLLING = 4
WIDEST_LINE = 256
"""The bytes in a row of a panel, at most."""
_NARROW_PENALTY = 1.25
"""A block of one vector loads once for each multiplication, and so is slower for each column."""
_WIDE_PENALTIES = {(6, 4): 1.0, (8, 3): 1.03, (8, 2): 1.12, (8, 1): 1.5}
"""The same with AVX-512, by height and vectors. Cores with two FMA units wait more for loads."""

_SHARED_PARAMETERS = (
    "lefts", "offsets", "depth", "right", "panel_step", "result", "result_step",
    "rows", "columns", "accumulate",
)  # fmt: skip
"""Steps and offsets count bytes."""
_UNPACKED_PARAMETERS = (*_SHARED_PARAMETERS, "right_step", "packed", "packed_step")
_PACKED_PARAMETERS = (*_SHARED_PARAMETERS, "ahead", "ahead_step", "ahead_panel_step", "ahead_end")
"""While it works on the columns before `ahead_end`, a kernel prefetches what a later one needs."""


class Blocking(NamedTuple):
    """The block of the result that stays in registers."""

    height: int
    vectors: int
    lanes: int

    @property
    def width(self) -> int:
        return self.vectors * self.lanes


def blocking_for(dtype: DType, target: Target) -> Blocking:
    lanes = target.vector_bytes // dtype.size
    if target.vector_registers == 16:
        return Blocking(6 if target.has("fma") else 4, 2, lanes)
    return Blocking(8, 2, lanes) if target.vector_bytes == 64 else Blocking(6, 4, lanes)


def fitted_blockings(dtype: DType, target: Target, columns: int) -> list[Blocking]:
    """The quickest first, counting the columns that each computes past the last."""
    usual = blocking_for(dtype, target)
    if target.vector_bytes == 16:
        return [usual]
    if target.vector_bytes == 32:
        penalties = {usual: 1.0, Blocking(8, 1, usual.lanes): _NARROW_PENALTY}
    elif 2 * columns > usual.lanes:
        penalties = {Blocking(*form, usual.lanes): x for form, x in _WIDE_PENALTIES.items()}
    else:
        return [Blocking(8, 1, usual.lanes // 2)]
    return sorted(penalties, key=lambda x: penalties[x] * -(-columns // x.width) * x.width)


def panel_parts(v: Vectors, blocking: Blocking, count: str) -> list[Part]:
    """The lanes of each vector of a panel that has only `count` columns."""
    return [v.first(v.function.add(count, -k * v.lanes)) for k in range(blocking.vectors)]


def write_strip(dtype: DType, blocking: Blocking, kind: str, epilogue: Structure | None) -> str:
    """A kernel for up to `blocking.height` rows of the result, across any number of panels.

    Of the kind "plain", it reads packed panels. So does "runs", which needs only one offset for
    each `UNROLLING` steps, since the left operand's depth is contiguous over them. "packing" reads
    full panels where they lie, and leaves a packed copy for the strips that follow.

    With an epilogue it takes only whole blocks along the whole depth, and stores no sums.
    """
    module = Module()
    parameters = _UNPACKED_PARAMETERS if kind == "packing" else _PACKED_PARAMETERS
    f = module.function("kernel", (*parameters, *(EPILOGUE_PARAMETERS if epilogue else ())))
    ending = epilogue and Epilogue(f, epilogue, blocking.lanes)
    v, line = Vectors(f, dtype, blocking.lanes), blocking.width * dtype.size
    # Rows past the last repeat it, and write the same values to the same place.
    rows = [f.smaller(row, f.add("%rows", -1)) for row in range(blocking.height)]
    lefts = [f.pointer(f.word("%lefts", row)) for row in rows]
    totals = _Totals(v, blocking)
    panel = f.variable("i64", "%right")
    packed = f.variable("ptr", f.pointer("%packed") if kind == "packing" else None)
    with f.loop(0, "%columns", blocking.width) as column:
        corner = f.advance(f.pointer("%result"), column, v.element)
        starts = [f.advance(corner, f.multiply(row, "%result_step")) for row in rows]
        count = None if kind == "packing" else f.integer("sub", "%columns", column)
        if ending:
            totals.clear()
        else:
            totals.start(starts, count)
        right = f.variable("ptr", f.pointer(f.get(panel)))

        def steps(index: str, length: int, right: Variable = right) -> None:
            for extra in range(length):
                if extra and blocking.height * blocking.vectors >= 16:
                    # No instruction. With 32 registers, LLVM would mix the steps and spill.
                    f.do('fence syncscope("singlethread") seq_cst')
                if kind != "runs" or not extra:
                    offset = f.word("%offsets", f.add(index, extra))
                factors = [v.load(place) for place in totals.places(f.get(right))]
                further = extra if kind == "runs" else 0
                for row, left in enumerate(lefts):
                    scale = v.load_one(f.advance(f.advance(left, offset), further, v.element))
                    totals.add(row, scale, factors)
                if kind == "packing":
                    for place, factor in zip(totals.places(f.get(packed)), factors, strict=True):
                        v.store(place, factor)
                    f.set(packed, f.advance(f.get(packed), "%packed_step"))
                f.set(right, f.advance(f.get(right), "%right_step" if kind == "packing" else line))

        # Around stores, LLVM would order several steps so that the block leaves its registers.
        unrolled = 0 if kind == "packing" else f.integer("and", "%depth", -UNROLLING)
        if kind != "packing":
            ahead, ahead_step = _prefetching(f, column, blocking.width)
            with f.loop(0, unrolled, UNROLLING) as index:
                f.prefetch(f.pointer(f.get(ahead)))
                f.set(ahead, f.add(f.get(ahead), ahead_step))
                steps(index, UNROLLING)
        with f.loop(unrolled, "%depth") as index:
            steps(index, 1)
        if ending:
            ending.run(column, [list(map(f.get, each)) for each in totals.lines])
        else:
            totals.finish(starts, count)
        f.set(panel, f.add(f.get(panel), "%panel_step"))
    return module.text()


def write_row(dtype: DType, blocking: Blocking) -> str:
    """A kernel for one row and full panels, packed or not. It takes several panels at a time."""
    module = Module()
    f = module.function("kernel", _UNPACKED_PARAMETERS)
    v, left = Vectors(f, dtype, blocking.lanes), f.pointer(f.word("%lefts", 0))
    totals = _Totals(v, blocking._replace(height=LOW_HEIGHT))
    panel_count = f.integer("udiv", "%columns", blocking.width)
    with f.loop(0, panel_count, LOW_HEIGHT) as first:
        panels = [f.smaller(f.add(first, k), f.add(panel_count, -1)) for k in range(LOW_HEIGHT)]
        columns = [f.multiply(panel, blocking.width) for panel in panels]
        starts = [f.advance(f.pointer("%result"), column, v.element) for column in columns]
        rights = [f.pointer(f.add("%right", f.multiply(panel, "%panel_step"))) for panel in panels]
        totals.start(starts, None)
        with f.loop(0, "%depth") as index:
            scale = v.load_one(f.advance(left, f.word("%offsets", index)))
            distance = f.multiply(index, "%right_step")
            for number, right in enumerate(rights):
                factors = [v.load(place) for place in totals.places(f.advance(right, distance))]
                totals.add(number, scale, factors)
        totals.finish(starts, None)
    return module.text()


def _prefetching(f: Function, column: str, width: int) -> tuple[Variable, str]:
    """The first address and the step for one panel. Past the end, it stays on a line in cache."""
    is_on = f.compare("slt", column, "%ahead_end")
    start = f.add("%ahead", f.multiply(f.integer("udiv", column, width), "%ahead_panel_step"))
    start = f.value(f"select i1 {is_on}, i64 {start}, i64 %offsets")
    return f.variable("i64", start), f.value(f"select i1 {is_on}, i64 %ahead_step, i64 0")


class _Totals:
    """The block of the result. Its lines lie at `starts`, and have `count` columns, or all."""

    def __init__(self, v: Vectors, blocking: Blocking) -> None:
        self.f, self.v, self.blocking = v.function, v, blocking
        self.lines = [
            [self.f.variable(v.type) for _ in range(blocking.vectors)]
            for _ in range(blocking.height)
        ]

    def places(self, start: str) -> list[str]:
        v = self.v
        return [self.f.advance(start, k * v.lanes, v.element) for k in range(self.blocking.vectors)]

    def add(self, line: int, scale: str, factors: list[str]) -> None:
        for factor, total in zip(factors, self.lines[line], strict=True):
            self.f.set(total, self.v.intrinsic("fmuladd", scale, factor, self.f.get(total)))

    def clear(self) -> None:
        for line in self.lines:
            for total in line:
                self.f.set(total, "zeroinitializer")

    def start(self, starts: list[str], count: str | None) -> None:
        f = self.f
        for accumulates in f.either(f.compare("ne", "%accumulate", 0)):
            if not accumulates:
                self.clear()
            elif count is None:
                self._load(starts, [None] * self.blocking.vectors)
            else:
                for is_full in f.either(f.compare("sge", count, self.blocking.width)):
                    parts = panel_parts(self.v, self.blocking, count)
                    self._load(starts, [None if is_full else part for part in parts])

    def _load(self, starts: list[str], parts: list[Part | None]) -> None:
        for start, line in zip(starts, self.lines, strict=True):
            for place, total, part in zip(self.places(start), line, parts, strict=True):
                self.f.set(total, self.v.load(place, part))

    def finish(self, starts: list[str], count: str | None) -> None:
        if count is None:
            self._store(starts)
            return
        for is_full in self.f.either(self.f.compare("sge", count, self.blocking.width)):
            if is_full:
                self._store(starts)
            else:
                self._store_part(starts[0], count)

    def _store(self, starts: list[str]) -> None:
        for start, line in zip(starts, self.lines, strict=True):
            for place, total in zip(self.places(start), line, strict=True):
                self.v.store(place, self.f.get(total))

    def _store_part(self, corner: str, count: str) -> None:
        """Through the stack, in pieces that halve: masked stores are slow on many processors."""
        f, v, (height, width) = self.f, self.v, (self.blocking.height, self.blocking.width)
        spilled = f.reserve(f"[{height * width} x {v.element}]")
        self._store([f.advance(spilled, row * width, v.element) for row in range(height)])
        for power in range((width - 1).bit_length()):
            piece = Vectors(f, v.dtype, 1 << power)
            column = f.integer("and", count, -2 * piece.lanes)
            is_there = f.compare("ne", f.integer("and", count, piece.lanes), 0)
            with f.when(is_there), f.loop(0, "%rows") as row:
                source = f.advance(spilled, f.add(f.multiply(row, width), column), v.element)
                start = f.advance(corner, f.multiply(row, "%result_step"))
                piece.store(f.advance(start, column, v.element), piece.load(source))
