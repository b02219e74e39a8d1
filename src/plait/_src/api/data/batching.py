"""Transformations that group elements, and that take them apart."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.api.data import structure
from plait._src.api.data.sparse_elements import sparse_rows, sparse_stack
from plait._src.api.data.streams import listed, number, tunable
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.errors import OpError
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.frontend.ragged_tensor import RaggedTensorSpec
from plait._src.frontend.sparse_tensor import SparseTensorSpec
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import Element, Items, Source, stack

Join = Callable[[Sequence[Element]], Element]


def _row_count(leaf: Element) -> int | None:
    if len(leaf) == 2:
        return len(leaf[1]) - 1
    shape = leaf[0].shape if len(leaf) == 1 else leaf[2].tolist()
    return shape[0] if shape else None


def _leaf_rows(leaf: Element) -> Iterable[Element | OpError]:
    if len(leaf) == 2:
        return ([leaf[0][start:stop]] for start, stop in itertools.pairwise(leaf[1]))
    return _rows(leaf, ()) if len(leaf) == 1 else sparse_rows(*leaf)


def _rows(element: Element, widths: Sequence[int]) -> Items:
    leaves = structure.split(element, widths or [1] * len(element))
    counts = list(map(_row_count, leaves))
    if len(set(counts)) != 1 or counts[0] is None:
        yield errors.invalid_argument(f"Components must share a first dimension, not {counts}.")
    elif len(leaves) == len(element):
        for index in range(counts[0]):
            yield [array[index, ...] for array in element]
    else:
        for parts in zip(*map(_leaf_rows, leaves), strict=False):
            failures = [part for part in parts if isinstance(part, OpError)]
            yield failures[0] if failures else list(itertools.chain(*parts))


def sliced(*arrays: Array, widths: Sequence[int] = ()) -> Source:
    if isinstance(first := next(_rows(list(arrays), widths), None), OpError):
        raise first
    count = _row_count(list(arrays[: widths[0] if widths else 1]))
    return Source(lambda: _rows(list(arrays), widths), count or 0)


def unbatched(source: Source, *, size: int | None, widths: Sequence[int]) -> Source:
    def items() -> Items:
        for item in source.items():
            yield from [item] if isinstance(item, OpError) else _rows(item, widths)

    if source.count <= 0:
        return Source(items, source.count)
    return Source(items) if size is None else Source(items, source.count * size)


def first_size(spec: Any) -> int | None:
    """The size of the first axis, which all components must have."""
    shapes = [leaf.shape for leaf in nest.flatten(spec) if isinstance(leaf, structure.SHAPED)]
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


def batches(source: Source, sizes: Iterator[int], drop: bool, join: Join) -> Items:
    def joined() -> Element | OpError:
        try:
            return join(batch)
        except OpError as error:
            return error

    batch: list[Element] = []
    size = next(sizes)
    for item in source.items():
        if isinstance(item, OpError):
            batch = []
            yield item
            continue
        batch.append(item)
        if len(batch) == size:
            yield joined()
            batch, size = [], next(sizes)
    if batch and not drop:
        yield joined()


def grouped(source: Source, batch_size: Array, drop: bool, join: Join) -> Source:
    size, count = number(batch_size, "batch_size", 1), source.count
    count = count if count < 0 else count // size if drop else -(-count // size)
    return Source(lambda: batches(source, itertools.repeat(size), drop, join), count)


def _stacked(component: int, arrays: Sequence[Array]) -> Array:
    shape = arrays[0].shape
    for array in arrays:
        if array.shape != shape:
            raise errors.invalid_argument(
                f"Cannot batch tensors with different shapes in component {component}: "
                f"{list(shape)} and {list(array.shape)}. Use padded_batch."
            )
    return stack(arrays)


def _ragged_stack(component: int, rows: Sequence[Array], spec: RaggedTensorSpec) -> Element:
    if not rows[0].ndim or len({row.shape[1:] or row.ndim for row in rows}) > 1:
        message = f"The rows of component {component} may differ only in their first size."
        raise errors.invalid_argument(message)
    kind = dtypes.numpy_dtype(spec.row_splits_dtype)
    return [np.concatenate(rows), np.cumsum([0, *map(len, rows)], dtype=kind)]


def stacking(spec: Any) -> Join:
    """What joins elements into a batch of `spec`."""
    leaves = [leaf for leaf in nest.flatten(spec) if structure.components(leaf)]
    widths = [3 if isinstance(leaf, SparseTensorSpec) else 1 for leaf in leaves]

    def join(batch: Sequence[Element]) -> Element:
        result = []
        for index, columns in enumerate(structure.split(list(zip(*batch, strict=True)), widths)):
            if len(columns) > 1:
                result += sparse_stack(list(map(list, zip(*columns, strict=True))))
            elif type(leaves[index]) is RaggedTensorSpec:
                result += _ragged_stack(index, columns[0], leaves[index])
            else:
                result.append(_stacked(index, columns[0]))
        return result

    return join


def batched(source: Source, batch_size: Array, drop: Array, calls: Array, *, join: Join) -> Source:
    tunable(calls, "num_parallel_calls", 1)
    return grouped(source, batch_size, bool(drop), join)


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

    def join_all(batch: Sequence[Element]) -> Element:
        return list(itertools.starmap(join, enumerate(zip(*batch, strict=True))))

    return grouped(source, batch_size, bool(drop), join_all)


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


def windowed(
    source: Source, size: Array, shift: Array, stride: Array, drop: Array, *, widths: Sequence[int]
) -> Source:
    step, gap = number(shift, "shift", 1), number(stride, "stride", 1)
    span = (number(size, "size", 1) - 1) * gap + 1

    def window(elements: collections.deque[Element]) -> Element:
        rows = [structure.split(x, widths) for x in itertools.islice(elements, 0, None, gap)]
        return [listed(column).boxed() for column in zip(*rows, strict=True)]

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
