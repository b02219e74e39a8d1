"""Version 2's comparison of a function's gradients with finite differences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api.testing.gradient_checks import as_reals
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.frontend.tape import GradientTape


def compute_gradient(f: Callable[..., Any], x: Any, delta: float | None = None) -> Any:
    """The Jacobians of `f(*x)` by each argument: those from gradients, and those from differences.

    Each has a row for each element of the result. This needs eager execution.
    """
    if not isinstance(x, (list, tuple)):
        raise ValueError(f"`x` must be a list or a tuple of arguments, not a {type(x).__name__}.")
    # A power of two adds to most numbers without rounding.
    step = 2.0**-10 if delta is None else delta
    arguments = [convert_to_tensor(argument) for argument in x]
    pairs = [_jacobians(f, arguments, index, step) for index in range(len(arguments))]
    return tuple(zip(*pairs, strict=True))


def _jacobians(
    f: Callable[..., Any], arguments: list[Any], index: int, step: float
) -> tuple[Array, Array]:
    source = arguments[index]
    with GradientTape(persistent=True) as tape:
        if source.dtype in dtypes.INEXACT:
            tape.watch(source)
        result = convert_to_tensor(f(*arguments))
    for tensor in (source, result):
        if tensor.dtype not in dtypes.INEXACT:
            raise AssertionError(f"Cannot check the gradient of a {tensor.dtype.name} tensor.")
    point, direction = np.array(source, order="C"), np.zeros_like(result.numpy(), order="C")
    inputs, outputs = as_reals(point), as_reals(direction)
    symbolic, numeric = np.zeros((2, outputs.size, inputs.size), inputs.dtype)

    for row in range(outputs.size):
        outputs[row] = 1
        gradient = tape.gradient(result, source, convert_to_tensor(direction.copy()))
        outputs[row] = 0
        if gradient is not None:
            symbolic[row] = as_reals(convert_to_tensor(gradient))

    def moved(column: int, value: Any) -> Array:
        inputs[column] = value
        argument = convert_to_tensor(point.copy())
        return as_reals(convert_to_tensor(f(*arguments[:index], argument, *arguments[index + 1 :])))

    for column, middle in enumerate(inputs.copy()):
        change = moved(column, middle + step) - moved(column, middle - step)
        numeric[:, column], inputs[column] = change / (2 * step), middle
    return symbolic, numeric
