"""Ops that call the user's Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.core import context, errors
from plait._src.core.conversion import to_array
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, dtype_of_array
from plait._src.core.registry import op
from plait._src.shapes.sizes import Shape

_ERRORS: dict[Any, type[errors.OpError]] = {
    (ValueError, TypeError): errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
    Exception: errors.UnknownError,
}


def unknown_shapes(input: list[Fact], *, Tout: Sequence[DType]) -> list[Shape]:
    return [None] * len(Tout)


def _call(function: Callable[..., Any], arrays: list[Array]) -> Any:
    try:
        with context.changed(graph=None, tapes=()):
            return function(*[array.copy() if array.ndim else array[()] for array in arrays])
    except errors.OpError:
        raise
    except Exception as error:
        kind = next(kind for raised, kind in _ERRORS.items() if isinstance(error, raised))
        raise kind(None, None, f"{type(error).__name__}: {error}") from error


def returned_array(value: Any) -> Array:
    """A copy of what the user's function returned. Python numbers are 64 bits wide, as in NumPy."""
    return to_array(value if np.asarray(value).dtype.kind in "SUO" else np.asarray(value))


@op(
    shape=unknown_shapes,
    dtype="Tout",
    outputs="Tout",
    effectful=True,
    runs_python=True,
    differentiable=False,
)
def PyFunc(input: list[Array], *, token: Any, Tout: Sequence[DType]) -> list[Array]:
    """What the Python function `token` returns for copies of `input`."""
    if not callable(token):
        raise errors.invalid_argument(f"The Python function {token!r} is not in this process.")
    result = _call(token, input)
    if not Tout:
        return []
    values = list(result) if isinstance(result, (list, tuple)) else [result]
    if len(values) != len(Tout) or any(value is None for value in values):
        raise errors.invalid_argument(f"The Python function must return {len(Tout)} values.")
    arrays = [returned_array(value) for value in values]
    for array, wanted in zip(arrays, Tout, strict=True):
        if (found := dtype_of_array(array)) is not wanted:
            message = f"The Python function returned {found.name} in place of {wanted.name}."
            raise errors.invalid_argument(message)
    return arrays


def shapes_and_recording(input: list[Fact], *, Tout: Sequence[DType]) -> list[Shape]:
    return [*unknown_shapes(input, Tout=Tout[:-1]), ()]


@op(shape=shapes_and_recording, dtype="Tout", outputs="Tout", effectful=True, runs_python=True)
def EagerPyFunc(input: list[Array], *, token: Any, Tout: Sequence[DType]) -> list[Array]:
    """The arrays that `token` returns. The last is a scalar, kept for `token.gradients`."""
    if not callable(token):
        raise errors.invalid_argument(f"The Python function {token!r} is not in this process.")
    return [array.copy() for array in _call(token, input)]


@EagerPyFunc.gradient
def python_gradient(
    dy: list[Any], input: list[Any], *, token: Any, result: list[Any]
) -> tuple[list[Any]]:
    if not hasattr(token, "gradients"):
        raise LookupError("The gradient of tf.py_function has no gradient of its own.")
    return (token.gradients(dy, input, result),)
