"""`tf.io.gfile`'s functions on local paths."""

from __future__ import annotations

import os
import posixpath
import shutil
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from plait._src.core import errors
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.ops.whole_files import matching_paths


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def exists(path: Any) -> bool:
    """Whether there is a file or a folder at `path`."""
    return os.path.exists(local_path(path))


def isdir(path: Any) -> bool:
    """Whether `path` is a folder."""
    return os.path.isdir(local_path(path))


def stat(path: Any) -> FileStatistics:
    """A file's length, when it last changed, and whether it is a folder."""
    with translated_errors(path):
        found = os.stat(local_path(path))
    return FileStatistics(found.st_size, found.st_mtime_ns, isdir(path))


def listdir(path: Any) -> list[str]:
    """The names of what a folder holds."""
    if not isdir(path):
        raise errors.NotFoundError(None, None, f"Could not find directory {local_path(path)}")
    with translated_errors(path):
        return os.listdir(local_path(path))


def glob(pattern: Any) -> list[str]:
    """The paths that match a pattern, or any of a list of them. `*` matches a leading dot too."""
    matches = []
    for item in [pattern] if isinstance(pattern, (str, bytes, os.PathLike)) else pattern:
        matches += matching_paths(local_path(item))
    return matches


def walk(
    top: Any, topdown: bool = True, onerror: Callable[[Any], Any] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each folder under `top`, with the names of its folders and of its files."""

    def report(error: OSError) -> None:
        if onerror is not None:
            onerror(errors.NotFoundError(None, None, f"Could not find directory {error.filename}"))

    return os.walk(local_path(top), topdown, report, followlinks=True)


def mkdir(path: Any) -> None:
    """Make one folder, unless it exists."""
    if not isdir(path):
        with translated_errors(path):
            os.mkdir(local_path(path))


def makedirs(path: Any) -> None:
    """Make a folder and those above it, unless they exist."""
    with translated_errors(path):
        os.makedirs(local_path(path) or os.curdir, exist_ok=True)


def remove(path: Any) -> None:
    """Delete a file."""
    with translated_errors(path):
        os.remove(local_path(path))


def rmtree(path: Any) -> None:
    """Remove a folder with all that is in it, or a file."""
    path = local_path(path)
    with translated_errors(path):
        (shutil.rmtree if isdir(path) and not os.path.islink(path) else os.remove)(path)


def _transfer(action: Callable[[str, str], Any], source: Any, target: Any, overwrite: bool) -> None:
    if not overwrite and exists(target):
        raise errors.AlreadyExistsError(None, None, f"{local_path(target)} already exists.")
    with translated_errors(source):
        action(local_path(source), local_path(target))


def copy(src: Any, dst: Any, overwrite: bool = False) -> None:
    """Copy a file. The target may exist only with `overwrite`."""
    _transfer(shutil.copyfile, src, dst, overwrite)


def rename(src: Any, dst: Any, overwrite: bool = False) -> None:
    """Move a file or a folder. The target may exist only with `overwrite`."""
    _transfer(os.replace, src, dst, overwrite)


def join(path: Any, *paths: Any) -> str:
    """The parts as one path. A URL keeps its forward slashes on every system."""
    parts = [os.fsdecode(part) for part in (path, *paths)]
    return posixpath.join(*parts) if "://" in parts[0] else os.path.join(*parts)
