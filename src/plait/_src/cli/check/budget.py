"""When a script has run for long enough."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable

TRACES_PER_STEP = 10
"""A function that is traced anew for each call has no graph that ever repeats."""
REPEATS_PER_STEP = 100
"""The allowance for what may be a training loop, but may as well be setting a model up."""


class Stop(BaseException):
    """Ends the script. `except Exception` lets it through."""


class Budget:
    """Counts what a script repeats. `on_stop` hears of each `Stop` before it is raised."""

    def __init__(self, steps: int, on_stop: Callable[[str], None]) -> None:
        self._steps, self._on_stop = steps, on_stop
        self._counts: Counter[Hashable] = Counter()
        self._reason: str | None = None

    def spend(self, key: Hashable, what: str, per_step: int = 1) -> None:
        """Count an event. `what` says in the past tense what happened."""
        self._counts[key] += 1
        count = self._counts[key]
        if count >= self._steps * per_step:
            self.exhaust(f"Stopped after {what} {'once' if count == 1 else f'{count} times'}.")

    def exhaust(self, reason: str) -> None:
        self._reason = self._reason or reason

    def stop_if_spent(self) -> None:
        if self._reason is not None:
            self._on_stop(self._reason)
            raise Stop
