"""Instructions that launch kernels: loop nests, gathers and scatters."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.compiler import kernels
from plait._src.compiler.loop_code import MOST_LANES, SCRATCH_ELEMENT_BYTES, saved_values
from plait._src.compiler.loops import Layout
from plait._src.compiler.steps import Command, Statement
from plait._src.compiler.target import Target
from plait._src.compiler.views import Buffer
from plait._src.runtime.native import gathering, launching
from plait._src.runtime.program import Program, Site
from plait._src.shapes.sizes import Size, minimum, product

_Call = tuple[int, Sequence[int]]
"""A kernel's address, and the registers that hold its arguments."""


class Launcher:
    def __init__(self, program: Program, target: Target) -> None:
        self.program, self.target = program, target
        self.kernels: set[int] = set()

    def launch(self, grid: Sequence[Size], call: _Call, scratch: Size = 0) -> None:
        """`grid` is the rows, the columns and the cost of one cell."""
        program, (kernel, operands) = self.program, call
        sizes = [program.size(size) for size in (*grid, scratch)]
        program.emit(launching.launch, *sizes, kernel, program.table(operands))
        self.kernels.add(kernel)

    def loop_call(self, layout: Layout) -> tuple[_Call, list[tuple[int, Statement]]]:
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
        call, reports = self.loop_call(layout)
        scratch: Size = len(saved_values(layout.structure))
        if scratch != 0:
            *serial, columns = layout.row_shape
            scratch *= product(serial) * (columns + MOST_LANES) * SCRATCH_ELEMENT_BYTES
        self.launch((layout.rows, layout.columns, layout.cost), call, scratch)
        for register, statement in reports:
            site = Site(statement.node, lambda _, text=statement.failure: text)  # type: ignore[misc]
            self.program.require_a_zero([register], site)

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
        self.launch((outer * count, minimum(inner, 1), 60 + 6 * inner), call)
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
        self.launch((1, width, 8 * count), (kernel, operands))
        program.require_a_zero([failed], site)
