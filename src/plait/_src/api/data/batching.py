"""Transformations that group elements, and that take them apart."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.api.data import structure
from plait._src.api.data.streams import listed, number, tunable
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.errors import OpError
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import Element, Items, Source


def _rows(element: Element) -> Items:
    sizes = {len(array) if array.ndim else None for array in element}
    if len(sizes) != 1 or None in sizes:
        shapes = [array.shape for array in element]
        yield errors.invalid_argument(f"The shapes {shapes} do not share a first dimension.")
        return
    for index in range(len(element[0])):
        yield [array[index, ...] for array in element]


def sliced(*arrays: Array) -> Source:
    if isinstance(first := next(_rows(list(arrays)), None), OpError):
        raise first
    return Source(lambda: _rows(list(arrays)), len(arrays[0]))


def unbatched(source: Source, *, size: int | None) -> Source:
    def items() -> Items:
        for item in source.items():
            yield from [item] if isinstance(item, OpError) else _rows(item)

    if source.count <= 0:
        return Source(items, source.count)
    return Source(items) if size is None else Source(items, source.count * size)


def first_size(spec: Any) -> int | None:
    """The size of the first axis, which all components must have."""
    shapes = [leaf.shape for leaf in structure.components(spec)]
    if not shapes or any(shape.rank == 0 for shape in shapes):
        raise ValueError(f"Only tensors of rank 1 or more can be sliced, but these are {spec}.")
    sizes = {shape.as_list()[0] for shape in shapes if shape.rank} - {None}
    if len(sizes) > 1:
        raise ValueError(f"The first dimensions of {spec} are not compatible.")
    return sizes.pop() if sizes else None


def batch_spec(spec: Any, batch_size: Tensor, drop_remainder: Tensor) -> Any:
    sizes = fact_of(batch_size).integers() if fact_of(drop_remainder).constant else None
    size = sizes[0] if sizes and sizes[0] > 0 else None
    return structure.reshaped(spec, TensorShape([size]).concatenate)


def _grouped(
    source: Source, batch_size: Array, drop: Array, join: Callable[[int, Sequence[Array]], Array]
) -> Source:
    size = number(batch_size, "batch_size", 1)

    def joined(batch: list[Element]) -> Element | OpError:
        try:
            return list(itertools.starmap(join, enumerate(zip(*batch, strict=True))))
        except OpError as error:
            return error

    def items() -> Items:
        batch: list[Element] = []
        for item in source.items():
            if isinstance(item, OpError):
                batch = []
                yield item
                continue
            batch.append(item)
            if len(batch) == size:
                yield joined(batch)
                batch = []
        if batch and not drop:
            yield joined(batch)

    count = source.count
    return Source(items, count if count < 0 else count // size if drop else -(-count // size))


def _stacked(component: int, arrays: Sequence[Array]) -> Array:
    shape = arrays[0].shape
    for array in arrays:
        if array.shape != shape:
            raise errors.invalid_argument(
                f"Cannot batch tensors with different shapes in component {component}: "
                f"{list(shape)} and {list(array.shape)}. Use padded_batch."
            )
    # `np.array` is faster, but would keep scalars of strings as arrays inside its result.
    return np.stack(arrays) if arrays[0].dtype.kind == "O" else np.array(arrays, arrays[0].dtype)


def batched(source: Source, batch_size: Array, drop: Array, calls: Array) -> Source:
    tunable(calls, "num_parallel_calls", 1)
    return _grouped(source, batch_size, drop, _stacked)


def padded(source: Source, batch_size: Array, drop: Array, *padding: Array) -> Source:
    """`padding` has a shape for each component, and then a value for each."""
    shapes, values = padding[: len(padding) // 2], padding[len(padding) // 2 :]

    def join(component: int, arrays: Sequence[Array]) -> Array:
        wanted = shapes[component].tolist()
        if any(array.ndim != len(wanted) for array in arrays):
            raise errors.invalid_argument(f"Component {component} must have rank {len(wanted)}.")
        largest = [max(sizes) for sizes in zip(*[array.shape for array in arrays], strict=True)]
        shape = [found if size < 0 else size for size, found in zip(wanted, largest, strict=True)]
        if any(found > size for size, found in zip(shape, largest, strict=True)):
            message = f"Cannot pad component {component}, of shape {largest}, to {shape}."
            raise errors.DataLossError(None, None, message)
        result = np.full([len(arrays), *shape], values[component], arrays[0].dtype)
        for index, array in enumerate(arrays):
            corner: Any = (index, *map(slice, array.shape), ...)
            result[corner] = array
        return result

    return _grouped(source, batch_size, drop, join)


def _padded_shape(given: Any, spec: TensorSpec) -> tuple[Tensor, TensorShape]:
    if is_tensor_like(given) or (isinstance(given, list) and any(map(is_tensor_like, given))):
        tensor = convert_to_tensor(given, dtype_hint=dtypes.int64)
        if tensor.dtype is not dtypes.int64:
            raise TypeError(f"A padded shape must be int64, not {tensor.dtype.name}.")
        if tensor.ndim != 1:
            raise ValueError(f"A padded shape must be a vector, not of shape {tensor.shape}.")
        if (rank := tensor.shape.as_list()[0]) is None:
            raise ValueError("A padded shape must have a known length.")
        sizes: Any = fact_of(tensor).integers() or [-1] * rank
    else:
        sizes = given.as_list() if isinstance(given, TensorShape) else np.ravel(given).tolist()
        sizes = [-1 if size is None else size for size in sizes]
        tensor = convert_to_tensor(np.array(sizes, np.int64))
    shape = TensorShape([None if size < 0 else size for size in sizes])
    own = spec.shape.as_list() if spec.shape.rank is not None else [None] * len(sizes)
    if len(own) != len(sizes) or any(0 <= a < (b or 0) for a, b in zip(sizes, own, strict=True)):
        raise ValueError(f"A component of shape {spec.shape} cannot be padded to {shape}.")
    return tensor, shape


def _padding_value(given: Any, spec: TensorSpec) -> Tensor:
    if given is None:
        given = b"" if spec.dtype is dtypes.string else np.zeros((), dtypes.numpy_dtype(spec.dtype))
    value = convert_to_tensor(given)
    if value.ndim:
        raise ValueError(f"A padding value must be a scalar, not of shape {value.shape}.")
    if value.dtype is not spec.dtype:
        raise TypeError(f"A padding value is {value.dtype.name}, but must be {spec.dtype.name}.")
    return value


def padding_for(spec: Any, padded_shapes: Any, padding_values: Any) -> tuple[Any, list[Tensor]]:
    """The spec of a padded element, and the last arguments of `padded`."""
    specs = nest.flatten(spec)
    if not all(type(leaf) is TensorSpec for leaf in specs):
        raise TypeError(f"Only tensors can be padded, but the elements are {spec}.")
    if padded_shapes is not None:
        shapes = structure.leaves_like(spec, padded_shapes)
    elif any(leaf.shape.rank is None for leaf in specs):
        raise ValueError("`padded_shapes` is needed, because a component has an unknown rank.")
    else:
        shapes = [leaf.shape for leaf in specs]
    values = [padding_values] * len(specs)
    if structure.is_structure(padding_values):
        values = structure.leaves_like(spec, padding_values)
    tensors, known = zip(*map(_padded_shape, shapes, specs), strict=True)
    result = nest.fill(spec, map(TensorSpec, known, [leaf.dtype for leaf in specs]))
    return result, [*tensors, *map(_padding_value, values, specs)]


def windowed(source: Source, size: Array, shift: Array, stride: Array, drop: Array) -> Source:
    step, gap = number(shift, "shift", 1), number(stride, "stride", 1)
    span = (number(size, "size", 1) - 1) * gap + 1

    def window(elements: collections.deque[Element]) -> Element:
        columns = zip(*itertools.islice(elements, 0, None, gap), strict=True)
        return [listed([[array] for array in column]).boxed() for column in columns]

    def items() -> Items:
        held: collections.deque[Element] = collections.deque()
        to_skip = 0
        for item in source.items():
            if isinstance(item, OpError):
                yield item
            elif to_skip:
                to_skip -= 1
            else:
                held.append(item)
                if len(held) == span:
                    yield window(held)
                    to_skip = max(0, step - span)
                    for _ in range(min(step, span)):
                        held.popleft()
        while held and not drop:
            yield window(held)
            for _ in range(min(step, len(held))):
                held.popleft()

    starts = range(0, source.count - (span - 1 if drop else 0), step)
    return Source(items, source.count if source.count < 0 else len(starts))
