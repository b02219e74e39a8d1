"""`tf.gfile`'s functions on local paths, under version 1's names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from plait._src.api import folders


def Exists(filename: Any) -> bool:
    """`io.gfile.exists`, with version 1's names."""
    return folders.exists(filename)


def IsDirectory(dirname: Any) -> bool:
    """`io.gfile.isdir`, with version 1's names."""
    return folders.isdir(dirname)


def Stat(filename: Any) -> folders.FileStatistics:
    """`io.gfile.stat`, with version 1's names."""
    return folders.stat(filename)


def ListDirectory(dirname: Any) -> list[str]:
    """`io.gfile.listdir`, with version 1's names."""
    return folders.listdir(dirname)


def Glob(filename: Any) -> list[str]:
    """`io.gfile.glob`, with version 1's names."""
    return folders.glob(filename)


def MkDir(dirname: Any) -> None:
    """`io.gfile.mkdir`, with version 1's names."""
    folders.mkdir(dirname)


def MakeDirs(dirname: Any) -> None:
    """`io.gfile.makedirs`, with version 1's names."""
    folders.makedirs(dirname)


def Remove(filename: Any) -> None:
    """`io.gfile.remove`, with version 1's names."""
    folders.remove(filename)


def DeleteRecursively(dirname: Any) -> None:
    """`io.gfile.rmtree`, with version 1's names."""
    folders.rmtree(dirname)


def Walk(top: Any, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    """`io.gfile.walk`, with version 1's names."""
    return folders.walk(top, in_order)


def Copy(oldpath: Any, newpath: Any, overwrite: bool = False) -> None:
    """`io.gfile.copy`, with version 1's names."""
    folders.copy(oldpath, newpath, overwrite)


def Rename(oldname: Any, newname: Any, overwrite: bool = False) -> None:
    """`io.gfile.rename`, with version 1's names."""
    folders.rename(oldname, newname, overwrite)
