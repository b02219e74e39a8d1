"""The kernel that transposes a block of a strided input, so that a nest reads whole vectors."""

from __future__ import annotations

from plait._src.compiler.assembly import Module
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes

STAGING_MARGIN = 48
"""A staged row takes at most this many elements more than it holds."""

_PARAMETERS = ("target", "pitch", "source", "row_step", "column_step", "rows", "columns")
"""Steps and the pitch count elements."""


def write_staging(element_bytes: int, target: Target) -> str:
    module = Module()
    f = module.function("kernel", _PARAMETERS)
    dtype = dtypes.float32 if element_bytes == 4 else dtypes.float64
    v, one = Vectors(f, dtype, min(target.vector_bytes, 32) // element_bytes), Vectors(f, dtype, 1)
    side, source, last = 16 // element_bytes, f.pointer("%source"), f.add("%columns", -1)

    def column_at(column: str) -> str:
        return f.advance(source, f.multiply(column, "%column_step"), v.element)

    def place(row: str, column: str) -> str:
        return f.advance(f.pointer("%target"), f.add(f.multiply(row, "%pitch"), column), v.element)

    is_contiguous, is_tall = f.compare("eq", "%row_step", 1), f.compare("sge", "%rows", side)
    for has_blocks in f.either(f.value(f"and i1 {is_contiguous}, {is_tall}")):
        if not has_blocks:
            with f.loop(0, "%rows") as row, f.loop(0, "%columns") as column:
                found = f.advance(column_at(column), f.multiply(row, "%row_step"), v.element)
                one.store(place(row, column), one.load(found))
            continue
        with f.loop(0, "%columns", v.lanes) as column:
            # Columns past the last repeat it, and the last block of rows overlaps the one before.
            starts = [column_at(f.smaller(f.add(column, k), last)) for k in range(v.lanes)]
            with f.loop(0, "%rows", side) as block:
                row = f.smaller(block, f.add("%rows", -side))
                sources = [f.advance(start, row, v.element) for start in starts]
                for extra, x in enumerate(v.transposed(sources)):
                    v.store(place(f.add(row, extra), column), x)
    return module.text()
