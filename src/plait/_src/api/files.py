"""`tf.io.gfile.GFile`, for local files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import IO, Any

from plait._src.core import errors
from plait._src.formats.local_files import local_path, translated_errors

__all__ = ["FastGFile", "GFile", "Open"]


class GFile:
    """A file that opens when it is first used. Text is UTF-8, and only lines lose their CRs."""

    def __init__(self, name: Any, mode: str = "r") -> None:
        if mode.replace("b", "") not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.invalid_argument(f"{mode!r} is not a mode. Use r, w or a, with + or b.")
        self.name, self.mode = name, mode
        self._file: IO[bytes] | None = None

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            with translated_errors(self.name):
                mode = self.mode.replace("b", "") + "b"
                self._file = open(local_path(self.name), mode)  # noqa: SIM115
        return self._file

    def _opened_for(self, purpose: str, letters: str) -> IO[bytes]:
        if not set(letters) & set(self.mode):
            raise errors.PermissionDeniedError(
                None, None, f"{self.name} is not open for {purpose}."
            )
        return self._opened()

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self.mode else data.decode()

    def read(self, n: int = -1) -> Any:
        return self._decoded(self._opened_for("reading", "r+").read(n))

    def readline(self) -> Any:
        return self._decoded(self._opened_for("reading", "r+").readline().replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        data = file_content.encode() if isinstance(file_content, str) else file_content
        self._opened_for("writing", "wa+").write(data)

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        if (offset is None) == (position is None):
            raise TypeError("seek takes either `offset` or its former name, `position`.")
        self._opened().seek(offset or position or 0, whence)

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._opened().tell()

    def size(self) -> int:
        self.flush()
        return os.fstat(self._opened().fileno()).st_size

    def flush(self) -> None:
        if self._file is not None:
            self._file.flush()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        # As in TensorFlow, a closed file can be read anew. Writing would empty it, so that fails.
        if self.mode.replace("b", "") == "r":
            self._file = None

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__

    def __enter__(self) -> GFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


FastGFile = Open = GFile
