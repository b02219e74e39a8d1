"""The files and folders that a test case makes, with the methods of Abseil's."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import IO, Any


class _Place:
    def __init__(self, path: str) -> None:
        self.full_path = path

    def __fspath__(self) -> str:
        return self.full_path


class TemporaryFile(_Place):
    """A test's file, which serves as a path."""

    def open_text(
        self, mode: str = "rt", encoding: str = "utf8", errors: str = "strict"
    ) -> IO[Any]:
        return open(self, mode, encoding=encoding, errors=errors)

    def open_bytes(self, mode: str = "rb") -> IO[Any]:
        return open(self, mode if "b" in mode else f"{mode}b")

    def read_text(self, encoding: str = "utf8", errors: str = "strict") -> str:
        return Path(self).read_text(encoding, errors)

    def read_bytes(self) -> bytes:
        return Path(self).read_bytes()

    def write_text(
        self, text: str, mode: str = "w", encoding: str = "utf8", errors: str = "strict"
    ) -> None:
        with self.open_text(mode, encoding, errors) as file:
            file.write(text)

    def write_bytes(self, data: bytes, mode: str = "wb") -> None:
        with self.open_bytes(mode) as file:
            file.write(data)


class TemporaryFolder(_Place):
    """A test's folder, which serves as a path."""

    def mkdir(self, dir_path: str | None = None) -> TemporaryFolder:
        """A folder inside this one."""
        path = os.path.join(self, dir_path) if dir_path else tempfile.mkdtemp(dir=self)
        os.makedirs(path, exist_ok=True)
        return TemporaryFolder(path)

    def create_file(
        self,
        file_path: str | None = None,
        content: str | bytes | None = None,
        mode: str = "w",
        encoding: str = "utf8",
        errors: str = "strict",
    ) -> TemporaryFile:
        """A file inside this folder, with any folders that lead to it."""
        if file_path:
            file = TemporaryFile(os.path.join(self, file_path))
            os.makedirs(os.path.dirname(file), exist_ok=True)
        else:
            descriptor, path = tempfile.mkstemp(dir=self)
            os.close(descriptor)
            file = TemporaryFile(path)
        if isinstance(content, str):
            file.write_text(content, mode, encoding, errors)
        else:
            file.write_bytes(content or b"", mode)
        return file
