"""Paths of local files, and the operating system's errors as TensorFlow's."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator
from typing import Any

from plait._src.core import errors
from plait._src.formats.confinement import permit_reading

_ERRORS: dict[int | None, type[errors.OpError]] = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), errors.PermissionDeniedError),
    **dict.fromkeys((errno.EISDIR, errno.ENOTDIR), errors.FailedPreconditionError),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), errors.ResourceExhaustedError),
}


def local_path(path: Any) -> str:
    text = os.fsdecode(path)
    if "://" in text:
        raise errors.unimplemented(f"plait reads only local files, not {text}.")
    permit_reading(text)
    return text


@contextlib.contextmanager
def translated_errors(path: Any) -> Iterator[None]:
    """Raise TensorFlow's exceptions in place of the operating system's."""
    try:
        yield
    except OSError as error:
        kind = _ERRORS.get(error.errno, errors.UnknownError)
        message = f"{os.fsdecode(error.filename or path)}; {error.strerror or error}"
        raise kind(None, None, message) from None
