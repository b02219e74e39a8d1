"""Vector IR for combining rows into a table. Threads share the columns, so the order is fixed."""

from __future__ import annotations

from plait._src.compiler import elementwise
from plait._src.compiler.assembly import KERNEL_PARAMETERS, Arguments, Function, Module
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Vectors, memory_type
from plait._src.core.dtypes import DType


def _index(f: Function, indices: str, position: str, dtype: DType) -> str:
    kind = memory_type(dtype)
    index = f.value(f"load {kind}, ptr {f.advance(indices, position, kind)}")
    return index if kind == "i64" else f.value(f"sext {kind} {index} to i64")


def write_scatter(dtype: DType, index_dtype: DType, kind: str, skips: bool, target: Target) -> str:
    """Arguments: table, indices, updates, table rows, count, width, failure, wrong index."""
    module = Module()
    f = module.function("kernel", KERNEL_PARAMETERS)
    arguments = Arguments(f)
    table, indices, updates = (arguments.data() for _ in range(3))
    limit, count, width = (arguments.integer() for _ in range(3))
    failure, wrong = arguments.register(), arguments.register()
    element = memory_type(dtype)

    # Every index is checked first: the table may be a variable, which an error must not change.
    with f.loop(0, count) as position:
        index = _index(f, indices, position, index_dtype)
        with f.when(f.compare("sge" if skips else "uge", index, limit)):
            f.do(f"store i64 1, ptr {failure}\nstore i64 {index}, ptr {wrong}\nret void")
            f.do(f"{f.label()}:")

    lanes = target.vector_bytes // max(dtype.size, 4)
    span = f.integer("sub", "%column_end", "%column")
    last = f.integer("sub", "%column_end", f.integer("and", span, lanes - 1))
    with f.loop(0, count) as position:
        index = _index(f, indices, position, index_dtype)
        with f.when(f.compare("sge", index, 0)):
            row = f.advance(table, f.multiply(index, width), element)
            update = f.advance(updates, f.multiply(position, width), element)
            for start, stop, step in (("%column", last, lanes), (last, "%column_end", 1)):
                v = Vectors(f, dtype, step)
                with f.loop(start, stop, step) as column:
                    place = f.advance(row, column, element)
                    x = v.load(f.advance(update, column, element))
                    if kind != "replace":
                        x = elementwise.combine(v, elementwise.COMBINERS[kind], v.load(place), x)
                    v.store(place, x)
    return module.text()


def write_addition(dtype: DType, target: Target) -> str:
    """`total = left + right` on plain addresses: the items of two lists, or partial sums."""
    module = Module()
    f = module.function("kernel", ("total", "left", "right", "count"))
    lanes = target.vector_bytes // dtype.size
    whole = f.integer("and", "%count", -lanes)
    for start, stop, step in ((0, whole, lanes), (whole, "%count", 1)):
        v = Vectors(f, dtype, step)
        with f.loop(start, stop, step) as index:
            total, left, right = (
                f.advance(f.pointer(name), index, memory_type(dtype))
                for name in ("%total", "%left", "%right")
            )
            v.store(total, elementwise.combine(v, "AddV2", v.load(left), v.load(right)))
    return module.text()
