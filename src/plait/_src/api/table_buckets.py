"""Lays out a dense table's entries as TensorFlow's checkpoints hold them: in hashed buckets."""

from __future__ import annotations

import numpy as np

from plait._src.core.facts import Array

_MULTIPLIER, _SEED, _WORD = 0xC6A4A7935BD1E995, 0xDECAFCAFFE, 2**64 - 1


def _hash(key: bytes | int) -> int:
    """A number is its own hash, and a string has its 64-bit MurmurHash2."""
    if not isinstance(key, bytes):
        return int(key)
    state, whole = _SEED ^ (len(key) * _MULTIPLIER & _WORD), len(key) - len(key) % 8
    for start in range(0, whole, 8):
        word = int.from_bytes(key[start : start + 8], "little") * _MULTIPLIER & _WORD
        state = (state ^ ((word ^ word >> 47) * _MULTIPLIER & _WORD)) * _MULTIPLIER & _WORD
    if key[whole:]:
        state = (state ^ int.from_bytes(key[whole:], "little")) * _MULTIPLIER & _WORD
    state = (state ^ state >> 47) * _MULTIPLIER & _WORD
    return state ^ state >> 47


def in_buckets(keys: Array, values: Array, empty_key: Array) -> tuple[Array, Array]:
    """Matrices of keys and of values, with each entry in the row where a search will find it."""
    count = max(4, 2 << len(keys).bit_length())
    all_keys = np.full((count, 1), np.asarray(empty_key, keys.dtype), keys.dtype)
    all_values = np.full(
        (count, values.shape[1]), b"" if values.dtype == object else 0, values.dtype
    )
    rows: dict[int, None] = {}
    for key in keys[:, 0].tolist():
        row, probes = _hash(key) % count, 0
        while row in rows:
            probes += 1
            row = (row + probes) % count
        rows[row] = None
    all_keys[list(rows)], all_values[list(rows)] = keys, values
    return all_keys, all_values
