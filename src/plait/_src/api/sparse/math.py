"""The functions of `tf.sparse` that compute new values from the entries."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation, reductions
from plait._src.api.counting import setdiff1d
from plait._src.api.indexing import boolean_mask, gather
from plait._src.api.math import cast, equal
from plait._src.api.sparse import add, is_sparse, parts, reduce_sum, reorder, to_dense, with_entries
from plait._src.api.sparse.layout import checked
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.segments import SegmentMax, SegmentSum
from plait._src.ops.transcendental import Exp


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """`op` of the values of the sparse arguments, which must all have the same indices."""
    found = [leaf for leaf in nest.flatten([args, kwargs]) if isinstance(leaf, SparseTensor)]
    if not found:
        raise ValueError("map_values needs a SparseTensor among its arguments.")
    first = found[0]

    def values_of(leaf: Any) -> Any:
        return leaf.values if isinstance(leaf, SparseTensor) else leaf

    args, kwargs = nest.map_structure(values_of, (args, kwargs))
    return first.with_values(op(*args, **kwargs))


def _on_union(combine: Any, sp_a: Any, sp_b: Any, name: str | None) -> SparseTensor:
    a, b = SparseTensor.from_value(sp_a), SparseTensor.from_value(sp_b)
    # Adding the other's entries as zeros gives both the same indices.
    left = add(a, b.with_values(creation.zeros_like(b.values)))
    right = add(a.with_values(creation.zeros_like(a.values)), b)
    return left.with_values(combine(left.values, right.values, name=name))


def maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The greater value wherever either has an entry. A missing entry counts as zero."""
    return _on_union(Maximum, sp_a, sp_b, name)


def minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The lesser value wherever either has an entry. A missing entry counts as zero."""
    return _on_union(Minimum, sp_a, sp_b, name)


def _counts(x: SparseTensor, axis: Any, keepdims: bool | None) -> SparseTensor:
    ones = creation.ones_like(x.values, dtypes.int32)
    return reduce_sum(x.with_values(ones), axis, keepdims, output_is_sparse=True)


def _group_ids(counts: SparseTensor) -> Tensor:
    return arrays.repeat(creation.range(arrays.size(counts.values)), counts.values)


def reduce_max(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The greatest entries along `axis`, or along all axes. Missing entries do not count."""
    x = SparseTensor.from_value(sp_input)
    kept = _counts(x, axis, keepdims=True)
    grouped = reorder(SparseTensor(x.indices % kept.dense_shape, x.values, kept.dense_shape))
    greatest = SegmentMax(grouped.values, _group_ids(kept))
    result = (kept if keepdims else _counts(x, axis, keepdims)).with_values(greatest)
    return result if output_is_sparse else to_dense(result, name=name)


def softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The softmax of the entries of each row along the last axis. Missing entries do not count."""
    x = reorder(sp_input)
    values = checked(x.values, arrays.size(x.dense_shape) > 1, "Expected a rank of at least 2.")
    rows = _group_ids(_counts(x, -1, keepdims=True))
    powers = Exp(values - gather(arrays.stop_gradient(SegmentMax(values, rows)), rows))
    return with_entries(x, x.indices, powers / gather(SegmentSum(powers, rows), rows))


def mask(a: Any, mask_indices: Any, name: str | None = None) -> IndexedSlices:
    """An `IndexedSlices` without the rows at `mask_indices`."""
    if not isinstance(a, IndexedSlices):
        raise TypeError(f"Expected an IndexedSlices, not a {type(a).__name__}.")
    indices, positions = setdiff1d(a.indices, mask_indices)
    return IndexedSlices(gather(a.values, positions, name=name), indices, a.dense_shape)


def _rows_of_values(values: Any, weights: Any) -> tuple[Tensor, Tensor, Any, Tensor]:
    """For each value its first index, itself and its weight; and the dense shape."""
    values, weights = (
        x.to_sparse() if isinstance(x, RaggedTensor) else x for x in (values, weights)
    )
    if weights is not None and is_sparse(weights) != is_sparse(values):
        raise ValueError("`weights` must be sparse if `values` is, and else dense.")
    if is_sparse(values):
        indices, numbers, shape = parts(values)
        if weights is not None:
            own, weights, _ = parts(weights)
            weights = checked(
                weights, equal(own, indices), "The weights need the indices of the values."
            )
        return indices[:, 0], numbers, weights, shape
    shape = arrays.shape(values := convert_to_tensor(values), dtypes.int64)
    if weights is not None:
        fits = equal(arrays.shape(weights := convert_to_tensor(weights), dtypes.int64), shape)
        weights = checked(arrays.reshape(weights, [-1]), fits, "The weights need the shape", shape)
    rows = creation.range(arrays.size(values, dtypes.int64)) // reductions.reduce_prod(shape[1:])
    return rows, arrays.reshape(values, [-1]), weights, shape


def bincount(
    values: Any,
    weights: Any = None,
    axis: int | None = 0,
    minlength: int | None = None,
    maxlength: int | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """How often each number occurs, or the sum of its weights. `axis=-1` counts row by row."""
    if weights is not None and binary_output:
        raise ValueError("`weights` and `binary_output` exclude each other.")
    if axis not in (None, 0, -1):
        raise ValueError(f"`axis` must be 0 or -1, not {axis}.")
    rows, numbers, weights, shape = _rows_of_values(values, weights)
    if weights is None:
        weights = creation.ones_like(
            numbers, numbers.dtype if numbers.dtype in dtypes.INDICES else dtypes.int32
        )
    numbers = checked(cast(numbers, dtypes.int64), numbers >= 0, "Cannot count negative numbers.")
    length: Any = maxlength
    if maxlength is None:
        length = Maximum(Maximum(reductions.reduce_max(numbers), 0) + 1, minlength or 0)
    skipped: Any = 1
    if axis == -1:
        skipped = checked(2 - arrays.size(shape), arrays.size(shape) <= 2, "The rank is above 2.")
    is_counted = numbers < length
    places = boolean_mask(arrays.stack([rows, numbers], 1), is_counted)[:, skipped:]
    sizes = arrays.stack([reductions.reduce_sum(shape[:1]), cast(length, dtypes.int64)])[skipped:]
    entries = SparseTensor(places, boolean_mask(weights, is_counted), sizes)
    counts = reduce_sum(
        entries, creation.zeros([0], dtypes.int32), output_is_sparse=True, name=name
    )
    return counts.with_values(creation.ones_like(counts.values)) if binary_output else counts
