"""Batches of elements of unequal lengths, as ragged tensors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from plait._src.api.data import batching, structure
from plait._src.api.data.stages import Name, int64
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.frontend import nest
from plait._src.frontend.ragged_operations import refusal
from plait._src.frontend.ragged_tensor import RaggedTensorSpec
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import Element, Source


def _batched(source: Source, size: Array, drop: Array, *, leaves: Sequence[Any]) -> Source:
    def join(batch: Sequence[Element]) -> Element:
        result, start = [], 0
        for leaf in leaves:
            width = len(structure.components(leaf))
            if isinstance(leaf, RaggedTensorSpec):
                rows, width = [element[start] for element in batch], 1
                kind = dtypes.numpy_dtype(leaf.row_splits_dtype)
                result += [np.concatenate(rows), np.cumsum([0, *map(len, rows)], dtype=kind)]
            elif width:
                result += batching.stacked([x[start : start + width] for x in batch], [width])
            start += width
        return result

    return batching.grouped(source, size, bool(drop), join)


def ragged_batch(
    self: Any,
    batch_size: Any,
    drop_remainder: Any = False,
    row_splits_dtype: Any = dtypes.int64,
    name: Name = None,
) -> Any:
    """`batch`, in which each component whose first size is open becomes a ragged tensor."""

    def ragged_if_open(leaf: Any) -> Any:
        if type(leaf) is not TensorSpec or not leaf.shape.rank or leaf.shape[1:].is_fully_defined():
            return leaf
        if not leaf.shape[2:].is_fully_defined():
            raise NotImplementedError(refusal(f"A ragged batch of shape {leaf.shape}"))
        return RaggedTensorSpec(leaf.shape, leaf.dtype, 1, row_splits_dtype)

    structure.refuse_ragged(self.element_spec)
    sizing = int64(batch_size), convert_to_tensor(drop_remainder, dtypes.bool)
    spec = nest.map_structure(ragged_if_open, batching.batch_spec(self.element_spec, *sizing))
    return self._then(spec, partial(_batched, leaves=nest.flatten(spec)), *sizing)
