"""The functions of `tf.ragged`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api.debugging import assert_equal
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.frontend import nest
from plait._src.frontend.ragged_operations import refusal
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.scopes import control_dependencies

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
