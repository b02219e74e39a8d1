"""What ends the wait of a blocked op: its session's closing, its run's deadline, or Ctrl-C."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

from plait._src.core import errors

PATIENCE = 0.02
"""The seconds for which a blocked op sleeps before it looks for an `interruption`."""


class _Limits(threading.local):
    endings: tuple[threading.Event, ...] = ()
    """Any of these cancels the waits of this thread."""
    deadline: float | None = None


limits = _Limits()


@contextlib.contextmanager
def timeout(milliseconds: int) -> Iterator[None]:
    """Let this thread's ops block for so long in all, unless it is zero or there is a deadline."""
    before = limits.deadline
    if milliseconds > 0 and before is None:
        limits.deadline = time.monotonic() + milliseconds / 1000
    try:
        yield
    finally:
        limits.deadline = before


@contextlib.contextmanager
def alongside(job: Callable[[], object]) -> Iterator[None]:
    """Run `job` on another thread, under this one's limits. A failure cancels the other's waits."""
    before, deadline, failed = limits.endings, limits.deadline, threading.Event()
    failures: list[BaseException] = []

    def work() -> None:
        limits.endings, limits.deadline = (*before, failed), deadline
        try:
            job()
        except BaseException as error:
            failures.append(error)
            failed.set()

    thread = threading.Thread(target=work, name="plait-enqueue", daemon=True)
    limits.endings = (*before, failed)
    try:
        thread.start()
        yield
        thread.join()
    except errors.CancelledError as error:
        failures.append(error)
    finally:
        limits.endings = before
        failed.set()
        thread.join()
    if failures:
        raise failures[0]


def was_interrupted() -> bool:
    """Whether Ctrl-C has ended the main thread, so that Python only waits for the others."""
    is_cause = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    return is_cause and not threading.main_thread().is_alive()


def interruption() -> errors.OpError | None:
    """The reason why this thread must stop waiting, if there is one."""
    if any(ending.is_set() for ending in limits.endings) or was_interrupted():
        return errors.CancelledError(None, None, "Session has been closed.")
    if limits.deadline is not None and time.monotonic() >= limits.deadline:
        return errors.DeadlineExceededError(None, None, "Timed out waiting for notification")
    return None


def acquire(lock: threading.Lock) -> None:
    """Wait for the lock, or raise an `interruption`."""
    while not lock.acquire(timeout=PATIENCE):
        if error := interruption():
            raise error
