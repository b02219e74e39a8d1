"""Classes that TensorFlow has and plait has no use for, which Keras derives from or tests for."""

from __future__ import annotations

import abc
from typing import Any

from plait._src.core.graph import FunctionGraph, current_graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend import tracking
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.frontend.variables import Variable
from plait._src.saving.watched_collections import AnnouncingList


class TensorLike(abc.ABC):  # noqa: B024
    """The base of what acts as a dense tensor."""

    is_tensor_like = True


class CompositeTensor(abc.ABC):  # noqa: B024
    """The base of values that are made of several tensors."""


for _kind in (Tensor, Variable):
    TensorLike.register(_kind)
for _kind in (IndexedSlices, RaggedTensor, SparseTensor, Variable):  # type: ignore[assignment]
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


class ListWrapper(AnnouncingList):
    """A list that checkpoints follow, as they do any list."""


class AutoTrackable(tracking.AutoTrackable):
    """An object whose children are its attributes. Keras's layers and optimizers are such.

    An optimizer hands its empty list of variables to another object to fill, and a restore that
    waits for the slots must hear of that.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        if type(value) is list and not value and vars(self).get("_self_setattr_tracking", True):
            value = ListWrapper()
        super().__setattr__(name, value)


class DictWrapper(dict[Any, Any]):
    """A dictionary that checkpoints follow, as they do any dictionary."""
