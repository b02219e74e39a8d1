"""The `[]` operator of tensors and variables."""

from __future__ import annotations

import operator
import weakref
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes, seams, switches
from plait._src.core.context import state
from plait._src.core.conversion import convert_to_tensor, dtype_of, is_tensor_like
from plait._src.core.graph import is_reference
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.shortcuts import is_plain_subscript
from plait._src.core.tensor import Tensor, fact_of, is_eager, sizes_of
from plait._src.ops.creation import Fill
from plait._src.ops.gathering import GatherV2, Where
from plait._src.ops.joining import ConcatV2, Pack
from plait._src.ops.readings import set_sizes
from plait._src.ops.shaping import Reshape, Shape, Squeeze, rank_operand, shape_vector
from plait._src.ops.slice_geometry import Masks
from plait._src.ops.strided_slices import StridedSlice
from plait._src.shapes.sizes import Size

_INDEX_TYPES = dtypes.INDICES | {dtypes.int16}
_true_counts: weakref.WeakKeyDictionary[Node, dict[int, Size]] = weakref.WeakKeyDictionary()


class SliceArguments(NamedTuple):
    """Use as `StridedSlice(x, begin, end, strides, **masks)`. Known bounds are NumPy arrays."""

    begin: Any
    end: Any
    strides: Any
    masks: dict[str, int]


def _index(value: Any) -> Any:
    """An `int`, or an integer scalar whose value is left to the graph or the op."""
    if is_tensor_like(value):
        tensor = convert_to_tensor(value)
        if tensor.dtype.base_dtype in _INDEX_TYPES and not tensor.ndim:
            return int(tensor) if is_eager(tensor) else tensor
    elif not isinstance(value, (bool, np.bool_)):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise TypeError(
        "A tensor's indices are integers, slices, `...`, `None` and integer scalars, "
        f"not {value!r}. For several indices at once use tf.gather."
    )


def slice_arguments(key: Any) -> SliceArguments:
    """A subscript, as the operands and attributes of the strided slice ops."""
    rows: list[tuple[Any, Any, Any]] = []
    masks = dict.fromkeys(Masks._fields, 0)
    for position, item in enumerate(key if isinstance(key, (tuple, list)) else (key,)):
        bit = 1 << position
        if isinstance(item, slice):
            masks["begin_mask"] |= bit * (item.start is None)
            masks["end_mask"] |= bit * (item.stop is None)
            start, stop = (0 if end is None else _index(end) for end in (item.start, item.stop))
            rows.append((start, stop, 1 if item.step is None else _index(item.step)))
        elif item is None or item is ...:
            masks["new_axis_mask" if item is None else "ellipsis_mask"] |= bit
            rows.append((0, 0, 1))
        else:
            masks["shrink_axis_mask"] |= bit
            index = _index(item)
            rows.append((index, index + 1, 1))
    is_wide = any(
        not -(2**31) <= bound < 2**31 if type(bound) is int else bound.dtype is dtypes.int64
        for row in rows
        for bound in row
    )
    dtype = dtypes.int64 if is_wide else dtypes.int32
    begin, end, strides = (_vector([row[i] for row in rows], dtype) for i in range(3))
    return SliceArguments(begin, end, strides, masks)


def _vector(bounds: list[Any], dtype: dtypes.DType) -> Any:
    if all(type(bound) is int for bound in bounds):
        return np.array(bounds, dtype._numpy)
    cast = OPS["Cast"]
    return Pack([b if type(b) is int or b.dtype is dtype else cast(b, DstT=dtype) for b in bounds])


def true_positions(condition: Tensor, mask: Tensor, name: str | None = None) -> Tensor:
    """`Where(condition)`, which is `mask` in some shape. One mask always gives one count."""
    positions = Where(condition, name=name)
    if not is_eager(mask) and mask.graph is positions.graph and not is_reference(mask):
        count, rank = sizes_of(positions)
        counts = _true_counts.setdefault(mask.op, {})
        set_sizes(positions, (counts.setdefault(mask._index, count), rank))
    return positions


def boolean_mask(tensor: Tensor, mask: Tensor, axis: Any = 0, name: str | None = None) -> Tensor:
    """The entries where `mask` is true. Its axes match those of `tensor` from `axis` on."""
    if mask.ndim == 0:
        raise ValueError("A mask cannot be a scalar.")
    if mask.ndim is None:
        # Taking its first size refuses a scalar when the graph runs.
        sizes = shape_vector(mask)
        mask = Reshape(mask, ConcatV2([Pack([sizes[0]]), sizes[1:]], 0))
    if isinstance(axis, int):
        axis = axis + rank_operand(tensor) if axis < 0 else axis
    may_wait = state.graph is not None and state.graph.late_errors
    if isinstance(axis, int) and mask.ndim is not None and not may_wait:
        tensor.shape[axis : axis + mask.ndim].assert_is_compatible_with(mask.shape)
    shape, stop = shape_vector(tensor), axis + rank_operand(mask)
    flat = mask if mask.ndim == 1 else Reshape(mask, [-1])
    if is_eager(tensor) and is_eager(mask) and isinstance(axis, int) and not may_wait:
        count = shape_vector(flat)
    else:
        # Stacking two empty tensors is what compares the shapes when the graph runs.
        empties = [
            Fill(ConcatV2([[0], s], 0), False) for s in (shape[axis:stop], shape_vector(mask))
        ]
        count = OPS["Prod"](Shape(Pack(empties))[2:], 0, keep_dims=True)
    tensor = Reshape(tensor, ConcatV2([shape[:axis], count, shape[stop:]], 0))
    chosen = Squeeze(true_positions(flat, mask), squeeze_dims=[1])
    if (known := fact_of(mask).constant) is not None:
        # The reshape keeps the value of a small mask only.
        set_sizes(chosen, [int(np.count_nonzero(known))])
    return GatherV2(tensor, chosen, axis, name=name)


def _is_mask(key: Any) -> bool:
    if is_tensor_like(key):
        return dtype_of(key) is dtypes.bool
    return isinstance(key, np.ndarray) and key.dtype.kind == "b"


def get_item(x: Any, key: Any) -> Tensor:
    if type(x) is not Tensor:
        x = convert_to_tensor(x)
    if x._value is not None and not state.tapes and state.graph is None:
        if type(key) is Tensor and key.dtype in _INDEX_TYPES and key._value is not None:
            key = _index(key)
        if switches.eager_execution and is_plain_subscript(key):
            items = key if type(key) is tuple else (key,)
            try:
                # The ellipsis keeps a single element an array.
                return Tensor(x._value[items if ... in items else (*items, ...)], x.dtype)
            except (IndexError, ValueError):
                pass  # The op words the error.
    if _is_mask(key):
        return boolean_mask(x, convert_to_tensor(key))
    begin, end, strides, masks = slice_arguments(key)
    return StridedSlice(x, begin, end, strides, **masks, name="strided_slice")


seams.get_item = get_item
