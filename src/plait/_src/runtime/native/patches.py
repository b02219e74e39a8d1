"""What a convolution and its filter's gradient share when they go by Winograd's method.

The results of an image are cut into patches of 2 by 2, which are counted along rows, and taken a
group at a time. `compiler/winograd_code.py` has the transforms.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, call, stack, unhurried
from plait._src.compiler.product_code import LOW_HEIGHT, UNROLLING
from plait._src.compiler.winograd_code import PLANES
from plait._src.runtime.native import product_fields as field
from plait._src.runtime.native.launching import pieces, round_up
from plait._src.runtime.native.product_fields import fill_offsets, offset_along

# A job starts with the words of a product. These come from registers, and steps count bytes.
IMAGES = field.WORDS
TALL = IMAGES + 1  # The height and the width of the results.
WIDE = IMAGES + 2
CHANNELS = IMAGES + 3
IMAGE_STEP = IMAGES + 4
DOWN_STEP = IMAGES + 5
ACROSS_STEP = IMAGES + 6
SPREAD_LEFT = IMAGES + 7
SPREAD_RIGHT = IMAGES + 8
GATHER = IMAGES + 9
GIVEN_END = IMAGES + 10
PATCHES = GIVEN_END
GROUP = GIVEN_END + 1  # The most patches in one.
PITCH = GIVEN_END + 2  # From one patch to the next in a plane of pixels.
# Where a thread's scratch memory has each set of planes, and the step from plane to plane.
LEFT_AT = GIVEN_END + 3
LEFT_STEP = GIVEN_END + 4
RIGHT_AT = GIVEN_END + 5
RIGHT_STEP = GIVEN_END + 6
SUMS_AT = GIVEN_END + 7
SUMS_STEP = GIVEN_END + 8
SPARE_AT = GIVEN_END + 9  # A row that stands for the results past an image's edge.
WORDS = GIVEN_END + 10

FEWEST_PATCHES = 16
"""Open sizes that turn out to give fewer are summed directly."""

# The words of a run: the patches of a group that lie side by side in one image.
IMAGE = 0
TOP = 1
START = 2  # In results, as are `TOP` and `END`.
END = 3
RUN_WORDS = 4

# Scratch memory starts as a product's does, with this table of offsets in place of packed ones.
PLANE_OFFSETS_AT = field.PACKED_OFFSETS_AT
PLANES_AT = field.LEFTS_AT


@unhurried
def read_images(job: Word, registers: Word, operands: Word) -> None:
    for index in range(GIVEN_END - IMAGES):
        job[IMAGES + index] = registers[operands[index]]
    job[PATCHES] = job[IMAGES] * pieces(job[TALL], 2) * pieces(job[WIDE], 2)


def staggered(size: Word) -> Word:
    """An odd number of cache lines, so that places so far apart fall into different sets."""
    return round_up(size, 64) | 64


def find_run(job: Word, run: Word, patch: Word, end: Word) -> Word:
    """Describe the run that starts at `patch`, and count its patches."""
    across, down = pieces(job[WIDE], 2), pieces(job[TALL], 2)
    row, count = patch // across, min(across - patch % across, end - patch)
    run[IMAGE], run[TOP], run[START] = row // down, row % down * 2, patch % across * 2
    run[END] = min(run[START] + 2 * count, job[WIDE])
    return count


def first_pixel(job: Word, run: Word) -> Word:
    return (run[IMAGE] * job[TALL] + run[TOP]) * job[WIDE] + run[START]


def spread_pixels(job: Word, run: Word, channel: Word, channels: Word, planes: Word) -> None:
    """Past an odd edge the last pixel is repeated. It reaches no result that is there."""
    down, across, size = job[DOWN_STEP], job[ACROSS_STEP], job[field.ELEMENT_BYTES]
    corner = job[field.LEFT] + run[IMAGE] * job[IMAGE_STEP] + run[TOP] * down + channel * size
    last_row, places = min(job[TALL] + 1 - run[TOP], 3), stack(PLANES)
    line = job[field.WIDTH] * size
    for x in range(run[START], run[END], 2):
        last = min(job[WIDE] + 1 - x, 3) * across
        for row in range(4):
            start, four = corner + min(row, last_row) * down + x * across, places + 32 * row
            four[0], four[1] = start, start + across
            four[2], four[3] = start + 2 * across, start + last
        call(job[SPREAD_LEFT], places, 0, planes, job[LEFT_STEP], line, channels)
        planes += job[PITCH]


def place_results(
    job: Word, run: Word, x: Word, places: Word, corner: Word, down: Word, across: Word, spare: Word
) -> None:
    """The addresses of a patch's four results, or `spare` for those past the edge."""
    has_right, has_below = x + 1 < job[WIDE], run[TOP] + 1 < job[TALL]
    places[0], places[1] = corner, corner + across if has_right else spare
    places[2] = corner + down if has_below else spare
    places[3] = corner + down + across if has_right & has_below else spare


# The words of a product of planes.
ROWS = 0
DEPTH = 1
COLUMNS = 2
ROW_STEP = 3
PANEL_STEP = 4
SUMS = 5
SUMS_ROW_STEP = 6
ACCUMULATES = 7
RIGHT = 8
RIGHT_PLANE_STEP = 9
PRODUCT_WORDS = 10


def multiply_planes(job: Word, product: Word, scratch: Word) -> None:
    """While it works on one plane, it prefetches the right operand of the next."""
    rows, depth, height = product[ROWS], product[DEPTH], job[field.HEIGHT]
    lefts, panel_step, columns = stack(16), product[PANEL_STEP], product[COLUMNS]
    panel_bytes = depth * job[field.WIDTH] * job[field.ELEMENT_BYTES]
    for plane in range(PLANES):
        left = scratch + job[LEFT_AT] + plane * job[LEFT_STEP]
        right = product[RIGHT] + plane * product[RIGHT_PLANE_STEP]
        ahead = product[RIGHT] + (plane + 1) % PLANES * product[RIGHT_PLANE_STEP]
        sums, row, fetched = product[SUMS] + plane * job[SUMS_STEP], 0, 0
        while row < rows:
            rest = rows - row
            is_low = rest <= LOW_HEIGHT or (rest > height and rest <= 2 * LOW_HEIGHT)
            count = min(rest, LOW_HEIGHT if is_low else height)
            for index in range(count):
                lefts[index] = left + (row + index) * product[ROW_STEP]
            call(
                job[field.LOW_STRIP if is_low else field.HIGH_STRIP], lefts,
                scratch + PLANE_OFFSETS_AT, depth, right, panel_step,
                sums + row * product[SUMS_ROW_STEP], product[SUMS_ROW_STEP], count, columns,
                product[ACCUMULATES], ahead + fetched, 64, panel_step,
                columns if fetched < panel_bytes else 0,
            )  # fmt: skip
            row, fetched = row + count, fetched + depth // UNROLLING * 64


@unhurried
def sum_directly(
    job: Word, row: Word, column: Word, columns: Word, place: Word, scratch: Word
) -> None:
    """One row of the product, the plain way. The transforms turn an infinity into NaN."""
    registers, size, depth = job[field.REGISTERS], job[field.ELEMENT_BYTES], job[field.DEPTH]
    left, offsets, step = stack(1), scratch + field.OFFSETS_AT, job[field.DEPTH_STEP]
    left[0] = job[field.LEFT] + offset_along(registers, job[field.ROW_AXES], row)
    for start in range(0, depth, field.DEEPEST_BLOCK):
        count = min(field.DEEPEST_BLOCK, depth - start)
        fill_offsets(offsets, registers, job[field.DEPTH_AXES], start, count, 0)
        call(
            job[field.ROW_KERNEL], left, offsets, count,
            job[field.RIGHT] + start * step + column * size, job[field.WIDTH] * size, place, 0, 1,
            columns, start != 0, step, 0, 0,
        )  # fmt: skip
