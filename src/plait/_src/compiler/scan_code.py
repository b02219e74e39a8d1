"""Vector IR for running sums and products. Elements combine strictly in order, as in NumPy."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.compiler import elementwise, transcendental
from plait._src.compiler.assembly import KERNEL_PARAMETERS, Arguments, Module, Operand
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Vectors, each_piece, memory_type
from plait._src.core.dtypes import DType
from plait._src.ops.primitives import identity_of

_ROWS_TOGETHER = 4
"""Each step along a row waits for the last, so several rows take turns."""


def _combine(v: Vectors, kind: str, left: str, right: str) -> str:
    if kind != "logsumexp":
        return elementwise.combine(v, elementwise.COMBINERS[kind], left, right)
    # Equal infinities have no difference.
    gap = v.intrinsic("fabs", v.binary("fsub", left, right))
    gap = v.select(v.binary("fcmp oeq", left, right), 0, gap)
    rest = transcendental.log1p(v, transcendental.exp(v, v.binary("fsub", 0, gap)))
    return v.binary("fadd", elementwise.combine(v, "Maximum", left, right), rest)


def write_scan(dtype: DType, kind: str, has_columns: bool, target: Target) -> str:
    """Arguments: result, source, length, width, first, step, whether it is exclusive.

    A row of the grid is `length` lines of `width` elements. The scan starts at element `first` of
    it, and moves by `step`. The length is not 0. An inclusive scan may overwrite its source.
    """
    module = Module()
    f = module.function("kernel", KERNEL_PARAMETERS)
    arguments = Arguments(f)
    result, source = arguments.data(), arguments.data()
    length, width, first, step, is_exclusive = (arguments.integer() for _ in range(5))
    element, identity = (
        memory_type(dtype),
        identity_of("max" if kind == "logsumexp" else kind, dtype),
    )
    # An exclusive scan is an inclusive one that is shorter by a line, and lands a line further on.
    shifted = f.advance(result, f.multiply(step, is_exclusive), element)
    lines = f.integer("sub", length, is_exclusive)

    def start_of(row: Operand) -> str:
        return f.add(f.multiply(row, f.multiply(length, width)), first)

    def at(pointer: str, start: str, offset: Operand) -> str:
        return f.advance(f.advance(pointer, start, element), offset, element)

    def along_rows(starts: Sequence[str]) -> None:
        v = Vectors(f, dtype, 1)
        totals = [f.variable(v.type, v.load(at(source, start, 0))) for start in starts]
        for start, total in zip(starts, totals, strict=True):
            v.store(at(shifted, start, 0), f.get(total))
        sides = [(at(source, start, 0), at(shifted, start, 0)) for start in starts]
        with f.loop(1, lines) as line:
            offset = f.multiply(line, step)
            loaded = [v.load(f.advance(origin, offset, element)) for origin, _ in sides]
            for (_, place), total, x in zip(sides, totals, loaded, strict=True):
                f.set(total, _combine(v, kind, f.get(total), x))
                v.store(f.advance(place, offset, element), f.get(total))

    def down_columns(start: str) -> None:
        for v, column in each_piece(f, dtype, target.vector_bytes, "%column", "%column_end"):
            v.store(at(shifted, start, column), v.load(at(source, start, column)))
        with f.loop(1, lines) as line:
            here = f.add(start, f.multiply(line, step))
            above = f.integer("sub", here, step)
            for v, column in each_piece(f, dtype, target.vector_bytes, "%column", "%column_end"):
                sides = v.load(at(shifted, above, column)), v.load(at(source, here, column))
                v.store(at(shifted, here, column), _combine(v, kind, *sides))

    with f.when(f.compare("ne", is_exclusive, 0)), f.loop("%row", "%row_end") as row:
        v = Vectors(f, dtype, 1)
        with f.loop("%column", "%column_end") as column:
            v.store(at(result, start_of(row), column), v.constant(identity))
    with f.when(f.compare("sgt", lines, 0)):
        rest = "%row"
        if not has_columns:
            left_over = f.integer("urem", f.integer("sub", "%row_end", "%row"), _ROWS_TOGETHER)
            rest = f.integer("sub", "%row_end", left_over)
            with f.loop("%row", rest, _ROWS_TOGETHER) as row:
                along_rows([start_of(f.add(row, further)) for further in range(_ROWS_TOGETHER)])
        with f.loop(rest, "%row_end") as row:
            if has_columns:
                down_columns(start_of(row))
            else:
                along_rows([start_of(row)])
    return module.text()
