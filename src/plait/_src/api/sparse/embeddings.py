"""One embedding for each row of a sparse tensor of ids."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, indexing, nn
from plait._src.api.math import cast, divide_no_nan
from plait._src.api.reductions import reduce_prod, reduce_sum
from plait._src.core import dtypes
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.comparison import Equal
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.logic import SelectV2
from plait._src.ops.scans import Cumprod
from plait._src.ops.segments import SegmentSum
from plait._src.ops.transcendental import Sqrt


def _check(ids: Any, weights: Any, combiner: str) -> None:
    if combiner not in ("sum", "mean", "sqrtn"):
        raise ValueError(f"`combiner` must be sum, mean or sqrtn, not {combiner!r}.")
    if not isinstance(ids, SparseTensor) or not isinstance(weights, (SparseTensor, type(None))):
        raise TypeError("The ids and the weights must be sparse tensors.")
    if weights is not None:
        ids.values.shape.assert_is_compatible_with(weights.values.shape)
        ids.indices.shape.assert_is_compatible_with(weights.indices.shape)


def _per_row(vector: Tensor, rows: Tensor) -> Tensor:
    """`vector`, shaped to broadcast along the first axis of `rows`."""
    return creation.along_axis(vector, arrays.rank(rows) - 1)


def _combined(rows: Tensor, weights: Tensor | None, combiner: str, add_up: Any) -> Tensor:
    dtype = rows.dtype
    rows = cast(rows, dtypes.float32) if dtype.is_floating and dtype.size == 2 else rows
    if weights is None:
        weights = creation.ones(arrays.shape(rows)[:1], rows.dtype)
    else:
        weights = cast(weights, rows.dtype)
        rows = rows * _per_row(weights, rows)
    total = add_up(rows)
    if combiner != "sum":
        scale = add_up(weights) if combiner == "mean" else Sqrt(add_up(weights * weights))
        total = divide_no_nan(total, _per_row(scale, total))
    return cast(total, dtype)


def _rows(params: Any, ids: Tensor, max_norm: Any) -> Tensor:
    """A lookup whose gradient has each row once, which its norm, and so clipping, depend on."""
    distinct, places = OPS["Unique"](ids)
    return indexing.gather(nn.embedding_lookup(params, distinct, max_norm), places)


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    combiner: str | None = None,
    max_norm: Any = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """The weighted "sum", "mean" or "sqrtn" of each row's embeddings, up to the last with ids."""
    combiner = "mean" if combiner is None else combiner
    _check(sp_ids, sp_weights, combiner)
    rows, owners = _rows(params, sp_ids.values, max_norm), sp_ids.indices[:, 0]
    weights = None if sp_weights is None else sp_weights.values
    return arrays.identity(
        _combined(rows, weights, combiner, lambda x: SegmentSum(x, owners)), name
    )


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: Any = None,
    max_norm: Any = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """`embedding_lookup_sparse` along the last axis, with a result for every row.

    Negative ids are left out, and so are weights that are not positive, unless in a "sum". A row
    with nothing left gets the embedding of `default_id`, or zeros.
    """
    combiner = "mean" if combiner is None else combiner
    _check(sparse_ids, sparse_weights, combiner)
    is_kept = sparse_ids.values >= 0
    if sparse_weights is not None and combiner != "sum":
        is_kept &= sparse_weights.values > 0
    kept = indexing.where(is_kept)[:, 0]
    outer = sparse_ids.dense_shape[:-1]
    steps = Cumprod(outer, 0, exclusive=True, reverse=True)
    owners = reduce_sum(indexing.gather(sparse_ids.indices, kept)[:, :-1] * steps, 1)

    def add_up(x: Tensor) -> Tensor:
        return UnsortedSegmentSum(x, owners, reduce_prod(outer))

    ids = indexing.gather(sparse_ids.values, kept)
    if default_id is None:
        rows = _rows(embedding_weights, ids, max_norm)
    else:
        found = _rows(embedding_weights, arrays.concat([ids, [default_id]], 0), max_norm)
        rows, default = found[:-1], found[-1:]
    weights = None if sparse_weights is None else indexing.gather(sparse_weights.values, kept)
    total = _combined(rows, weights, combiner, add_up)
    if default_id is not None:
        is_empty = Equal(add_up(creation.ones_like(owners)), 0)
        total = SelectV2(_per_row(is_empty, total), default, total)
    shape = arrays.concat([outer, arrays.shape(rows, dtypes.int64)[1:]], 0)
    result = arrays.reshape(total, shape, name)
    result.set_shape(sparse_ids.shape[:-1].concatenate(rows.shape[1:]))
    return result
