"""Optimizers from their names and descriptions, and back."""

from __future__ import annotations

from typing import Any

from plait._src.api.training.configs import describe, look_up
from plait._src.api.training.optimizer import Optimizer
from plait._src.api.training.optimizers import SGD, Adagrad, Adam, Adamax, AdamW, Nadam, RMSprop
from plait._src.api.training.rarer_optimizers import Adadelta, Adafactor, Ftrl, Lamb, Lion

_COMMON = SGD, Adam, AdamW, Adamax, Nadam, RMSprop, Adagrad
_CLASSES = {kind.__name__: kind for kind in (*_COMMON, Adadelta, Adafactor, Ftrl, Lamb, Lion)}


def serialize(optimizer: Any) -> dict[str, Any]:
    """Its class and its arguments, in a dictionary."""
    return describe(optimizer)


def deserialize(config: Any, custom_objects: Any = None) -> Optimizer:
    """The optimizer that `serialize` described."""
    return look_up(config, {**_CLASSES, **(custom_objects or {})}, "optimizer")


def get(identifier: Any) -> Optimizer | None:
    """An optimizer from its name, its description or itself."""
    if isinstance(identifier, (str, dict)):
        return deserialize(identifier)
    if identifier is not None and not isinstance(identifier, Optimizer):
        raise ValueError(f"{identifier!r} does not stand for an optimizer.")
    return identifier
