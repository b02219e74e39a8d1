"""Attempts at `CropAndResize` and its gradients: they check the boxes, and deal out the tiles."""

from __future__ import annotations

from plait._src.compiler import crop_fields as field
from plait._src.compiler.native import Word, load_integer, saturating_multiply, stack
from plait._src.runtime.native.attempts import data_of, produce, produce_rows, size_of
from plait._src.runtime.native.launching import TILES_PER_THREAD, run_tiles, threads_for

_EXPONENT = 0x7F800000
# Up to here float32 has every half, so no place rounds to a pixel outside the image.
_LONGEST_SIDE = 1 << 23
_WORK_PER_PIXEL = 100
_WORK_PER_CHANNEL = 8


def describe(registers: Word, tensor: Word, shape: Word) -> Word:
    for axis in range(4):
        shape[axis] = size_of(registers, tensor, axis)
    return data_of(registers, tensor)


def run_on_boxes(registers: Word, job: Word, operands: Word, kernel: Word, tiles: Word) -> Word:
    """`operands` are the boxes and their images' indices. Each thread gets so many `tiles`."""
    job[field.BOXES], job[field.OWNERS] = (
        data_of(registers, operands[0]),
        data_of(registers, operands[1]),
    )
    if max(job[field.HEIGHT], job[field.WIDTH]) > _LONGEST_SIDE or job[field.CHANNELS] < 1:
        return 0
    for box in range(job[field.COUNT]):
        owner = load_integer(job[field.OWNERS] + 4 * box, 4)
        if owner < 0 or owner >= job[field.BATCH]:
            return 0
    for corner in range(4 * job[field.COUNT]):
        if load_integer(job[field.BOXES] + 4 * corner, 4) & _EXPONENT == _EXPONENT:
            return 0
    pixels = job[field.COUNT] * job[field.CROP_HEIGHT] * job[field.CROP_WIDTH]
    work = saturating_multiply(pixels, _WORK_PER_PIXEL + _WORK_PER_CHANNEL * job[field.CHANNELS])
    threads = threads_for(registers, work)
    job[field.TILES] = threads * tiles
    return run_tiles(kernel, job, job[field.TILES], threads, 0)


def crop(registers: Word, table: Word) -> Word:
    """`CropAndResize`. Attributes: the kernel, and the bits of `extrapolation_value`."""
    job, sides = stack(field.JOB_WORDS), data_of(registers, table[3])
    job[field.IMAGES], job[field.FILL] = describe(registers, table[0], job), table[6]
    job[field.COUNT], job[field.COUNT + field.CHANNELS] = (
        size_of(registers, table[1], 0),
        job[field.CHANNELS],
    )
    job[field.CROP_HEIGHT], job[field.CROP_WIDTH] = (
        load_integer(sides, 4),
        load_integer(sides + 4, 4),
    )
    if min(job[field.CROP_HEIGHT], job[field.CROP_WIDTH]) < 1:
        return 0
    job[field.CROPS] = produce(registers, table[4], 4, job + 8 * field.COUNT)
    return job[field.CROPS] and run_on_boxes(registers, job, table + 8, table[5], TILES_PER_THREAD)


def spread_crops(registers: Word, table: Word) -> Word:
    """`CropAndResizeGradImage`. Attribute: the kernel."""
    job = stack(field.JOB_WORDS)
    job[field.CROPS] = describe(registers, table[0], job + 8 * field.COUNT)
    if size_of(registers, table[3], 0) != 4:
        return 0
    for axis in range(4):
        job[axis] = load_integer(data_of(registers, table[3]) + 4 * axis, 4)
    if (
        min(job[field.HEIGHT], job[field.WIDTH]) < 1
        or job[field.CHANNELS] != job[field.COUNT + field.CHANNELS]
    ):
        return 0
    job[field.IMAGES] = produce(registers, table[4], 4, job)
    return job[field.IMAGES] and run_on_boxes(registers, job, table + 8, table[5], 1)


def pull_boxes(registers: Word, table: Word) -> Word:
    """`CropAndResizeGradBoxes`. Attribute: the kernel."""
    job = stack(field.JOB_WORDS)
    job[field.CROPS] = describe(registers, table[0], job + 8 * field.COUNT)
    job[field.IMAGES] = describe(registers, table[1], job)
    job[field.PULLS] = produce_rows(registers, table[4], job[field.COUNT], 4)
    return job[field.PULLS] and run_on_boxes(registers, job, table + 16, table[5], TILES_PER_THREAD)
