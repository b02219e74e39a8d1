"""The functions of `tf.autograph`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from plait._src.frontend.autograph.conversion import convert, explaining, why_not_converted
from plait._src.frontend.autograph.loops import set_loop_options

__all__ = ["do_not_convert", "set_loop_options", "to_graph"]


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    """A decorator: the function, and whatever it calls, runs as it was written."""
    if func is None:
        return do_not_convert
    return functools.wraps(func)(explaining(func, "it is marked with do_not_convert"))


def to_graph(
    entity: Callable[..., Any], recursive: bool = True, experimental_optional_features: Any = None
) -> Callable[..., Any]:
    """A function like `entity` whose Python control flow also works on the tensors of a graph."""
    if not callable(entity):
        raise TypeError(f"to_graph needs a function, but got {entity!r}.")
    if not recursive or experimental_optional_features:
        raise NotImplementedError("to_graph always converts calls, and has no optional features.")
    converted = convert(entity)
    if reason := why_not_converted(entity):
        raise ValueError(f"{entity.__qualname__} cannot be converted, because {reason}.")

    @functools.wraps(entity)
    def graph_function(*args: Any, **kwargs: Any) -> Any:
        return converted(*args, **kwargs)

    return graph_function
