"""While a model loads, its ops may read only in its folder, and may write nowhere."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

from plait._src.core import errors


class _Confinement(threading.local):
    folder: str | None = None


_confinement = _Confinement()


@contextlib.contextmanager
def confined_to(folder: Any) -> Iterator[None]:
    before, _confinement.folder = _confinement.folder, os.fsdecode(folder)
    try:
        yield
    finally:
        _confinement.folder = before


def is_within(path: str, folder: str) -> bool:
    """Both as written and with links followed."""
    return "\0" not in path and all(
        resolve(path).startswith(os.path.join(resolve(folder), ""))
        for resolve in (os.path.abspath, os.path.realpath)
    )


def permit_reading(path: Any) -> None:
    folder = _confinement.folder
    if folder is not None and not is_within(os.fsdecode(path), folder):
        message = f"Loading {folder} would read {os.fsdecode(path)}, which is outside that folder."
        raise errors.PermissionDeniedError(None, None, message)


def permit_writing(path: Any) -> None:
    if _confinement.folder is not None:
        message = f"Loading {_confinement.folder} would write to {os.fsdecode(path)}."
        raise errors.PermissionDeniedError(None, None, message)
