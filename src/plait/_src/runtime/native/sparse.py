"""Attempts at the ops that carry sparse features from a parser to an embedding."""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    c,
    load_integer,
    saturating_multiply,
    store_integer,
)
from plait._src.runtime.native.attempts import (
    ELEMENT_BYTES,
    RANK,
    count_of,
    data_of,
    produce,
    produce_rows,
    size_of,
)
from plait._src.runtime.native.memory import LARGEST_REQUEST
from plait._src.runtime.native.searching import element_at, rank_of, set_element


def find_true(registers: Word, table: Word) -> Word:
    """`Where` of bools."""
    flags, length = data_of(registers, table[0]), count_of(registers, table[0])
    rank, count = table[0][RANK], 0
    for position in range(length):
        count += load_integer(flags + position, 1) != 0
    row, position = produce_rows(registers, table[1], count, rank), 0
    if not row:
        return 0
    for _ in range(count):
        while position + 8 <= length and not load_integer(flags + position, 4):
            position += 4
        while not load_integer(flags + position, 1):
            position += 1
        rest = position
        for later in range(rank - 1):
            size = size_of(registers, table[0], rank - 1 - later)
            rest, row[rank - 1 - later] = rest // size, rest % size
        row[0], row, position = rest, row + 8 * rank, position + 1
    return 1


def offset_of(index: Word, sizes: Word, rank: Word) -> Word:
    """The position of an index among all elements, or -1 if it is outside."""
    offset = 0
    for axis in range(rank):
        if index[axis] < 0 or index[axis] >= sizes[axis]:
            return -1
        offset = offset * sizes[axis] + index[axis]
    return offset


def reshape_entries(registers: Word, table: Word) -> Word:
    """`SparseReshape`, with no size of zero."""
    count, rank = size_of(registers, table[0], 0), size_of(registers, table[0], 1)
    old, wanted = data_of(registers, table[1]), data_of(registers, table[2])
    new_rank, total, given, open_axis = size_of(registers, table[2], 0), 1, 1, -1
    indices = produce_rows(registers, table[3], count, new_rank)
    new = produce_rows(registers, table[4], new_rank, 0)
    if not indices or not new or size_of(registers, table[1], 0) != rank:
        return 0
    for axis in range(rank):
        total = saturating_multiply(total, max(old[axis], 0))
    for axis in range(new_rank):
        new[axis] = wanted[axis]
        if wanted[axis] == -1 and open_axis < 0:
            open_axis = axis
        else:
            given = saturating_multiply(given, max(wanted[axis], 0))
    if not total or not given or total > LARGEST_REQUEST or total % given:
        return 0
    if open_axis >= 0:
        new[open_axis] = total // given
    elif given != total:
        return 0
    for entry in range(count):
        rest = offset_of(data_of(registers, table[0]) + 8 * entry * rank, old, rank)
        if rest < 0:
            return 0
        for later in range(new_rank):
            axis = new_rank - 1 - later
            rest, indices[entry * new_rank + axis] = rest // new[axis], rest % new[axis]
    return 1


def spread_entries(registers: Word, table: Word) -> Word:
    """`SparseToDense` of a matrix of indices and a vector of values. Attribute: `validate`."""
    count, rank = size_of(registers, table[0], 0), size_of(registers, table[0], 1)
    if size_of(registers, table[1], 0) != rank or size_of(registers, table[2], 0) != count:
        return 0
    sizes, size = data_of(registers, table[1]), table[4][ELEMENT_BYTES]
    dense, length, previous = produce(registers, table[4], rank, sizes), 1, -1
    if not dense:
        return 0
    for axis in range(rank):
        length *= sizes[axis]
    default, values = (
        element_at(data_of(registers, table[3]), 0, size),
        data_of(registers, table[2]),
    )
    for position in range(length):
        set_element(dense, position, size, default)
    for entry in range(count):
        offset = offset_of(data_of(registers, table[0]) + 8 * entry * rank, sizes, rank)
        if offset < 0 or (table[5] and offset <= previous):
            return 0
        set_element(dense, offset, size, element_at(values, entry, size))
        previous = offset
    return 1


def fill_empty_rows(registers: Word, table: Word) -> Word:
    """`SparseFillEmptyRows` of entries whose rows are in order."""
    count, rank = size_of(registers, table[0], 0), size_of(registers, table[0], 1)
    if not rank or size_of(registers, table[1], 0) != count:
        return 0
    indices, rows = data_of(registers, table[0]), data_of(registers, table[2])[0]
    total, previous, size = count + rows, -1, table[1][ELEMENT_BYTES]
    for entry in range(count):
        row = indices[entry * rank]
        if row < max(previous, 0) or row >= rows:
            return 0
        total, previous = total - (row != previous), row
    filled = produce_rows(registers, table[4], total, rank)
    values = produce_rows(registers, table[5], total, 0)
    is_empty = produce_rows(registers, table[6], rows, 0)
    places, entry, place = produce_rows(registers, table[7], count, 0), 0, 0
    if not (filled and values and is_empty and places):
        return 0
    for row in range(rows):
        store_integer(is_empty + row, 1, entry == count or indices[entry * rank] != row)
        if load_integer(is_empty + row, 1):
            c.memset(filled + 8 * place * rank, 0, 8 * rank)[0] = row
            set_element(values, place, size, element_at(data_of(registers, table[3]), 0, size))
            place += 1
        while entry < count and indices[entry * rank] == row:
            c.memcpy(filled + 8 * place * rank, indices + 8 * entry * rank, 8 * rank)
            set_element(values, place, size, element_at(data_of(registers, table[1]), entry, size))
            places[entry], entry, place = place, entry + 1, place + 1
    return 1


def bisect_rows(registers: Word, table: Word) -> Word:
    """`LowerBound` or `UpperBound`, where it meets no NaN.

    Attributes: whether a value goes after its equals, and the bits of infinity, or 0 for integers.
    """
    rows, length = size_of(registers, table[0], 0), size_of(registers, table[0], 1)
    width, size = size_of(registers, table[1], 1), table[0][ELEMENT_BYTES]
    places, infinity = produce_rows(registers, table[2], rows, width), table[4]
    magnitudes = (1 << 8 * size - 1) - 1
    if not places or size_of(registers, table[1], 0) != rows:
        return 0
    for position in range(rows * width):
        value, start = element_at(data_of(registers, table[1]), position, size), position // width
        low, left, wanted = 0, length, rank_of(value, magnitudes, infinity)
        while left:
            half = left // 2
            middle = element_at(data_of(registers, table[0]), start * length + low + half, size)
            if infinity and max(value & magnitudes, middle & magnitudes) > infinity:
                return 0
            found = rank_of(middle, magnitudes, infinity)
            if found < wanted or (table[3] and found == wanted):
                low, left = low + half + 1, left - half - 1
            else:
                left = half
        set_element(places, position, table[2][ELEMENT_BYTES], low)
    return 1
