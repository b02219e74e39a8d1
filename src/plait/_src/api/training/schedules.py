"""Learning rates that change with the step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from plait._src.api.math import cast, ceil, equal, floor, minimum
from plait._src.api.training.configs import Configurable, describe, look_up
from plait._src.api.transcendental import cos, log
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor
from plait._src.ops.logic import SelectV2


def as_type(value: Any, dtype: DType) -> Tensor:
    """`value` as `dtype`. A Python float does not pass through float32 on the way."""
    return cast(convert_to_tensor(value, dtype_hint=dtype), dtype)


def _rate_and(rate: Any, *others: Any) -> list[Tensor]:
    rate = convert_to_tensor(rate)
    return [rate, *(as_type(other, rate.dtype) for other in others)]


def _positive(steps: Any) -> Any:
    if not isinstance(steps, Tensor) and steps <= 0:
        raise ValueError(f"The number of steps of a decay must be positive, not {steps}.")
    return steps


def _half_cosine(progress: Tensor) -> Tensor:
    return 0.5 * (1.0 + cos(math.pi * progress))


class LearningRateSchedule(Configurable):
    """The base of schedules: called with the step, one gives the learning rate."""

    def __call__(self, step: Any) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define `__call__(self, step)`.")


class ExponentialDecay(LearningRateSchedule):
    """A rate that is multiplied by `decay_rate` every `decay_steps` steps."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str = "ExponentialDecay",
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _positive(decay_steps)
        self.decay_rate, self.staircase, self.name = decay_rate, staircase, name

    def __call__(self, step: Any) -> Tensor:
        rate, step, steps, decay = _rate_and(
            self.initial_learning_rate, step, self.decay_steps, self.decay_rate
        )
        return rate * decay ** (floor(step / steps) if self.staircase else step / steps)


class InverseTimeDecay(LearningRateSchedule):
    """The initial rate over 1 + decay_rate * step / decay_steps."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str = "InverseTimeDecay",
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _positive(decay_steps)
        self.decay_rate, self.staircase, self.name = decay_rate, staircase, name

    def __call__(self, step: Any) -> Tensor:
        rate, step, steps, decay = _rate_and(
            self.initial_learning_rate, step, self.decay_steps, self.decay_rate
        )
        return rate / (1 + decay * (floor(step / steps) if self.staircase else step / steps))


class PiecewiseConstantDecay(LearningRateSchedule):
    """Each of `values` up to and including its boundary, and the last one from then on."""

    def __init__(
        self, boundaries: Sequence[Any], values: Sequence[Any], name: str = "PiecewiseConstant"
    ) -> None:
        if len(boundaries) != len(values) - 1:
            raise ValueError(
                f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, "
                f"not {len(values)}."
            )
        self.boundaries, self.values, self.name = boundaries, values, name

    def __call__(self, step: Any) -> Tensor:
        first, *others = self.values
        if isinstance(first, int) and any(isinstance(other, float) for other in others):
            first = float(first)  # The others take its dtype, and would lose their fractions.
        step, (*values, rate) = convert_to_tensor(step), _rate_and(first, *others)
        for boundary, value in reversed(list(zip(self.boundaries, values, strict=True))):
            rate = SelectV2(step <= as_type(boundary, step.dtype), value, rate)
        return rate


class PolynomialDecay(LearningRateSchedule):
    """A rate that reaches its end after `decay_steps`, or with `cycle` at each multiple."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        end_learning_rate: Any = 0.0001,
        power: Any = 1.0,
        cycle: bool = False,
        name: str = "PolynomialDecay",
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _positive(decay_steps)
        self.end_learning_rate, self.power = end_learning_rate, power
        self.cycle, self.name = cycle, name

    def __call__(self, step: Any) -> Tensor:
        rate, step, steps, end, power = _rate_and(
            self.initial_learning_rate, step, self.decay_steps, self.end_learning_rate, self.power
        )
        if self.cycle:
            steps *= SelectV2(equal(step, 0), 1, ceil(step / steps))
        return (rate - end) * (1 - minimum(step, steps) / steps) ** power + end


class CosineDecay(LearningRateSchedule):
    """A linear warm-up if there is a target, and then half a cosine down to the share `alpha`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        alpha: Any = 0.0,
        name: str = "CosineDecay",
        warmup_target: Any = None,
        warmup_steps: Any = 0,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _positive(decay_steps)
        self.alpha, self.name = alpha, name
        self.warmup_target, self.warmup_steps = warmup_target, warmup_steps

    def __call__(self, step: Any) -> Tensor:
        rate, step, steps, alpha = _rate_and(
            self.initial_learning_rate, step, self.decay_steps, self.alpha
        )

        def share(step: Tensor) -> Tensor:
            return (1 - alpha) * _half_cosine(minimum(step, steps) / steps) + alpha

        if self.warmup_target is None:
            return rate * share(step)
        _, peak, warmup = _rate_and(rate, self.warmup_target, self.warmup_steps)
        rising = (peak - rate) * (step / warmup) + rate
        return SelectV2(step < warmup, rising, peak * share(step - warmup))


class CosineDecayRestarts(LearningRateSchedule):
    """Half cosines, each `t_mul` times as long and `m_mul` times as high as the one before."""

    def __init__(
        self,
        initial_learning_rate: Any,
        first_decay_steps: Any,
        t_mul: Any = 2.0,
        m_mul: Any = 1.0,
        alpha: Any = 0.0,
        name: str = "SGDRDecay",
    ) -> None:
        self.initial_learning_rate = initial_learning_rate
        self.first_decay_steps = _positive(first_decay_steps)
        self.t_mul, self.m_mul, self.alpha, self.name = t_mul, m_mul, alpha, name

    def __call__(self, step: Any) -> Tensor:
        rate, step, steps, stretch, shrink, alpha = _rate_and(
            self.initial_learning_rate,
            step,
            self.first_decay_steps,
            self.t_mul,
            self.m_mul,
            self.alpha,
        )
        time, is_even = step / steps, equal(stretch, 1)
        restarts = floor(SelectV2(is_even, time, log(1 - time * (1 - stretch)) / log(stretch)))
        length = stretch**restarts
        start = SelectV2(is_even, restarts, (1 - length) / (1 - stretch))
        return rate * (
            (1 - alpha) * shrink**restarts * _half_cosine((time - start) / length) + alpha
        )


_CLASSES = {kind.__name__: kind for kind in LearningRateSchedule.__subclasses__()}


def serialize(learning_rate_schedule: Any) -> dict[str, Any]:
    """Its class and its arguments, in a dictionary."""
    return describe(learning_rate_schedule)


def deserialize(config: dict[str, Any], custom_objects: Any = None) -> LearningRateSchedule:
    """The schedule that `serialize` described."""
    return look_up(config, {**_CLASSES, **(custom_objects or {})}, "schedule")
