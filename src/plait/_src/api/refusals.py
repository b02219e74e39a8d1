"""The errors of functions that check their arguments themselves."""

from __future__ import annotations

from typing import Any

from plait._src.core import errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor


def refusal(message: str) -> Exception:
    """The error of an op that refuses its arguments: when it runs, or when it is built."""
    if executing_eagerly():
        return errors.InvalidArgumentError(None, None, message)
    return ValueError(message)


def refuse(message: str) -> ValueError:
    """A `ValueError` that shows the caller's line."""
    return ValueError(located(message, user_location()))


def with_rank(value: Any, least: int, hint: Any = None) -> Tensor:
    """`value` as a tensor, which must have at least this rank."""
    x = convert_to_tensor(value, dtype_hint=hint)
    if x.ndim is not None and x.ndim < least:
        raise refuse(f"This needs a rank of at least {least}, but the shape is {x.shape}.")
    return x
