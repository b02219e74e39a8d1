"""The functions of `tf.sparse` that move entries: joining, cutting and adding axes."""

from __future__ import annotations

import itertools
from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.indexing import boolean_mask, where
from plait._src.api.math import cast, equal
from plait._src.api.reductions import reduce_all, reduce_max
from plait._src.api.sparse import parts, reorder, to_dense
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.scopes import control_dependencies
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.text import Assert


def checked(value: Tensor, condition: Tensor, *message: Any) -> Tensor:
    """`value`, once all of `condition` is found to hold."""
    with control_dependencies([Assert(reduce_all(condition), list(message))]):
        return arrays.identity(value)


def _along(axis: Any, shape: Tensor) -> Tensor:
    """A vector like `shape` that is true only at `axis`."""
    axis, rank = cast(axis, dtypes.int32), arrays.size(shape)
    axis = checked(axis, (-rank <= axis) & (axis < rank), "There is no axis", axis, "in", shape)
    return equal(creation.range(rank), axis % rank)


def _sizes(sp_input: Any) -> Tensor:
    """The dense shape, as a constant if it is known, so that the result's shape is known too."""
    sp_input = SparseTensor.from_value(sp_input)
    known = sp_input.shape.as_list() if sp_input.shape.is_fully_defined() else sp_input.dense_shape
    return convert_to_tensor(known, dtypes.int64)


def concat(
    axis: Any, sp_inputs: Any, expand_nonconcat_dims: bool = False, name: str | None = None
) -> SparseTensor:
    """The tensors joined along `axis`. Other sizes must agree, unless they may be expanded."""
    given = [SparseTensor.from_value(x) for x in sp_inputs]
    if len(given) == 1:
        return given[0]
    shapes = arrays.stack([_sizes(x) for x in given])
    along, largest = _along(axis, shapes[0]), reduce_max(shapes, 0)
    if not expand_nonconcat_dims:
        largest = checked(largest, along | equal(shapes, largest), "Cannot join the shapes", shapes)
    offset, indices = creation.zeros_like(largest), []
    for position, x in enumerate(given):
        indices.append(x.indices + offset)
        offset = offset + where(along, shapes[position], 0)
    values = arrays.concat([x.values for x in given], 0)
    result = SparseTensor(arrays.concat(indices, 0), values, where(along, offset, largest))
    if isinstance(axis, int) and all(x.shape.is_fully_defined() for x in given):
        columns = list(zip(*(x.shape.as_list() for x in given), strict=True))
        result.set_shape(
            [(sum if n == axis % len(columns) else max)(sizes) for n, sizes in enumerate(columns)]
        )
    return reorder(result, name)


def slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    """The part of shape `size` from `start` on, or as much of it as there is."""
    (indices, values, _), shape = parts(sp_input), _sizes(sp_input)
    start, size = convert_to_tensor(start, dtypes.int64), convert_to_tensor(size, dtypes.int64)
    lengths = arrays.stack([arrays.size(start), arrays.size(size)])
    start = checked(
        start, equal(lengths, arrays.size(shape)), "Expected a start and a size for each axis."
    )
    inside = reduce_all((start <= indices) & (indices - start < size), 1)
    shape = Maximum(Minimum(size, shape - start), 0)
    return SparseTensor(boolean_mask(indices - start, inside), boolean_mask(values, inside), shape)


def split(
    sp_input: Any = None, num_split: Any = None, axis: Any = None, name: str | None = None
) -> list[SparseTensor]:
    """`num_split` parts along `axis`. If they cannot be equal, the first ones are longer by 1."""
    if sp_input is None or num_split is None or axis is None:
        raise ValueError("sparse.split needs `sp_input`, `num_split` and `axis`.")
    shape = _sizes(sp_input)
    along = _along(axis, shape)
    fits = ~along | ((shape >= num_split) & (num_split > 0))
    shape = checked(shape, fits, f"Cannot make {num_split} parts of the shape", shape)
    least, extra = shape // num_split, shape % num_split
    starts = [least * part + Minimum(extra, part) for part in range(num_split + 1)]
    return [
        slice(sp_input, where(along, start, 0), where(along, stop - start, shape))
        for start, stop in itertools.pairwise(starts)
    ]


def expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    """The tensor with a new axis of size 1 at `axis`, or else at the end."""
    (indices, values, shape), known = parts(sp_input), SparseTensor.from_value(sp_input).shape
    axis, rank = -1 if axis is None else axis, arrays.size(shape) + 1
    place = cast(axis, dtypes.int32)
    place = checked(place, (-rank <= place) & (place < rank), "There is no axis", place) % rank
    zeros = creation.zeros([arrays.shape(indices)[0], 1], dtypes.int64)
    indices = arrays.concat([indices[:, :place], zeros, indices[:, place:]], 1)
    result = SparseTensor(indices, values, arrays.concat([shape[:place], [1], shape[place:]], 0))
    if isinstance(axis, int) and known.rank is not None:
        axis %= known.rank + 1
        result.set_shape([*known[:axis], 1, *known[axis:]])
    return result


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> SparseTensor:
    """A matrix with ones on its diagonal."""
    rows = cast(num_rows, dtypes.int64)
    columns = rows if num_columns is None else cast(num_columns, dtypes.int64)
    diagonal = creation.range(count := Minimum(rows, columns))
    indices = arrays.stack([diagonal, diagonal], 1)
    return SparseTensor(indices, creation.ones([count], dtype), arrays.stack([rows, columns]))


def reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """The same entries under a larger shape, or else under the smallest that holds them."""
    indices, values, shape = parts(sp_input)
    if new_shape is None:
        return SparseTensor(indices, values, Maximum(reduce_max(indices, 0), -1) + 1)
    new = cast(new_shape, dtypes.int64)
    new.shape.assert_is_compatible_with(shape.shape)
    old, known = fact_of(_sizes(sp_input)).constant, fact_of(new).constant
    if old is None or known is None:
        new = checked(new, shape <= new, "The shape", shape, "cannot shrink to", new)
    elif (known < old).any():
        raise ValueError(f"The shape {old.tolist()} cannot shrink to {known.tolist()}.")
    result = SparseTensor(indices, values, new)
    result.set_shape(TensorShape(None if known is None else known.tolist()))
    return result


def to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """Dense booleans, whose last axis says which of `vocab_size` ids a row has among its values."""
    indices, values, _ = parts(sp_input)
    places = arrays.concat([indices[:, :-1], cast(values, dtypes.int64)[:, None]], 1)
    shape = arrays.concat([_sizes(sp_input)[:-1], [cast(vocab_size, dtypes.int64)]], 0)
    marks = SparseTensor(places, creation.ones_like(values, dtypes.bool), shape)
    return to_dense(marks, False, validate_indices=False, name=name)
