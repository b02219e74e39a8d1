"""Ops that read or write the blocks that rows of indices point to."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, NUMBERS, REALS
from plait._src.core.facts import Array, Fact
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.registry import OPS, op
from plait._src.core.signature import T, Tindices, Tparams
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.creation import ZerosLike
from plait._src.ops.gathering import check_indices, checked_indices, combine_rows
from plait._src.ops.operands import agreed_shape, vector_length
from plait._src.ops.primitives import Scatter, Take, full, narrow, regroup, size_tensor
from plait._src.ops.shaping import Squeeze, shape_vector
from plait._src.shapes.requirements import ShapeError, require_at_most
from plait._src.shapes.sizes import Shape, product


def _blocks_shape(table: Shape, indices: Shape, policy: str) -> Shape:
    """The shape of the blocks of `table` that `indices` point to, side by side."""
    if policy not in ("", "DEFAULT", "ERROR"):
        raise errors.unimplemented(f"The bad_indices_policy {policy!r} is not supported.")
    if table == () or indices == ():
        raise ShapeError("needs a tensor and indices that are not scalars")
    if not table or not indices:
        return None
    depth = indices[-1]
    require_at_most(depth, len(table), "got indices of {} axes for a tensor of {}")
    return indices[:-1] + table[depth:] if isinstance(depth, int) else None


def _rows_and_ids(table: Array, indices: Array) -> tuple[Array, Array]:
    """`table` with one block in each row, and the rows that `indices` point to."""
    depth = indices.shape[-1]
    columns = indices.reshape(math.prod(indices.shape[:-1]), depth)
    ids = np.zeros(len(columns), np.int64)
    for axis, size in enumerate(table.shape[:depth]):
        check_indices(columns[:, axis], size)
        ids = ids * size + columns[:, axis]
    return table.reshape(math.prod(table.shape[:depth]), math.prod(table.shape[depth:])), ids


def _expand_rows_and_ids(table: Tensor, indices: Tensor) -> tuple[Tensor, Tensor] | None:
    shape, (*outer, depth) = sizes_of(table), sizes_of(indices)
    if not isinstance(depth, int):
        return None
    count = product(outer)
    columns, ids = regroup(indices, [count, depth]), full([count, 1], 0, dtypes.int64)
    for axis, size in enumerate(shape[:depth]):
        column = checked_indices(narrow(columns, 1, axis, 1), size)
        ids = ids * size_tensor(size) + column if axis else column
    return regroup(table, [product(shape[:depth]), product(shape[depth:])]), regroup(ids, [count])


def gather_nd_shape(params: Fact, indices: Fact, *, bad_indices_policy: str) -> Shape:
    return _blocks_shape(params.shape, indices.shape, bad_indices_policy)


@op(Tparams=ANY, Tindices=INDICES, shape=gather_nd_shape, carries_values=True)
def GatherNd(params: Tparams, indices: Tindices, *, bad_indices_policy: str = "") -> Tparams:
    """`params[i, j, ...]` for each row `[i, j, ...]` along the last axis of `indices`."""
    rows, ids = _rows_and_ids(params, indices)
    return rows[ids].reshape(indices.shape[:-1] + params.shape[indices.shape[-1] :])


@GatherNd.gradient
def gather_nd_gradient(dy: Tensor, params: Tensor, indices: Tensor) -> Any:
    if indices.ndim == 2 and sizes_of(indices)[1] == 1:
        return IndexedSlices(dy, Squeeze(indices, squeeze_dims=[1]), shape_vector(params))
    return ScatterNd(indices, dy, shape_vector(params, indices.dtype))


@GatherNd.expansion
def expand_gather_nd(params: Tensor, indices: Tensor, *, result: Fact) -> Any:
    flat = _expand_rows_and_ids(params, indices)
    if flat is None or result.shape is None:
        return NotImplemented
    rows, ids = flat
    return regroup(Take(regroup(rows, [1, *sizes_of(rows)]), ids), result.shape)


def updated_shape(tensor: Fact, indices: Fact, updates: Fact, *, bad_indices_policy: str) -> Shape:
    blocks = _blocks_shape(tensor.shape, indices.shape, bad_indices_policy)
    agreed_shape([blocks, updates.shape], "the indexed blocks and the updates")
    return tensor.shape


def _scatter(result: Array, indices: Array, updates: Array, combine: np.ufunc | None) -> Array:
    """Write into `result`, which is contiguous and the kernel's own."""
    rows, ids = _rows_and_ids(result, indices)
    if combine is None:
        rows[ids] = updates.reshape(len(ids), rows.shape[1])
    else:
        combine_rows(combine, rows, ids, updates)
    return result


def _scattering(kind: str) -> Callable[..., Any]:
    def expand(tensor: Tensor, indices: Tensor, updates: Tensor) -> Any:
        flat = _expand_rows_and_ids(tensor, indices)
        if flat is None:
            return NotImplemented
        rows, ids = flat
        blocks = regroup(updates, [*sizes_of(ids), sizes_of(rows)[1]])
        return regroup(Scatter(rows, ids, blocks, kind=kind), sizes_of(tensor))

    return expand


def scatter_nd_shape(
    indices: Fact, updates: Fact, shape: Fact, *, bad_indices_policy: str
) -> Shape:
    vector_length(shape, "`shape`")
    zeros = Fact(updates.dtype, shape.as_shape())
    return updated_shape(zeros, indices, updates, bad_indices_policy=bad_indices_policy)


@op(T=NUMBERS | {dtypes.bool}, Tindices=INDICES, shape=scatter_nd_shape)
def ScatterNd(indices: Tindices, updates: T, shape: Tindices, *, bad_indices_policy: str = "") -> T:
    """Zeros of `shape`, with `updates` added to the blocks that `indices` point to."""
    return _scatter(np.zeros(shape.tolist(), updates.dtype), indices, updates, np.add)


@ScatterNd.gradient
def scatter_nd_gradient(dy: Tensor, indices: Tensor, *_: Tensor) -> tuple[None, Tensor]:
    return None, GatherNd(dy, indices)


@ScatterNd.expansion
def expand_scatter_nd(indices: Tensor, updates: Tensor, shape: Tensor) -> Any:
    sizes = fact_of(shape).sizes()
    if sizes is None:
        return NotImplemented
    add = _scattering("max" if updates.dtype.is_bool else "sum")
    return add(full(sizes, 0, updates.dtype), indices, updates)


@op(T=ANY, Tindices=INDICES, shape=updated_shape, carries_values=True)
def TensorScatterUpdate(
    tensor: T, indices: Tindices, updates: T, *, bad_indices_policy: str = ""
) -> T:
    """`tensor`, with `updates` in place of the indexed blocks. Of repeats, the last stays."""
    return _scatter(tensor.copy(), indices, updates, None)


@op(T=NUMBERS, Tindices=INDICES, shape=updated_shape)
def TensorScatterAdd(
    tensor: T, indices: Tindices, updates: T, *, bad_indices_policy: str = ""
) -> T:
    """`tensor`, with `updates` added to the indexed blocks."""
    return _scatter(tensor.copy(), indices, updates, np.add)


@op(T=NUMBERS, Tindices=INDICES, shape=updated_shape)
def TensorScatterSub(
    tensor: T, indices: Tindices, updates: T, *, bad_indices_policy: str = ""
) -> T:
    """`tensor`, with `updates` taken from the indexed blocks."""
    return _scatter(tensor.copy(), indices, updates, np.subtract)


@op(T=REALS, Tindices=INDICES, shape=updated_shape)
def TensorScatterMin(
    tensor: T, indices: Tindices, updates: T, *, bad_indices_policy: str = ""
) -> T:
    """`tensor`, with the indexed blocks lowered to `updates` where those are less."""
    return _scatter(tensor.copy(), indices, updates, np.minimum)


@op(T=REALS, Tindices=INDICES, shape=updated_shape)
def TensorScatterMax(
    tensor: T, indices: Tindices, updates: T, *, bad_indices_policy: str = ""
) -> T:
    """`tensor`, with the indexed blocks raised to `updates` where those are greater."""
    return _scatter(tensor.copy(), indices, updates, np.maximum)


@TensorScatterUpdate.gradient
def update_gradient(dy: Tensor, _: Tensor, indices: Tensor, updates: Tensor) -> tuple[Any, ...]:
    return TensorScatterUpdate(dy, indices, ZerosLike(updates)), None, GatherNd(dy, indices)


@TensorScatterAdd.gradient
def add_gradient(dy: Tensor, _: Tensor, indices: Tensor, updates: Tensor) -> tuple[Any, ...]:
    return dy, None, GatherNd(dy, indices)


@TensorScatterSub.gradient
def sub_gradient(dy: Tensor, _: Tensor, indices: Tensor, updates: Tensor) -> tuple[Any, ...]:
    return dy, None, -GatherNd(dy, indices)


@TensorScatterMin.gradient
@TensorScatterMax.gradient
def extreme_gradient(
    dy: Tensor, tensor: Tensor, indices: Tensor, updates: Tensor, *, result: Tensor
) -> tuple[Any, ...]:
    # Values that tie for the extreme share its gradient.
    kept = OPS["Cast"](OPS["Equal"](tensor, result), DstT=dy.dtype)
    won = OPS["Cast"](OPS["Equal"](updates, GatherNd(result, indices)), DstT=dy.dtype)
    share = dy / TensorScatterAdd(kept, indices, won)
    return share * kept, None, GatherNd(share, indices) * won


@TensorScatterSub.expansion
def expand_sub(tensor: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return TensorScatterAdd(tensor, indices, ZerosLike(updates) - updates)


TensorScatterUpdate.expansion(_scattering("replace"))
TensorScatterAdd.expansion(_scattering("sum"))
TensorScatterMin.expansion(_scattering("min"))
TensorScatterMax.expansion(_scattering("max"))
