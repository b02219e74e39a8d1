"""Weights that stay packed from call to call, for as long as their variable keeps its value.

Holding the value is what proves it unchanged, since an array with two holders is never written.
But it costs the next update a copy, so a variable that keeps changing is held ever more rarely.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array
from plait._src.ops.cells import Cell
from plait._src.runtime.native import bridge, instructions, memory
from plait._src.runtime.program import Program

_MOST_BYTES = 64 << 20
"""Of the variables that one plan keeps a second form of."""
_MOST_BYTES_IN_ALL = 128 << 20
_SHORTEST_WAIT = 3
_LONGEST_WAIT = 4096
_CALLS_THAT_REPAY = 32


class _Packed(NamedTuple):
    addresses: Array
    """Of the other two."""
    source: Array
    packed: Array


class _Weight:
    """One form of one variable, which all plans share. Threads that race only miscount calls."""

    def __init__(self, cell: Cell, pack: Callable[[Array], Array]) -> None:
        self._cell, self._pack = cell, pack
        self._kind = cell.declared, dtypes.numpy_dtype(cell.dtype)
        self._held: _Packed | None = None
        self._calls, self._wait = 0, _SHORTEST_WAIT

    def current(self) -> _Packed | None:
        held, value = self._held, self._cell.value
        self._calls += 1
        if held is not None:
            if held.source is value:
                return held
            has_repaid = self._calls > _CALLS_THAT_REPAY
            self._wait = _SHORTEST_WAIT if has_repaid else min(8 * self._wait, _LONGEST_WAIT)
            self._held, self._calls = None, 0
        elif self._calls >= self._wait and value is not None:
            self._calls = 0
            if _bytes_held() >= _MOST_BYTES_IN_ALL:
                self._wait = _LONGEST_WAIT
            elif (value.shape, value.dtype) == self._kind and value.flags.c_contiguous:
                packed = self._pack(value)
                addresses = np.array([value.ctypes.data, packed.ctypes.data], np.int64)
                self._held = _Packed(addresses, value, packed)
        return self._held


_weights: weakref.WeakValueDictionary[Hashable, _Weight] = weakref.WeakValueDictionary()


def _bytes_held() -> int:
    """Unlike a walk over the values, this is safe while other threads make plans."""
    weights = filter(None, (reference() for reference in _weights.valuerefs()))
    return sum(held.packed.nbytes for weight in weights if (held := weight._held))


class SteadyWeights:
    """Those of one plan. A run finds each one's addresses in a place, or `None`."""

    def __init__(self, program: Program) -> None:
        self.program, self._bytes = program, 0
        self._registers: dict[_Weight, int] = {}
        self.places: list[tuple[int, _Weight]] = []

    def address(
        self, cell: Cell, block: int, form: Hashable, pack: Callable[[Array], Array]
    ) -> int | None:
        """A register for the address of what `pack` made of the value in `block`, or else 0."""
        if cell.declared is None or None in cell.declared:
            return None
        weight = _weights.setdefault((id(cell), cell.declared, form), _Weight(cell, pack))
        if weight not in self._registers:
            size = int(np.prod(cell.declared)) * cell.dtype.size  # type: ignore[arg-type]
            if self._bytes + size > _MOST_BYTES:
                return None
            self._registers[weight], self._bytes = self.program.register(), self._bytes + size
        result = self.program.register()
        self.program.emit(instructions.find_packed, result, self._registers[weight], block)
        return result

    def write_taking(self) -> None:
        program, words = self.program, self.program.keep(np.dtype(np.int64))
        for weight, register in self._registers.items():
            self.places.append((place := program.place(), weight))
            program.emit(bridge.take_in, register, place, words, memory.SHARED_ARRAY, -1)

    def write_giving_back(self) -> None:
        for register in self._registers.values():
            self.program.emit(instructions.drop_block, register)

    def offer(self, values: list[Any]) -> None:
        """The list also keeps the arrays for the run, whatever other threads do."""
        for place, weight in self.places:
            if (held := weight.current()) is not None:
                values[place] = held.addresses
                values.append(held)
