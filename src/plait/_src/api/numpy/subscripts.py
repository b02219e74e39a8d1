"""NumPy's subscripts, in which arrays of positions and masks stand beside slices."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, indexing
from plait._src.api.numpy.axes import all_sizes, known_rank, size_along
from plait._src.api.numpy.promotion import asarray
from plait._src.api.numpy.selection import as_positions, from_either_end
from plait._src.api.numpy.shaping import broadcast_arrays, moveaxis
from plait._src.core import dtypes, errors
from plait._src.core.tensor import Tensor
from plait._src.ops.subscripts import get_item

_WHOLE = slice(None)


def _is_basic(item: Any) -> bool:
    return item is None or item is ... or isinstance(item, slice)


def _index(item: Any) -> Any:
    """An `int` as it is, and anything else as a tensor of positions or a mask."""
    if type(item) is int:
        return item
    x = as_positions(item)
    if not (x.dtype.is_integer or x.dtype.is_bool):
        raise IndexError(
            "Indices are integers, slices, `...`, `None` and arrays of integers or booleans, "
            f"not {item!r}."
        )
    return x


def _item(item: Any) -> Any:
    if isinstance(item, slice):
        ends = item.start, item.stop, item.step
        return slice(*(None if end is None else _index(end) for end in ends))
    return item if _is_basic(item) else _index(item)


def _is_mask(item: Any) -> bool:
    return isinstance(item, Tensor) and item.dtype.is_bool


def _is_array(item: Any) -> bool:
    return _is_mask(item) or (isinstance(item, Tensor) and bool(item.ndim))


def _width(item: Any) -> int:
    """How many axes of the array an item takes up."""
    return known_rank(item, 1) if _is_mask(item) else int(item is not None and item is not ...)


def _mask_positions(mask: Tensor, sizes: list[Any]) -> list[Tensor]:
    # Masking a grid, unlike `nonzero`, refuses a mask of the wrong shape.
    grid = creation.meshgrid(*map(creation.range, sizes), indexing="ij")
    return [indexing.boolean_mask(places, mask) for places in grid]


def numpy_item(x: Tensor, key: Any) -> Tensor:
    """`x[key]`, as NumPy reads it."""
    # As in NumPy before 1.23, a list that holds more than numbers stands for a tuple.
    if isinstance(key, list) and any(_is_basic(i) or asarray(i).ndim for i in key):
        key = tuple(key)
    items = [_item(item) for item in (key if isinstance(key, tuple) else (key,))]
    if len(items) == 1 and _is_mask(items[0]):
        return indexing.boolean_mask(x, items[0])
    if not any(map(_is_array, items)):
        return get_item(x, tuple(items))
    spare = known_rank(x) - sum(map(_width, items))
    if spare < 0:
        raise errors.invalid_argument(f"There are too many indices for shape {x.shape}.")
    slices: list[Any] = []
    picks: dict[int, Tensor] = {}
    axis = 0
    for item in items:
        if _is_array(item):
            picks[axis] = item
            slices += [_WHOLE] * _width(item)
            axis += _width(item)
        else:
            slices.append(item)
            axis += spare if item is ... else _is_basic(item)
    # Unlike NumPy, TensorFlow takes single positions first, so they have no say in the layout.
    kept = [item for item in items if _is_basic(item) or _is_array(item)]
    places = [place for place, item in enumerate(kept) if _is_array(item)]
    return _gathered(get_item(x, tuple(slices)), picks, places[-1] - places[0] < len(places))


def _gathered(x: Tensor, picks: dict[int, Tensor], are_adjacent: bool) -> Tensor:
    """`x`, with the positions or the mask that `picks` has for some of its axes."""
    positions: dict[int, Tensor] = {}
    for axis, pick in picks.items():
        if _is_mask(pick):
            sizes = all_sizes(x)[axis : axis + _width(pick)]
            positions.update(enumerate(_mask_positions(pick, sizes), axis))
        else:
            positions[axis] = from_either_end(pick, size_along(x, axis))
    first = min(positions)
    if len(positions) == 1:
        return indexing.gather(x, positions[first], axis=first)
    columns = broadcast_arrays(*(asarray(each, dtypes.int64) for each in positions.values()))
    x = moveaxis(x, list(positions), range(len(positions)))
    result = indexing.gather_nd(x, arrays.stack(columns, -1))
    if not are_adjacent or not first:
        return result
    count = known_rank(columns[0])
    return moveaxis(result, range(count), range(first, first + count))
