"""`tf.train.CheckpointManager`: numbers the checkpoints of a folder, and deletes old ones."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.frontend.session import get_default_session
from plait._src.frontend.variables import Variable
from plait._src.saving import checkpoint_state, object_states
from plait._src.saving.checkpoints import Checkpoint, CheckpointOptions, after_write

__all__ = ["CheckpointManager"]


def _number(value: Any) -> int:
    is_symbolic = (isinstance(value, Variable) and value._cell is None) or (
        isinstance(value, Tensor) and value._value is None
    )
    return int(object_states.run(value, None, get_default_session()) if is_symbolic else value)


class CheckpointManager:
    """Keeps the newest `max_to_keep` checkpoints, and one for good every so many hours.

    A new manager carries on from the folder's list of checkpoints.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Any,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"`max_to_keep` must be a positive integer or None: {max_to_keep}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("`checkpoint_interval` needs a `step_counter`.")
        self._checkpoint, self._directory, self._init_fn = checkpoint, directory, init_fn
        self._prefix = os.path.join(os.fsdecode(directory), checkpoint_name)
        self._max_to_keep, self._hours = max_to_keep, keep_checkpoint_every_n_hours
        self._step_counter, self._interval = step_counter, checkpoint_interval
        self._last_step = last_checkpoint_step
        now = time.time()
        self._latest: str | None = None
        self._last_preserved = now - 1
        self._deletable: dict[str, float] = {}
        """When each checkpoint that may yet be deleted was saved, oldest first."""
        if (state := checkpoint_state.get_checkpoint_state(directory)) is not None:
            self._latest = state.model_checkpoint_path
            self._last_preserved = min(state.last_preserved_timestamp, now)
            # Those with no time were saved without a manager, and are not for one to delete.
            times = state.all_model_checkpoint_timestamps
            for path, saved in zip(state.all_model_checkpoint_paths, times, strict=False):
                if min(saved, now) > self._last_preserved:
                    self._deletable[path] = min(saved, now)

    @property
    def checkpoint(self) -> Checkpoint:
        return self._checkpoint

    @property
    def directory(self) -> Any:
        return self._directory

    @property
    def checkpoint_interval(self) -> int | None:
        return self._interval

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, or `None`."""
        return self._latest

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes, oldest first, without those that are kept for good."""
        return list(self._deletable)

    def _is_due(self, step: int, check_interval: bool) -> bool:
        if self._last_step is None or self._interval is None:
            return True
        is_early = check_interval and step < self._last_step + self._interval
        return step != self._last_step and not is_early

    def save(
        self,
        checkpoint_number: Any = None,
        check_interval: bool = True,
        options: CheckpointOptions | None = None,
    ) -> str | None:
        """Write a checkpoint and give its prefix, or `None` if the interval has not passed."""
        step = None if self._interval is None else _number(self._step_counter)
        if step is not None and not self._is_due(step, check_interval):
            return None

        def path_for(count: int) -> str:
            number = count if checkpoint_number is None else _number(checkpoint_number)
            return f"{self._prefix}-{number}"

        self._latest = path = self._checkpoint._write_next(path_for, None)
        self._last_step = step
        self._deletable.pop(path, None)
        self._deletable[path] = time.time()
        # The list is renewed first, so that it never names a checkpoint that is gone.
        surplus = self._take_surplus()
        checkpoint_state.write_checkpoint_state(
            self._directory,
            path,
            self.checkpoints,
            all_model_checkpoint_timestamps=list(self._deletable.values()),
            last_preserved_timestamp=self._last_preserved,
            save_relative_paths=True,
        )
        for old in surplus:
            checkpoint_state.remove_checkpoint(old)
        return after_write(path, options)

    def _take_surplus(self) -> list[str]:
        """Forget the oldest checkpoints beyond the limit, and give those that are to be deleted."""
        surplus = []
        for path in self.checkpoints[: -self._max_to_keep] if self._max_to_keep else ():
            saved = self._deletable.pop(path)
            if self._hours and saved - self._hours * 3600 >= self._last_preserved:
                self._last_preserved = saved
            else:
                surplus.append(path)
        return surplus

    def restore_or_initialize(self) -> str | None:
        """Restore the newest checkpoint and give its prefix. With none, call `init_fn`."""
        if self._latest is not None:
            self._checkpoint.restore(self._latest)
            if self._interval is not None:
                self._last_step = _number(self._step_counter)
        elif self._init_fn is not None:
            self._init_fn()
        return self._latest

    def sync(self) -> None:
        """Wait for saves in progress."""
        self._checkpoint.sync()
