"""Where a strided slice starts on each axis and how far it goes, as formulas."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from plait._src.core.facts import Array, Fact
from plait._src.ops.operands import negativity, vector_length
from plait._src.ops.primitives import Walk
from plait._src.shapes import proofs
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    show,
)
from plait._src.shapes.sizes import (
    Shape,
    Size,
    ceiling_divide,
    maximum,
    minimum,
    signed_symbol,
    symbol,
)


class Masks(NamedTuple):
    """Bit `i` of each says how to read entry `i` of the bounds. The names are the attributes'."""

    begin_mask: int
    end_mask: int
    ellipsis_mask: int
    new_axis_mask: int
    shrink_axis_mask: int


class Geometry(NamedTuple):
    """A slice as a view. An axis that no walk goes along is one that an index removed."""

    starts: list[Size]
    walks: list[Walk]
    is_exact: bool
    """Whether the sizes are all formulas of the operands, as a view needs."""

    @property
    def shape(self) -> tuple[Size, ...]:
        return tuple(walk.size for walk in self.walks)


def _key(
    begin: Sequence[Any], end: Sequence[Any], strides: Sequence[Any], masks: Sequence[int]
) -> Iterator[Any]:
    """The subscript that Python would write. It always has an ellipsis."""
    open_begin, open_end, ellipsis, new_axis, shrink = masks
    bit = 1
    for first, last, step in zip(begin, end, strides, strict=True):
        if ellipsis & bit:
            yield ...
        elif new_axis & bit:
            yield None
        elif shrink & bit:
            if step != 1:
                require_at_most(1, step, "needs a positive stride for an index, not {}", step)
            yield first
        else:
            yield slice(None if open_begin & bit else first, None if open_end & bit else last, step)
        bit <<= 1
    if not ellipsis & (bit - 1):
        yield ...


def numpy_key(begin: Array, end: Array, strides: Array, masks: Sequence[int]) -> tuple[Any, ...]:
    if not begin.ndim == end.ndim == strides.ndim == 1:
        raise ValueError("the bounds are not vectors")
    return tuple(_key(begin.tolist(), end.tolist(), strides.tolist(), masks))


def geometry_of(
    shape: Shape, begin: Fact, end: Fact, strides: Fact, masks: Masks
) -> Geometry | None:
    """Demand that the slice is valid. `None` stands for a result of unknown rank."""
    operands = {"`begin`": begin, "`end`": end, "`strides`": strides}
    lengths = {vector_length(fact, what) for what, fact in operands.items()} - {None}
    if len(lengths) > 1:
        raise ShapeError("needs `begin`, `end` and `strides` to have one length")
    if masks.ellipsis_mask & (masks.ellipsis_mask - 1):
        raise ShapeError("takes only one ellipsis")
    if shape is None or not lengths:
        return None
    count = lengths.pop() or 0
    is_exact = begin.value is not None and end.value is not None and strides.constant is not None
    first, last, steps = (
        fact.sizes() or [signed_symbol() for _ in range(count)] for fact in operands.values()
    )
    key = list(_key(first, last, steps, masks))
    indexed = sum(item is not None and item is not ... for item in key)
    if indexed > len(shape):
        raise ShapeError(f"got {indexed} indices for a tensor of shape {show(shape)}")
    spot = key.index(...)
    key[spot : spot + 1] = [slice(None, None, 1)] * (len(shape) - indexed)
    starts: list[Size] = []
    walks = []
    for item in key:
        axis = len(starts)
        if item is None:
            walks.append(Walk(None, 1))
        elif isinstance(item, slice):
            start, size = _extent(item, shape[axis])
            starts.append(start)
            walks.append(Walk(axis, size, item.step))
        else:
            message = f"cannot take index {{}} of axis {axis}, whose size is {{}}"
            require_at_most(-shape[axis], item, message, item, shape[axis])
            require_at_most(item + 1, shape[axis], message, item, shape[axis])
            starts.append(_from_front(item, shape[axis]))
    return Geometry(starts, walks, is_exact)


def _from_front(index: Size, size: Size) -> Size:
    return index + size * negativity(index)


def _extent(bounds: slice, size: Size) -> tuple[Size, Size]:
    """The first position and the count. Only an empty slice may start outside the axis.

    Each bound is clamped on one side alone, so that `x[1:]` and `x[:-1]` get the same formula.
    """
    step = bounds.step
    if not isinstance(step, int):
        return 0, symbol()
    if step == 0:
        raise ShapeError("needs strides that are not zero")
    if bounds.start is None and bounds.stop is None:
        return 0 if step > 0 else size - 1, ceiling_divide(size, abs(step))
    if step < 0:
        start = size - 1
        if bounds.start is not None:
            start = minimum(_from_front(bounds.start, size), start)
        stop = -1 if bounds.stop is None else maximum(_from_front(bounds.stop, size), -1)
        return start, ceiling_divide(maximum(start - stop, 0), -step)
    start = 0 if bounds.start is None else _from_front(bounds.start, size)
    stop = size if bounds.stop is None else _from_front(bounds.stop, size)
    if bounds.stop is not None and not proofs.less(bounds.stop, 0):
        stop = minimum(stop, size)
    return maximum(start, 0), ceiling_divide(maximum(minimum(stop - start, stop), 0), step)
