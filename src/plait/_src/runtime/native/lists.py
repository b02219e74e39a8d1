"""Tensor lists. An item refers to its tensor's block, so storing and fetching copy nothing.

A shape among an instruction's operands is a rank and then a register for each size. Where the
register's number is negated, the size is not known yet, and the instruction fills it in.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, c, call, saturating_multiply
from plait._src.runtime.native.joining import copy_items
from plait._src.runtime.native.memory import (
    CAPACITY,
    COUNT,
    DATA,
    HEADER_BYTES,
    ITEM,
    KIND,
    LENGTH,
    LIST,
    OWNER,
    allocate,
    release,
    retain,
)
from plait._src.runtime.native.registers import (
    BAD_INDEX,
    BAD_ITEM,
    DETAIL,
    NO_MEMORY,
    UNSET_ITEM,
    fail,
)


def after_shape(shape: Word) -> Word:
    return shape + 8 + 8 * shape[0]


def shape_bytes(registers: Word, shape: Word, size: Word) -> Word:
    for axis in range(shape[0]):
        size = saturating_multiply(size, registers[max(shape[1 + axis], -shape[1 + axis])])
    return size


def match_shape(registers: Word, shape: Word, rank: Word, sizes: Word, may_fill: Word) -> Word:
    if rank != shape[0]:
        return 0
    for axis in range(rank):
        register = shape[1 + axis]
        if register < 0 and may_fill:
            registers[-register] = sizes[axis]
        elif registers[max(register, -register)] != sizes[axis]:
            return 0
    return 1


def make_item(block: Word, offset: Word, rank: Word) -> Word:
    item = allocate(8 * rank)
    if item:
        item[OWNER] = retain(block[OWNER] if block[KIND] == ITEM else block)
        item[KIND], item[DATA], item[LENGTH] = ITEM, block[DATA] + offset, rank
    return item


def shaped_item(registers: Word, block: Word, offset: Word, shape: Word) -> Word:
    item = make_item(block, offset, shape[0])
    if item:
        for axis in range(shape[0]):
            (item + HEADER_BYTES)[axis] = registers[shape[1 + axis]]
    return item


def resized(old: Word, length: Word, is_last_use: Word) -> Word:
    """A list of this length that may be changed, starting with the items of `old`, if any."""
    kept = min(old[LENGTH], length) if old else 0
    if old and is_last_use and old[COUNT] == 1 and length <= old[CAPACITY] // 8:
        result = retain(old)
        for index in range(kept, old[LENGTH]):
            release(old[DATA][index])
    else:
        result = allocate(saturating_multiply(length, 16 if old else 8))
        if not result:
            return 0
        for index in range(kept):
            result[DATA][index] = retain(old[DATA][index])
    for index in range(kept, length):
        result[DATA][index] = 0
    result[KIND], result[LENGTH] = LIST, length
    return result


def bad_index(registers: Word, at: Word, index: Word, length: Word) -> Word:
    registers[DETAIL], registers[DETAIL + 1] = index, length
    return fail(registers, at, BAD_INDEX)


def new_list(registers: Word, at: Word) -> Word:
    """result, length."""
    registers[at[1]] = resized(0, registers[at[2]], 0)
    return at + 24 if registers[at[1]] else fail(registers, at, NO_MEMORY)


def resize_list(registers: Word, at: Word) -> Word:
    """result, length, list, whether this is its last use."""
    if registers[at[2]] < 0:
        return bad_index(registers, at, registers[at[2]], registers[at[3]][LENGTH])
    registers[at[1]] = resized(registers[at[3]], registers[at[2]], at[4])
    return at + 40 if registers[at[1]] else fail(registers, at, NO_MEMORY)


def measure_list(registers: Word, at: Word) -> Word:
    """result, list."""
    registers[at[1]] = registers[at[2]][LENGTH]
    return at + 24


def fill_list(registers: Word, at: Word) -> Word:
    """a new list, a block with a row for each item, literal element size, a row's shape."""
    items, size = registers[at[1]], shape_bytes(registers, at + 32, at[3])
    for index in range(items[LENGTH]):
        items[DATA][index] = shaped_item(registers, registers[at[2]], index * size, at + 32)
        if not items[DATA][index]:
            return fail(registers, at, NO_MEMORY)
    return after_shape(at + 32)


def set_item(registers: Word, at: Word) -> Word:
    """result, list, whether this is its last use, index, whether it may grow, block, shape."""
    old, index = registers[at[2]], registers[at[4]]
    if index < 0 or (index >= old[LENGTH] and not at[5]):
        return bad_index(registers, at, index, old[LENGTH])
    result = resized(old, max(old[LENGTH], index + 1), at[3])
    registers[at[1]] = result
    item = shaped_item(registers, registers[at[6]], 0, at + 56) if result else 0
    if not item:
        return fail(registers, at, NO_MEMORY)
    release(result[DATA][index])
    result[DATA][index] = item
    return after_shape(at + 56)


def fits(registers: Word, shape: Word, item: Word, may_fill: Word) -> Word:
    return match_shape(registers, shape, item[LENGTH], item + HEADER_BYTES, may_fill)


def has_gaps(shape: Word) -> Word:
    gaps = 0
    for axis in range(shape[0]):
        gaps |= shape[1 + axis] < 0
    return gaps


def agree_on_shape(registers: Word, items: Word, shape: Word) -> Word:
    """0 if the items that are set all fit `shape` and fill its gaps. Otherwise, why not."""
    found = 0
    for index in range(items[LENGTH]):
        item = items[DATA][index]
        if item and not fits(registers, shape, item, not found):
            return BAD_ITEM
        found |= item
    return 0 if found or not has_gaps(shape) else UNSET_ITEM


def get_item(registers: Word, at: Word) -> Word:
    """result, list, index, literal element size, shape."""
    items, index, shape = registers[at[2]], registers[at[3]], at + 40
    if index < 0 or index >= items[LENGTH]:
        return bad_index(registers, at, index, items[LENGTH])
    item = items[DATA][index]
    if item:
        registers[at[1]] = retain(item)
        return (
            after_shape(shape) if fits(registers, shape, item, 1) else fail(registers, at, BAD_ITEM)
        )
    if has_gaps(shape) and agree_on_shape(registers, items, shape):
        return fail(registers, at, UNSET_ITEM)
    size = shape_bytes(registers, shape, at[4])
    registers[at[1]] = allocate(size)
    if not registers[at[1]]:
        return fail(registers, at, NO_MEMORY)
    c.memset(registers[at[1]][DATA], 0, size)
    return after_shape(shape)


def stack_items(registers: Word, at: Word) -> Word:
    """result, list, literal element size, an item's shape."""
    items, shape = registers[at[2]], at + 32
    reason = agree_on_shape(registers, items, shape)
    if reason:
        return fail(registers, at, reason)
    size = shape_bytes(registers, shape, at[3])
    result = allocate(saturating_multiply(size, items[LENGTH]))
    registers[at[1]] = result
    if not result:
        return fail(registers, at, NO_MEMORY)
    copy_items(registers, result, items, size, 0, size * items[LENGTH])
    return after_shape(shape)


def join_items(registers: Word, at: Word) -> Word:
    """result, list, literal element size, the result's shape, whose first size is not known."""
    items, shape = registers[at[2]], at + 32
    first, rows, count, last = -shape[1], 0, 0, 0
    for index in range(items[LENGTH]):
        item = items[DATA][index]
        if item:
            if not fits(registers, shape, item, 1):
                return fail(registers, at, BAD_ITEM)
            rows, count, last = rows + registers[first], count + 1, item
    registers[first] = 1
    row_bytes = shape_bytes(registers, shape, at[3])
    registers[first] = rows
    result = retain(last) if count == 1 else allocate(saturating_multiply(rows, row_bytes))
    registers[at[1]] = result
    if not result:
        return fail(registers, at, NO_MEMORY)
    if count > 1:
        copy_items(registers, result, items, 0, row_bytes, rows * row_bytes)
    return after_shape(shape)


def add_lists(registers: Word, at: Word) -> Word:
    """result, left, whether this is its last use, right, literal element size, adding kernel."""
    right = registers[at[4]]
    result = resized(registers[at[2]], registers[at[2]][LENGTH], at[3])
    registers[at[1]] = result
    if not result:
        return fail(registers, at, NO_MEMORY)
    for index in range(min(result[LENGTH], right[LENGTH])):
        a, b = result[DATA][index], right[DATA][index]
        if a and b:
            if a[LENGTH] != b[LENGTH] or differ(a + HEADER_BYTES, b + HEADER_BYTES, a[LENGTH]):
                return fail(registers, at, BAD_ITEM)
            result[DATA][index] = add_items(a, b, at[5], at[6])
            release(a)
            if not result[DATA][index]:
                return fail(registers, at, NO_MEMORY)
        elif b:
            result[DATA][index] = retain(b)
    return at + 56


def differ(left: Word, right: Word, count: Word) -> Word:
    difference = 0
    for index in range(count):
        difference |= left[index] ^ right[index]
    return difference


def add_items(a: Word, b: Word, element_bytes: Word, kernel: Word) -> Word:
    count = 1
    for axis in range(a[LENGTH]):
        count *= (a + HEADER_BYTES)[axis]
    total = allocate(count * element_bytes)
    item = make_item(total, 0, a[LENGTH]) if total else 0
    if item:
        call(kernel, total[DATA], a[DATA], b[DATA], count)
        c.memcpy(item + HEADER_BYTES, a + HEADER_BYTES, 8 * a[LENGTH])
    release(total)
    return item
