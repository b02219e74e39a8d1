"""Version 1's reference variables, which exist only in graphs."""

from __future__ import annotations

from typing import Any

from plait._src.core import seams
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.frontend.variable_creation import create_reference
from plait._src.frontend.variables import Variable
from plait._src.ops.gathering import GatherV2
from plait._src.ops.plumbing import Identity
from plait._src.ops.references import Assign, AssignAdd, AssignSub, IsVariableInitialized
from plait._src.ops.variables import AssignAddVariableOp


class RefVariable(Variable):
    """A variable whose tensor is a reference: each op that takes it sees the value of its time."""

    _uses_creators = True
    _create = staticmethod(create_reference)
    _scatter_prefix = "Scatter"

    def _read(self) -> Tensor:
        return self._handle

    def _as_graph_element(self) -> Tensor:
        return self._handle

    _ref = _as_graph_element

    @property
    def _shared_name(self) -> str:
        return self._storage.name

    def value(self) -> Tensor:
        assert self._storage.snapshot is not None
        return self._storage.snapshot

    def read_value(self) -> Tensor:
        return Identity(self, name="read")

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        return GatherV2(self, indices, 0, name=name)

    def is_initialized(self, name: str | None = None) -> Tensor:
        return IsVariableInitialized(self._handle, name=name)

    def _updated(self, update: Any, read_value: bool) -> Any:
        self._note_use()
        return update if read_value else update.op

    def _apply(self, op: Op, value: Tensor, name: str | None) -> Any:
        return Assign(self._handle, value, validate_shape=self.shape.rank is not None, name=name)

    def _combine(self, op: Op, delta: Any, name: str | None) -> Any:
        update = AssignAdd if op is AssignAddVariableOp else AssignSub
        return update(self._handle, self._operand(delta), name=name)

    def __bool__(self) -> bool:
        return True

    # In TensorFlow 1, `x += y` on such a variable only rebinds the name.
    def _rebinds(self, other: Any) -> Any:
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _rebinds


def variable_from_proto(variable_def: Any, import_scope: str | None = None) -> Variable:
    kind = Variable if variable_def.is_resource else RefVariable
    return kind(variable_def=variable_def, import_scope=import_scope)


seams.variable_from_proto = variable_from_proto
