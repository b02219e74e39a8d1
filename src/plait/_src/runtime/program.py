"""A plan's program while it is written: registers, instructions, and the arithmetic of sizes."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from plait._src.compiler.engine import Code
from plait._src.compiler.linking import code_of
from plait._src.compiler.views import Buffer, View
from plait._src.core import dtypes, errors
from plait._src.core.facts import Array
from plait._src.core.node import Node
from plait._src.runtime.driver import driver
from plait._src.runtime.native import instructions, memory, registers
from plait._src.shapes.sizes import (
    Atom,
    Size,
    Symbol,
    as_atom,
    functions_in,
    substitute,
    symbols_of,
    unbundled,
)

_FUNCTIONS = {
    "floordiv": instructions.divide_sizes,
    "min": instructions.smaller_size,
    "max": instructions.larger_size,
    "broadcast": instructions.broadcast_sizes,
}
_IMMORTAL = 1 << 60


class Snapshot(NamedTuple):
    """The registers at the moment when a run failed."""

    words: list[int]
    symbols: dict[Symbol, int]

    def value_of(self, size: Size) -> Size:
        symbols = unbundled(symbols_of(size), {})
        return substitute(size, {each: self.words[self.symbols[each]] for each in symbols})


class Site(NamedTuple):
    """What to say if an instruction refuses to go on."""

    node: Node
    explain: Callable[[Snapshot], str] | None = None
    kind: type[errors.OpError] = errors.InvalidArgumentError


class Program:
    def __init__(self) -> None:
        self.driver = driver()
        self.words: list[int | Code] = []
        self.initial: list[int | Code] = [0] * registers.RESERVED
        self.symbols: dict[Symbol, int] = {}
        self.blocks: dict[Buffer, int] = {}
        self.temporaries: list[int] = []
        """The registers that may hold a block when a run fails."""
        self.place_count = 0
        """The length of the Python list through which arrays pass."""
        self.kept: list[object] = []
        """Whatever the program holds the address of."""
        self._literals: dict[int | Code, int] = {}
        self._computed: dict[object, int] = {}
        self._site_starts: list[int] = []
        self._sites: list[Site] = []

    def register(self, value: int | Code = 0) -> int:
        self.initial.append(value)
        return len(self.initial) - 1

    def temporary(self) -> int:
        self.temporaries.append(self.register())
        return self.temporaries[-1]

    def place(self) -> int:
        self.place_count += 1
        return self.place_count - 1

    def keep(self, item: object) -> int:
        """The address of a Python object, which lives as long as the program."""
        self.kept.append(item)
        return id(item)

    def table(self, words: Sequence[int | Code]) -> int:
        array = np.array(words, np.int64)
        self.keep((array, {word for word in words if type(word) is Code}))
        return array.ctypes.data

    def emit(self, function: Callable[..., Any], *operands: int | Code) -> int:
        """Append an instruction, and return its place."""
        start = len(self.words)
        self.words += (code_of(function), *operands)
        return start

    def land(self, jump: int) -> None:
        """Make the jump at this place lead to the next instruction."""
        self.words[jump + 1] = 8 * (len(self.words) - jump)

    def blame(self, site: Site) -> None:
        """Say where the instructions that follow come from."""
        self._site_starts.append(len(self.words))
        self._sites.append(site)

    def site_of(self, place: int) -> Site:
        return self._sites[bisect.bisect_right(self._site_starts, place) - 1]

    def require_a_zero(self, values: Sequence[int], site: Site) -> None:
        self.blame(site)
        self.emit(instructions.require_a_zero, len(values), *values)
        self.blame(Site(site.node))

    def block(self, buffer: Buffer) -> int:
        if buffer not in self.blocks:
            if buffer.constant is None:
                self.blocks[buffer] = self.temporary()
            else:
                self.blocks[buffer] = self.constant_block(buffer.constant, buffer.kind == "dense")
        return self.blocks[buffer]

    def constant_block(self, array: Array, is_dense: bool = True) -> int:
        if is_dense:
            array = np.require(array, requirements=["C", "A", "E"])
        header = [0] * (memory.HEADER_BYTES // 8)
        header[memory.COUNT], header[memory.KIND] = _IMMORTAL, memory.SHARED_ARRAY
        header[memory.DATA], header[memory.OWNER] = array.ctypes.data, self.keep(array)
        return self.register(self.table(header))

    def dtype(self, buffer: Buffer) -> int:
        return self.keep(dtypes.numpy_dtype(buffer.dtype))

    def bytes_of(self, buffer: Buffer) -> int:
        return self.size(buffer.count * buffer.dtype.size)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """For code that may not run: sizes that it computes are forgotten afterwards."""
        known = len(self._computed)
        yield
        while len(self._computed) > known:
            self._computed.popitem()

    def size(self, size: Size | Code) -> int:
        """A register that holds `size`, which is computed here unless it has been already."""
        if isinstance(size, (int, Code)):
            if size not in self._literals:
                word = max(min(size, 2**63 - 1), -(2**63)) if isinstance(size, int) else size
                self._literals[size] = self.register(word)
            return self._literals[size]
        if size not in self._computed:
            for function in functions_in(size, self._computed):
                sides = [self.size(function.left), self.size(function.right)]
                is_sealed = function.kind == "sealed"
                result = sides[0] if is_sealed else self._fold(_FUNCTIONS[function.kind], sides)
                self._computed[function] = result
            terms = []
            for monomial, coefficient in size.terms.items():
                factors = [self._atom(atom) for atom in monomial]
                if coefficient != 1 or not factors:
                    factors.append(self.size(coefficient))
                terms.append(self._fold(instructions.multiply_sizes, factors))
            self._computed[size] = self._fold(instructions.add_sizes, terms)
        return self._computed[size]

    def _atom(self, atom: Atom) -> int:
        return self.symbols[atom] if isinstance(atom, Symbol) else self._computed[atom]

    def _fold(self, function: Callable[..., Any], operands: list[int]) -> int:
        result = operands[0]
        for operand in operands[1:]:
            key = (function, result, operand)
            if key not in self._computed:
                self._computed[key] = self.register()
                self.emit(function, self._computed[key], result, operand)
            result = self._computed[key]
        return result

    def define(self, size: Size) -> int | None:
        """If `size` is a symbol that has no value yet, the register that is to receive it."""
        atom = as_atom(size)
        if not isinstance(atom, Symbol) or atom in self.symbols:
            return None
        return self.symbols.setdefault(atom, self.register())

    def shape(self, shape: Sequence[Size]) -> list[int]:
        """A shape as operands of an instruction, which fills in the sizes that are new."""
        operands = [len(shape)]
        for size in shape:
            fresh = self.define(size)
            operands.append(self.size(size) if fresh is None else -fresh)
        return operands

    def element(self, view: View, position: int, result: int) -> None:
        size = view.buffer.dtype.size
        self.emit(instructions.load_element, result, self.block(view.buffer), position, size)
