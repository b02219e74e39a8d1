"""Version 1's writers of whole events, on which `FileWriter` stands."""

from __future__ import annotations

import os
import warnings
from typing import Any

from plait._src.api.summaries.writers import FileSummaryWriter, file_settings
from plait._src.api.v1.graphs import placeholder
from plait._src.core import dtypes
from plait._src.formats.events import EventFile
from plait._src.frontend import scopes
from plait._src.ops.summary_writers import ImportEvent


def _warn_of_loss() -> None:
    message = "This FileWriter is closed, and writes nothing until reopen() is called."
    warnings.warn(message, stacklevel=3)


class EventFileWriter:
    """Writes an event file in `logdir`. No event waits in a queue, whatever its limits are."""

    def __init__(
        self,
        logdir: Any,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str | None = None,
    ) -> None:
        self._logdir = os.fsdecode(logdir) if isinstance(logdir, bytes) else str(logdir)
        self._suffix = filename_suffix or ""
        self._file = EventFile(self._logdir, self._suffix)

    def get_logdir(self) -> str:
        return self._logdir

    def add_event(self, event: Any) -> None:
        if not self._file.write(event):
            _warn_of_loss()

    def flush(self) -> None:
        """Every event is in the file as soon as it has been added."""

    def close(self) -> None:
        self._file.close()

    def reopen(self) -> None:
        """After `close`, go on in a new file."""
        if not self._file.is_open:
            self._file = EventFile(self._logdir, self._suffix)


class SessionEventWriter:
    """Writes to the file that a session's `tf.contrib.summary` writers have for `logdir`."""

    def __init__(self, session: Any, logdir: Any, filename_suffix: str | None) -> None:
        self._session, self._logdir = session, os.fsdecode(logdir)
        with session.graph.as_default(), scopes.entered_name_scope("filewriter"):
            settings = file_settings(self._logdir, None, None, filename_suffix)
            self._writer = FileSummaryWriter(f"logdir:{self._logdir}", settings)
            self._event = placeholder(dtypes.string, [])
            self._write = ImportEvent(self._writer._resource, self._event)
            self._close = self._writer.close()
        self._is_open = False
        self.reopen()

    def get_logdir(self) -> str:
        return self._logdir

    def add_event(self, event: Any) -> None:
        if self._is_open:
            self._session.run(self._write, {self._event: event.SerializeToString()})
        else:
            _warn_of_loss()

    def flush(self) -> None:
        """Every event is in the file as soon as it has been added."""

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._session.run(self._close)

    def reopen(self) -> None:
        self._session.run(self._writer.init())
        self._is_open = True


class EventsWriter:
    """`pywrap_tensorflow`'s writer. Its file is made on first use, and named after `prefix`."""

    def __init__(self, prefix: Any) -> None:
        self._folder, self._stem = os.path.split(os.fsdecode(prefix))
        self._suffix = ""
        self._file: EventFile | None = None

    def _opened(self) -> EventFile:
        if self._file is None:
            self._file = EventFile(self._folder, self._suffix, self._stem)
        return self._file

    def InitWithSuffix(self, suffix: Any) -> None:
        self._suffix = os.fsdecode(suffix)
        self._opened()

    def FileName(self) -> bytes:
        return os.fsencode(self._opened().path)

    def WriteEvent(self, event: Any) -> None:
        if not self._opened().write(event):
            self._file = None
            self._opened().write(event)

    def Flush(self) -> None:
        """Every event is in the file as soon as it has been written."""

    def Close(self) -> None:
        if self._file is not None:
            self._file.close()
