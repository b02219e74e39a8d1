"""The instructions that take a plan's variables from their cells, and give them back."""

from __future__ import annotations

import collections
import ctypes
import functools
from typing import NamedTuple

from plait._src.core import dtypes
from plait._src.ops.cells import Cell
from plait._src.passes.residence import Residence
from plait._src.runtime.native import bridge, instructions, variables
from plait._src.runtime.program import Program


class Slot(NamedTuple):
    """The registers that hold a resident variable during a run."""

    block: int
    sizes: list[int | None]
    """`None` where the size is fixed."""
    is_assigned: bool


@functools.cache
def _value_offset() -> int:
    """Where in a cell Python keeps its `value`."""
    probe = Cell(dtypes.float32, None, "probe")
    probe.value = marker = probe.boxed()
    words = (ctypes.c_int64 * (Cell.__basicsize__ // 8)).from_address(id(probe))
    offset = 8 * list(words).index(id(marker))
    probe.value = None
    return offset


class ResidentVariables:
    def __init__(self, program: Program, residence: Residence) -> None:
        self.program, self.assigned = program, residence.assigned
        self.slots: dict[Cell, Slot] = {}
        for cell, rank in residence.resident.items():
            sizes = [None if s is not None else program.register() for s in _declared(cell, rank)]
            self.slots[cell] = Slot(program.register(), sizes, cell in self.assigned)
        # Every plan locks in the same order, so that none can wait for another in a circle.
        locked = sorted(residence.assigned | residence.updated_elsewhere, key=id)
        self._locks = [(program.register(), cell.lock) for cell in locked]
        # Made on first use, because the plan's inputs take the first places.
        self._places: dict[Cell, int] = collections.defaultdict(program.place)
        self.is_needed = bool(self.slots or locked)

    def _operands(self, cell: Cell) -> tuple[int, int, list[int]]:
        """The address of the cell's value, its dtype, and the registers of its sizes."""
        program, sizes = self.program, self.slots[cell].sizes
        pairs = zip(sizes, _declared(cell, len(sizes)), strict=True)
        shape = [program.size(fixed or 0) if size is None else size for size, fixed in pairs]
        dtype = program.keep(dtypes.numpy_dtype(cell.dtype))
        return program.keep(cell) + _value_offset(), dtype, shape

    def write_taking(self) -> None:
        # A read may wait for another plan, so it must come before this one locks anything.
        for cell in self.slots:
            if cell not in self.assigned:
                self._take(cell, self.program.keep(cell.peek))
        for flag, lock in self._locks:
            self.program.emit(variables.set_lock, flag, 1, self.program.keep(lock.acquire))
        for cell in self.slots:
            if cell in self.assigned:
                self._take(cell, 0)
        self.program.emit(instructions.stop)

    def _take(self, cell: Cell, peek: int) -> None:
        program, slot = self.program, self.slots[cell]
        address, dtype, shape = self._operands(cell)
        shape = [len(shape), *(-size if size in slot.sizes else size for size in shape)]
        program.emit(
            variables.take_variable, slot.block, self._places[cell], dtype, address, peek, *shape
        )

    def write_giving_back(self) -> None:
        program = self.program
        program.emit(bridge.await_gil)
        for cell, slot in self.slots.items():
            if cell in self.assigned:
                address, dtype, shape = self._operands(cell)
                operands = address, dtype, cell.dtype.size, self._places[cell], len(shape), *shape
                program.emit(variables.give_variable, slot.block, *operands)
        for slot in self.slots.values():
            program.emit(instructions.drop_block, slot.block)
        for flag, lock in self._locks:
            program.emit(variables.set_lock, flag, 0, program.keep(lock.release))
        program.emit(instructions.stop)


def _declared(cell: Cell, rank: int) -> tuple[int | None, ...]:
    return cell.declared or (None,) * rank
