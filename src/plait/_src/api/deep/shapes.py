"""Private functions about static shapes, from `tensor_shape`, `tensor_util` and `layers.utils`."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays
from plait._src.api.creation import get_static_value
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor_shape import Dimension, TensorShape

__all__ = ["as_dimension", "as_shape", "matrix", "scalar", "unknown_shape", "vector"]


def as_dimension(value: Any) -> Dimension:
    """`value` as a `Dimension`."""
    return value if isinstance(value, Dimension) else Dimension(value)


def as_shape(shape: Any) -> TensorShape:
    """`shape` as a `TensorShape`."""
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def unknown_shape(rank: int | None = None, ndims: int | None = None) -> TensorShape:
    """A shape of which at most the rank is known."""
    rank = ndims if rank is None else rank
    return TensorShape(None if rank is None else [None] * rank)


def scalar() -> TensorShape:
    """The shape of a scalar."""
    return TensorShape([])


def vector(length: Any) -> TensorShape:
    """The shape of a vector."""
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    """The shape of a matrix."""
    return TensorShape([rows, cols])


def constant_value_as_shape(tensor: Any) -> TensorShape:
    """What is known of the elements of a vector of sizes."""
    tensor = convert_to_tensor(tensor)
    sizes = get_static_value(tensor, partial=True)
    if sizes is None:
        return unknown_shape(tensor.shape.with_rank(1).as_list()[0])
    if sizes.ndim == 0 and sizes == -1:
        return unknown_shape()
    if sizes.ndim != 1:
        raise ValueError(f"A shape must be a vector or -1, not of shape {tensor.shape}.")
    return TensorShape([None if size is None or size < 0 else int(size) for size in sizes])


def shape_internal(
    input: Any, name: str | None = None, optimize: bool = True, out_type: Any = "int32"
) -> Any:
    """The sizes of `input`. `optimize` changes nothing, since known sizes are folded anyway."""
    return arrays.shape(input, out_type, name)
