"""Walking examples in forked processes.

Workers inherit the blocks, so only examples and results are pickled. Whatever cannot make that
trip, such as a tree too deep for pickle, is walked by the parent.
"""

from __future__ import annotations

import collections
import contextlib
import multiprocessing
import os
import pickle
import signal
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Work = Callable[[Any], Any]

_TASKS_PER_WORKER = 4
_SECONDS_BETWEEN_CHECKS = 0.2

_inherited: Work
"""Set in workers alone."""


class WorkerTraceback(Exception):
    """The cause of an error that came from a worker."""


def _start(work: Work) -> None:
    global _inherited
    _inherited = work
    # Ctrl-C reaches the whole process group, and it is for the parent to end the pool.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _serve(pickled_task: bytes) -> bytes | None:
    """A result or an error, pickled; `None` if the parent must do the task."""
    with contextlib.suppress(Exception):
        task = pickle.loads(pickled_task)
        try:
            outcome: tuple[Any, str | None] = _inherited(task), None
        except BaseException as error:
            # Pickle rebuilds an exception from its `args`, which not every class allows.
            if str(pickle.loads(pickle.dumps(error))) != str(error):
                return None
            outcome = error, traceback.format_exc()
        return pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL)
    return None


class WorkerPool:
    def __init__(self, work: Work, processes: int | None, is_ready: bool) -> None:
        """Unless `work` `is_ready` to be called, the workers' copies of it never will be."""
        self._work, self._is_ready = work, is_ready
        count = (os.cpu_count() or 1) if processes is None else processes
        others = set(multiprocessing.active_children())
        with warnings.catch_warnings():
            # Python warns of forking beside any thread, but plait's idle ones hold no lock.
            warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
            self.pool = multiprocessing.get_context("fork").Pool(count, _start, (work,))
        self._workers = set(multiprocessing.active_children()) - others
        self._window = _TASKS_PER_WORKER * count
        self._is_open = True

    def map(self, tasks: Iterable[Any]) -> Iterator[Any]:
        """The result of each task, in order, with few tasks read ahead. It outlives the pool."""
        pending: collections.deque[tuple[Any, Any]] = collections.deque()
        for task in tasks:
            pending.append((task, self._submit(task)))
            if len(pending) >= self._window:
                yield self._finish(*pending.popleft())
        while pending:
            yield self._finish(*pending.popleft())

    def _submit(self, task: Any) -> Any:
        if not (self._is_open and self._is_ready):
            return None
        try:
            pickled = pickle.dumps(task, pickle.HIGHEST_PROTOCOL)
        except Exception:
            return None
        return self.pool.apply_async(_serve, (pickled,))

    def _finish(self, task: Any, promise: Any) -> Any:
        while promise is not None and self._is_open and not promise.ready():
            if self._has_lost_a_worker():
                raise RuntimeError("A process that was walking examples ended unexpectedly.")
            promise.wait(_SECONDS_BETWEEN_CHECKS)
        pickled = promise.get() if promise is not None and promise.ready() else None
        if pickled is None:
            return self._work(task)
        result, trace = pickle.loads(pickled)
        if trace is not None:
            raise result from WorkerTraceback("\n" + trace)
        return result

    def _has_lost_a_worker(self) -> bool:
        return any(worker.exitcode is not None for worker in self._workers)

    def close(self, at_once: bool) -> None:
        self._is_open = False
        try:
            # A pool waits for ever for the task of a worker that has died.
            if not (at_once or self._has_lost_a_worker()):
                self.pool.close()
                self.pool.join()
        finally:
            self.pool.terminate()
            self.pool.join()
