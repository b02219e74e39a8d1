"""Keras's variables, each of which wraps one of ours and is saved as that one would be."""

from __future__ import annotations

from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.frontend.variables import Variable


def _inside(obj: Any) -> Any:
    # The public `value` is a tensor under mixed precision.
    is_wrapper = getattr(type(obj), "_should_act_as_resource_variable", False)
    return getattr(obj, "_value", obj) if is_wrapper and not isinstance(obj, Variable) else obj


def is_variable(obj: Any) -> bool:
    """Whether `obj` is a variable of either kind."""
    return isinstance(_inside(obj), Variable) or is_unfilled(obj)


def is_unfilled(obj: Any) -> bool:
    """Whether Keras made `obj` while it inferred shapes, and has yet to give it a value."""
    return obj is not None and _inside(obj) is None


def start_from(unfilled: Any, value: Tensor) -> None:
    """Have Keras give a variable this value, in the place of its initializer's."""
    unfilled._initializer = lambda shape, dtype=None: value


def variable_of(obj: Any) -> Variable | None:
    """`obj` if it is a variable, or the one inside it if it is one of Keras's."""
    if is_unfilled(obj):
        raise ValueError(f"The variable {obj.name!r} has no value yet. Build its model first.")
    return inner if isinstance(inner := _inside(obj), Variable) else None
