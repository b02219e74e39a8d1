"""Threads that keep queues filled."""

from __future__ import annotations

import atexit
import contextlib
import logging
import threading
import time
import weakref
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import errors, waiting
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.formats.schema import message_class
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.session import Session, get_default_session
from plait._src.frontend.variable_protos import within_scope, without_scope
from plait._src.ops.queues import queue_of

Coordinator: TypeAlias = Any

_SECONDS_AT_EXIT = 1.0
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_OF_A_QUICK_RUN = 0.0005
"""Such a run is mostly Python, so a second thread for its op would only fight for the GIL."""

_log = logging.getLogger("tensorflow")
_running: dict[threading.Thread, Any] = {}
"""The session of each thread that is filling a queue."""


@atexit.register
def _stop_all() -> None:
    """A thread must not be inside compiled code when the interpreter frees it."""
    running = _running.copy()
    for session in running.values():
        if isinstance(session, Session):
            session._closing.set()
    for thread in running:
        thread.join(_SECONDS_AT_EXIT)


def _is_closed(session: Any) -> bool:
    return (isinstance(session, Session) and session._closing.is_set()) or waiting.was_interrupted()


def _error_kinds(kinds: Any) -> tuple[type[errors.OpError], ...]:
    if kinds is None:
        return (errors.OutOfRangeError,)
    if not (kinds and isinstance(kinds, tuple)) or not all(
        isinstance(kind, type) and issubclass(kind, errors.OpError) for kind in kinds
    ):
        raise TypeError(f"queue_closed_exception_types must be a tuple of OpErrors, not {kinds!r}.")
    return kinds


class QueueRunner:
    """Runs each enqueue op again and again on a thread. The last to end closes the queue."""

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Sequence[Any] | None = None,
        close_op: Any = None,
        cancel_op: Any = None,
        queue_closed_exception_types: Any = None,
        queue_runner_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if executing_eagerly():
            raise RuntimeError("A QueueRunner needs a graph. In eager code, use tf.data.")
        kinds = queue_closed_exception_types
        if (proto := queue_runner_def) is not None:
            if queue or enqueue_ops:
                raise ValueError("queue_runner_def and queue are mutually exclusive.")
            names = [proto.queue_name, proto.close_op_name, proto.cancel_op_name]
            queue, close_op, cancel_op, *enqueue_ops = (
                get_default_graph().as_graph_element(within_scope(name, import_scope))
                for name in [*names, *proto.enqueue_op_name]
            )
            codes = proto.queue_closed_exception_types
            kinds = tuple(map(errors.exception_type_from_error_code, codes)) or None
        elif not queue or not enqueue_ops:
            raise ValueError("Must provide queue and enqueue_ops.")
        self._queue, self._enqueue_ops, self._endings = queue, enqueue_ops, _error_kinds(kinds)
        self._close_op = queue.close() if close_op is None else close_op
        self._cancel_op = queue.close(True) if cancel_op is None else cancel_op
        self._lock = threading.Lock()
        self._unfinished: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._failures: list[Exception] = []

    @property
    def queue(self) -> Any:
        return self._queue

    @property
    def enqueue_ops(self) -> Any:
        return self._enqueue_ops

    @property
    def close_op(self) -> Any:
        return self._close_op

    @property
    def cancel_op(self) -> Any:
        return self._cancel_op

    @property
    def queue_closed_exception_types(self) -> tuple[type[errors.OpError], ...]:
        return self._endings

    @property
    def exceptions_raised(self) -> list[Exception]:
        """What ended the threads that had no coordinator."""
        return self._failures

    @property
    def name(self) -> str:
        return self._queue.name

    def _fill(
        self, session: Any, enqueue_op: Any, is_spare: bool, coord: Coordinator | None
    ) -> None:
        _running[threading.current_thread()] = session
        is_exhausted = False
        try:
            while not (_is_closed(session) or (coord and coord.should_stop())):
                start = time.perf_counter()
                session.run(enqueue_op)
                if is_spare and time.perf_counter() - start < _SECONDS_OF_A_QUICK_RUN:
                    time.sleep(waiting.PATIENCE)
        except self._endings:
            is_exhausted = True
        except Exception as error:
            if not _is_closed(session):
                self._report(error, coord)
        finally:
            with self._lock:
                self._unfinished[session] -= 1
                is_last = not self._unfinished[session]
            if is_last and self._failures:
                self._pass_on_failure(session)
            elif is_last and is_exhausted:
                _run_unless_closed(session, self._close_op)
            del _running[threading.current_thread()]

    def _report(self, error: Exception, coord: Coordinator | None) -> None:
        if coord is None:
            _log.error("Exception in QueueRunner: %s", error)
            self._failures.append(error)
            raise error
        coord.request_stop(error)

    def _pass_on_failure(self, session: Any) -> None:
        """No coordinator will report it, and the queue's readers would wait for ever."""
        closings = [self._close_op, *self._close_op.control_inputs]
        for handle in [op.inputs[0] for op in closings if op.type == "QueueCloseV2"]:
            with contextlib.suppress(RuntimeError, errors.OpError):
                queue_of(np.asarray(session.run(handle))).fail(self._failures[0])

    def _cancel_on_stop(self, session: Any, coord: Coordinator) -> None:
        while not coord.wait_for_stop(_SECONDS_BETWEEN_LOOKS):
            if _is_closed(session):
                return
        _run_unless_closed(session, self._cancel_op)

    def create_threads(
        self, sess: Any, coord: Coordinator | None = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """A thread for each op, and one that cancels them when `coord` stops. None if they run."""
        with self._lock:
            if self._unfinished.get(sess):
                return []
            self._unfinished[sess], self._failures = len(self._enqueue_ops), []
        jobs: list[tuple[Any, Any, str]] = []
        for op in self._enqueue_ops:
            is_spare = any(op is args[1] for _, args, _ in jobs)
            jobs.append((self._fill, (sess, op, is_spare, coord), getattr(op, "name", "enqueue")))
        if coord:
            jobs.append((self._cancel_on_stop, (sess, coord), "close_on_stop"))
        threads = [
            threading.Thread(
                None, job, f"QueueRunnerThread-{self.name}-{name}", args, daemon=daemon
            )
            for job, args, name in jobs
        ]
        for thread in threads:
            if coord:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The `QueueRunnerDef`, or `None` if the queue is outside `export_scope`."""
        if (queue_name := without_scope(self.name, export_scope)) is None:
            return None

        def name_of(item: Any) -> str:
            return without_scope(item.name, export_scope) or item.name

        return message_class("QueueRunnerDef")(
            queue_name=queue_name,
            enqueue_op_name=map(name_of, self._enqueue_ops),
            close_op_name=name_of(self._close_op),
            cancel_op_name=name_of(self._cancel_op),
            queue_closed_exception_types=map(errors.error_code_from_exception_type, self._endings),
        )

    @staticmethod
    def from_proto(queue_runner_def: Any, import_scope: str | None = None) -> QueueRunner:
        """The runner that a `QueueRunnerDef` describes, in the default graph."""
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)


def _run_unless_closed(session: Any, operation: Any) -> None:
    with contextlib.suppress(RuntimeError, errors.CancelledError):
        session.run(operation)


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    """Have `start_queue_runners` start `qr`."""
    get_default_graph().add_to_collection(collection, qr)


def start_queue_runners(
    sess: Any = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    """Start the threads of every runner in a collection of the session's graph."""
    if executing_eagerly():
        raise RuntimeError("Queue runners need a graph. In eager code, use tf.data.")
    if sess is None and (sess := get_default_session()) is None:
        raise ValueError("No default session can run the queue runners. Give one as `sess`.")
    if not isinstance(sess, Session):
        if type(sess).__name__ in ("MonitoredSession", "SingularMonitoredSession"):
            return []  # It has started them.
        raise TypeError(f"Queue runners need a `Session` as `sess`, not a {type(sess).__name__}.")
    with sess.graph.as_default():
        runners = sess.graph.get_collection(collection)
        return [x for runner in runners for x in runner.create_threads(sess, coord, daemon, start)]
