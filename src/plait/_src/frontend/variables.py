"""Variables: tensors' values that a program can change."""

from __future__ import annotations

import contextlib
import copy
import weakref
from collections.abc import Callable
from typing import Any

from plait._src.core import dtypes, seams, switches
from plait._src.core.context import state
from plait._src.core.conversion import convert_to_tensor, literal
from plait._src.core.dtypes import DType
from plait._src.core.graph import Graph, current_graph, is_reference
from plait._src.core.node import Node
from plait._src.core.operators import Operators
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import lifting, nest, scopes, tape
from plait._src.frontend.tracking import Trackable
from plait._src.frontend.variable_conversions import Conversions
from plait._src.frontend.variable_creation import (
    Storage,
    VariableAggregation,
    VariableSynchronization,
    create_handle,
)
from plait._src.frontend.variable_creators import DirectVariableType, VariableType
from plait._src.frontend.variable_graphs import GraphMethods
from plait._src.frontend.variable_protos import storage_from_proto
from plait._src.frontend.variable_scatters import Scatters
from plait._src.ops import variable_rows
from plait._src.ops.plumbing import Identity
from plait._src.ops.references import CountUpTo
from plait._src.ops.strided_slices import TensorStridedSliceUpdate
from plait._src.ops.subscripts import slice_arguments
from plait._src.ops.variables import (
    AssignAddVariableOp,
    AssignSubVariableOp,
    AssignVariableOp,
    ReadVariableOp,
    ResourceCountUpTo,
    VarIsInitializedOp,
)

__all__ = ["Variable", "VariableAggregation", "VariableSynchronization"]

_AT_ONCE = contextlib.nullcontext()


class Variable(Conversions, Operators, Scatters, GraphMethods, Trackable, metaclass=VariableType):
    """A value that persists and can be assigned. It converts to a tensor of its present value.

    Its declared `shape` may be open in part or in rank. It then takes any value that fits. A
    string in `shape` labels an open axis. `validate_shape=False` with no `shape` opens the rank.
    """

    _uses_creators = True
    _cell: Any
    """Where the value is, if the variable was made in eager code."""
    _graphs_noted: weakref.WeakSet[Graph] | None = None

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
        experimental_enable_variable_lifting: bool = True,
        *,
        collections: Any = None,
    ) -> None:
        if variable_def is not None:
            if initial_value is not None:
                raise ValueError("Give either `variable_def` or `initial_value`, not both.")
            self._adopt(variable_def, import_scope)
            return
        if initial_value is None:
            raise ValueError("A variable needs an `initial_value`.")
        if constraint is not None and not callable(constraint):
            raise ValueError(f"`constraint` must be callable, not {constraint!r}.")
        if not isinstance(collections, (list, tuple, set, type(None))):
            raise ValueError(f"`collections` must be a list of keys, not {collections!r}.")
        self._synchronization = VariableSynchronization(synchronization or 0)
        self._aggregation = VariableAggregation(aggregation or 0)
        if trainable is None:
            trainable = self._synchronization is not VariableSynchronization.ON_READ
        self._trainable, self._constraint = bool(trainable), constraint
        lifts = experimental_enable_variable_lifting is not False
        self._use(self._create(initial_value, name, dtype, shape, validate_shape, lifts))
        self._storage.announce(self, collections)

    def _use(self, storage: Storage) -> None:
        self._storage, self._handle, self._cell = storage, storage.handle, storage.cell
        self.dtype = storage.dtype
        self._read_attributes = {"dtype": storage.dtype}

    def _adopt(self, variable_def: Any, import_scope: str | None) -> None:
        self._use(storage_from_proto(variable_def, import_scope))
        if is_reference(self._handle) == (self._create is create_handle):
            raise ValueError(f"{self.name!r} is another kind of variable. Use Variable.from_proto.")
        self._trainable, self._constraint = variable_def.trainable, None
        self._synchronization = VariableSynchronization(variable_def.synchronization)
        self._aggregation = VariableAggregation(variable_def.aggregation)
        if variable_def.HasField("save_slice_info_def"):
            self._save_slice_info = self.SaveSliceInfo(
                save_slice_info_def=variable_def.save_slice_info_def, import_scope=import_scope
            )

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> Variable:
        """The variable whose nodes, in the default graph, `variable_def` names."""
        return seams.variable_from_proto(variable_def, import_scope)

    _create = staticmethod(create_handle)
    _storage: Storage

    @property
    def handle(self) -> Tensor:
        """The resource tensor, or for a reference variable the reference."""
        return self._handle

    @property
    def name(self) -> str:
        return self._storage.name + ":0"

    @property
    def trainable(self) -> bool:
        return self._trainable

    @property
    def constraint(self) -> Callable[[Tensor], Tensor] | None:
        return self._constraint

    @property
    def synchronization(self) -> VariableSynchronization:
        return self._synchronization

    @property
    def aggregation(self) -> VariableAggregation:
        return self._aggregation

    @property
    def op(self) -> Node:
        return self._handle.op

    @property
    def graph(self) -> Graph:
        return self._handle.graph

    @property
    def device(self) -> str:
        return self._handle.device

    @property
    def shape(self) -> TensorShape:
        if self._storage.shows_present_shape and self._runs_eagerly():
            return TensorShape(self._cell.read().shape)
        return self._storage.shape

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Narrow the declared shape."""
        self._storage.narrow(self._storage.shape.merge_with(shape))

    @property
    def ndim(self) -> int | None:
        """The rank of the tensor that a read gives here, or `None` if that is unknown."""
        rank = self.shape.rank
        return self._cell.read().ndim if rank is None and self._runs_eagerly() else rank

    def _runs_eagerly(self) -> bool:
        return self._cell is not None and current_graph() is None

    def _note_use(self) -> None:
        """List this variable in every body that is being built."""
        if self._graphs_noted is None:
            self._graphs_noted = weakref.WeakSet()
        original = self._original()
        for graph in lifting.enclosing_bodies():
            if graph in self._graphs_noted:
                return
            self._graphs_noted.add(graph)
            if id(original) not in map(id, graph.variables):
                graph.variables.append(original)

    # An object that stands for a variable in a checkpoint passes these two on to it.
    def _serialize_to_tensors(self) -> dict[str, Any]:
        return {"VARIABLE_VALUE": self}

    def _restore_from_tensors(self, restored_tensors: dict[str, Tensor]) -> Any:
        return self.assign(restored_tensors["VARIABLE_VALUE"], read_value=False)

    def _original(self) -> Variable:
        return self

    @property
    def _unique_id(self) -> str:
        """Keras's optimizers keep their slots under this."""
        return f"{self._storage.name}_{id(self._storage)}"

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        tapes = state.tapes
        if tapes:
            tape.watch_accessed(self._original())
        if state.graph is None and switches.eager_execution and self._cell is not None:
            array = self._cell.value
            # If there is none, the op waits for a plan that has it, or says where the error is.
            if array is not None:
                value = Tensor(array, self.dtype)
                for recorder in tapes:
                    recorder.record(ReadVariableOp, [self._handle], self._read_attributes, [value])
                return value
        self._note_use()
        return self._read()

    def _read(self) -> Tensor:
        return ReadVariableOp(self._handle, dtype=self.dtype)

    def value(self) -> Tensor:
        return self.__tf_tensor__()

    def read_value(self) -> Tensor:
        """The value at this point, after the control dependencies that are in force."""
        value = self.__tf_tensor__()
        return value if value._value is not None else Identity(value)

    def read_value_no_copy(self) -> Tensor:
        """`read_value`, which never copies."""
        return self.read_value()

    def _as_graph_element(self) -> Tensor:
        snapshot = self._storage.snapshot
        return self.__tf_tensor__() if snapshot is None else snapshot

    def is_initialized(self, name: str | None = None) -> Tensor:
        return VarIsInitializedOp(self._handle, name=name)

    def _operand(self, value: Any) -> Tensor:
        if type(value) is Tensor and value.dtype is self.dtype:
            return value
        if type(value) in (int, float) and self._runs_eagerly():
            return Tensor(literal(value, self.dtype), self.dtype)
        with scopes.inside(scopes.graph_of([self._handle])):
            return convert_to_tensor(value, self.dtype)

    def _updated(self, update: Node | None, read_value: bool) -> Any:
        if state.graph is not None:
            self._note_use()
        return _UpdatedVariable(self, update) if read_value else update

    def assign(
        self,
        value: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Replace the value with one that fits the declared shape."""
        value = self._operand(value)
        array = value._value
        if array is None or not self._runs_eagerly():
            return self._updated(self._apply(AssignVariableOp, value, name), read_value)
        if array.shape != self._cell.declared:
            self._storage.require_fit(value)
        self._cell.assign(array)
        return self._updated(None, read_value)

    def assign_add(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Add `delta`, which has the shape of the present value."""
        return self._updated(self._combine(AssignAddVariableOp, delta, name), read_value)

    def assign_sub(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Subtract `delta`, which has the shape of the present value."""
        return self._updated(self._combine(AssignSubVariableOp, delta, name), read_value)

    def count_up_to(self, limit: int) -> Tensor:
        """Add one to an integer scalar, and give its old value. At `limit`, raise instead."""
        if self.dtype.base_dtype not in dtypes.INDICES or self.shape.rank:
            raise ValueError(f"count_up_to needs an int32 or int64 scalar, not {self!r}.")
        self._note_use()
        if is_reference(self._handle):
            return CountUpTo(self._handle, limit=limit)
        with self._after_update():
            return ResourceCountUpTo(self._handle, limit=limit, T=self.dtype)

    def _combine(self, op: Op, delta: Any, name: str | None) -> Node | None:
        if type(delta) is not Tensor or delta.dtype is not self.dtype:
            delta = self._operand(delta)
        array, cell = delta._value, self._cell
        if (
            array is not None
            and self._runs_eagerly()
            and array.shape == cell.declared
            and self.dtype in dtypes.NUMBERS
        ):
            return state.run_quietly(op.kernel, self._handle._value, array)
        return self._apply(op, delta, name)

    def _apply(self, op: Op, value: Tensor, name: str | None) -> Node | None:
        with self._after_update():
            return op(self._handle, value, name=name)

    def _after_update(self) -> Any:
        """A scope whose ops follow the assignment that returned this object, if one did."""
        return _AT_ONCE

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows `indices`. Their gradient is an `IndexedSlices`."""
        tape.watch_accessed(self._original())
        if state.graph is not None:
            self._note_use()
        with self._after_update():
            return variable_rows.ResourceGather(
                self._handle, indices, dtype=self.dtype, name=name or "Gather"
            )

    def __getitem__(self, key: Any) -> Tensor:
        """Part of the value. The result's `assign` changes that part of the variable."""
        part = seams.get_item(self.__tf_tensor__(), key)

        def assign(val: Any, name: str | None = None) -> Any:
            *bounds, masks = slice_arguments(key)
            operands = [*bounds, self._operand(val)]
            return self._rewrite(TensorStridedSliceUpdate, operands, name, **masks)

        part.assign = assign
        return part

    def _refuse_in_place(self, other: Any) -> Any:
        raise RuntimeError(
            "Operators such as `+=` would replace the variable with a tensor. "
            "Use `assign_add` or `assign` to change it, or write `x = x + y`."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place

    def _compares_by_identity(self) -> bool:
        return not switches.tensor_equality or (
            self._cell is None and not self.graph.building_function
        )


class _UpdatedVariable(Variable, metaclass=DirectVariableType):
    """What an assignment returns: the same variable, to be used only after the assignment."""

    __slots__ = ("_parent", "_result", "_update")

    def __init__(self, parent: Variable, update: Node | None) -> None:
        self.__dict__ = parent.__dict__
        self._parent, self._update = parent._original(), update
        # A session runs nodes in the order they were made, so what it fetches is made now.
        outside_functions = update is not None and not update.graph.building_function
        self._result = self._read() if outside_functions else None

    def _original(self) -> Variable:
        return self._parent

    def __deepcopy__(self, memo: dict[int, Any]) -> Variable:
        return copy.deepcopy(self._parent, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.copy, (self._parent,)

    @property
    def name(self) -> str:
        return "UnreadVariable" if self._update is None else self._update.name

    @property
    def op(self) -> Any:
        return self._update

    def _after_update(self) -> Any:
        graph = scopes.graph_of([self._update])
        if graph is None or self._update is None:
            return _AT_ONCE
        return graph.control_dependencies([self._update])

    def _read(self) -> Tensor:
        with self._after_update():
            return super()._read()

    def _as_graph_element(self) -> Tensor:
        return self._read() if self._result is None else self._result


nest.note_leaves(Variable, _UpdatedVariable)
Variable.__module__ = switches.class_modules.get("Variable", Variable.__module__)
