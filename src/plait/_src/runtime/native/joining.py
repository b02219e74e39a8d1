"""Copying the items of a list, end to end, on the pool's threads."""

from __future__ import annotations

from plait._src.compiler.native import Word, c, stack
from plait._src.runtime.native.launching import run_tiles, threads_for
from plait._src.runtime.native.memory import DATA, HEADER_BYTES, LENGTH

# The words of a copy.
TARGET = 0
ITEMS = 1
ITEM_BYTES = 2
ROW_BYTES = 3
TOTAL = 4
PARTS = 5
COPY_WORDS = 6


def copy_items(
    registers: Word, result: Word, items: Word, item_bytes: Word, row_bytes: Word, total: Word
) -> None:
    """Each item takes `item_bytes`, of zeros if it is not set, or `row_bytes` for each row."""
    copy, threads = stack(COPY_WORDS), threads_for(registers, 2 * total)
    copy[TARGET], copy[ITEMS], copy[TOTAL], copy[PARTS] = result[DATA], items, total, threads
    copy[ITEM_BYTES], copy[ROW_BYTES] = item_bytes, row_bytes
    run_tiles(copy_part, copy, threads, threads, 0)


def copy_part(copy: Word, part: Word, scratch: Word) -> None:
    start, end = part * copy[TOTAL] // copy[PARTS], (part + 1) * copy[TOTAL] // copy[PARTS]
    items, place = copy[ITEMS], 0
    for index in range(items[LENGTH]):
        item, size = items[DATA][index], copy[ITEM_BYTES]
        if item and copy[ROW_BYTES]:
            size = (item + HEADER_BYTES)[0] * copy[ROW_BYTES]
        first, last = max(place, start), min(place + size, end)
        if first < last and item:
            c.memcpy(copy[TARGET] + first, item[DATA] + first - place, last - first)
        elif first < last:
            c.memset(copy[TARGET] + first, 0, last - first)
        place += size
