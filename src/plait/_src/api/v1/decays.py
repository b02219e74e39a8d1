"""Learning rates that fall as the global step rises.

With eager execution on, each gives a function that computes the current rate.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api.math import minimum
from plait._src.api.random import normal
from plait._src.api.training import schedules
from plait._src.api.training.schedules import as_type
from plait._src.api.transcendental import cos, exp
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.ops.plumbing import Identity


def _rate(name: str, step: Any, formula: Callable[[Any], Tensor]) -> Any:
    if step is None:
        raise ValueError(f"{name} needs a `global_step`, but it is None.")

    def current_rate() -> Tensor:
        with scopes.entered_name_scope(name) as scope:
            return Identity(formula(step), name=scope)

    return current_rate if executing_eagerly() else current_rate()


def _scheduled(name: str, kind: Any, rate: Any, step: Any, steps: Any, *options: Any) -> Any:
    def formula(step: Any) -> Tensor:
        first = convert_to_tensor(rate)
        return kind(first, as_type(steps, first.dtype), *options)(step)

    return _rate(name, step, formula)


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate * decay_rate ** (global_step / decay_steps)`. `staircase` floors the ratio."""
    arguments = learning_rate, global_step, decay_steps, decay_rate, staircase
    return _scheduled(name or "ExponentialDecay", schedules.ExponentialDecay, *arguments)


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate * exp(-decay_rate * global_step / decay_steps)`."""

    def schedule(first: Tensor, steps: Tensor) -> Any:
        factor = exp(-as_type(decay_rate, first.dtype))
        return schedules.ExponentialDecay(first, steps, factor, staircase)

    return _scheduled(name or "NaturalExpDecay", schedule, learning_rate, global_step, decay_steps)


def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate / (1 + decay_rate * global_step / decay_steps)`."""
    arguments = learning_rate, global_step, decay_steps, decay_rate, staircase
    return _scheduled(name or "InverseTimeDecay", schedules.InverseTimeDecay, *arguments)


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Any:
    """A rate that reaches its end after `decay_steps`, or with `cycle` at each multiple."""
    arguments = learning_rate, global_step, decay_steps, end_learning_rate, power, cycle
    return _scheduled(name or "PolynomialDecay", schedules.PolynomialDecay, *arguments)


def cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Any:
    """Half a cosine, down to the share `alpha` of the rate."""
    arguments = learning_rate, global_step, decay_steps, alpha
    return _scheduled(name or "CosineDecay", schedules.CosineDecay, *arguments)


def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Any:
    """Half cosines, each `t_mul` times as long and `m_mul` times as high as the one before."""
    arguments = learning_rate, global_step, first_decay_steps, t_mul, m_mul, alpha
    return _scheduled(name or "SGDRDecay", schedules.CosineDecayRestarts, *arguments)


def _linear_cosine(rate: Any, *others: Any, noise: tuple[Any, Any] | None = None) -> Tensor:
    rate = convert_to_tensor(rate)
    step, steps, periods, alpha, beta = (as_type(other, rate.dtype) for other in others)
    step = minimum(step, steps)
    height = (steps - step) / steps
    if noise is not None:
        variance, power = (as_type(each, rate.dtype) for each in noise)
        height += normal([], stddev=(variance / (1 + step) ** power) ** 0.5, dtype=rate.dtype)
    wave = 0.5 * (1 + cos(math.pi * (2 * periods * (step / steps))))
    return rate * ((alpha + height) * wave + beta)


def linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Any:
    """A cosine of `num_periods` periods, whose height falls linearly."""

    def formula(step: Any) -> Tensor:
        return _linear_cosine(learning_rate, step, decay_steps, num_periods, alpha, beta)

    return _rate(name or "LinearCosineDecay", global_step, formula)


def noisy_linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    initial_variance: Any = 1.0,
    variance_decay: Any = 0.55,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Any:
    """`linear_cosine_decay`, with fading Gaussian noise in the height."""

    def formula(step: Any) -> Tensor:
        arguments = learning_rate, step, decay_steps, num_periods, alpha, beta
        return _linear_cosine(*arguments, noise=(initial_variance, variance_decay))

    return _rate(name or "NoisyLinearCosineDecay", global_step, formula)


def piecewise_constant(
    x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None
) -> Any:
    """Each of `values` while `x` is at most its boundary, and the last one from then on."""
    dtype = convert_to_tensor(x).dtype.base_dtype
    limits = [convert_to_tensor(boundary) for boundary in boundaries]
    for found in (limit.dtype.base_dtype for limit in limits):
        if found != dtype and (found, dtype) != (dtypes.int32, dtypes.int64):
            raise ValueError(f"`x` is {dtype.name}, so the boundaries cannot be {found.name}.")
    rates = [convert_to_tensor(value) for value in values]
    if len(kinds := sorted({rate.dtype.base_dtype.name for rate in rates})) > 1:
        raise ValueError(f"The values must have one dtype, but they have {kinds}.")
    return _rate(name or "PiecewiseConstant", x, schedules.PiecewiseConstantDecay(limits, rates))
