"""The words that describe a product while it runs. Offsets and steps count bytes."""

from __future__ import annotations

from plait._src.compiler.native import Word, call, unhurried
from plait._src.runtime.native.memory import DATA

# These come from registers, which the instruction lists in this order.
LEFT = 0
LEFT_OFFSET = 1
RIGHT = 2
RIGHT_OFFSET = 3
RESULT = 4
ROWS = 5
BATCH_ROWS = 6  # The rows that share one right matrix.
DEPTH = 7
COLUMNS = 8
DEPTH_STEP = 9
COLUMN_STEP = 10  # If the right operand is packed, both steps lead to the start of a panel.
ELEMENT_BYTES = 11
HEIGHT = 12
WIDTH = 13
CELL_COST = 14
HIGH_STRIP = 15
LOW_STRIP = 16
# Each of these kernels is 0 where it cannot apply.
PACKING_STRIP = 17
ROW_KERNEL = 18
PACK = 19  # 0 if the right operand is packed already.
PACK_LEFT = 20
ADD = 21
EPILOGUE = 22
EPILOGUE_OPERANDS = 23
IS_PRIVATE = 24  # Only the epilogue reads the result.
PREFETCHES_RIGHT = 25
IS_TRANSPOSED = 26  # The left operand's rows lie side by side.
IS_TRAINED = 27  # The plan also assigns the variable that the right operand is.
IS_STEADY = 28  # The right operand is packed ahead, in some runs at least.
READY = 29  # Where it is packed for this run, if that depends on the run, or 0.
FINISHING_STRIP = 30  # A high one with the epilogue inside, or 0.
EPILOGUE_RUN = 31  # The length of the last axis of the epilogue's rows.
GIVEN = 32
# After them the instruction has three lists of axes, each a count and pairs of size and step,
# innermost first: the left operand's depth, its rows with its batches, and the right's batches.
DEPTH_AXES = 32
ROW_AXES = 33
BATCH_AXES = 34
REGISTERS = 35
# How the work is cut.
SLICES = 36
SLICE_DEPTH = 37
BLOCK = 38
BANDS = 39
ACROSS = 40
DOWN = 41
ROW_GRAIN = 42
PARTIALS = 43  # The sums of every slice but the first.
KEEPS_PANELS = 44  # A thread has room for a tile's panels along the whole depth.
PANELS_AT = 45
RESULTS_AT = 46  # 0 unless results wait for the epilogue in scratch memory.
GROUP = 47  # The rows that wait for one turn of the epilogue.
WORDS = 48

DEEPEST_BLOCK = 1152
TALLEST_TILE = 256
PACKED_STRIPS = 8

# A thread's scratch memory starts with these words, which are zero at first.
RAW_RESULT = 0  # Where the epilogue finds the result.
PACKED_MATRIX = 1  # What the panels were packed from.
# And then has these tables, at so many bytes from its start.
OFFSETS_AT = 64
PACKED_OFFSETS_AT = OFFSETS_AT + 8 * DEEPEST_BLOCK
LEFTS_AT = PACKED_OFFSETS_AT + 8 * DEEPEST_BLOCK
PACKED_LEFT_AT = LEFTS_AT + 8 * TALLEST_TILE


def after_axes(registers: Word, axes: Word) -> Word:
    return axes + 8 + 16 * registers[axes[0]]


@unhurried
def read_product(product: Word, registers: Word, operands: Word) -> Word:
    """Fill in the words that the instruction gives. False if the result is empty."""
    for index in range(GIVEN):
        product[index] = registers[operands[index]]
    product[LEFT] = product[LEFT][DATA] + product[LEFT_OFFSET]
    product[RIGHT] = product[RIGHT][DATA] + product[RIGHT_OFFSET]
    product[RESULT], product[REGISTERS] = product[RESULT][DATA], registers
    product[DEPTH_AXES] = operands + 8 * GIVEN
    product[ROW_AXES] = after_axes(registers, product[DEPTH_AXES])
    product[BATCH_AXES] = after_axes(registers, product[ROW_AXES])
    return product[ROWS] > 0 and product[COLUMNS] > 0


def finish_rows(
    product: Word, row: Word, row_end: Word, column: Word, column_end: Word, scratch: Word
) -> None:
    registers, operands = product[REGISTERS], product[EPILOGUE_OPERANDS]
    call(product[EPILOGUE], registers, operands, row, row_end, column, column_end, scratch)


def offset_along(registers: Word, axes: Word, index: Word) -> Word:
    offset, last = 0, registers[axes[0]] - 1
    for axis in range(last):
        size = registers[axes[1 + 2 * axis]]
        offset += index % size * registers[axes[2 + 2 * axis]]
        index //= size
    return offset + index * registers[axes[2 + 2 * last]]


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
