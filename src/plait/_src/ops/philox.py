"""Philox 4x32-10 (Salmon et al., 2011), and the distributions that TensorFlow draws from it.

A stream is a function from the numbers of blocks to their random bits, four 32-bit words each.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from plait._src.core.facts import Array

Stream: TypeAlias = Callable[[Array], Array]

BLOCKS_PER_ELEMENT = 256
"""How far a draw moves a stateful op's stream, which leaves room for rejected samples."""

MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
ROUNDS = 10
SCRAMBLING_KEY = (0x3EC8F720, 0x02461E29)
SHORTEST = 1e-7
"""The least uniform number that a normal pair takes the logarithm of."""

_WORD = 0xFFFFFFFF
_MULTIPLIERS = np.array(MULTIPLIERS, np.uint64)[:, None]
_KEY_OFFSETS = np.outer(range(ROUNDS), KEY_STEPS).astype(np.uint64)[..., None]
_CHUNK = 4096
_MOST_SWAPPED = 256
_MANTISSA_BITS = {"float16": 10, "bfloat16": 7, "float32": 23, "float64": 52}


def _words(number: int) -> Array:
    return np.array([[number & _WORD], [(number >> 32) & _WORD]], np.uint64)


def philox(key: int, upper: int, start: int = 0) -> Stream:
    """The stream whose 128-bit counter has `upper` as its upper half, from block `start` on."""
    keys, (third, fourth) = (_words(key) + _KEY_OFFSETS) & _WORD, _words(upper)

    def stream(blocks: Array) -> Array:
        bits = np.empty((len(blocks), 4), np.uint32)
        # In chunks, so that the ten rounds stay in the cache.
        for first in range(0, len(blocks), _CHUNK):
            counters = blocks[first : first + _CHUNK].astype(np.uint64) + np.uint64(start % 2**64)
            halves: Any = np.empty((2, 2, len(counters)), np.uint64)
            even, odd = halves
            even[0], odd[0], even[1], odd[1] = counters & _WORD, counters >> 32, third, fourth
            if start % 2**64 >= 2**63:
                wrapped = counters < np.uint64(start % 2**64)
                even[1, wrapped], odd[1, wrapped] = _words(upper + 1)
            for round_key in keys:
                # Nothing reads the upper halves of `odd`, so they are not cleared.
                products = (even * _MULTIPLIERS)[::-1]
                odd ^= round_key
                odd ^= products >> 32
                odd &= _WORD
                even, odd = odd, products
            bits[first : first + _CHUNK, 0::2], bits[first : first + _CHUNK, 1::2] = even.T, odd.T
        return bits

    return stream


def scrambled(first: int, second: int) -> tuple[int, int]:
    """A key and the upper half of a counter, such that nearby seeds give unrelated streams."""
    # One block, for which Python's integers are far quicker than arrays.
    a, b, c, d = (half >> shift & _WORD for half in (first, second) for shift in (0, 32))
    for turn in range(ROUNDS):
        left, right = c * MULTIPLIERS[1], a * MULTIPLIERS[0]
        a = left >> 32 ^ b ^ (SCRAMBLING_KEY[0] + turn * KEY_STEPS[0]) & _WORD
        c = right >> 32 ^ d ^ (SCRAMBLING_KEY[1] + turn * KEY_STEPS[1]) & _WORD
        b, d = left & _WORD, right & _WORD
    return a | b << 32, c | d << 32


def stateless_stream(first: int, second: int) -> Stream:
    return philox(*scrambled(first, second))


def draw_words(stream: Stream, count: int) -> Array:
    return stream(np.arange(-(-count // 4))).ravel()[:count]


def _words_per_element(dtype: np.dtype[Any]) -> int:
    return 2 if dtype.itemsize == 8 else 1


def _unit_interval(words: Array, dtype: np.dtype[Any]) -> Array:
    """Numbers in [0, 1) whose mantissas are the low bits of one word, or of two."""
    bits = _MANTISSA_BITS[dtype.name]
    # Signed integers become floats several times faster.
    if dtype.itemsize == 8:
        words = words[0::2].astype(np.int64) << 32 | words[1::2]
    else:
        words = words.view(np.int32)
    fractions = (words & (2**bits - 1)).astype(np.float64 if bits > 23 else np.float32)
    return (fractions * 2.0**-bits).astype(dtype, copy=False)


def uniform(stream: Stream, count: int, dtype: np.dtype[Any]) -> Array:
    return _unit_interval(draw_words(stream, count * _words_per_element(dtype)), dtype)


def unsigned(stream: Stream, count: int, dtype: np.dtype[Any]) -> Array:
    """Unsigned integers as wide as `dtype`."""
    words = draw_words(stream, count * _words_per_element(dtype))
    return words[1::2].astype(np.uint64) << 32 | words[0::2] if dtype.itemsize == 8 else words


def permutation(stream: Stream, count: int) -> Array:
    """A Fisher-Yates shuffle of `range(count)`, which takes `count - 1` words."""
    steps = draw_words(stream, count - 1) % np.arange(count, 1, -1)
    if count > _MOST_SWAPPED:
        return _after_swaps(np.append(steps, 0) + np.arange(count))
    order = list(range(count))
    for place, step in enumerate(steps.tolist()):
        order[place], order[place + step] = order[place + step], order[place]
    return np.array(order, np.intp)


def _after_swaps(partners: Array) -> Array:
    """The order after each place in turn swaps with its partner, which is never before it."""
    bits = np.uint64(len(partners).bit_length())
    pairs = np.sort(partners.astype(np.uint64) << bits | np.arange(len(partners), dtype=np.uint64))
    targets, turns = (x.astype(np.intp) for x in (pairs >> bits, pairs - (pairs >> bits << bits)))
    is_last = np.append(targets[1:] != targets[:-1], True)
    # On its turn, a place holds what the last to swap with it held. Such chains halve each round.
    held = np.arange(len(partners))
    held[targets[is_last]] = turns[is_last]
    while ((further := held[held]) != held).any():
        held = further
    # A place gets what the one before it left with the same partner, or else the partner itself.
    order, repeats = partners.copy(), np.flatnonzero(~is_last)
    order[turns[repeats + 1]] = held[turns[repeats]]
    return order


def uniform_integers(stream: Stream, count: int, low: Array, high: Array) -> Array:
    words = unsigned(stream, count, low.dtype)
    return (words % (int(high) - int(low))).astype(low.dtype) + low


def polar(lengths: Array, angles: Array) -> Array:
    """Normal pairs from uniform `lengths` in (0, 1) and `angles` in radians."""
    pairs = np.empty((len(lengths), 2), lengths.dtype)
    # Large temporaries would each be fresh pages.
    for first in range(0, len(pairs), 4 * _CHUNK):
        part = slice(first, first + 4 * _CHUNK)
        radii = np.sqrt(-2 * np.log(lengths[part]))
        np.multiply(np.sin(angles[part]), radii, pairs[part, 0])
        np.multiply(np.cos(angles[part]), radii, pairs[part, 1])
    return pairs.ravel()


def _box_muller(words: Array, dtype: np.dtype[Any]) -> Array:
    units = _unit_interval(words, np.dtype(np.float64 if dtype.itemsize == 8 else np.float32))
    angles = (2 * math.pi * units[1::2].astype(np.float64)).astype(units.dtype)
    return polar(np.maximum(units[0::2], SHORTEST), angles)


def normal(stream: Stream, count: int, dtype: np.dtype[Any]) -> Array:
    words = draw_words(stream, (count + count % 2) * _words_per_element(dtype))
    return _box_muller(words, dtype)[:count].astype(dtype, copy=False)


def truncated_normal(stream: Stream, count: int, dtype: np.dtype[Any]) -> Array:
    """Each group of elements takes the first samples within 2 of 0 from its own run of blocks."""
    width = 4 // _words_per_element(dtype)
    blocks = np.arange(-(-count // width)) * (width * BLOCKS_PER_ELEMENT // 4)
    result = _box_muller(stream(blocks).ravel(), dtype).reshape(-1, width)
    pending = np.flatnonzero(np.abs(result) >= 2) // width
    pending = pending[np.diff(pending, prepend=-1) > 0]
    # Groups with a rejected sample are written again. A sample that is accepted keeps its place.
    places, samples = pending * width, result[pending]
    flat = result.ravel()
    while len(pending):
        ends = (pending + 1) * width
        for column in samples.T:
            has_room = places < ends
            flat[places[has_room]] = column[has_room]
            places += has_room & (np.abs(column) < 2)
        pending, places = pending[places < ends], places[places < ends]
        blocks[pending] += 1
        samples = _box_muller(stream(blocks[pending]).ravel(), dtype).reshape(-1, width)
    return flat[:count].astype(dtype, copy=False)


def words(stream: Stream, blocks_at_once: int = 256) -> Iterator[int]:
    """The stream's 32-bit words, one at a time."""
    for first in itertools.count(0, blocks_at_once):
        yield from stream(np.arange(first, first + blocks_at_once)).ravel().tolist()
