"""Instructions that launch kernels: loop nests, products, gathers and scatters."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from plait._src.compiler import kernels
from plait._src.compiler.loop_code import MOST_LANES, SCRATCH_ELEMENT_BYTES, saved_values
from plait._src.compiler.loops import Layout
from plait._src.compiler.product_code import LOW_HEIGHT, blocking_for, pack_constant
from plait._src.compiler.steps import Command, Product, Statement
from plait._src.compiler.target import Target
from plait._src.compiler.views import Buffer, View, coalesce
from plait._src.core.facts import Array
from plait._src.runtime.native import gathering, instructions, launching, products
from plait._src.runtime.program import Program, Site
from plait._src.shapes.sizes import Size, minimum, product

_Call = tuple[int, Sequence[int]]
"""A kernel's address, and the registers that hold its arguments."""
KeptPanels = dict[object, tuple[int, int]]
"""By view of one buffer or variable: registers that hold it packed, and the block that it was
packed from, until a loop ends."""

_MOST_KEPT_BYTES = 64 << 20


class Launcher:
    def __init__(self, program: Program, target: Target) -> None:
        self.program, self.target = program, target
        self.kernels: set[int] = set()
        self._packed: dict[View, int] = {}

    def _launch(
        self, grid: Sequence[Size], calls: Sequence[_Call], scratch: Size = 0, height: int = 0
    ) -> None:
        """`grid` is the rows, the columns and the cost of one cell."""
        program = self.program
        pairs = [word for kernel, operands in calls for word in (kernel, program.table(operands))]
        sizes = [program.size(size) for size in (*grid, scratch)]
        program.emit(launching.launch, *sizes, height, len(calls), *pairs)
        self.kernels.update(kernel for kernel, _ in calls)

    def _loop_call(self, layout: Layout) -> tuple[_Call, list[tuple[int, Statement]]]:
        program, operands, reports = self.program, [], []
        for argument in layout.arguments:
            if isinstance(argument, Statement):
                reports.append((program.register(), argument))
                operands.append(reports[-1][0])
            elif isinstance(argument, Buffer):
                operands.append(program.block(argument))
            else:
                operands.append(program.size(argument))
        return (kernels.loop_kernel(layout.structure, self.target), operands), reports

    def nest(self, layout: Layout) -> None:
        call, reports = self._loop_call(layout)
        scratch: Size = len(saved_values(layout.structure))
        if scratch != 0:
            *serial, columns = layout.row_shape
            scratch *= product(serial) * (columns + MOST_LANES) * SCRATCH_ELEMENT_BYTES
        self._launch((layout.rows, layout.columns, layout.cost), [call], scratch)
        for register, statement in reports:
            site = Site(statement.node, lambda _, text=statement.failure: text)  # type: ignore[misc]
            self.program.require_a_zero([register], site)

    def product(self, step: Product, epilogue: Layout | None, kept: KeptPanels | None) -> None:
        """`kept` is given if the right operand is the same in every turn of a loop."""
        program, target = self.program, self.target
        (left, right), result = step.inputs, step.outputs[0]
        dtype, batch_rank = result.buffer.dtype, step.batch_rank
        size, blocking = dtype.size, blocking_for(dtype, target)
        row_rank = len(result.shape) - 1
        depth_axes = range(batch_rank, len(right.shape) - 1)
        depth = product(right.shape[axis] for axis in depth_axes)
        (depth_step,) = coalesce([right], depth_axes)[0].strides or (1,)
        columns, column_step = right.shape[-1], right.strides[-1] if right.shape[-1] != 1 else 1
        batches = coalesce([right], range(batch_rank))[0]
        is_shared = all(stride == 0 for stride in batches.strides)
        matrix = View(right.buffer, (depth, columns), (depth_step, column_step), right.offset)
        layout = "rows" if column_step == 1 else "columns" if depth_step == 1 else "neither"
        packed = None
        if is_shared and all(
            type(x) is int for x in (*matrix.shape, *matrix.strides, right.offset)
        ):
            if right.buffer.constant is not None:
                packed = self._packed_constant(matrix, right.buffer.constant, blocking.width)
            elif kept is not None and math.prod(matrix.shape) * size <= _MOST_KEPT_BYTES:  # type: ignore[arg-type, operator]
                packed = self._packed_on_first_use(matrix, layout, kept)

        def axes(view: View, chosen: range) -> list[int]:
            merged = coalesce([view], chosen)[0]
            pairs = list(zip(merged.shape, merged.strides, strict=True))[::-1] or [(1, 0)]
            listed = [len(pairs), *(x for length, step in pairs for x in (length, step * size))]
            return list(map(program.size, listed))

        def strip(height: int) -> int:
            return kernels.strip_kernel(dtype, blocking._replace(height=height), target)

        fields: dict[int, Size] = {
            products.LEFT_OFFSET: left.offset * size,
            products.RIGHT_OFFSET: 0 if packed else right.offset * size,
            products.BATCH_ROWS: product(result.shape[0 if is_shared else batch_rank : -1]),
            products.DEPTH: depth,
            products.WIDTH: columns,
            products.DEPTH_STEP: depth_step * size,
            products.COLUMN_STEP: column_step * size,
            products.ELEMENT_BYTES: size,
            products.HEIGHT: blocking.height,
            products.PANEL_WIDTH: blocking.width,
            products.HIGH_STRIP: strip(blocking.height),
            products.LOW_STRIP: strip(LOW_HEIGHT),
            products.PACK: 0 if packed else kernels.pack_kernel(dtype, blocking, layout, target),
        }
        registers = {field: program.size(value) for field, value in fields.items()}
        registers[products.LEFT] = program.block(left.buffer)
        registers[products.RIGHT] = packed or program.block(right.buffer)
        registers[products.RESULT] = program.block(result.buffer)
        operands = [registers[field] for field in range(products.AXES)]
        operands += axes(left, range(row_rank, len(left.shape)))
        operands += axes(left, range(row_rank)) + axes(right, range(batch_rank))
        calls: list[_Call] = [(program.driver.address(products.multiply_tile), operands)]
        cost = (depth + 4) * (size // 4)
        if epilogue is not None:
            calls.append(self._loop_call(epilogue)[0])
            cost += epilogue.cost
        grid = product(result.shape[:-1]), columns, cost
        self._launch(grid, calls, products.scratch_bytes(size), blocking.height)

    def _packed_constant(self, matrix: View, constant: Array, width: int) -> int:
        """Constant weights are packed once, here."""
        if matrix not in self._packed:
            self._packed[matrix] = self.program.constant_block(
                pack_constant(_as_array(constant, matrix), width)
            )
        return self._packed[matrix]

    def _packed_on_first_use(self, matrix: View, layout: str, kept: KeptPanels) -> int:
        program, dtype, (depth, columns) = self.program, matrix.buffer.dtype, matrix.shape
        blocking, size = blocking_for(dtype, self.target), dtype.size
        if matrix[1:] not in kept:
            kept[matrix[1:]] = program.temporary(), program.temporary()
        (register, source), block = kept[matrix[1:]], program.block(matrix.buffer)
        # While a loop pauses, another thread may assign the variable. It returns in a new block.
        difference = program.register()
        program.emit(instructions.multiply_sizes, difference, source, program.size(-1))
        program.emit(instructions.add_sizes, difference, difference, block)
        is_there = program.emit(instructions.jump_if_zero, 0, difference)
        program.emit(instructions.drop_block, register)
        program.emit(instructions.drop_block, source)
        program.emit(instructions.share_block, source, block)
        width = -(-columns // blocking.width) * blocking.width
        program.emit(instructions.new_block, register, program.size(depth * width * size))
        numbers = [step * size for step in (matrix.offset, *matrix.strides)]
        numbers += depth, size, kernels.pack_kernel(dtype, blocking, layout, self.target)
        operands = [register, block, *map(program.size, numbers)]
        call = program.driver.address(products.pack_whole), operands
        self._launch((1, columns, 8 * depth), [call])
        program.land(is_there)
        return register

    def _report_index(self, step: Command, limit: Size) -> tuple[int, int, Site]:
        failed, index = self.program.register(), self.program.register()
        site = Site(
            step.node, lambda s: f"The index {s.words[index]} is not in [0, {s.value_of(limit)})."
        )
        return failed, index, site

    def take(self, step: Command) -> None:
        program, (table, indices), result = self.program, step.inputs, step.outputs[0]
        (outer, limit, inner), (count,) = table.shape, indices.shape
        failed, index, site = self._report_index(step, limit)
        sizes = limit, count, inner * table.buffer.dtype.size, indices.buffer.dtype.size
        operands = [program.block(view.buffer) for view in (result, table, indices)]
        operands += [*map(program.size, sizes), failed, index]
        call = program.driver.address(gathering.take_rows), operands
        # An empty result has no cells, so its indices go unchecked, as in TensorFlow.
        self._launch((outer * count, minimum(inner, 1), 60 + 6 * inner), [call])
        program.require_a_zero([failed], site)

    def scatter(self, step: Command) -> None:
        """The result starts as the table."""
        program, (_, indices, updates), result = self.program, step.inputs, step.outputs[0]
        (limit, width), (count,) = result.shape, indices.shape
        failed, index, site = self._report_index(step, limit)
        operands = [program.block(view.buffer) for view in (result, indices, updates)]
        operands += [*map(program.size, (limit, count, width)), failed, index]
        kind, skips = step.node.attributes["kind"], step.node.attributes["skip_negative"]
        dtypes = result.buffer.dtype, indices.buffer.dtype
        kernel = kernels.scatter_kernel(*dtypes, kind, skips, self.target)
        self._launch((1, width, 8 * count), [(kernel, operands)])
        program.require_a_zero([failed], site)


def _as_array(constant: Array, view: View) -> Array:
    flat = np.ascontiguousarray(constant).reshape(-1)
    strides = [stride * flat.itemsize for stride in view.strides]
    return np.lib.stride_tricks.as_strided(flat[view.offset :], view.shape, strides)  # type: ignore[arg-type, misc]
