"""Where `get_variable` finds its variables by name, and how it makes the missing ones."""

from __future__ import annotations

import contextlib
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.api import creation, indexing, initializers
from plait._src.api.refusals import refuse
from plait._src.api.v1 import partitioned
from plait._src.api.v1.variables import Variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import get_default_graph
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.variables import VariableAggregation, VariableSynchronization


class _Chosen(threading.local):
    variables: dict[str, Any] | None = None


_chosen = _Chosen()


class EagerVariableStore:
    """While it is the default, `get_variable` keeps its variables here, and always reuses them."""

    def __init__(self) -> None:
        self._variables: dict[str, Any] = {}

    @contextlib.contextmanager
    def as_default(self) -> Iterator[None]:
        before, _chosen.variables = _chosen.variables, self._variables
        try:
            yield
        finally:
            _chosen.variables = before

    def variables(self) -> list[Any]:
        whole = partitioned.PartitionedVariable
        return [v for _, v in sorted(self._variables.items()) if not isinstance(v, whole)]

    def trainable_variables(self) -> list[Any]:
        return [variable for variable in self.variables() if variable.trainable]

    def non_trainable_variables(self) -> list[Any]:
        return [variable for variable in self.variables() if not variable.trainable]


def of_graph(key: str, make: Callable[[], Any]) -> Any:
    """The outermost graph's own object of a kind, which is made on first use."""
    with scopes.inside(scopes.outermost_graph()):
        # A key that is not a string is never exported.
        holder = get_default_graph().get_collection_ref((key,))
    if not holder:
        holder.append(make())
    return holder[0]


def get_or_create(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    reuse: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """The innermost getter, which custom getters are given."""
    options = dict(locals())
    for key in ("name", "shape", "dtype", "initializer", "reuse", "partitioner"):
        del options[key]
    is_value = initializer is not None and not callable(initializer)
    dtype = dtypes.as_dtype(dtypes.float32 if dtype is None else dtype).base_dtype
    is_scalar, shape = isinstance(shape, (list, tuple)) and not shape, TensorShape(shape)
    is_parted = partitioner is not None and not is_scalar
    if is_value and is_parted:
        initializer = convert_to_tensor(initializer)
        shape, dtype = shape.merge_with(initializer.shape), initializer.dtype.base_dtype
    elif is_value and shape.rank is not None:
        raise refuse(f"The initializer of {name} is a value, so do not specify shape as well.")
    if scopes.outermost_graph() is None:
        # Without a store, eager code shares variables by keeping them, so each call makes one.
        known = {} if _chosen.variables is None else _chosen.variables
        reuse = name in known
    else:
        known = of_graph("variables", dict) if _chosen.variables is None else _chosen.variables
    if name in known:
        _require_same_parts(known[name], name, partitioner if is_parted else None, reuse)
        return _reused(known[name], name, shape, dtype, reuse)
    if reuse is True:
        raise refuse(
            f"Variable {name} does not exist among those that tf.get_variable has made, and its "
            "scope only reuses. With reuse=tf.AUTO_REUSE, the scope would make it."
        )
    if not is_parted:
        known[name] = _create(name, shape, dtype, initializer, None, **options)
        return known[name]
    counts = partitioned.counts_from(partitioner, shape, dtype)
    parts = []
    for index, (offset, own) in enumerate(partitioned.extents(shape.as_list(), counts)):
        first = indexing.slice(initializer, offset, own) if is_value else initializer
        place, part = partitioned.PartitionInfo(shape.as_list(), offset), f"{name}/part_{index}"
        known[part] = _create(part, TensorShape(own), dtype, first, place, **options)
        parts.append(known[part])
    known[name] = partitioned.PartitionedVariable(name, shape, dtype, parts, counts)
    return known[name]


def _create(
    name: str,
    shape: TensorShape,
    dtype: Any,
    initializer: Any,
    place: partitioned.PartitionInfo | None,
    regularizer: Any,
    **options: Any,
) -> Any:
    if initializer is None or callable(initializer):
        initializer = _initial_value(name, initializer, shape, dtype, place)
        options["dtype"] = dtype
    with scopes.entered_name_scope(None):
        variable = Variable(initializer, name=name, **options)
    if regularizer and scopes.outermost_graph() is not None:
        with scopes.init_scope(), scopes.entered_name_scope(f"{name}/Regularizer/"):
            loss = regularizer(variable)
            if loss is not None:
                variable.graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return variable


def _require_same_parts(found: Any, name: str, partitioner: Any, reuse: Any) -> None:
    if not isinstance(found, partitioned.PartitionedVariable):
        if partitioner is not None:
            raise refuse(f"A partitioner was given, but variable {name} exists in one piece.")
    elif partitioner is None:
        if reuse is not True:
            raise refuse(f"No partitioner was given, but variable {name} exists in parts.")
    elif partitioned.counts_from(partitioner, found.shape, found.dtype) != found._get_partitions():
        raise refuse(f"Cannot share variable {name}: its parts are {found._get_partitions()}.")


def _reused(variable: Any, name: str, shape: TensorShape, dtype: Any, reuse: Any) -> Any:
    if reuse is False or reuse is None:
        is_parted = isinstance(variable, partitioned.PartitionedVariable)
        first = next(iter(variable)) if is_parted else variable
        raise refuse(
            f"Variable {name} already exists. To share it, give its scope reuse=True or "
            f"reuse=tf.AUTO_REUSE. It was made at\n  {first.op.location}\nand "
            "asked for again at"
        )
    if not shape.is_compatible_with(variable.shape):
        raise refuse(f"Cannot share variable {name}: its shape is {variable.shape}, not {shape}.")
    if variable.dtype.base_dtype is not dtype:
        found = variable.dtype.base_dtype.name
        raise refuse(f"Cannot share variable {name}: its dtype is {found}, not {dtype.name}.")
    return variable


def _initial_value(name: str, initializer: Any, shape: TensorShape, dtype: Any, place: Any) -> Any:
    if isinstance(initializer, type):
        initializer = initializer()
    if not shape.is_fully_defined():
        if initializer is None or _needs_arguments(initializer):
            raise refuse(f"The shape of the new variable {name} must be known, not {shape}.")
        return initializer
    sizes = shape.as_list()
    if initializer is None and dtype.is_floating:
        initializer = initializers.glorot_uniform_initializer()
    elif initializer is None:
        if dtype.is_complex:
            raise refuse(f"The {dtype.name} variable {name} needs an initializer.")
        return lambda: creation.zeros(sizes, dtype)
    options = {"dtype": dtype}
    if "partition_info" in inspect.signature(initializer).parameters:
        options["partition_info"] = place
    return lambda: initializer(sizes, **options)


def _needs_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    return False
