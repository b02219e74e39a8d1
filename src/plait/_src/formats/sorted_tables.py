"""The sorted tables that checkpoints are kept in, which have LevelDB's layout.

A table is a run of blocks, an index block that gives the last key and the place of each, and a
footer that gives the place of the index. A block is followed by its compression and its checksum.
In a block, a key leaves out what it shares with the one before, except at listed restarts.
Whatever is wrong with a table is raised as `ValueError`.
"""

from __future__ import annotations

import bisect
import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from plait._src.core.facts import Array

_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_FOOTER_SIZE = 48
_TRAILER_SIZE = 5
_PLAIN, _SNAPPY = 0, 1
_BLOCK_SIZE = 1 << 18
_RESTART_INTERVAL = 16
_MOST_GROWTH = 64
"""Neither Snappy nor the sharing of keys, as writers do it, shrinks anything by this factor."""


def checksum(*pieces: Any) -> int:
    """The CRC-32C of bytes or contiguous arrays, rotated and offset as files store it."""
    import google_crc32c

    value = 0
    for piece in pieces:
        value = google_crc32c.extend(value, piece)
    return masked(value)


def masked(value: int) -> int:
    """A CRC as files store it."""
    return ((value >> 15 | value << 17) + 0xA282EAD8) & 0xFFFFFFFF


def varint(number: int) -> bytes:
    digits = bytearray()
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """So many numbers, and the position after them."""
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        if position >= len(data) or shift > 63:
            raise ValueError("a number in it does not end")
        byte, position = data[position], position + 1
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers, position


class OpenFile:
    """A file that threads may read parts of. It stays the same file if its name is reused."""

    def __init__(self, path: str) -> None:
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self.size = os.fstat(self._file.fileno()).st_size

    def read(self, offset: int, size: int) -> Array:
        """A new array of bytes."""
        if offset < 0 or size < 0 or offset + size > self.size:
            raise ValueError(f"it has {self.size} bytes, and should have {offset + size} or more")
        result = np.empty(size, np.uint8)
        rest = result.data
        with self._lock:
            self._file.seek(offset)
            while rest:
                if not (count := self._file.readinto(rest)):
                    raise ValueError("it shrank while it was read")
                rest = rest[count:]
        return result


class Table:
    """A table on disk. Blocks are read when they are needed."""

    def __init__(self, path: str) -> None:
        self._file = file = OpenFile(path)
        if file.size < _FOOTER_SIZE:
            raise ValueError(f"it has only {file.size} bytes" if file.size else "it is empty")
        footer = file.read(file.size - _FOOTER_SIZE, _FOOTER_SIZE).tobytes()
        if not footer.endswith(_MAGIC):
            raise ValueError("it is cut short, or is not a checkpoint")
        self._last_keys: list[bytes] = []
        self._places: list[list[int]] = []
        end = 0
        for key, value in self._block(*read_varints(footer, 0, 4)[0][2:]).items():
            place, _ = read_varints(value, 0, 2)
            if place[0] < end:
                raise ValueError("its blocks overlap")
            end = sum(place) + _TRAILER_SIZE
            self._last_keys.append(key)
            self._places.append(place)
        self._latest: tuple[int, dict[bytes, bytes]] = (-1, {})

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        for place in self._places:
            yield from self._block(*place).items()

    def get(self, key: bytes) -> bytes | None:
        number = bisect.bisect_left(self._last_keys, key)
        if number == len(self._places):
            return None
        if (latest := self._latest)[0] != number:
            self._latest = latest = (number, self._block(*self._places[number]))
        return latest[1].get(key)

    def _block(self, offset: int, size: int) -> dict[bytes, bytes]:
        stored = self._file.read(offset, size + _TRAILER_SIZE)
        if checksum(stored[:-4]) != int.from_bytes(stored[-4:].tobytes(), "little"):
            raise ValueError(f"the checksum of the block at byte {offset} does not match")
        data = stored[:size].tobytes()
        if stored[size] not in (_PLAIN, _SNAPPY):
            raise ValueError(f"the block at byte {offset} has an unknown compression")
        return _parse_block(_decompress(data) if stored[size] == _SNAPPY else data)


def _decompress(data: bytes) -> bytes:
    import cramjam

    if read_varints(data, 0, 1)[0][0] > _MOST_GROWTH * len(data):
        raise ValueError("a compressed block claims more bytes than it can hold")
    try:
        return bytes(cramjam.snappy.decompress_raw(data))
    except cramjam.DecompressionError:
        raise ValueError("a block cannot be decompressed") from None


def _parse_block(data: bytes) -> dict[bytes, bytes]:
    end = len(data) - 4 - 4 * int.from_bytes(data[-4:], "little")
    if end < 0:
        raise ValueError("a block is too short for its restarts")
    items, key, position, allowance = {}, b"", 0, _MOST_GROWTH * len(data)
    while position < end:
        (shared, fresh, size), start = read_varints(data, position, 3)
        position, allowance = start + fresh + size, allowance - shared
        if shared > len(key) or position > end or allowance < 0:
            raise ValueError("a block has a malformed entry")
        key = key[:shared] + data[start : start + fresh]
        items[key] = data[start + fresh : position]
    return items


def _block_bytes(items: list[tuple[bytes, bytes]], restart_interval: int) -> bytes:
    data, restarts, previous = bytearray(), [], b""
    for number, (key, value) in enumerate(items):
        if number % restart_interval == 0:
            restarts.append(len(data))
            previous = b""
        shared = len(os.path.commonprefix([previous, key]))  # noqa: RUF071
        data += varint(shared) + varint(len(key) - shared) + varint(len(value))
        data += key[shared:] + value
        previous = key
    restarts = restarts or [0]
    return bytes(data) + np.array([*restarts, len(restarts)], "<u4").tobytes()


def table_bytes(items: Iterable[tuple[bytes, bytes]]) -> bytes:
    """A table of keys and values, which may come in any order."""
    table = bytearray()

    def append(block: bytes) -> bytes:
        place = varint(len(table)) + varint(len(block))
        block += bytes([_PLAIN])
        table.extend(block + checksum(block).to_bytes(4, "little"))
        return place

    groups: list[list[tuple[bytes, bytes]]] = []
    size = _BLOCK_SIZE
    for key, value in sorted(items):
        if size >= _BLOCK_SIZE:
            groups.append([])
            size = 0
        groups[-1].append((key, value))
        size += len(key) + len(value)
    index = [(group[-1][0], append(_block_bytes(group, _RESTART_INTERVAL))) for group in groups]
    places = append(_block_bytes([], 1)) + append(_block_bytes(index, 1))
    return bytes(table) + places.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC
