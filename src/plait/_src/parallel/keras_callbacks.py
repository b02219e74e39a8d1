"""Horovod's callbacks for Keras's `fit`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.core.conversion import unwrapped
from plait._src.frontend import nest
from plait._src.frontend.gradients import is_variable
from plait._src.parallel.broadcasting import broadcast_variables
from plait._src.parallel.collectives import allreduce
from plait._src.parallel.keras_functions import imported_keras
from plait._src.parallel.objects import allgather_object
from plait._src.parallel.places import rank, size

keras = imported_keras()
if TYPE_CHECKING:
    Callback: Any
    ModelCheckpoint: Any
else:
    Callback, ModelCheckpoint = keras.callbacks.Callback, keras.callbacks.ModelCheckpoint


class BroadcastGlobalVariablesCallback(Callback):
    """Gives all ranks the root's model and optimizer, at the start and after the first batch.

    The second time is for the variables that the first batch makes.
    """

    def __init__(self, root_rank: int, device: str = "", local_variables: Any = None) -> None:
        super().__init__()
        self.root_rank, self.device, self.broadcast_done = root_rank, device, False
        self._local_variables: list[Any] = []
        for variable in () if local_variables is None else nest.flatten(local_variables):
            self.register_local_var(variable)

    def register_local_var(self, var: Any) -> None:
        """Let each rank keep its own value of `var`."""
        if not is_variable(unwrapped(var)):
            raise ValueError(f"Only a variable can be local to a rank, not {var!r}.")
        self._local_variables.append(unwrapped(var))

    def _model_variables(self) -> list[Any]:
        local = set(map(id, self._local_variables))
        # `variables` also has the states of seed generators, which should differ between ranks.
        return [weight for weight in self.model.weights if id(unwrapped(weight)) not in local]

    def on_train_begin(self, logs: Any = None) -> None:
        if not self.broadcast_done and all(allgather_object(bool(self.model.built), name="built")):
            broadcast_variables(self._model_variables(), self.root_rank)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not self.broadcast_done:
            slots = getattr(self.model.optimizer, "variables", [])
            broadcast_variables([*self._model_variables(), *slots], self.root_rank)
            self.broadcast_done = True


class MetricAverageCallback(Callback):
    """Replaces an epoch's metrics by their means over the ranks, for the callbacks after it."""

    def __init__(self, device: str = "") -> None:
        super().__init__()
        self.device = device

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        for name in sorted(logs or ()):
            mean = allreduce(np.asarray(logs[name], np.float64), name=name).numpy()
            logs[name] = mean if mean.ndim else float(mean)


class BestModelCheckpoint(ModelCheckpoint):
    """Saves the best model so far at `filepath`, an attribute that must be set before `fit`."""

    def __init__(
        self,
        monitor: str = "val_loss",
        verbose: int = 0,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: str | int = "epoch",
    ) -> None:
        # Keras takes no checkpoint without a path that has the right ending.
        ending = ".weights.h5" if save_weights_only else ".keras"
        super().__init__(ending, monitor, verbose, True, save_weights_only, mode, save_freq)
        self.filepath: Any = None

    def on_train_begin(self, logs: Any = None) -> None:
        if self.filepath is None:
            raise ValueError("Set the `filepath` of the BestModelCheckpoint before `fit`.")
        self.filepath = os.fspath(self.filepath)
        super().on_train_begin(logs)


class LearningRateScheduleCallback(Callback):
    """Sets the rate to `initial_lr * multiplier(epoch)`, from `start_epoch` until `end_epoch`.

    A number as `multiplier` is applied once more in each epoch. Without `staircase`, the rate
    changes with each batch, and the epoch has a fraction.
    """

    def __init__(
        self,
        initial_lr: float,
        multiplier: float | Callable[[float], float],
        start_epoch: int = 0,
        end_epoch: int | None = None,
        staircase: bool = True,
        momentum_correction: bool = True,
        steps_per_epoch: int | None = None,
    ) -> None:
        super().__init__()
        if initial_lr is None:
            raise ValueError("`initial_lr` must be a number, not None.")
        self.initial_lr, self.multiplier = initial_lr, multiplier
        self.start_epoch, self.end_epoch, self.staircase = start_epoch, end_epoch, staircase
        self.momentum_correction, self.steps_per_epoch = momentum_correction, steps_per_epoch
        self.current_epoch = 0

    def on_train_begin(self, logs: Any = None) -> None:
        self.steps_per_epoch = self.steps_per_epoch or self.params.get("steps")
        if not self.staircase and not self.steps_per_epoch:
            raise ValueError(f"{type(self).__name__} needs `steps_per_epoch` for this data.")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.current_epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        epoch: float = self.current_epoch
        is_over = self.end_epoch is not None and epoch >= self.end_epoch
        if epoch < self.start_epoch or is_over or (self.staircase and batch):
            return
        if not self.staircase:
            epoch += batch / (self.steps_per_epoch or 1)
        if callable(self.multiplier):
            self._set_rate(self.initial_lr * self.multiplier(epoch))
        else:
            self._set_rate(self.initial_lr * self.multiplier ** (epoch - self.start_epoch))

    def _set_rate(self, rate: float) -> None:
        optimizer = self.model.optimizer
        before, optimizer.learning_rate = float(optimizer.learning_rate), rate
        # These two keep the rate inside their velocities, which would lag behind the change.
        kinds = {keras.optimizers.SGD: "momentums", keras.optimizers.RMSprop: "_momentums"}
        for kind, name in kinds.items() if self.momentum_correction and before else ():
            for velocity in getattr(optimizer, name, ()) if isinstance(optimizer, kind) else ():
                if velocity is not None:
                    velocity.assign(velocity * (rate / before))

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs is not None:
            logs["lr"] = float(self.model.optimizer.learning_rate)


class LearningRateWarmupCallback(LearningRateScheduleCallback):
    """Raises the rate evenly from `initial_lr / hvd.size()` to `initial_lr`."""

    def __init__(
        self,
        initial_lr: float,
        warmup_epochs: int = 5,
        momentum_correction: bool = True,
        steps_per_epoch: int | None = None,
        verbose: int = 0,
    ) -> None:
        def multiplier(epoch: float) -> float:
            # The batch counts as done, so that the last one has the whole rate.
            progress = (epoch + 1 / (self.steps_per_epoch or 1)) / warmup_epochs
            return (1 + progress * (size() - 1)) / size()

        super().__init__(
            initial_lr, multiplier, 0, warmup_epochs, False, momentum_correction, steps_per_epoch
        )
        self.verbose = verbose

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        super().on_epoch_end(epoch, logs)
        if self.verbose and epoch + 1 == self.end_epoch and rank() == 0:
            rate = float(self.model.optimizer.learning_rate)
            print(f"\nEpoch {epoch + 1}: the learning rate has warmed up to {rate:g}.")
