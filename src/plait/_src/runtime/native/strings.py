"""Attempts at comparing and hashing strings, which are `bytes` in an array that never changes."""

from __future__ import annotations

from plait._src.compiler.native import Word, c, load_integer, low_half, store_integer
from plait._src.ops.fingerprints import K0, K1, K2
from plait._src.runtime.native.attempts import BLOCK, produce
from plait._src.runtime.native.bridge import (
    ARRAY_DATA,
    ARRAY_FLAGS,
    ARRAY_RANK,
    ARRAY_SHAPE,
    PLAIN,
    TYPE,
)
from plait._src.runtime.native.memory import OWNER
from plait._src.runtime.native.registers import hold_gil

# A `bytes` object's length is a word, and its text starts at an offset in bytes.
TEXT_LENGTH = 2
TEXT_OFFSET = 32
LONGEST_HASHED = 64


def produce_alike(registers: Word, tensor: Word, array: Word) -> Word:
    """The memory for an output with the array's shape, or 0 if the array has strides."""
    hold_gil(registers)
    if array[ARRAY_FLAGS] & PLAIN != PLAIN:
        return 0
    return produce(registers, tensor, low_half(array[ARRAY_RANK]), array[ARRAY_SHAPE])


def length_of(array: Word) -> Word:
    length = 1
    for axis in range(low_half(array[ARRAY_RANK])):
        length *= array[ARRAY_SHAPE][axis]
    return length


def compare_with_one(registers: Word, table: Word) -> Word:
    """`Equal` or `NotEqual` with a scalar. Attributes: `bytes`, and the result for equals."""
    array = registers[table[0][BLOCK]][OWNER]
    results = produce_alike(registers, table[2], array)
    wanted = registers[table[1][BLOCK]][OWNER][ARRAY_DATA][0]
    if not results or wanted[TYPE] != table[3]:
        return 0
    texts, length, if_equal = array[ARRAY_DATA], wanted[TEXT_LENGTH], table[4]
    for position in range(length_of(array)):
        text = texts[position]
        is_equal = text == wanted
        if not is_equal:
            if text[TYPE] != table[3]:
                return 0
            if text[TEXT_LENGTH] == length:
                is_equal = not low_half(c.memcmp(text + TEXT_OFFSET, wanted + TEXT_OFFSET, length))
        store_integer(results + position, 1, is_equal == if_equal)
    return 1


def shifted(word: Word, count: Word) -> Word:
    return word >> count & (1 << 64 - count) - 1


def rotated(word: Word, count: Word) -> Word:
    return shifted(word, count) | word << 64 - count


def mixed(word: Word) -> Word:
    return word ^ shifted(word, 47)


def combined(first: Word, second: Word, factor: Word) -> Word:
    return mixed((second ^ mixed((first ^ second) * factor)) * factor) * factor


def fingerprint(text: Word, length: Word) -> Word:
    """`ops.fingerprints.fingerprint64`, up to `LONGEST_HASHED` bytes."""
    end, factor = text + length, K2 + 2 * length
    if not length:
        return K2
    if length < 4:
        front = load_integer(text, 1) & 0xFF | (load_integer(text + length // 2, 1) & 0xFF) << 8
        return mixed(front * K2 ^ (length + 4 * (load_integer(end - 1, 1) & 0xFF)) * K0) * K2
    if length < 8:
        first, last = load_integer(text, 4) & 0xFFFFFFFF, load_integer(end - 4, 4) & 0xFFFFFFFF
        return combined(length + 8 * first, last, factor)
    if length <= 16:
        first, last = text[0] + K2, end[-1]
        front = rotated(last, 37) * factor + first
        return combined(front, (rotated(first, 25) + last) * factor, factor)
    first, last = text[0] * (K1 if length <= 32 else K2), end[-1] * factor
    front = rotated(first + text[1], 43) + rotated(last, 30) + end[-2] * K2
    back = combined(front, first + rotated(text[1] + K2, 18) + last, factor)
    if length <= 32:
        return back
    third, last = text[2] * factor, (front + end[-4]) * factor
    front = rotated(third + text[3], 43) + rotated(last, 30) + (back + end[-3]) * factor
    return combined(front, third + rotated(text[3] + first, 18) + last, factor)


def hash_to_buckets(registers: Word, table: Word) -> Word:
    """`StringToHashBucketFast`. Attributes: `bytes`, and the number of buckets, below 2**62."""
    array, buckets = registers[table[0][BLOCK]][OWNER], table[3]
    results = produce_alike(registers, table[1], array)
    if not results:
        return 0
    for position in range(length_of(array)):
        text = array[ARRAY_DATA][position]
        if text[TYPE] != table[2] or text[TEXT_LENGTH] > LONGEST_HASHED:
            return 0
        word = fingerprint(text + TEXT_OFFSET, text[TEXT_LENGTH])
        # The hash has no sign, and `%` takes one.
        results[position] = (shifted(word, 1) % buckets * 2 + (word & 1)) % buckets
    return 1
