"""The instructions that launch a matrix product."""

from __future__ import annotations

import math
from collections.abc import Sequence

from plait._src.compiler import kernels
from plait._src.compiler.engine import Code
from plait._src.compiler.epilogue_code import is_light
from plait._src.compiler.linking import code_of
from plait._src.compiler.loops import Layout
from plait._src.compiler.product_code import (
    LOW_HEIGHT,
    UNROLLING,
    Blocking,
    blocking_for,
    fitted_blockings,
)
from plait._src.compiler.steps import Product
from plait._src.compiler.target import Target
from plait._src.compiler.views import View, coalesce
from plait._src.ops.cells import Cell
from plait._src.runtime.launches import Launcher
from plait._src.runtime.native import product_fields as field, products
from plait._src.runtime.native.product_tiles import CLASHING_BYTES
from plait._src.runtime.packing import KeptPanels, Packer, layout_of
from plait._src.runtime.patch_launches import patching_for
from plait._src.runtime.program import Program
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, product

_SURELY_IN_CACHE = 64 << 10
_SHALLOWEST_FITTED = 64
"""Less deep, a product would not repay the time to compile kernels of another width, unless it
has very many rows."""
_VERY_MANY_ROWS = 2048
_DEEPEST_FINISHED = 256
_FEW_RESULTS = 1 << 15
"""Deeper or smaller, it would not repay a kernel with its epilogue inside."""


class ProductLauncher(Launcher):
    def __init__(self, program: Program, target: Target) -> None:
        super().__init__(program, target)
        self.packer = Packer(self)

    def product(
        self,
        step: Product,
        epilogue: Layout | None,
        kept: KeptPanels | None,
        steady: Cell | None,
        *,
        is_private: bool,
        is_trained: bool,
    ) -> None:
        """`kept` is given if the right operand is the same in every turn of a loop, and `steady`
        if it is a variable that the plan does not assign."""
        program, (left, right), result = self.program, step.inputs, step.outputs[0]
        size, batch_rank = result.buffer.dtype.size, step.batch_rank
        matrix, batches = _matrix_of(right, batch_rank), coalesce([right], range(batch_rank))[0]
        patching, row_rank = patching_for(step, self.target), len(result.shape) - 1
        blocking = patching.blocking if patching else self._blocking(matrix, result.shape[:-1])
        is_shared = all(stride == 0 for stride in batches.strides)
        along_rows = coalesce([left], range(row_rank))[0]
        along_depth = coalesce([left], range(row_rank, len(left.shape)))[0]
        batch_rows = product(result.shape[0 if is_shared else batch_rank : -1])
        packed = ready = None
        if patching is None and is_shared:
            # A single strip reads the matrix where it lies, unless a loop repeats it.
            if kept is not None or not proofs.at_most(batch_rows, blocking.height):
                ready = self.packer.steady_panels(matrix, blocking.width, steady)
            packed = self.packer.panels(matrix, blocking, kept, ready)
        elif patching and patching.has_few_patches and not patching.is_gradient:
            ready = self.packer.planes(right, blocking.width, steady)
        steps = (blocking.width, matrix.shape[0]) if packed else matrix.strides
        is_large = not proofs.at_most(product(matrix.shape) * size, _SURELY_IN_CACHE)
        is_steady = bool(packed or ready)
        fields: dict[int, Size | Code] = {
            field.LEFT_OFFSET: left.offset * size,
            field.RIGHT_OFFSET: 0 if packed else right.offset * size,
            field.ROWS: product(result.shape[:-1]),
            field.BATCH_ROWS: batch_rows,
            field.DEPTH: matrix.shape[0],
            field.COLUMNS: matrix.shape[1],
            field.DEPTH_STEP: steps[0] * size,
            field.COLUMN_STEP: steps[1] * size,
            field.ELEMENT_BYTES: size,
            field.HEIGHT: blocking.height,
            field.WIDTH: blocking.width,
            field.CELL_COST: (matrix.shape[0] + 4) * (size // 4)
            + (epilogue.cost if epilogue else 0),
            field.PREFETCHES_RIGHT: int(is_large and (is_steady or steps[1] == 1)),
            field.IS_TRANSPOSED: int(along_rows.strides[-1:] == (1,)),
            field.IS_TRAINED: int(is_trained),
            field.IS_STEADY: int(is_steady),
            field.IS_PRIVATE: int(is_private),
        }
        fields |= self._kernels(blocking, along_rows, along_depth, matrix, batch_rows, bool(packed))
        if patching:
            fields |= patching.kernels(self.target)
        elif epilogue and is_private and _repays_finishing(epilogue, matrix, blocking):
            form = blocking, _kind_of(along_depth), epilogue.structure, self.target
            fields[field.FINISHING_STRIP] = kernels.finishing_kernel(matrix.buffer.dtype, *form)
            fields[field.EPILOGUE_RUN] = epilogue.run
        if epilogue is not None:
            (kernel, operands), _ = self.loop_call(epilogue)
            fields |= {field.EPILOGUE: kernel, field.EPILOGUE_OPERANDS: program.table(operands)}
            self.kernels.add(kernel)
        registers = {name: program.size(fields.get(name, 0)) for name in range(field.GIVEN)}
        registers[field.LEFT] = program.block(left.buffer)
        registers[field.RIGHT] = packed or program.block(right.buffer)
        registers[field.READY] = ready or program.size(0)
        registers[field.RESULT] = program.block(result.buffer)
        axes = [x for view in (along_depth, along_rows, batches) for x in _axes(view)]
        table = program.table([*registers.values(), *map(program.size, axes)])
        if patching is None:
            program.emit(products.multiply, table)
        else:
            program.emit(patching.instruction, table, patching.table(program, self.target))
        self.kernels.add(code_of(patching.instruction if patching else products.multiply))

    def _blocking(self, matrix: View, rows: Sequence[Size]) -> Blocking:
        dtype, (depth, columns) = matrix.buffer.dtype, matrix.shape
        has_many = math.prod(size for size in rows if isinstance(size, int)) >= _VERY_MANY_ROWS
        if type(columns) is int and (has_many or not proofs.at_most(depth, _SHALLOWEST_FITTED - 1)):
            return fitted_blockings(dtype, self.target, columns)[0]
        return blocking_for(dtype, self.target)

    def _kernels(
        self,
        blocking: Blocking,
        along_rows: View,
        along_depth: View,
        matrix: View,
        batch_rows: Size,
        is_packed: bool,
    ) -> dict[int, Size | Code]:
        """Only those that these operands can need, since each takes time to compile."""
        dtype, target, (depth, columns) = matrix.buffer.dtype, self.target, matrix.shape
        low, kind = blocking._replace(height=LOW_HEIGHT), _kind_of(along_depth)
        found: dict[int, Size | Code] = {
            field.HIGH_STRIP: kernels.strip_kernel(dtype, blocking, kind, target),
            field.LOW_STRIP: kernels.strip_kernel(dtype, low, kind, target),
        }
        is_narrow = proofs.at_most(columns, blocking.width - 1)
        if not is_packed:
            found[field.PACK] = kernels.pack_kernel(dtype, blocking, layout_of(matrix), target)
            if layout_of(matrix) == "rows" and not is_narrow:
                found[field.PACKING_STRIP] = kernels.strip_kernel(
                    dtype, blocking, "packing", target
                )
        if not proofs.at_most(2, batch_rows) and not is_narrow:
            found[field.ROW_KERNEL] = kernels.row_kernel(dtype, blocking, target)
        clashes = [step * dtype.size % CLASHING_BYTES for step in along_depth.strides[-1:]]
        may_clash = any(each == 0 or type(each) is not int for each in clashes)
        if along_rows.strides[-1:] == (1,) and may_clash and not is_narrow:
            found[field.PACK_LEFT] = kernels.left_pack_kernel(dtype, blocking.height, target)
        if not proofs.at_most(depth, products.SHALLOWEST_TRAINED - 1):
            found[field.ADD] = kernels.addition_kernel(dtype, target)
        return found


def _matrix_of(right: View, batch_rank: int) -> View:
    """One batch entry of the right operand, as [depth, columns]."""
    depth_axes = range(batch_rank, len(right.shape) - 1)
    depth = product(right.shape[axis] for axis in depth_axes)
    (depth_step,) = coalesce([right], depth_axes)[0].strides or (1,)
    columns, column_step = right.shape[-1], right.strides[-1] if right.shape[-1] != 1 else 1
    return View(right.buffer, (depth, columns), (depth_step, column_step), right.offset)


def _kind_of(along_depth: View) -> str:
    if along_depth.strides[-1:] != (1,):
        return "plain"
    in_runs = len(along_depth.shape) == 1 or along_depth.shape[-1] % UNROLLING == 0
    return "runs" if in_runs else "plain"


def _repays_finishing(epilogue: Layout, matrix: View, blocking: Blocking) -> bool:
    (depth, columns), structure = matrix.shape, epilogue.structure
    is_shallow = bool(proofs.at_most(depth, _DEEPEST_FINISHED)) and columns % blocking.width == 0
    is_small = proofs.at_most(epilogue.rows * columns, _FEW_RESULTS)
    return is_shallow and not is_small and structure.parallel > 0 and is_light(structure)


def _axes(view: View) -> list[Size]:
    pairs = list(zip(view.shape, view.strides, strict=True))[::-1] or [(1, 0)]
    size = view.buffer.dtype.size
    return [len(pairs), *(x for length, step in pairs for x in (length, step * size))]
