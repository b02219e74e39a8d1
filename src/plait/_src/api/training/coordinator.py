"""Stopping several threads together."""

from __future__ import annotations

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

from plait._src.core import errors


class Coordinator:
    """Lets any thread ask all to stop, and hands the first failure to the one that joins them."""

    def __init__(self, clean_stop_exception_types: Any = None) -> None:
        clean = clean_stop_exception_types
        self._clean = (errors.OutOfRangeError,) if clean is None else tuple(clean)
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._failure: BaseException | None = None
        self._threads: set[threading.Thread] = set()
        self._joined = False

    @property
    def joined(self) -> bool:
        return self._joined

    def request_stop(self, ex: Any = None) -> None:
        """Ask the threads to stop. `ex` is the cause: an exception or a `sys.exc_info()`."""
        failure = ex[1] if isinstance(ex, tuple) and len(ex) == 3 else ex
        if isinstance(failure, self._clean):
            failure = None
        elif failure is not None and not isinstance(failure, BaseException):
            failure = ValueError(f"`ex` must be an exception or a sys.exc_info(), not {ex!r}.")
        with self._lock:
            if self._joined and failure is not None:
                raise failure  # Nobody is left to report it.
            if not self._stop.is_set():
                self._failure = failure
                self._stop.set()

    def clear_stop(self) -> None:
        """Forget the request to stop, and its cause."""
        with self._lock:
            self._joined, self._failure = False, None
            self._stop.clear()

    def should_stop(self) -> bool:
        """Whether a stop was requested."""
        return self._stop.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        """Wait for a request to stop, and tell whether it came in time."""
        return self._stop.wait(timeout)

    @contextlib.contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        """Turn an exception inside into a request to stop."""
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        """Have `join` wait for `thread`."""
        with self._lock:
            self._threads.add(thread)

    def raise_requested_exception(self) -> None:
        """Raise the exception that caused the stop, if one did."""
        if self._failure is not None:
            raise self._failure

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Wait for the threads to end, which after a stop they must within the grace period."""
        with self._lock:
            waited = self._threads | set(threads or ())
        for thread in waited:
            while thread.is_alive() and not self.should_stop():
                thread.join(0.05)
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in waited:
            if thread.is_alive():
                thread.join(max(0, deadline - time.monotonic()))
        with self._lock:
            self._joined, self._threads = True, set()
        self.raise_requested_exception()
        if late := [thread.name for thread in waited if thread.is_alive()]:
            message = f"These threads still run after the stop: {', '.join(late)}."
            if not ignore_live_threads:
                raise RuntimeError(message)
            logging.getLogger("tensorflow").info(message)


class LooperThread(threading.Thread):
    """Calls `target`, or `run_loop`, at intervals until the coordinator stops."""

    def __init__(
        self,
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Any = None,
        args: Any = None,
        kwargs: Any = None,
    ) -> None:
        if not isinstance(coord, Coordinator):
            raise ValueError(f"A LooperThread needs a Coordinator to stop it, not {coord!r}.")
        if not target and (args or kwargs):
            raise ValueError("There is no `target` to give these `args` and `kwargs` to.")
        super().__init__(daemon=True)
        self._coord, self._timer_interval_secs = coord, timer_interval_secs
        self._step = target and functools.partial(target, *(args or ()), **(kwargs or {}))
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Any,
        args: Any = None,
        kwargs: Any = None,
    ) -> LooperThread:
        """A thread that has been started."""
        thread = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        thread.start()
        return thread

    def run(self) -> None:
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(max(0, due - time.monotonic())):
                due += self._timer_interval_secs or 0
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """For subclasses: called when the thread starts."""

    def stop_loop(self) -> None:
        """For subclasses: called when the thread ends."""

    def run_loop(self) -> None:
        """One turn."""
        if self._step:
            self._step()
