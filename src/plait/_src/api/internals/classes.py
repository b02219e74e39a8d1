"""Classes that TensorFlow has and plait has no use for, which Keras derives from or tests for."""

from __future__ import annotations

import abc
from typing import Any

from plait._src.core.graph import FunctionGraph, current_graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.frontend.variables import Variable


class TensorLike(abc.ABC):  # noqa: B024
    """The base of what acts as a dense tensor."""


class CompositeTensor(abc.ABC):  # noqa: B024
    """The base of values that are made of several tensors."""


for _kind in (Tensor, Variable):
    TensorLike.register(_kind)
for _kind in (IndexedSlices, SparseTensor, Variable):  # type: ignore[assignment]
    CompositeTensor.register(_kind)


class _EagerType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return type(value) is Tensor and is_eager(value)


class EagerTensor(metaclass=_EagerType):
    """In `isinstance`, the tensors that hold a value."""


class FuncGraph(FunctionGraph):
    """A graph that may use tensors from outside. Keras builds in one to learn shapes."""

    def __init__(self, name: str) -> None:
        super().__init__(name, current_graph())


class ListWrapper(list[Any]):
    """A list that checkpoints follow, as they do any list."""


class DictWrapper(dict[Any, Any]):
    """A dictionary that checkpoints follow, as they do any dictionary."""
