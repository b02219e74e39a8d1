"""Writing and merging V2 checkpoints, so that a prefix restores at every moment.

An index and its data cannot be renamed together. But the names of data files hold the number of
shards, so new data under another number disturbs nothing, and renaming the index then switches
from the old checkpoint to the new. When the number is to stay the same this is done twice: to one
shard more, and back.
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.facts import Array, dtype_of_array
from plait._src.formats.atomic import Drafts, make_folder_for, remove_files
from plait._src.formats.bundles import (
    VERSION,
    Bundle,
    index_path,
    parse_header,
    shard_paths,
    summed_lengths,
)
from plait._src.formats.checkpoint_files import key_of, name_of, reading
from plait._src.formats.local_files import translated_errors
from plait._src.formats.schema import message_class
from plait._src.formats.sorted_tables import Table, checksum, table_bytes, varint
from plait._src.formats.tensor_slices import WHOLE, Slice, slice_key, write_slice
from plait._src.formats.tensors import write_shape

_COPIED_AT_ONCE = 1 << 20


class Saved(NamedTuple):
    """A tensor to write. It may be one part of a larger one."""

    name: str
    array: Array
    whole_shape: tuple[int, ...] = ()
    part: Slice = ()


def write_bundle(prefix: str, tensors: Iterable[Saved]) -> None:
    records: dict[bytes, Any] = {}
    with translated_errors(prefix), Drafts() as drafts:
        make_folder_for(prefix)
        data = drafts.write(shard_paths(prefix, 1)[0], _contents(tensors, records))
        _publish(prefix, [data], records, drafts)


def merge_bundles(sources: Sequence[str], prefix: str) -> None:
    """Make one checkpoint of several, whose data files are moved and not copied."""
    records: dict[bytes, Any] = {}
    shards: list[str] = []
    for source in sources:
        bundle = Bundle(source)
        if bundle.is_big_endian:
            raise errors.unimplemented(f"{source} is big-endian, and cannot be merged.")
        for key, record in bundle.records.items():
            if not record.slices:
                record.shard_id += len(shards)
            _add_record(records, key, record)
        shards += bundle.shards
    with translated_errors(prefix), Drafts() as drafts:
        make_folder_for(prefix)
        _publish(prefix, shards or [drafts.write(prefix, [])], records, drafts)
    remove_files(index_path(source) for source in sources if source != prefix)


def _contents(tensors: Iterable[Saved], records: dict[bytes, Any]) -> Iterator[Any]:
    """The pieces of a data file. Notes in `records` where each tensor is."""
    record_class, offset = message_class("BundleEntryProto"), 0
    for name, given, whole_shape, part in tensors:
        array, key = np.asarray(given), key_of(name)
        if key[:1] in (b"", b"\0"):
            raise errors.invalid_argument(f"{name!r} cannot be a name in a checkpoint.")
        dtype = dtype_of_array(array)
        if dtype is dtypes.string:
            pieces, summed = _string_pieces(name, array)
        else:
            pieces = summed = [np.ascontiguousarray(array).reshape(-1).view(np.uint8)]
        record = record_class(dtype=dtype.as_datatype_enum, offset=offset, crc32c=checksum(*summed))
        record.size = sum(map(len, pieces))
        write_shape(record.shape, array.shape)
        if any(extent != WHOLE for extent in part):
            whole = record_class(dtype=record.dtype)
            write_shape(whole.shape, whole_shape)
            write_slice(whole.slices.add(), part)
            _add_record(records, key, whole)
            key = slice_key(key, part)
        _add_record(records, key, record)
        offset += record.size
        yield from pieces


def _string_pieces(name: str, array: Array) -> tuple[list[Any], list[Any]]:
    """What is stored of strings, and what their checksum is taken of."""
    strings = list(array.flat)
    if not all(isinstance(string, bytes) for string in strings):
        raise errors.unimplemented(f"{name} cannot be saved: it holds neither numbers nor strings.")
    lengths = list(map(len, strings))
    summed = summed_lengths(lengths)
    rest = [checksum(summed).to_bytes(4, "little"), b"".join(strings)]
    return [b"".join(map(varint, lengths)), *rest], [summed, *rest]


def _add_record(records: dict[bytes, Any], key: bytes, record: Any) -> None:
    if (earlier := records.setdefault(key, record)) is record:
        return
    if not (earlier.slices and record.slices):
        raise errors.invalid_argument(f"Two tensors are saved as {name_of(key)!r}.")
    if earlier.dtype != record.dtype or earlier.shape != record.shape:
        raise errors.invalid_argument(f"The slices of {name_of(key)} differ in dtype or shape.")
    earlier.slices.extend(record.slices)


def _publish(prefix: str, data: list[str], records: dict[bytes, Any], drafts: Drafts) -> None:
    """Move data files into place, under a new index."""
    index, count = index_path(prefix), len(data)
    items = [(key, record.SerializeToString()) for key, record in records.items()]

    def draft_index(shard_count: int) -> str:
        header = message_class("BundleHeaderProto")(num_shards=shard_count)
        header.version.producer = VERSION
        return drafts.write(index, [table_bytes([(b"", header.SerializeToString()), *items])])

    final_index, final, stale = draft_index(count), shard_paths(prefix, count), []
    with contextlib.suppress(errors.NotFoundError, errors.DataLossError), reading(index):
        stale = shard_paths(prefix, parse_header(Table(index).get(b"")).num_shards)
    if stale == final:
        # All that takes space on the disk comes before the first rename.
        twins = [*(_twin(path, drafts) for path in data), drafts.write(prefix, [])]
        stale = shard_paths(prefix, count + 1)
        _rename([*twins, draft_index(count + 1)], [*stale, index])
    _rename([*data, final_index], [*final, index])
    remove_files(stale)


def _twin(path: str, drafts: Drafts) -> str:
    """A second name for a file, or a copy where the file system has no links."""
    try:
        os.link(path, twin := drafts.name_beside(path))
    except OSError:
        with open(path, "rb") as file:
            return drafts.write(path, iter(functools.partial(file.read, _COPIED_AT_ONCE), b""))
    return twin


def _rename(sources: list[str], targets: list[str]) -> None:
    for source, target in zip(sources, targets, strict=True):
        os.replace(source, target)
