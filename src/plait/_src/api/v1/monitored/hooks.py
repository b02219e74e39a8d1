"""What a hook is, and the hooks that write no files."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plait._src.api.v1 import logs
from plait._src.api.v1.global_steps import get_global_step
from plait._src.core.graph import get_default_graph


class SessionRunArgs(NamedTuple):
    """What a hook adds to a run."""

    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    """What a run gave for a hook's fetches."""

    results: Any
    options: Any
    run_metadata: Any


class SessionRunContext:
    """One call of `run`, as hooks see it."""

    def __init__(self, original_args: Any, session: Any) -> None:
        self.original_args, self.session, self.stop_requested = original_args, session, False

    def request_stop(self) -> None:
        """Make `should_stop` true once this run is over."""
        self.stop_requested = True


class SessionRunHook:
    """Extends a monitored session. A subclass overrides the moments that it cares about."""

    def begin(self) -> None:
        """The last moment at which the graph may change."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """A session is ready, for the first time or after a recovery."""

    def before_run(self, run_context: Any) -> Any:
        """`SessionRunArgs` to add to the coming run, or `None`."""

    def after_run(self, run_context: Any, run_values: Any) -> None:
        """A run has succeeded."""

    def end(self, session: Any) -> None:
        """The session is about to close, and no error is the cause."""


class SecondOrStepTimer:
    """Triggers at first, and then once in so many seconds or steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if (every_secs is None) == (every_steps is None):
            raise ValueError("Give either a number of seconds or a number of steps, but not both.")
        self._every_secs, self._every_steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        self._last_triggered_step: Any = None
        self._last_triggered_time: Any = None

    def should_trigger_for_step(self, step: int) -> bool:
        """Whether the period has passed. No step triggers twice."""
        if self._last_triggered_step is None:
            return True
        seconds, steps = self._elapsed(time.time(), step)
        is_timed = self._every_steps is None
        is_due = seconds >= self._every_secs if is_timed else steps >= self._every_steps
        return bool(steps and is_due)

    def _elapsed(self, now: float, step: int) -> tuple[Any, Any]:
        if self._last_triggered_step is None:
            return None, None
        return now - self._last_triggered_time, step - self._last_triggered_step

    def update_last_triggered_step(self, step: int) -> tuple[Any, Any]:
        """Note a trigger, and give the seconds and steps since the last, or `(None, None)`."""
        now = time.time()
        elapsed = self._elapsed(now, step)
        self._last_triggered_time, self._last_triggered_step = now, step
        return elapsed

    def last_triggered_step(self) -> Any:
        return self._last_triggered_step


class StepHook(SessionRunHook):
    """A hook that needs the global step.

    It reads the step after each run, since a fetch may come before the increment or after it.
    """

    def begin(self) -> None:
        self._global_step_tensor = get_global_step()
        if self._global_step_tensor is None:
            raise RuntimeError(f"Global step should be created to use {type(self).__name__}.")

    def before_run(self, run_context: Any) -> Any:
        # Subclasses expect to find the step in their results.
        return SessionRunArgs(self._global_step_tensor)

    def _step_in(self, session: Any) -> Any:
        return session.run(self._global_step_tensor)


class StopAtStepHook(StepHook):
    """Stops after `num_steps` more steps, or at `last_step`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Give either `num_steps` or `last_step`, but not both.")
        self._num_steps, self._last_step = num_steps, last_step

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = self._step_in(session) + self._num_steps

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._step_in(run_context.session) >= self._last_step:
            run_context.request_stop()


class GlobalStepWaiterHook(StepHook):
    """Holds the first run back until another thread has brought the global step far enough."""

    def __init__(self, wait_until_step: int) -> None:
        self._wait_until_step = wait_until_step

    def before_run(self, run_context: Any) -> None:
        while self._step_in(run_context.session) < self._wait_until_step:
            time.sleep(0.05)


class LoggingTensorHook(SessionRunHook):
    """Logs tensors, given in a list or by tag, every so many runs or seconds, or at the end."""

    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[Any], str] | None = None,
    ) -> None:
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"`every_n_iter` must be positive, not {every_n_iter}.")
        is_only_at_end = at_end and every_n_iter is None and every_n_secs is None
        self._timer = None if is_only_at_end else SecondOrStepTimer(every_n_secs, every_n_iter)
        self._tag_order = sorted(tensors) if isinstance(tensors, dict) else list(tensors)
        self._tensors = tensors if isinstance(tensors, dict) else {x: x for x in self._tag_order}
        self._formatter, self._log_at_end = formatter, at_end

    def begin(self) -> None:
        if self._timer is not None:
            self._timer.reset()
        self._iter_count = 0
        self._current_tensors = {tag: _element(item) for tag, item in self._tensors.items()}

    def before_run(self, run_context: Any) -> Any:
        timer = self._timer
        self._should_trigger = timer and timer.should_trigger_for_step(self._iter_count)
        return SessionRunArgs(self._current_tensors) if self._should_trigger else None

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._should_trigger:
            self._log_tensors(run_values.results)
        self._iter_count += 1

    def end(self, session: Any) -> None:
        if self._log_at_end:
            self._log_tensors(session.run(self._current_tensors))

    def _log_tensors(self, tensor_values: Any) -> None:
        seconds = self._timer and self._timer.update_last_triggered_step(self._iter_count)[0]
        with np.printoptions(suppress=True):
            if self._formatter:
                logs.info(self._formatter(tensor_values))
                return
            text = ", ".join(f"{tag!s} = {tensor_values[tag]!s}" for tag in self._tag_order)
        logs.info("%s", text if seconds is None else f"{text} ({seconds:.3f} sec)")


def _element(item: Any) -> Any:
    """`item`, or the tensor that it names, for which its op's name is enough."""
    if not isinstance(item, str):
        return item
    return get_default_graph().as_graph_element(item if ":" in item else f"{item}:0")


class NanLossDuringTrainingError(RuntimeError):
    """The loss became NaN."""

    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    """Fails, or just stops, when the loss is NaN."""

    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._loss_tensor, self._fail_on_nan_loss = loss_tensor, fail_on_nan_loss

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._loss_tensor)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if np.isnan(run_values.results).any():
            if self._fail_on_nan_loss:
                raise NanLossDuringTrainingError
            logs.warning("Training stops, since the loss is NaN.")
            run_context.request_stop()


class FinalOpsHook(SessionRunHook):
    """Runs `final_ops` at the end, and keeps their values in `final_ops_values`."""

    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._final_ops, self._final_ops_feed_dict = final_ops, final_ops_feed_dict
        self.final_ops_values = None

    def end(self, session: Any) -> None:
        if self._final_ops is not None:
            self.final_ops_values = session.run(self._final_ops, self._final_ops_feed_dict)


class FeedFnHook(SessionRunHook):
    """Feeds each run what `feed_fn()` gives."""

    def __init__(self, feed_fn: Callable[[], Any]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(None, self.feed_fn())
