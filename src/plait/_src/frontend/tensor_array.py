"""`TensorArray`, on tensor lists in every mode."""

from __future__ import annotations

import copy
import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from plait._src.autodiff.forms import element_shape as spelled, zeros
from plait._src.control.bodies import Body
from plait._src.core import dtypes, errors
from plait._src.core.conflicts import describe_misfit
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.dtypes import DType
from plait._src.core.graph import Graph, current_graph, executing_eagerly
from plait._src.core.locations import Location, located, user_location
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend.control_flow import while_loop
from plait._src.frontend.counts import as_counts, require_counts
from plait._src.frontend.scopes import control_dependencies
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import ConcatV2, Pack
from plait._src.ops.lists import (
    TensorListFromTensor,
    TensorListGetItem,
    TensorListLength,
    TensorListReserve,
    TensorListSetItem,
    TensorListStack,
)
from plait._src.ops.plumbing import Identity
from plait._src.ops.reductions import All, Sum
from plait._src.ops.scans import Cumsum
from plait._src.ops.shaping import Reshape, Shape
from plait._src.ops.text import Assert

__all__ = ["TensorArray"]


def _int32(value: Any) -> Tensor:
    tensor = convert_to_tensor(value, dtype_hint=dtypes.int32)
    return Cast(tensor, DstT=dtypes.int32) if tensor.dtype._base is dtypes.int64 else tensor


def _error(kind: type[errors.OpError], message: str) -> errors.OpError:
    return kind(None, None, located(message, user_location()))


class TensorArray:
    """A list of tensors of one dtype that loops can fill and gradients can pass through."""

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Any = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if handle is not None:
            raise ValueError("A TensorArray has no handle. Pass its `flow` instead.")
        if (size is None) == (flow is None):
            raise ValueError("A TensorArray needs either a size or a flow.")
        self._dtype = dtypes.as_dtype(dtype)._base
        self._dynamic_size, self._infer_shape = bool(dynamic_size), infer_shape
        self._clears = clear_after_read is None or clear_after_read
        self._cleared: set[int] = set()
        self._element_shape = TensorShape(element_shape)
        if flow is None:
            require_counts(list(as_pattern(self._element_shape) or ()), "`element_shape`")
            count = as_counts(size, "`size`")
            flow = TensorListReserve(self._spelled(), count, element_dtype=dtype, name=name)
        self._current: Tensor = flow
        self._lost: dict[Graph, Location | None] = {}
        """For each graph that holds a branch or loop which dropped a write: the write's line."""

    @property
    def _flow(self) -> Tensor:
        graph = current_graph() if self._lost else None
        while graph is not None:
            if graph in self._lost:
                message = (
                    "A write to this TensorArray was lost, because the branch or loop that made it "
                    "did not hand the array on. Write `array = array.write(...)`."
                )
                raise ValueError(located(message, self._lost[graph]))
            graph = graph.outer if isinstance(graph, Body) else None
        return self._current

    def _note_lost_write(self, flow: Tensor, graph: Graph) -> None:
        """Refuse this array in `graph` from now on, and around it once it is finished."""
        self._lost[graph] = flow.op.location
        if isinstance(graph, Body) and (
            is_eager(self._current) or graph is not self._current.graph
        ):
            graph.obligations.append((flow, functools.partial(self._note_lost_write, flow)))

    @property
    def flow(self) -> Tensor:
        """The list tensor that holds the elements."""
        return self._flow

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def handle(self) -> None:
        return None

    @property
    def element_shape(self) -> TensorShape:
        return self._element_shape

    @property
    def dynamic_size(self) -> bool:
        return self._dynamic_size

    def _components(self) -> list[Tensor]:
        return [self._flow]

    def _rebuilt(self, components: Sequence[Tensor]) -> TensorArray:
        result = copy.copy(self)
        (result._current,), result._cleared, result._lost = components, set(), {}
        return result

    def _static_parts(self) -> Hashable:
        return self._dtype, self._dynamic_size, self._infer_shape, self._element_shape

    def _or(self, other: TensorArray) -> TensorArray:
        """An array with what is known of both, for the result of a branch."""
        result = self._rebuilt([self._flow])
        ours, theirs = self._element_shape, other._element_shape
        if self._infer_shape and other._infer_shape and ours.is_compatible_with(theirs):
            result._element_shape = ours.merge_with(theirs)
        else:
            result._element_shape = ours.most_specific_compatible_shape(theirs)
        return result

    def _spelled(self) -> Any:
        return spelled(as_pattern(self._element_shape))

    def _is_eager(self) -> bool:
        return is_eager(self._flow) and executing_eagerly()

    def _length(self) -> int:
        return len(self._flow._value.item().items)

    def _converted(self, value: Any) -> Tensor:
        tensor = convert_to_tensor(value, dtype_hint=None if is_tensor_like(value) else self._dtype)
        if tensor.dtype._base is not self._dtype:
            message = f"A TensorArray of {self._dtype.name} cannot hold {tensor.dtype.name}."
            raise _error(errors.InvalidArgumentError, message)
        return tensor

    def _shape_with(self, shape: TensorShape, value: Tensor) -> TensorShape:
        """The element shape once an element of this shape is in."""
        known = self._element_shape
        if not known.is_compatible_with(shape):
            message = f"A TensorArray with elements of shape {known} cannot take one of {shape}."
            raise ValueError(describe_misfit(message, {"the value": value}))
        return known.merge_with(shape) if self._infer_shape else known

    def _changed(self, flow: Tensor, shape: TensorShape) -> TensorArray:
        """The array after a write.

        Eager code may drop it and use the old one. So that a function means the same traced, the
        old array changes there too, unless it belongs outside the branch or loop that writes. If
        the new array does not leave that body either, the old one is of no further use.
        """
        graph = current_graph()
        if self._is_eager():
            self._current, self._element_shape = flow, shape
            return self
        result = self._rebuilt([flow])
        result._element_shape = shape
        is_local = not is_eager(self._flow) and self._flow.graph is graph
        if graph is not None and graph.building_function and is_local:
            self._current, self._element_shape = flow, shape
        elif isinstance(graph, Body):
            graph.obligations.append((flow, functools.partial(self._note_lost_write, flow)))
        return result

    def identity(self) -> TensorArray:
        """The same array, after the control dependencies in force."""
        return self._rebuilt([Identity(self._flow)])

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        return TensorListLength(self._flow, name=name)

    def _read(self, index: Any, name: str | None = None) -> Tensor:
        shape = self._spelled()
        return TensorListGetItem(self._flow, index, shape, element_dtype=self._dtype, name=name)

    def _require_position(self, position: int, may_grow: bool) -> None:
        if position < 0 or (position >= self._length() and not may_grow):
            message = f"There is no index {position} in a TensorArray of size {self._length()}."
            raise _error(errors.OutOfRangeError, message)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """The element at `index`, or zeros if it was never written."""
        index = _int32(index)
        if self._is_eager():
            position = int(index)
            self._require_position(position, may_grow=False)
            if position in self._cleared:
                message = f"Index {position} was cleared by a read. Pass clear_after_read=False."
                raise _error(errors.InvalidArgumentError, message)
            if self._clears:
                self._cleared.add(position)
        return self._read(index, name)

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`."""
        index, value = _int32(index), self._converted(value)
        shape = self._shape_with(value.shape, value)
        if self._is_eager():
            self._require_position(int(index), self._dynamic_size)
            self._cleared.discard(int(index))
        flow = TensorListSetItem(
            self._flow, index, value, resize_if_index_out_of_bounds=self._dynamic_size, name=name
        )
        return self._changed(flow, shape)

    def stack(self, name: str | None = None) -> Tensor:
        """The elements as the rows of one tensor."""
        if self._is_eager() and not self._length() and not self._element_shape.is_fully_defined():
            return zeros([0, *(self._flow._value.item().expected or ())], self._dtype)
        return TensorListStack(self._flow, self._spelled(), element_dtype=self._dtype, name=name)

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """The array whose elements are the rows of `value`."""
        value = self._converted(value)
        shape = self._shape_with(value.shape[1:], value)
        if self._is_eager():
            if len(value) > self._length() and not self._dynamic_size:
                raise ValueError(f"{len(value)} rows do not fit a TensorArray of {self._length()}.")
            self._cleared.clear()
        return self._changed(TensorListFromTensor(value, self._spelled(), name=name), shape)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements at `indices`, stacked."""
        indices = _int32(indices)
        if self._element_shape.is_fully_defined():
            return GatherV2(self.stack(), indices, 0, name=name)
        # The elements that are not asked for may have other shapes.
        if self._is_eager() and len(indices):
            return Pack([self._read(index) for index in indices])
        count = Shape(indices)[0]
        _, rows = while_loop(
            lambda i, _: i < count,
            lambda i, rows: (i + 1, rows.write(i, self._read(indices[i]))),
            (0, TensorArray(self._dtype, count, element_shape=self._element_shape)),
        )
        return rows.stack(name)

    def _filled(self, count: Tensor, entry: Any, shape: TensorShape) -> TensorArray:
        """The array after writing `entry(i)`, a pair of index and value, for each `i` in turn."""
        _, filled = while_loop(
            lambda i, _: i < count,
            lambda i, array: (i + 1, array.write(*entry(i))),
            (0, self),
        )
        return self._changed(filled.flow, shape)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` at `indices`."""
        indices, value = _int32(indices), self._converted(value)
        if not indices.shape.is_compatible_with(value.shape[:1]):
            raise ValueError(
                f"Indices of shape {indices.shape} do not match rows of {value.shape}."
            )
        shape = self._shape_with(value.shape[1:], value)
        return self._filled(Shape(value)[0], lambda i: (indices[i], value[i]), shape)

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """The array whose elements are runs of the rows of `value`, with these lengths."""
        value, lengths = self._converted(value), _int32(lengths)
        lengths.shape.assert_has_rank(1)
        count = Shape(lengths)[0]
        fits = All(lengths >= 0, 0) & Equal(Sum(lengths, 0), Shape(value)[0])
        has_room = Equal(count, self.size()) | self._dynamic_size
        message = "The lengths must add up to the rows of `value`, and be one for each element."
        with control_dependencies([Assert(fits & has_room, [message, lengths])]):
            count = Identity(count)
        ends = Cumsum(lengths, 0)
        uneven = self._rebuilt([self._flow])
        uneven._infer_shape = False
        shape = self._element_shape
        filled = uneven._filled(count, lambda i: (i, value[ends[i] - lengths[i] : ends[i]]), shape)
        result = self._changed(filled.flow, shape)
        result._infer_shape = False
        return result

    def concat(self, name: str | None = None) -> Tensor:
        """The elements joined along their first axis, in which alone they may differ."""
        if self._is_eager() and self._length():
            return ConcatV2([self._read(index) for index in range(self._length())], 0)
        content = fact_of(self._flow).content
        is_even = content is not None and content.shape and content.shape[0] is not None
        if is_even or self._element_shape[:1].is_fully_defined():
            stacked = self.stack()
            shape = Shape(stacked)
            # Indexing refuses scalar elements, which have no axis to join along.
            return Reshape(stacked, ConcatV2([shape[:1] * shape[1], shape[2:]], 0), name=name)
        count = self.size()
        if self._element_shape[1:].is_fully_defined():
            empty = zeros(np.array([0, *self._element_shape[1:].as_list()], np.int32), self._dtype)
        else:
            empty = self._read(0)[:0]
        _, joined = while_loop(
            lambda i, _: i < count,
            lambda i, joined: (i + 1, ConcatV2([joined, self._read(i)], 0)),
            (0, empty),
        )
        return joined

    def close(self, name: str | None = None) -> None:
        """Nothing: a list is freed when nothing refers to it."""

    def __repr__(self) -> str:
        return f"<TensorArray of {self._dtype.name}, element_shape={self._element_shape}>"
