"""Lowering version 1's tensor arrays. The flow becomes a list, and the handle means nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.control.dataflow import array_settings, unsupported
from plait._src.core import dtypes
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops import lists
from plait._src.passes.nesting import Nesting
from plait._src.shapes.requirements import Pattern
from plait._src.shapes.sizes import Size


def lower_array_op(
    lowering: Nesting, node: Node, inputs: list[Tensor], reads_last: bool
) -> list[Tensor]:
    """The node's outputs. The last may be left out unless something `reads_last`."""
    action = node.type.removeprefix("TensorArray").removesuffix("V3")
    settings = node.attributes["settings"]
    if not action:
        shape = _spelled(settings.get("element_shape"))
        items = lists.TensorListReserve(shape, inputs[0], element_dtype=settings["dtype"])
        return [lowering.constant(np.zeros(2, np.int32)), items]
    if action == "Close":
        return []
    declared = array_settings(node.inputs[0])
    if declared is None or inputs[-1].dtype is not dtypes.variant:
        raise unsupported(node, "Its handle and its flow must come from a TensorArrayV3.")
    array = _Array(lowering, node, inputs[-1], {**declared, **settings})
    if action == "Concat":
        return [array.concat(), array.lengths()] if reads_last else [array.concat()]
    return [getattr(array, action.lower())(*inputs[1:-1])]


def _spelled(pattern: Pattern) -> Any:
    return np.array(-1 if pattern is None else [-1 if s is None else s for s in pattern], np.int32)


def _size(tensor: Tensor) -> Tensor:
    return OPS["GatherV2"](OPS["Shape"](tensor), 0, 0)


def _row(tensor: Tensor, index: Tensor) -> Tensor:
    return OPS["GatherV2"](tensor, index, 0)


class _Array:
    def __init__(self, lowering: Nesting, node: Node, items: Tensor, settings: Any) -> None:
        self.lowering, self.node, self.items = lowering, node, items
        self.dtype, self.grows = settings["dtype"], settings.get("dynamic_size", False)
        self.element: Pattern = settings.get("element_shape")
        self.shape, self.content = _spelled(self.element), fact_of(items).content

    def size(self) -> Tensor:
        return lists.TensorListLength(self.items)

    def read(self, index: Tensor | int) -> Tensor:
        return lists.TensorListGetItem(self.items, index, self.shape, element_dtype=self.dtype)

    def write(self, index: Tensor, value: Tensor, items: Tensor | None = None) -> Tensor:
        items = self.items if items is None else items
        return lists.TensorListSetItem(
            items, index, value, resize_if_index_out_of_bounds=self.grows
        )

    def gather(self, indices: Tensor) -> Tensor:
        items = self.items
        if self.content is None or not self._counts_to(indices, self.content.length):
            items = self._collect(_size(indices), lambda i: self.read(_row(indices, i)))
        return lists.TensorListStack(items, self.shape, element_dtype=self.dtype)

    def scatter(self, indices: Tensor, value: Tensor) -> Tensor:
        shape, content = fact_of(value).shape, self.content
        if shape and content is not None:
            fills = content.length == shape[0] or (self.grows and content.length == 0)
            if fills and self._counts_to(indices, shape[0]):
                return lists.TensorListFromTensor(value, self.shape)
        count = _size(indices)
        message = "TensorArrayScatterV3 needs as many indices as rows."
        OPS["Assert"](OPS["Equal"](count, _size(value)), [message])
        return self._repeat(
            count, self.items, lambda i, items: self.write(_row(indices, i), _row(value, i), items)
        )

    def concat(self) -> Tensor:
        held = self.content and self.content.shape
        for pattern in (self.element, held):
            if pattern and all(isinstance(size, int) for size in pattern[1:]):
                rest = _spelled(pattern[1:])
                break
        else:
            rest = OPS["Slice"](OPS["Shape"](self.read(0)), [1], [-1])
        return lists.JoinItems(self.items, rest, element_dtype=self.dtype)

    def lengths(self) -> Tensor:
        sizes = self._collect(self.size(), lambda i: _size(self.read(i)), counts=True)
        stacked = lists.TensorListStack(sizes, _spelled(()), element_dtype=dtypes.int32)
        return OPS["Cast"](stacked, DstT=dtypes.int64)

    def split(self, value: Tensor, lengths: Tensor) -> Tensor:
        lengths = OPS["Cast"](lengths, DstT=dtypes.int32)
        message = "The lengths of TensorArraySplitV3 must add up to the number of rows."
        OPS["Assert"](OPS["Equal"](OPS["Sum"](lengths, 0), _size(value)), [message])
        ends = OPS["Cumsum"](lengths, 0)

        def write_piece(index: Tensor, items: Tensor) -> Tensor:
            end = _row(ends, index)
            rows = OPS["Range"](OPS["Sub"](end, _row(lengths, index)), end, 1)
            return self.write(index, _row(value, rows), items)

        return self._repeat(_size(lengths), self.items, write_piece)

    def _counts_to(self, indices: Tensor, length: Size) -> bool:
        """Whether the indices are 0, 1 and so on, and there are `length` of them."""
        fact = fact_of(indices)
        if fact.shape != (length,):
            return False
        if (numbers := fact.integers()) is not None:
            return numbers == tuple(range(len(numbers)))
        source = self.node.inputs[1]._node
        if source.type != "Range" or source not in (indices._node, indices._node.origin):
            return False
        start, _, step = source.inputs
        return fact_of(start).integers() == (0,) and fact_of(step).integers() == (1,)

    def _collect(
        self, count: Tensor, item: Callable[[Tensor], Tensor], counts: bool = False
    ) -> Tensor:
        shape, dtype = (_spelled(()), dtypes.int32) if counts else (self.shape, self.dtype)
        empty = lists.TensorListReserve(shape, count, element_dtype=dtype)
        return self._repeat(
            count, empty, lambda i, items: lists.TensorListSetItem(items, i, item(i))
        )

    def _repeat(
        self, count: Tensor, items: Tensor, step: Callable[[Tensor, Tensor], Tensor]
    ) -> Tensor:
        return self.lowering.loop(
            [self.lowering.constant(np.zeros((), np.int32)), items],
            lambda values: OPS["Less"](values[0], count),
            lambda values: [OPS["AddV2"](values[0], 1), step(*values)],
        )[1]
