"""Turning a network's free outputs into the scale of a distribution, and back."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, matrices
from plait._src.api.math import cast
from plait._src.api.ordering import band_part
from plait._src.api.transcendental import expm1, log, sqrt
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes


def _side_of_triangle(x: Tensor) -> Any:
    """The n for which the last axis has n (n + 1) / 2 entries."""
    count = None if x.shape.rank is None else x.shape.as_list()[-1]
    if count is None:
        return cast(sqrt(cast(2 * arrays.shape(x)[-1], dtypes.float64)), dtypes.int32)
    side = math.isqrt(2 * count)
    if side * (side + 1) != 2 * count:
        raise ValueError(f"The {count} entries of the last axis do not fill a triangle.")
    return side


def fill_triangular(x: Any, upper: bool = False, name: str | None = None) -> Tensor:
    """Triangular matrices of the entries along the last axis, in TensorFlow's spiral order."""
    with scopes.entered_name_scope(name or "fill_triangular"):
        x = convert_to_tensor(x)
        if x.shape.rank == 0:
            raise ValueError("A triangle is filled from a vector, not from a scalar.")
        side = _side_of_triangle(x)
        # The lower triangle is the upper one, turned by half a circle.
        entries = arrays.concat([x, arrays.reverse(x[..., side:], [-1])], -1)
        entries = entries if upper else arrays.reverse(entries, [-1])
        square = arrays.reshape(entries, arrays.concat([arrays.shape(x)[:-1], [side, side]], 0))
        return band_part(square, 0, -1) if upper else band_part(square, -1, 0)


def matrix_diag_transform(
    matrix: Any, transform: Callable[[Tensor], Any] | None = None, name: str | None = None
) -> Tensor:
    """`matrix` with `transform` applied to its diagonal."""
    with scopes.entered_name_scope(name or "matrix_diag_transform"):
        matrix = convert_to_tensor(matrix)
        if transform is None:
            return matrix
        return matrices.set_diag(matrix, transform(matrices.diag_part(matrix)))


def softplus_inverse(x: Any, name: str | None = None) -> Tensor:
    """log(exp(x) - 1), in a form that does not overflow."""
    with scopes.entered_name_scope(name or "softplus_inverse"):
        x = convert_to_tensor(x)
        return x + log(-expm1(-x))
