"""Tensor lists, which hold a `TensorArray`'s elements and what a loop saves for its gradient.

An op that takes elements out has an `element_shape` input, in which -1 is an open size and a
scalar -1 an open rank. Its sizes decide the result's shape, and the list's `Content` fills the
gaps. An unset element reads as zeros of that shape. That a set element has it depends on the list's
value, so whatever runs the op checks it, as it checks an index. The gradients are in
`autodiff/list_gradients.py`, beside the sparse form that they take.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, DType
from plait._src.core.facts import Array, Content, Fact, dtype_of_array, fact_of_sizes
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T, Tshape, Variant
from plait._src.ops.tensor_list import Item, TensorList, zeros_of
from plait._src.shapes import sizes
from plait._src.shapes.requirements import (
    Pattern,
    ShapeError,
    common_pattern,
    instantiate,
    require_at_most,
    require_equal,
    require_pattern,
    require_rank,
    require_size,
    show,
)
from plait._src.shapes.sizes import Shape, Size

_FULL = "cannot grow a list to {} elements, since its `max_num_elements` is {}"


def list_fact(content: Content | None) -> Fact:
    return Fact(dtypes.variant, (), None, content)


def _content(handle: Fact, dtype: DType) -> Content:
    """What is known of a list of `dtype`. One that came out of another list has no `Content`."""
    if handle.content is None:
        return Content(dtype, None, sizes.symbol())
    if handle.content.dtype is not dtype:
        raise ShapeError(f"got {dtype.name} for a list of {handle.content.dtype.name}")
    return handle.content


def _scalar(fact: Fact, what: str) -> Size:
    require_rank(fact.shape, 0, what)
    values = fact.sizes()
    return sizes.signed_symbol() if values is None else values[0]


def _spelled(element_shape: Fact) -> Pattern:
    values = element_shape.sizes()
    if element_shape.rank is not None and element_shape.rank > 1:
        raise ShapeError(f"needs `element_shape` to be a vector, but it is {element_shape}")
    if values is not None and element_shape.rank == 0:
        require_equal(values[0], -1, "got the scalar {} for `element_shape`, and not {}")
    if values is None or element_shape.rank == 0:
        return None
    return tuple(None if value == -1 else require_size(value) for value in values)


def _element(content: Content, element_shape: Fact) -> Shape:
    asked, held = _spelled(element_shape), content.shape
    if content.dtype is dtypes.variant:
        return ()
    if asked is None or held is None or len(asked) != len(held):
        return instantiate(held if asked is None else asked)
    return instantiate(tuple(h if a is None else a for a, h in zip(asked, held, strict=True)))


def _with_item(content: Content, item: Fact, length: Size) -> Fact:
    shape = item.shape if content.vacant else common_pattern(content.shape, item.shape)
    return list_fact(Content(content.dtype, shape, length, limit=content.limit))


def _with_element(held: TensorList, position: int, item: Array) -> Array:
    if held.limit is not None and position >= max(held.limit, len(held.items)):
        raise errors.invalid_argument(f"The op {_FULL.format(position + 1, held.limit)}.")
    return TensorList(held.dtype, held.items.replaced(position, item), limit=held.limit).boxed()


def _open(handle: Array, dtype: DType | None = None) -> TensorList:
    held = handle.item()
    if not isinstance(held, TensorList):
        raise TypeError("its input is not a list")
    if dtype is not None and held.dtype is not dtype:
        raise TypeError(f"it got {dtype.name} for a list of {held.dtype.name}")
    return held


def _count(number: Array) -> int:
    if number.ndim or number < 0:
        raise ValueError(f"a length must be a scalar that is not negative, not {number}")
    return int(number)


def _position(index: Array, length: int, may_grow: bool = False) -> int:
    if index.ndim:
        raise ValueError("the index must be a scalar")
    position = int(index)
    if position < 0 or (position >= length and not may_grow):
        raise errors.invalid_argument(f"There is no element {position} in a list of {length}.")
    return position


def _require_fit(item: Array, element_shape: Array) -> None:
    asked = element_shape.tolist()
    if element_shape.ndim and (
        len(asked) != item.ndim
        or any(a not in (-1, size) for a, size in zip(asked, item.shape, strict=True))
    ):
        raise errors.invalid_argument(
            f"An element of shape {show(item.shape)} does not fit the element shape {asked}."
        )


def _unset(held: TensorList, element_shape: Array) -> Array:
    """Zeros for an unset element. The list supplies the sizes that `element_shape` lacks."""
    dtype = held.dtype
    if dtype is dtypes.variant or (element_shape.ndim and (element_shape >= 0).all()):
        return zeros_of(dtype, tuple(element_shape.ravel().tolist()))
    others = {item.shape: item for item in held.items if item is not None}
    if not others and held.expected is not None:
        others = {held.expected: zeros_of(dtype, held.expected)}
    if len(others) != 1:
        raise errors.invalid_argument(
            "The shape of an element that was never written is not known. "
            "Give the TensorArray a full element_shape."
        )
    shape, other = others.popitem()
    _require_fit(other, element_shape)
    return zeros_of(dtype, shape)


def _read(held: TensorList, position: int, element_shape: Array) -> Array:
    item = held.items[position]
    if item is None:
        return _unset(held, element_shape)
    _require_fit(item, element_shape)
    return item


def _if_full(element_shape: Array) -> tuple[int, ...] | None:
    if not element_shape.ndim and element_shape != -1:
        raise ValueError(f"the only scalar `element_shape` is -1, not {element_shape}")
    is_full = element_shape.ndim == 1 and (element_shape >= 0).all()
    return tuple(element_shape.tolist()) if is_full else None


def empty_fact(element_shape: Fact, max_num_elements: Fact, *, element_dtype: DType) -> Fact:
    most = _scalar(max_num_elements, "`max_num_elements`")
    limit = most if isinstance(most, int) and most >= 0 else None
    return list_fact(Content(element_dtype, _spelled(element_shape), 0, vacant=True, limit=limit))


@op(Tshape=INDICES, shape=empty_fact, differentiable=False)
def EmptyTensorList(
    element_shape: Tshape, max_num_elements: Int32, *, element_dtype: DType
) -> Variant:
    """A list with no elements. It may grow to `max_num_elements`, or freely if that is negative."""
    limit = int(max_num_elements) if max_num_elements >= 0 else None
    return TensorList(element_dtype, (), _if_full(element_shape), limit).boxed()


def reserved_fact(element_shape: Fact, num_elements: Fact, *, element_dtype: DType) -> Fact:
    length = require_size(_scalar(num_elements, "`num_elements`"))
    return list_fact(Content(element_dtype, _spelled(element_shape), length, vacant=True))


@op(Tshape=INDICES, shape=reserved_fact, differentiable=False)
def TensorListReserve(
    element_shape: Tshape, num_elements: Int32, *, element_dtype: DType
) -> Variant:
    """A list of unset elements."""
    return TensorList(
        element_dtype, (None,) * _count(num_elements), _if_full(element_shape)
    ).boxed()


def rows_fact(tensor: Fact, element_shape: Fact) -> Fact:
    if tensor.shape is None:
        return list_fact(Content(tensor.dtype, _spelled(element_shape), sizes.symbol()))
    if not tensor.shape:
        raise ShapeError("cannot make a list from a scalar")
    shape = require_pattern(tensor.shape[1:], _spelled(element_shape), "each row")
    return list_fact(Content(tensor.dtype, shape, tensor.shape[0]))


@op(T=ANY, Tshape=INDICES, shape=rows_fact)
def TensorListFromTensor(tensor: T, element_shape: Tshape) -> Variant:
    """The list of a tensor's rows."""
    rows = [tensor[index, ...] for index in range(len(tensor))]
    return TensorList(dtype_of_array(tensor), rows, tensor.shape[1:]).boxed()


def length_fact(input_handle: Fact) -> Fact:
    content = input_handle.content
    return fact_of_sizes(dtypes.int32, [sizes.symbol() if content is None else content.length], ())


@op(shape=length_fact, self_checking=True, differentiable=False)
def TensorListLength(input_handle: Variant) -> Int32:
    """The number of elements, set or not."""
    return np.array(len(_open(input_handle).items), np.int32)


def item_shape(
    input_handle: Fact, index: Fact, element_shape: Fact, *, element_dtype: DType
) -> Shape:
    require_rank(index.shape, 0, "the index")
    return _element(_content(input_handle, element_dtype), element_shape)


@op(shape=item_shape, dtype="element_dtype", self_checking=True)
def TensorListGetItem(
    input_handle: Variant, index: Int32, element_shape: Int32, *, element_dtype: DType
) -> Array:
    """The element at `index`."""
    held = _open(input_handle, element_dtype)
    return _read(held, _position(index, len(held.items)), element_shape)


def set_fact(
    input_handle: Fact, index: Fact, item: Fact, *, resize_if_index_out_of_bounds: bool
) -> Fact:
    content, position = _content(input_handle, item.dtype), _scalar(index, "the index")
    grown = sizes.maximum(content.length, position + 1)
    if resize_if_index_out_of_bounds and content.limit is not None:
        # A resize may have taken the list past its limit, and then only growth is refused.
        most = sizes.maximum(content.limit, content.length)
        require_at_most(position + 1, most, _FULL, position + 1, content.limit)
    return _with_item(content, item, grown if resize_if_index_out_of_bounds else content.length)


@op(T=ANY, shape=set_fact, self_checking=True)
def TensorListSetItem(
    input_handle: Variant, index: Int32, item: T, *, resize_if_index_out_of_bounds: bool = False
) -> Variant:
    """The list with `item` at `index`."""
    held = _open(input_handle, dtype_of_array(item))
    position = _position(index, len(held.items), resize_if_index_out_of_bounds)
    return _with_element(held, position, item)


def pushed_fact(input_handle: Fact, tensor: Fact) -> Fact:
    content = _content(input_handle, tensor.dtype)
    if content.limit is not None:
        require_at_most(content.length + 1, content.limit, _FULL)
    return _with_item(content, tensor, content.length + 1)


@op(T=ANY, shape=pushed_fact, self_checking=True)
def TensorListPushBack(input_handle: Variant, tensor: T) -> Variant:
    """The list with `tensor` added at its end."""
    held = _open(input_handle, dtype_of_array(tensor))
    return _with_element(held, len(held.items), tensor)


def popped_facts(input_handle: Fact, element_shape: Fact, *, element_dtype: DType) -> list[Fact]:
    content = _content(input_handle, element_dtype)
    if input_handle.content is not None:
        require_at_most(1, content.length, "cannot pop from a list of {}", content.length)
    rest = list_fact(input_handle.content and content._replace(length=content.length - 1))
    return [rest, Fact(element_dtype, _element(content, element_shape))]


@op(shape=popped_facts, dtype="element_dtype", self_checking=True)
def TensorListPopBack(
    input_handle: Variant, element_shape: Int32, *, element_dtype: DType
) -> tuple[Variant, Array]:
    """The list without its last element, and that element."""
    held = _open(input_handle, element_dtype)
    last = len(held.items) - 1
    if last < 0:
        raise ValueError("the list is empty")
    rest = TensorList(held.dtype, held.items.resized(last), held.expected, held.limit)
    return rest.boxed(), _read(held, last, element_shape)


def stacked_shape(
    input_handle: Fact, element_shape: Fact, *, element_dtype: DType, num_elements: int
) -> Shape:
    content = _content(input_handle, element_dtype)
    length, element = content.length, _element(content, element_shape)
    if num_elements >= 0 and input_handle.content is None:
        length = num_elements
    elif num_elements >= 0:
        length = require_equal(length, num_elements, "got a list of {} elements, not {}")
    return None if element is None else (length, *element)


@op(shape=stacked_shape, dtype="element_dtype", self_checking=True)
def TensorListStack(
    input_handle: Variant, element_shape: Int32, *, element_dtype: DType, num_elements: int = -1
) -> Array:
    """The elements, which must have one shape, as the rows of a tensor."""
    held = _open(input_handle, element_dtype)
    items = held.items
    if num_elements not in (-1, len(items)):
        raise ValueError("the list has the wrong length")
    written = [item for item in items if item is not None]
    if len(shapes := {item.shape for item in written}) > 1:
        listed = " and ".join(map(show, sorted(shapes)[:2]))
        raise errors.invalid_argument(f"Cannot stack elements of shapes {listed}.")
    if written:
        _require_fit(written[0], element_shape)
        if len(written) == len(items):
            return np.stack(written)
    zeros = _unset(held, element_shape)
    if not items:
        return np.empty((0, *zeros.shape), zeros.dtype)
    return np.stack([zeros if item is None else item for item in items])


def resized_fact(input_handle: Fact, size: Fact) -> Fact:
    length, content = require_size(_scalar(size, "the size")), input_handle.content
    return list_fact(content and content._replace(length=length))


@op(shape=resized_fact, self_checking=True)
def TensorListResize(input_handle: Variant, size: Int32) -> Variant:
    """The list cut short, or lengthened with unset elements."""
    held = _open(input_handle)
    return TensorList(
        held.dtype, held.items.resized(_count(size)), held.expected, held.limit
    ).boxed()


def sum_fact(a: Fact, b: Fact) -> Fact:
    left, right = a.content, b.content
    if left is None or right is None:
        return list_fact(left and Content(left.dtype, None, left.length))
    if left.vacant or right.vacant:
        return list_fact(right._replace(length=left.length) if left.vacant else left)
    return list_fact(left._replace(shape=common_pattern(left.shape, right.shape)))


def _sum(a: Any, b: Any) -> Item:
    if a is None or b is None:
        return b if a is None else a
    if a.dtype.kind == "O":
        return TensorListAdd.kernel(a, b)
    if a.shape != b.shape:
        raise ValueError(f"elements have shapes {show(a.shape)} and {show(b.shape)}")
    return np.asarray(a + b)


@op(shape=sum_fact, self_checking=True, internal=True)
def TensorListAdd(a: Variant, b: Variant) -> Variant:
    """`a` with the elements of `b` added on. Those that `b` lacks, or leaves unset, are zero."""
    left = _open(a)
    right = _open(b).items.resized(len(left.items))
    return TensorList(left.dtype, map(_sum, left.items, right)).boxed()


def joined_shape(items: Fact, row_shape: Fact, *, element_dtype: DType) -> Shape:
    _content(items, element_dtype)
    rest = row_shape.as_shape()
    return None if rest is None else (sizes.symbol(), *rest)


@op(shape=joined_shape, dtype="element_dtype", self_checking=True, internal=True)
def JoinItems(items: Variant, row_shape: Int32, *, element_dtype: DType) -> Array:
    """The rows of all the elements that are set, in order."""
    none = zeros_of(element_dtype, (0, *row_shape.tolist()))
    return np.concatenate([none, *(x for x in _open(items, element_dtype).items if x is not None)])


def split_fact(rows: Fact, like: Fact) -> Fact:
    shape = None if not rows.shape else (None, *rows.shape[1:])
    length = sizes.symbol() if like.content is None else like.content.length
    return list_fact(Content(rows.dtype, shape, length))


@op(T=ANY, shape=split_fact, self_checking=True, internal=True)
def SplitItems(rows: T, like: Variant) -> Variant:
    """Undoes `JoinItems`: a list with as many of `rows` in each element as `like` has."""
    items: list[Item] = []
    start = 0
    for item in _open(like).items:
        items.append(None if item is None else rows[start : (start := start + len(item))])
    if start != len(rows):
        raise ValueError(f"it got {len(rows)} rows for a list that has {start}")
    return TensorList(dtype_of_array(rows), items).boxed()
