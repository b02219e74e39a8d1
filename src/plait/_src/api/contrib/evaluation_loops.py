"""Evaluating checkpoints as they come: `contrib.training`'s functions, and slim's."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable
from typing import Any

from plait._src.api.contrib.evaluation import (
    StopAfterNEvalsHook,
    evaluate_once,
    evaluator,
)
from plait._src.api.summaries.file_writer import FileWriterCache
from plait._src.api.summaries.version1 import merge_all
from plait._src.api.v1.global_steps import get_or_create_global_step
from plait._src.api.v1.monitored.hooks import SessionRunHook
from plait._src.api.v1.monitored.scaffold import Scaffold
from plait._src.api.v1.monitored.supervisor import USE_DEFAULT
from plait._src.saving.checkpoint_state import checkpoints_iterator, latest_checkpoint
from plait._src.saving.saver import Saver


class SummaryAtEndHook(SessionRunHook):
    """Writes a summary, or else all the graph's, at the global step when a session ends."""

    def __init__(
        self,
        log_dir: Any = None,
        summary_writer: Any = None,
        summary_op: Any = None,
        feed_dict: Any = None,
    ) -> None:
        if log_dir is None and summary_writer is None:
            raise ValueError("Give `log_dir` or `summary_writer`.")
        self._log_dir, self._summary_writer = log_dir, summary_writer
        self._given, self._feed_dict = summary_op, feed_dict

    def begin(self) -> None:
        self._summary_op = merge_all() if self._given is None else self._given
        self._global_step = get_or_create_global_step()

    def end(self, session: Any) -> None:
        writer = self._summary_writer or FileWriterCache.get(self._log_dir)
        if self._summary_op is not None:
            wanted = self._summary_op, self._global_step
            writer.add_summary(*session.run(wanted, self._feed_dict))
        writer.flush()


def wait_for_new_checkpoint(
    checkpoint_dir: Any,
    last_checkpoint: str | None = None,
    seconds_to_sleep: float = 1,
    timeout: float | None = None,
) -> str | None:
    """The folder's newest checkpoint once it is not `last_checkpoint`, or `None` in time."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while (latest := latest_checkpoint(checkpoint_dir)) in (None, last_checkpoint):
        if time.monotonic() + seconds_to_sleep > deadline:
            return None
        time.sleep(seconds_to_sleep)
    return latest


def evaluate_repeatedly(
    checkpoint_dir: Any,
    master: Any = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    eval_interval_secs: float = 60,
    hooks: Any = None,
    config: Any = None,
    max_number_of_evaluations: int | None = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Any:
    """`evaluate_once` for each new checkpoint of a folder. Gives the last `final_ops`."""
    evaluate = evaluator(
        master, scaffold, eval_ops, feed_dict, final_ops, final_ops_feed_dict, hooks, config
    )
    paths = checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn)
    values = None
    for path in itertools.islice(paths, max_number_of_evaluations):
        values = evaluate(path)
    return values


def _slim_options(given: dict[str, Any]) -> dict[str, Any]:
    """What `evaluate_once` takes for slim's arguments."""
    summary = merge_all() if given["summary_op"] is USE_DEFAULT else given["summary_op"]
    hooks: list[Any] = [StopAfterNEvalsHook(given["num_evals"])] * (given["eval_op"] is not None)
    if summary is not None:
        feeds = given["summary_op_feed_dict"]
        hooks.append(SummaryAtEndHook(given["logdir"], summary_op=summary, feed_dict=feeds))
    restored = given["variables_to_restore"]
    scaffold = Scaffold(
        given["initial_op"],
        given["initial_op_feed_dict"],
        given.get("init_fn"),
        saver=None if restored is None else Saver(restored),
    )
    return {
        "master": given["master"],
        "scaffold": scaffold,
        "eval_ops": given["eval_op"],
        "feed_dict": given["eval_op_feed_dict"],
        "final_ops": given["final_op"],
        "final_ops_feed_dict": given["final_op_feed_dict"],
        "hooks": [*hooks, *(given["hooks"] or ())],
        "config": given["session_config"],
    }


def slim_evaluate_once(
    master: Any,
    checkpoint_path: Any,
    logdir: Any,
    num_evals: int | None = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    session_config: Any = None,
    hooks: Any = None,
) -> Any:
    """Restore, run `eval_op` `num_evals` times, write the summaries, and give `final_op`."""
    return evaluate_once(checkpoint_path, **_slim_options(locals()))


def evaluation_loop(
    master: Any,
    checkpoint_dir: Any,
    logdir: Any,
    num_evals: int | None = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    init_fn: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    eval_interval_secs: float = 60,
    max_number_of_evaluations: int | None = None,
    session_config: Any = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
    hooks: Any = None,
) -> Any:
    """slim's `evaluate_once` for each new checkpoint of a folder. Gives the last `final_op`."""
    return evaluate_repeatedly(
        checkpoint_dir,
        eval_interval_secs=eval_interval_secs,
        max_number_of_evaluations=max_number_of_evaluations,
        timeout=timeout,
        timeout_fn=timeout_fn,
        **_slim_options(locals()),
    )
