"""Forking while other threads work. The child has none of them, so it must never wait for one.

What is whole at every moment needs only a lock that the child finds open: `new_lock`. What may be
halfway through a change holds the fork back: `wait_for`, and any import that plait may have begun.
"""

from __future__ import annotations

import _imp
import functools
import importlib
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from plait._src.core.interrupts import Deferral

Value = TypeVar("Value")

_FIRST_PATIENCE = 0.05
_SECONDS_FOR_IMPORTS = 20.0
"""An import may itself wait for the thread that forks."""
_OUR_IMPORTS = {"plait", "numpy", "llvmlite", "google", "ml_dtypes", "platformdirs", "scipy", "PIL"}

_locks: set[weakref.ref[Any]] = set()
_sources: list[Callable[[], Iterable[Any]]] = []


def new_lock() -> threading.RLock:
    """A reentrant lock that is open in a child, if another thread held it in the parent."""
    lock = threading.RLock()
    _locks.add(weakref.ref(lock, _locks.discard))
    return lock


class cached_property(functools.cached_property[Value]):
    """Before Python 3.12 each has a lock, which a child may inherit closed."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        super().__init__(function)
        self.lock = new_lock()


def wait_for(source: Callable[[], Iterable[Any]]) -> None:
    """Let every fork hold the locks that `source` gives, which it takes one by one."""
    _sources.append(source)


def _others_are_importing() -> bool:
    # Python offers no public way to ask. Each of these locks lives as long as its import.
    for name, reference in list(importlib._bootstrap._module_locks.items()):  # type: ignore[attr-defined]
        package, lock = name.partition(".")[0], reference()
        is_ours = package in _OUR_IMPORTS or package in sys.stdlib_module_names
        if is_ours and lock is not None and lock.owner != threading.get_ident():
            return True
    return False


class _Fork(threading.local):
    def __init__(self) -> None:
        self.releases: list[Callable[[], object]] = []
        self.deferral = Deferral()

    def prepare(self) -> None:
        self.deferral.__enter__()
        deadline, patience = time.monotonic() + _SECONDS_FOR_IMPORTS, _FIRST_PATIENCE
        # A thread may want one of these locks while it holds another, so never insist.
        while not self._take_all(patience) or (
            _others_are_importing() and time.monotonic() < deadline
        ):
            self._release_all()
            time.sleep(0.005)
            patience = min(patience * 1.5, 2.0)

    def _take_all(self, patience: float) -> bool:
        for source in list(_sources):
            for lock in source():
                if not lock.acquire(timeout=patience):
                    return False
                self.releases.append(lock.release)
        # No import can begin from here on.
        _imp.acquire_lock()
        self.releases.append(_imp.release_lock)
        return True

    def _release_all(self) -> None:
        while self.releases:
            self.releases.pop()()

    def finish(self) -> None:
        self._release_all()
        deferral, self.deferral = self.deferral, Deferral()
        deferral.__exit__()

    def finish_in_child(self) -> None:
        for reference in list(_locks):
            if (lock := reference()) is not None and not lock._is_owned():
                lock._at_fork_reinit()
        self.finish()


_fork = _Fork()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_fork.prepare, after_in_parent=_fork.finish, after_in_child=_fork.finish_in_child
    )
