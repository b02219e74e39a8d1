"""Optimizers and decays from their names and a dictionary of arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from plait._src.api.v1 import decays, optimizers, rarer_optimizers

_OPTIMIZERS: dict[str, Callable[..., Any]] = {
    "adadelta": rarer_optimizers.AdadeltaOptimizer,
    "adagrad": optimizers.AdagradOptimizer,
    "adagradda": rarer_optimizers.AdagradDAOptimizer,
    "adam": optimizers.AdamOptimizer,
    "ftrl": rarer_optimizers.FtrlOptimizer,
    "gradientdescent": optimizers.GradientDescentOptimizer,
    "momentum": optimizers.MomentumOptimizer,
    "rmsprop": optimizers.RMSPropOptimizer,
}
_DECAYS: dict[str, Callable[..., Any]] = {
    "exponential_decay": decays.exponential_decay,
    "inverse_time_decay": decays.inverse_time_decay,
    "natural_exp_decay": decays.natural_exp_decay,
    "piecewise_constant": decays.piecewise_constant,
    "polynomial_decay": decays.polynomial_decay,
}


def _call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise ValueError(f"{function.__name__} cannot be built: {error}.") from None
    return function(*args, **kwargs)


def build_optimizer_from_params(
    optimizer: str = "adam",
    global_step: Any = None,
    learning_rate_decay_params: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> Any:
    """The version 1 optimizer of this name, in any case and with any underscores."""
    kind = _OPTIMIZERS.get(optimizer.lower().replace("_", ""))
    if kind is None:
        raise ValueError(f"The optimizer {optimizer!r} is not one of {list(_OPTIMIZERS)}.")
    if learning_rate_decay_params:
        kwargs["learning_rate"] = build_learning_rate_decay_from_params(
            learning_rate_decay_params, global_step, kwargs.get("learning_rate")
        )
    if kind is rarer_optimizers.AdagradDAOptimizer and global_step is not None:
        kwargs["global_step"] = global_step
    return _call(kind, **kwargs)


def build_learning_rate_decay_from_params(
    params: Mapping[str, Any], global_step: Any, learning_rate: Any
) -> Any:
    """The decay that `params["algorithm"]` names, with the other entries as its arguments."""
    arguments = dict(params)
    if (name := arguments.pop("algorithm", None)) not in _DECAYS:
        raise ValueError(f"The decay's `algorithm` must be one of {list(_DECAYS)}, not {name!r}.")
    if name == "piecewise_constant":
        return _call(_DECAYS[name], global_step, **arguments)
    if learning_rate is None:
        raise ValueError(f"{name} needs a `learning_rate`.")
    return _call(_DECAYS[name], learning_rate, global_step, **arguments)
