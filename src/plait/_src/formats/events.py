"""Event files, which TensorBoard reads: records that each hold an `Event`."""

from __future__ import annotations

import os
import platform
import threading
import time
import weakref
from collections.abc import Iterator
from typing import Any

from plait._src.formats.confinement import permit_writing
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.records import framed, read_records
from plait._src.formats.schema import message_class

_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_APPEND


def new_event(step: int = 0, **fields: Any) -> Any:
    return message_class("Event")(wall_time=time.time(), step=step, **fields)


def read_events(path: Any) -> Iterator[Any]:
    return map(message_class("Event").FromString, read_records(path))


class EventFile:
    """Each event goes straight to the operating system, so a program that dies loses none.

    Two writers that get the same name, by starting in the same second, both append to that file.
    """

    def __init__(self, folder: Any, suffix: str, stem: str = "events") -> None:
        permit_writing(folder)
        folder = local_path(folder) or os.curdir
        name = f"{stem}.out.tfevents.{int(time.time()):010}.{platform.node()}{suffix}"
        self.path, self._lock = os.path.join(folder, name), threading.RLock()
        with translated_errors(self.path):
            if not os.path.lexists(folder):
                os.makedirs(folder, exist_ok=True)
            self._descriptor = os.open(self.path, _FLAGS, 0o666)
        self._closer = weakref.finalize(self, os.close, self._descriptor)
        # The program's own exit handlers may still have something to write.
        self._closer.atexit = False
        self.write(new_event(file_version="brain.Event:2"))

    def write(self, event: Any) -> bool:
        """Whether the file was still open."""
        rest = memoryview(framed(event.SerializeToString()))
        with self._lock, translated_errors(self.path):
            if not self._closer.alive:
                return False
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        return True

    @property
    def is_open(self) -> bool:
        return self._closer.alive

    def close(self) -> None:
        with self._lock:
            self._closer()
