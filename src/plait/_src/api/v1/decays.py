"""Learning rates that fall as the global step rises."""

from __future__ import annotations

from typing import Any

from plait._src.api import math
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate * decay_rate ** (global_step / decay_steps)`.

    `staircase` rounds the exponent down. With eager execution on, the result is a function that
    gives the current rate.
    """

    def current_rate() -> Tensor:
        with scopes.entered_name_scope(name or "ExponentialDecay") as scope:
            first = convert_to_tensor(learning_rate)
            periods = math.cast(global_step, first.dtype) / math.cast(decay_steps, first.dtype)
            if staircase:
                periods = math.floor(periods)
            return math.multiply(first, math.cast(decay_rate, first.dtype) ** periods, name=scope)

    return current_rate if executing_eagerly() else current_rate()
