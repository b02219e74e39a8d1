"""Evaluating a checkpoint, as `contrib.training` and slim do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api.initializers import zeros_initializer
from plait._src.api.v1.logs import get_logger
from plait._src.api.v1.monitored.hooks import FinalOpsHook, SessionRunArgs, SessionRunHook
from plait._src.api.v1.monitored.scaffold import ChiefSessionCreator
from plait._src.api.v1.monitored.sessions import MonitoredSession
from plait._src.api.v1.variable_scopes import get_variable
from plait._src.core import dtypes
from plait._src.core.graph import get_default_graph
from plait._src.frontend.graph_keys import GraphKeys


def get_or_create_eval_step() -> Any:
    """The local variable that counts an evaluation's steps."""
    found = get_default_graph().get_collection(GraphKeys.EVAL_STEP)
    if len(found) > 1:
        raise ValueError(f"The collection EVAL_STEP must hold one variable, not {len(found)}.")
    if found:
        return found[0]
    collections = [GraphKeys.LOCAL_VARIABLES, GraphKeys.EVAL_STEP]
    return get_variable(
        "eval_step", [], dtypes.int64, zeros_initializer(), trainable=False, collections=collections
    )


class StopAfterNEvalsHook(SessionRunHook):
    """Ends an evaluation after `num_evals` steps, or with `None` when its input ends."""

    def __init__(self, num_evals: int | None, log_progress: bool = True) -> None:
        self._num_evals, self._log_progress = num_evals, log_progress
        self._evals_completed: Any = None

    def _set_evals_completed_tensor(self, updated_eval_step: Any) -> None:
        self._evals_completed = updated_eval_step

    def before_run(self, run_context: Any) -> SessionRunArgs:
        if self._evals_completed is None:
            raise ValueError("StopAfterNEvalsHook counts the steps of `eval_ops`, and has none.")
        return SessionRunArgs(self._evals_completed)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        done, wanted = run_values.results, self._num_evals
        if wanted is not None and done >= wanted:
            run_context.request_stop()
        if self._log_progress and (done % max(1, (wanted or 0) // 10) == 0 or done == wanted):
            get_logger().info("Evaluation [%s]", done if wanted is None else f"{done}/{wanted}")


def evaluate_once(
    checkpoint_path: Any,
    master: Any = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    hooks: Any = None,
    config: Any = None,
) -> Any:
    """Restore, run `eval_ops` until a hook or the input stops them, and give `final_ops`."""
    return evaluator(
        master, scaffold, eval_ops, feed_dict, final_ops, final_ops_feed_dict, hooks, config
    )(checkpoint_path)


def evaluator(
    master: Any,
    scaffold: Any,
    eval_ops: Any,
    feed_dict: Any,
    final_ops: Any,
    final_ops_feed_dict: Any,
    hooks: Any,
    config: Any,
) -> Callable[[Any], Any]:
    """`evaluate_once` as a function of the checkpoint, so that its ops are made only once."""
    step, hooks = get_or_create_eval_step(), list(hooks or ())
    counted = None if eval_ops is None else step.assign_add(1)
    for hook in hooks:
        if isinstance(hook, StopAfterNEvalsHook):
            hook._set_evals_completed_tensor(counted)

    def evaluate(path: Any) -> Any:
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=path)
        final = FinalOpsHook(final_ops, final_ops_feed_dict)
        with MonitoredSession(creator, [*hooks, final]) as session:
            while eval_ops is not None and not session.should_stop():
                session.run([eval_ops, counted], feed_dict)
        return final.final_ops_values

    return evaluate
