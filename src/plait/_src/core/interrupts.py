"""Holding Ctrl-C back from code that cannot be left halfway."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from typing import Any

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGALRM")]
"""Those whose handlers commonly raise."""


class Deferral:
    """Inside its `with` block, Python's signal handlers wait. They run when it ends."""

    def __init__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._arrived: dict[int, Any] | None = None
        self._process = 0

    def _note(self, number: int, frame: Any) -> None:
        if self._arrived is None or self._process != os.getpid():
            self._handlers[number](number, frame)
        else:
            self._arrived[number] = frame

    def __enter__(self) -> None:
        if threading.get_ident() != threading.main_thread().ident:
            return
        # Where Python is embedded, `threading` may be wrong about which thread is the main one.
        with contextlib.suppress(ValueError):
            for number in _SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, self._note)
            self._process, self._arrived = os.getpid(), {}

    def __exit__(self, *_: object) -> None:
        if self._arrived is None:
            return
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        arrived, self._arrived = self._arrived, None
        # The child of a fork leaves them to its parent.
        for number, frame in arrived.items() if self._process == os.getpid() else ():
            self._handlers[number](number, frame)
