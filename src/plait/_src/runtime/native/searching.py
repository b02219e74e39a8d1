"""Kernels that branch on each element: `Unique` and `Greatest`. They see elements as integers."""

from __future__ import annotations

from plait._src.compiler.indexing import SPAN
from plait._src.compiler.native import Word, bit_length, c, load_integer, store_integer
from plait._src.runtime.native.memory import DATA

SCRATCH_BYTES_PER_ELEMENT = 32
_GOLDEN_RATIO = -0x61C8864680B583EB
_LARGEST = (1 << 63) - 1


def element_at(data: Word, position: Word, size: Word) -> Word:
    return data[position] if size == 8 else load_integer(data + 4 * position, 4)


def set_element(data: Word, position: Word, size: Word, value: Word) -> None:
    if size == 8:
        data[position] = value
    else:
        store_integer(data + 4 * position, 4, value)


def find_distinct(
    registers: Word,
    operands: Word,
    row: Word,
    row_end: Word,
    column: Word,
    column_end: Word,
    slots: Word,
) -> None:
    """Operands: distinct, places, source, its length, the bytes of an element and of a place, and
    the register for the count. Scratch memory is a hash table of places, each plus one."""
    distinct, places = registers[operands[0]][DATA], registers[operands[1]][DATA]
    source, length = registers[operands[2]][DATA], registers[operands[3]]
    size, place_size = registers[operands[4]], registers[operands[5]]
    bits, count = bit_length(length) + 1, 0
    mask = (1 << bits) - 1
    c.memset(slots, 0, 8 << bits)
    for position in range(length):
        value = element_at(source, position, size)
        slot = value * _GOLDEN_RATIO >> 64 - bits & mask
        while slots[slot] and element_at(distinct, slots[slot] - 1, size) != value:
            slot = slot + 1 & mask
        if not slots[slot]:
            set_element(distinct, count, size, value)
            count += 1
            slots[slot] = count
        set_element(places, position, place_size, slots[slot] - 1)
    registers[operands[6]] = count


def rank_of(bits: Word, magnitudes: Word, infinity: Word) -> Word:
    """An integer in the same order. Zeros are equal, and so are NaNs, which come last."""
    magnitude, sign = bits & magnitudes, bits >> 63
    of_float = _LARGEST if magnitude > infinity else (magnitude ^ sign) - sign
    return of_float if infinity else bits


def find_greatest(
    registers: Word,
    operands: Word,
    row: Word,
    row_end: Word,
    column: Word,
    column_end: Word,
    ranks: Word,
) -> None:
    """Operands: result, source, the greatest of each whole span of it, the length of a row, how
    many to keep, the bytes of an element, and the bits of infinity, or 0 for integers. Scratch
    memory has a word for each that is kept."""
    length, count = registers[operands[3]], registers[operands[4]]
    size, infinity = registers[operands[5]], registers[operands[6]]
    magnitudes, spans = _LARGEST >> 64 - 8 * size, length // SPAN
    for line in range(row, row_end):
        kept = registers[operands[0]][DATA] + 8 * line * count
        source, least = registers[operands[1]][DATA] + line * length * size, 0
        for start in range(0, length, SPAN):
            stop = min(start + SPAN, length)
            if start >= count and stop - start == SPAN:
                peak = element_at(registers[operands[2]][DATA], line * spans + start // SPAN, size)
                stop = stop if rank_of(peak, magnitudes, infinity) > least else start
            for position in range(start, stop):
                rank = rank_of(element_at(source, position, size), magnitudes, infinity)
                if rank > least or position < count:
                    place = min(position, count - 1)
                    while place and ranks[place - 1] < rank:
                        ranks[place], kept[place] = ranks[place - 1], kept[place - 1]
                        place -= 1
                    ranks[place], kept[place] = rank, position
                    least = ranks[min(position, count - 1)]
