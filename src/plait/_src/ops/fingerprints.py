"""FarmHash's Fingerprint64 (Pike, 2014), which TensorFlow hashes strings with."""

from __future__ import annotations

import itertools
import struct

import numpy as np

from plait._src.core.facts import Array

_FEWEST_FOR_ARRAYS = 32
_MASK = 2**64 - 1
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F


def _rotate(word: int, count: int) -> int:
    word &= _MASK
    return (word >> count | word << (64 - count)) & _MASK


def _mix(word: int) -> int:
    word &= _MASK
    return word ^ word >> 47


def _combine(first: int, second: int, factor: int) -> int:
    return _mix((second ^ _mix((first ^ second) * factor)) * factor) * factor & _MASK


def _words(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 8}Q", data)


def _short(data: bytes, factor: int) -> int:
    size = len(data)
    if size >= 8:
        first, last = _words(data[:8] + data[-8:])
        first += _K2
        return _combine(
            _rotate(last, 37) * factor + first, (_rotate(first, 25) + last) * factor, factor
        )
    if size >= 4:
        first, last = struct.unpack("<2I", data[:4] + data[-4:])
        return _combine(size + (first << 3), last, factor)
    if size:
        front, back = data[0] + (data[size // 2] << 8), size + (data[-1] << 2)
        return _mix(front * _K2 ^ back * _K0) * _K2 & _MASK
    return _K2


def _medium(data: bytes, factor: int) -> int:
    a, b, d, c = _words(data[:16] + data[-16:])
    a, c, d = a * (_K1 if len(data) <= 32 else _K2), c * factor, d * _K2
    y = _rotate(a + b, 43) + _rotate(c, 30) + d
    z = _combine(y, a + _rotate(b + _K2, 18) + c, factor)
    if len(data) <= 32:
        return z
    e, f, g, h = _words(data[16:32] + data[-32:-16])
    e, g, h = e * factor, (y + g) * factor, (z + h) * factor
    return _combine(_rotate(e + f, 43) + _rotate(g, 30) + h, e + _rotate(f + a, 18) + g, factor)


def _absorb(words: tuple[int, ...], a: int, b: int) -> tuple[int, int]:
    start = a + words[0]
    total = start + words[1] + words[2]
    rotated = _rotate(b + start + words[3], 21) + _rotate(total, 44)
    return (total + words[3]) & _MASK, (rotated + start) & _MASK


def _long(data: bytes) -> int:
    y = 81 * _K1 + 113
    x, z = 81 * _K2 + _words(data[:8])[0], _mix(y * _K2 + 113) * _K2
    v = w = (0, 0)
    factor, weight, last = _K1, 1, len(data) - 64
    # The last block may overlap the one before it, and has factors of its own.
    for start in (*range(0, last, 64), last):
        if start == last:
            factor, weight = _K1 + ((z & 0xFF) << 1), 9
            w = w[0] + (len(data) - 1) % 64, w[1]
            v = v[0] + w[0], v[1]
            w = w[0] + v[0], w[1]
        words = _words(data[start : start + 64])
        x = _rotate(x + y + v[0] + words[1], 37) * factor ^ w[1] * weight
        y = _rotate(y + v[1] + words[6], 42) * factor + v[0] * weight + words[5]
        z = _rotate(z + w[0], 33) * factor
        v, w = _absorb(words, v[1] * factor, x + w[0]), _absorb(words[4:], z + w[1], y + words[2])
        x, z = z, x
    first = _combine(v[0], w[0], factor) + _mix(y) * _K0 + z
    return _combine(first, _combine(v[1], w[1], factor) + x, factor)


def fingerprint64(data: bytes) -> int:
    if len(data) > 64:
        return _long(data)
    return (_short if len(data) <= 16 else _medium)(data, _K2 + 2 * len(data))


def _turned(words: Array, count: int) -> Array:
    return words >> np.uint64(count) | words << np.uint64(64 - count)


def _mixed(words: Array) -> Array:
    return words ^ words >> np.uint64(47)


def _combined(first: Array, second: Array, factor: Array) -> Array:
    return _mixed((second ^ _mixed((first ^ second) * factor)) * factor) * factor


def _of_one_class(words: Array, start: Array, sizes: Array, most: int) -> Array:
    """`_short` and `_medium` on arrays. `words` has the eight bytes at each offset."""
    end, size = start + sizes, sizes.astype(np.uint64)
    k0, k1, k2 = map(np.uint64, (_K0, _K1, _K2))
    a, factor = words[start], k2 + size + size
    if most == 3:
        byte = np.uint64(0xFF)
        front = (a & byte) + (words[start + sizes // 2] & byte) * np.uint64(256)
        return _mixed(front * k2 ^ (size + (words[end - 1] & byte) * np.uint64(4)) * k0) * k2
    if most == 7:
        half = np.uint64(0xFFFFFFFF)
        return _combined(size + (a & half) * np.uint64(8), words[end - 4] & half, factor)
    last = words[end - 8]
    if most == 16:
        a += k2
        return _combined(_turned(last, 37) * factor + a, (_turned(a, 25) + last) * factor, factor)
    a, b, c = a * (k1 if most == 32 else k2), words[start + 8], last * factor
    y = _turned(a + b, 43) + _turned(c, 30) + words[end - 16] * k2
    z = _combined(y, a + _turned(b + k2, 18) + c, factor)
    if most == 32:
        return z
    e, f = words[start + 16] * factor, words[start + 24]
    g, h = (y + words[end - 32]) * factor, (z + words[end - 24]) * factor
    return _combined(_turned(e + f, 43) + _turned(g, 30) + h, e + _turned(f + a, 18) + g, factor)


def fingerprints(texts: list[bytes]) -> Array:
    """`fingerprint64` of each string, as uint64."""
    if len(texts) < _FEWEST_FOR_ARRAYS:
        return np.array(list(map(fingerprint64, texts)), np.uint64)
    sizes = np.fromiter(map(len, texts), np.intp, len(texts))
    starts, joined = np.cumsum(sizes) - sizes, b"".join(texts) + bytes(8)
    words: Array = np.ndarray((len(joined) - 7,), "<u8", joined, strides=(1,))
    result = np.full(len(texts), _K2, np.uint64)
    for fewer, most in itertools.pairwise((0, 3, 7, 16, 32, 64)):
        if len(chosen := np.flatnonzero((sizes > fewer) & (sizes <= most))):
            result[chosen] = _of_one_class(words, starts[chosen], sizes[chosen], most)
    for index in np.flatnonzero(sizes > 64).tolist():
        result[index] = _long(texts[index])
    return result
