"""Version 1's readers, which take the names of files from a queue and give their records."""

from __future__ import annotations

import gzip
import itertools
import threading
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors, waiting
from plait._src.core.facts import Array, Fact, Held
from plait._src.core.registry import op
from plait._src.core.signature import Int64, Resource, String
from plait._src.formats.confinement import permit_reading
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.records import WINDOW_BITS, read_records
from plait._src.ops.queue_kinds import FIFOQueue
from plait._src.ops.queues import BLOCKING, kept, queue_of
from plait._src.ops.rules import scalar
from plait._src.shapes.requirements import require_rank
from plait._src.shapes.sizes import Shape, symbol

Records: TypeAlias = Iterator[tuple[bytes, bytes]]
"""The key and the value of each."""

_FRAMING_BYTES = 16


class Reader(Held):
    """A place in a file. Threads may share it."""

    tensor_dtype = dtypes.resource

    def __init__(self, records_of: Callable[[bytes], Records]) -> None:
        self._records_of, self._lock = records_of, threading.Lock()
        self.reset()

    def reset(self) -> None:
        self._records: Records | None = None
        self.produced = self.completed = 0

    def read(self, queue: FIFOQueue, count: int) -> list[tuple[bytes, bytes]]:
        """From one to `count` records, all of one file."""
        queue.require_types([dtypes.string])
        if not self._lock.acquire(False):
            waiting.acquire(self._lock)
        try:
            found: list[tuple[bytes, bytes]] = []
            while count > 0 and not found:
                if self._records is None:
                    ((name,),) = queue.take(1)
                    if name.size != 1:
                        raise errors.invalid_argument("A reader's queue must hold single names.")
                    self._records = self._records_of(name.item())
                found = list(itertools.islice(self._records, count))
                if len(found) < count:
                    self._records, self.completed = None, self.completed + 1
            self.produced += len(found)
            return found
        finally:
            self._lock.release()


def _contents(path: bytes) -> bytes:
    permit_reading(path)
    with translated_errors(path), open(local_path(path), "rb") as file:
        return file.read()


def _lines(skipped: int, path: bytes) -> Records:
    permit_reading(path)
    with translated_errors(path), open(local_path(path), "rb") as file:
        for number, line in itertools.islice(enumerate(file, 1), skipped, None):
            if line := line.replace(b"\r", b""):
                yield b"%s:%d" % (path, number), line.removesuffix(b"\n")


def _framed_records(compression: str, path: bytes) -> Records:
    permit_reading(path)
    offset = 0
    for record in read_records(path, WINDOW_BITS.get(compression)):
        yield b"%s:%d" % (path, offset), record
        offset += len(record) + _FRAMING_BYTES


def _fixed_records(sizes: tuple[int, int, int, int], encoding: str, path: bytes) -> Records:
    header, size, footer, hop = sizes
    data = _contents(path)
    if encoding in ("GZIP", "ZLIB"):
        try:
            data = gzip.decompress(data) if encoding == "GZIP" else zlib.decompress(data)
        except (zlib.error, gzip.BadGzipFile, EOFError) as error:
            raise errors.DataLossError(None, None, f"{path!r}; {error}") from None
    for number, start in enumerate(range(header, len(data) - footer - size + 1, hop or size)):
        yield b"%s:%d" % (path, number), data[start : start + size]


def _whole_file(path: bytes) -> Records:
    yield path, _contents(path)


def _opened(records_of: Callable[[bytes], Records], state: Any, *name: str) -> Array:
    return kept(lambda: Reader(records_of), state, "Reader", *name).boxed()


def _reader(handle: Array) -> Reader:
    if not isinstance(reader := handle.item(), Reader):
        raise errors.invalid_argument("The handle is not that of a reader.")
    return reader


@op(shape=scalar, stateful=True, differentiable=False)
def IdentityReaderV2(*, container: str = "", shared_name: str = "", state: Any = None) -> Resource:
    """A reader that gives each name as its key and its value."""
    return _opened(lambda name: iter([(name, name)]), state, container, shared_name)


@op(shape=scalar, stateful=True, differentiable=False)
def WholeFileReaderV2(*, container: str = "", shared_name: str = "", state: Any = None) -> Resource:
    """A reader for which a file is one record."""
    return _opened(_whole_file, state, container, shared_name)


@op(shape=scalar, stateful=True, differentiable=False)
def TextLineReaderV2(
    *, skip_header_lines: int = 0, container: str = "", shared_name: str = "", state: Any = None
) -> Resource:
    """A reader of lines."""
    if skip_header_lines < 0:
        raise errors.invalid_argument(f"A reader cannot skip {skip_header_lines} header lines.")
    return _opened(partial(_lines, skip_header_lines), state, container, shared_name)


@op(shape=scalar, stateful=True, differentiable=False)
def TFRecordReaderV2(
    *, container: str = "", shared_name: str = "", compression_type: str = "", state: Any = None
) -> Resource:
    """A reader of TFRecord files."""
    return _opened(partial(_framed_records, compression_type), state, container, shared_name)


@op(shape=scalar, stateful=True, differentiable=False)
def FixedLengthRecordReaderV2(
    *,
    header_bytes: int = 0,
    record_bytes: int,
    footer_bytes: int = 0,
    hop_bytes: int = 0,
    container: str = "",
    shared_name: str = "",
    encoding: str = "",
    state: Any = None,
) -> Resource:
    """A reader of records that are equally long, and start `hop_bytes` apart."""
    sizes = header_bytes, record_bytes, footer_bytes, hop_bytes
    if min(sizes) < 0 or not record_bytes:
        raise errors.invalid_argument(f"A record needs bytes, and no size is negative: {sizes}.")
    return _opened(partial(_fixed_records, sizes, encoding), state, container, shared_name)


@op(shape=lambda *_: [(), ()], **BLOCKING)
def ReaderReadV2(reader_handle: Resource, queue_handle: Resource) -> tuple[String, String]:
    """The key and the value of the next record."""
    ((key, value),) = _reader(reader_handle).read(queue_of(queue_handle), 1)
    return np.array(key, object), np.array(value, object)


def _two_vectors(reader_handle: Fact, queue_handle: Fact, num_records: Fact) -> list[Shape]:
    require_rank(num_records.shape, 0, "the number of records")
    return [(symbol(),), (symbol(),)]


@op(shape=_two_vectors, **BLOCKING)
def ReaderReadUpToV2(
    reader_handle: Resource, queue_handle: Resource, num_records: Int64
) -> tuple[String, String]:
    """The keys and the values of the next records, as far as the end of a file."""
    found = _reader(reader_handle).read(queue_of(queue_handle), int(num_records))
    return np.array([x[0] for x in found], object), np.array([x[1] for x in found], object)


@op(shape=scalar, stateful=True, differentiable=False)
def ReaderNumRecordsProducedV2(reader_handle: Resource) -> Int64:
    """How many records have been read."""
    return np.array(_reader(reader_handle).produced, np.int64)


@op(shape=scalar, stateful=True, differentiable=False)
def ReaderNumWorkUnitsCompletedV2(reader_handle: Resource) -> Int64:
    """How many files have been read to their end."""
    return np.array(_reader(reader_handle).completed, np.int64)


@op(shape=lambda *_: None, effectful=True, differentiable=False)
def ReaderResetV2(reader_handle: Resource) -> None:
    """Leave the current file, and count from zero."""
    _reader(reader_handle).reset()
