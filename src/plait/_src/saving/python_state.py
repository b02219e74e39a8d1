"""`tf.train.experimental.PythonState`: state outside any tensor, kept in a checkpoint."""

from __future__ import annotations

import abc
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend.tracking import Trackable

__all__ = ["PythonState"]

_ATTRIBUTE = "py_state"


class PythonState(Trackable, metaclass=abc.ABCMeta):
    """An object that a checkpoint keeps as one string. It works only eagerly."""

    @abc.abstractmethod
    def serialize(self) -> str | bytes:
        """The state as a string."""

    @abc.abstractmethod
    def deserialize(self, string_value: Any) -> None:
        """Take the state back, from the bytes of what `serialize` gave."""

    def _serialize_to_tensors(self) -> dict[str, Tensor]:
        if current_graph() is not None:
            raise NotImplementedError("A PythonState can be saved and restored only eagerly.")
        return {_ATTRIBUTE: convert_to_tensor(self.serialize(), dtypes.string)}

    def _restore_from_tensors(self, restored_tensors: dict[str, Tensor]) -> None:
        self.deserialize(restored_tensors[_ATTRIBUTE].numpy())
