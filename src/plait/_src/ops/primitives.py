"""The structural ops that expansions are written in, and that the compiler knows.

They exist only inside plans, so their attributes may be symbolic sizes and they need no gradients.
Each states requirements that keep compiled code within its buffers, whatever an expansion passes.
Expansions use the functions at the end of this file. The other primitives are the elementwise ops
in `ELEMENTWISE`, which broadcast.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import ANY, FLOATS, INDICES, NUMBERS, DType
from plait._src.core.facts import Array, Fact, can_carry_values, fact_of_sizes
from plait._src.core.registry import op
from plait._src.core.signature import Bool, Int32, Int64, T, Tindices, UInt64
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops import philox
from plait._src.ops.ranking import greatest_places
from plait._src.ops.rules import broadcasting
from plait._src.shapes.requirements import (
    excess,
    require_any_zero,
    require_at_most,
    require_equal,
    require_pattern,
    require_rank,
    require_size,
)
from plait._src.shapes.sizes import Shape, Size, maximum, minimum, product

ELEMENTWISE = frozenset(
    {"AddV2", "Sub", "Mul", "RealDiv", "FloorDiv", "FloorMod", "Pow", "Maximum", "Minimum"}
    | {"Neg", "Abs", "Sqrt", "Exp", "Expm1", "Log", "Log1p", "Tanh", "Sin", "Cos"}
    | {"Atan2", "Erf", "Erfc", "LeftShift", "RightShift"}
    | {"Floor", "Ceil", "Round", "Cast", "Reinterpret", "SelectV2", "Checked", "Term"}
    | {"Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual"}
    | {"LogicalAnd", "LogicalOr", "LogicalNot", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Invert"}
)


def _known(fact: Fact) -> tuple[Size, ...]:
    assert fact.shape is not None, "primitives are applied to tensors of known rank"
    return fact.shape


def sizes_fact(*, values: Sequence[Size], shape: Sequence[int], dtype: DType) -> Fact:
    fact = Fact(dtype, tuple(shape))
    return fact_of_sizes(dtype, values, tuple(shape)) if can_carry_values(fact) else fact


@op(shape=sizes_fact, dtype="dtype", internal=True)
def Sizes(*, values: Sequence[Size], shape: Sequence[int], dtype: DType) -> Array:
    """Sizes as the elements of an integer tensor."""
    return np.array(values, np.int64).astype(dtypes.numpy_dtype(dtype)).reshape(shape)


def iota_shape(*, size: Size) -> Shape:
    return (require_size(size),)


@op(shape=iota_shape, dtype="dtype", internal=True)
def Iota(*, size: Any, dtype: DType) -> Array:
    """0, 1, 2 and so on."""
    return np.arange(size).astype(dtypes.numpy_dtype(dtype))


class Walk(NamedTuple):
    """One axis of a view: `size` steps along `axis` of the source, or repeats if that is None."""

    axis: int | None
    size: Size
    step: Size = 1


def reindex_shape(x: Fact, *, starts: Sequence[Size], walks: Sequence[Walk]) -> Shape:
    shape = tuple(require_size(walk.size) for walk in walks)
    for axis, (start, size) in enumerate(zip(starts, _known(x), strict=True)):
        first = last = start
        for walk in walks:
            if walk.axis == axis:
                reach = walk.size - 1
                first += reach * minimum(walk.step, 0)
                last += reach * maximum(walk.step, 0)
        for overshoot in (excess(0, first), excess(last + 1, size)):
            message = "reads from {} to {} on an axis of size {}"
            require_any_zero([overshoot, *shape], message, first, last, size)
    return shape


@op(T=ANY, shape=reindex_shape, internal=True)
def Reindex(x: T, *, starts: Sequence[Size], walks: Sequence[Walk]) -> T:
    """A view of `x`: slices, transposes, broadcasts, reversals and sliding windows."""
    shape: Any = [walk.size for walk in walks]
    if 0 in shape:
        return np.empty(shape, x.dtype)
    grids = np.indices(shape, sparse=True)
    index: Any = [
        start + sum(g * w.step for g, w in zip(grids, walks, strict=True) if w.axis == axis)
        for axis, start in enumerate(starts)
    ]
    return np.broadcast_to(x[(*index, ...)], shape)


def regroup_shape(x: Fact, *, shape: Sequence[Size]) -> Shape:
    require_equal(product(_known(x)), product(shape), "cannot lay {} elements out as {}")
    return tuple(map(require_size, shape))


@op(T=ANY, shape=regroup_shape, internal=True)
def Regroup(x: T, *, shape: Sequence[Size]) -> T:
    """The elements of `x`, in order, in another shape."""
    return x.reshape(shape)  # type: ignore[call-overload]


def reduce_shape(x: Fact, *, axes: Sequence[int]) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(_known(x)))


def identity_of(kind: str, dtype: DType) -> Any:
    """What a reduction of no elements gives."""
    if kind in ("sum", "product"):
        return int(kind == "product")
    if dtype.is_bool:
        return kind == "min"
    if dtype.is_floating:
        return np.inf if kind == "min" else -np.inf
    return dtype.max if kind == "min" else dtype.min


_COMBINERS = {"sum": np.add, "product": np.multiply, "max": np.maximum, "min": np.minimum}


@op(T=NUMBERS | {dtypes.bool}, shape=reduce_shape, internal=True)
def Reduce(x: T, *, kind: str, axes: Sequence[int]) -> T:
    """The "sum", "product", "max" or "min" along `axes`, which stay, with size 1. NaN spreads."""
    initial = identity_of(kind, dtypes.as_dtype(x.dtype))
    return _COMBINERS[kind].reduce(x, tuple(axes), x.dtype, keepdims=True, initial=initial)


def join_shape(parts: list[Fact], *, axis: int) -> Shape:
    shape = list(_known(parts[0]))
    for part in parts[1:]:
        for index, size in enumerate(require_rank(part.shape, len(shape), "each part")):
            if index == axis:
                shape[index] += size
            else:
                shape[index] = require_equal(shape[index], size, "cannot join sizes {} and {}")
    return tuple(shape)


@op(T=ANY, shape=join_shape, internal=True)
def Join(parts: list[T], *, axis: int) -> T:
    """`parts`, end to end along `axis`, which is not negative."""
    return np.concatenate(parts, axis)


def surround_shape(x: Fact, fill: Fact, *, margins: Sequence[tuple[Size, Size]]) -> Shape:
    require_rank(fill.shape, 0, "the fill value")
    return tuple(
        require_size(before) + size + require_size(after)
        for size, (before, after) in zip(_known(x), margins, strict=True)
    )


@op(T=ANY, shape=surround_shape, internal=True)
def Surround(x: T, fill: T, *, margins: Sequence[tuple[Size, Size]]) -> T:
    """`x`, with so many of the scalar `fill` before and after it on each axis."""
    pairs: list[Any] = list(zip(x.shape, margins, strict=True))
    result = np.full([before + size + after for size, (before, after) in pairs], fill, x.dtype)
    interior: Any = [slice(before, before + size) for size, (before, _) in pairs]
    result[(*interior, ...)] = x
    return result


def contract_shape(a: Fact, b: Fact, *, batch_rank: int) -> Shape:
    left, right = _known(a), _known(b)
    depth_start = len(left) - (len(right) - batch_rank - 1)
    shared = zip(left[:batch_rank] + left[depth_start:], right[:-1], strict=True)
    agreed = [require_equal(x, y, "cannot pair sizes {} and {}") for x, y in shared]
    return (*agreed[:batch_rank], *left[batch_rank:depth_start], right[-1])


@op(T=NUMBERS, shape=contract_shape, internal=True)
def Contract(a: T, b: T, *, batch_rank: int) -> T:
    """[*batch, *rows, *depth] times [*batch, *depth, columns] gives [*batch, *rows, columns].

    Operands may be any views, so transposes, broadcasts and windows cost no copy. Products and
    convolutions both expand to this.
    """
    batch, depth, columns = b.shape[:batch_rank], b.shape[batch_rank:-1], b.shape[-1]
    rows = a.shape[batch_rank : a.ndim - len(depth)]
    left = a.reshape(*batch, math.prod(rows), math.prod(depth))
    right = b.reshape(*batch, math.prod(depth), columns)
    return (left @ right).reshape(*batch, *rows, columns)


def wrong_index(index: Size, limit: Size, in_order: bool) -> str:
    if in_order:
        return f"Segment ids must be in order, and in [0, {limit}), but one is {index}."
    return f"The index {index} is not in [0, {limit})."


def _check_indices(
    indices: Array, limit: int, skip_negative: bool = False, in_order: bool = False
) -> None:
    wrong = (indices >= limit) | ((indices < 0) & (in_order or not skip_negative))
    if in_order:
        wrong[1:] |= indices[1:] < indices[:-1]
    if wrong.any():
        raise errors.invalid_argument(wrong_index(indices[wrong][0], limit, in_order))


def take_shape(table: Fact, indices: Fact) -> Shape:
    outer, _, inner = require_rank(table.shape, 3, "the table")
    return (outer, *require_rank(indices.shape, 1, "the indices"), inner)


@op(T=ANY, Tindices=INDICES, shape=take_shape, internal=True)
def Take(table: T, indices: Tindices) -> T:
    """`table[:, indices, :]`. An index out of range is an error, unless the result is empty."""
    outer, limit, inner = table.shape
    if not outer * inner:
        return np.empty((outer, len(indices), inner), table.dtype)
    _check_indices(indices, limit)
    return table.take(indices, 1)


def scatter_shape(table: Fact, indices: Fact, updates: Fact) -> Shape:
    rows, width = require_rank(updates.shape, 2, "the updates")
    (count,) = require_rank(indices.shape, 1, "the indices")
    require_equal(count, rows, "has {} indices for {} rows")
    require_equal(require_rank(table.shape, 2, "the table")[1], width, "has widths {} and {}")
    return table.shape


@op(T=ANY, Tindices=INDICES, shape=scatter_shape, internal=True)
def Scatter(
    table: T,
    indices: Tindices,
    updates: T,
    *,
    kind: str,
    skip_negative: bool = False,
    in_order: bool = False,
) -> T:
    """`table`, with the rows of `updates` combined in turn into rows `indices`.

    `kind` is "replace", or a kind of `Reduce`. An index out of range is an error. With `in_order`,
    so is one below the last, and the first update of a row replaces it.
    """
    _check_indices(indices, len(table), skip_negative, in_order)
    result, kept = table.copy(), indices >= 0
    if in_order:
        kept = np.diff(indices, prepend=-1) == 0
        result[indices[~kept]] = updates[~kept]
    if kind == "replace":
        result[indices[kept]] = updates[kept]
    else:
        _COMBINERS[kind].at(result, indices[kept], updates[kept])
    return result


def scan_shape(x: Fact) -> Shape:
    return require_rank(x.shape, 3, "the input")


def scanned(combine: np.ufunc, x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    result = np.full(x.shape, combine.identity, x.dtype)
    source, target = (array.swapaxes(0, axis) for array in (x, result))
    if reverse:
        source, target = source[::-1], target[::-1]
    if exclusive:
        source, target = source[:-1], target[1:]
    combine.accumulate(source, 0, x.dtype, target)
    return result


@op(T=NUMBERS, shape=scan_shape, internal=True)
def Scan(x: T, *, kind: str, exclusive: bool, reverse: bool) -> T:
    """The running "sum", "product" or "logsumexp" along the middle one of three axes."""
    return scanned(
        np.logaddexp if kind == "logsumexp" else _COMBINERS[kind], x, 1, exclusive, reverse
    )


def greatest_shape(x: Fact, *, count: Size) -> Shape:
    rows, length = require_rank(x.shape, 2, "the input")
    require_at_most(require_size(count), length, "cannot take the top {} of {}")
    return rows, count


SEARCHABLE = INDICES | {dtypes.float32, dtypes.float64}


@op(T=SEARCHABLE, shape=greatest_shape, internal=True)
def Greatest(x: T, *, count: Any) -> Int64:
    """Where the greatest of each row are, greatest first. Ties keep order, and NaN is greatest."""
    return greatest_places(x, count)


def words_shape(stream: Fact, *, count: Size) -> Shape:
    require_pattern(stream.shape, (3,), "the stream")
    return (require_size(count),)


@op(shape=words_shape, internal=True)
def RandomWords(stream: UInt64, *, count: Any) -> Int32:
    """Random bits. `stream` is Philox's key, and the lower and upper halves of its counter."""
    key, start, upper = stream.tolist()
    return philox.draw_words(philox.philox(key, upper, start), count).view(np.int32)


@op(T=NUMBERS | {dtypes.bool}, shape=broadcasting, internal=True)
def Checked(x: T, holds: Bool, *, message: str) -> T:
    """`x`, but an `InvalidArgumentError` unless `holds` is true throughout."""
    x, holds = np.broadcast_arrays(x, holds)
    if not holds.all():
        raise errors.invalid_argument(message)
    return x


@op(T=FLOATS, shape=broadcasting, internal=True)
def Term(x: T, y: T) -> T:
    """`x * y`, which a sum may add without rounding it first."""
    return x * y


def reinterpreted_shape(x: Fact, *, dtype: DType) -> Shape:
    require_equal(x.dtype.size, dtype.size, "cannot read {} bytes as {}")
    return x.shape


@op(T=NUMBERS, shape=reinterpreted_shape, dtype="dtype", internal=True)
def Reinterpret(x: T, *, dtype: DType) -> Array:
    """The same bits as another type of the same width."""
    return x.view(dtypes.numpy_dtype(dtype)).copy()


def size_tensor(size: Size, dtype: DType = dtypes.int64) -> Tensor:
    """One size as an integer scalar."""
    return Sizes(values=[size], shape=[], dtype=dtype)


def view(x: Tensor, walks: Sequence[Walk], starts: Sequence[Size] | None = None) -> Tensor:
    return Reindex(x, starts=starts or [0] * len(sizes_of(x)), walks=walks)


def regroup(x: Tensor, shape: Sequence[Size]) -> Tensor:
    return x if tuple(shape) == sizes_of(x) else Regroup(x, shape=shape)


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    shape = sizes_of(x)
    return view(x, [Walk(axis, shape[axis]) for axis in order])


def narrow(x: Tensor, axis: int, start: Size, size: Size) -> Tensor:
    """`size` entries of one axis, from `start` on."""
    walks = [Walk(a, size if a == axis else whole) for a, whole in enumerate(sizes_of(x))]
    return view(x, walks, [start if walk.axis == axis else 0 for walk in walks])


def stretch(x: Tensor, shape: Sequence[Size]) -> Tensor:
    """`x` broadcast to `shape`, which it is known to broadcast to."""
    own = sizes_of(x)
    if tuple(shape) == own:
        return x
    extra = len(shape) - len(own)
    walks = [Walk(None, size) for size in shape[:extra]]
    for axis, (have, want) in enumerate(zip(own, shape[extra:], strict=True)):
        walks.append(Walk(axis, want, broadcast_step(have, want)))
    return view(x, walks)


def broadcast_step(have: Size, want: Size) -> Size:
    """1 if an axis of size `have` is walked along, or 0 if its one entry is repeated."""
    return 1 if have == want else minimum(maximum(have - 1, 0), 1)


def full(shape: Sequence[Size], value: Any, dtype: DType) -> Tensor:
    return stretch(convert_to_tensor(value, dtype), shape)


def positions(shape: Sequence[Size], axis: int, dtype: DType) -> Tensor:
    """A tensor of this shape whose elements are their own index along `axis`."""
    walks = [Walk(0 if index == axis else None, size) for index, size in enumerate(shape)]
    return view(Iota(size=shape[axis], dtype=dtype), walks)
