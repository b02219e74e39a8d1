"""Vector IR for matrix products: the register-blocked inner kernel, and the packing of panels.

The right operand is cut into panels of `width` columns, each stored row after row. The left one
is read where it lies, through a table of row addresses and a table of offsets along the depth.
That is what lets the windows of a convolution serve as a matrix.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from plait._src.compiler.assembly import Function, Module, Operand
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Part, Vectors, memory_type
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array

LOW_HEIGHT = 4
"""With fewer rows than this the kernel waits on its own results, so lower is no quicker."""
_UNROLLING = 4

STRIP_PARAMETERS = (
    "lefts", "offsets", "depth", "right", "right_step", "panel_step",
    "result", "result_step", "rows", "columns", "accumulate",
)  # fmt: skip
PACK_PARAMETERS = ("packed", "source", "depth_step", "column_step", "depth", "columns")
"""Steps and offsets count bytes."""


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


def pack_constant(matrix: Array, width: int) -> Array:
    """What the packing kernels would make of a whole matrix."""
    depth, columns = matrix.shape
    panels = -(-columns // width)
    spare = np.zeros(panels * depth * width + 64, matrix.dtype)
    start = -spare.ctypes.data % 64 // matrix.itemsize
    packed = spare[start : start + panels * depth * width].reshape(panels, depth, width)
    for panel in range(panels):
        part = matrix[:, panel * width : (panel + 1) * width]
        packed[panel, :, : part.shape[1]] = part
    return packed


def _parts(v: Vectors, blocking: Blocking, count: str) -> list[Part]:
    """The lanes of each vector of a panel that has only `count` columns."""
    return [v.first(v.function.add(count, -k * v.lanes)) for k in range(blocking.vectors)]


def write_strip(dtype: DType, blocking: Blocking) -> str:
    """A kernel for up to `blocking.height` rows of the result, across any number of panels."""
    module = Module()
    f = module.function("kernel", STRIP_PARAMETERS)
    v, element = Vectors(f, dtype, blocking.lanes), memory_type(dtype)
    # Rows past the last repeat it, and write the same values to the same place.
    rows = [f.smaller(row, f.add("%rows", -1)) for row in range(blocking.height)]
    lefts = [f.pointer(f.word("%lefts", row)) for row in rows]
    totals = [[f.variable(v.type) for _ in range(blocking.vectors)] for _ in rows]
    panel = f.variable("i64", "%right")

    def transfer(column: str, storing: bool) -> None:
        count = f.integer("sub", "%columns", column)
        corner = f.advance(f.pointer("%result"), column, element)
        for is_full in f.either(f.compare("sge", count, blocking.width)):
            parts = [None] * blocking.vectors if is_full else _parts(v, blocking, count)
            for row, line in zip(rows, totals, strict=True):
                start = f.advance(corner, f.multiply(row, "%result_step"))
                for k, (total, part) in enumerate(zip(line, parts, strict=True)):
                    place = f.advance(start, k * v.lanes, element)
                    if storing:
                        v.store(place, f.get(total), part)
                    else:
                        f.set(total, v.load(place, part))

    with f.loop(0, "%columns", blocking.width) as column:
        for accumulates in f.either(f.compare("ne", "%accumulate", 0)):
            if accumulates:
                transfer(column, storing=False)
            else:
                for total in (total for line in totals for total in line):
                    f.set(total, "zeroinitializer")
        right = f.variable("ptr", f.pointer(f.get(panel)))

        def step(index: Operand) -> None:
            offset, start = f.word("%offsets", index), f.get(right)
            factors = [
                v.load(f.advance(start, k * v.lanes, element)) for k in range(blocking.vectors)
            ]
            for left, line in zip(lefts, totals, strict=True):
                scale = v.load_one(f.advance(left, offset))
                for factor, total in zip(factors, line, strict=True):
                    f.set(total, v.intrinsic("fmuladd", scale, factor, f.get(total)))
            f.set(right, f.advance(start, "%right_step"))

        unrolled = f.integer("and", "%depth", -_UNROLLING)
        with f.loop(0, unrolled, _UNROLLING) as index:
            for extra in range(_UNROLLING):
                step(f.add(index, extra))
        with f.loop(unrolled, "%depth") as index:
            step(index)
        transfer(column, storing=True)
        f.set(panel, f.add(f.get(panel), "%panel_step"))
    return module.text()


def write_pack(dtype: DType, blocking: Blocking, layout: str) -> str:
    """A kernel that packs a matrix whose "rows" or "columns" are contiguous, or "neither"."""
    module = Module()
    f = module.function("kernel", PACK_PARAMETERS)
    v = Vectors(f, dtype, blocking.lanes)
    if layout == "rows":
        _pack_rows(f, v, blocking)
    else:
        _pack_columns(f, v, blocking, transposes=layout == "columns")
    return module.text()


def _packed_place(f: Function, v: Vectors, width: int, column: str, index: Operand) -> str:
    position = f.add(f.multiply(column, "%depth"), f.multiply(index, width))
    return f.advance(f.pointer("%packed"), position, v.element)


def _pack_rows(f: Function, v: Vectors, blocking: Blocking) -> None:
    width = blocking.width
    full = f.integer("and", "%columns", -width)
    parts = _parts(v, blocking, f.integer("sub", "%columns", full))

    def copy(row: str, index: str, column: str, is_full: bool) -> None:
        place = _packed_place(f, v, width, column, index)
        for k, part in enumerate(parts):
            source = f.advance(row, f.add(column, k * v.lanes), v.element)
            loaded = v.load(source, None if is_full else part)
            v.store(f.advance(place, k * v.lanes, v.element), loaded)

    with f.loop(0, "%depth") as index:
        row = f.pointer(f.add("%source", f.multiply(index, "%depth_step")))
        with f.loop(0, full, width) as column:
            copy(row, index, column, is_full=True)
        with f.when(f.compare("ne", full, "%columns")):
            copy(row, index, full, is_full=False)


def _pack_columns(f: Function, v: Vectors, blocking: Blocking, transposes: bool) -> None:
    width, side = blocking.width, 16 // v.dtype.size
    tiled = f.integer("and", "%depth", -side) if transposes else "0"
    with f.loop(0, "%columns", width) as panel, f.loop(0, width, v.lanes) as lane:
        # Columns past the last repeat it. Their results are never stored.
        first, last = f.add(panel, lane), f.add("%columns", -1)
        starts = [
            f.pointer(
                f.add("%source", f.multiply(f.smaller(f.add(first, k), last), "%column_step"))
            )
            for k in range(v.lanes)
        ]

        def place(index: Operand) -> str:
            return f.advance(_packed_place(f, v, width, panel, index), lane, v.element)

        if transposes:
            with f.loop(0, tiled, side) as index:
                sources = [f.advance(start, index, v.element) for start in starts]
                for extra, row in enumerate(_transposed(v, sources, side)):
                    v.store(place(f.add(index, extra)), row)
        with f.loop(tiled, "%depth") as index:
            offset, target = f.multiply(index, "%depth_step"), place(index)
            one = Vectors(f, v.dtype, 1)
            for k, start in enumerate(starts):
                one.store(f.advance(target, k, v.element), one.load(f.advance(start, offset)))


def _transposed(v: Vectors, sources: list[str], side: int) -> list[str]:
    """`side` elements from each source, as `side` vectors. Shuffles stay within 128 bits."""
    rows = []
    for index in range(side):
        piece = Vectors(v.function, v.dtype, side)
        pieces = [piece.load(source) for source in sources[index::side]]
        while len(pieces) > 1:
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [piece.shuffle(a, b, range(2 * piece.lanes)) for a, b in pairs]
            piece = Vectors(v.function, v.dtype, 2 * piece.lanes)
        rows.append(pieces[0])
    half = side // 2
    interleavings = [
        [
            group + start + k + source
            for group in range(0, v.lanes, side)
            for k in range(half)
            for source in (0, v.lanes)
        ]
        for start in (0, half)
    ]
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [v.shuffle(a, b, picks) for a, b in pairs for picks in interleavings]
    return rows
