"""The sparse form that the gradient of a gather takes."""

from __future__ import annotations

from typing import Any

from plait._src.core import seams
from plait._src.core.dtypes import DType
from plait._src.core.operators import Operators
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.shapes.requirements import numbers_of


class IndexedSlices(Operators, PickledByAttributes):
    """Rows `indices` of a tensor of shape `dense_shape` that is zero elsewhere. Repeats add up."""

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    @property
    def dtype(self) -> DType:  # type: ignore[override]
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        sizes = None if self.dense_shape is None else fact_of(self.dense_shape).sizes()
        return TensorShape(numbers_of(sizes))

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def op(self) -> Any:
        return self.values.op

    @property
    def graph(self) -> Any:
        return self.values.graph

    @property
    def device(self) -> str:
        return self.values.device

    def consumers(self) -> list[Any]:
        return self.values.consumers()

    def _compares_by_identity(self) -> bool:
        return True

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("IndexedSlices with no dense_shape cannot become a tensor.")
        add_up = seams.apply_named("UnsortedSegmentSum")
        return add_up(self.values, self.indices, self.dense_shape[0], name=name)

    def __str__(self) -> str:
        return (
            f"IndexedSlices(indices={self.indices}, values={self.values}, "
            f"dense_shape={self.dense_shape})"
        )
