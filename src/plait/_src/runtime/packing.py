"""Packing a product's weights ahead of it: for good, for a loop, or while a variable is steady."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.compiler import kernels
from plait._src.compiler.linking import code_of
from plait._src.compiler.packing_code import pack_constant
from plait._src.compiler.product_code import Blocking
from plait._src.compiler.views import View
from plait._src.compiler.winograd_code import spread_constant
from plait._src.core.facts import Array
from plait._src.ops.cells import Cell
from plait._src.runtime.launches import Launcher
from plait._src.runtime.native import instructions, products
from plait._src.runtime.steady_weights import SteadyWeights
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, ceiling_divide, product

KeptPanels = dict[object, tuple[int, int]]
"""By view of one buffer or variable, and width: registers that hold it packed, and the block that
it was packed from, until a loop ends."""

_MOST_KEPT_BYTES = 64 << 20
_SMALLEST_STEADY = 32 << 10


class Packer:
    """Each method gives a register, or `None` if the product should pack as it goes."""

    def __init__(self, launcher: Launcher) -> None:
        self.launcher, self.program = launcher, launcher.program
        self.steady = SteadyWeights(self.program)
        self._constants: dict[tuple[View, int], int] = {}

    def panels(
        self, matrix: View, blocking: Blocking, kept: KeptPanels | None, ready: int | None
    ) -> int | None:
        """For the block of a matrix that is constant, or `kept` from turn to turn of a loop.

        In a run where `ready` holds an address, the block is not packed, and must not be read.
        """
        constant, key = matrix.buffer.constant, (matrix, blocking.width)
        if not _is_fixed(matrix):
            return None
        if constant is None:
            if kept is None or not proofs.at_most(_bytes_of(matrix), _MOST_KEPT_BYTES):
                return None
            return self._on_first_use(matrix, blocking, kept, ready)
        if key not in self._constants:
            panels = pack_constant(_as_array(constant, *matrix[1:]), blocking.width)
            self._constants[key] = self.program.constant_block(panels)
        return self._constants[key]

    def steady_panels(self, matrix: View, width: int, cell: Cell | None) -> int | None:
        """For the address of a variable's panels, which is 0 in runs that have none."""
        return self._while_steady(matrix, cell, pack_constant, width)

    def planes(self, filter: View, width: int, cell: Cell | None) -> int | None:
        """For the address of a constant's or a steady variable's planes, for Winograd's method."""
        constant = filter.buffer.constant
        if constant is None or not _is_fixed(filter):
            return self._while_steady(filter, cell, spread_constant, width)
        if (filter, width) not in self._constants:
            planes = spread_constant(_as_array(constant, *filter[1:]), width)
            self.program.keep(planes)
            self._constants[filter, width] = self.program.size(planes.ctypes.data)
        return self._constants[filter, width]

    def _while_steady(
        self, view: View, cell: Cell | None, pack: Callable[[Array, int], Array], width: int
    ) -> int | None:
        if cell is None or not _is_fixed(view) or proofs.at_most(_bytes_of(view), _SMALLEST_STEADY):
            return None
        # A view that repeats elements could be far larger than its variable.
        if not proofs.at_most(product(view.shape), view.buffer.count):
            return None
        block, layout = self.program.block(view.buffer), view[1:]
        form = layout, pack, width
        return self.steady.address(cell, block, form, lambda x: pack(_as_array(x, *layout), width))

    def _on_first_use(
        self, matrix: View, blocking: Blocking, kept: KeptPanels, ready: int | None
    ) -> int:
        program, dtype, (depth, columns) = self.program, matrix.buffer.dtype, matrix.shape
        key, size = (matrix[1:], blocking.width, ready is None), dtype.size
        if key not in kept:
            kept[key] = program.temporary(), program.temporary()
        (register, source), block = kept[key], program.block(matrix.buffer)
        # While a loop pauses, another thread may assign the variable. It returns in a new block.
        skips = [program.emit(instructions.jump_if_equal, 0, source, block)]
        program.emit(instructions.drop_block, register)
        program.emit(instructions.drop_block, source)
        program.emit(instructions.share_block, source, block)
        if ready is not None:
            is_missing = program.emit(instructions.jump_if_zero, 0, ready)
            program.emit(instructions.share_block, register, block)
            skips.append(program.emit(instructions.jump, 0))
            program.land(is_missing)
        panels, panel_length = ceiling_divide(columns, blocking.width), depth * blocking.width
        program.emit(instructions.new_block, register, program.size(panels * panel_length * size))
        numbers = [step * size for step in (matrix.offset, *matrix.strides)]
        kernel = kernels.pack_kernel(dtype, blocking, layout_of(matrix), self.launcher.target)
        words = [*numbers, depth, size, kernel, blocking.width, columns]
        call = code_of(products.pack_whole), [register, block, *map(program.size, words)]
        self.launcher.launch((panels, 1, 8 * panel_length), call)
        for skip in skips:
            program.land(skip)
        return register


def layout_of(matrix: View) -> str:
    depth_step, column_step = matrix.strides
    return "rows" if column_step == 1 else "columns" if depth_step == 1 else "neither"


def _is_fixed(view: View) -> bool:
    return all(type(x) is int for x in (*view.shape, *view.strides, view.offset))


def _bytes_of(view: View) -> Size:
    return product(view.shape) * view.buffer.dtype.size


def _as_array(whole: Array, shape: Any, strides: Any, offset: Any) -> Array:
    flat = np.ascontiguousarray(whole).reshape(-1)
    steps = [stride * flat.itemsize for stride in strides]
    return np.lib.stride_tricks.as_strided(flat[offset:], shape, steps)
