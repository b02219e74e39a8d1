"""Instructions that launch kernels: loop nests, scatters, scans, searches and random numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.compiler import kernels
from plait._src.compiler.engine import Code
from plait._src.compiler.linking import code_of
from plait._src.compiler.loop_code import scratch_bytes
from plait._src.compiler.loops import Layout
from plait._src.compiler.random_code import WORDS_TOGETHER
from plait._src.compiler.scatter_code import ScatterForm
from plait._src.compiler.steps import Command, Statement
from plait._src.compiler.target import Target
from plait._src.compiler.views import Buffer, View
from plait._src.core.dtypes import DType
from plait._src.ops.primitives import wrong_index
from plait._src.runtime.native import instructions, launching, searching
from plait._src.runtime.program import Program, Site
from plait._src.runtime.threads import thread_count
from plait._src.shapes.sizes import Size, minimum

_MOST_CACHED_ROWS = 1 << 20

_Call = tuple[Code, Sequence[int]]
"""A kernel's address, and the registers that hold its arguments."""


def infinity_of(dtype: DType) -> int:
    """The bits of a float's infinity, or 0 for integers."""
    bits = np.array(np.inf, f"f{dtype.size}").view(f"i{dtype.size}").item()
    return bits if dtype.is_floating else 0


class Launcher:
    def __init__(self, program: Program, target: Target) -> None:
        self.program, self.target = program, target
        self.kernels: set[Code] = set()

    def launch(self, grid: Sequence[Size], call: _Call, scratch: Size = 0) -> None:
        """`grid` is the rows, the columns and the cost of one cell."""
        program, (kernel, operands) = self.program, call
        numbers = [size for size in grid if isinstance(size, int) and size > 0]
        work = math.prod(numbers)
        if len(numbers) == 3 and scratch == 0 and work < launching.WORK_PER_THREAD:
            # A plan with no other launches has no need to compile the pool.
            instruction, words = launching.launch_small, [*numbers[:2], work]
        else:
            instruction, words = launching.launch, [*map(program.size, (*grid, scratch))]
        program.emit(instruction, *words, kernel, program.table(operands))
        self.kernels.add(kernel)

    def loop_call(self, layout: Layout) -> tuple[_Call, list[tuple[int, Statement]]]:
        program, operands, reports = self.program, [], []
        for argument in layout.arguments:
            if isinstance(argument, Statement):
                reports.append((program.register(), argument))
                operands.append(reports[-1][0])
            elif isinstance(argument, DType):
                operands.append(program.size(kernels.staging_kernel(argument.size, self.target)))
            elif isinstance(argument, Buffer):
                operands.append(program.block(argument))
            else:
                operands.append(program.size(argument))
        return (kernels.loop_kernel(layout.structure, self.target), operands), reports

    def nest(self, layout: Layout) -> None:
        call, reports = self.loop_call(layout)
        scratch = scratch_bytes(layout)
        self.launch((layout.rows, layout.columns, layout.cost), call, scratch)
        for register, statement in reports:
            site = Site(statement.node, lambda _, text=statement.failure: text)  # type: ignore[misc]
            self.program.require_a_zero([register], site)

    def _operands(self, views: Sequence[View], *sizes: Size) -> list[int]:
        return [
            *(self.program.block(view.buffer) for view in views),
            *map(self.program.size, sizes),
        ]

    def _check(
        self, step: Command, indices: View, limit: Size, matters: Size = 1, **options: Any
    ) -> None:
        program, in_order = self.program, options.get("in_order", False)
        failed, index, dtype = program.register(), program.register(), indices.buffer.dtype
        lowest = dtype.min if options.get("skip_negative") and not in_order else 0
        operands = [*self._operands([indices], indices.offset, lowest, limit), failed, index]
        kernel = kernels.index_check_kernel(dtype, in_order, self.target)
        self.launch((indices.shape[0], matters, 3), (kernel, operands))
        site = Site(step.node, lambda s: wrong_index(s.words[index], s.value_of(limit), in_order))
        program.require_a_zero([failed], site)

    def check_gather(self, step: Command) -> None:
        table, indices = step.inputs
        outer, limit, inner = table.shape
        # The indices of an empty result go unchecked, as in TensorFlow.
        self._check(step, indices, limit, minimum(outer * inner, 1))

    def scatter(self, step: Command) -> None:
        """The result starts as the table, maybe a variable, which an error must not change."""
        result, (_, indices, updates, *picked) = step.outputs[0], step.inputs
        (limit, width), (count,), attributes = result.shape, indices.shape, step.node.attributes
        self._check(step, indices, limit, **attributes)
        form = ScatterForm(
            result.buffer.dtype,
            indices.buffer.dtype,
            attributes["kind"],
            attributes["in_order"],
            width == 1,
            picked[0].buffer.dtype if picked else None,
            len(picked) == 2,
        )
        parts: Size = thread_count()
        if form.is_scalar and not form.in_order:
            # Each part reads all the indices, which is most of the work if the table is in cache.
            parts = 1 + (parts - 1) * minimum(limit // _MOST_CACHED_ROWS, 1)
        sizes = limit, count, width, parts, updates.offset, updates.strides[0], indices.offset
        operands = self._operands([result, *step.inputs[1:]], *sizes)
        call = kernels.scatter_kernel(form, self.target), operands
        self.launch((parts, 1, count * (60 + 8 * width) // thread_count()), call)

    def scan(self, step: Command) -> None:
        result, attributes = step.outputs[0], step.node.attributes
        outer, length, width = result.shape
        first, stride = ((length - 1) * width, -width) if attributes["reverse"] else (0, width)
        sizes = length, width, first, stride, int(attributes["exclusive"])
        kernel = kernels.scan_kernel(
            result.buffer.dtype, attributes["kind"], width != 1, self.target
        )
        call = kernel, self._operands([result, *step.inputs], *sizes)
        cost = (100 if attributes["kind"] == "logsumexp" else 6) * (2 if width == 1 else 1)
        self.launch((outer * minimum(length, 1), width, length * cost), call)

    def random_words(self, step: Command) -> None:
        (count,) = step.outputs[0].shape
        call = (
            kernels.random_kernel(self.target),
            self._operands([*step.outputs, *step.inputs], count),
        )
        self.launch(((count + WORDS_TOGETHER - 1) // WORDS_TOGETHER, 1, 20 * WORDS_TOGETHER), call)

    def unique(self, step: Command) -> None:
        """Each output has room for as many elements as the input has."""
        program, (length,) = self.program, step.inputs[0].shape
        sizes = [view.buffer.dtype.size for view in step.outputs]
        for view, size in zip(step.outputs, sizes, strict=True):
            room = program.size(length * size)
            program.emit(instructions.new_block, program.block(view.buffer), room)
        operands = self._operands([*step.outputs, *step.inputs], length, *sizes)
        operands.append(program.define(step.outputs[0].shape[0]) or program.register())
        scratch = searching.SCRATCH_BYTES_PER_ELEMENT * (length + 1)
        self.launch((1, 1, 200 * length), (code_of(searching.find_distinct), operands), scratch)

    def greatest(self, step: Command) -> None:
        (rows, length), count = step.inputs[0].shape, step.outputs[0].shape[1]
        dtype = step.inputs[0].buffer.dtype
        sizes = length, count, dtype.size, infinity_of(dtype)
        call = (
            code_of(searching.find_greatest),
            self._operands([*step.outputs, *step.inputs], *sizes),
        )
        self.launch((rows, minimum(count, 1), 10 * length), call, 8 * count)
