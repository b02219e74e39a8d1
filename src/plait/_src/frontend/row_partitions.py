"""How a ragged tensor's values fall into rows, and the shape that this gives it."""

from __future__ import annotations

from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import int64
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.ragged_operations import checked, refusal, splits_of


def rises(x: Tensor) -> Tensor:
    return OPS["All"](x[:-1] <= x[1:], 0)


def partition_vector(value: Any, name: str) -> Tensor:
    vector = convert_to_tensor(value, dtype_hint=int64)
    if vector.dtype not in dtypes.INDICES or vector.ndim not in (1, None):
        raise ValueError(f"`{name}` must be a vector of int32 or int64, not {vector!r}.")
    return vector


class RowPartition:
    """Where each row starts in a list of values."""

    def __init__(self, row_splits: Tensor) -> None:
        self._row_splits = row_splits

    @classmethod
    def from_value_rowids(
        cls, value_rowids: Any, nrows: Any = None, validate: bool = True
    ) -> RowPartition:
        """From the row of each value, in order."""
        ids = partition_vector(value_rowids, "value_rowids")
        if validate:
            ids = checked(ids, rises(OPS["Pad"](ids, [[1, 0]])), "Row ids must rise from 0:")
        if nrows is None:
            nrows = OPS["Maximum"](OPS["Max"](ids, 0), -1) + 1
        return cls(splits_of(OPS["UnsortedSegmentSum"](OPS["OnesLike"](ids), ids, nrows)))

    def row_splits(self) -> Tensor:
        """The start of each row, and then the end of the last."""
        return self._row_splits


class RaggedShape:
    """What `tf.shape` gives for a ragged tensor: a size for each axis but the ragged one."""

    def __init__(self, bounds: Tensor, rank: int | None) -> None:
        self._bounds, self.rank = bounds, rank

    def __getitem__(self, index: int) -> Tensor:
        if not isinstance(index, int) or (index < 0 and self.rank is None):
            raise NotImplementedError(refusal(f"Indexing a ragged shape with {index!r}"))
        if index in (1, 1 - (self.rank or 0)):
            raise ValueError("The ragged axis has no one size. Use row_lengths().")
        return self._bounds[index]
