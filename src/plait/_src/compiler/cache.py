"""The disk cache of machine code. A damaged or read-only cache costs only time."""

from __future__ import annotations

import contextlib
import hashlib
import heapq
import os
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

MOST_BYTES = 256 << 20
_WRITES_BETWEEN_TRIMS = 256
_SUFFIX = ".kernel"


class DiskCache:
    """Files of code, each behind a checksum that covers its key too."""

    def __init__(self, folder: Path | None = None, most_bytes: int = MOST_BYTES) -> None:
        self.folder, self.most_bytes = folder or _default_folder(), most_bytes
        self._writes = 0

    def load(self, key: str) -> bytes | None:
        if self.folder is None:
            return None
        path = self.folder / (key + _SUFFIX)
        try:
            with open(path, "rb", opener=_open_without_waiting) as file:
                status = os.fstat(file.fileno())
                # This code is about to be run, so nobody else may have had a hand in it.
                is_private = status.st_uid == os.geteuid() and not status.st_mode & 0o022
                if not is_private or not stat.S_ISREG(status.st_mode):
                    return None
                digest, code = file.read(32), file.read()
        except OSError:
            return None
        if digest != _checksum(key, code):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return code

    def store(self, key: str, code: bytes) -> None:
        if self.folder is None:
            return
        with contextlib.suppress(OSError):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(_SUFFIX, "partial-", self.folder)
            try:
                with open(descriptor, "wb") as file:
                    file.write(_checksum(key, code) + code)
                os.replace(partial, self.folder / (key + _SUFFIX))
            except BaseException:
                os.unlink(partial)
                raise
            if self._writes % _WRITES_BETWEEN_TRIMS == 0:
                self.trim()
            self._writes += 1

    def trim(self) -> None:
        """Remove the files that were used longest ago, until the rest fit."""
        excess = sum(status.st_size for _, status in self._files()) - self.most_bytes
        if excess <= 0:
            return
        # Only those that must go are held, newest on top: a list of all would take tens of MB.
        oldest: list[tuple[int, int, str]] = []
        for path, status in self._files():
            heapq.heappush(oldest, (-status.st_mtime_ns, status.st_size, path))
            excess -= status.st_size
            while excess + oldest[0][1] <= 0:
                excess += heapq.heappop(oldest)[1]
        for _, _, path in oldest:
            with contextlib.suppress(OSError):
                os.unlink(path)

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        with os.scandir(self.folder) as entries:
            for entry in entries:
                # Other processes may be removing the same files.
                with contextlib.suppress(OSError):
                    if entry.name.endswith(_SUFFIX):
                        yield entry.path, entry.stat()


def _open_without_waiting(path: str, flags: int) -> int:
    """A named pipe in a file's place would block for ever."""
    return os.open(path, flags | os.O_NONBLOCK)


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def _default_folder() -> Path | None:
    """`None` for a user who has no home."""
    try:
        if chosen := os.environ.get("PLAIT_CACHE_DIR"):
            return Path(chosen).expanduser().absolute()
        import platformdirs

        folder = platformdirs.user_cache_path("plait")
    except (RuntimeError, OSError):
        return None
    return folder if folder.is_absolute() else None
