"""Slicing, joining, reducing and arithmetic on ragged tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import control_dependencies
from plait._src.ops.casting import cast_to
from plait._src.ops.ragged_rows import RaggedRange

if TYPE_CHECKING:
    from plait._src.frontend.ragged_tensor import RaggedTensor

_SEGMENT_OPS = {"Mean": "Sum", "All": "Min", "Any": "Max"}


def refusal(what: str) -> str:
    return (
        f"{what} is not supported. plait's ragged tensors have one ragged dimension, and few "
        "operations. Use to_tensor(), to_sparse() or tf.ragged.map_flat_values."
    )


def checked(x: Tensor, holds: Tensor, message: str) -> Tensor:
    with control_dependencies([OPS["Assert"](holds, [message, x])]):
        return OPS["Identity"](x)


def splits_of(lengths: Tensor) -> Tensor:
    return OPS["Pad"](OPS["Cumsum"](lengths, 0), [[1, 0]])


def _ranges(rows: RaggedTensor, starts: Tensor, ends: Tensor, step: Any) -> RaggedTensor:
    """A row for each range of places in the values."""
    splits, places = RaggedRange(starts, ends, step, Tsplits=rows.row_splits.dtype)
    return rows._rebuilt([OPS["GatherV2"](rows.values, places, 0), splits])


def gathered(rows: RaggedTensor, indices: Any) -> RaggedTensor:
    """The rows that a vector names."""
    splits = rows.row_splits
    starts, ends = (OPS["GatherV2"](x, indices, 0) for x in (splits[:-1], splits[1:]))
    return _ranges(rows, starts, ends, 1)


def _is_whole(key: Any) -> bool:
    return isinstance(key, slice) and key.start is key.stop is key.step is None


def _each_sliced(rows: RaggedTensor, key: slice) -> RaggedTensor:
    """`row[key]` of every row, with the bounds clipped as Python clips them."""
    lengths = rows.row_lengths()

    def index(value: Any) -> Tensor:
        tensor = convert_to_tensor(value, dtype_hint=lengths.dtype)
        if tensor.dtype not in dtypes.INDICES or tensor.ndim not in (0, None):
            raise TypeError(f"A slice takes integers, not {value!r}.")
        return cast_to(tensor, lengths.dtype)

    step = index(1 if key.step is None else key.step)
    backwards = cast_to(step < 0, lengths.dtype)

    def place(given: Any, default: Tensor) -> Any:
        if given is not None:
            bound = index(given)
            default = OPS["SelectV2"](bound < 0, bound + lengths, bound)
        within = OPS["Minimum"](OPS["Maximum"](default, -backwards), lengths - backwards)
        return rows.row_splits[:-1] + within

    first, last = lengths * backwards, lengths * (1 - backwards) - backwards
    return _ranges(rows, place(key.start, first), place(key.stop, last), step)


def _spelled_out(key: Any, rank: int | None) -> list[Any]:
    """A key for at least two axes, with no ellipsis."""
    keys = list(key) if isinstance(key, tuple) else [key]
    if any(x is ... for x in keys[:2]):
        if rank is None:
            raise ValueError("An ellipsis needs a ragged tensor of known rank.")
        at = 0 if keys[0] is ... else 1
        named = sum(x is not None and x is not ... for x in keys)
        keys[at : at + 1] = [slice(None)] * (rank - named)
    return keys + [slice(None)] * (2 - len(keys))


def subscripted(rows: RaggedTensor, key: Any) -> Any:
    row, column, *inner = _spelled_out(key, rows.shape.rank)
    if isinstance(row, (int, np.integer, Tensor)) and np.shape(row) == ():
        count = rows.shape[:1].num_elements()
        if isinstance(row, int) and count is not None and not -count <= row < count:
            raise IndexError(f"There is no row {row} among {count}.")
        values = rows.values[rows.row_splits[:-1][row] : rows.row_splits[1:][row]]
        return values[(column, *inner)] if inner or not _is_whole(column) else values
    if not isinstance(row, slice) or column is None:
        raise NotImplementedError(refusal(f"Indexing by {key!r}"))
    if not isinstance(column, slice):
        raise ValueError("Some rows may lack that column. Take a slice of them instead.")
    if not _is_whole(row):
        rows = _ranges(rows, rows.row_splits[:-1][row], rows.row_splits[1:][row], 1)
    if not _is_whole(column):
        rows = _each_sliced(rows, column)
    return rows.with_values(rows.values[(slice(None), *inner)]) if inner else rows


def known_axis(axis: Any, rank: int | None) -> int:
    if not isinstance(axis, (int, np.integer)) or rank is None:
        raise NotImplementedError(refusal(f"axis={axis!r} at rank {rank}"))
    if not -rank <= axis < rank:
        raise ValueError(f"The axis {axis} is not in [{-rank}, {rank}).")
    return int(axis) % rank


def _matching_values(rows: RaggedTensor, other: RaggedTensor) -> Tensor:
    """The values of `other`, whose rows must be as long as those of `rows`."""
    ours, theirs = rows.row_splits, other.row_splits
    if ours is theirs:
        return other.values
    same = OPS["All"](OPS["Equal"](ours, cast_to(theirs, ours.dtype)), 0)
    return checked(other.values, same, "The rows must have the same lengths:")


def values_beside(rows: RaggedTensor, other: Any) -> Any:
    """`other` as an operand beside `rows.values`: it may vary by row, but not along a row."""
    rank, is_ragged = rows.shape.rank, isinstance(other, RaggedOperators)
    shape = (other if is_ragged else convert_to_tensor(other)).shape
    if is_ragged and shape.rank == rank:
        return _matching_values(rows, other)
    outer = None if is_ragged or shape.rank is None else shape.rank - (rank or 2) + 2
    if outer is not None and outer <= 0:
        return other
    if outer not in (1, 2) or rank is None or shape[outer - 1 : outer].as_list() != [1]:
        raise NotImplementedError(refusal("Broadcasting along the rows"))
    other = convert_to_tensor(other, dtype_hint=rows.dtype)
    if outer == 1:
        return other
    sizes = OPS["ConcatV2"]([[rows.nrows("int32")], OPS["Shape"](other)[1:]], 0)
    return OPS["GatherV2"](OPS["BroadcastTo"](other, sizes)[:, 0], rows.value_rowids(), 0)


def joined(parts: Sequence[RaggedTensor], axis: Any) -> RaggedTensor:
    """`tf.concat`."""
    first = parts[0]
    axis = known_axis(axis, first.shape.rank)
    if axis > 1:
        values = [_matching_values(first, part) for part in parts]
        return first.with_values(OPS["ConcatV2"](values, axis - 1))
    dtype = first.row_splits.dtype
    lengths = [cast_to(part.row_lengths(), dtype) for part in parts]
    flat = OPS["ConcatV2"]([part.values for part in parts], 0)
    rows = first._rebuilt([flat, splits_of(OPS["ConcatV2"](lengths, 0))])
    if axis == 0:
        return rows
    totals = OPS["Sum"](OPS["Pack"](lengths), 0)  # Refuses unequal numbers of rows.
    numbers = OPS["Reshape"](OPS["Range"](0, rows.nrows(), 1), [len(parts), first.nrows("int32")])
    interleaved = OPS["Reshape"](OPS["Transpose"](numbers, [1, 0]), [-1])
    return first._rebuilt([gathered(rows, interleaved).values, splits_of(totals)])


def reduced(op_name: str, rows: RaggedTensor, axis: Any, keepdims: bool) -> Tensor:
    """A reduction of each row, or of all the values."""
    values, rank = rows.values, rows.shape.rank
    if op_name == "Mean" and values.dtype.is_integer:
        values = values / 1  # Unlike that of a dense tensor, this mean is not rounded.
    if axis is None and not keepdims:
        return OPS[op_name](OPS["Reshape"](values, [-1]), 0)
    if rank is None or known_axis(axis, rank) != 1:
        raise NotImplementedError(refusal(f"Reducing along axis {axis}"))
    is_logical = op_name in ("All", "Any")
    segments = OPS[f"UnsortedSegment{_SEGMENT_OPS.get(op_name, op_name)}"]
    numbers = (
        cast_to(convert_to_tensor(values, dtypes.bool), dtypes.int32) if is_logical else values
    )
    result = segments(numbers, rows.value_rowids(), rows.nrows())
    if is_logical:
        result = result > 0
    elif op_name == "Mean":
        result /= cast_to(rows.row_lengths(), values.dtype)[(slice(None), *[None] * (rank - 2))]
    return result[:, None] if keepdims else result


def _operator(function: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    def apply(rows: Any, other: Any) -> Any:
        if other is None:
            return NotImplemented
        other = values_beside(rows, other)
        operands = (other, rows.values) if reflected else (rows.values, other)
        return rows.with_values(function(*operands))

    return apply


def _both_ways(function: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    return _operator(function), _operator(function, reflected=True)


def _unary(function: Callable[[Any], Any]) -> Any:
    return lambda rows: rows.with_values(function(rows.values))


class RaggedOperators:
    """Python's operators, value by value."""

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)
    __eq__ = _operator(lambda x, y: OPS["Equal"](x, y))
    __ne__ = _operator(lambda x, y: OPS["NotEqual"](x, y))
    __neg__ = _unary(operator.neg)
    __abs__ = _unary(operator.abs)
    __invert__ = _unary(operator.invert)
    __array_ufunc__ = None  # So an array on the left leaves its operator to these.
    __hash__ = object.__hash__
