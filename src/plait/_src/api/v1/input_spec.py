"""`tf.layers.InputSpec`: what a layer asks of an input."""

from __future__ import annotations

from typing import Any

from plait._src.api.refusals import refuse
from plait._src.core import dtypes
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend import nest


class InputSpec:
    """A dtype, a shape, bounds on the rank, and sizes by axis. `None` allows anything."""

    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: Any = None,
    ) -> None:
        self.dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        self.shape, self.ndim = shape, ndim if shape is None else len(shape)
        self.max_ndim, self.min_ndim = max_ndim, min_ndim
        self.axes = {int(axis): size for axis, size in (axes or {}).items()}

    def __repr__(self) -> str:
        given = [f"{key}={value}" for key, value in vars(self).items() if value not in (None, {})]
        return f"InputSpec({', '.join(given)})"


def _fits(spec: InputSpec, value: Any) -> bool:
    sizes = as_pattern(value.shape)
    if spec.dtype is not None and value.dtype.base_dtype != spec.dtype:
        return False
    if sizes is None:
        return spec.ndim is None and spec.min_ndim is None and spec.max_ndim is None
    rank = len(sizes)
    if spec.ndim not in (None, rank) or rank < (spec.min_ndim or 0):
        return False
    if spec.max_ndim is not None and rank > spec.max_ndim:
        return False
    return TensorShape(spec.shape).is_compatible_with(sizes) and all(
        -rank <= axis < rank and TensorShape([size]).is_compatible_with([sizes[axis]])
        for axis, size in spec.axes.items()
    )


def check_inputs(specs: Any, inputs: Any, layer: str) -> None:
    """Raise `ValueError` unless each of a layer's inputs fits its spec."""
    if not specs:
        return
    specs, inputs = nest.flatten(specs), nest.flatten(inputs)
    if len(specs) != len(inputs):
        message = f"The layer {layer!r} takes {len(specs)} inputs, but got {len(inputs)}."
        raise refuse(message)
    for position, (spec, value) in enumerate(zip(specs, inputs, strict=True)):
        if spec is not None and not _fits(spec, value):
            message = (
                f"Input {position} of the layer {layer!r} must fit {spec}, but it is "
                f"{value.dtype.name} of shape {value.shape}."
            )
            raise refuse(message)
