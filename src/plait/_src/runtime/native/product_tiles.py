"""One tile of a matrix product: the loops around the kernels of `compiler/product_code.py`."""

from __future__ import annotations

from plait._src.compiler.native import Word, call, stack
from plait._src.compiler.product_code import LOW_HEIGHT, UNROLLING, WIDEST_LINE
from plait._src.runtime.native import product_fields as field
from plait._src.runtime.native.launching import pieces, round_up
from plait._src.runtime.native.product_fields import fill_offsets, finish_rows, offset_along

CLASHING_BYTES = 512
"""Steps of a multiple of this meet so few sets of the first-level cache that a strip leaves it."""
SPARE_LINE_WORDS = (WIDEST_LINE + 64) // 8

# The words of a block: some rows of a tile, along some of the depth.
LEFTS = 0
OFFSETS = 1
COUNT = 2
PANELS = 3
PANEL_STEP = 4
UNPACKED = 5  # The corner of the right operand, until a strip has packed it.
CORNER = 6
COLUMN = 7
COLUMNS = 8
ACCUMULATES = 9
FOLLOWING = 10  # The part of the right operand that comes next, unless it is in cache.
AHEAD = 11  # What a strip prefetches: four words, as its kernel takes them.
BLOCK_WORDS = 15


def multiply_tile(product: Word, tile: Word, scratch: Word) -> None:
    down, across, bands = product[field.DOWN], product[field.ACROSS], product[field.BANDS]
    part, tile = tile % down, tile // down
    strip, tile = tile % across, tile // across
    part, depth_slice = tile % bands * down + part, tile // bands
    grain, width, parts = product[field.ROW_GRAIN], product[field.WIDTH], bands * down
    grains, panels = pieces(product[field.ROWS], grain), pieces(product[field.COLUMNS], width)
    row = part * grains // parts * grain
    row_end = min((part + 1) * grains // parts * grain, product[field.ROWS])
    block = stack(BLOCK_WORDS)
    block[COLUMN] = strip * panels // across * width
    column_end = min((strip + 1) * panels // across * width, product[field.COLUMNS])
    block[COLUMNS] = column_end - block[COLUMN]
    while row < row_end:
        batch = row // product[field.BATCH_ROWS]
        end = min(row_end, (batch + 1) * product[field.BATCH_ROWS])
        multiply_matrix(product, block, batch, depth_slice, row, end, scratch)
        row = end


def multiply_matrix(
    product: Word, block: Word, batch: Word, depth_slice: Word, row: Word, end: Word, scratch: Word
) -> None:
    """Rows that share a right matrix, along one slice of the depth."""
    registers, size, depth = (
        product[field.REGISTERS],
        product[field.ELEMENT_BYTES],
        product[field.DEPTH],
    )
    first = depth_slice * product[field.SLICE_DEPTH]
    last = min(first + product[field.SLICE_DEPTH], depth)
    matrix = product[field.RIGHT] + offset_along(registers, product[field.BATCH_AXES], batch)
    line, column = product[field.WIDTH] * size, block[COLUMN]
    left, lefts = product[field.LEFT], scratch + field.LEFTS_AT
    fill_offsets(lefts, registers, product[field.ROW_AXES], row, end - row, left)
    results = product[field.RESULT]
    if depth_slice:
        whole = product[field.ROWS] * product[field.COLUMNS] * size
        results = product[field.PARTIALS] + (depth_slice - 1) * whole
    identity = 1 + column + product[field.COLUMNS] * (depth_slice + product[field.SLICES] * batch)
    is_packed = product[field.KEEPS_PANELS] and scratch[field.PACKED_MATRIX] == identity
    # A single strip reads the matrix where it lies, and leaves no copy.
    scratch[field.PACKED_MATRIX] = identity if is_packed or end - row > product[field.HEIGHT] else 0
    for start in range(first, max(last, first + 1), product[field.BLOCK]):
        count = min(product[field.BLOCK], last - start)
        block[COUNT], block[ACCUMULATES], block[UNPACKED] = count, start != first, 0
        fill_offsets(
            scratch + field.OFFSETS_AT, registers, product[field.DEPTH_AXES], start, count, 0
        )
        if product[field.PACK]:
            kept = (start - first) * pieces(block[COLUMNS], product[field.WIDTH]) * line
            block[PANELS] = scratch + product[field.PANELS_AT] + kept * product[field.KEEPS_PANELS]
            block[PANEL_STEP] = count * line
            if not is_packed:
                block[UNPACKED] = place_in_right(product, matrix, start, column)
        else:
            block[PANELS] = place_in_right(product, matrix, start, column)
            block[PANEL_STEP] = depth * line
        block[FOLLOWING] = 0
        if product[field.PREFETCHES_RIGHT] and not is_packed:
            if start + count < last:
                block[FOLLOWING] = place_in_right(product, matrix, start + count, column)
            elif end == product[field.ROWS] and column + block[COLUMNS] < product[field.COLUMNS]:
                block[FOLLOWING] = place_in_right(product, matrix, first, column + block[COLUMNS])
        finishes = product[field.EPILOGUE] and product[field.SLICES] == 1 and start + count == last
        multiply_block(product, block, results, row, end, finishes, scratch)


def place_in_right(product: Word, matrix: Word, index: Word, column: Word) -> Word:
    return matrix + index * product[field.DEPTH_STEP] + column * product[field.COLUMN_STEP]


def multiply_block(
    product: Word, block: Word, results: Word, first: Word, end: Word, finishes: Word, scratch: Word
) -> None:
    size, height = product[field.ELEMENT_BYTES], product[field.HEIGHT]
    row_bytes, column = product[field.COLUMNS] * size, block[COLUMN]
    row, finished, packed, packed_end = first, first, 0, first
    packed_lefts = stack(16)
    while row < end:
        remaining = end - row
        is_low = remaining <= LOW_HEIGHT or (remaining > height and remaining <= 2 * LOW_HEIGHT)
        block[LEFTS] = scratch + field.LEFTS_AT + 8 * (row - first)
        block[OFFSETS] = scratch + field.OFFSETS_AT
        if product[field.PACK_LEFT] and row >= packed_end:
            packed = scratch + field.PACKED_LEFT_AT
            packed_end = row + pack_left(product, block, remaining, scratch)
        look_ahead(product, block, (row - first) // height, row, packed_end, end)
        if row < packed_end:
            for index in range(height):
                packed_lefts[index] = packed + index * size
            block[LEFTS], block[OFFSETS] = packed_lefts, scratch + field.PACKED_OFFSETS_AT
            packed += block[COUNT] * height * size
            is_low = False
        rows = min(remaining, LOW_HEIGHT if is_low else height)
        if product[field.RESULTS_AT]:
            results = scratch + product[field.RESULTS_AT] - finished * row_bytes
        block[CORNER] = results + row * row_bytes + column * size
        if rows == height and finish_in_registers(product, block, row, scratch):
            finished += rows
        else:
            multiply_strip(product, block, rows, end - first <= height)
        row += rows
        is_due = row == end or row - finished >= product[field.GROUP]
        if finishes and row > finished and (is_due or product[field.FINISHING_STRIP]):
            scratch[field.RAW_RESULT] = results
            finish_rows(product, finished, row, column, column + block[COLUMNS], scratch)
            finished = row


def look_ahead(
    product: Word, block: Word, strip: Word, row: Word, packed_end: Word, end: Word
) -> None:
    """Choose what a strip prefetches. It has one turn for each `UNROLLING` steps of a panel."""
    height, width, turns = product[field.HEIGHT], product[field.WIDTH], block[COUNT] // UNROLLING
    lefts, offsets, ahead = block[LEFTS], block[OFFSETS], block + 8 * AHEAD
    ahead[3] = 0
    if block[FOLLOWING] and strip > 0 and strip <= UNROLLING:
        step = product[field.DEPTH_STEP]
        ahead[0], ahead[1] = block[FOLLOWING] + (strip - 1) * turns * step, step
        ahead[2], ahead[3] = width * product[field.COLUMN_STEP], block[COLUMNS]
    elif row + height + 1 >= end or not turns:
        return
    elif not product[field.IS_TRANSPOSED]:
        # The rows of the next strip, one with each panel.
        ahead[0], ahead[1] = lefts[height] + offsets[0], UNROLLING * product[field.ELEMENT_BYTES]
        ahead[2], ahead[3] = lefts[height + 1] - lefts[height], height * width
    else:
        # Some later rows, along the whole depth.
        later = (
            field.PACKED_STRIPS * height * product[field.ELEMENT_BYTES] if row < packed_end else 64
        )
        ahead[0], ahead[1] = lefts[height] + later + offsets[0], offsets[1] - offsets[0]
        ahead[2], ahead[3] = turns * ahead[1], UNROLLING * width


def pack_left(product: Word, block: Word, remaining: Word, scratch: Word) -> Word:
    """Copy the next few strips of a transposed left operand, and count the rows copied.

    Reading it in place is quicker, unless its steps along the depth clash in the cache.
    """
    size, height, lefts = product[field.ELEMENT_BYTES], product[field.HEIGHT], block[LEFTS]
    if block[COUNT] < 2 or (block[OFFSETS][1] - block[OFFSETS][0]) % CLASHING_BYTES:
        return 0
    rows, most = 1, min(remaining, field.PACKED_STRIPS * height)
    while rows < most and lefts[rows] == lefts[0] + rows * size:
        rows += 1
    strips = rows // height
    if strips:
        offsets = scratch + field.PACKED_OFFSETS_AT
        for index in range(block[COUNT]):
            offsets[index] = index * height * size
        packed = scratch + field.PACKED_LEFT_AT
        call(product[field.PACK_LEFT], packed, lefts[0], block[OFFSETS], block[COUNT], strips)
    return strips * height


def finish_in_registers(product: Word, block: Word, row: Word, scratch: Word) -> Word:
    """Multiply a high strip and run its epilogue in one kernel, if there is one that can."""
    kernel, run = product[field.FINISHING_STRIP], product[field.EPILOGUE_RUN]
    if not kernel or block[UNPACKED] or block[COUNT] < product[field.DEPTH]:
        return False
    height = product[field.HEIGHT]
    if row % run + height > run:
        return False
    call(
        kernel, block[LEFTS], block[OFFSETS], block[COUNT], block[PANELS], block[PANEL_STEP], 0, 0,
        height, block[COLUMNS], False, block[AHEAD], block[AHEAD + 1], block[AHEAD + 2],
        block[AHEAD + 3], product[field.REGISTERS], product[field.EPILOGUE_OPERANDS], row,
        block[COLUMN], scratch,
    )  # fmt: skip
    return True


def multiply_strip(product: Word, block: Word, rows: Word, is_alone: Word) -> None:
    size, width = product[field.ELEMENT_BYTES], product[field.WIDTH]
    lefts, offsets, count, columns = block[LEFTS], block[OFFSETS], block[COUNT], block[COLUMNS]
    panels, panel_step, corner = block[PANELS], block[PANEL_STEP], block[CORNER]
    row_bytes, line, depth_step = (
        product[field.COLUMNS] * size,
        width * size,
        product[field.DEPTH_STEP],
    )
    unpacked, accumulates, done = block[UNPACKED], block[ACCUMULATES], 0
    is_row = is_alone and rows == 1 and product[field.ROW_KERNEL]
    if unpacked and product[field.PACKING_STRIP]:
        # The first strip packs as it goes, so that it computes while it waits for memory.
        done = columns - columns % width
        kernel = product[field.ROW_KERNEL if is_row else field.PACKING_STRIP]
        copy = round_up(stack(SPARE_LINE_WORDS), 64) if is_alone else panels
        call(
            kernel, lefts, offsets, count, unpacked, line, corner, row_bytes, rows, done,
            accumulates, depth_step, copy, 0 if is_alone else line,
        )  # fmt: skip
    if unpacked and done < columns:
        column_step, place = product[field.COLUMN_STEP], panels + done * count * size
        source = unpacked + done * column_step
        call(product[field.PACK], place, source, depth_step, column_step, count, columns - done)
    if is_row and not done:
        done = columns - columns % width
        call(
            product[field.ROW_KERNEL], lefts, offsets, count, panels, panel_step, corner,
            row_bytes, rows, done, accumulates, line, 0, 0,
        )  # fmt: skip
    block[UNPACKED] = 0
    if done < columns:
        kernel = product[field.LOW_STRIP if rows <= LOW_HEIGHT else field.HIGH_STRIP]
        panels += done // width * panel_step if done else 0
        call(
            kernel, lefts, offsets, count, panels, panel_step, corner + done * size, row_bytes,
            rows, columns - done, accumulates, block[AHEAD], block[AHEAD + 1], block[AHEAD + 2],
            block[AHEAD + 3],
        )  # fmt: skip
