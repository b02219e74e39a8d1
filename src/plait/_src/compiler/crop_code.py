"""Vector IR for the tiles of `CropAndResize` and its gradients, rounded as their kernels round."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from plait._src.compiler import crop_fields as field, engine
from plait._src.compiler.assembly import Module, Operand
from plait._src.compiler.elementwise import cast
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Vectors, each_piece, load_index
from plait._src.core import dtypes
from plait._src.core.dtypes import DType


class _Ruler(NamedTuple):
    """How a box's pixels lie along one axis of its image, in floats of one lane."""

    first: str
    step: str
    last: str
    """The image's last pixel."""


class _Place(NamedTuple):
    is_inside: str
    neighbours: list[str]
    weights: list[str]


class _Writer:
    def __init__(self, dtype: DType, is_nearest: bool, target: Target) -> None:
        self.module, self.dtype, self.is_nearest, self.target = Module(), dtype, is_nearest, target
        self.f = f = self.module.function("kernel", ["job", "tile", "scratch"], "i64")
        self.one = Vectors(f, dtypes.float32, 1)
        self.job = [f.word("%job", word) for word in range(field.JOB_WORDS)]
        self.batch, self.height, self.width, self.channels = self.job[:4]
        self.count, self.crop_height, self.crop_width = self.job[4:7]

    def code(self) -> engine.Code:
        return engine.load(self.module.text(), self.target)("kernel")

    def share_of(self, total: str) -> list[str]:
        """The start and the end of this tile's part of `total`."""
        f, tiles = self.f, self.job[field.TILES]
        return [f.integer("udiv", f.multiply(total, f.add("%tile", n)), tiles) for n in (0, 1)]

    def flat(self, outer: Operand, size: Operand, inner: Operand = 0) -> str:
        return self.f.add(self.f.multiply(outer, size), inner)

    def at(self, word: int, position: str, dtype: DType = dtypes.float32) -> str:
        return self.f.pointer(self.flat(position, dtype.size, self.job[word]))

    def as_float(self, number: str) -> str:
        return self.one.splat(self.f.value(f"sitofp i64 {number} to float"))

    def along(self, start: str, end: str, last: str, count: str) -> _Ruler:
        """`count` pixels from one share of `last` to another. A lone one is in the middle."""
        f, one = self.f, self.one
        gaps = self.as_float(f.add(count, -1))
        step = one.binary("fdiv", one.binary("fmul", one.binary("fsub", end, start), last), gaps)
        middle = one.binary("fmul", one.binary("fadd", start, end), 0.5)
        is_lone = one.binary("fcmp oeq", gaps, 0)
        first = one.binary("fmul", one.select(is_lone, middle, start), last)
        return _Ruler(first, one.select(is_lone, 0, step), last)

    def ruler(self, box: str, axis: int) -> _Ruler:
        ends = (self.one.load(self.at(field.BOXES, self.flat(box, 4, axis + n))) for n in (0, 2))
        last = self.as_float(self.f.add(self.job[field.HEIGHT + axis], -1))
        return self.along(next(ends), next(ends), last, self.job[field.CROP_HEIGHT + axis])

    def mark(self, ruler: _Ruler, position: str) -> str:
        one = self.one
        return one.binary(
            "fadd", ruler.first, one.binary("fmul", self.as_float(position), ruler.step)
        )

    def place(self, ruler: _Ruler, position: str) -> _Place:
        f, one, flags, x = self.f, self.one, self.one.of(dtypes.bool), self.mark(ruler, position)
        is_inside = flags.binary(
            "and", one.binary("fcmp oge", x, 0), one.binary("fcmp ole", x, ruler.last)
        )
        x = one.select(is_inside, x, 0)
        if self.is_nearest:
            x = one.intrinsic("floor", one.binary("fadd", x, 0.5))
        ends = [one.intrinsic(name, x) for name in ("floor", "ceil")]
        singles = [f.value(f"extractelement {one.type} {end}, i32 0") for end in ends]
        past = one.binary("fsub", x, ends[0])
        neighbours = [f.value(f"fptosi float {single} to i64") for single in singles]
        return _Place(flags.any(is_inside), neighbours, [one.binary("fsub", 1, past), past])

    def rows(self, box: str, row: str) -> _Place:
        """Counted through the whole batch."""
        owner = load_index(self.f, self.f.pointer(self.job[field.OWNERS]), box, dtypes.int32)
        down = self.place(self.ruler(box, 0), row)
        return down._replace(neighbours=[self.flat(owner, self.height, y) for y in down.neighbours])

    def pixel(self, row: str, column: str) -> str:
        """Where the channels of an image's pixel start."""
        return self.flat(self.flat(row, self.width, column), self.channels)

    def crop_pixel(self, line: str, column: str) -> str:
        return self.flat(self.flat(line, self.crop_width, column), self.channels)

    def each_channel(self) -> Iterator[tuple[Vectors, str]]:
        return each_piece(self.f, dtypes.float32, self.target.vector_bytes, 0, self.channels)

    def read(self, v: Vectors, pixel: str, channel: str) -> str:
        own = v.of(self.dtype)
        x = own.load(self.at(field.IMAGES, self.f.add(pixel, channel), self.dtype))
        return x if self.dtype is dtypes.float32 else cast(own, x, v)

    def each_line(self, start: Operand, stop: str) -> Iterator[tuple[str, _Place, _Ruler]]:
        """For rows of the crops: their number, the images' rows, and the way across."""
        f = self.f
        with f.loop(start, stop) as line:
            box, row = (f.integer(kind, line, self.crop_height) for kind in ("udiv", "urem"))
            yield line, self.rows(box, row), self.ruler(box, 1)


def _towards(v: Vectors, start: str, end: str, share: str) -> str:
    return v.binary("fadd", v.binary("fmul", v.binary("fsub", end, start), v.spread(share)), start)


@engine.remembered
def crop_kernel(dtype: DType, is_nearest: bool, target: Target) -> engine.Code:
    """A tile has some rows of the crops."""
    w = _Writer(dtype, is_nearest, target)
    f, fill = w.f, w.one.load(w.f.pointer(w.f.add("%job", 8 * field.FILL)))
    for line, down, ruler in w.each_line(*w.share_of(f.multiply(w.count, w.crop_height))):
        with f.loop(0, w.crop_width) as column:
            across, result = w.place(ruler, column), w.crop_pixel(line, column)
            pixels = [[w.pixel(y, x) for x in across.neighbours] for y in down.neighbours]
            is_inside = f.value(f"and i1 {down.is_inside}, {across.is_inside}")
            for v, channel in w.each_channel():
                above, below = ([w.read(v, each, channel) for each in pair] for pair in pixels)
                x = above[0]
                if not is_nearest:
                    top, bottom = (_towards(v, a, b, across.weights[1]) for a, b in (above, below))
                    x = _towards(v, top, bottom, down.weights[1])
                x = v.select(v.of(dtypes.bool).splat(is_inside), x, v.spread(fill))
                v.store(w.at(field.CROPS, f.add(result, channel)), x)
    return w.code()


@engine.remembered
def spread_kernel(is_nearest: bool, target: Target) -> engine.Code:
    """A tile owns some rows of the images, and meets the boxes in order."""
    w = _Writer(dtypes.float32, is_nearest, target)
    f = w.f
    start, stop = w.share_of(f.multiply(w.batch, w.height))
    owned = f.integer("sub", stop, start)
    zeroed = ("ptr", w.at(field.IMAGES, w.pixel(start, "0"))), ("i8", 0)
    size = f.multiply(w.pixel(owned, "0"), 4)
    f.call("void", "llvm.memset.p0.i64", *zeroed, ("i64", size), ("i1", 0))
    for line, down, ruler in w.each_line(0, f.multiply(w.count, w.crop_height)):
        for y, weight in zip(down.neighbours, down.weights, strict=True):
            is_owned = f.compare("ult", f.integer("sub", y, start), owned)
            with f.when(is_owned), f.when(down.is_inside), f.loop(0, w.crop_width) as column:
                across, source = w.place(ruler, column), w.crop_pixel(line, column)
                shares = [w.one.binary("fmul", weight, each) for each in across.weights]
                pixels = [w.pixel(y, x) for x in across.neighbours]
                with f.when(across.is_inside):
                    for v, channel in w.each_channel():
                        dy = v.load(w.at(field.CROPS, f.add(source, channel)))
                        for pixel, share in zip(pixels, shares, strict=True):
                            total = w.at(field.IMAGES, f.add(pixel, channel))
                            term = v.binary("fmul", dy, v.spread(share))
                            v.store(total, v.binary("fadd", v.load(total), term))
    return w.code()


@engine.remembered
def pull_kernel(dtype: DType, target: Target) -> engine.Code:
    """The gradient for the boxes, of which a tile has some. It is summed in float64."""
    w = _Writer(dtype, False, target)
    f, one, wide = w.f, w.one, w.one.of(dtypes.float64)
    # How far each pixel of a crop moves with the box's far edge.
    ends = one.constant(0), one.constant(1), one.constant(1)
    levers = [w.along(*ends, count) for count in (w.crop_height, w.crop_width)]
    with f.loop(*w.share_of(w.count)) as box:
        totals = [f.variable(wide.type, wide.constant(0)) for _ in range(4)]
        rulers = [w.ruler(box, axis) for axis in (0, 1)]
        with f.loop(0, w.crop_height) as row:
            down, line = w.rows(box, row), w.flat(box, w.crop_height, row)
            with f.when(down.is_inside), f.loop(0, w.crop_width) as column:
                across = w.place(rulers[1], column)
                with f.when(across.is_inside):
                    pulls = _pulls(w, w.crop_pixel(line, column), down, across)
                    for axis, position in enumerate((row, column)):
                        far = w.mark(levers[axis], position)
                        shares = one.binary("fsub", 1, far), far
                        for total, share in zip(totals[axis::2], shares, strict=True):
                            term = cast(one, one.binary("fmul", pulls[axis], share), wide)
                            f.set(total, wide.binary("fadd", f.get(total), term))
        for edge, total in enumerate(totals):
            x = one.binary("fmul", cast(wide, f.get(total), one), rulers[edge % 2].last)
            one.store(w.at(field.PULLS, w.flat(box, 4, edge)), x)
    return w.code()


def _pulls(w: _Writer, source: str, down: _Place, across: _Place) -> list[str]:
    """The gradient of one pixel of a crop for its place, down and across."""
    f, one = w.f, w.one
    sums = [f.variable(one.type, one.constant(0)) for _ in range(2)]
    pixels = [w.pixel(y, x) for y in down.neighbours for x in across.neighbours]
    for v, channel in w.each_channel():
        dy = v.load(w.at(field.CROPS, f.add(source, channel)))
        a, b, c, d = (w.read(v, pixel, channel) for pixel in pixels)
        slopes = (
            _towards(v, v.binary("fsub", c, a), v.binary("fsub", d, b), across.weights[1]),
            _towards(v, v.binary("fsub", b, a), v.binary("fsub", d, c), down.weights[1]),
        )
        for total, slope in zip(sums, slopes, strict=True):
            f.set(total, one.binary("fadd", f.get(total), _sum(v, v.binary("fmul", dy, slope))))
    return list(map(f.get, sums))


def _sum(v: Vectors, x: str) -> str:
    while (half := v.lanes // 2) > 0:
        halves = [v.shuffle(x, "poison", range(start, start + half)) for start in (0, half)]
        v = Vectors(v.function, v.dtype, half)
        x = v.binary("fadd", *halves)
    return x
