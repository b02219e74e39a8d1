"""`tf.sparse`: making sparse tensors, and computing with them."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import arrays, creation
from plait._src.api.indexing import boolean_mask, gather, gather_nd, where
from plait._src.api.math import cast, not_equal
from plait._src.api.ordering import unique
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.sparse_tensor import SparseTensor, SparseTensorValue
from plait._src.ops import sparse, sparse_rows


def is_sparse(value: Any) -> bool:
    return isinstance(value, (SparseTensor, SparseTensorValue))


def parts(value: Any) -> list[Tensor]:
    return SparseTensor.from_value(value)._components()


def with_entries(sp_input: Any, indices: Tensor, values: Tensor) -> SparseTensor:
    """Other entries, under the same shape."""
    sp_input = SparseTensor.from_value(sp_input)
    result = SparseTensor(indices, values, sp_input.dense_shape)
    result.set_shape(sp_input.shape)
    return result


def to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    """The dense tensor, with `default_value` or zero wherever there is no entry."""
    indices, values, shape = parts(sp_input)
    default = creation.zeros([], values.dtype) if default_value is None else default_value
    dense = sparse.SparseToDense(
        indices, shape, values, default, validate_indices=validate_indices, name=name
    )
    dense.set_shape(SparseTensor.from_value(sp_input).shape)
    return dense


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements of `tensor` that are not zero."""
    tensor = convert_to_tensor(tensor)
    indices = where(not_equal(tensor, creation.zeros_like(tensor)))
    shape = arrays.shape(tensor, dtypes.int64)
    return SparseTensor(indices, gather_nd(tensor, indices, name=name), shape)


def reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The same entries in row-major order, which most sparse ops expect."""
    indices, values, shape = parts(sp_input)
    return with_entries(sp_input, *sparse.SparseReorder(indices, values, shape, name=name))


def retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """The entries for which `to_retain` holds."""
    indices, values, _ = parts(sp_input)
    return with_entries(sp_input, boolean_mask(indices, to_retain), boolean_mask(values, to_retain))


def reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    """The same values under another shape, one size of which may be -1."""
    sp_input = SparseTensor.from_value(sp_input)
    known = sp_input.shape
    old = np.array(known.as_list(), np.int64) if known.is_fully_defined() else sp_input.dense_shape
    indices, new = sparse.SparseReshape(sp_input.indices, old, cast(shape, dtypes.int64), name=name)
    return SparseTensor(indices, sp_input.values, new)


def transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    """The tensor with its axes in the order `perm`, or else reversed."""
    indices, values, shape = parts(sp_input)
    perm = creation.range(arrays.size(shape))[::-1] if perm is None else perm
    known = SparseTensor.from_value(sp_input).shape
    sizes = np.array(known.as_list(), np.int64) if known.is_fully_defined() else shape
    return reorder(SparseTensor(gather(indices, perm, axis=1), values, gather(sizes, perm)), name)


def add(a: Any, b: Any, threshold: Any = 0) -> Any:
    """The sum, which is sparse if both are. Entries that add up to under `threshold` vanish."""
    a, b = (a, b) if is_sparse(a) else (b, a)
    if not is_sparse(b):
        return sparse.SparseTensorDenseAdd(*parts(a), b)
    a, b = SparseTensor.from_value(a), SparseTensor.from_value(b)
    threshold = convert_to_tensor(threshold, a.dtype.real_dtype)
    total = SparseTensor(*sparse.SparseAdd(*parts(a), *parts(b), threshold))
    total.set_shape(a.shape)
    return total


def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The dense product of two matrices, one of which is sparse."""
    if is_sparse(b) and not is_sparse(sp_a):
        product = sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a)
        return arrays.transpose(product, conjugate=True, name=name or "transpose")
    product = sparse.SparseTensorDenseMatMul(
        *parts(sp_a), b, adjoint_a=adjoint_a, adjoint_b=adjoint_b, name=name
    )
    rows = SparseTensor.from_value(sp_a).shape.with_rank(2)[int(adjoint_a)]
    product.set_shape([rows, None])
    return product


def reduce_sum(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The sums along `axis`, or along all axes."""
    indices, values, shape = parts(sp_input)
    axis = creation.range(arrays.size(shape)) if axis is None else axis
    reduce = sparse.SparseReduceSumSparse if output_is_sparse else sparse.SparseReduceSum
    sums = reduce(indices, values, shape, axis, keep_dims=bool(keepdims), name=name)
    return SparseTensor(*sums) if output_is_sparse else sums


def fill_empty_rows(
    sp_input: Any, default_value: Any, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """The tensor with `default_value` at the start of each empty row, and which rows those are."""
    given = parts(sp_input)
    indices, values, was_empty, _ = sparse_rows.SparseFillEmptyRows(
        *given, default_value, name=name
    )
    return with_entries(sp_input, indices, values), was_empty


def _segments(
    reductions: tuple[Any, Any],
    data: Any,
    indices: Any,
    ids: Any,
    count: Any,
    name: Any,
    by_rows: bool,
) -> Tensor:
    if by_rows:
        # Gathering first is what makes the gradient of `data` an `IndexedSlices`.
        rows, indices = unique(indices)
        data = gather(data, rows)
    if count is None:
        return reductions[0](data, indices, ids, name=name)
    return reductions[1](data, indices, ids, count, name=name)


def segment_sum(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """The sums of the rows at `indices` that share an id. The ids must be in order."""
    reductions = sparse_rows.SparseSegmentSum, sparse_rows.SparseSegmentSumWithNumSegments
    return _segments(reductions, data, indices, segment_ids, num_segments, name, sparse_gradient)


def segment_mean(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """The means of the rows at `indices` that share an id. The ids must be in order."""
    reductions = sparse_rows.SparseSegmentMean, sparse_rows.SparseSegmentMeanWithNumSegments
    return _segments(reductions, data, indices, segment_ids, num_segments, name, sparse_gradient)


def segment_sqrt_n(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """`segment_sum`, with each sum divided by the square root of its number of rows."""
    reductions = sparse_rows.SparseSegmentSqrtN, sparse_rows.SparseSegmentSqrtNWithNumSegments
    return _segments(reductions, data, indices, segment_ids, num_segments, name, sparse_gradient)
