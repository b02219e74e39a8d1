"""Loom inputs: a tape and its constants, as bytes. `docs/fold.md` gives the format."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.facts import Array
from plait._src.fold.model import Kind, Model

VERSION = 1

_MAGIC = b"LOOM"
_HEADER = struct.Struct("<4sI8sI")
# NumPy's byte strings drop trailing zeros, and users keep loom inputs in arrays.
_END = b"\xff"


class Batch(NamedTuple):
    """Loom inputs, end to end. References still count from the start of their own input."""

    tape: Array
    lengths: Array
    """For each input: the words of its tape, and then its number of constants of each kind."""
    constants: list[Array]


def damaged(number: int, reason: str) -> errors.OpError:
    return errors.invalid_argument(f"Loom input {number} {reason}.")


def constant_type(kind: Kind) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The dtype and shape of one constant."""
    if kind.is_indexed:
        return np.dtype(np.int64), ()
    return dtypes.numpy_dtype(dtypes.as_dtype(kind.dtype)), kind.shape


class Codec:
    def __init__(self, model: Model) -> None:
        self._fingerprint = model.fingerprint
        self._types = [constant_type(kind) for kind in model.kinds]
        self._row_bytes = [4] + [dtype.itemsize * math.prod(shape) for dtype, shape in self._types]
        self._lengths = struct.Struct(f"<{len(self._row_bytes)}I")

    def encode(self, tape: Sequence[int], constants: Sequence[Sequence[Any]]) -> bytes:
        """`constants` has, for each kind, numbers or arrays that are known to fit it."""
        parts = [self._lengths.pack(len(tape), *map(len, constants))]
        parts.append(struct.pack(f"<{len(tape)}i", *tape))
        for (dtype, _), values in zip(self._types, constants, strict=True):
            if len(values):
                if dtype.hasobject:
                    raise TypeError("A loom input cannot hold string constants.")
                parts.append(np.asarray(values, dtype).tobytes())
        body = b"".join([*parts, _END])
        return _HEADER.pack(_MAGIC, VERSION, self._fingerprint, zlib.crc32(body)) + body

    def decode(self, inputs: Sequence[bytes]) -> Batch:
        """Checks all but the records themselves."""
        if not len(inputs):
            raise errors.invalid_argument("The loom needs at least one loom input, but got none.")
        lengths, sections = [], list[list[memoryview]]([] for _ in self._row_bytes)
        for number, data in enumerate(inputs):
            body = self._body(number, data)
            counts, start = self._lengths.unpack_from(body), self._lengths.size
            for section, count, size in zip(sections, counts, self._row_bytes, strict=True):
                if count:
                    section.append(body[start : (start := start + count * size)])
            if start + len(_END) != len(body):
                raise damaged(number, "is damaged: its parts do not add up to its length")
            lengths.append(counts)
        table = np.array(lengths, np.int64)
        constants = [
            _rows(b"".join(section), dtype, (count, *shape))
            for section, count, (dtype, shape) in zip(
                sections[1:], table.sum(0).tolist()[1:], self._types, strict=True
            )
        ]
        return Batch(np.frombuffer(b"".join(sections[0]), "<i4").astype(np.int64), table, constants)

    def _body(self, number: int, data: bytes) -> memoryview:
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise damaged(number, f"is damaged, or no loom input: it starts with {data[:12]!r}")
        _, version, fingerprint, checksum = _HEADER.unpack_from(data)
        body = memoryview(data)[_HEADER.size :]
        if version != VERSION:
            reason = f"has format version {version}, and this plait reads version {VERSION}"
            raise damaged(number, f"{reason}. It is damaged, or a newer plait wrote it")
        if zlib.crc32(body) != checksum:
            raise damaged(number, "is damaged: its checksum is wrong")
        if fingerprint != self._fingerprint:
            raise damaged(number, "was made for another model. Build it again with this one")
        if len(body) <= self._lengths.size:
            raise damaged(number, "is damaged: it is too short")
        return body


def _rows(data: bytes, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
    if dtype.hasobject and shape[0]:
        raise errors.invalid_argument("A loom input is damaged: it claims string constants.")
    if not data:
        return np.empty(shape, dtype)
    # Machine code takes a bool to be 0 or 1.
    is_bool = dtype.kind == "b"
    rows = np.frombuffer(data, np.uint8 if is_bool else dtype).reshape(shape)
    return rows != 0 if is_bool else rows
