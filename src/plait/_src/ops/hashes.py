"""The older and the keyed hash of strings. The usual one is in `fingerprints.py`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, String
from plait._src.ops.strings import buckets_shape, each
from plait._src.shapes.requirements import ShapeError
from plait._src.shapes.sizes import Shape

_MASK = 2**64 - 1
_MURMUR_SEED, _MURMUR_FACTOR, _MURMUR_SHIFT = 0xDECAFCAFFE, 0xC6A4A7935BD1E995, 47
_SIP_START = 0x736F6D6570736575, 0x646F72616E646F6D, 0x6C7967656E657261, 0x7465646279746573


def _words(text: bytes) -> list[int]:
    """Eight bytes at a time. The last word has those that are left over, which may be none."""
    return [int.from_bytes(text[at : at + 8], "little") for at in range(0, len(text) + 1, 8)]


def murmur(text: bytes) -> int:
    """MurmurHash64A."""

    def mixed(number: int) -> int:
        number = number * _MURMUR_FACTOR & _MASK
        return number ^ number >> _MURMUR_SHIFT

    *whole, rest = _words(text)
    state = _MURMUR_SEED ^ len(text) * _MURMUR_FACTOR & _MASK
    for word in whole:
        state = (state ^ mixed(word) * _MURMUR_FACTOR) * _MURMUR_FACTOR & _MASK
    if len(text) % 8:
        state = (state ^ rest) * _MURMUR_FACTOR & _MASK
    return mixed(state ^ state >> _MURMUR_SHIFT)


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> 64 - bits) & _MASK


def _sip_rounds(count: int, a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
    for first, second in [(13, 16), (17, 21)] * count:
        a, c = (a + b) & _MASK, (c + d) & _MASK
        a, b, c, d = c, _rotated(b, first) ^ a, _rotated(a, 32), _rotated(d, second) ^ c
    return a, b, c, d


def _sip(text: bytes, key: Sequence[int]) -> int:
    """SipHash-2-4."""
    a, b, c, d = (start ^ key[n % 2] & _MASK for n, start in enumerate(_SIP_START))
    *whole, rest = _words(text)
    for word in (*whole, rest | len(text) % 256 << 56):
        a, b, c, d = _sip_rounds(2, a, b, c, d ^ word)
        a ^= word
    a, b, c, d = _sip_rounds(4, a, b, c ^ 0xFF, d)
    return a ^ b ^ c ^ d


@op(shape=buckets_shape, differentiable=False)
def StringToHashBucket(string_tensor: String, *, num_buckets: int) -> Int64:
    """Each string's MurmurHash, modulo `num_buckets`."""
    return each(lambda text: murmur(text) % num_buckets, string_tensor, np.int64)


def keyed_shape(input: Fact, *, num_buckets: int, key: Sequence[int]) -> Shape:
    if len(key) != 2:
        raise ShapeError(f"needs a key of two integers, not {list(key)}")
    return buckets_shape(input, num_buckets=num_buckets)


@op(shape=keyed_shape, differentiable=False)
def StringToHashBucketStrong(input: String, *, num_buckets: int, key: Sequence[int]) -> Int64:
    """Each string's SipHash under `key`, modulo `num_buckets`."""
    return each(lambda text: _sip(text, key) % num_buckets, input, np.int64)
