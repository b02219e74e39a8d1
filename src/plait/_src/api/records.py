"""Writing and reading TFRecord files."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Iterator
from typing import Any

from plait._src.core import errors
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.records import WINDOW_BITS, framed, read_records


class TFRecordCompressionType:
    """The numbers that stand for each kind of compression."""

    NONE, ZLIB, GZIP = range(3)


class TFRecordOptions:
    """How a file is compressed. The other options are those of `zlib`."""

    compression_type_map = {0: "", 1: "ZLIB", 2: "GZIP"}  # noqa: RUF012

    def __init__(
        self,
        compression_type: Any = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        self.get_compression_type_string(compression_type)
        self.compression_type, self.flush_mode = compression_type, flush_mode
        self.input_buffer_size, self.output_buffer_size = input_buffer_size, output_buffer_size
        self.window_bits, self.compression_level = window_bits, compression_level
        self.compression_method, self.mem_level = compression_method, mem_level
        self.compression_strategy = compression_strategy

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """The name, "GZIP" or "ZLIB" or "", for options, a number, a name or `None`."""
        kind = options.compression_type if isinstance(options, TFRecordOptions) else options
        name = cls.compression_type_map.get(kind or 0, kind)
        if name not in cls.compression_type_map.values():
            raise ValueError(f"`compression_type` is GZIP, ZLIB or none, not {kind!r}.")
        return str(name)


def _as_options(options: Any) -> TFRecordOptions:
    return options if isinstance(options, TFRecordOptions) else TFRecordOptions(options)


def _window_bits(options: TFRecordOptions) -> int | None:
    usual = WINDOW_BITS.get(options.get_compression_type_string(options))
    return usual and (options.window_bits or usual)


def _compressor(options: TFRecordOptions) -> Any:
    settings = {
        "wbits": _window_bits(options),
        "level": options.compression_level,
        "method": options.compression_method,
        "memLevel": options.mem_level,
        "strategy": options.compression_strategy,
    }
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    try:
        return zlib.compressobj(**given) if "wbits" in given else None
    except ValueError:
        raise errors.invalid_argument(f"zlib cannot compress with {given}.") from None


class TFRecordWriter:
    """Writes records to a new file. Close it, or use it in a `with` statement."""

    _file: Any = None

    def __init__(self, path: Any, options: Any = None) -> None:
        self._path, self._compressor = local_path(path), _compressor(_as_options(options))
        with translated_errors(self._path):
            self._file = open(self._path, "wb")  # noqa: SIM115

    def _open_file(self) -> Any:
        if self._file is None:
            raise errors.FailedPreconditionError(None, None, "Writer is closed.")
        return self._file

    def write(self, record: bytes | str) -> None:
        """Append one record."""
        if not isinstance(record, bytes | bytearray | str):
            raise TypeError(f"A record is bytes, not {type(record).__name__}.")
        file, data = (
            self._open_file(),
            framed(record.encode() if isinstance(record, str) else bytes(record)),
        )
        with translated_errors(self._path):
            file.write(self._compressor.compress(data) if self._compressor else data)

    def flush(self) -> None:
        """Let readers see every record so far."""
        file = self._open_file()
        with translated_errors(self._path):
            if self._compressor:
                file.write(self._compressor.flush(zlib.Z_SYNC_FLUSH))
            file.flush()

    def close(self) -> None:
        """Finish the file."""
        file, self._file = self._file, None
        if file is not None:
            with translated_errors(self._path), file:
                if self._compressor:
                    file.write(self._compressor.flush())

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        # Programs that never close their writers get whole files from TensorFlow.
        with contextlib.suppress(errors.OpError):
            self.close()


def tf_record_iterator(path: Any, options: Any = None) -> Iterator[bytes]:
    """The records of a file."""
    with translated_errors(path), open(local_path(path), "rb"):
        pass  # A missing file is an error now, and not at the first record.
    return read_records(path, _window_bits(_as_options(options)))
