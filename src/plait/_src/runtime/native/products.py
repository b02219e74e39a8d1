"""The outer loops of a matrix product, around the kernels of `compiler/product_code.py`.

Each result is summed along the depth in order, however the work is blocked.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, call, stack
from plait._src.compiler.product_code import LOW_HEIGHT
from plait._src.runtime.native.launching import PRODUCT_COLUMNS, pieces
from plait._src.runtime.native.memory import DATA

DEPTH_BLOCK = 320
TABLE_BYTES = 8 * DEPTH_BLOCK

# The operands of `multiply_tile`. Offsets and steps count bytes.
LEFT = 0
LEFT_OFFSET = 1
RIGHT = 2
RIGHT_OFFSET = 3
RESULT = 4
BATCH_ROWS = 5
DEPTH = 6
WIDTH = 7
DEPTH_STEP = 8
COLUMN_STEP = 9
ELEMENT_BYTES = 10
HEIGHT = 11
PANEL_WIDTH = 12
HIGH_STRIP = 13
LOW_STRIP = 14
PACK = 15  # 0 if the right operand is packed already.
# Then three lists of axes, each a count and pairs of size and step, innermost first:
# the left operand's depth, its rows with its batches, and the right operand's batches.
AXES = 16


def scratch_bytes(element_bytes: int) -> int:
    return TABLE_BYTES + DEPTH_BLOCK * PRODUCT_COLUMNS * element_bytes


def after_axes(registers: Word, axes: Word) -> Word:
    return axes + 8 + 16 * registers[axes[0]]


def offset_along(registers: Word, axes: Word, index: Word) -> Word:
    offset = 0
    for axis in range(registers[axes[0]]):
        size = registers[axes[1 + 2 * axis]]
        offset += index % size * registers[axes[2 + 2 * axis]]
        index //= size
    return offset


def fill_offsets(
    table: Word, registers: Word, axes: Word, start: Word, count: Word, base: Word
) -> None:
    """`base` plus the offsets of `count` points, dividing only once for each innermost run."""
    size, step, done = registers[axes[1]], registers[axes[2]], 0
    while done < count:
        offset = base + offset_along(registers, axes, start + done)
        run = min(size - (start + done) % size, count - done)
        for index in range(run):
            table[done + index] = offset + index * step
        done += run


def pack_whole(
    registers: Word,
    operands: Word,
    row: Word,
    row_end: Word,
    column: Word,
    column_end: Word,
    scratch: Word,
) -> None:
    """Operands: result, matrix, its offset, depth step, column step, depth, element bytes, and
    the packing kernel. Tiles start on whole panels."""
    depth_step, column_step = registers[operands[3]], registers[operands[4]]
    depth = registers[operands[5]]
    panels = registers[operands[0]][DATA] + column * depth * registers[operands[6]]
    corner = registers[operands[1]][DATA] + registers[operands[2]] + column * column_step
    kernel = registers[operands[7]]
    call(kernel, panels, corner, depth_step, column_step, depth, column_end - column)


def multiply_tile(
    registers: Word,
    operands: Word,
    row: Word,
    row_end: Word,
    column: Word,
    column_end: Word,
    scratch: Word,
) -> None:
    depth, batch_rows = registers[operands[DEPTH]], registers[operands[BATCH_ROWS]]
    depth_axes = operands + 8 * AXES
    batch_axes = after_axes(registers, after_axes(registers, depth_axes))
    block = pieces(max(depth, 1), pieces(max(depth, 1), DEPTH_BLOCK))
    right = registers[operands[RIGHT]][DATA] + registers[operands[RIGHT_OFFSET]]
    for start in range(0, max(depth, 1), block):
        count = min(block, depth - start)
        fill_offsets(scratch, registers, depth_axes, start, count, 0)
        first = row
        while first < row_end:
            batch = first // batch_rows
            end = min(row_end, (batch + 1) * batch_rows)
            matrix = right + offset_along(registers, batch_axes, batch)
            multiply_block(
                registers, operands, matrix, start, count, first, end, column, column_end, scratch
            )
            first = end


def multiply_block(
    registers: Word,
    operands: Word,
    matrix: Word,
    start: Word,
    count: Word,
    row: Word,
    row_end: Word,
    column: Word,
    column_end: Word,
    scratch: Word,
) -> None:
    size, height = registers[operands[ELEMENT_BYTES]], registers[operands[HEIGHT]]
    depth_step, column_step = registers[operands[DEPTH_STEP]], registers[operands[COLUMN_STEP]]
    columns, line = column_end - column, registers[operands[PANEL_WIDTH]] * size
    if not registers[operands[PACK]]:
        depth = registers[operands[DEPTH]]
        panels, right_step, panel_step = (
            matrix + column * depth * size + start * line,
            line,
            depth * line,
        )
    else:
        corner = matrix + start * depth_step + column * column_step
        if row_end - row <= height and column_step == size and columns * size % line == 0:
            # One strip reads each element once, so packing would only add a pass.
            panels, right_step, panel_step = corner, depth_step, line
        else:
            panels, right_step, panel_step = scratch + TABLE_BYTES, line, count * line
            call(registers[operands[PACK]], panels, corner, depth_step, column_step, count, columns)
    row_axes = after_axes(registers, operands + 8 * AXES)
    left = registers[operands[LEFT]][DATA] + registers[operands[LEFT_OFFSET]]
    result_step = registers[operands[WIDTH]] * size
    result = registers[operands[RESULT]][DATA] + column * size
    lefts = stack(16)
    while row < row_end:
        remaining = row_end - row
        is_low = remaining <= LOW_HEIGHT or (remaining > height and remaining <= 2 * LOW_HEIGHT)
        rows = min(remaining, LOW_HEIGHT if is_low else height)
        fill_offsets(lefts, registers, row_axes, row, rows, left)
        strip = registers[operands[LOW_STRIP if is_low else HIGH_STRIP]]
        corner = result + row * result_step
        call(
            strip,
            lefts,
            scratch,
            count,
            panels,
            right_step,
            panel_step,
            corner,
            result_step,
            rows,
            columns,
            start,
        )
        row += rows
