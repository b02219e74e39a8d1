"""Picking elements by position or by condition, and putting them in order."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, indexing, math, ordering
from plait._src.api.numpy.axes import (
    all_sizes,
    flattened_unless,
    known_rank,
    positive_axis,
    refuse_out,
    size_along,
)
from plait._src.api.numpy.promotion import asarray, paired, promoted
from plait._src.api.numpy.shaping import atleast_1d, broadcast_arrays
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """`x` where `condition` holds and `y` elsewhere. Alone, it gives `nonzero`."""
    if x is None and y is None:
        return nonzero(condition)
    if x is None or y is None:
        raise ValueError("Pass both `x` and `y`, or neither.")
    return indexing.where(asarray(condition, bool), *paired(x, y))


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    """At each place, the choice of the first condition that holds, or else `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            "There must be one choice for each condition, and at least one. "
            f"There are {len(choicelist)} and {len(condlist)}."
        )
    result, *choices = promoted(default, *choicelist)
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        result = where(condition, choice, result)
    return result


def nonzero(a: Any) -> list[Tensor]:
    """For each axis, the positions of the elements that are not zero."""
    x = atleast_1d(asarray(a, bool))
    return arrays.unstack(indexing.where(x), known_rank(x), 1)


def compress(condition: Any, a: Any, axis: Any = None) -> Tensor:
    """The entries of an axis for which `condition` holds. It may be the shorter."""
    mask = asarray(condition, bool)
    if mask.ndim not in (None, 1):
        raise ValueError(f"`condition` must be a vector, not of shape {mask.shape}.")
    x, axis = flattened_unless(axis, atleast_1d(a))
    axis = positive_axis(axis, x)
    head = x[(slice(None),) * axis + (slice(size_along(mask, 0)),)]
    return indexing.boolean_mask(head, mask, axis)


def as_positions(indices: Any) -> Tensor:
    """Integers in a width that gathers take."""
    x = asarray(indices)
    return math.cast(x, dtypes.int64) if x.dtype in dtypes.INTEGERS - dtypes.INDICES else x


def from_either_end(positions: Tensor, size: Any) -> Tensor:
    """Negative positions count from the end. Those out of range stay so."""
    return indexing.where(positions < 0, positions + asarray(size, positions.dtype), positions)


def take(a: Any, indices: Any, axis: Any = None, out: None = None, mode: str = "clip") -> Tensor:
    """Entries of an axis. Positions out of range "clip", "wrap" or "raise" an error."""
    refuse_out(out)
    if mode not in ("clip", "wrap", "raise"):
        raise ValueError(f'`mode` must be "clip", "wrap" or "raise", not {mode!r}.')
    x, axis = flattened_unless(axis, asarray(a))
    positions = as_positions(indices)
    size = asarray(size_along(x, axis), positions.dtype)
    if mode == "clip":
        positions = math.maximum(math.minimum(positions, size - 1), 0)
    else:
        positions = positions % size if mode == "wrap" else from_either_end(positions, size)
    return indexing.gather(x, positions, axis=axis)


def take_along_axis(arr: Any, indices: Any, axis: Any) -> Tensor:
    """From each line along `axis`, the elements at that line's own `indices`."""
    x, axis = flattened_unless(axis, asarray(arr))
    axis, positions = positive_axis(axis, x), as_positions(indices)
    if known_rank(positions) != x.ndim:
        raise ValueError(f"`indices` of shape {positions.shape} need the rank of {x.shape}.")
    places = [
        from_either_end(positions, size)
        if each == axis
        else creation.along_axis(creation.range(size, dtype=positions.dtype), x.ndim - 1 - each)
        for each, size in enumerate(all_sizes(x))
    ]
    return indexing.gather_nd(x, arrays.stack(broadcast_arrays(*places), -1))


def _to_sort(a: Any, axis: Any, kind: Any, order: Any) -> tuple[Tensor, Any]:
    if kind not in ("quicksort", "stable"):
        raise ValueError(f'`kind` must be "quicksort" or "stable", not {kind!r}.')
    if order is not None:
        raise ValueError("`order` is not supported: tensors have no fields.")
    x = asarray(a)
    return flattened_unless(None if x.ndim == 0 else axis, x)


def sort(a: Any, axis: Any = -1, kind: str = "quicksort", order: None = None) -> Tensor:
    """`a`, in ascending order along an axis."""
    return ordering.sort(*_to_sort(a, axis, kind, order))


def argsort(a: Any, axis: Any = -1, kind: str = "quicksort", order: None = None) -> Tensor:
    """The positions that put `a` in ascending order. Ties always keep their order."""
    return math.cast(ordering.argsort(*_to_sort(a, axis, kind, order)), dtypes.int64)
