"""Making tensors: from Python values, from a shape and a value, or as a sequence."""

from __future__ import annotations

import builtins
import math
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors, switches
from plait._src.core.conversion import (
    contains_tensor,
    convert_to_tensor,
    from_array,
    is_tensor_like,
    literal,
)
from plait._src.core.dtypes import DType, as_dtype
from plait._src.core.facts import Array
from plait._src.core.graph import executing_eagerly
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.operators import Operators
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.core.tensor_shape import Dimension, TensorShape
from plait._src.frontend.counts import as_counts, require_counts
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.creation import Fill, OneHot, OnesLike, Range, ZerosLike, zero_of
from plait._src.ops.joining import ConcatV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.operands import static_value
from plait._src.ops.readings import set_sizes, whole_numbers
from plait._src.ops.rearranging import BroadcastArgs
from plait._src.ops.reductions import Max
from plait._src.ops.shaping import BroadcastTo, ExpandDims, Reshape, rank_operand, shape_vector
from plait._src.shapes.sizes import ceiling_divide, maximum

__all__ = [
    "constant",
    "convert_to_tensor",
    "eye",
    "fill",
    "get_static_value",
    "is_tensor",
    "linspace",
    "meshgrid",
    "one_hot",
    "ones",
    "ones_like",
    "range",
    "sequence_mask",
    "zeros",
    "zeros_like",
]

_MOST_CONSTANT = 1000
"""In a graph, a larger tensor of one value is a `Fill`, so that the graph stays small."""

_RANGE_TYPES = [as_dtype(n) for n in ("int32", "int64", "half", "bfloat16", "float", "double")]


def _with_type(x: Tensor, dtype: DType) -> Tensor:
    return x if x.dtype.base_dtype is dtype else Cast(x, DstT=dtype)


def constant_array(value: Any, dtype: Any) -> Array:
    """The array for a value that is known now."""
    dtype = None if dtype is None else as_dtype(dtype).base_dtype
    if not contains_tensor(value):
        return literal(value, dtype)
    if not is_tensor_like(value):
        return literal([constant_array(item, dtype) for item in value], dtype)
    tensor = convert_to_tensor(value)
    if not is_eager(tensor):
        raise TypeError(f"{value!r} has no value until its graph runs, so it is not a constant.")
    if dtype not in (None, tensor.dtype):
        raise TypeError(f"Expected a {dtype.name} tensor, but got a {tensor.dtype.name} one.")
    return tensor._value


def constant_sizes(shape: Any) -> list[Any]:
    sizes = TensorShape(shape)
    sizes.assert_is_fully_defined()
    return sizes.as_list()


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str = "Const") -> Tensor:
    """A tensor of a value that is known now. `shape` reshapes it, or repeats a single value."""
    array = constant_array(value, dtype)
    if shape is None:
        is_same = type(value) is Tensor and executing_eagerly()
        return value if is_same else from_array(array, name)
    sizes = constant_sizes(shape)
    if array.size == math.prod(sizes):
        return from_array(array.reshape(sizes), name)
    if array.size != 1:
        raise TypeError(f"Cannot make a constant of shape {sizes} from {array.size} values.")
    try:
        return from_array(np.full(sizes, array.reshape(()), array.dtype), name)
    except MemoryError:
        message = f"There is no memory for a constant of shape {sizes}."
        raise errors.ResourceExhaustedError(None, None, message) from None


def is_tensor(x: Any) -> bool:
    """Whether ops take `x` as it is: a variable, or a dense, sparse or ragged tensor."""
    # It is not enough to be convertible, which Keras's symbolic tensors claim to be.
    kinds = Operators, IndexedSlices, SparseTensor, RaggedTensor
    return isinstance(x, kinds) or hasattr(x, "is_tensor_like")


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The value of a tensor if it is known without running anything, and otherwise `None`.

    With `partial`, an integer tensor that is known in part has `None` for the other elements.
    """
    if type(tensor) is not Tensor:
        return None if is_tensor_like(tensor) else tensor
    if is_eager(tensor):
        return tensor.numpy() if tensor.dtype.is_numpy_compatible else None
    value = static_value(tensor) if tensor.dtype.is_numpy_compatible else None
    if value is not None:
        return value.copy()
    sizes = fact_of(tensor).sizes() if partial and tensor.dtype.is_integer else None
    known = [size if isinstance(size, int) else None for size in sizes or ()]
    if all(size is None for size in known):
        return None
    return np.array(known, object).reshape(constant_sizes(tensor.shape))


def _refuse_layout(layout: Any) -> None:
    if layout is not None:
        raise NotImplementedError("Distributed layouts are not supported.")


def _filled(shape: Any, value: Array, name: str) -> Tensor:
    if isinstance(shape, TensorShape) and shape.is_fully_defined():
        shape = shape.as_list()
    elif switches.dimension_objects and type(shape) in (list, tuple):
        shape = [Dimension(s).value if isinstance(s, float) else s for s in shape]
    is_plain = type(shape) in (list, tuple) and all(type(s) is int and s >= 0 for s in shape)
    if is_plain and math.prod(shape) < _MOST_CONSTANT:
        return from_array(np.full(shape, value, value.dtype), name)
    return Fill(shape, value, name=name)


def _one_of(dtype: DType) -> Array:
    if not dtype.is_numeric and not dtype.is_bool:
        raise TypeError(f"A {dtype.name} tensor has no one.")
    return np.ones((), dtypes.numpy_dtype(dtype))


def zeros(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of zeros."""
    _refuse_layout(layout)
    return _filled(shape, zero_of(as_dtype(dtype)), name or "zeros")


def ones(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of ones."""
    _refuse_layout(layout)
    return _filled(shape, _one_of(as_dtype(dtype)), name or "ones")


def _shape_to_fill(x: Tensor) -> Any:
    return x.shape if x.shape.is_fully_defined() else shape_vector(x)


def zeros_like(
    input: Any, dtype: Any = None, name: str | None = None, layout: Any = None
) -> Tensor:
    """Zeros of the shape of `input`, and by default of its type."""
    _refuse_layout(layout)
    x, name = convert_to_tensor(input), name or "zeros_like"
    dtype = as_dtype(x.dtype if dtype is None else dtype).base_dtype
    # Known sizes make a constant, which can be fetched without feeding `input`.
    is_known = not is_eager(x) and x.shape.is_fully_defined() and dtype is not dtypes.variant
    if dtype is x.dtype and not is_known:
        return ZerosLike(x, name=name)
    return zeros(_shape_to_fill(x), dtype, name)


def ones_like(input: Any, dtype: Any = None, name: str | None = None, layout: Any = None) -> Tensor:
    """Ones of the shape of `input`, and by default of its type."""
    _refuse_layout(layout)
    x = convert_to_tensor(input)
    if dtype is None and is_eager(x):
        return OnesLike(x, name=name or "ones_like")
    return ones(_shape_to_fill(x), x.dtype if dtype is None else dtype, name or "ones_like")


def fill(dims: Any, value: Any, name: str | None = None, layout: Any = None) -> Tensor:
    """A tensor of shape `dims` in which every element is the scalar `value`."""
    _refuse_layout(layout)
    return Fill(dims, value, name=name)


def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str = "range"
) -> Tensor:
    """Numbers from `start` up to `limit`, or from 0 up to `start`, in steps of `delta`."""
    if limit is None:
        start, limit = 0, start
    bounds = [
        convert_to_tensor(bound, None if is_tensor_like(bound) else dtype)
        for bound in (start, limit, delta)
    ]
    if dtype is None:
        types = [bound.dtype.base_dtype for bound in bounds]
        if not set(types).issubset(_RANGE_TYPES):
            raise TypeError(f"Cannot choose a dtype for a range from {types}. Pass `dtype`.")
        dtype = max(types, key=_RANGE_TYPES.index)
    bounds = [_with_type(bound, as_dtype(dtype).base_dtype) for bound in bounds]
    result = Range(*bounds, name=name)
    if result.dtype.is_floating and not result.shape.is_fully_defined():
        first, last, step = map(whole_numbers, bounds)
        if first and last and step and isinstance(step[0], int) and step[0] > 0:
            set_sizes(result, [ceiling_divide(maximum(last[0] - first[0], 0), step[0])])
    return result


def along_axis(vector: Tensor, later_axes: Any) -> Tensor:
    """`vector` with axes of size 1 after it, so that it broadcasts along an earlier axis."""
    return Reshape(vector, ConcatV2([shape_vector(vector), Fill([later_axes], 1)], 0))


def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: int = 0) -> Tensor:
    """`num` evenly spaced values from `start` to `stop` inclusive, along a new axis."""
    start = convert_to_tensor(start)
    stop = convert_to_tensor(stop, start.dtype)
    shape = BroadcastArgs(shape_vector(start), shape_vector(stop))
    first, last = (ExpandDims(BroadcastTo(end, shape), axis) for end in (start, stop))
    count = as_counts(num, "`num`")
    gaps = Maximum(count - 1, 1)
    step = (last - first) / _with_type(gaps, first.dtype)
    if isinstance(axis, Tensor):
        later_axes = (-1 - as_counts(axis, "`axis`")) % rank_operand(first)
    else:
        later_axes = -1 - axis if axis < 0 else rank_operand(first) - 1 - axis
    places = along_axis(Range(0, count, 1), later_axes)
    values = _with_type(first, step.dtype) + step * _with_type(places, step.dtype)
    # Neither rounding nor an infinite step may move the ends.
    first, last = (_with_type(end, step.dtype) for end in (first, last))
    values = SelectV2(Equal(places, 0), first, values)
    return SelectV2(Equal(places, gaps), last, values, name=name or "linspace")


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    rows, columns = (
        as_counts(size, "The size of an identity matrix")
        for size in (num_rows, num_rows if num_columns is None else num_columns)
    )
    if batch_shape is None:
        return one_hot(Range(0, rows, 1), columns, dtype=dtype, name=name or "eye")
    matrix = one_hot(Range(0, rows, 1), columns, dtype=dtype)
    batch = as_counts(batch_shape, "`batch_shape`")
    return BroadcastTo(matrix, ConcatV2([batch, shape_vector(matrix)], 0), name=name or "eye")


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """`on_value` at each of `indices` along a new axis of size `depth`; `off_value` elsewhere."""
    on, off = (
        None if value is None else convert_to_tensor(value, dtype_hint=dtype)
        for value in (on_value, off_value)
    )
    types = [value.dtype.base_dtype for value in (on, off) if value is not None]
    dtype = as_dtype(dtype or (types[0] if types else dtypes.float32)).base_dtype
    if any(other is not dtype for other in types):
        raise TypeError(f"`on_value` and `off_value` must be {dtype.name}, but they are {types}.")
    values = _one_of(dtype) if on is None else on, zero_of(dtype) if off is None else off
    require_counts(depth, "`depth`")
    return OneHot(indices, depth, *values, axis=axis, name=name or "one_hot")


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """For each length, a row of `maxlen` flags of which that many lead with true."""
    lengths = convert_to_tensor(lengths)
    if maxlen is None:
        maxlen = Maximum(Max(Reshape(lengths, [-1]), 0), 0)
    require_counts(maxlen, "`maxlen`")
    maxlen = convert_to_tensor(maxlen)
    if maxlen.ndim:
        raise ValueError(f"`maxlen` must be a scalar, but its shape is {maxlen.shape}.")
    mask = Range(0, maxlen, 1) < _with_type(ExpandDims(lengths, -1), maxlen.dtype.base_dtype)
    return Cast(mask, DstT=dtype or dtypes.bool, name=name or "SequenceMask")


def meshgrid(*args: Any, indexing: str = "xy", name: str = "meshgrid") -> list[Tensor]:
    """For each vector, its value at every point of the grid that they span.

    With "xy" indexing the first vector runs along axis 1 and the second along axis 0.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f'`indexing` must be "xy" or "ij", not {indexing!r}.')
    vectors = [Reshape(vector, [-1]) for vector in args]
    axes = list(builtins.range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = ConcatV2([shape_vector(vectors[axis]) for axis in axes], 0) if vectors else None
    return [
        BroadcastTo(along_axis(vector, len(axes) - 1 - axis), shape, name=name)
        for vector, axis in zip(vectors, axes, strict=True)
    ]
