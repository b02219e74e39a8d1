"""Vector IR for checking indices, and for combining rows into a table.

Each row of the table belongs to one thread, which meets its updates in order.
"""

from __future__ import annotations

from typing import NamedTuple

from plait._src.compiler import elementwise
from plait._src.compiler.assembly import KERNEL_PARAMETERS, Arguments, Function, Module, Operand
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Vectors, each_piece, load_index, memory_type
from plait._src.core import dtypes
from plait._src.core.dtypes import DType

_BATCH = 1024
_ROWS_AHEAD = 16
_MOST_BYTES_AHEAD = 256


def write_index_check(dtype: DType, in_order: bool, target: Target) -> str:
    """Arguments: indices, their offset, the lowest allowed, their limit, failure, wrong index."""
    module = Module()
    f = module.function("kernel", KERNEL_PARAMETERS)
    arguments = Arguments(f)
    indices = f.advance(arguments.data(), arguments.integer(), memory_type(dtype))
    lowest, limit = arguments.integer(), arguments.integer()
    failure, wrong = arguments.register(), arguments.register()
    element = memory_type(dtype)
    bounds = [lowest, f.smaller(f.add(limit, -1), dtype.max)]
    if element != "i64":
        bounds = [f.value(f"trunc i64 {bound} to {element}") for bound in bounds]

    def is_wrong(v: Vectors, position: str, back: Operand) -> str:
        x, flags = v.load(f.advance(indices, position, element)), v.of(dtypes.bool)
        low, high = map(v.splat, bounds)
        found = flags.binary("or", v.binary("icmp slt", x, low), v.binary("icmp sgt", x, high))
        if in_order:
            before = v.load(f.advance(indices, f.integer("sub", position, back), element))
            found = flags.binary("or", found, v.binary("icmp slt", x, before))
        return flags.any(found)

    one = Vectors(f, dtype, 1)
    has_failed = f.variable("i1", is_wrong(one, "%row", f.smaller("%row", 1)))
    for v, position in each_piece(f, dtype, 2 * target.vector_bytes, f.add("%row", 1), "%row_end"):
        f.set(has_failed, f.value(f"or i1 {f.get(has_failed)}, {is_wrong(v, position, 1)}"))
    # Every tile that fails reports the same index.
    with (
        f.when(f.get(has_failed)),
        f.loop(0, "%row_end") as position,
        f.when(is_wrong(one, position, f.smaller(position, 1))),
    ):
        index = load_index(f, indices, position, dtype)
        f.do(f"store i64 1, ptr {failure}\nstore i64 {index}, ptr {wrong}")
        f.leave()
    return module.text()


class ScatterForm(NamedTuple):
    dtype: DType
    index_dtype: DType
    kind: str
    in_order: bool
    is_scalar: bool
    """Each row has one element."""
    source_dtype: DType | None
    """If the updates are picked from a table: the type of those indices."""
    is_weighted: bool


def write_scatter(form: ScatterForm, target: Target) -> str:
    """Arguments: table, indices, updates, sources and weights if any, table rows, count, width,
    the number of rows in the grid, the offset and stride of the updates, and the offset of the
    indices, which have been checked."""
    module = Module()
    writer = _ScatterWriter(module.function("kernel", KERNEL_PARAMETERS), form, target)
    if form.in_order:
        writer.runs()
    elif form.is_scalar:
        for is_one_part in writer.f.either(writer.f.compare("eq", writer.parts, 1)):
            (writer.elements if is_one_part else writer.rows)()
    else:
        writer.rows()
    return module.text()


class _ScatterWriter:
    def __init__(self, f: Function, form: ScatterForm, target: Target) -> None:
        self.f, self.form, self.target, self.element = f, form, target, memory_type(form.dtype)
        arguments = Arguments(f)
        self.table, self.indices, self.updates = (arguments.data() for _ in range(3))
        self.sources = arguments.data() if form.source_dtype else ""
        self.weights = arguments.data() if form.is_weighted else ""
        self.limit, self.count, width, self.parts = (arguments.integer() for _ in range(4))
        self.updates = f.advance(self.updates, arguments.integer(), self.element)
        self.stride = arguments.integer()
        self.indices = f.advance(self.indices, arguments.integer(), memory_type(form.index_dtype))
        self.width: Operand = 1 if form.is_scalar else width

    def share_of(self, total: str) -> list[str]:
        """The start and the end of this tile's part of `total`."""
        f = self.f
        return [f.integer("udiv", f.multiply(total, x), self.parts) for x in ("%row", "%row_end")]

    def index(self, position: Operand) -> str:
        return load_index(self.f, self.indices, position, self.form.index_dtype)

    def row(self, index: str) -> str:
        return self.f.advance(self.table, self.f.multiply(index, self.width), self.element)

    def update(self, position: str) -> str:
        if self.form.source_dtype:
            position = load_index(self.f, self.sources, position, self.form.source_dtype)
        return self.f.advance(self.updates, self.f.multiply(position, self.stride), self.element)

    def weight(self, position: str) -> str | None:
        if not self.weights:
            return None
        pointer = self.f.advance(self.weights, position, self.element)
        return Vectors(self.f, self.form.dtype, 1).load(pointer)

    def weighted(self, v: Vectors, pointer: str, weight: str | None) -> str:
        x = v.load(pointer)
        return x if weight is None else elementwise.combine(v, "Mul", x, v.spread(weight))

    def combined(self, v: Vectors, so_far: str, x: str) -> str:
        kind = self.form.kind
        return (
            x
            if kind == "replace"
            else elementwise.combine(v, elementwise.COMBINERS[kind], so_far, x)
        )

    def apply(self, position: str, replaces: bool = False) -> None:
        f, form = self.f, self.form
        row, update = self.row(self.index(position)), self.update(position)
        weight = self.weight(position)
        for v, column in each_piece(f, form.dtype, 2 * self.target.vector_bytes, 0, self.width):
            place = f.advance(row, column, self.element)
            x = self.weighted(v, f.advance(update, column, self.element), weight)
            v.store(place, x if replaces else self.combined(v, v.load(place), x))

    def prefetch(self, position: str) -> None:
        """The processor finds the rest of a long row by itself."""
        f, row, update = self.f, self.row(self.index(position)), self.update(position)
        size = f.smaller(f.multiply(self.width, self.form.dtype.size), _MOST_BYTES_AHEAD)
        with f.loop(0, size, 64) as offset:
            f.fetch_early(f.advance(update, offset))
            if not self.form.in_order:
                f.fetch_early(f.advance(row, offset), to_write=True)

    def elements(self) -> None:
        f, v = self.f, Vectors(self.f, self.form.dtype, 1)
        with f.loop(0, self.count) as position:
            index = self.index(position)
            with f.when(f.compare("sge", index, 0)):
                x = self.weighted(v, self.update(position), self.weight(position))
                v.store(self.row(index), self.combined(v, v.load(self.row(index)), x))

    def rows(self) -> None:
        """A tile owns a range of the table. It lists its updates first, which takes no branch."""
        f, (low, high) = self.f, self.share_of(self.limit)
        span, listed = f.integer("sub", high, low), f.reserve(f"[{_BATCH} x i64]")

        def entry(number: str) -> str:
            return f.value(f"load i64, ptr {f.advance(listed, number, 'i64')}")

        with f.loop(0, self.count, _BATCH) as start:
            found = f.variable("i64", 0)
            with f.loop(start, f.smaller(f.add(start, _BATCH), self.count)) as position:
                is_mine = f.compare("ult", f.integer("sub", self.index(position), low), span)
                f.do(f"store i64 {position}, ptr {f.advance(listed, f.get(found), 'i64')}")
                f.set(found, f.add(f.get(found), f.value(f"zext i1 {is_mine} to i64")))
            count = f.get(found)
            with f.loop(0, count) as number:
                later = entry(f.smaller(f.add(number, _ROWS_AHEAD), f.add(count, -1)))
                self.prefetch(later)
                self.apply(entry(number))

    def run_start(self, position: str) -> str:
        """The first position from this one on at which a run of equal indices starts."""
        f, top, done = self.f, self.f.label(), self.f.label()
        found = f.variable("i64", position)
        f.branch(f.compare("sgt", position, 0), done)
        f.jump(top)
        here = f.get(found)
        f.branch(f.compare("slt", here, self.count), done)
        f.branch(f.compare("eq", self.index(here), self.index(f.add(here, -1))), done)
        f.set(found, f.add(here, 1))
        f.jump(top, done)
        return f.get(found)

    def runs(self) -> None:
        """A tile owns the runs that start in its part of the indices."""
        f, v = self.f, Vectors(self.f, self.form.dtype, 1)
        start, stop = map(self.run_start, self.share_of(self.count))
        previous, total = f.variable("i64", -1), f.variable(v.type, v.constant(0))
        with f.loop(start, stop) as position:
            index = self.index(position)
            if self.form.is_scalar:
                x = self.weighted(v, self.update(position), self.weight(position))
                whole = v.of(dtypes.int64)
                goes_on = whole.binary("icmp eq", whole.splat(index), whole.splat(f.get(previous)))
                f.set(total, v.select(goes_on, self.combined(v, f.get(total), x), x))
                v.store(self.row(index), f.get(total))
            else:
                if self.sources:
                    later = f.smaller(f.add(position, _ROWS_AHEAD), f.add(stop, -1))
                    self.prefetch(later)
                for is_first in f.either(f.compare("ne", index, f.get(previous))):
                    self.apply(position, is_first)
            f.set(previous, index)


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
