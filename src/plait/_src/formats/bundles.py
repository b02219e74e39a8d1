"""Reading V2 checkpoints: a table `PREFIX.index` that points into `PREFIX.data-*` files.

The table's empty key holds a header, and each name holds the place of a tensor's bytes. For a
partitioned variable it holds a list of slices, and each of those has a key of its own.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.formats.checkpoint_files import (
    CheckpointFile,
    Entry,
    damage_message,
    entry_from_protos,
    key_of,
    name_of,
    reading,
    require_shard,
)
from plait._src.formats.recognition import stand_in_description
from plait._src.formats.schema import parse_message
from plait._src.formats.sorted_tables import OpenFile, Table, checksum, read_varints
from plait._src.formats.tensor_slices import (
    WHOLE,
    Slice,
    join_slices,
    shape_of,
    slice_from_proto,
    slice_key,
)

VERSION = 1
_MOST_SHARDS = 99_999


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def shard_paths(prefix: str, count: int) -> list[str]:
    return [f"{prefix}.data-{shard:05}-of-{count:05}" for shard in range(count)]


def parse_header(data: bytes | None) -> Any:
    header = parse_message("BundleHeaderProto", data or b"")
    if not 0 < header.num_shards <= _MOST_SHARDS:
        raise ValueError("it lacks the header of an index")
    return header


class Bundle(CheckpointFile):
    """A V2 checkpoint."""

    def __init__(self, prefix: str) -> None:
        super().__init__(prefix)
        self._open_shards: dict[str, OpenFile] = {}
        with reading(index_path(prefix)):
            items = dict(Table(index_path(prefix)).items())
            header = parse_header(items.pop(b"", None))
            if header.version.min_consumer > VERSION:
                raise errors.invalid_argument(f"{index_path(prefix)} is of a newer format.")
            self.is_big_endian = bool(header.endianness)
            self.shards = shard_paths(prefix, header.num_shards)
            self.records = {key: parse_message("BundleEntryProto", items[key]) for key in items}
            for key, record in self.records.items():
                if not 0 <= record.shard_id < header.num_shards:
                    raise ValueError("a tensor is in a shard that the header does not count")
                if not key.startswith(b"\0"):
                    self.entries[name_of(key)] = entry_from_protos(record.dtype, record.shape)

    def check_files(self) -> None:
        for key, record in self.records.items():
            if not record.slices:
                self._check_extent("a slice" if key.startswith(b"\0") else name_of(key), record)
        # The tensors of a tiny model fit inside a Git LFS pointer.
        for path, shard in self._open_shards.items():
            if shard.size and (description := stand_in_description(path)):
                raise errors.DataLossError(None, None, description)

    def _read(self, name: str, part: Slice) -> Array | None:
        key, (dtype, shape) = key_of(name), self.entries[name]
        with reading(index_path(self.prefix)):
            slices = map(slice_from_proto, self.records[key].slices)
            keys = {stored: slice_key(key, stored) for stored in slices}
            keys = keys or {(WHOLE,) * len(shape): key}
            if not all(own in self.records for own in keys.values()):
                raise ValueError(f"a slice of {name} is missing")
            parts = {
                stored: (self.records[own], Entry(dtype, shape_of(stored, shape)))
                for stored, own in keys.items()
            }
            # Every claim is checked before the whole is allocated.
            for record, entry in parts.values():
                self._check_size(name, record, entry)
            return join_slices(shape, part, list(parts), lambda s: self._values(name, *parts[s]))

    def _check_size(self, name: str, record: Any, entry: Entry) -> None:
        count = math.prod(entry.shape)
        if entry.dtype is dtypes.string:
            fits = record.size >= count
        else:
            fits = record.size == count * entry.dtype.size
        if not fits:
            raise ValueError(f"{name} has the shape {list(entry.shape)} and {record.size} bytes")
        self._check_extent(name, record)

    def _check_extent(self, name: str, record: Any) -> None:
        path = self.shards[record.shard_id]
        if path not in self._open_shards:
            require_shard(path)
            with reading(path):
                self._open_shards[path] = OpenFile(path)
        size, end = self._open_shards[path].size, record.offset + record.size
        if end > size:
            reason = f"it is cut short at {size} bytes, and {name} ends at {end}"
            raise errors.OutOfRangeError(None, None, damage_message(path, reason))

    def _values(self, name: str, record: Any, entry: Entry) -> Array:
        with reading(path := self.shards[record.shard_id]):
            data = self._open_shards[path].read(record.offset, record.size)
            if entry.dtype is dtypes.string:
                values, found = self._strings(data.tobytes(), math.prod(entry.shape))
            else:
                found = checksum(data)
                values = self._numbers(data, entry.dtype)
            if found != record.crc32c:
                raise ValueError(f"the checksum of {name} does not match")
            return values.reshape(entry.shape)

    def _numbers(self, data: Array, dtype: DType) -> Array:
        if dtype is dtypes.bool:
            # Compiled code relies on a bool being 0 or 1.
            np.minimum(data, 1, out=data)
        if self.is_big_endian:
            data.view(f"u{dtype.real_dtype.size}").byteswap(inplace=True)
        return data.view(dtypes.numpy_dtype(dtype))

    def _strings(self, data: bytes, count: int) -> tuple[Array, int]:
        """All the lengths come first, then a checksum of them, and then all the strings."""
        lengths, position = read_varints(data, 0, count)
        ends = list(itertools.accumulate(lengths, initial=position + 4))
        if ends[-1] != len(data):
            raise ValueError("the lengths of some strings do not add up")
        strings = np.fromiter((data[a:b] for a, b in itertools.pairwise(ends)), object, count)
        return strings, checksum(summed_lengths(lengths, self.is_big_endian), data[position:])


def summed_lengths(lengths: list[int], is_big_endian: bool = False) -> bytes:
    """The lengths of strings as they enter a checksum, which is not as they are stored."""
    return b"".join(
        length.to_bytes(8 if length >> 32 else 4, "big" if is_big_endian else "little")
        for length in lengths
    )
