"""The functions of `file_io` that `tf.gfile` lacks."""

from __future__ import annotations

import os
import uuid
from typing import Any

from plait._src.api import folders
from plait._src.api.files import GFile

__all__ = ["atomic_write_string_to_file", "read_file_to_string", "write_string_to_file"]


def read_file_to_string(filename: Any, binary_mode: bool = False) -> Any:
    """All of a file, as text or as bytes."""
    with GFile(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Any, file_content: str | bytes) -> None:
    """Make a file hold this text or these bytes."""
    with GFile(filename, "w") as file:
        file.write(file_content)


def atomic_write_string_to_file(filename: Any, contents: Any, overwrite: bool = True) -> None:
    """Write a file so that no reader sees a part of it."""
    draft = f"{os.fsdecode(filename)}.tmp{uuid.uuid4().hex}"
    write_string_to_file(draft, contents)
    try:
        folders.rename(draft, filename, overwrite)
    except BaseException:
        folders.remove(draft)
        raise
