"""Joining arrays, and cutting them apart."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from plait._src.api import arrays
from plait._src.api.arrays import stack as stack_tensors
from plait._src.api.numpy.axes import known_integers, known_rank, positive_axis, size_along
from plait._src.api.numpy.promotion import asarray, promoted
from plait._src.api.numpy.shaping import atleast_1d, atleast_2d, atleast_3d, moveaxis, ravel
from plait._src.core.conversion import is_tensor_like
from plait._src.core.tensor import Tensor


def _parts(values: Any) -> list[Tensor]:
    parts = list(values)
    if not parts:
        raise ValueError("There must be at least one array to join.")
    return promoted(*parts)


def concatenate(arys: Any, axis: Any = 0) -> Tensor:
    """The arrays, end to end along an axis that they have. With `None`, they are flattened."""
    parts = _parts(arys if isinstance(arys, (list, tuple)) else [arys])
    return arrays.concat([*map(ravel, parts)], 0) if axis is None else arrays.concat(parts, axis)


def append(arr: Any, values: Any, axis: Any = None) -> Tensor:
    """`values` after `arr` along an axis. With none, both are flattened."""
    return concatenate([ravel(arr), ravel(values)] if axis is None else [arr, values], axis)


def stack(arrays: Any, axis: int = 0) -> Tensor:
    """The arrays, which have one shape, side by side along a new axis."""
    if is_tensor_like(arrays):
        return moveaxis(arrays, 0, axis)
    return stack_tensors(promoted(*arrays), axis)


def hstack(tup: Any) -> Tensor:
    """The arrays, joined along their second axis, or along the only one of vectors."""
    parts = _parts(map(atleast_1d, tup))
    return arrays.concat(parts, 0 if known_rank(parts[0]) == 1 else 1)


def vstack(tup: Any) -> Tensor:
    """The arrays, joined along their first axis. A vector counts as a row."""
    return arrays.concat(_parts(map(atleast_2d, tup)), 0)


def dstack(tup: Any) -> Tensor:
    """The arrays, joined along their third axis."""
    return arrays.concat(_parts(map(atleast_3d, tup)), 2)


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """`ary`, cut along an axis into so many equal parts, or before each of some positions."""
    x, cuts = asarray(ary), known_integers(indices_or_sections, "`indices_or_sections`")
    if asarray(indices_or_sections).ndim == 0:
        return arrays.split(x, cuts[0], axis)
    if any(0 <= after < before for before, after in pairwise(cuts)):
        raise ValueError(f"The positions to cut at must not decrease, but they are {cuts}.")
    front = (slice(None),) * positive_axis(axis, x)
    return [x[(*front, slice(start, stop))] for start, stop in pairwise([None, *cuts, None])]


def _split_evenly(ary: Any, sections: Any, axis: int) -> list[Tensor]:
    x = asarray(ary)
    size = size_along(x, axis)
    if isinstance(sections, int) and isinstance(size, int) and sections and size % sections:
        raise ValueError(f"An axis of size {size} has no {sections} equal parts.")
    return split(x, sections, axis)


def vsplit(ary: Any, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the first axis."""
    return _split_evenly(ary, indices_or_sections, 0)


def hsplit(ary: Any, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the second axis, or along the only one of a vector."""
    x = asarray(ary)
    return _split_evenly(x, indices_or_sections, 0 if x.ndim == 1 else 1)


def dsplit(ary: Any, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the third axis."""
    return _split_evenly(ary, indices_or_sections, 2)
