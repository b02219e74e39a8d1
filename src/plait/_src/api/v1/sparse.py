"""Version 1's sparse placeholders, and its spellings of the sparse functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, sparse
from plait._src.api.debugging import named
from plait._src.api.math import cast
from plait._src.api.sparse import layout as sparse_layout, math as sparse_math
from plait._src.api.v1.graphs import placeholder, placeholder_with_default
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.sparse import SparseToDense


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor that must be fed, with a `SparseTensorValue` or three arrays."""
    names = [name and f"{name}/{part}" for part in ("indices", "values", "shape")]
    if is_tensor_like(shape):
        known, sizes = TensorShape(None), convert_to_tensor(shape, dtypes.int64)
    else:
        known = TensorShape(None if shape is None else [None if n == -1 else n for n in shape])
        if known.is_fully_defined():
            default = convert_to_tensor(known.as_list(), dtypes.int64)
            sizes = placeholder_with_default(default, [known.rank], names[2])
        else:
            sizes = placeholder(dtypes.int64, [known.rank], names[2])
    indices = placeholder(dtypes.int64, [None, known.rank], names[0])
    result = SparseTensor(indices, placeholder(dtype, [None], names[1]), sizes)
    result.set_shape(known)
    return result


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor of `default_value`, except for `sparse_values` at `sparse_indices`."""
    inputs = sparse_indices, output_shape, sparse_values, default_value
    return SparseToDense(*inputs, validate_indices=validate_indices, name=name)


def sparse_add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> Any:
    """`sparse.add`, which also takes the older name `thresh`."""
    threshold = either(threshold=threshold, thresh=thresh)
    return sparse.add(a, b, 0 if threshold is None else threshold)


def sparse_concat(
    axis: Any,
    sp_inputs: Any,
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: Any = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    """`sparse.concat`, which also takes the older names of its arguments."""
    axis = either(axis=axis, concat_dim=concat_dim)
    expands = expand_nonconcat_dim or bool(expand_nonconcat_dims)
    return sparse_layout.concat(axis, sp_inputs, expands, name)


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


def _of_segments(current: Any) -> Callable[..., Any]:
    def reduce(
        data: Any, indices: Any, segment_ids: Any, name: Any = None, num_segments: Any = None
    ) -> Any:
        return current(data, indices, segment_ids, num_segments, name)

    return named(reduce, f"sparse_{current.__name__}", current.__doc__)


segment_sum = _of_segments(sparse.segment_sum)
segment_mean = _of_segments(sparse.segment_mean)
segment_sqrt_n = _of_segments(sparse.segment_sqrt_n)


def _reduction(current: Any, is_sparse: bool) -> Callable[..., Any]:
    def reduce(
        sp_input: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        reduction_axes: Any = None,
        keep_dims: bool | None = None,
    ) -> Any:
        axis = either(axis=axis, reduction_axes=reduction_axes)
        return current(sp_input, axis, either(keepdims=keepdims, keep_dims=keep_dims), is_sparse)

    title = f"sparse_{current.__name__}" + ("_sparse" if is_sparse else "")
    kind = "sparse" if is_sparse else "dense"
    return named(reduce, title, f"`sparse.{current.__name__}`, which gives a {kind} tensor.")


sparse_reduce_sum = _reduction(sparse.reduce_sum, is_sparse=False)
sparse_reduce_max = _reduction(sparse_math.reduce_max, is_sparse=False)
reduce_sum_sparse = _reduction(sparse.reduce_sum, is_sparse=True)
reduce_max_sparse = _reduction(sparse_math.reduce_max, is_sparse=True)
