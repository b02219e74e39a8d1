"""A convolution by Winograd's method: its tiles, and the work of one.

Columns are cut by the sizes alone, since they decide how much is summed directly after an infinity.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, call, saturating_multiply, stack, unhurried
from plait._src.compiler.winograd_code import PLANES
from plait._src.runtime.native import patches, product_fields as field
from plait._src.runtime.native.launching import pieces, round_up, run_tiles, threads_for
from plait._src.runtime.native.patches import (
    find_run,
    first_pixel,
    multiply_planes,
    place_results,
    read_images,
    spread_pixels,
    staggered,
    sum_directly,
)
from plait._src.runtime.native.product_fields import finish_rows, read_product
from plait._src.runtime.native.products import run_product
from plait._src.runtime.native.registers import NO_MEMORY, fail

FILTER_PLANE_BYTES = 128 << 10
FEWEST_COLUMNS = 64
"""Each part of the columns spreads the pixels again."""
GROUP_BYTES = 192 << 10
"""Of a group's pixels and sums, which should stay in the second-level cache."""
SMALL_PLANE_BYTES = 32 << 10
LARGE_FILTER_GROUP = 48
"""Each group reads the whole filter, so one that is not in cache needs larger groups."""
TILES_PER_THREAD = 4


@unhurried
def convolve(registers: Word, at: Word) -> Word:
    """The addresses of the registers of `product_fields` and of `patches`."""
    job = stack(patches.WORDS)
    if not read_product(job, registers, at[1]):
        return at + 24
    read_images(job, registers, at[2])
    if job[patches.PATCHES] < patches.FEWEST_PATCHES or is_masked(job):
        return at + 24 if run_product(job) else fail(registers, at, NO_MEMORY)
    size, width, height = job[field.ELEMENT_BYTES], job[field.WIDTH], job[field.HEIGHT]
    channels, count = job[patches.CHANNELS], job[patches.PATCHES]
    work = saturating_multiply(job[field.ROWS] * job[field.COLUMNS], job[field.CELL_COST] // 2)
    threads = threads_for(registers, work)
    widest = max(FILTER_PLANE_BYTES // (channels * size), FEWEST_COLUMNS)
    panels = job[field.COLUMNS] // width
    across = pieces(panels, pieces(widest, width))
    line = pieces(panels, across) * width * size
    group = GROUP_BYTES // (PLANES * (channels * size + line))
    fewest = LARGE_FILTER_GROUP if channels * line > SMALL_PLANE_BYTES else 2 * height
    group = round_up(max(group, fewest), height)
    # With few patches threads take columns, so that each spreads only its part of the filter.
    bands = pieces(threads, across) if count < job[field.COLUMNS] else threads
    bands = min(bands, pieces(count, 2 * height))
    down = min(pieces(threads * TILES_PER_THREAD, bands * across), count // (bands * group))
    job[field.BANDS], job[field.ACROSS], job[field.DOWN] = bands, across, max(down, 1)
    job[patches.GROUP] = min(group + height, count)
    tiles = bands * across * job[field.DOWN]
    has_run = run_tiles(convolve_tile, job, tiles, threads, plan_scratch(job, line))
    return at + 24 if has_run else fail(registers, at, NO_MEMORY)


def is_masked(job: Word) -> Word:
    """Whether a tap is all zeros. Its pixel must not reach the result, even by rounding."""
    size, channels = job[field.ELEMENT_BYTES], job[patches.CHANNELS]
    magnitudes = 0x7FFFFFFF7FFFFFFF if size == 4 else 0x7FFFFFFFFFFFFFFF
    for tap in range(9):
        bits, channel = 0, 0
        while channel < channels and not bits & magnitudes:
            row = job[field.RIGHT] + (tap * channels + channel) * job[field.DEPTH_STEP]
            for index in range(job[field.COLUMNS] * size // 8):
                bits |= row[index]
            channel += 1
        if not bits & magnitudes:
            return True
    return False


def plan_scratch(job: Word, line: Word) -> Word:
    """The bytes that each thread needs, if a tile's row of results has `line` of them."""
    size, group = job[field.ELEMENT_BYTES], job[patches.GROUP]
    job[patches.PITCH] = job[patches.CHANNELS] * size
    job[patches.LEFT_STEP] = staggered(group * job[patches.PITCH])
    plane = staggered(job[patches.CHANNELS] * line)
    job[patches.RIGHT_STEP] = 0 if job[field.READY] else plane
    job[patches.SUMS_STEP] = staggered(group * line)
    job[patches.LEFT_AT] = patches.PLANES_AT
    job[patches.RIGHT_AT] = job[patches.LEFT_AT] + PLANES * job[patches.LEFT_STEP]
    job[patches.SUMS_AT] = job[patches.RIGHT_AT] + PLANES * job[patches.RIGHT_STEP]
    job[patches.SPARE_AT] = job[patches.SUMS_AT] + PLANES * job[patches.SUMS_STEP]
    job[field.RESULTS_AT] = job[patches.SPARE_AT] + round_up(line, 64)
    return job[field.RESULTS_AT] + job[field.IS_PRIVATE] * 4 * group * job[field.COLUMNS] * size


def convolve_tile(job: Word, tile: Word, scratch: Word) -> None:
    down, across, size = job[field.DOWN], job[field.ACROSS], job[field.ELEMENT_BYTES]
    strip, part = tile // down % across, tile // (down * across) * down + tile % down
    width, parts, height = job[field.WIDTH], job[field.BANDS] * down, job[field.HEIGHT]
    panels, grains = job[field.COLUMNS] // width, pieces(job[patches.PATCHES], height)
    column = strip * panels // across * width
    columns = (strip + 1) * panels // across * width - column
    product, run = stack(patches.PRODUCT_WORDS), stack(patches.RUN_WORDS)
    product[patches.DEPTH], product[patches.COLUMNS] = job[patches.CHANNELS], columns
    product[patches.ROW_STEP], product[patches.SUMS_ROW_STEP] = job[patches.PITCH], columns * size
    product[patches.SUMS], product[patches.ACCUMULATES] = scratch + job[patches.SUMS_AT], False
    prepare_filter(job, product, column, scratch)
    first = part * grains // parts * height
    last = min((part + 1) * grains // parts * height, job[patches.PATCHES])
    while first < last:
        end = last if last - first <= job[patches.GROUP] else first + job[patches.GROUP] - height
        patch = first
        while patch < end:
            planes = scratch + job[patches.LEFT_AT] + (patch - first) * job[patches.PITCH]
            patch += find_run(job, run, patch, end)
            spread_pixels(job, run, 0, job[patches.CHANNELS], planes)
        product[patches.ROWS], patch = end - first, first
        multiply_planes(job, product, scratch)
        while patch < end:
            planes = product[patches.SUMS] + (patch - first) * columns * size
            patch += find_run(job, run, patch, end)
            gather_results(job, run, column, columns, planes, scratch)
        first = end


def prepare_filter(job: Word, product: Word, column: Word, scratch: Word) -> None:
    """A thread keeps its planes from one tile to the next, if the columns are the same."""
    size, channels, step = job[field.ELEMENT_BYTES], job[patches.CHANNELS], job[field.DEPTH_STEP]
    line, places, offsets = job[field.WIDTH] * size, stack(9), scratch + patches.PLANE_OFFSETS_AT
    for channel in range(channels):
        offsets[channel] = channel * size
    if job[field.READY]:
        planes = job[field.READY] + column * PLANES * channels * size
        product[patches.RIGHT], product[patches.RIGHT_PLANE_STEP] = planes, channels * line
        product[patches.PANEL_STEP] = PLANES * channels * line
        return
    planes, plane_step = scratch + job[patches.RIGHT_AT], job[patches.RIGHT_STEP]
    product[patches.RIGHT], product[patches.RIGHT_PLANE_STEP] = planes, plane_step
    product[patches.PANEL_STEP] = channels * line
    if scratch[field.PACKED_MATRIX] == 1 + column:
        return
    scratch[field.PACKED_MATRIX] = 1 + column
    for channel in range(channels):
        for tap in range(9):
            places[tap] = job[field.RIGHT] + (tap * channels + channel) * step + column * size
        call(
            job[patches.SPREAD_RIGHT], places, 2 * step, planes + channel * line, plane_step,
            channels * line, product[patches.COLUMNS],
        )  # fmt: skip


def gather_results(
    job: Word, run: Word, column: Word, columns: Word, planes: Word, scratch: Word
) -> None:
    """The run's one or two rows of results, through the epilogue if there is one."""
    size, wide, places = job[field.ELEMENT_BYTES], job[patches.WIDE], stack(4)
    across, spare = job[field.COLUMNS] * size, scratch + job[patches.SPARE_AT]
    pixel, length = first_pixel(job, run), run[patches.END] - run[patches.START]
    results, down = job[field.RESULT] + pixel * across, wide * across
    if job[field.IS_PRIVATE]:
        results, down = scratch + job[field.RESULTS_AT], length * across
    for x in range(0, length, 2):
        corner = results + x * across + column * size
        place_results(job, run, run[patches.START] + x, places, corner, down, across, spare)
        if not call(job[patches.GATHER], places, planes, job[patches.SUMS_STEP], columns):
            for index in range(4):
                if places[index] != spare:
                    row = pixel + index // 2 * wide + x + index % 2
                    sum_directly(job, row, column, columns, places[index], scratch)
        planes += columns * size
    if job[field.EPILOGUE]:
        for below in range(min(job[patches.TALL] - run[patches.TOP], 2)):
            row = pixel + below * wide
            scratch[field.RAW_RESULT] = results + below * down - row * across
            finish_rows(job, row, row + length, column, column + columns, scratch)
