"""Datasets of the lines and the records of files."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np

from plait._src.api.data import batching, streams
from plait._src.api.data.dataset import Dataset, file_names
from plait._src.api.data.stages import int64
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.records import WINDOW_BITS, read_records
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import BuildDataset, Element, Items, Source

Parser = Callable[[IO[bytes]], Items]

_TEXT = TensorSpec((), dtypes.string)


@contextlib.contextmanager
def opened(path: bytes, compression: bytes) -> Iterator[Any]:
    with translated_errors(path), open(local_path(path), "rb") as file:
        try:
            if compression == b"GZIP":
                yield gzip.GzipFile(fileobj=file)
            elif compression:
                unpacked = io.BytesIO(zlib.decompress(file.read()))
                unpacked.name = file.name
                yield unpacked
            else:
                yield file
        except (zlib.error, gzip.BadGzipFile, EOFError) as error:
            raise errors.DataLossError(None, None, f"{os.fsdecode(path)}; {error}") from None


def _parsed_file(parse: Parser, path: bytes, compression: bytes) -> Items:
    with opened(path, compression) as file:
        yield from parse(file)


def _tensorflow_records(path: bytes, compression: bytes) -> Items:
    for record in read_records(path, WINDOW_BITS.get(compression.decode())):
        yield [np.array(record, object)]


def _read(
    make_parser: Callable[..., Parser] | None,
    names: Array,
    compression: Array,
    reads: Array,
    *rest: Array,
) -> Source:
    if compression.item() not in (b"", b"GZIP", b"ZLIB"):
        raise errors.invalid_argument(f"The compression type {compression.item()!r} is unknown.")
    paths = names.item() if names.ndim == 0 else None
    paths = paths if isinstance(paths, Source) else batching.sliced(names.ravel())
    cycle = streams.tunable(reads, "num_parallel_reads", os.cpu_count() or 1)
    read_file = partial(_parsed_file, make_parser(*rest)) if make_parser else _tensorflow_records

    def read_one(element: Element) -> Items:
        try:
            yield from read_file(element[0].item(), compression.item())
        except errors.OpError as error:
            yield error

    return Source(lambda: streams.interleave(paths.items(), read_one, cycle, 1))


class FileDataset(Dataset):
    """The elements that a parser finds in each of some files. Without one, their TFRecords."""

    def __init__(
        self,
        spec: Any,
        filenames: Any,
        compression_type: Any,
        num_parallel_reads: Any,
        make_parser: Callable[..., Parser] | None,
        *settings: Tensor,
    ) -> None:
        if not isinstance(filenames, Dataset):
            names = file_names(filenames)
        elif _TEXT.is_compatible_with(filenames.element_spec):
            names = filenames._variant_tensor
        else:
            raise TypeError(f"File names must be scalar strings, not {filenames.element_spec}.")
        compression = convert_to_tensor("" if compression_type is None else compression_type)
        inputs = [names, compression, int64(num_parallel_reads, 1), *settings]
        self._variant_tensor = BuildDataset(inputs, builder=partial(_read, make_parser))
        self._element_spec = spec


def _lines(file: IO[bytes]) -> Items:
    for line in file:
        # TensorFlow drops every carriage return, not only those that end a line.
        if line := line.replace(b"\r", b""):
            yield [np.array(line.removesuffix(b"\n"), object)]


class TextLineDataset(FileDataset):
    """The lines of text files, without their endings."""

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(_TEXT, filenames, compression_type, num_parallel_reads, lambda: _lines)


class TFRecordDataset(FileDataset):
    """The records of TFRecord files."""

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(_TEXT, filenames, compression_type, num_parallel_reads, None)


def _record_parser(record_bytes: Array, header_bytes: Array, footer_bytes: Array) -> Parser:
    size = streams.number(record_bytes, "record_bytes", 1)
    header = streams.number(header_bytes, "header_bytes", 0)
    footer = streams.number(footer_bytes, "footer_bytes", 0)

    def records(file: IO[bytes]) -> Items:
        body = file.seek(0, os.SEEK_END) - header - footer
        if body % size:
            message = f"A file has {body} bytes of records, which is no multiple of {size}."
            raise errors.invalid_argument(message)
        file.seek(header)
        for _ in range(body // size):
            yield [np.array(file.read(size), object)]

    return records


class FixedLengthRecordDataset(FileDataset):
    """The records of binary files, each `record_bytes` long, between a header and a footer."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        sizes = int64(record_bytes), int64(header_bytes, 0), int64(footer_bytes, 0)
        reading = filenames, compression_type, num_parallel_reads
        super().__init__(_TEXT, *reading, _record_parser, *sizes)
