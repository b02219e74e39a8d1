"""`tf.gfile`'s functions on local paths, under version 1's names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from plait._src.api import folders


def Exists(filename: Any) -> bool:
    return folders.exists(filename)


def IsDirectory(dirname: Any) -> bool:
    return folders.isdir(dirname)


def Stat(filename: Any) -> folders.FileStatistics:
    return folders.stat(filename)


def ListDirectory(dirname: Any) -> list[str]:
    return folders.listdir(dirname)


def Glob(filename: Any) -> list[str]:
    return folders.glob(filename)


def MkDir(dirname: Any) -> None:
    folders.mkdir(dirname)


def MakeDirs(dirname: Any) -> None:
    folders.makedirs(dirname)


def Remove(filename: Any) -> None:
    folders.remove(filename)


def DeleteRecursively(dirname: Any) -> None:
    folders.rmtree(dirname)


def Walk(top: Any, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    return folders.walk(top, in_order)


def Copy(oldpath: Any, newpath: Any, overwrite: bool = False) -> None:
    folders.copy(oldpath, newpath, overwrite)


def Rename(oldname: Any, newname: Any, overwrite: bool = False) -> None:
    folders.rename(oldname, newname, overwrite)
