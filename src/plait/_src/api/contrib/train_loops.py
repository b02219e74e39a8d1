"""Loops that run a training step: `slim.learning.train` and `contrib.training.train`."""

from __future__ import annotations

import time
from typing import Any

from plait._src.api.v1.global_steps import get_or_create_global_step
from plait._src.api.v1.logs import get_logger
from plait._src.api.v1.monitored.sessions import MonitoredTrainingSession
from plait._src.api.v1.monitored.supervisor import USE_DEFAULT, Supervisor
from plait._src.core import errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import get_default_graph
from plait._src.frontend import scopes
from plait._src.saving.saver import Saver


def train_step(
    sess: Any, train_op: Any, global_step: Any, train_step_kwargs: Any
) -> tuple[Any, Any]:
    """Take a step. The result is the loss, and whether to stop."""
    start = time.perf_counter()
    loss, step = sess.run([train_op, global_step])
    seconds = time.perf_counter() - start
    wanted = {
        key: train_step_kwargs[key]
        for key in ("should_log", "should_stop")
        if key in train_step_kwargs
    }
    answers = sess.run(wanted)
    if answers.get("should_log"):
        get_logger().info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, seconds)
    return loss, answers.get("should_stop", False)


def _step_conditions(global_step: Any, last: int | None, log_every: int) -> dict[str, Any]:
    with scopes.entered_name_scope("train_step"):
        conditions = {"should_stop": global_step >= last if last else convert_to_tensor(False)}
        if log_every > 0:
            conditions["should_log"] = global_step % log_every < 1
    return conditions


def supervised_train(
    train_op: Any,
    logdir: Any,
    train_step_fn: Any = train_step,
    train_step_kwargs: Any = USE_DEFAULT,
    log_every_n_steps: int = 1,
    graph: Any = None,
    master: Any = "",
    is_chief: bool = True,
    global_step: Any = None,
    number_of_steps: int | None = None,
    init_op: Any = USE_DEFAULT,
    init_feed_dict: Any = None,
    local_init_op: Any = USE_DEFAULT,
    init_fn: Any = None,
    ready_op: Any = USE_DEFAULT,
    summary_op: Any = USE_DEFAULT,
    save_summaries_secs: float = 600,
    summary_writer: Any = USE_DEFAULT,
    startup_delay_steps: int = 0,
    saver: Any = None,
    save_interval_secs: float = 600,
    sync_optimizer: Any = None,
    session_config: Any = None,
    session_wrapper: Any = None,
    trace_every_n_steps: int | None = None,
    ignore_live_threads: bool = False,
) -> Any:
    """Train under a `Supervisor` until `number_of_steps` or the input's end. Gives the loss."""
    if train_op is None:
        raise ValueError("`train_op` must not be None.")
    if logdir is None and not (summary_op is USE_DEFAULT and saver is None):
        raise ValueError("`summary_op` and `saver` need a `logdir`.")
    if number_of_steps is not None and number_of_steps <= 0:
        raise ValueError(f"`number_of_steps` must be None or positive, not {number_of_steps}.")
    if not is_chief or sync_optimizer is not None or trace_every_n_steps is not None:
        raise NotImplementedError("slim's `train` runs on one replica here, and writes no traces.")
    graph = graph or get_default_graph()
    with graph.as_default():
        global_step = get_or_create_global_step() if global_step is None else global_step
        saver = saver or Saver()
        if train_step_kwargs is USE_DEFAULT:
            train_step_kwargs = _step_conditions(global_step, number_of_steps, log_every_n_steps)
    supervisor = Supervisor(
        graph,
        ready_op,
        init_op=init_op,
        init_feed_dict=init_feed_dict,
        local_init_op=local_init_op,
        logdir=logdir,
        summary_op=summary_op,
        saver=saver,
        global_step=global_step,
        save_summaries_secs=save_summaries_secs,
        save_model_secs=save_interval_secs,
        summary_writer=summary_writer,
        init_fn=init_fn,
    )
    loss, stops = None, False
    with supervisor.managed_session(master, session_config) as plain:
        session = plain if session_wrapper is None else session_wrapper(plain)
        try:
            while not (stops or supervisor.should_stop()):
                loss, stops = train_step_fn(session, train_op, global_step, train_step_kwargs)
        except errors.OutOfRangeError:
            get_logger().info("The input has ended, and so has training.")
        # The thread that saves now and then must end before the last checkpoint is written.
        supervisor.stop(close_summary_writer=False, ignore_live_threads=ignore_live_threads)
        if logdir:
            saver.save(plain, supervisor.save_path, global_step=global_step)
    return loss


def train(
    train_op: Any,
    logdir: Any,
    master: Any = "",
    is_chief: bool = True,
    scaffold: Any = None,
    hooks: Any = None,
    chief_only_hooks: Any = None,
    save_checkpoint_secs: float | None = 600,
    save_summaries_steps: int | None = 100,
    config: Any = None,
    max_wait_secs: float = 7200,
    run_metadata: Any = None,
) -> Any:
    """Train in a monitored session until a hook stops it. Gives the last loss."""
    options = dict(locals())
    del options["train_op"], options["logdir"], options["run_metadata"]
    if logdir is None and is_chief and (save_summaries_steps or save_checkpoint_secs):
        raise ValueError("`save_summaries_steps` and `save_checkpoint_secs` need a `logdir`.")
    loss = None
    with MonitoredTrainingSession(checkpoint_dir=logdir, **options) as session:
        while not session.should_stop():
            loss = session.run(train_op, run_metadata=run_metadata)
    return loss
