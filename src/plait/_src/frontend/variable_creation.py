"""Making the storage of a variable: eagerly, in a graph, or while a function is traced."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
from collections.abc import Iterator
from typing import Any

from plait._src.core import context, dtypes
from plait._src.core.conflicts import describe_misfit
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.facts import Content, Fact
from plait._src.core.graph import current_graph, is_reference
from plait._src.core.locations import located, user_location
from plait._src.core.node import Node
from plait._src.core.signature import DeclaredShape
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_declared, as_pattern
from plait._src.frontend import lifting, scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.ops.cells import Cell
from plait._src.ops.plumbing import Identity
from plait._src.ops.references import Assign, VariableV2
from plait._src.ops.variables import AssignVariableOp, ReadVariableOp, VarHandleOp
from plait._src.shapes.requirements import numbers_of, show


class VariableSynchronization(enum.Enum):
    """When the replicas of a variable are brought together."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(enum.Enum):
    """How the replicas of a variable are combined."""

    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = 3


@dataclasses.dataclass
class Storage:
    """A variable's handle. An eager one has a `cell`; one in a graph has the nodes around it."""

    name: str
    handle: Tensor
    dtype: DType
    declared: DeclaredShape
    cell: Cell | None = None
    initializer: Node | None = None
    initial_value: Tensor | None = None
    snapshot: Tensor | None = None
    shows_present_shape: bool = False
    """TensorFlow 2 would have fixed the shape, so eager programs expect numbers in `.shape`."""

    def __post_init__(self) -> None:
        self.shape = TensorShape(numbers_of(self.declared))

    def announce(self, variable: Any, collections: Any) -> None:
        """Tell the graph, and the functions that are being traced, of the new variable."""
        traces = lifting.enclosing_traces()
        if self.cell is None and self.handle.graph.building_function:
            traces[0].local_variables.append(variable)
            return
        for trace in traces:
            is_deferred = self.cell is not None and self.cell.peek() is None
            if is_deferred:
                trace.deferred.append(variable)
            if is_deferred or trace is traces[0]:
                trace.created_variables = True
            else:
                trace.callee_created_variables = True
        if self.cell is None:
            keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
            keys += [GraphKeys.TRAINABLE_VARIABLES] if variable.trainable else []
            self.handle.graph.add_to_collections(keys, variable)

    def require_fit(self, value: Tensor) -> None:
        """Refuse a new value for an eager variable if it contradicts the declared shape."""
        if not self.shape.is_compatible_with(value.shape):
            message = (
                f"The variable {self.name + ':0'!r} has shape {self.shape}, "
                f"so it cannot take a value of shape {value.shape}."
            )
            sides = describe_misfit(message, {"the variable": self.handle, "the value": value})
            raise ValueError(f"{sides}\nTo let a size change, put None for it in `shape=`.")

    def narrow(self, shape: TensorShape) -> None:
        """Declare `shape` from now on. Reads check it."""
        if shape == self.shape:
            return
        declared = as_pattern(shape)
        if declared and self.declared:
            pairs = zip(declared, self.declared, strict=True)
            declared = tuple(label if size is None else size for size, label in pairs)
        if self.cell is not None:
            shape.assert_is_compatible_with(self.cell.read().shape)
            self.cell.redeclare(declared)
        elif is_reference(self.handle):
            self.handle.set_shape(shape)
        else:
            self.handle._fact = Fact(dtypes.resource, (), None, Content(self.dtype, declared))
        if self.snapshot is not None:
            self.snapshot.set_shape(shape)
        self.shape, self.declared, self.shows_present_shape = shape, declared, False

    def reopen(self) -> None:
        """Let a resource variable take any shape. Ops that saw the old shape still demand it."""
        if self.cell is not None:
            self.cell.reopen()
        else:
            self.handle.op.attributes = {**self.handle.op.attributes, "shape": None}
            self.handle._fact = Fact(dtypes.resource, (), None, Content(self.dtype, None))
            Cell.reopenings += 1
        if self.snapshot is not None:
            self.snapshot._fact = Fact(self.dtype, None)
        self.shape, self.declared = TensorShape(None), None
        self.shows_present_shape = self.cell is not None


def _initial_tensor(initial_value: Any, dtype: Any) -> Tensor:
    if callable(initial_value):
        with scopes.entered_name_scope("Initializer"):
            return convert_to_tensor(initial_value(), dtype, name="initial_value")
    return convert_to_tensor(initial_value, dtype, name="initial_value")


def _declared_shape(initial: Tensor, shape: Any) -> DeclaredShape:
    if shape is None:
        return as_pattern(initial.shape)
    declared = as_declared(shape)
    if not initial.shape.is_compatible_with(numbers_of(declared)):
        message = (
            f"The initial value's shape {initial.shape} is not compatible with "
            f"the variable's declared shape {show(declared)}."
        )
        raise ValueError(located(message, user_location()))
    return declared


def _lifted_into_graph(initial: Tensor) -> Tensor:
    outside = lifting.lifted(initial)
    if outside is None:
        message = (
            "The initial value of a variable in a graph cannot depend on the running of a "
            "function, a branch or a loop. Compute it outside, or under tf.init_scope()."
        )
        raise ValueError(located(message, user_location()))
    return outside


@contextlib.contextmanager
def _in_outermost_graph(initial_value: Any, name: str | None) -> Iterator[str]:
    """Enter the scope of a new variable, and give the exact name of its node."""
    with (
        scopes.init_scope(),
        scopes.inside(scopes.graph_of([initial_value])),
        scopes.entered_name_scope(name or "Variable") as scope,
    ):
        yield scope


def create_handle(
    initial_value: Any, name: str | None, dtype: Any, shape: Any, validate_shape: bool, lifts: bool
) -> Storage:
    """The storage of a resource variable. With neither `shape` nor validation its rank is open."""
    if shape is None and not validate_shape:
        storage = create_handle(initial_value, name, dtype, TensorShape(None), True, lifts)
        storage.shows_present_shape = storage.cell is not None
        return storage
    traces = lifting.enclosing_traces()
    if traces and (not lifts or any(trace.repeated for trace in traces)):
        with scopes.entered_name_scope(name or "Variable") as scope:
            return _graph_handle(scope, _initial_tensor(initial_value, dtype), shape, "")
    if scopes.outermost_graph() is None:
        return _eager_handle(initial_value, name, dtype, shape)
    with _in_outermost_graph(initial_value, name) as scope:
        initial = _lifted_into_graph(_initial_tensor(initial_value, dtype))
        return _graph_handle(scope, initial, shape, scope[:-1])


def _graph_handle(scope: str, initial: Tensor, shape: Any, shared_name: str) -> Storage:
    dtype, shape = initial.dtype.base_dtype, _declared_shape(initial, shape)
    handle = VarHandleOp(dtype=dtype, shape=shape, shared_name=shared_name, name=scope)
    initial = handle.graph.capture(initial)
    initializer = AssignVariableOp(handle, initial, name="Assign")
    snapshot = ReadVariableOp(handle, dtype=dtype, name="Read/ReadVariableOp")
    return Storage(handle.op.name, handle, dtype, shape, None, initializer, initial, snapshot)


def _eager_handle(initial_value: Any, name: str | None, dtype: Any, shape: Any) -> Storage:
    scope, name = scopes.get_current_name_scope(), name or "Variable"
    name = name[:-1] if name.endswith("/") else f"{scope}/{name}" if scope else name
    with context.changed(tapes=()):
        initial = _initial_tensor(initial_value, dtype)
        dtype, shape = initial.dtype.base_dtype, _declared_shape(initial, shape)
        cell = Cell(dtype, shape, name)
        handle = Tensor(cell.boxed(), dtypes.resource)
        value = initial if current_graph() is None else lifting.lifted(initial)
        if value is None:
            lifting.initialize_when_reached(handle, initial)
        elif value._value is None:
            raise ValueError(f"An eager variable cannot start from {value!r}, a graph's tensor.")
        else:
            _declared_shape(value, TensorShape(None) if shape is None else shape)
            cell.assign(value._value)
    return Storage(name, handle, dtype, shape, cell)


def create_reference(
    initial_value: Any, name: str | None, dtype: Any, shape: Any, validate_shape: bool, lifts: bool
) -> Storage:
    """The storage of a reference variable, with TensorFlow 1's four nodes."""
    with _in_outermost_graph(initial_value, name) as scope:
        initial = _lifted_into_graph(_initial_tensor(initial_value, dtype))
        if shape is None and not validate_shape:
            shape = TensorShape(None)
        elif shape is None and not initial.shape.is_fully_defined():
            message = (
                f"The initial_value must have a shape specified, but it is {initial!r}. "
                "Pass `shape`, or validate_shape=False."
            )
            raise ValueError(located(message, user_location()))
        shape = _declared_shape(initial, shape)
        reference = VariableV2(shape=shape, dtype=initial.dtype, name=scope)
        initial = reference.graph.capture(initial)
        initializer = Assign(reference, initial, validate_shape=shape is not None).op
        snapshot = Identity(reference, name="read")
    name = reference.op.name
    return Storage(name, reference, reference.dtype, shape, None, initializer, initial, snapshot)
