"""`Supervisor`: a prepared session, with threads that save and summarize it."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.api.summaries.file_writer import FileWriter
from plait._src.api.summaries.version1 import merge_all
from plait._src.api.training.coordinator import Coordinator, LooperThread
from plait._src.api.v1 import logs, variables
from plait._src.api.v1.global_steps import get_global_step
from plait._src.api.v1.monitored import records
from plait._src.api.v1.monitored.scaffold import Scaffold
from plait._src.api.v1.monitored.session_manager import SessionManager
from plait._src.core import errors
from plait._src.core.graph import Graph, executing_eagerly, get_default_graph
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.session import Session
from plait._src.saving.saver import Saver

USE_DEFAULT = 0


def _is_default(value: Any) -> bool:
    return isinstance(value, int) and value == USE_DEFAULT


def _piece(given: Any, key: str, make: Callable[[], Any]) -> Any:
    """What was given, or else the collection's first item, or else a new one."""
    if not _is_default(given):
        return given
    found = get_default_graph().get_collection(key)
    return found[0] if found else Scaffold.get_or_default(key, key, make)


def _default_saver() -> Saver | None:
    return Saver() if variables.global_variables() else None


class Supervisor:
    """Restores a model from `logdir` or initializes it, and saves and summarizes it on timers.

    An op that is left at `USE_DEFAULT` comes from its collection or is made; `None` turns it off.
    The graph is finalized.
    """

    USE_DEFAULT = USE_DEFAULT

    def __init__(
        self,
        graph: Graph | None = None,
        ready_op: Any = USE_DEFAULT,
        ready_for_local_init_op: Any = USE_DEFAULT,
        is_chief: bool = True,
        init_op: Any = USE_DEFAULT,
        init_feed_dict: Any = None,
        local_init_op: Any = USE_DEFAULT,
        logdir: Any = None,
        summary_op: Any = USE_DEFAULT,
        saver: Any = USE_DEFAULT,
        global_step: Any = USE_DEFAULT,
        save_summaries_secs: float | None = 120,
        save_model_secs: float | None = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: Any = None,
        summary_writer: Any = USE_DEFAULT,
        init_fn: Callable[[Session], Any] | None = None,
        local_init_run_options: Any = None,
    ) -> None:
        if executing_eagerly():
            raise RuntimeError("A Supervisor needs a graph, but eager execution is on.")
        self._graph = graph = get_default_graph() if graph is None else graph
        keys = GraphKeys
        with graph.as_default():
            unready = variables.report_uninitialized_variables
            self.ready_op = _piece(ready_op, keys.READY_OP, unready)
            self.ready_for_local_init_op = _piece(
                ready_for_local_init_op, keys.READY_FOR_LOCAL_INIT_OP, lambda: None
            )
            self.init_op = _piece(init_op, keys.INIT_OP, variables.global_variables_initializer)
            local = _piece(local_init_op, keys.LOCAL_INIT_OP, Scaffold.default_local_init_op)
            self.saver = _piece(saver, keys.SAVERS, _default_saver)
            self.summary_op = _piece(summary_op, keys.SUMMARY_OP, merge_all)
            self.global_step = _piece(global_step, keys.GLOBAL_STEP, get_global_step)
        self.is_chief, self.init_feed_dict, self.coord = is_chief, init_feed_dict, Coordinator()
        self._init_fn, self._stop_grace_secs = init_fn, stop_grace_secs
        self._logdir = logdir if is_chief else None
        self.save_summaries_secs = save_summaries_secs if is_chief else None
        self.save_model_secs = save_model_secs if is_chief else None
        self.save_path = os.path.join(logdir, checkpoint_basename) if self._logdir else None
        if _is_default(summary_writer):
            summary_writer = FileWriter(logdir) if self._logdir else None
        self.summary_writer: Any = summary_writer if is_chief else None
        checks = self.ready_op, self.ready_for_local_init_op
        self.session_manager = session_manager or SessionManager(
            local, *checks, graph, recovery_wait_secs, local_init_run_options
        )
        graph.finalize()

    def prepare_or_wait_for_session(
        self,
        master: Any = "",
        config: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> Session:
        """A ready session, and with `start_standard_services` its services and queue runners."""
        self.coord.clear_stop()
        if self.summary_writer:
            self.summary_writer.reopen()
        if self.is_chief:
            session = self.session_manager.prepare_session(
                master,
                init_op=self.init_op,
                saver=self.saver,
                checkpoint_dir=self._logdir,
                wait_for_checkpoint=wait_for_checkpoint,
                max_wait_secs=max_wait_secs,
                config=config,
                init_feed_dict=self.init_feed_dict,
                init_fn=self._init_fn,
            )
            records.record_graph(self._graph, self._logdir, self.summary_writer)
        else:
            session = self.session_manager.wait_for_session(master, config, max_wait_secs)
        if start_standard_services:
            if self._logdir:
                self.start_standard_services(session)
            self.start_queue_runners(session)
        return session

    def start_standard_services(self, sess: Session) -> list[LooperThread] | None:
        """Start the threads that write summaries, the rate of steps, and checkpoints."""
        if not self.is_chief:
            raise RuntimeError("Only the chief can start the standard services.")
        if not self._logdir:
            logs.warning("The standard services need a `logdir`.")
            return None
        threads, step = [], self._step_in(sess)
        if step is not None:
            records.record_status(self.summary_writer, "START", step)
        if self.save_summaries_secs and self.summary_writer:
            if self.summary_op is not None:
                threads.append(self.loop(self.save_summaries_secs, self._summarize, [sess]))
            if step is not None:
                self._last_count = time.time(), step
                threads.append(self.loop(self.save_summaries_secs, self._count_steps, [sess]))
        if self.saver and self.save_model_secs:
            # On its thread, the first checkpoint could follow a short program's own, and hide it.
            with self.stop_on_exception():
                self._save(sess)
            threads.append(self.loop(None, self._wait_and_save, [sess]))
        return threads

    def _step_in(self, session: Session) -> int | None:
        return None if self.global_step is None else int(session.run(self.global_step))

    def _summarize(self, session: Session) -> None:
        self.summary_computed(session, session.run(self.summary_op))

    def _count_steps(self, session: Session) -> None:
        (then, before), now = self._last_count, time.time()
        step = int(session.run(self.global_step))
        records.record_rate(self.summary_writer, self.global_step, step, step - before, now - then)
        self._last_count = now, step

    def _wait_and_save(self, session: Session) -> None:
        if not self.coord.wait_for_stop(self.save_model_secs):
            self._save(session)

    def _save(self, session: Session) -> None:
        logs.info("Saving checkpoint to path %s", self.save_path)
        step, path = self._step_in(session), self.save_path
        self.saver.save(session, path, global_step=step)
        if step is not None:
            records.record_status(self.summary_writer, "CHECKPOINT", step, checkpoint_path=path)

    def start_queue_runners(self, sess: Session, queue_runners: Any = None) -> list[Any]:
        """Start the threads of these queue runners, by default the graph's."""
        if queue_runners is None:
            queue_runners = self._graph.get_collection(GraphKeys.QUEUE_RUNNERS)
        return [
            thread
            for runner in queue_runners
            for thread in runner.create_threads(sess, coord=self.coord, daemon=True, start=True)
        ]

    def loop(
        self,
        timer_interval_secs: float | None,
        target: Callable[..., Any],
        args: Any = None,
        kwargs: Any = None,
    ) -> LooperThread:
        """Start a thread that calls `target` at intervals, until the supervisor stops."""
        return LooperThread.loop(self.coord, timer_interval_secs, target, args, kwargs)

    def stop(
        self,
        threads: Any = None,
        close_summary_writer: bool = True,
        ignore_live_threads: bool = False,
    ) -> None:
        """Stop the threads, and raise the error that stopped them if one did."""
        self.coord.request_stop()
        try:
            self.coord.join(threads, self._stop_grace_secs, ignore_live_threads)
        finally:
            if close_summary_writer and self.summary_writer:
                records.record_status(self.summary_writer, "STOP")
                self.summary_writer.close()

    def request_stop(self, ex: Any = None) -> None:
        self.coord.request_stop(ex)

    def should_stop(self) -> bool:
        return self.coord.should_stop()

    def stop_on_exception(self) -> contextlib.AbstractContextManager[None]:
        return self.coord.stop_on_exception()

    def wait_for_stop(self) -> None:
        self.coord.wait_for_stop()

    def summary_computed(self, sess: Session, summary: Any, global_step: Any = None) -> None:
        """Write a summary, by default at the present step."""
        if not self.summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer.")
        step = self._step_in(sess) if global_step is None else global_step
        self.summary_writer.add_summary(summary, step)

    @contextlib.contextmanager
    def managed_session(
        self,
        master: Any = "",
        config: Any = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Session]:
        """A session whose threads stop when the block ends. `OutOfRangeError` ends it quietly."""
        with contextlib.ExitStack() as closing:
            try:
                session = self.prepare_or_wait_for_session(
                    master, config, start_standard_services=start_standard_services
                )
                closing.callback(session.close)
                yield session
            except Exception as error:
                # `stop` raises the first failure, which may be a thread's that led to this one.
                self.request_stop(error)
            finally:
                self.stop(close_summary_writer=close_summary_writer)

    Loop, PrepareSession, RequestStop = loop, prepare_or_wait_for_session, request_stop
    ShouldStop, StartQueueRunners, Stop = should_stop, start_queue_runners, stop
    StartStandardServices, StopOnException = start_standard_services, stop_on_exception
    SummaryComputed, WaitForStop = summary_computed, wait_for_stop


def basic_train_loop(
    supervisor: Supervisor,
    train_step_fn: Callable[..., Any],
    args: Any = None,
    kwargs: Any = None,
    master: Any = "",
) -> None:
    """Call `train_step_fn(session, ...)` until told to stop. An `AbortedError` starts it again."""
    while True:
        with contextlib.suppress(errors.AbortedError):
            with supervisor.managed_session(master) as session:
                while not supervisor.should_stop():
                    train_step_fn(session, *(args or ()), **(kwargs or {}))
            return
