"""Functions of TensorFlow's internals that Keras calls."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, math
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.strided_slices import TensorStridedSliceUpdate


def async_wait() -> None:
    """Wait for the eager ops that are under way. Each has ended by the time it returns."""


def strategy_supports_no_merge_call() -> bool:
    """Whether an update can run in the replica that asks for it. There is only one."""
    return True


def maybe_merge_call(fn: Callable[..., Any], strategy: Any, *args: Any, **kwargs: Any) -> Any:
    """Call `fn(strategy, ...)` once for all the replicas."""
    return fn(strategy, *args, **kwargs)


def no_automatic_dependency_tracking(method: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a method so that the attributes that it sets do not become children."""

    @functools.wraps(method)
    def untracked(self: Any, *args: Any, **kwargs: Any) -> Any:
        attributes = vars(self)
        before = attributes.get("_self_setattr_tracking", True)
        attributes["_self_setattr_tracking"] = False
        try:
            return method(self, *args, **kwargs)
        finally:
            attributes["_self_setattr_tracking"] = before

    return untracked


def dynamic_update_slice(input: Any, update: Any, indices: Any, name: str | None = None) -> Tensor:
    """`input` with `update` at the corner `indices`, which is moved as far as it must be to fit."""
    input = convert_to_tensor(input)
    update = convert_to_tensor(update, input.dtype)
    sizes = arrays.shape(update)
    room = math.maximum(arrays.shape(input) - sizes, 0)
    starts = math.minimum(math.maximum(math.cast(indices, dtypes.int32), 0), room)
    return TensorStridedSliceUpdate(input, starts, starts + sizes, sizes * 0 + 1, update, name=name)
