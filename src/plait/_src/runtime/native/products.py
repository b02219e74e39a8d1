"""Launching a matrix product: how it is cut into tiles for the pool.

Each result is summed along the depth in order, however it is tiled. A deep product with few results
is first cut into slices of the depth, by its sizes alone, so threads never change the bits.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, call, saturating_multiply, stack, unhurried
from plait._src.compiler.product_code import UNROLLING, WIDEST_LINE
from plait._src.runtime.native import product_fields as field
from plait._src.runtime.native.launching import pieces, round_up, run_tiles, threads_for
from plait._src.runtime.native.memory import DATA, allocate, release
from plait._src.runtime.native.product_fields import finish_rows, read_product
from plait._src.runtime.native.product_tiles import multiply_tile
from plait._src.runtime.native.registers import NO_MEMORY, fail

BLOCK_BYTES = 160 << 10
"""Of the panels that every strip of a tile reads, which should stay in the second-level cache."""
GROUP_BYTES = 8 << 10
"""So much of the result is computed between two turns of the epilogue, which finds it in cache."""
MOST_PANEL_BYTES = 1 << 20
WIDEST_TILE = 512
USUAL_BLOCK = 320
STREAMED_BLOCK = 16
TRANSPOSED_BLOCK = 128
"""A transposed left operand takes a cache line for each step, where another takes one for many."""
WORK_PER_TILE = 200_000
MOST_TILES_PER_THREAD = 8
MOST_GRADIENT_TILES = 2
"""A weight's gradient has a transposed left operand, and a deep right one that each tile reads."""
MOST_SLICES = 8
SHALLOWEST_SLICED = 512
SHALLOWEST_TRAINED = 128
WIDE_ENOUGH = 128
"""Threads can share so many packed columns, and need no slices."""
MOST_SLICED_RESULTS = 1 << 16
LONGEST_PRIVATE_ROW = 16 << 10


@unhurried
def multiply(registers: Word, at: Word) -> Word:
    """The address of the registers of `product_fields`."""
    product = stack(field.WORDS)
    if not read_product(product, registers, at[1]):
        return at + 16
    if product[field.READY]:
        product[field.RIGHT], size = product[field.READY], product[field.ELEMENT_BYTES]
        product[field.DEPTH_STEP] = product[field.WIDTH] * size
        product[field.COLUMN_STEP] = product[field.DEPTH] * size
        product[field.PACK], product[field.PACKING_STRIP] = 0, 0
    return at + 16 if run_product(product) else fail(registers, at, NO_MEMORY)


@unhurried
def run_product(product: Word) -> Word:
    """False without memory."""
    registers, rows, columns = product[field.REGISTERS], product[field.ROWS], product[field.COLUMNS]
    # A few rows cost what a strip of them does, in reading the right operand.
    work = saturating_multiply(max(rows, 4) * columns, product[field.CELL_COST])
    threads = threads_for(registers, work)
    cut_depth(product)
    cut_result(product, threads, work)
    slices, partials = product[field.SLICES], 0
    if slices > 1:
        partials = allocate((slices - 1) * rows * columns * product[field.ELEMENT_BYTES])
        if not partials:
            return False
        product[field.PARTIALS] = partials[DATA]
    tiles = slices * product[field.BANDS] * product[field.ACROSS] * product[field.DOWN]
    has_run = run_tiles(multiply_tile, product, tiles, threads, plan_scratch(product))
    if has_run and slices > 1:
        threads = threads_for(registers, 4 * slices * rows * columns)
        product[field.DOWN] = min(threads, rows)
        has_run = run_tiles(add_slices, product, product[field.DOWN], threads, 64)
    release(partials)
    return has_run


def roominess(product: Word) -> Word:
    """Only processors with AVX-512 get the widest panels, and they have twice the cache."""
    return 2 if product[field.WIDTH] * product[field.ELEMENT_BYTES] == WIDEST_LINE else 1


def cut_depth(product: Word) -> None:
    depth, rows, columns = max(product[field.DEPTH], 1), product[field.ROWS], product[field.COLUMNS]
    slices = 1
    is_shareable = product[field.IS_STEADY] and columns >= WIDE_ENOUGH
    if rows * columns <= MOST_SLICED_RESULTS and not is_shareable:
        if depth >= 2 * max(rows, columns):
            slices += depth >= SHALLOWEST_SLICED
            while slices < MOST_SLICES and depth >= 4 * slices * SHALLOWEST_SLICED:
                slices *= 2
        # Threads update a weight by rows, and each should then read the rows that it has.
        is_by_rows = product[field.COLUMN_STEP] == product[field.ELEMENT_BYTES]
        if product[field.IS_TRAINED] and is_by_rows and depth >= max(3 * rows, SHALLOWEST_TRAINED):
            slices = max(slices, 2)
    length = round_up(pieces(depth, slices), UNROLLING)
    deepest = field.DEEPEST_BLOCK if roominess(product) > 1 else USUAL_BLOCK
    deepest = TRANSPOSED_BLOCK * roominess(product) if product[field.IS_TRANSPOSED] else deepest
    if product[field.PACKING_STRIP] and product[field.BATCH_ROWS] <= product[field.HEIGHT]:
        # Such a product waits for memory, which is quickest along a few long rows at a time.
        deepest = STREAMED_BLOCK if product[field.DEPTH_STEP] > 1024 else deepest
    product[field.SLICES], product[field.SLICE_DEPTH] = slices, length
    product[field.BLOCK] = round_up(pieces(length, pieces(length, deepest)), UNROLLING)


def cut_result(product: Word, threads: Word, work: Word) -> None:
    """Threads take bands of rows, so that each keeps its own from one op to the next. With few
    rows they take columns, so that each reads only its part of the right operand."""
    rows, columns, width = product[field.ROWS], product[field.COLUMNS], product[field.WIDTH]
    room = BLOCK_BYTES * roominess(product)
    widest = min(room // (product[field.BLOCK] * product[field.ELEMENT_BYTES]), WIDEST_TILE)
    if rows <= product[field.HEIGHT]:
        widest *= 4
    elif product[field.SLICE_DEPTH] > product[field.BLOCK]:
        # The tile's sums are read again for each block, so they must stay in cache too.
        widest = min(widest, room // (field.TALLEST_TILE * product[field.ELEMENT_BYTES]))
    panels = pieces(columns, width)
    across = pieces(panels, max(widest // width, 1))
    wanted = 1
    if threads > 1:
        most = MOST_GRADIENT_TILES if product[field.IS_TRANSPOSED] else MOST_TILES_PER_THREAD
        wanted = threads * max(min(work // (WORK_PER_TILE * threads), most), 1)
        wanted = pieces(wanted, product[field.SLICES])
    bands = min(pieces(threads, product[field.SLICES]), pieces(rows, product[field.HEIGHT]))
    # What another core has written costs several times what both only read.
    depth, weight = product[field.DEPTH], 4 if product[field.IS_TRAINED] else 1
    are_few = weight * depth * columns > 2 * rows * (depth + columns)
    are_few |= rows < 3 * product[field.HEIGHT] * threads
    if threads > product[field.SLICES] and rows == product[field.BATCH_ROWS] and are_few:
        across = max(across, min(wanted, panels // 4))
        across = min(round_up(across, threads), panels)
        bands = pieces(bands, across)
        if panels % threads and panels < 4 * threads and not product[field.PACK]:
            # So few cannot be dealt out evenly, but parts of them can.
            across, wanted = panels, panels * threads
    grain = product[field.HEIGHT]
    if (
        product[field.BATCH_ROWS] <= field.TALLEST_TILE // 2
        and rows >= wanted * product[field.BATCH_ROWS]
    ):
        grain = product[field.BATCH_ROWS]
    grains = pieces(pieces(rows, grain), bands)
    down = min(
        pieces(wanted, bands * across), max(grains * grain // (3 * product[field.HEIGHT]), 1)
    )
    product[field.DOWN] = max(min(down, grains), pieces(grains, field.TALLEST_TILE // grain))
    product[field.BANDS], product[field.ACROSS], product[field.ROW_GRAIN] = bands, across, grain


def plan_scratch(product: Word) -> Word:
    """The bytes that each thread needs."""
    size, width, block = product[field.ELEMENT_BYTES], product[field.WIDTH], product[field.BLOCK]
    line = pieces(pieces(product[field.COLUMNS], width), product[field.ACROSS]) * width * size
    product[field.GROUP], end = GROUP_BYTES * roominess(product) // line, field.PACKED_LEFT_AT
    if product[field.PACK_LEFT]:
        end += round_up(field.PACKED_STRIPS * product[field.HEIGHT] * block * size, 64)
    product[field.PANELS_AT], product[field.KEEPS_PANELS], product[field.RESULTS_AT] = end, 0, 0
    if product[field.PACK]:
        is_reused = (
            product[field.DOWN] > 1 and product[field.SLICE_DEPTH] * line <= MOST_PANEL_BYTES
        )
        product[field.KEEPS_PANELS] = is_reused
        end += line * (product[field.SLICE_DEPTH] if is_reused else block)
    row_bytes = product[field.COLUMNS] * size
    if (
        product[field.IS_PRIVATE]
        and product[field.DEPTH] <= block
        and row_bytes <= LONGEST_PRIVATE_ROW
    ):
        product[field.RESULTS_AT] = end
        end += (product[field.GROUP] + product[field.HEIGHT]) * row_bytes
    return end


def add_slices(product: Word, tile: Word, scratch: Word) -> None:
    rows, columns, size = product[field.ROWS], product[field.COLUMNS], product[field.ELEMENT_BYTES]
    row, row_end = tile * rows // product[field.DOWN], (tile + 1) * rows // product[field.DOWN]
    total = product[field.RESULT] + row * columns * size
    for index in range(product[field.SLICES] - 1):
        partial = product[field.PARTIALS] + (index * rows + row) * columns * size
        call(product[field.ADD], total, total, partial, (row_end - row) * columns)
    if product[field.EPILOGUE]:
        scratch[field.RAW_RESULT] = product[field.RESULT]
        finish_rows(product, row, row_end, 0, columns, scratch)


def pack_whole(
    registers: Word,
    operands: Word,
    panel: Word,
    panel_end: Word,
    _column: Word,
    _column_end: Word,
    scratch: Word,
) -> None:
    """Operands: result, matrix, its offset, depth step, column step, depth, element bytes, the
    packing kernel, the width of a panel, and the columns."""
    column = panel * registers[operands[8]]
    column_end = min(panel_end * registers[operands[8]], registers[operands[9]])
    depth_step, column_step = registers[operands[3]], registers[operands[4]]
    depth = registers[operands[5]]
    panels = registers[operands[0]][DATA] + column * depth * registers[operands[6]]
    corner = registers[operands[1]][DATA] + registers[operands[2]] + column * column_step
    kernel = registers[operands[7]]
    call(kernel, panels, corner, depth_step, column_step, depth, column_end - column)
