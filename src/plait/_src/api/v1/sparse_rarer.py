"""Version 1's signatures for sparse segments, splits, merges and sparse reductions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, sparse
from plait._src.api.math import cast
from plait._src.api.sparse import layout as sparse_layout, math as sparse_math
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.frontend.sparse_tensor import SparseTensor


def _like(function: Any, current: Any, name: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = current.__doc__
    return function


def _of_segments(current: Any) -> Callable[..., Any]:
    def reduce(
        data: Any, indices: Any, segment_ids: Any, name: Any = None, num_segments: Any = None
    ) -> Any:
        return current(data, indices, segment_ids, num_segments, name)

    return _like(reduce, current, f"sparse_{current.__name__}")


def _to_sparse(current: Any) -> Callable[..., Any]:
    def reduce(
        sp_input: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        reduction_axes: Any = None,
        keep_dims: bool | None = None,
    ) -> Any:
        axis = either(axis=axis, reduction_axes=reduction_axes)
        return current(sp_input, axis, either(keepdims=keepdims, keep_dims=keep_dims), True)

    return _like(reduce, current, f"sparse_{current.__name__}_sparse")


segment_sum = _of_segments(sparse.segment_sum)
segment_mean = _of_segments(sparse.segment_mean)
segment_sqrt_n = _of_segments(sparse.segment_sqrt_n)
reduce_sum_sparse = _to_sparse(sparse.reduce_sum)
reduce_max_sparse = _to_sparse(sparse_math.reduce_max)


def split(
    keyword_required: Any = None,
    sp_input: Any = None,
    num_split: Any = None,
    axis: Any = None,
    name: str | None = None,
    split_dim: Any = None,
) -> Any:
    """`num_split` sparse tensors that make up `sp_input` along `axis`."""
    if keyword_required is not None:
        raise ValueError("sparse_split takes only keyword arguments.")
    return sparse_layout.split(sp_input, num_split, either(axis=axis, split_dim=split_dim), name)


def merge(
    sp_ids: Any, sp_values: Any, vocab_size: Any, name: Any = None, already_sorted: bool = False
) -> SparseTensor:
    """`sp_values`, placed along the last axis or axes by the values of `sp_ids`."""
    is_list = isinstance(sp_ids, (list, tuple))
    ids, sizes = (sp_ids, vocab_size) if is_list else ([sp_ids], [vocab_size])
    columns = [cast(each.values, dtypes.int64)[:, None] for each in ids]
    indices = arrays.concat([ids[0].indices[:, :-1], *columns], 1)
    shape = arrays.concat([ids[0].dense_shape[:-1], cast(sizes, dtypes.int64)], 0)
    result = SparseTensor(indices, sp_values.values, shape)
    return result if already_sorted else sparse.reorder(result)
