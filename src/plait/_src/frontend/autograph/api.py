"""The functions of `tf.autograph`."""

from __future__ import annotations

import ast
import enum
import functools
import inspect
from collections.abc import Callable
from typing import Any

from plait._src.frontend.autograph import conversion
from plait._src.frontend.autograph.conversion import convert, explaining, why_not_converted
from plait._src.frontend.autograph.loops import set_loop_options
from plait._src.frontend.autograph.syntax import Unconvertible, changed

__all__ = [
    "Feature",
    "do_not_convert",
    "set_loop_options",
    "set_verbosity",
    "to_code",
    "to_graph",
    "trace",
]


class Feature(enum.Enum):
    """TensorFlow's optional conversions. What they do for results, plait always does."""

    ALL = "ALL"
    AUTO_CONTROL_DEPS = "AUTO_CONTROL_DEPS"
    ASSERT_STATEMENTS = "ASSERT_STATEMENTS"
    BUILTIN_FUNCTIONS = "BUILTIN_FUNCTIONS"
    EQUALITY_OPERATORS = "EQUALITY_OPERATORS"
    LISTS = "LISTS"
    NAME_SCOPES = "NAME_SCOPES"


def _check_options(entity: Any, recursive: bool, features: Any) -> None:
    if not callable(entity):
        raise TypeError(f"Autograph needs a function, but got {entity!r}.")
    if not recursive:
        raise NotImplementedError("Autograph always converts the functions that are called.")
    for feature in [features] if isinstance(features, Feature) else features or ():
        if Feature(feature) is Feature.NAME_SCOPES:
            raise NotImplementedError("Autograph does not open a name scope for each function.")


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """From level 1, report each function that is converted. From level 2, show its new code."""
    conversion.verbosity, conversion.reports_to_stdout = level, alsologtostdout


def trace(*args: Any) -> None:
    """Print while a function is traced, and not when it runs."""
    print(*args)


def to_code(
    entity: Callable[..., Any], recursive: bool = True, experimental_optional_features: Any = None
) -> str:
    """The source that autograph writes for a function. It is for reading, not for running."""
    _check_options(entity, recursive, experimental_optional_features)
    function: Any = getattr(entity, "__func__", entity)
    if not inspect.isfunction(function):
        raise ValueError(f"to_code needs a Python function, such as `python_function`: {entity!r}")
    try:
        node = conversion.rewritten(function.__code__, function.__globals__, []).node
    except Unconvertible as reason:
        raise ValueError(
            f"{function.__qualname__} cannot be converted, because {reason}."
        ) from None
    if isinstance(node, ast.FunctionDef):
        node = changed(node, name=f"tf__{node.name}", decorator_list=[])
    return conversion.source_of(node)


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    """A decorator: the function, and whatever it calls, runs as it was written."""
    if func is None:
        return do_not_convert
    return functools.wraps(func)(explaining(func, "it is marked with do_not_convert"))


def to_graph(
    entity: Callable[..., Any], recursive: bool = True, experimental_optional_features: Any = None
) -> Callable[..., Any]:
    """A function like `entity` whose Python control flow also works on the tensors of a graph."""
    _check_options(entity, recursive, experimental_optional_features)
    converted = convert(entity)
    if reason := why_not_converted(entity):
        raise ValueError(f"{entity.__qualname__} cannot be converted, because {reason}.")

    @functools.wraps(entity)
    def graph_function(*args: Any, **kwargs: Any) -> Any:
        return converted(*args, **kwargs)

    return graph_function
