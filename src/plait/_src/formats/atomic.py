"""Replacing files so that a reader, or a crash, finds either the old one or the new one."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from typing import Any

from plait._src.formats.local_files import local_path, translated_errors


class Drafts:
    """Files written beside their places. Those not renamed by the end of `with` are removed."""

    def __init__(self) -> None:
        self._paths: list[str] = []

    def name_beside(self, path: str) -> str:
        self._paths.append(f"{path}.tempstate{os.urandom(6).hex()}")
        return self._paths[-1]

    def write(self, path: str, pieces: Iterable[Any]) -> str:
        """The name of a new file beside `path`, with all of `pieces` safely on the disk."""
        with open(draft := self.name_beside(path), "xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        return draft

    def __enter__(self) -> Drafts:
        return self

    def __exit__(self, *_: object) -> None:
        remove_files(self._paths)


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            os.remove(path)


def make_folder_for(path: str) -> None:
    if not os.path.exists(folder := os.path.dirname(path) or "."):
        os.makedirs(folder, exist_ok=True)


def replace_file(path: Any, data: bytes) -> None:
    """Give a file new bytes, all at once. Its folders are made if need be."""
    path = local_path(path)
    with translated_errors(path), Drafts() as drafts:
        make_folder_for(path)
        os.replace(drafts.write(path, [data]), path)
