"""The gradients of the list ops. They need a list's length and shapes, never its values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.autodiff.forms import ItemGradients, zero_gradient
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.ops.lists import (
    JoinItems,
    SplitItems,
    TensorListAdd,
    TensorListFromTensor,
    TensorListGetItem,
    TensorListLength,
    TensorListPopBack,
    TensorListPushBack,
    TensorListResize,
    TensorListSetItem,
    TensorListStack,
)
from plait._src.ops.shaping import shape_vector


def _completed(gradient: Tensor, item: Tensor) -> Tensor:
    """In a list of lists an unset element reads as an empty list, which may be too short."""
    if item.dtype is dtypes.variant:
        return TensorListAdd(zero_gradient(item), gradient)
    return gradient


@TensorListFromTensor.gradient
def from_tensor_gradient(dy: Tensor, tensor: Tensor, _: Tensor) -> Tensor:
    return TensorListStack(dy, shape_vector(tensor)[1:], element_dtype=tensor.dtype)


@TensorListStack.gradient
def stack_gradient(dy: Tensor, *_: Tensor) -> Tensor:
    return TensorListFromTensor(dy, -1)


@TensorListGetItem.gradient
def get_item_gradient(dy: Tensor, source: Tensor, index: Tensor, _: Tensor) -> tuple[Any, ...]:
    return (ItemGradients(source, [(index, dy)]),)


@TensorListSetItem.gradient
def set_item_gradient(
    dy: Tensor,
    source: Tensor,
    index: Tensor,
    item: Tensor,
    *,
    resize_if_index_out_of_bounds: bool,
    needed: Sequence[bool],
) -> tuple[Any, ...]:
    of_source = of_item = None
    if needed[2]:
        taken = TensorListGetItem(dy, index, shape_vector(item), element_dtype=item.dtype)
        of_item = _completed(taken, item)
    if needed[0]:
        of_source = TensorListSetItem(dy, index, zero_gradient(item))
        if resize_if_index_out_of_bounds:
            of_source = TensorListResize(of_source, TensorListLength(source))
    return of_source, None, of_item


@TensorListPushBack.gradient
def push_gradient(dy: Tensor, _: Tensor, tensor: Tensor) -> tuple[Tensor, Tensor]:
    rest, last = TensorListPopBack(dy, shape_vector(tensor), element_dtype=tensor.dtype)
    return rest, _completed(last, tensor)


@TensorListPopBack.gradient
def pop_gradient(dy: list[Tensor | None], *_: Tensor, result: list[Tensor]) -> Tensor:
    pairs = zip(dy, result, strict=True)
    return TensorListPushBack(*[zero_gradient(y) if g is None else g for g, y in pairs])


@TensorListResize.gradient
def resize_gradient(dy: Tensor, source: Tensor, _: Tensor) -> Tensor:
    return TensorListResize(dy, TensorListLength(source))


@TensorListAdd.gradient
def add_gradient(dy: Tensor, _: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return dy, TensorListResize(dy, TensorListLength(b))


@JoinItems.gradient
def join_gradient(dy: Tensor, items: Tensor, _: Tensor) -> Tensor:
    return SplitItems(dy, items)


@SplitItems.gradient
def split_gradient(dy: Tensor, rows: Tensor, _: Tensor) -> Tensor:
    return JoinItems(dy, shape_vector(rows)[1:], element_dtype=rows.dtype)
