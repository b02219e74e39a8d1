"""TFRecord files: each record is its length, its bytes, and a checksum of each of the two."""

from __future__ import annotations

import io
import os
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

from plait._src.core import errors
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.sorted_tables import checksum, masked

_HEADER, _LENGTH, _CHECKSUM = struct.Struct("<QI"), struct.Struct("<Q"), struct.Struct("<I")
_PIECE, _BUFFER = 1 << 20, 1 << 18

WINDOW_BITS = {"GZIP": 16 + zlib.MAX_WBITS, "ZLIB": zlib.MAX_WBITS}
"""What selects each kind of compression in `zlib`."""


def framed(record: bytes) -> bytes:
    """The record as a file holds it."""
    length = _LENGTH.pack(len(record))
    return b"".join(
        (length, _CHECKSUM.pack(checksum(length)), record, _CHECKSUM.pack(checksum(record)))
    )


class _Inflated(io.RawIOBase):
    """A file's compressed streams, one after another, as far as they have been written."""

    def __init__(self, file: IO[bytes], window_bits: int) -> None:
        self._file, self._window_bits = file, window_bits
        self._stream = zlib.decompressobj(window_bits)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            pending = self._stream.unconsumed_tail
            if self._stream.eof:
                pending, self._stream = (
                    self._stream.unused_data,
                    zlib.decompressobj(self._window_bits),
                )
            pending = pending or self._file.read(1 << 16)
            data = self._stream.decompress(pending, len(buffer))
            if data or not pending:
                buffer[: len(data)] = data
                return len(data)


def _read_up_to(file: IO[bytes], size: int) -> bytes:
    """A length that a file merely claims costs no memory."""
    if size <= _PIECE:
        return file.read(size)
    pieces = []
    while size and (piece := file.read(min(size, _PIECE))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def read_records(path: Any, window_bits: int | None = None) -> Iterator[bytes]:
    """The records of a file, which is compressed if there are `window_bits`."""
    from google_crc32c import value as crc

    name, offset = local_path(path), 0

    def loss(problem: str) -> errors.OpError:
        message = f"{problem} record at byte {offset} of {os.fsdecode(name)}"
        hint = "" if offset else ". Is it a TFRecord file, with this type of compression?"
        return errors.DataLossError(None, None, message + hint)

    with translated_errors(name), open(name, "rb", _BUFFER) as stored:
        file = io.BufferedReader(_Inflated(stored, window_bits), 1 << 16) if window_bits else stored
        try:
            while header := file.read(_HEADER.size):
                if len(header) < _HEADER.size:
                    raise loss("truncated")
                size, expected = _HEADER.unpack(header)
                if masked(crc(header[: _LENGTH.size])) != expected:
                    raise loss("corrupted")
                record, footer = _read_up_to(file, size), file.read(_CHECKSUM.size)
                if len(footer) < _CHECKSUM.size:
                    raise loss("truncated")
                if (masked(crc(record)),) != _CHECKSUM.unpack(footer):
                    raise loss("corrupted")
                yield record
                offset += _HEADER.size + size + _CHECKSUM.size
        except zlib.error:
            raise loss("corrupted compressed") from None
