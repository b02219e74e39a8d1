"""The plans for training, evaluation and inference."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from plait._src.api.queues import RandomShuffleQueue
from plait._src.api.v1.monitored.supervisor import Supervisor
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.fold import utilities
from plait._src.fold.builders import build_optimizer_from_params
from plait._src.fold.plan_base import Plan, Stopped
from plait._src.ops.shaping import Reshape
from plait._src.saving.checkpoint_state import latest_checkpoint

__all__ = ["EvalPlan", "InferPlan", "Plan", "TrainPlan"]


class TrainPlan(Plan):
    """Runs `train_op` over `examples`, and keeps the model that is best on `dev_examples`."""

    def __init__(self) -> None:
        super().__init__(Plan.mode_keys.TRAIN)
        self.train_op: Any = None
        self.train_feeds: dict[Any, Any] = {}
        self.dev_examples: Any = None
        self.epochs: int | None = None
        self.batches_per_epoch: Any = None
        self.exact_batch_sizes, self.is_chief_trainer, self.save_model_secs = False, True, 120
        self.optimizer_params: dict[str, Any] = {}
        self.task = self.worker_replicas = self.ps_tasks = 0
        self.num_dequeuers = self.queue_capacity = 0
        self._next_save: float = math.inf

    def _configure(self, options: dict[str, Any]) -> None:
        super()._configure(options)
        self.is_chief_trainer = self.task == 0
        if not self.is_chief_trainer:
            self.save_summaries_secs = 0
        self.optimizer_params = utilities.parse_spec(options["optimizer_spec"])
        if decay := utilities.parse_spec(options["learning_rate_decay_spec"]):
            if decay.get("algorithm") != "piecewise_constant":
                decay.setdefault("decay_steps", options["learning_rate_decay_steps"])
            self.optimizer_params["learning_rate_decay_params"] = decay

    def _complete(self) -> None:
        if self.train_op is None:
            self.build_optimizer()

    def build_optimizer(self) -> Any:
        """The optimizer of `optimizer_params`. If `train_op` is unset, it becomes its step."""
        if not self.has_finalized_stats:
            raise RuntimeError("finalize_stats() has not been called.")
        made = build_optimizer_from_params(global_step=self.global_step, **self.optimizer_params)
        if self.train_op is None:
            self.train_op = made.minimize(self.loss_total, self.global_step)
        return made

    def finalize_stats(self) -> None:
        self._require_loss()
        super().finalize_stats()

    def assert_runnable(self) -> None:
        self._require_loss()
        super().assert_runnable()
        self._require("train_op", "batch_size")
        if self.examples is None and not self.batches_per_epoch:
            raise ValueError("either examples or batches_per_epoch is required")

    def create_supervisor(self) -> Supervisor:
        return self._supervisor(is_chief=self.is_chief_trainer)

    def init_loom(self, **loom_kwargs: Any) -> tuple[bool, bool]:
        """With `num_dequeuers`, the first tasks train from queues, and the others fill them."""
        if not self.num_dequeuers:
            if self.queue_capacity:
                raise ValueError("`queue_capacity` needs `num_dequeuers`.")
            return super().init_loom(**loom_kwargs)
        if self.ps_tasks < 1:
            raise ValueError("`num_dequeuers` needs at least one of `ps_tasks`.")
        count = min(self.ps_tasks, self.num_dequeuers)
        if self.worker_replicas < count + self.num_dequeuers:
            raise ValueError(
                f"{count} queues and {self.num_dequeuers} dequeuers need as many workers, "
                f"but `worker_replicas` is {self.worker_replicas}."
            )
        self._require("compiler", "batch_size")
        if self.task < self.num_dequeuers:
            inputs = self._create_queue(self.task % count).dequeue_many(self.batch_size)
            self.compiler.init_loom(loom_input_tensor=inputs, **loom_kwargs)
            return False, True
        self.compiler.init_loom(**loom_kwargs)
        queue = self._create_queue((self.task - self.num_dequeuers) % count)
        self.train_op = queue.enqueue_many([Reshape(self.compiler.loom_input_tensor, [-1])])
        self.losses["enqueuing"] = convert_to_tensor(0.0)
        self.dev_examples, self.save_summaries_secs, self.save_model_secs = None, 0, 0
        return True, False

    def _create_queue(self, index: int) -> Any:
        capacity = self.queue_capacity or 4 * self.batch_size
        name = f"tensorflow_fold_plan_queue{index}"
        return RandomShuffleQueue(capacity, 0, [dtypes.string], [[]], shared_name=name)

    def _epochs(self) -> Iterator[Iterable[tuple[int, dict[Any, Any]]]]:
        """For each epoch, the size and the feed of each batch."""
        if self.examples is None:
            batches: Any = itertools.repeat((self.batch_size, {}), self.batches_per_epoch)
            yield from utilities.epochs(batches, self.epochs, shuffle=False)
            return
        key = self.compiler.loom_input_tensor
        for inputs in utilities.epochs(self.compiler.build_loom_inputs(self.examples), self.epochs):
            groups = utilities.group_by_batches(inputs, self.batch_size, self.exact_batch_sizes)
            yield ((len(group), {key: group}) for group in groups)

    def _train(self, supervisor: Any, session: Any, batches: Iterable[Any]) -> tuple[int, float]:
        """Run one epoch, and give the number of its examples and the loss for each."""
        fetches = [self.train_op, self.loss_total]
        if self.compute_summaries and self.summaries is not None:
            fetches.append(self.summaries)
        size, total = 0, 0.0
        for count, feed in batches:
            self._check_stop(supervisor)
            feeds = {**self.train_feeds, **feed, self.batch_size_placeholder: count}
            _, loss, *summaries = session.run(fetches, feeds)
            size, total = size + count, total + float(loss)
            if summaries:
                supervisor.summary_computed(session, summaries[0])
            if time.monotonic() >= self._next_save:
                self._save(supervisor, session, int(session.run(self.global_step)), "latest")
                self._next_save = time.monotonic() + self.save_model_secs
        if not size:
            least = self.batch_size if self.exact_batch_sizes else 1
            raise ValueError(f"`examples` has too few to train on: it needs at least {least}.")
        return size, total / size

    def _run(self, supervisor: Any, session: Any) -> None:
        passes = None if self.dev_examples is None else self._passes(self.dev_examples)
        # A checkpoint on a timer would hide the best one.
        is_timed = self.is_chief_trainer and self.save_model_secs and not passes
        self._next_save = time.monotonic() + self.save_model_secs if is_timed else math.inf
        if passes and latest_checkpoint(self.logdir):
            self._best_loss = self._evaluate(supervisor, session, next(passes)).loss
        for epoch, batches in enumerate(self._epochs(), 1):
            size, loss = self._train(supervisor, session, batches)
            step = int(session.run(self.global_step))
            self.report_loss(step, loss)
            sizes, line = f"train_size: {size}", f"epoch:{epoch:5d} train[loss: {loss:.3e}]"
            if passes:
                result = self._evaluate(supervisor, session, next(passes))
                self._summarize(supervisor, session, result, step, "dev_")
                sizes, line = f"{sizes} dev_size: {result.size}", f"{line} dev[{result}]"
            if epoch == 1:
                self.log_and_print(sizes)
            self.log_and_print(line)
            if passes and self.is_chief_trainer:
                self._save_if_best(supervisor, session, result.loss, step)
        if not passes and self.is_chief_trainer:
            self._save(supervisor, session, step, "final")


class EvalPlan(Plan):
    """Evaluates the newest checkpoint in `logdir_restore`, once or at intervals."""

    def __init__(self) -> None:
        super().__init__(Plan.mode_keys.EVAL)
        self.batch_size, self.save_best = 10000, True
        self.eval_interval_secs: float | None = None
        self.logdir_restore: Any = None

    def _configure(self, options: dict[str, Any]) -> None:
        super()._configure(options)
        self.logdir_restore = os.path.join(self.rundir, Plan.mode_keys.TRAIN)

    def assert_runnable(self) -> None:
        super().assert_runnable()
        self._require("examples", "batch_size")
        self._require_loss()
        self._require("logdir_restore")

    def _restore(self, supervisor: Any, session: Any) -> int | None:
        """Restore the newest checkpoint, if there is one, and give its step."""
        if not (path := latest_checkpoint(self.logdir_restore)):
            self.log_and_print(f"could not restore from {self.logdir_restore}")
            return None
        self.log_and_print(f"restoring from {path}")
        supervisor.saver.restore(session, path)
        return int(session.run(self.global_step))

    def _run(self, supervisor: Any, session: Any) -> None:
        with contextlib.suppress(Stopped):
            self._follow(supervisor, session)
        self.report_done()

    def _follow(self, supervisor: Any, session: Any) -> None:
        passes, last_step = self._passes(self.examples), None
        if self.save_best and (best := latest_checkpoint(self.logdir)):
            supervisor.saver.restore(session, best)
            self._best_loss = self._evaluate(supervisor, session, next(passes)).loss
        while True:
            step = self._restore(supervisor, session)
            if step is not None and step != last_step:
                last_step, result = step, self._evaluate(supervisor, session, next(passes))
                self._summarize(supervisor, session, result, step)
                self.log_and_print(f"step:{step:8d} {result}")
                self.report_loss(step, result.loss)
                if self.save_best:
                    self._save_if_best(supervisor, session, result.loss, step)
            if not self.eval_interval_secs:
                return
            self._check_stop(supervisor)
            supervisor.coord.wait_for_stop(self.eval_interval_secs)


class InferPlan(Plan):
    """Gives `results_fn` an iterator over the `outputs` of each example, in order."""

    def __init__(self) -> None:
        super().__init__(Plan.mode_keys.INFER)
        self.batch_size, self.chunk_size = 10000, 100
        self.outputs: Any = None
        self.key_fn: Callable[[Any], Any] | None = None
        self.results_fn: Callable[[Iterator[Any]], Any] = self._print

    def _print(self, results: Iterator[Any]) -> None:
        for result in results:
            print(result, file=self.print_file)

    def assert_runnable(self) -> None:
        super().assert_runnable()
        self._require("examples", "batch_size", "chunk_size", "outputs", "results_fn")

    def create_supervisor(self) -> Supervisor:
        return self._supervisor(summary_writer=None)

    def _results(self, session: Any) -> Iterator[Any]:
        for batch in utilities.group_by_batches(self.examples, self.batch_size):
            feed = self.compiler.build_feed_dict(batch, self.chunk_size)
            rows = zip(*session.run(list(self.outputs), feed), strict=True)
            yield from zip(map(self.key_fn, batch), rows, strict=True) if self.key_fn else rows

    def _run(self, supervisor: Any, session: Any) -> None:
        self.results_fn(self._results(session))


Plan._kinds.update(train=TrainPlan, eval=EvalPlan, infer=InferPlan)
