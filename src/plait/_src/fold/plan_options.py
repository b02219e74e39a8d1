"""The options of Fold's plans, as a dictionary and as flags."""

from __future__ import annotations

import tempfile
from collections.abc import Container
from typing import Any

from plait._src.api.v1 import flags

_OPTIONS: dict[str, tuple[Any, str]] = {
    "mode": ("train", "One of train, eval and infer."),
    "debug": (False, "For the program's own use."),
    "logdir_base": ("", "The folder that holds each plan's folder."),
    "plan_name": ("plan", "The folder that holds this plan's runs."),
    "run_id": (0, "The run's number. In training, -1 takes the first that is unused."),
    "save_summaries_secs": (120, "Seconds between summaries. 0 turns them off."),
    "num_multiprocess_processes": (0, "Processes that walk examples. 0 walks them in this one."),
    "truncate_examples": (0, "Use only so many examples, unless it is 0."),
    "master": ("", "The session's target."),
    "optimizer_spec": ("", "For example optimizer=momentum,learning_rate=0.1,momentum=0.9."),
    "learning_rate_decay_spec": ("", "For example algorithm=exponential_decay,decay_rate=0.9."),
    "learning_rate_decay_steps": (10000, "The decay's decay_steps, unless its spec has them."),
    "batch_size": (128, "Examples in each step."),
    "epochs": (20, "Passes over the examples. 0 never ends."),
    "task": (0, "This worker's number. 0 is the chief."),
    "ps_tasks": (0, "The number of parameter servers."),
    "worker_replicas": (1, "The number of workers."),
    "num_dequeuers": (0, "The number of workers that train from queues, which the rest fill."),
    "queue_capacity": (0, "Examples in each queue. 0 means four batches."),
    "batches_per_epoch": (1000, "Steps in an epoch, if examples come from a tensor."),
    "save_model_secs": (120, "Seconds between checkpoints, without development examples."),
    "eval_interval_secs": (120, "Seconds between evaluations. 0 evaluates once."),
    "save_best": (True, "Keep the model whose evaluation is the best."),
    "infer_from": ("train", "The mode whose checkpoint inference uses."),
}


def plan_default_params() -> dict[str, Any]:
    """Each option of a plan, with its default."""
    defaults = {name: default for name, (default, _) in _OPTIONS.items()}
    return defaults | {"logdir_base": tempfile.gettempdir()}


def define_plan_flags(
    default_plan_name: str = "plan", blacklist: Container[str] | None = None
) -> None:
    """Define a flag for each option that is not in `blacklist`."""
    definers = {bool: flags.DEFINE_boolean, int: flags.DEFINE_integer, str: flags.DEFINE_string}
    for name, default in (plan_default_params() | {"plan_name": default_plan_name}).items():
        if name not in (blacklist or ()):
            definers[type(default)](name, default, _OPTIONS[name][1])


def params_from_flags() -> dict[str, Any]:
    """The options that have flags."""
    return {name: getattr(flags.FLAGS, name) for name in _OPTIONS if name in flags.FLAGS}
