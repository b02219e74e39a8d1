"""The functions of `tf.ragged`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api import arrays, indexing
from plait._src.api.debugging import assert_equal
from plait._src.api.reductions import reduce_sum
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.ragged_operations import gathered, refusal
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.row_partitions import RowPartition
from plait._src.frontend.scopes import control_dependencies
from plait._src.ops.casting import cast_to
from plait._src.ops.ragged_rows import RaggedRange

_SEQUENCES = list, tuple, np.ndarray


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    """A ragged tensor from a list of rows. Deeper lists need `ragged_rank=1` or `inner_shape`."""
    is_row = [isinstance(x, _SEQUENCES) for x in pylist] if isinstance(pylist, _SEQUENCES) else []
    if ragged_rank == 0 or (ragged_rank is None and not any(is_row)):
        return convert_to_tensor(pylist, dtype, name=name)
    if not all(is_row):
        raise ValueError("Every item of a ragged constant must be a row.")
    items = [item for row in pylist for item in row]
    depth, item = 0, items[0] if items else None
    while isinstance(item, _SEQUENCES):
        depth, item = depth + 1, item[0] if len(item) else None
    if ragged_rank is None:
        ragged_rank = max(1, 1 + depth - len(inner_shape or ()))
    if ragged_rank != 1:
        raise NotImplementedError(refusal(f"A ragged rank of {ragged_rank}"))
    if inner_shape is not None and not items:
        items = np.zeros([0, *inner_shape], np.float32)  # type: ignore[assignment]
    values = convert_to_tensor(items, dtype, name=name)
    values.shape[1:].assert_is_compatible_with(inner_shape)
    splits = convert_to_tensor(np.cumsum([0, *map(len, pylist)]), row_splits_dtype)
    return RaggedTensor(values, splits, internal=True)


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`op` of the values of the ragged arguments, which must have equal rows, in those rows."""
    ragged = [x for x in nest.flatten((args, kwargs)) if isinstance(x, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    message = "The ragged arguments must have rows of the same lengths."
    checks = [assert_equal(x.row_splits, ragged[0].row_splits, message) for x in ragged[1:]]
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, RaggedTensor) else x, (args, kwargs)
    )
    with control_dependencies(checks):
        return ragged[0].with_values(op(*args, **kwargs))


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    """A row for each range. Alone, `starts` gives the limits of ranges from 0."""
    given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
    bounds = [convert_to_tensor(x, dtype) for x in given]
    widest = max((x.dtype for x in bounds), key=lambda kind: (kind.is_floating, kind.size))
    bounds = [cast_to(x, widest) for x in bounds]
    splits, values = RaggedRange(*bounds, Tsplits=dtypes.as_dtype(row_splits_dtype), name=name)
    return RaggedTensor(values, splits, internal=True)


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """What `mask` keeps. A vector chooses rows, and a matrix chooses within each row."""
    data, mask = (x if isinstance(x, RaggedTensor) else convert_to_tensor(x) for x in (data, mask))
    if mask.shape.rank == 1:
        if not isinstance(data, RaggedTensor):
            return indexing.boolean_mask(data, mask)
        numbers = indexing.boolean_mask(range(data.nrows()).values, mask)
        return gathered(data, numbers)
    if mask.shape.rank != 2:
        raise NotImplementedError(refusal(f"A mask of shape {mask.shape}"))
    data, mask = (
        x if isinstance(x, RaggedTensor) else RaggedTensor.from_tensor(x) for x in (data, mask)
    )
    kept = map_flat_values(lambda _, flags: flags, data, mask)
    lengths = reduce_sum(kept.with_values(cast_to(kept.values, data.row_splits.dtype)), 1)
    return RaggedTensor.from_row_lengths(indexing.boolean_mask(data.values, kept.values), lengths)


def stack(values: Any, axis: int = 0, name: str | None = None) -> Any:
    """A ragged tensor with each of some vectors as a row."""
    rows = [
        convert_to_tensor(x) for x in (values if isinstance(values, (list, tuple)) else [values])
    ]
    ranks = {x.ndim for x in rows}
    if ranks == {0}:
        return arrays.stack(rows, axis)
    if ranks != {1} or axis not in (0, -2):
        raise NotImplementedError(refusal("Stacking anything but vectors as rows"))
    lengths = arrays.stack([arrays.size(x, dtypes.int64) for x in rows])
    return RaggedTensor.from_row_lengths(arrays.concat(rows, 0), lengths, validate=False)


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """The row of each value."""
    splits = convert_to_tensor(splits, dtype_hint=dtypes.int64)
    ids = RaggedTensor.from_row_splits(range(splits[-1]).values, splits).value_rowids()
    return cast_to(ids, dtypes.as_dtype(out_type or splits.dtype))


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Tensor:
    """Where each row starts, and then where the last ends, given the row of each value."""
    splits = RowPartition.from_value_rowids(segment_ids, num_segments).row_splits()
    return cast_to(splits, dtypes.as_dtype(out_type or splits.dtype))
