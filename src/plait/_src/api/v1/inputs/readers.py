"""The classes of the readers of files."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.core.graph import executing_eagerly
from plait._src.core.tensor import Tensor
from plait._src.ops import file_readers

Name = str | None

_COMPRESSIONS = {None: "", 0: "", 1: "ZLIB", 2: "GZIP"}


class ReaderRead(NamedTuple):
    key: Tensor
    value: Tensor


class ReaderReadUpTo(NamedTuple):
    keys: Tensor
    values: Tensor


class ReaderBase:
    """Takes the names of files from a queue, and gives their records as keys and values."""

    def __init__(self, reader_ref: Tensor, supports_serialize: bool = False) -> None:
        if executing_eagerly():
            raise RuntimeError("Readers need a graph. In eager code, use tf.data.")
        self._reader_ref = reader_ref

    @property
    def reader_ref(self) -> Tensor:
        return self._reader_ref

    @property
    def supports_serialize(self) -> bool:
        return False

    def read(self, queue: Any, name: Name = None) -> ReaderRead:
        """The next record."""
        handle = getattr(queue, "queue_ref", queue)
        return ReaderRead(*file_readers.ReaderReadV2(self._reader_ref, handle, name=name))

    def read_up_to(self, queue: Any, num_records: Any, name: Name = None) -> ReaderReadUpTo:
        """The next records. There may be fewer than `num_records` at the end of a file."""
        handles = self._reader_ref, getattr(queue, "queue_ref", queue)
        return ReaderReadUpTo(*file_readers.ReaderReadUpToV2(*handles, num_records, name=name))

    def num_records_produced(self, name: Name = None) -> Tensor:
        """How many records have been read."""
        return file_readers.ReaderNumRecordsProducedV2(self._reader_ref, name=name)

    def num_work_units_completed(self, name: Name = None) -> Tensor:
        """How many files have been read to their end."""
        return file_readers.ReaderNumWorkUnitsCompletedV2(self._reader_ref, name=name)

    def reset(self, name: Name = None) -> Any:
        """Leave the current file, and count from zero."""
        return file_readers.ReaderResetV2(self._reader_ref, name=name)

    def serialize_state(self, name: Name = None) -> Tensor:
        """Not supported."""
        raise NotImplementedError("plait cannot save the state of a reader.")

    def restore_state(self, state: Any, name: Name = None) -> Any:
        """Not supported."""
        raise NotImplementedError("plait cannot restore the state of a reader.")


class IdentityReader(ReaderBase):
    """Gives each name as both key and value."""

    def __init__(self, name: Name = None) -> None:
        super().__init__(file_readers.IdentityReaderV2(name=name))


class WholeFileReader(ReaderBase):
    """Gives the name and the contents of each file."""

    def __init__(self, name: Name = None) -> None:
        super().__init__(file_readers.WholeFileReaderV2(name=name))


class TextLineReader(ReaderBase):
    """Gives lines, without their endings."""

    def __init__(self, skip_header_lines: int | None = None, name: Name = None) -> None:
        skipped = skip_header_lines
        super().__init__(file_readers.TextLineReaderV2(skip_header_lines=skipped, name=name))


class TFRecordReader(ReaderBase):
    """Gives the records of TFRecord files."""

    def __init__(self, name: Name = None, options: Any = None) -> None:
        kind = getattr(options, "compression_type", options)
        kind = _COMPRESSIONS.get(kind, kind)
        if kind not in _COMPRESSIONS.values():
            raise ValueError(f"The compression type {kind!r} is unknown.")
        super().__init__(file_readers.TFRecordReaderV2(compression_type=kind, name=name))


class FixedLengthRecordReader(ReaderBase):
    """Gives records of `record_bytes` each, from between a header and a footer."""

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: Name = None,
        encoding: str | None = None,
    ) -> None:
        handle = file_readers.FixedLengthRecordReaderV2(
            record_bytes=record_bytes,
            header_bytes=header_bytes,
            footer_bytes=footer_bytes,
            hop_bytes=hop_bytes,
            encoding=encoding,
            name=name,
        )
        super().__init__(handle)
