"""The gradient of a convolution's filter, by Winograd's method.

The patches are cut into slices by the sizes alone, and each slice is summed in order, so threads
never change the bits. A second job adds the slices and gathers the taps.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, c, call, saturating_multiply, stack, unhurried
from plait._src.compiler.winograd_code import PLANES
from plait._src.runtime.native import patches, product_fields as field
from plait._src.runtime.native.launching import pieces, round_up, run_tiles, threads_for
from plait._src.runtime.native.memory import DATA, allocate, release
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

GROUP = 80
MOST_SLICES = 8
SHORTEST_SLICE = 320
MOST_PARTIAL_BYTES = 4 << 20
WIDEST_TILE = 512
"""In bytes, of channels and of columns."""
CHANNEL_GRAIN = 16


@unhurried
def correlate(registers: Word, at: Word) -> Word:
    """The addresses of the registers of `product_fields` and of `patches`."""
    job = stack(patches.WORDS)
    read_product(job, registers, at[1])
    read_images(job, registers, at[2])
    if job[patches.PATCHES] < patches.FEWEST_PATCHES:
        return at + 24 if run_product(job) else fail(registers, at, NO_MEMORY)
    work = saturating_multiply(job[field.ROWS] * job[field.COLUMNS], job[field.CELL_COST] // 2)
    threads, slices = threads_for(registers, work), 1
    job[patches.SUMS_STEP] = job[field.COLUMNS] * job[field.ELEMENT_BYTES]
    whole = job[patches.CHANNELS] * channel_step(job)
    while slices < MOST_SLICES and 2 * slices * whole <= MOST_PARTIAL_BYTES:
        if job[patches.PATCHES] < 2 * slices * SHORTEST_SLICE:
            break
        slices *= 2
    partials = allocate(slices * whole)
    if not partials:
        return fail(registers, at, NO_MEMORY)
    job[field.SLICES], job[field.PARTIALS] = slices, partials[DATA]
    scratch = cut_filter(job, threads)
    tiles = slices * job[field.DOWN] * job[field.ACROSS]
    has_run = run_tiles(correlate_tile, job, tiles, threads, scratch)
    if has_run:
        job[field.DOWN] = min(threads, job[patches.CHANNELS])
        has_run = run_tiles(gather_taps, job, job[field.DOWN], threads, patches.PLANES_AT)
    release(partials)
    return at + 24 if has_run else fail(registers, at, NO_MEMORY)


def channel_step(job: Word) -> Word:
    """The sums of a slice are laid out by channel, plane and column."""
    return staggered(PLANES * job[patches.SUMS_STEP])


def cut_filter(job: Word, threads: Word) -> Word:
    """Gives the bytes of scratch memory that each thread needs."""
    size, width = job[field.ELEMENT_BYTES], job[field.WIDTH]
    grains, panels = pieces(job[patches.CHANNELS], CHANNEL_GRAIN), job[field.COLUMNS] // width
    down = pieces(grains, WIDEST_TILE // (CHANNEL_GRAIN * size))
    across = pieces(panels, WIDEST_TILE // (width * size))
    down = min(max(down, pieces(threads, job[field.SLICES] * across)), grains)
    job[field.DOWN], job[field.ACROSS] = down, across
    line = pieces(panels, across) * width * size
    job[patches.PITCH] = staggered(pieces(grains, down) * CHANNEL_GRAIN * size)
    job[patches.LEFT_STEP] = staggered(GROUP * job[patches.PITCH])
    job[patches.RIGHT_STEP] = staggered(GROUP * line)
    job[patches.LEFT_AT] = patches.PLANES_AT
    job[patches.RIGHT_AT] = job[patches.LEFT_AT] + PLANES * job[patches.LEFT_STEP]
    job[patches.SPARE_AT] = job[patches.RIGHT_AT] + PLANES * job[patches.RIGHT_STEP]
    return job[patches.SPARE_AT] + round_up(line, 64)


def correlate_tile(job: Word, tile: Word, scratch: Word) -> None:
    down, across, slices = job[field.DOWN], job[field.ACROSS], job[field.SLICES]
    strip, band, part = tile % across, tile // across % down, tile // (across * down)
    size, width, step = job[field.ELEMENT_BYTES], job[field.WIDTH], channel_step(job)
    grains, panels = pieces(job[patches.CHANNELS], CHANNEL_GRAIN), job[field.COLUMNS] // width
    channel, column = band * grains // down * CHANNEL_GRAIN, strip * panels // across * width
    channels = min((band + 1) * grains // down * CHANNEL_GRAIN, job[patches.CHANNELS]) - channel
    columns = (strip + 1) * panels // across * width - column
    product, run = stack(patches.PRODUCT_WORDS), stack(patches.RUN_WORDS)
    product[patches.ROWS], product[patches.COLUMNS] = channels, columns
    product[patches.ROW_STEP], product[patches.PANEL_STEP] = size, GROUP * width * size
    sums = job[field.PARTIALS] + (part * job[patches.CHANNELS] + channel) * step
    product[patches.SUMS], product[patches.SUMS_ROW_STEP] = sums + column * size, step
    product[patches.RIGHT] = scratch + job[patches.RIGHT_AT]
    product[patches.RIGHT_PLANE_STEP] = job[patches.RIGHT_STEP]
    offsets = scratch + patches.PLANE_OFFSETS_AT
    for index in range(GROUP):
        offsets[index] = index * job[patches.PITCH]
    c.memset(scratch + job[patches.SPARE_AT], 0, columns * size)
    start, last = part * job[patches.PATCHES] // slices, (part + 1) * job[patches.PATCHES] // slices
    for first in range(start, last, GROUP):
        patch, end = first, min(first + GROUP, last)
        while patch < end:
            left = scratch + job[patches.LEFT_AT] + (patch - first) * job[patches.PITCH]
            right = scratch + job[patches.RIGHT_AT] + (patch - first) * width * size
            patch += find_run(job, run, patch, end)
            spread_pixels(job, run, channel, channels, left)
            spread_results(job, run, column, columns, right, scratch)
        product[patches.DEPTH], product[patches.ACCUMULATES] = end - first, first != start
        multiply_planes(job, product, scratch)


def spread_results(
    job: Word, run: Word, column: Word, columns: Word, planes: Word, scratch: Word
) -> None:
    size, across, places = job[field.ELEMENT_BYTES], job[field.DEPTH_STEP], stack(4)
    corner = job[field.RIGHT] + first_pixel(job, run) * across + column * size
    line, zeros = job[field.WIDTH] * size, scratch + job[patches.SPARE_AT]
    kernel, plane_step = job[patches.SPREAD_RIGHT], job[patches.RIGHT_STEP]
    for x in range(run[patches.START], run[patches.END], 2):
        place_results(job, run, x, places, corner, job[patches.WIDE] * across, across, zeros)
        call(kernel, places, 0, planes, plane_step, GROUP * line, columns)
        corner, planes = corner + 2 * across, planes + line


@unhurried
def gather_taps(job: Word, tile: Word, scratch: Word) -> None:
    channels, columns, line = job[patches.CHANNELS], job[field.COLUMNS], job[patches.SUMS_STEP]
    first, end = tile * channels // job[field.DOWN], (tile + 1) * channels // job[field.DOWN]
    step, places = channel_step(job), stack(9)
    for channel in range(first, end):
        sums = job[field.PARTIALS] + channel * step
        for part in range(1, job[field.SLICES]):
            call(job[field.ADD], sums, sums, sums + part * channels * step, PLANES * columns)
        for tap in range(9):
            places[tap] = job[field.RESULT] + (tap * channels + channel) * line
        if not call(job[patches.GATHER], places, sums, line, columns):
            for tap in range(9):
                sum_directly(job, tap * channels + channel, 0, columns, places[tap], scratch)
    if job[field.EPILOGUE]:
        scratch[field.RAW_RESULT] = job[field.RESULT]
        for row in range(0, 9 * channels, channels):
            finish_rows(job, row + first, row + end, 0, columns, scratch)
