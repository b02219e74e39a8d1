"""The line of the user's program that an op came from."""

from __future__ import annotations

import linecache
import os
import sys
from types import FrameType
from typing import NamedTuple

PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_WRAPPERS = (f"{os.sep}contextlib.py", f"{os.sep}functools.py")


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        source = linecache.getline(self.file, self.line).strip()
        return f"{self.file}:{self.line}   {source}".rstrip()


def user_location() -> Location | None:
    """The innermost caller that is not plait's own code."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        file = frame.f_code.co_filename
        if not file.startswith(PACKAGE_FOLDER) and not file.endswith(_WRAPPERS):
            return Location(file, frame.f_lineno)
        frame = frame.f_back
    return None


def located(message: str, location: Location | None) -> str:
    return message if location is None else f"{message}\n  {location}"
