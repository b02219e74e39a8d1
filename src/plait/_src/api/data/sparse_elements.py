"""Slicing and stacking sparse components, each of which is three arrays of an element."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array
from plait._src.ops.datasets import Element


def sparse_rows(indices: Array, values: Array, shape: Array) -> list[Element | errors.OpError]:
    if len(indices) and not 0 <= indices[:, 0].min() <= indices[:, 0].max() < shape[0]:
        return [errors.invalid_argument(f"An index is outside the shape {shape.tolist()}.")]
    order = np.argsort(indices[:, 0], kind="stable")
    cuts = np.searchsorted(indices[order, 0], np.arange(shape[0] + 1))
    rows = (order[start:stop] for start, stop in itertools.pairwise(cuts))
    return [[indices[row, 1:], values[row], shape[1:]] for row in rows]


def sparse_stack(rows: Sequence[Element]) -> Element:
    """One sparse tensor, with room for the largest of the rows."""
    indices, values, shapes = zip(*rows, strict=True)
    if len({len(shape) for shape in shapes}) > 1:
        raise errors.invalid_argument("Cannot batch sparse tensors of different ranks.")
    numbered = [np.insert(own, 0, position, 1) for position, own in enumerate(indices)]
    shape = np.array([len(rows), *np.max(shapes, 0)], np.int64)
    return [np.concatenate(numbered), np.concatenate(values), shape]


def every_entry(array: Array, row_shape: list[int]) -> Element:
    """`array` as a sparse tensor of `row_shape`, in which -1 stands for the array's own size."""
    if array.ndim != len(row_shape):
        raise errors.invalid_argument(f"The shape {array.shape} is not of rank {len(row_shape)}.")
    shape = np.where(np.equal(row_shape, -1), array.shape, row_shape).astype(np.int64)
    if (shape < array.shape).any():
        raise errors.DataLossError(None, None, f"The shape {array.shape} exceeds {row_shape}.")
    return [np.argwhere(np.ones(array.shape, bool)).astype(np.int64), array.ravel(), shape]
