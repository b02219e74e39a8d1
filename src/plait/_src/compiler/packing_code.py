"""Vector IR that copies the operands of a product into the order in which it reads them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from plait._src.compiler.assembly import Function, Module, Operand
from plait._src.compiler.product_code import Blocking, panel_parts
from plait._src.compiler.vectors import Vectors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array

PACK_PARAMETERS = ("packed", "source", "depth_step", "column_step", "depth", "columns")
"""Steps count bytes."""


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """They start on a cache line."""
    count = math.prod(shape)
    spare = np.zeros(count + 64, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + count].reshape(shape)


def pack_constant(matrix: Array, width: int) -> Array:
    """What the packing kernels would make of a whole matrix."""
    depth, columns = matrix.shape
    packed = aligned_zeros((-(-columns // width), depth, width), matrix.dtype)
    full = columns // width
    packed[:full] = matrix[:, : full * width].reshape(depth, full, width).transpose(1, 0, 2)
    packed[full:, :, : columns - full * width] = matrix[:, full * width :]
    return packed


def write_left_pack(dtype: DType, height: int) -> str:
    """A kernel that makes `strips` arrays of [depth, height] from rows that lie side by side."""
    module = Module()
    f = module.function("kernel", ("packed", "source", "offsets", "depth", "strips"))
    v, line = Vectors(f, dtype, height), height * dtype.size
    strip_bytes = f.multiply("%depth", line)
    with f.loop(0, "%depth") as index:
        source = f.pointer(f.add("%source", f.word("%offsets", index)))
        place = f.pointer(f.add("%packed", f.multiply(index, line)))
        with f.loop(0, "%strips") as strip:
            loaded = v.load(f.advance(source, f.multiply(strip, line)))
            v.store(f.advance(place, f.multiply(strip, strip_bytes)), loaded)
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
    full = f.multiply(f.integer("udiv", "%columns", width), width)
    parts = panel_parts(v, blocking, f.integer("sub", "%columns", full))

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
                for extra, row in enumerate(v.transposed(sources)):
                    v.store(place(f.add(index, extra)), row)
        with f.loop(tiled, "%depth") as index:
            offset, target = f.multiply(index, "%depth_step"), place(index)
            one = Vectors(f, v.dtype, 1)
            for k, start in enumerate(starts):
                one.store(f.advance(target, k, v.element), one.load(f.advance(start, offset)))
