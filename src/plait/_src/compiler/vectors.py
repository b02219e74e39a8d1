"""Vector values in IR: their types, constants, loads and stores. A scalar has one lane."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from plait._src.compiler.assembly import Function, Operand
from plait._src.core import dtypes
from plait._src.core.dtypes import DType


def memory_type(dtype: DType) -> str:
    if dtype.is_floating:
        return "float" if dtype is dtypes.float32 else "double"
    return f"i{8 * dtype.size}"


def load_index(f: Function, indices: str, position: Operand, dtype: DType) -> str:
    kind = memory_type(dtype)
    index = f.value(f"load {kind}, ptr {f.advance(indices, position, kind)}")
    return index if kind == "i64" else f.value(f"sext {kind} {index} to i64")


class Part(NamedTuple):
    """The lanes of a last, partly filled vector that are in use."""

    length: Operand
    mask: str
    stores_by_mask: bool
    """Only AVX-512 does that quickly."""


class Vectors:
    """Writes instructions on vectors of one element type and length."""

    def __init__(self, function: Function, dtype: DType, lanes: int) -> None:
        self.function, self.dtype, self.lanes = function, dtype, lanes
        self.element = "i1" if dtype.is_bool else memory_type(dtype)
        self.type = f"<{lanes} x {self.element}>"
        self.mask_type = f"<{lanes} x i1>"
        self._stored = f"<{lanes} x {memory_type(dtype)}>"
        self.suffix = f"v{lanes}{'f' if dtype.is_floating else 'i'}{8 * dtype.size}"

    def of(self, dtype: DType) -> Vectors:
        return Vectors(self.function, dtype, self.lanes)

    def _literal(self, number: Any) -> str:
        if self.dtype.is_floating:
            # IR spells floats of both widths as the bits of a double.
            rounded = float(self.dtype.as_numpy_dtype(number))
            return f"{self.element} 0x{struct.pack('>d', rounded).hex()}"
        return f"{self.element} {int(number)}"

    def constant(self, number: Any) -> str:
        return f"splat ({self._literal(number)})"

    def counting(self) -> str:
        """0, 1, 2 and so on."""
        return "<" + ", ".join(map(self._literal, range(self.lanes))) + ">"

    def _operand(self, x: Any) -> str:
        return x if isinstance(x, str) else self.constant(x)

    def binary(self, operation: str, left: Any, right: Any) -> str:
        left, right = self._operand(left), self._operand(right)
        return self.function.value(f"{operation} {self.type} {left}, {right}")

    def intrinsic(self, name: str, *operands: Any) -> str:
        arguments = [(self.type, self._operand(x)) for x in operands]
        return self.function.call(self.type, f"llvm.{name}.{self.suffix}", *arguments)

    def select(self, mask: str, chosen: Any, other: Any) -> str:
        sides = f"{self.type} {self._operand(chosen)}, {self.type} {self._operand(other)}"
        return self.function.value(f"select {self.mask_type} {mask}, {sides}")

    def convert(self, operation: str, x: str, to: Vectors) -> str:
        return self.function.value(f"{operation} {self.type} {x} to {to.type}")

    def shuffle(self, left: str, right: str, picks: Iterable[int]) -> str:
        listed = [f"i32 {pick}" for pick in picks]
        order = f"<{len(listed)} x i32> <{', '.join(listed)}>"
        return self.function.value(
            f"shufflevector {self.type} {left}, {self.type} {right}, {order}"
        )

    def joined(self, pieces: list[str]) -> str:
        """A power of two of these vectors, end to end."""
        v = self
        while len(pieces) > 1:
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [v.shuffle(a, b, range(2 * v.lanes)) for a, b in pairs]
            v = Vectors(v.function, v.dtype, 2 * v.lanes)
        return pieces[0]

    def spread(self, single: str) -> str:
        """A one-lane vector, in every lane."""
        if self.lanes == 1:
            return single
        return Vectors(self.function, self.dtype, 1).shuffle(single, "poison", [0] * self.lanes)

    def splat(self, scalar: Operand) -> str:
        insert = f"insertelement <1 x {self.element}> poison, {self.element} {scalar}, i32 0"
        return self.spread(self.function.value(insert))

    def any(self, mask: str) -> str:
        bits = self.function.value(f"bitcast {self.mask_type} {mask} to i{self.lanes}")
        return self.function.value(f"icmp ne i{self.lanes} {bits}, 0")

    def first(self, count: Operand, stores_by_mask: bool = False) -> Part:
        """The first `count` lanes. `count` must fit 32 bits."""
        indices = self.of(dtypes.int32)
        limit = indices.splat(self.function.value(f"trunc i64 {count} to i32"))
        return Part(count, indices.binary("icmp slt", indices.counting(), limit), stores_by_mask)

    def _from_memory(self, x: str) -> str:
        if not self.dtype.is_bool:
            return x
        return self.function.value(f"icmp ne {self._stored} {x}, zeroinitializer")

    def _to_memory(self, x: str) -> str:
        return self.convert("zext", x, self.of(dtypes.uint8)) if self.dtype.is_bool else x

    def _masked(self, name: str, result: str, *arguments: tuple[str, Operand]) -> str:
        pointers = "p0" if name in ("load", "store") else f"v{self.lanes}p0"
        return self.function.call(
            result, f"llvm.masked.{name}.{self.suffix}.{pointers}", *arguments
        )

    def load(self, pointer: str, part: Part | None = None) -> str:
        kind, size = self._stored, self.dtype.size
        if part is not None and isinstance(part.length, int):
            few = Vectors(self.function, self.dtype, part.length)
            picks = [min(lane, few.lanes) for lane in range(self.lanes)]
            return few.shuffle(few.load(pointer), "zeroinitializer", picks)
        if part is None:
            x = self.function.value(f"load {kind}, ptr {pointer}, align {size}")
        else:
            rest = ("i32", size), (self.mask_type, part.mask), (kind, "zeroinitializer")
            x = self._masked("load", kind, ("ptr", pointer), *rest)
        return self._from_memory(x)

    def load_one(self, pointer: str) -> str:
        """One element, in every lane."""
        return self.spread(Vectors(self.function, self.dtype, 1).load(pointer))

    def store(self, pointer: str, x: str, part: Part | None = None) -> None:
        if part is not None and isinstance(part.length, int):
            few = Vectors(self.function, self.dtype, part.length)
            few.store(pointer, self.shuffle(x, "poison", range(few.lanes)))
            return
        kind, size, x = self._stored, self.dtype.size, self._to_memory(x)
        if part is None:
            self.function.do(f"store {kind} {x}, ptr {pointer}, align {size}")
        elif part.stores_by_mask:
            rest = ("ptr", pointer), ("i32", size), (self.mask_type, part.mask)
            self._masked("store", "void", (kind, x), *rest)
        else:
            function = self.function
            spilled = function.reserve(kind)
            function.do(f"store {kind} {x}, ptr {spilled}")
            function.copy_few(pointer, spilled, function.multiply(part.length, size))

    def gather(self, pointer: str, stride: str, part: Part | None = None) -> str:
        """Elements `stride` apart. Lanes past the end repeat the last, which is safe to read."""
        function, element = self.function, memory_type(self.dtype)
        last = None if part is None else function.add(part.length, -1)
        lanes = [function.smaller(lane, last) if last else lane for lane in range(self.lanes)]
        distances = [function.multiply(lane, stride) for lane in lanes]
        return self.load_each([function.advance(pointer, each, element) for each in distances])

    def load_each(self, pointers: list[str]) -> str:
        function, element, x = self.function, memory_type(self.dtype), "poison"
        for lane, pointer in enumerate(pointers):
            one = function.value(f"load {element}, ptr {pointer}")
            x = function.value(f"insertelement {self._stored} {x}, {element} {one}, i32 {lane}")
        return self._from_memory(x)

    def scatter(self, pointer: str, stride: str, x: str, part: Part | None = None) -> None:
        function, element = self.function, memory_type(self.dtype)
        spilled = function.reserve(self._stored)
        self.store(spilled, x)
        with function.loop(0, self.lanes if part is None else part.length) as lane:
            one = function.value(f"load {element}, ptr {function.advance(spilled, lane, element)}")
            place = function.advance(pointer, function.multiply(lane, stride), element)
            function.do(f"store {element} {one}, ptr {place}")

    def transposed(self, sources: list[str]) -> list[str]:
        """16 bytes from a source for each lane, as vectors. Shuffles stay within 128 bits."""
        side = 16 // self.dtype.size
        piece, half = Vectors(self.function, self.dtype, side), side // 2
        rows = [piece.joined([piece.load(x) for x in sources[k::side]]) for k in range(side)]
        interleavings = [
            [
                group + start + k + source
                for group in range(0, self.lanes, side)
                for k in range(half)
                for source in (0, self.lanes)
            ]
            for start in (0, half)
        ]
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [self.shuffle(a, b, picks) for a, b in pairs for picks in interleavings]
        return rows


def each_piece(
    f: Function, dtype: DType, widest_bytes: int, start: Operand, stop: Operand
) -> Iterator[tuple[Vectors, str]]:
    """Loop over this to cover a range with whole vectors: the widest, then narrower ones."""
    lanes = widest_bytes // max(dtype.size, 4)
    left_over = f.integer("and", f.integer("sub", stop, start), lanes - 1)
    with f.loop(start, f.integer("sub", stop, left_over), lanes) as column:
        yield Vectors(f, dtype, lanes), column
    with f.when(f.compare("ne", left_over, 0)):
        while lanes := lanes // 2:
            with f.when(f.compare("ne", f.integer("and", left_over, lanes), 0)):
                remaining = f.integer("and", left_over, 2 * lanes - 1)
                yield Vectors(f, dtype, lanes), f.integer("sub", stop, remaining)
