"""Sessions that prepare themselves, run queue runners and call hooks."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from plait._src.api.training.coordinator import Coordinator
from plait._src.api.v1.monitored import wrappers, writing_hooks
from plait._src.api.v1.monitored.scaffold import ChiefSessionCreator, Scaffold, WorkerSessionCreator
from plait._src.core import errors
from plait._src.core.graph import get_default_graph
from plait._src.frontend.queue_runners import start_queue_runners

_DEFAULT: Any = object()


class _Monitored:
    class StepContext:
        """What the function of `run_step_fn` is given. `session` runs without hooks."""

        def __init__(self, session: Any, run_with_hooks_fn: Callable[..., Any]) -> None:
            self.session, self._run_with_hooks_fn = session, run_with_hooks_fn

        def run_with_hooks(self, *args: Any, **kwargs: Any) -> Any:
            return self._run_with_hooks_fn(*args, **kwargs)

        def request_stop(self) -> NoReturn:
            """Leave the session's `with` block."""
            raise StopIteration("The step function asked to stop.")

    def __init__(self, creator: Any, hooks: Any, recovers: bool, grace: float) -> None:
        self._graph = get_default_graph()
        self._graph_was_finalized, self._hooks = self._graph.finalized, list(hooks or ())
        self._creator, self._grace = creator or ChiefSessionCreator(), grace
        for hook in self._hooks:
            hook.begin()
        self._sess: Any = wrappers.RecoverableSession(self._create) if recovers else self._create()

    def _create(self) -> wrappers.CoordinatedSession:
        self._plain = session = self._creator.create_session()
        coordinator = Coordinator(clean_stop_exception_types=[])
        hooked = wrappers.HookedSession(session, self._hooks)
        coordinated = wrappers.CoordinatedSession(hooked, coordinator, self._grace)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(coordinated.close)
            start_queue_runners(session, coordinator)
            for hook in self._hooks:
                hook.after_create_session(session, coordinator)
            on_failure.pop_all()
        return coordinated

    def _tf_sess(self) -> Any:
        return None if self._sess is None else self._plain

    def _open(self) -> Any:
        if self._sess is None:
            raise RuntimeError("Session is already closed.")
        return self._sess

    @property
    def graph(self) -> Any:
        return None if self._sess is None else self._plain.graph

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        """`Session.run`, with what the hooks add to it."""
        arguments = fetches, feed_dict, options, run_metadata
        return self._open().attempt(lambda hooked: hooked.run(*arguments))

    def run_step_fn(self, step_fn: Callable[[Any], Any]) -> Any:
        """Call `step_fn(step_context)`, and after a recovery call it again from its start."""
        if list(inspect.signature(step_fn).parameters) != ["step_context"]:
            raise ValueError("`step_fn` must have one argument, named `step_context`.")

        def step(hooked: wrappers.HookedSession) -> Any:
            return step_fn(self.StepContext(self._plain, hooked.run))

        return self._open().attempt(step)

    def should_stop(self) -> bool:
        """Whether a hook or a thread has asked to stop, or the session is closed."""
        return self._sess is None or bool(self._sess.should_stop())

    def close(self) -> None:
        """End the hooks, stop the threads, and close the session."""
        self._close(is_clean=True)

    def _close(self, is_clean: bool) -> None:
        session = self._open()
        try:
            for hook in self._hooks if is_clean else ():
                hook.end(self._plain)
        finally:
            self._sess, self._graph.finalized = None, self._graph_was_finalized
            session.close()

    def __enter__(self) -> Any:
        return self

    def __exit__(self, kind: Any, *_: object) -> bool:
        """The end of the input, as `OutOfRangeError` or `StopIteration`, is no failure."""
        is_clean = kind in (None, errors.OutOfRangeError, StopIteration)
        self._close(is_clean)
        return is_clean


class MonitoredSession(_Monitored):
    """A session with hooks, which starts again after an `AbortedError` or `UnavailableError`."""

    def __init__(
        self,
        session_creator: Any = None,
        hooks: Iterable[Any] | None = None,
        stop_grace_period_secs: float = 120,
    ) -> None:
        super().__init__(session_creator, hooks, True, stop_grace_period_secs)


class SingularMonitoredSession(_Monitored):
    """A session with hooks, which never starts again."""

    def __init__(
        self,
        hooks: Iterable[Any] | None = None,
        scaffold: Scaffold | None = None,
        master: Any = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        sources = checkpoint_dir, checkpoint_filename_with_path
        creator = ChiefSessionCreator(scaffold, master, config, *sources)
        super().__init__(creator, hooks, False, stop_grace_period_secs)

    def raw_session(self) -> Any:
        """The plain `Session`."""
        return self._tf_sess()


def _period(usual: dict[str, int], **given: Any) -> dict[str, Any] | None:
    """A hook's `save_secs` and `save_steps`, or `None` if they turn it off."""
    period = {key: value for key, value in given.items() if value is not _DEFAULT} or usual
    return period if any(value and value > 0 for value in period.values()) else None


def MonitoredTrainingSession(
    master: Any = "",
    is_chief: bool = True,
    checkpoint_dir: Any = None,
    scaffold: Scaffold | None = None,
    hooks: Iterable[Any] | None = None,
    chief_only_hooks: Iterable[Any] | None = None,
    save_checkpoint_secs: float | None = _DEFAULT,
    save_summaries_steps: int | None = _DEFAULT,
    save_summaries_secs: float | None = _DEFAULT,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: int | None = _DEFAULT,
    summary_dir: Any = None,
) -> MonitoredSession:
    """A `MonitoredSession` that resumes from `checkpoint_dir`, and writes to it.

    By default it saves every 600 seconds, and summarizes every 100 steps.
    """
    scaffold = scaffold or Scaffold()
    if not is_chief:
        worker = WorkerSessionCreator(scaffold, master, config, max_wait_secs)
        return MonitoredSession(worker, hooks, stop_grace_period_secs)
    own = list(chief_only_hooks or ())
    if folder := summary_dir or checkpoint_dir:
        if log_step_count_steps and log_step_count_steps > 0:
            own.append(writing_hooks.StepCounterHook(log_step_count_steps, output_dir=folder))
        period = _period(
            {"save_steps": 100}, save_steps=save_summaries_steps, save_secs=save_summaries_secs
        )
        if period:
            own.append(
                writing_hooks.SummarySaverHook(output_dir=folder, scaffold=scaffold, **period)
            )
    period = _period(
        {"save_secs": 600}, save_steps=save_checkpoint_steps, save_secs=save_checkpoint_secs
    )
    if checkpoint_dir and period:
        own.append(writing_hooks.CheckpointSaverHook(checkpoint_dir, scaffold=scaffold, **period))
    chief = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(chief, [*own, *(hooks or ())], stop_grace_period_secs)
