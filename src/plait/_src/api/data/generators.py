"""Elements from a Python generator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api.data import structure
from plait._src.core import context, dtypes, errors
from plait._src.core.conversion import to_array
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.callbacks import _call
from plait._src.ops.datasets import Element, Items, Source


def generator_spec(output_types: Any, output_shapes: Any, output_signature: Any) -> Any:
    if output_signature is not None:
        if output_types is not None or output_shapes is not None:
            raise TypeError("`output_signature` excludes `output_types` and `output_shapes`.")
        if isinstance(output_signature, list):
            raise TypeError("`output_signature` must nest its specs in tuples, not in a list.")
        for leaf in nest.flatten(output_signature):
            if not isinstance(leaf, structure.SHAPED):
                raise TypeError(f"`output_signature` must hold only TensorSpecs, not {leaf!r}.")
        return output_signature
    if output_types is None:
        raise TypeError("from_generator needs `output_signature` or `output_types`.")
    if isinstance(output_types, list):
        raise TypeError("`output_types` must nest its dtypes in tuples, not in a list.")
    types = nest.flatten(output_types)
    shapes = [None] * len(types)
    if output_shapes is not None:
        shapes = structure.leaves_like(output_types, output_shapes)
    return nest.fill(output_types, map(TensorSpec, shapes, types))


def _array(value: Any, spec: TensorSpec) -> Array:
    if isinstance(value, Tensor):
        value = value.numpy()
    # A copy, since generators often fill one buffer again and again.
    if spec.dtype is dtypes.string:
        array = to_array(value, spec.dtype).copy()
    else:
        array = np.array(value, dtypes.numpy_dtype(spec.dtype))
    if not spec.shape.is_compatible_with(array.shape):
        raise TypeError(f"The generator yielded the shape {array.shape}, not {spec.shape}.")
    return array


def _arrays(value: Any, spec: Any) -> Element:
    if isinstance(spec, TensorSpec) or getattr(spec, "ragged_rank", None) == 0:
        return [_array(value, spec)]
    if not spec.is_compatible_with(value := structure.normalized(value)):
        raise TypeError(f"The generator yielded {value!r}.")
    return [part.numpy() for part in structure.components(value)]


def generated(generator: Callable[..., Any], spec: Any, *arguments: Array) -> Source:
    specs = nest.flatten(spec)

    def converted() -> Items:
        for value in generator(*[x.copy() if x.ndim else x[()] for x in arguments]):
            try:
                leaves = map(_arrays, structure.leaves_like(spec, value), specs)
                yield [array for arrays in leaves for array in arrays]
            except (TypeError, ValueError, OverflowError) as error:
                yield errors.invalid_argument(f"The generator's element must fit {spec}. {error}")

    def advance(elements: Items) -> Element | errors.OpError | None:
        try:
            with context.changed(forced_eager=True):
                return _call(lambda: next(elements, None), [])
        except errors.OpError as error:
            return error

    def items() -> Items:
        elements = converted()
        while (item := advance(elements)) is not None:
            yield item

    return Source(items)
