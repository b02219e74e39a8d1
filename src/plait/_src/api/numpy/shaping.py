"""Reading and changing shapes, and moving elements about."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from plait._src.api import arrays, creation, indexing, math, ordering
from plait._src.api.numpy.axes import (
    all_sizes,
    as_shape,
    known_integers,
    known_rank,
    positive_axes,
    size_along,
    with_rank_at_least,
)
from plait._src.api.numpy.promotion import asarray
from plait._src.core.conversion import is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.frontend.counts import as_counts
from plait._src.ops.shaping import rank_operand


def ndim(a: Any) -> int | None:
    """The number of axes, or `None` if it is unknown."""
    return asarray(a).ndim


def shape(a: Any) -> Tensor:
    """The sizes, as a vector."""
    return arrays.shape(asarray(a))


def size(x: Any, axis: Any = None) -> Any:
    """The number of elements, or the size of one axis. It is a tensor only if it is open."""
    if axis is not None:
        return size_along(asarray(x), axis)
    if isinstance(x, numbers.Number):
        return 1
    x = asarray(x)
    count = x.shape.num_elements()
    return arrays.size(x) if count is None else np.int64(count)


def isscalar(num: Any) -> bool:
    """Whether `num` has no axes."""
    return ndim(num) == 0


def reshape(a: Any, newshape: Any, order: str = "C") -> Tensor:
    """The elements in another shape. With order "F", the first axis varies fastest."""
    if order not in ("C", "F"):
        raise ValueError(f'`order` must be "C" or "F", not {order!r}.')
    a, sizes = asarray(a), as_shape(newshape)
    if order == "C":
        return arrays.reshape(a, sizes)
    return arrays.transpose(arrays.reshape(arrays.transpose(a), sizes[::-1]))


def ravel(a: Any) -> Tensor:
    """The elements, as a vector."""
    return arrays.reshape(asarray(a), [-1])


def flatten(a: Any, order: str = "C") -> Tensor:
    """The elements, as a vector. With order "F", the first axis varies fastest."""
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f'`order` must be "C", "F", "A" or "K", not {order!r}.')
    return ravel(transpose(a) if order == "F" else a)


def expand_dims(a: Any, axis: Any) -> Tensor:
    """`a`, with new axes of size 1."""
    a = asarray(a)
    if not isinstance(axis, (list, tuple)) or len(axis) == 1:
        return arrays.expand_dims(a, axis)
    for each in sorted(positive_axes(axis, known_rank(a) + len(axis))):
        a = arrays.expand_dims(a, each)
    return a


def squeeze(a: Any, axis: Any = None) -> Tensor:
    """`a` without the given axes, which have size 1, or else without every such axis."""
    return arrays.squeeze(asarray(a), axis)


def transpose(a: Any, axes: Any = None) -> Tensor:
    """`a`, with its axes in the given order, or else reversed."""
    return arrays.transpose(asarray(a), None if axes is None else as_shape(axes))


def swapaxes(a: Any, axis1: Any, axis2: Any) -> Tensor:
    """`a`, with two axes exchanged."""
    a = asarray(a)
    if a.ndim is not None and not (is_tensor_like(axis1) or is_tensor_like(axis2)):
        first, second = positive_axes((axis1, axis2), a.ndim)
        swapped = {first: second, second: first}
        return arrays.transpose(a, [swapped.get(axis, axis) for axis in range(a.ndim)])
    every = creation.range(rank_operand(a))
    one, other = every[axis1], every[axis2]
    order = indexing.where(math.equal(every, one), other, every)
    return arrays.transpose(a, indexing.where(math.equal(every, other), one, order))


def moveaxis(a: Any, source: Any, destination: Any) -> Tensor:
    """`a`, with some axes in new places, and the others in their old order."""
    a = asarray(a)
    rank = known_rank(a)
    sources, places = positive_axes(source, rank), positive_axes(destination, rank)
    if not len(sources) == len(places) == len(set(sources)) == len(set(places)):
        raise ValueError(f"Cannot move axes {source} to {destination}: they must pair up.")
    moved = dict(zip(places, sources, strict=True))
    others = (axis for axis in range(rank) if axis not in sources)
    return arrays.transpose(a, [moved[i] if i in moved else next(others) for i in range(rank)])


def _one_or_all(results: list[Tensor]) -> Any:
    return results[0] if len(results) == 1 else results


def atleast_1d(*arys: Any) -> Any:
    """Each argument with at least one axis."""
    return _one_or_all([with_rank_at_least(asarray(a), 1) for a in arys])


def atleast_2d(*arys: Any) -> Any:
    """Each argument with at least two axes. A vector becomes a row."""
    return _one_or_all([with_rank_at_least(asarray(a), 2) for a in arys])


def atleast_3d(*arys: Any) -> Any:
    """Each argument with at least three axes. The last new one comes after those it has."""
    matrices = map(atleast_2d, arys)
    return _one_or_all([x[..., None] if known_rank(x) == 2 else x for x in matrices])


def broadcast_to(array: Any, shape: Any) -> Tensor:
    """`array`, repeated until it has `shape`."""
    return arrays.broadcast_to(asarray(array), as_shape(shape))


def broadcast_arrays(*args: Any, subok: bool = False) -> list[Tensor]:
    """The arguments, each broadcast to the shape that they have together."""
    if subok:
        raise ValueError("`subok=True` is not supported.")
    tensors = [asarray(a) for a in args]
    if len(tensors) < 2:
        return tensors
    sizes = arrays.shape(tensors[0])
    for x in tensors[1:]:
        sizes = arrays.broadcast_dynamic_shape(sizes, arrays.shape(x))
    return [arrays.broadcast_to(x, sizes) for x in tensors]


def flip(m: Any, axis: Any = None) -> Tensor:
    """`m`, backwards along some axes, or else along all."""
    m = asarray(m)
    return arrays.reverse(m, creation.range(rank_operand(m)) if axis is None else as_shape(axis))


def fliplr(m: Any) -> Tensor:
    """`m`, backwards along its second axis."""
    return flip(m, 1)


def flipud(m: Any) -> Tensor:
    """`m`, backwards along its first axis."""
    return flip(m, 0)


def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Tensor:
    """`m`, after `k` quarter turns from the first of `axes` toward the second."""
    m = asarray(m)
    first, second = positive_axes(axes, known_rank(m, 2))
    if first == second:
        raise ValueError(f"A turn needs two different axes, not {axes}.")
    (turns,) = known_integers(k, "`k`")
    turned = flip(m, [[], [second], [first, second], [first]][turns % 4])
    return swapaxes(turned, first, second) if turns % 2 else turned


def roll(a: Any, shift: Any, axis: Any = None) -> Tensor:
    """`a`, moved so many places along some axes, or else in the order of its elements."""
    a = asarray(a)
    if axis is None:
        return arrays.reshape(roll(ravel(a), shift, 0), arrays.shape(a))
    shifts, axes = broadcast_arrays(as_shape(shift), as_shape(axis))
    return ordering.roll(a, shifts, axes)


def repeat(a: Any, repeats: Any, axis: Any = None) -> Tensor:
    """Each entry along `axis`, or each element, so many times in a row."""
    return arrays.repeat(asarray(a), asarray(repeats), axis)


def tile(a: Any, reps: Any) -> Tensor:
    """`a`, repeated as a whole so many times along each of its last axes."""
    counts = as_shape(reps)
    a = with_rank_at_least(asarray(a), size_along(counts, 0))
    missing = rank_operand(a) - size_along(counts, 0)
    return arrays.tile(a, arrays.pad(counts, [[missing, 0]], constant_values=1))


def pad(array: Any, pad_width: Any, mode: str, *, constant_values: Any = 0) -> Tensor:
    """`array`, with entries before and after it: "constant", "reflect" or "symmetric" ones."""
    if mode not in ("constant", "reflect", "symmetric"):
        raise ValueError(f'`mode` must be "constant", "reflect" or "symmetric", not {mode!r}.')
    x = asarray(array)
    widths = broadcast_to(as_counts(asarray(pad_width), "`pad_width`"), [rank_operand(x), 2])
    return arrays.pad(x, widths, mode, asarray(constant_values, x.dtype))


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The elements whose positions along two axes differ by `offset`, as a new last axis."""
    a = moveaxis(a, (axis1, axis2), (-2, -1))
    (offset,) = known_integers(offset, "`offset`")
    a = a[..., max(-offset, 0) :, max(offset, 0) :]
    *batch, rows, columns = all_sizes(a)
    places = creation.range(math.minimum(rows, columns)) * (columns + 1)
    return indexing.gather(reshape(a, [*batch, rows * columns]), places, axis=len(batch))
