"""Searching and counting."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from plait._src.api.arrays import reshape, stack
from plait._src.api.debugging import compare, compare_with_zero
from plait._src.api.last_axis import as_rows
from plait._src.api.reductions import reduce_all, reduce_max
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.scopes import control_dependencies
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops import counting
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.casting import cast_to
from plait._src.ops.creation import OnesLike
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.joining import Pack
from plait._src.ops.logic import SelectV2
from plait._src.ops.plumbing import Identity
from plait._src.ops.ragged_rows import RaggedBincount
from plait._src.ops.rounding import Floor
from plait._src.ops.scattering import ScatterNd
from plait._src.ops.shaping import Reshape, Squeeze, shape_vector


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


class ListDiff(NamedTuple):
    out: Tensor
    idx: Tensor


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go along the last axis: before its equals, or "right" of them."""
    if side not in ("left", "right"):
        raise ValueError(f"`side` must be 'left' or 'right', not {side!r}.")
    sequences = convert_to_tensor(sorted_sequence)
    values = convert_to_tensor(values, dtype_hint=sequences.dtype)
    search = counting.LowerBound if side == "left" else counting.UpperBound
    places = search(as_rows(sequences), as_rows(values), out_type=out_type)
    return Reshape(places, shape_vector(values), name=name)


def _entries_to_count(arr: SparseTensor, weights: Any, axis: int | None) -> tuple[Any, Any]:
    """The values, as ragged rows if they are counted row by row, and their weights."""
    if weights is not None:
        if not isinstance(weights, SparseTensor):
            raise ValueError("The `weights` of a sparse tensor must be sparse too.")
        message = "`weights` must have the indices of `arr`."
        check = compare("==", weights.indices, arr.indices, None, message, None, "same_indices")
        with control_dependencies([check]):
            weights = Identity(weights.values)
    if axis != -1 or arr.shape.rank == 1:
        return arr.values, weights
    if arr.shape.rank != 2:
        raise ValueError(f"Only a matrix is counted row by row, but the shape is {arr.shape}.")
    rows = RaggedTensor.from_value_rowids(arr.values, arr.indices[:, 0], arr.dense_shape[0])
    return rows, weights


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each number occurs, or the sum of its weights. `axis=-1` counts row by row."""
    if weights is not None and binary_output:
        raise ValueError("`weights` and `binary_output` exclude each other.")
    if axis not in (None, 0, -1):
        raise ValueError(f"`axis` must be 0 or -1, not {axis}.")
    if isinstance(minlength, int) and isinstance(maxlength, int) and minlength > maxlength:
        raise ValueError(f"`minlength`, {minlength}, is more than `maxlength`, {maxlength}.")
    if isinstance(arr, SparseTensor):
        arr, weights = _entries_to_count(arr, weights, axis)
    splits = None
    if isinstance(arr, RaggedTensor) and arr.shape.rank == 2:
        splits, arr = cast_to(arr.row_splits, dtypes.int64), arr.values
        weights = weights.values if isinstance(weights, RaggedTensor) else weights
    values = convert_to_tensor(arr, dtype_hint=dtypes.int32)
    if values.dtype.base_dtype not in dtypes.INDICES:
        values = cast_to(values, dtypes.int32)
    size = Maximum(reduce_max(values), -1) + 1
    if minlength is not None:
        size = Maximum(size, cast_to(convert_to_tensor(minlength), size.dtype))
    if maxlength is not None:
        size = Minimum(size, cast_to(convert_to_tensor(maxlength), size.dtype))
    if weights is None:
        weights = np.zeros(0, dtypes.numpy_dtype(dtypes.as_dtype(dtype)))
    elif axis is None and (weights := convert_to_tensor(weights)).shape.num_elements() != 0:
        # This form has a gradient for the weights. In the other, none at all means ones.
        ids = SelectV2(values < size, values, -1)
        with control_dependencies([_require_natural(values, "`arr`")]):
            return UnsortedSegmentSum(weights, ids, size, name=name)
    if axis != -1:
        values, weights = reshape(values, [-1]), reshape(weights, [-1])
    elif splits is not None:
        return RaggedBincount(splits, values, size, weights, binary_output=binary_output, name=name)
    return counting.DenseBincount(values, size, weights, binary_output=binary_output, name=name)


def _require_natural(x: Tensor, what: str) -> Any:
    return compare_with_zero(">=", x, None, f"{what} has negative values.", None, "is_natural")


def _without_spare_axis(x: Tensor, other: Tensor) -> Tensor:
    is_spare = other.ndim is not None and x.ndim == other.ndim + 1 and x.shape[-1] in (1, None)
    return Squeeze(x, squeeze_dims=[-1]) if is_spare else x


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    weights: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each label (a row) met each prediction (a column)."""
    labels, predictions = (
        cast_to(convert_to_tensor(x), dtypes.int64) for x in (labels, predictions)
    )
    labels = _without_spare_axis(labels, predictions)
    pairs = stack([labels, _without_spare_axis(predictions, labels)], axis=1)
    checks = [_require_natural(pairs, "`labels` or `predictions`")]
    if num_classes is None:
        count = reduce_max(pairs) + 1
    else:
        count = cast_to(convert_to_tensor(num_classes), dtypes.int64)
        message = "`labels` or `predictions` is out of bounds."
        checks.append(compare("<", pairs, count, None, message, None, "is_in_bounds"))
    if weights is None:
        weights = OnesLike(labels)
    weights = convert_to_tensor(weights)
    labels.shape.assert_is_compatible_with(weights.shape)
    with control_dependencies(checks):
        updates = cast_to(weights, dtypes.as_dtype(dtype))
        return ScatterNd(pairs, updates, Pack([count, count]), name=name)


def histogram_fixed_width(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many values fall in each of so many equal bins. The outer two reach to infinity."""
    return counting.HistogramFixedWidth(values, value_range, nbins, dtype=dtype, name=name)


def histogram_fixed_width_bins(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """The bin of `histogram_fixed_width` that each value falls in. As in TensorFlow, int32."""
    values, nbins = convert_to_tensor(values), convert_to_tensor(nbins, dtypes.int32)
    ends = convert_to_tensor(value_range, dtype_hint=values.dtype)
    check = compare_with_zero(">", nbins, None, "`nbins` must be positive.", None, "has_bins")
    with control_dependencies([check]):
        shares = (values - ends[0]) / (ends[1] - ends[0])
        count = cast_to(nbins, shares.dtype)
        places = Minimum(Maximum(Floor(count * shares), 0), count - 1)
        return Identity(cast_to(places, dtypes.int32), name=name)


def in_top_k(targets: Any, predictions: Any, k: Any, name: str | None = None) -> Tensor:
    """Whether each target is among its row's `k` best predictions. Ties count."""
    return counting.InTopKV2(predictions, targets, k, name=name)


def unique_with_counts(
    x: Any, out_idx: Any = dtypes.int32, name: str | None = None
) -> UniqueWithCounts:
    """`unique`, and how often each distinct element occurs."""
    return UniqueWithCounts(*counting.UniqueWithCounts(x, out_idx=out_idx, name=name))


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> ListDiff:
    """The elements of the vector `x` that are not in `y`, and their places."""
    return ListDiff(*counting.ListDiff(x, y, out_idx=index_dtype, name=name))


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    """The coordinates, one axis in each row, of places in a flattened tensor of shape `dims`."""
    return counting.UnravelIndex(indices, dims, name=name)


def _neighbours(x: Any) -> tuple[Tensor, Tensor]:
    flat = reshape(x, [-1])
    if not flat.dtype.is_numeric:
        raise TypeError(f"Only numbers have an order, not {flat.dtype.name}.")
    return flat[:-1], flat[1:]


def is_non_decreasing(x: Any, name: str | None = None) -> Tensor:
    """Whether no element, in row-major order, is less than the one before."""
    earlier, later = _neighbours(x)
    return reduce_all(earlier <= later, name=name)


def is_strictly_increasing(x: Any, name: str | None = None) -> Tensor:
    """Whether each element, in row-major order, is greater than the one before."""
    earlier, later = _neighbours(x)
    return reduce_all(earlier < later, name=name)
