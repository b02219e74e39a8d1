"""FarmHash's Fingerprint64 (Pike, 2014), which TensorFlow hashes strings with."""

from __future__ import annotations

import struct

_MASK = 2**64 - 1
K0, K1, K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F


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
        first += K2
        return _combine(
            _rotate(last, 37) * factor + first, (_rotate(first, 25) + last) * factor, factor
        )
    if size >= 4:
        first, last = struct.unpack("<2I", data[:4] + data[-4:])
        return _combine(size + (first << 3), last, factor)
    if size:
        front, back = data[0] + (data[size // 2] << 8), size + (data[-1] << 2)
        return _mix(front * K2 ^ back * K0) * K2 & _MASK
    return K2


def _medium(data: bytes, factor: int) -> int:
    a, b, d, c = _words(data[:16] + data[-16:])
    a, c, d = a * (K1 if len(data) <= 32 else K2), c * factor, d * K2
    y = _rotate(a + b, 43) + _rotate(c, 30) + d
    z = _combine(y, a + _rotate(b + K2, 18) + c, factor)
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
    y = 81 * K1 + 113
    x, z = 81 * K2 + _words(data[:8])[0], _mix(y * K2 + 113) * K2
    v = w = (0, 0)
    factor, weight, last = K1, 1, len(data) - 64
    # The last block may overlap the one before it, and has factors of its own.
    for start in (*range(0, last, 64), last):
        if start == last:
            factor, weight = K1 + ((z & 0xFF) << 1), 9
            w = w[0] + (len(data) - 1) % 64, w[1]
            v = v[0] + w[0], v[1]
            w = w[0] + v[0], w[1]
        words = _words(data[start : start + 64])
        x = _rotate(x + y + v[0] + words[1], 37) * factor ^ w[1] * weight
        y = _rotate(y + v[1] + words[6], 42) * factor + v[0] * weight + words[5]
        z = _rotate(z + w[0], 33) * factor
        v, w = _absorb(words, v[1] * factor, x + w[0]), _absorb(words[4:], z + w[1], y + words[2])
        x, z = z, x
    first = _combine(v[0], w[0], factor) + _mix(y) * K0 + z
    return _combine(first, _combine(v[1], w[1], factor) + x, factor)


def fingerprint64(data: bytes) -> int:
    if len(data) > 64:
        return _long(data)
    return (_short if len(data) <= 16 else _medium)(data, K2 + 2 * len(data))
