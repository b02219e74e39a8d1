"""What all users of a loom have in common: its depth limit, and where its inputs come from."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

from plait._src.api.v1.graphs import placeholder
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.function import Function, function
from plait._src.frontend.specs import TensorSpec


def depth_limit(max_depth: Any) -> int | None:
    """`None` for no limit, which Fold also spelled -1."""
    if max_depth is None:
        return None
    if not isinstance(max_depth, numbers.Integral):
        raise TypeError(f"`max_depth` must be an integer or None, not {max_depth!r}.")
    if int(max_depth) < -1:
        raise ValueError(f"`max_depth` cannot be {max_depth}.")
    return None if max_depth == -1 else int(max_depth)


def loom_placeholder() -> Tensor:
    return placeholder(dtypes.string, name="LoomInput")


def string_tensor(value: Any, name: str) -> Tensor:
    tensor = convert_to_tensor(value)
    if tensor.dtype.base_dtype is not dtypes.string:
        raise TypeError(f"`{name}` must be a string tensor, not {value!r}.")
    return tensor


def traced_loom(loom: Callable[[Tensor], list[Tensor]]) -> Function:
    """For eager code: a function of loom inputs, with one trace for all of them."""
    return function(loom, [TensorSpec(None, dtypes.string)], autograph=False)
