"""Version 1's comparison of a graph's gradients with finite differences."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api.v1.graphs import placeholder
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.frontend.gradients import gradients


def as_reals(array: Any) -> Array:
    """A flat view, in which a complex number is two real ones."""
    flat = np.asarray(array).reshape(-1)
    return flat.view(flat.real.dtype)


def _jacobians(
    x: Any, x_shape: Any, y: Any, y_shape: Any, start: Any, delta: float, feeds: dict[Any, Any]
) -> tuple[Array, Array]:
    for tensor in (x, y):
        if tensor.dtype.base_dtype not in dtypes.INEXACT:
            raise TypeError(f"Cannot check the gradient of a {tensor.dtype.name} tensor.")
    if start is None:
        start = np.random.random_sample(tuple(x_shape))
        if x.dtype.is_complex:
            start = start + 1j * np.random.random_sample(tuple(x_shape))
    point = np.array(start, x.dtype.as_numpy_dtype, order="C")
    if list(point.shape) != list(x_shape):
        raise ValueError(f"`x_init_value` has the shape {point.shape}, not {x_shape}.")
    direction = np.zeros(tuple(y_shape), y.dtype.as_numpy_dtype)
    inputs, outputs = as_reals(point), as_reals(direction)
    symbolic, numeric = np.zeros((2, inputs.size, outputs.size), inputs.dtype)
    feeds = {**feeds, x: point}

    with y.graph.as_default():
        upstream = placeholder(y.dtype.base_dtype, y_shape)
        (gradient,) = gradients(y, x, upstream)
        # Conversion makes sparse gradients dense.
        dense = None if gradient is None else convert_to_tensor(gradient)
    for column in range(outputs.size if dense is not None else 0):
        outputs[column] = 1
        symbolic[:, column] = as_reals(dense.eval({**feeds, upstream: direction}))  # type: ignore[union-attr]
        outputs[column] = 0

    for row, middle in enumerate(inputs.copy()):
        inputs[row] = middle + delta
        above = as_reals(y.eval(feeds))
        inputs[row] = middle - delta
        below = as_reals(y.eval(feeds))
        inputs[row] = middle
        numeric[row] = (above - below) / (2 * delta)
    return symbolic, numeric


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 0.001,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """The Jacobian of `y` by `x`, from gradients and from differences, in the default session.

    Each has a row for each element of `x`. A list of `x`s gives a list of such pairs.
    """
    for target in init_targets or ():
        target.run()
    feeds = extra_feed_dict or {}
    if not isinstance(x, list):
        return _jacobians(x, x_shape, y, y_shape, x_init_value, delta, feeds)
    starts = [None] * len(x) if x_init_value is None else x_init_value
    return [
        _jacobians(source, shape, y, y_shape, start, delta, feeds)
        for source, shape, start in zip(x, x_shape, starts, strict=True)
    ]


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 0.001,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """The largest difference between the two Jacobians of `compute_gradient`."""
    pairs = compute_gradient(**locals())
    pairs = pairs if isinstance(pairs, list) else [pairs]
    return np.max([np.abs(symbolic - numeric).max(initial=0) for symbolic, numeric in pairs])
