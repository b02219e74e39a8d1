"""The attempt at a random op's place in its stream, which spares dropout in a loop a callback."""

from __future__ import annotations

from plait._src.compiler.native import Word, atomic_add
from plait._src.ops.philox import BLOCKS_PER_ELEMENT
from plait._src.ops.random import GENERATION, HAS_SEED, START, UNSEEDED_DRAWS, UNSEEDED_KEY
from plait._src.runtime.native.attempts import data_of, produce_rows


def next_seeded(registers: Word, table: Word) -> Word:
    """`NextStream` with seeds. Attributes: `Seeding.words`, the op's place, and the two seeds."""
    place = table[3]
    if place[GENERATION] != table[2][GENERATION]:
        return 0
    stream = produce_rows(registers, table[1], 3, 0)
    if not stream:
        return 0
    start = atomic_add(place + 8 * START, data_of(registers, table[0])[0] * BLOCKS_PER_ELEMENT)
    stream[0], stream[1], stream[2] = table[4], start, table[5]
    return 1


def next_unseeded(registers: Word, table: Word) -> Word:
    """`NextStream` with no seed at all: a stream for each draw. Attribute: `Seeding.words`."""
    words = table[2]
    if words[HAS_SEED]:
        return 0
    stream = produce_rows(registers, table[1], 3, 0)
    if not stream:
        return 0
    stream[0], stream[1] = words[UNSEEDED_KEY], 0
    stream[2] = atomic_add(words + 8 * UNSEEDED_DRAWS, 1)
    return 1
