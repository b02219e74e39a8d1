"""TensorFlow's ops on optionals, lists, handles and rows that plait reads as calls of other ops.

An optional is a list of at most one element. Each function here takes a node's attributes and
its inputs, and gives its outputs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.formats.tensors import dtype_from_proto, shape_from_proto
from plait._src.frontend import (  # noqa: F401
    former_cells,
    former_quantization,
    former_selections,
    former_variants,
)
from plait._src.frontend.control_flow import while_loop
from plait._src.frontend.former_ops import FORMER_OPS
from plait._src.ops import lists
from plait._src.shapes.requirements import numbers_of

Attributes = Mapping[str, Any]


def empty_list(dtype: DType) -> Tensor:
    return lists.EmptyTensorList(-1, -1, element_dtype=dtype)


def _spelled(shape: Any, dtype: DType = dtypes.int32) -> Tensor:
    sizes = -1 if shape is None else [-1 if size is None else size for size in shape]
    return convert_to_tensor(np.array(sizes, dtypes.numpy_dtype(dtype)))


def _only(items: Any) -> Any:
    if len(items) != 1:
        raise errors.unimplemented("plait reads only the optionals that hold one tensor.")
    return items[0]


def _optional_from_value(attributes: Attributes, *components: Tensor) -> list[Tensor]:
    value = _only(components)
    return [lists.TensorListPushBack(empty_list(value.dtype), value)]


def _optional_value(attributes: Attributes, optional: Tensor) -> list[Tensor]:
    dtype = dtype_from_proto(_only(attributes["output_types"].list.type))
    shape = _spelled(shape_from_proto(_only(attributes["output_shapes"].list.shape)))
    return [lists.TensorListGetItem(optional, 0, shape, element_dtype=dtype)]


def _element_dtype(attributes: Attributes) -> DType:
    return dtype_from_proto(attributes["element_dtype"].type)


def _element_shape(attributes: Attributes, items: Tensor) -> list[Tensor]:
    content = fact_of(items).content
    shape = None if content is None else numbers_of(content.shape)
    return [_spelled(shape, dtype_from_proto(attributes["shape_type"].type))]


def _updated(items: Tensor, count: Tensor, update: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    return while_loop(lambda i, _: i < count, lambda i, x: (i + 1, update(x, i)), (0, items))[1]


def _gather(attributes: Attributes, items: Tensor, indices: Tensor, shape: Tensor) -> list[Tensor]:
    dtype, count = _element_dtype(attributes), OPS["Size"](indices)

    def take(taken: Tensor, i: Tensor) -> Tensor:
        item = lists.TensorListGetItem(items, indices[i], shape, element_dtype=dtype)
        return lists.TensorListSetItem(taken, i, item)

    taken = _updated(lists.TensorListReserve(shape, count, element_dtype=dtype), count, take)
    return [lists.TensorListStack(taken, shape, element_dtype=dtype)]


def _scatter_into(attributes: Attributes, items: Tensor, rows: Tensor, at: Tensor) -> list[Tensor]:
    def put(items: Tensor, i: Tensor) -> Tensor:
        return lists.TensorListSetItem(items, at[i], rows[i], resize_if_index_out_of_bounds=True)

    return [_updated(items, OPS["Size"](at), put)]


def _scatter(
    attributes: Attributes, rows: Tensor, at: Tensor, shape: Tensor, length: Any = 0
) -> list[Tensor]:
    items = lists.TensorListReserve(shape, OPS["Maximum"](length, 0), element_dtype=rows.dtype)
    return _scatter_into(attributes, items, rows, at)


def _split(attributes: Attributes, rows: Tensor, shape: Tensor, lengths: Tensor) -> list[Tensor]:
    count, ends = OPS["Size"](lengths), OPS["Cumsum"](lengths, 0)

    def put(items: Tensor, i: Tensor) -> Tensor:
        return lists.TensorListSetItem(items, i, rows[ends[i] - lengths[i] : ends[i]])

    return [_updated(lists.TensorListReserve(-1, count, element_dtype=rows.dtype), count, put)]


def _concat(attributes: Attributes, items: Tensor, shape: Tensor, leading: Tensor) -> list[Tensor]:
    dtype, count = _element_dtype(attributes), lists.TensorListLength(items)
    shape = OPS["Cast"](shape, DstT=dtypes.int32)

    def item(i: Any) -> Tensor:
        return lists.TensorListGetItem(items, i, shape, element_dtype=dtype)

    def step(i: Tensor, joined: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        rows, concat = item(i), OPS["ConcatV2"]
        length = OPS["Shape"](rows, out_type=dtypes.int64)[:1]
        return i + 1, concat([joined, rows], 0), concat([lengths, length], 0)

    sizes = fact_of(shape).constant
    if sizes is not None and sizes.ndim == 1 and sizes.size and (sizes[1:] >= 0).all():
        none = convert_to_tensor(np.empty((0, *sizes[1:]), dtypes.numpy_dtype(dtype)), dtype)
    else:
        none = item(0)[:0]
    start = 0, none, np.empty(0, np.int64)
    return list(while_loop(lambda i, *_: i < count, step, start)[1:])


def _variable_shape(attributes: Attributes, handle: Tensor) -> list[Tensor]:
    if (content := fact_of(handle).content) is None:
        raise errors.unimplemented("plait needs to know the dtype of a variable to give its shape.")
    given = "out_type" in attributes
    out_type = dtype_from_proto(attributes["out_type"].type) if given else dtypes.int32
    return [OPS["Shape"](OPS["ReadVariableOp"](handle, dtype=content.dtype), out_type=out_type)]


def _ragged_gather(attributes: Attributes, *inputs: Tensor) -> list[Tensor]:
    *levels, values, indices = inputs
    rank, kind = attributes["OUTPUT_RAGGED_RANK"].i - len(levels) + 1, levels[0].dtype
    if rank < 1:
        raise errors.unimplemented("plait needs the indices of RaggedGather to have an axis.")
    indices = OPS["EnsureShape"](indices, shape=[None] * rank)
    sizes, gather = OPS["Shape"](indices, out_type=kind), OPS["GatherV2"]
    zero, one = (convert_to_tensor(number, kind) for number in (0, 1))
    results = [
        OPS["Range"](zero, OPS["Prod"](sizes[:axis], 0) + 1, one) * sizes[axis]
        for axis in range(1, rank)
    ]
    chosen = OPS["Reshape"](indices, [-1])
    for splits in levels:
        ends = gather(splits[:-1], chosen, 0), gather(splits[1:], chosen, 0)
        splits, chosen = OPS["RaggedRange"](*ends, one, Tsplits=kind)
        results.append(splits)
    return [*results, gather(values, chosen, 0)]


def _fitted(x: Tensor, starts: Tensor, sizes: Tensor) -> Tensor:
    """XLA moves a window that sticks out of `x` until it is inside."""
    last = OPS["Shape"](x, out_type=starts.dtype) - sizes
    return OPS["Maximum"](OPS["Minimum"](starts, last), 0)


def _window(attributes: Attributes, x: Tensor, starts: Tensor, sizes: Tensor) -> list[Tensor]:
    return [OPS["Slice"](x, _fitted(x, starts, sizes), sizes)]


def _with_window(attributes: Attributes, x: Tensor, update: Tensor, starts: Tensor) -> list[Tensor]:
    sizes = OPS["Shape"](update, out_type=starts.dtype)
    starts, steps = _fitted(x, starts, sizes), OPS["OnesLike"](sizes)
    return [OPS["TensorStridedSliceUpdate"](x, starts, starts + sizes, steps, update)]


COMPOSITIONS: dict[str, Callable[..., list[Tensor]]] = {
    **FORMER_OPS,
    "OptionalFromValue": _optional_from_value,
    "OptionalGetValue": _optional_value,
    "OptionalHasValue": lambda attributes, optional: [lists.TensorListLength(optional) > 0],
    # Its dtype is settled where it meets the other branch's value.
    "OptionalNone": lambda attributes: [empty_list(dtypes.float32)],
    "RaggedGather": _ragged_gather,
    "TensorListConcatV2": _concat,
    "TensorListElementShape": _element_shape,
    "TensorListGather": _gather,
    "TensorListScatter": _scatter,
    "TensorListScatterIntoExistingList": _scatter_into,
    "TensorListScatterV2": _scatter,
    "TensorListSplit": _split,
    "VariableShape": _variable_shape,
    "XlaDynamicSlice": _window,
    "XlaDynamicUpdateSlice": _with_window,
}
