"""Exceptions and exits as findings."""

from __future__ import annotations

import re
import sysconfig
import traceback

from plait._src.cli.check.findings import Finding, finding
from plait._src.cli.check.python2 import python_2_hint
from plait._src.core.errors import InvalidArgumentError
from plait._src.core.locations import PACKAGE_FOLDER, Location

_LIBRARIES = (PACKAGE_FOLDER, "<", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_SPEAKS_OF_SHAPES = re.compile(
    r"shape|\b(ranks?|sizes?|axis|axes|dimensions?|broadcast|elements|scalar)\b|\bneeds\b|must fit",
    re.IGNORECASE,
)
_SPEAKS_OF_TYPES = re.compile(r"tf\.cast|\bd?types?\b|to be (bool|string|[a-z]+\d+)\b")
_QUOTED_LINE = re.compile(r"^  (\S.*?):(\d+)(?:   |$)", re.MULTILINE)


def _raised_at(error: BaseException) -> Location | None:
    """The innermost line of the traceback that is not a library's, if there is one."""
    steps = traceback.walk_tb(error.__traceback__)
    places = [Location(frame.f_code.co_filename, line) for frame, line in steps]
    places = [place for place in places if not place.file.startswith(PACKAGE_FOLDER)]
    own = [place for place in places if not place.file.startswith(_LIBRARIES)]
    return next(reversed(own or places), None)


def blamed_line(error: BaseException) -> Location | None:
    """The line of the node that failed, which need not be the line that ran it."""
    return getattr(getattr(error, "op", None), "location", None)


def exit_finding(code: object, place: Location | None) -> Finding:
    status = int(code) if isinstance(code, int) else 1
    said = "." if isinstance(code, int) else f": {code}"
    message = f"The script exited with status {status}{said}"
    return finding("script-error", "error", place, message, exception="SystemExit", status=status)


def error_finding(error: BaseException, place: Location | None = None) -> Finding:
    place = place or blamed_line(error) or _raised_at(error)
    if isinstance(error, SystemExit):
        return exit_finding(error.code, place)
    name = type(error).__name__
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place, text = Location(error.filename, error.lineno), error.msg
    else:
        text = _text_of(error)
    text += python_2_hint(error)
    # TensorFlow's classes do not tell shape errors from others. plait's quote the user's line.
    first_line = text.partition("\n")[0]
    is_shape_error = (
        isinstance(error, (ValueError, TypeError, InvalidArgumentError))
        and _QUOTED_LINE.search(text)
        and _SPEAKS_OF_SHAPES.search(first_line)
        and ("shape" in first_line or not _SPEAKS_OF_TYPES.search(first_line))
    )
    kind = "shape-error" if is_shape_error else "script-error"
    return finding(kind, "error", place, f"{name}: {text}" if text else name, exception=name)


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""
