"""The hooks that write checkpoints, summaries and timings."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

from plait._src.api.summaries.file_writer import FileWriterCache
from plait._src.api.v1 import logs
from plait._src.api.v1.monitored import records
from plait._src.api.v1.monitored.hooks import SecondOrStepTimer, SessionRunArgs, StepHook
from plait._src.core.graph import get_default_graph
from plait._src.frontend.graph_keys import GraphKeys


class CheckpointSaverListener:
    """Hears of what a `CheckpointSaverHook` does."""

    def begin(self) -> None:
        """The last moment at which the graph may change."""

    def before_save(self, session: Any, global_step_value: Any) -> None:
        """A checkpoint is about to be written."""

    def after_save(self, session: Any, global_step_value: Any) -> Any:
        """A checkpoint has been written. A true result stops the training."""

    def end(self, session: Any, global_step_value: Any) -> None:
        """The session is about to close."""


class CheckpointSaverHook(StepHook):
    """Saves at the start, every so many seconds or steps, and at the end."""

    def __init__(
        self,
        checkpoint_dir: Any,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
        listeners: Any = None,
    ) -> None:
        if saver is not None and scaffold is not None:
            raise ValueError("Give `saver` or `scaffold`, but not both.")
        self._saver, self._scaffold, self._listeners = saver, scaffold, listeners or []
        self._checkpoint_dir = checkpoint_dir
        self._save_path = os.path.join(checkpoint_dir, checkpoint_basename)
        self._timer = SecondOrStepTimer(save_secs, save_steps)

    def begin(self) -> None:
        super().begin()
        self._summary_writer = FileWriterCache.get(self._checkpoint_dir)
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        records.record_graph(session.graph, self._checkpoint_dir, self._summary_writer)
        step = self._step_in(session)
        self._save(session, step)
        self._timer.update_last_triggered_step(step)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        step = self._step_in(run_context.session)
        if self._timer.should_trigger_for_step(step):
            self._timer.update_last_triggered_step(step)
            if self._save(run_context.session, step):
                run_context.request_stop()

    def end(self, session: Any) -> None:
        step = self._step_in(session)
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Any, step: Any) -> bool:
        """Write a checkpoint, and tell whether a listener wants to stop."""
        logs.info("Saving checkpoints for %d into %s.", step, self._save_path)
        for listener in self._listeners:
            listener.before_save(session, step)
        self._get_saver().save(session, self._save_path, global_step=step)
        writer = self._summary_writer
        records.record_status(writer, "CHECKPOINT", step, checkpoint_path=self._save_path)
        writer.flush()
        wishes = [listener.after_save(session, step) for listener in self._listeners]
        return any(wishes)

    def _get_saver(self) -> Any:
        if self._scaffold is not None:
            return self._scaffold.saver
        if self._saver is None:
            savers = get_default_graph().get_collection(GraphKeys.SAVERS)
            if len(savers) != 1:
                raise RuntimeError(
                    f"The collection of savers has {len(savers)} items, so give the hook a `saver`."
                )
            self._saver = savers[0]
        return self._saver


class _SummaryHook(StepHook):
    def __init__(self, timer: SecondOrStepTimer, output_dir: Any, summary_writer: Any) -> None:
        self._timer, self._output_dir, self._summary_writer = timer, output_dir, summary_writer

    def begin(self) -> None:
        super().begin()
        if self._summary_writer is None and self._output_dir:
            self._summary_writer = FileWriterCache.get(self._output_dir)

    def end(self, session: Any = None) -> None:
        if self._summary_writer:
            self._summary_writer.flush()


class StepCounterHook(_SummaryHook):
    """Logs and summarizes the steps per second."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
    ) -> None:
        super().__init__(SecondOrStepTimer(every_n_secs, every_n_steps), output_dir, summary_writer)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        step = self._step_in(run_context.session)
        if self._timer.should_trigger_for_step(step):
            seconds, steps = self._timer.update_last_triggered_step(step)
            if seconds is not None:
                self._log_and_record(steps, seconds, step)

    def _log_and_record(self, elapsed_steps: int, elapsed_time: float, global_step: Any) -> None:
        writer, tensor = self._summary_writer, self._global_step_tensor
        records.record_rate(writer, tensor, global_step, elapsed_steps, elapsed_time)


class SummarySaverHook(_SummaryHook):
    """Adds the summary op, or a list of them, to a run every so many steps or seconds."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
        scaffold: Any = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Give either `scaffold` or `summary_op`, but not both.")
        super().__init__(SecondOrStepTimer(save_secs, save_steps), output_dir, summary_writer)
        self._scaffold, self._summary_op = scaffold, summary_op

    def begin(self) -> None:
        super().begin()
        self._next_step: Any = None

    def before_run(self, run_context: Any) -> Any:
        step = self._next_step
        self._request_summary = step is None or self._timer.should_trigger_for_step(step)
        requests = {"global_step": self._global_step_tensor}
        op = self._scaffold.summary_op if self._summary_op is None else self._summary_op
        if self._request_summary and op is not None:
            requests["summary"] = op if isinstance(op, list) else [op]
        return SessionRunArgs(requests)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if not self._summary_writer:
            return
        step = self._step_in(run_context.session)
        if self._next_step is None:
            records.record_status(self._summary_writer, "START", step)
        if self._request_summary:
            self._timer.update_last_triggered_step(step)
            for summary in run_values.results.get("summary", ()):
                self._summary_writer.add_summary(summary, step)
        self._next_step = step + 1


class ProfilerHook(StepHook):
    """Writes "timeline-<step>.json", a Chrome trace, every so many steps or seconds.

    A run's ops are compiled together, so the trace has one event, and no dataflow or memory.
    """

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = "",
        show_dataflow: bool = True,
        show_memory: bool = False,
    ) -> None:
        self._folder, self._timer = Path(output_dir), SecondOrStepTimer(save_secs, save_steps)

    def before_run(self, run_context: Any) -> None:
        self._started = time.time()

    def after_run(self, run_context: Any, run_values: Any) -> None:
        seconds, step = time.time() - self._started, self._step_in(run_context.session)
        if not self._timer.should_trigger_for_step(step):
            return
        # The first run is left out, since it includes compiling.
        if self._timer.update_last_triggered_step(step)[0] is not None:
            times = {"ts": self._started * 1e6, "dur": seconds * 1e6}
            event = {"name": "Session.run", "ph": "X", "pid": 0, "tid": 0, **times}
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._folder / f"timeline-{step}.json"
            path.write_text(json.dumps({"traceEvents": [event]}))
