"""`Plan`: what the loops for training, evaluation and inference share."""

from __future__ import annotations

import collections
import contextlib
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from plait._src.api.math import add_n, cast
from plait._src.api.reductions import reduce_sum
from plait._src.api.summaries import version1 as summary
from plait._src.api.v1 import graphs, logs
from plait._src.api.v1.clusters import replica_device_setter
from plait._src.api.v1.global_steps import get_or_create_global_step
from plait._src.api.v1.graphs import placeholder
from plait._src.api.v1.monitored.records import scalar_summary
from plait._src.api.v1.monitored.supervisor import Supervisor
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly
from plait._src.fold import utilities
from plait._src.fold.plan_options import params_from_flags, plan_default_params


class _Modes:
    TRAIN, EVAL, INFER = "train", "eval", "infer"


class Stopped(Exception):
    """Leaves a plan's loop from any depth, once it has been told to stop."""


class Evaluation(NamedTuple):
    """The number of examples, the loss for each, and the mean of each metric."""

    size: int
    loss: float
    metrics: dict[str, float]

    def __str__(self) -> str:
        values = [("loss", self.loss), *self.metrics.items()]
        return " ".join(f"{name}: {value:.3e}" for name, value in values)


class Plan:
    """A ready-made loop. Set its attributes, call `finalize_stats`, and `run` it."""

    mode_keys = _Modes
    _kinds: ClassVar[dict[str, Callable[[], Plan]]] = {}
    """The class for each mode, which `plans.py` fills in."""

    def __init__(self, mode: str | None) -> None:
        if executing_eagerly():
            raise RuntimeError("A plan needs a graph, but eager execution is on.")
        self.mode, self.master, self.debug = mode, "", False
        self.compiler: Any = None
        self.examples: Any = None
        self.batch_size: Any = None
        self.plandir: Any = None
        self.rundir: Any = None
        self.logdir: Any = None
        self.losses: dict[str, Any] = collections.OrderedDict()
        self.metrics: dict[str, Any] = collections.OrderedDict()
        self.print_file: Any = sys.stdout
        self.num_multiprocess_processes: int | None = 0
        self.save_summaries_secs = 120
        self.should_stop: Callable[[], Any] = lambda: False
        self.report_loss: Callable[[int, float], Any] = lambda step, loss: None
        self.report_done: Callable[[], Any] = lambda: None
        self.global_step = get_or_create_global_step()
        self.batch_size_placeholder = placeholder(dtypes.float32, [], name="batch_size")
        self.has_finalized_stats = False
        self.loss_total: Any = None
        self.summaries: Any = None
        self._best_loss = float("inf")

    @classmethod
    def create(cls, mode: str) -> Plan:
        """A `TrainPlan`, an `EvalPlan` or an `InferPlan`."""
        if mode not in cls._kinds:
            raise ValueError(f"The mode must be one of {list(cls._kinds)}, not {mode!r}.")
        return cls._kinds[mode]()

    @classmethod
    def create_from_flags(cls, setup_plan_fn: Callable[[Any], Any]) -> Plan:
        """`create_from_params`, with the flags of `define_plan_flags`."""
        return cls.create_from_params(setup_plan_fn, params_from_flags())

    @classmethod
    def create_from_params(
        cls, setup_plan_fn: Callable[[Any], Any], params: Mapping[str, Any]
    ) -> Plan:
        """A runnable plan with these options, to which `setup_plan_fn` has given a model."""
        options = plan_default_params() | dict(params)
        for name in ("ps_tasks", "task", "num_dequeuers", "queue_capacity"):
            if options[name] and options["mode"] != _Modes.TRAIN:
                raise ValueError(f"`{name}` is for training, but the mode is {options['mode']!r}.")
        with graphs.device(replica_device_setter(options["ps_tasks"])):
            plan = cls.create(options["mode"])
            vars(plan).update(options)
            plan._configure(options)
            setup_plan_fn(plan)
            if not plan.has_finalized_stats:
                plan.finalize_stats()
            for name in ("examples", "dev_examples") if options["truncate_examples"] else ():
                if (examples := getattr(plan, name, None)) is not None:
                    kept = itertools.islice(examples, options["truncate_examples"])
                    setattr(plan, name, list(kept))
            plan._complete()
        plan.assert_runnable()
        return plan

    def _configure(self, options: dict[str, Any]) -> None:
        """Derive what follows from the options."""
        self.plandir = os.path.join(options["logdir_base"], options["plan_name"])
        if (run := options["run_id"]) == -1 and self.mode == _Modes.TRAIN:
            taken = os.listdir(self.plandir) if os.path.isdir(self.plandir) else []
            run = self.run_id = next(n for n in itertools.count() if f"run_{n}" not in taken)
        self.rundir = os.path.join(self.plandir, f"run_{run}")
        folder = options["infer_from" if self.mode == _Modes.INFER else "mode"]
        self.logdir = os.path.join(self.rundir, folder)

    def _complete(self) -> None:
        """Make what the setup function left out."""

    @property
    def compute_summaries(self) -> bool:
        return bool(self.save_summaries_secs)

    def log_and_print(self, msg: Any) -> None:
        """Write a line to the log and to `print_file`."""
        logs.info("%s", msg)
        if self.print_file is not None:
            print(msg, file=self.print_file, flush=True)

    def init_loom(self, **loom_kwargs: Any) -> tuple[bool, bool]:
        """Initialize the compiler, and tell whether the plan needs examples, and statistics."""
        self._require("compiler")
        self.compiler.init_loom(**loom_kwargs)
        return True, self.mode != _Modes.INFER

    def finalize_stats(self) -> None:
        """Make `loss_total` and `summaries` from `losses` and `metrics`."""
        if self.has_finalized_stats:
            raise RuntimeError("finalize_stats() has already been called.")
        sums = {name: reduce_sum(loss) for name, loss in self.losses.items()}
        if sums:
            dtype = next(iter(sums.values())).dtype
            if not dtype.is_floating:
                raise TypeError(f"The first loss must be floating, not {dtype.name}.")
            self.loss_total = add_n([cast(total, dtype) for total in sums.values()])
        if self.compute_summaries:
            for name, metric in self.metrics.items():
                is_scalar = convert_to_tensor(metric).shape.rank == 0
                (summary.scalar if is_scalar else summary.histogram)(name, metric)
            if len(sums) > 1:
                sums["loss_total"] = self.loss_total
            for name, total in sums.items():
                summary.scalar(name, cast(total, dtypes.float32) / self.batch_size_placeholder)
            merged = summary.merge_all()
            self.summaries = convert_to_tensor(b"") if merged is None else merged
        self.has_finalized_stats = True

    def _require(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if value is None or (isinstance(value, (int, str)) and not value):
                raise ValueError(f"{name} is required")

    def _require_loss(self) -> None:
        if not self.losses:
            raise ValueError("at least one loss is required")

    def assert_runnable(self) -> None:
        """Raise an error for the first thing that the plan lacks."""
        self._require("compiler")
        if (self.losses or self.metrics) and not self.has_finalized_stats:
            raise RuntimeError("finalize_stats() has not been called.")
        self._require("logdir")

    def create_supervisor(self) -> Supervisor:
        """A supervisor on `logdir`. It finalizes the graph."""
        return self._supervisor()

    def _supervisor(self, **options: Any) -> Supervisor:
        if not self.compute_summaries:
            options["summary_writer"] = None
        # The summaries need a feed, so the loop computes them. It also saves, between steps.
        return Supervisor(
            logdir=self.logdir,
            summary_op=None,
            save_model_secs=0,
            global_step=self.global_step,
            save_summaries_secs=self.save_summaries_secs,
            **options,
        )

    def run(self, supervisor: Any = None, session: Any = None) -> None:
        """Run the loop, with a new supervisor or session where none is given."""
        self.assert_runnable()
        with contextlib.ExitStack() as stack:
            # The workers are forked first, while there are no other threads.
            if self.num_multiprocess_processes != 0:
                pool = self.compiler.multiprocessing_pool(self.num_multiprocess_processes)
                stack.enter_context(pool)
            if supervisor is None:
                supervisor = self.create_supervisor()
                if supervisor.summary_writer:
                    stack.callback(supervisor.summary_writer.close)
            if session is None:
                session = stack.enter_context(supervisor.managed_session(self.master))
            self.log_and_print(f"running {self.mode}")
            with contextlib.suppress(Stopped):
                self._run(supervisor, session)

    def _run(self, supervisor: Any, session: Any) -> None:
        raise NotImplementedError("Only the plans for training, evaluation and inference run.")

    def _check_stop(self, supervisor: Any) -> None:
        if supervisor.should_stop() or self.should_stop():
            raise Stopped

    def _passes(self, examples: Iterable[Any]) -> Iterator[Iterable[tuple[int, Any]]]:
        """Endless passes over the sizes and feeds of batches, which are walked only once."""
        batches = utilities.group_by_batches(examples, self.batch_size)
        feeds = ((len(batch), self.compiler.build_feed_dict(batch)) for batch in batches)
        return utilities.epochs(feeds, shuffle=False)

    def _evaluate(self, supervisor: Any, session: Any, batches: Iterable[Any]) -> Evaluation:
        size, totals = 0, np.zeros(1 + len(self.metrics))
        for count, feed in batches:
            self._check_stop(supervisor)
            loss, *metrics = session.run(
                [self.loss_total, *self.metrics.values()],
                {**feed, self.batch_size_placeholder: count},
            )
            size += count
            totals += [loss, *(count * np.mean(metric) for metric in metrics)]
        if not size:
            raise ValueError("There are no examples to evaluate.")
        loss, *means = (totals / size).tolist()
        return Evaluation(size, loss, dict(zip(self.metrics, means, strict=True)))

    def _summarize(
        self, supervisor: Any, session: Any, result: Evaluation, step: int, prefix: str = ""
    ) -> None:
        if self.compute_summaries:
            for name, value in [("loss", result.loss), *result.metrics.items()]:
                supervisor.summary_computed(session, scalar_summary(prefix + name, value), step)

    def _save(self, supervisor: Any, session: Any, step: int, title: str) -> None:
        os.makedirs(self.logdir, exist_ok=True)
        path = supervisor.saver.save(session, os.path.join(self.logdir, "model.ckpt"), step)
        self.log_and_print(f"{title} model saved in file: {path}")

    def _save_if_best(self, supervisor: Any, session: Any, loss: float, step: int) -> None:
        if loss < self._best_loss:
            self._best_loss = loss
            self._save(supervisor, session, step, "new best")
