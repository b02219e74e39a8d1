"""Holding Ctrl-C back from code that cannot be left halfway."""

from __future__ import annotations

import importlib
import os
import signal
import sys
import threading
import weakref
from collections.abc import Callable
from types import MethodType, ModuleType
from typing import Any

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGALRM")]
"""Those whose handlers commonly raise."""


class Deferral:
    """Inside its `with` block, Python's signal handlers wait. They run when it ends."""

    def __init__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._arrived: list[int] | None = None
        self._process = 0

    def _note(self, number: int, frame: Any) -> None:
        if self._arrived is None or self._process != os.getpid():
            self._handlers[number](number, frame)
        elif number not in self._arrived:
            # Not the frame: its locals would then be finalized outside the block.
            self._arrived.append(number)

    def __enter__(self) -> None:
        if threading.get_ident() != threading.main_thread().ident:
            return
        self._process, self._arrived = os.getpid(), []
        try:
            for number in _SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, self._note)
        except ValueError:  # Where Python is embedded, `threading` may take another for the main.
            self._arrived = None
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        if (arrived := self._arrived) is None:
            return
        try:
            for number, handler in reversed(self._handlers.items()):
                signal.signal(number, handler)
        finally:
            self._arrived = None
        # The child of a fork leaves them to its parent.
        for number in arrived if self._process == os.getpid() else ():
            self._handlers[number](number, sys._getframe(1))


class watched_exit:
    """Decorates an `__exit__`, so that its object can tell if a block has ended without it.

    Ctrl-C can land before the first line of `__exit__`. But a `with` statement binds that method
    before it calls `__enter__`, and holds it for exactly as long as the block lasts. The object's
    `_next_block` is a weak reference to the method that was bound last.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function

    def __get__(self, instance: Any, owner: type | None = None) -> Callable[..., None]:
        if instance is None:
            return self._function
        method = MethodType(self._function, instance)
        instance._next_block = weakref.ref(method)
        return method


def import_whole(name: str) -> ModuleType:
    """Ctrl-C inside `import` can leave Python's own locks closed to all other threads."""
    if name in sys.modules and not getattr(sys.modules[name].__spec__, "_initializing", False):
        return sys.modules[name]
    with Deferral():
        return importlib.import_module(name)
