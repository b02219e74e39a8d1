"""Counting, block and rank functions whose arguments version 1 orders another way."""

from __future__ import annotations

from typing import Any

from plait._src.api import counting, layouts
from plait._src.api.shape_assertions import require_rank_in
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
) -> Tensor:
    """How often each number occurs, or the sum of its weights."""
    return counting.bincount(arr, weights, minlength, maxlength, dtype)


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: Any = None,
) -> Tensor:
    """How often each label (a row) met each prediction (a column)."""
    return counting.confusion_matrix(labels, predictions, num_classes, weights, dtype, name)


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Tensor:
    """Whether each target is among its row's `k` best predictions. Ties count."""
    return counting.in_top_k(targets, predictions, k, name)


def _square(block_size: int | None, block_shape: int | None) -> list[int]:
    size = block_shape if block_size is None else block_size
    if size is None or None not in (block_size, block_shape):
        raise ValueError("Give one of `block_size` and `block_shape`.")
    return [size, size]


def space_to_batch(
    input: Any,
    paddings: Any,
    block_size: int | None = None,
    name: str | None = None,
    block_shape: int | None = None,
) -> Tensor:
    """Images, padded, with each place within a square block as an example of its own."""
    return layouts.space_to_batch(input, _square(block_size, block_shape), paddings, name)


def batch_to_space(
    input: Any,
    crops: Any,
    block_size: int | None,
    name: str | None = None,
    block_shape: int | None = None,
) -> Tensor:
    """The inverse of `space_to_batch`."""
    return layouts.batch_to_space(input, _square(block_size, block_shape), crops, name)


def assert_rank_in(
    x: Any,
    ranks: Any,
    data: Any = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Any:
    """Assert one of several ranks. One that is known to be wrong is a `ValueError`."""
    return require_rank_in(x, ranks, data, message, summarize, name)
