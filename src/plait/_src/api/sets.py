"""`tf.sets`: the last axis of a dense or a sparse tensor, as a set.

Indices must lie inside the shape, and with `validate_indices` must also be in row-major order.
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from plait._src.api import arrays, creation, indexing, sparse
from plait._src.api.math import cast
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.callbacks import PyFunc
from plait._src.ops.sparse import out_of_order, require_inside

_OPERATIONS: dict[str, Any] = {"a-b": set.difference, "intersection": set.intersection}


def _parts(x: Any) -> list[Tensor]:
    if isinstance(x, SparseTensor):
        return [x.indices, x.values, x.dense_shape]
    shape = arrays.shape(x, dtypes.int64)
    return [indexing.where(creation.ones(shape)), arrays.reshape(x, [-1]), shape]


def _groups(
    indices: Array, values: Array, shape: Array, needs_order: bool
) -> dict[tuple[int, ...], set[Any]]:
    """The members of each set that has any, by the set's place."""
    if len(shape) < 2:
        raise ValueError(f"Sets need a rank of 2 or more, but the shape is {shape.tolist()}.")
    require_inside(indices, shape)
    places = indices.tolist()
    for earlier, later in itertools.pairwise(places if needs_order else ()):
        if later <= earlier:
            raise out_of_order(np.array(later))
    groups: dict[tuple[int, ...], set[Any]] = {}
    for place, value in zip(places, values.tolist(), strict=True):
        groups.setdefault(tuple(place[:-1]), set()).add(value)
    return groups


def _combine(a: Any, b: Any, operation: str, validate_indices: bool) -> SparseTensor:
    a, b = (x if isinstance(x, SparseTensor) else convert_to_tensor(x) for x in (a, b))
    dtype = a.dtype.base_dtype
    if dtype is not b.dtype.base_dtype or not (dtype.is_integer or dtype is dtypes.string):
        raise TypeError(f"Sets need one integer or string dtype, not {a.dtype!r} and {b.dtype!r}.")
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return SparseTensor(*OPS["DenseToDenseSetOperation"](a, b, set_operation=operation))

    def compute(*parts: Array) -> list[Array]:
        if parts[2][:-1].tolist() != parts[5][:-1].tolist():
            raise ValueError(f"Sets of the shapes {parts[2]} and {parts[5]} do not pair up.")
        first, second = (
            _groups(parts[start], parts[start + 1], parts[start + 2], validate_indices)
            for start in (0, 3)
        )
        places, values = [], []
        for key in sorted({*first, *second}):
            pair = first.get(key, set()), second.get(key, set())
            members = sorted(_OPERATIONS.get(operation, set.union)(*pair))
            places += [(*key, column) for column in range(len(members))]
            values += members
        indices = np.array(places, np.int64).reshape(-1, len(parts[2]))
        shape = np.array([*parts[2][:-1], indices[:, -1].max(initial=-1) + 1], np.int64)
        return [indices, np.array(values, parts[1].dtype), shape]

    given, types = _parts(a) + _parts(b), [dtypes.int64, dtype, dtypes.int64]
    indices, values, shape = PyFunc(given, token=compute, Tout=types)
    shape = arrays.reshape(shape, arrays.shape(given[2]))
    indices = arrays.reshape(indices, [-1, arrays.size(shape)])
    return SparseTensor(indices, arrays.reshape(values, [-1]), shape)


def intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """What is in both, in order."""
    return _combine(a, b, "intersection", validate_indices)


def union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """What is in either, in order."""
    return _combine(a, b, "union", validate_indices)


def difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """What is only in `a`, or without `aminusb` only in `b`, in order."""
    a, b = (a, b) if aminusb else (b, a)
    return _combine(a, b, "a-b", validate_indices)


def size(a: Any, validate_indices: bool = True) -> Tensor:
    """The number of different values in each set of a sparse tensor."""
    if not isinstance(a, SparseTensor):
        raise TypeError(f"`a` must be a SparseTensor, not {a!r}.")
    sets = union(a, a, validate_indices)
    ones = SparseTensor(sets.indices, creation.ones_like(sets.indices[:, 0]), a.dense_shape)
    return cast(sparse.reduce_sum(ones, -1), dtypes.int32)
