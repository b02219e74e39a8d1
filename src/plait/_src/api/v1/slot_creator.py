"""Making a variable that is named after another, outside an optimizer."""

from __future__ import annotations

from typing import Any

from plait._src.api.v1 import slots
from plait._src.core.tensor_shape import TensorShape

__all__ = ["create_slot", "create_slot_with_initializer", "create_zeros_slot"]


def create_slot(primary: Any, val: Any, name: str, colocate_with_primary: bool = True) -> Any:
    """A variable that starts as `val` and is not trained."""
    return slots.create_slot(primary, val, name, follows=False)


def create_slot_with_initializer(
    primary: Any,
    initializer: Any,
    shape: Any,
    dtype: Any,
    name: str,
    colocate_with_primary: bool = True,
) -> Any:
    """A slot that starts as `initializer`, or as what that gives if it is a function."""
    if not callable(initializer):
        return create_slot(primary, initializer, name)
    sizes = TensorShape(shape).as_list()
    return create_slot(primary, lambda: initializer(sizes, dtype=dtype.base_dtype), name)


def create_zeros_slot(
    primary: Any, name: str, dtype: Any = None, colocate_with_primary: bool = True
) -> Any:
    """A slot of zeros, shaped like `primary`."""
    zeros = slots.filled_with(0, dtype or primary.dtype.base_dtype)
    return create_slot(primary, lambda: zeros(slots.starting_shape(primary)), name)
