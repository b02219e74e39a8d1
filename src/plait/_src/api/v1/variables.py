"""Version 1's variables, and the functions that assign, list and initialize them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from plait._src.core import dtypes, switches
from plait._src.core.conversion import convert_to_tensor, unwrapped
from plait._src.core.graph import executing_eagerly, get_default_graph, is_reference
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend import lifting, scopes, variables
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.reference_variables import RefVariable
from plait._src.frontend.variable_creators import VariableType
from plait._src.frontend.variables import VariableAggregation, VariableSynchronization
from plait._src.ops.gathering import GatherV2, Where
from plait._src.ops.joining import Pack
from plait._src.ops.logic import LogicalNot
from plait._src.ops.references import Assign, AssignAdd, AssignSub, IsVariableInitialized
from plait._src.ops.shaping import Reshape

__all__ = [
    "Variable",
    "all_variables",
    "assign",
    "assign_add",
    "assign_sub",
    "global_variables",
    "global_variables_initializer",
    "initialize_all_variables",
    "initialize_local_variables",
    "initialize_variables",
    "is_variable_initialized",
    "local_variables",
    "local_variables_initializer",
    "model_variables",
    "moving_average_variables",
    "report_uninitialized_variables",
    "scatter_add",
    "scatter_div",
    "scatter_max",
    "scatter_min",
    "scatter_mul",
    "scatter_sub",
    "scatter_update",
    "trainable_variables",
    "variables_initializer",
]


class _AnyVariable(VariableType):
    def __instancecheck__(cls, instance: Any) -> bool:
        if cls is Variable:
            return isinstance(instance, variables.Variable)
        return super().__instancecheck__(instance)

    @property
    def __signature__(cls) -> inspect.Signature:
        return inspect.signature(create_variable) if cls is Variable else super().__signature__

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return (create_variable if cls is Variable else super().__call__)(*args, **kwargs)


class Variable(variables.Variable, metaclass=_AnyVariable):
    """Makes a reference or a resource variable. Every variable counts as an instance."""


def create_variable(
    initial_value: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    validate_shape: bool = True,
    caching_device: Any = None,
    name: str | None = None,
    variable_def: Any = None,
    dtype: Any = None,
    expected_shape: Any = None,
    import_scope: str | None = None,
    constraint: Any = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
    shape: Any = None,
) -> variables.Variable:
    if variable_def is not None and initial_value is None:
        return variables.Variable.from_proto(variable_def, import_scope)
    if use_resource is None:
        use_resource = switches.resource_variables
    needs_handle = scopes.outermost_graph() is None or lifting.enclosing_traces()
    return (variables.Variable if use_resource or needs_handle else RefVariable)(
        initial_value,
        trainable,
        validate_shape,
        caching_device,
        name,
        variable_def,
        dtype,
        import_scope,
        constraint,
        synchronization,
        aggregation,
        shape,
        collections=collections,
    )


def _is_reference(ref: Any) -> bool:
    if isinstance(ref, variables.Variable):
        return isinstance(ref, RefVariable)
    if not (isinstance(ref, Tensor) and is_reference(ref)):
        raise TypeError(f"Only a variable can be assigned to, not {ref!r}.")
    return True


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """Give a variable a value. Without `validate_shape`, it takes a value of any shape."""
    if isinstance(ref, Tensor) and hasattr(ref, "assign"):
        # A slice of a variable.
        return ref.assign(value, name=name)
    if not _is_reference(ref := unwrapped(ref)):
        if validate_shape is not None and not validate_shape:
            value = ref._operand(value)
            # A value that may fit leaves the shape as it is, since TensorFlow accepts that one.
            if not ref._storage.shape.is_compatible_with(value.shape):
                ref._storage.reopen()
        return ref.assign(value, name=name)
    return Assign(ref, value, validate_shape=validate_shape, use_locking=use_locking, name=name)


def assign_add(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Add to a variable."""
    if not _is_reference(ref := unwrapped(ref)):
        return ref.assign_add(value, name=name)
    return AssignAdd(ref, value, use_locking=use_locking, name=name)


def assign_sub(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Subtract from a variable."""
    if not _is_reference(ref := unwrapped(ref)):
        return ref.assign_sub(value, name=name)
    return AssignSub(ref, value, use_locking=use_locking, name=name)


def _scattering(kind: str, summary: str, locks: bool = False) -> Callable[..., Any]:
    def scatter(
        ref: Any, indices: Any, updates: Any, use_locking: bool = locks, name: str | None = None
    ) -> Any:
        if not _is_reference(ref := unwrapped(ref)):
            return ref._scatter(kind, IndexedSlices(updates, indices), name)
        return OPS[f"Scatter{kind}"](ref, indices, updates, use_locking=use_locking, name=name)

    scatter.__name__ = scatter.__qualname__ = f"scatter_{kind.lower()}"
    scatter.__doc__ = summary
    return scatter


scatter_update = _scattering("Update", "Replace a variable's rows `indices`.", locks=True)
scatter_add = _scattering("Add", "Add to a variable's rows `indices`.")
scatter_sub = _scattering("Sub", "Subtract from a variable's rows `indices`.")
scatter_mul = _scattering("Mul", "Multiply a variable's rows `indices`.")
scatter_div = _scattering("Div", "Divide a variable's rows `indices`.")
scatter_min = _scattering("Min", "Lower a variable's rows `indices` to `updates`.")
scatter_max = _scattering("Max", "Raise a variable's rows `indices` to `updates`.")


def global_variables(scope: str | None = None) -> list[Any]:
    """The default graph's global variables."""
    return get_default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Any]:
    """The default graph's local variables."""
    return get_default_graph().get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    """The variables that optimizers train by default."""
    return get_default_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Any]:
    """The variables in the collection `MODEL_VARIABLES`."""
    return get_default_graph().get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Any]:
    """The variables whose moving averages are kept."""
    return get_default_graph().get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Any], name: str = "init") -> Node | None:
    """An op that initializes the variables in the order they were made, so one may read another."""
    if executing_eagerly():
        return None
    return scopes.group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Node | None:
    """An op that initializes the global variables."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Node | None:
    """An op that initializes the local variables."""
    return variables_initializer(local_variables())


all_variables = global_variables
initialize_variables = variables_initializer
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer


def is_variable_initialized(variable: Any) -> Tensor:
    """A boolean tensor: whether `variable` has a value."""
    if _is_reference(variable):
        return IsVariableInitialized(variable)
    return variable.is_initialized()


def report_uninitialized_variables(
    var_list: Iterable[Any] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of those variables, by default the global and local ones, that have no value."""
    listed = global_variables() + local_variables() if var_list is None else list(var_list)
    with scopes.entered_name_scope(name):
        names = convert_to_tensor([v.name.removesuffix(":0") for v in listed], dtypes.string)
        if not listed:
            return names
        missing = LogicalNot(Pack([is_variable_initialized(variable) for variable in listed]))
        return GatherV2(names, Reshape(Where(missing), [-1]), 0)
