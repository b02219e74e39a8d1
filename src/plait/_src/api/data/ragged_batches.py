"""Batches of elements of unequal lengths, as ragged tensors."""

from __future__ import annotations

from functools import partial
from typing import Any

from plait._src.api.data import batching
from plait._src.api.data.stages import Name, int64
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.frontend import nest
from plait._src.frontend.ragged_operations import refusal
from plait._src.frontend.ragged_tensor import RaggedTensorSpec
from plait._src.frontend.specs import TensorSpec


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

    sizing = int64(batch_size), convert_to_tensor(drop_remainder, dtypes.bool)
    spec = nest.map_structure(ragged_if_open, batching.batch_spec(self.element_spec, *sizing))
    return self._then(
        spec, partial(batching.batched, join=batching.stacking(spec)), *sizing, int64(1)
    )
