"""`apply`: the one way to apply an op. It runs the op or records it, and tells any tape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.core import context, dtypes, errors, numerics, observers, seams, switches
from plait._src.core.conflicts import describe_conflict, describe_failure
from plait._src.core.context import state
from plait._src.core.conversion import (
    contains_tensor,
    convert_to_tensor,
    dtype_of,
    is_tensor_like,
    literal,
)
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, dtype_of_array, fact_of_array
from plait._src.core.graph import Graph, current_graph, foreign_tensor_error
from plait._src.core.inference import infer
from plait._src.core.locations import located, user_location
from plait._src.core.node import Node, flatten, map_arguments
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes.requirements import ShapeError

if TYPE_CHECKING:
    from plait._src.core.registry import Op

_MOST_ACCEPTED_SHAPES = 256
_SIZE_TYPES = ("Tshape", "Tmultiples", "Tpaddings")
"""These are int32 by default, so TensorFlow casts a list of other tensors to that."""


def apply(op: Op, arguments: Sequence[Any], attributes: dict[str, Any], name: str | None) -> Any:
    """Apply `op` to tensors, or to values that convert to them. `attributes` must be complete.

    Returns a tensor, a list of them, or for an op with no outputs its node (`None` eagerly).
    """
    graph = current_graph()
    if graph is None or not graph.building_function:
        graph = _graph_of_inputs(arguments) or graph
    node = None
    if graph is None:
        arguments = _convert(op, arguments, None)
        outputs = _run(op, arguments, attributes)
    else:
        arguments = _convert(op, arguments, graph)
        if graph.adapt is not None:
            arguments = graph.adapt(op, arguments, attributes)
        captured = map_arguments(graph.capture, arguments)
        if graph.rewrite is not None:
            outputs = graph.rewrite(op, captured, attributes)
        else:
            node = record(graph, op, captured, attributes, name)
            outputs = list(node.outputs)
    if switches.check_numerics:
        numerics.check_outputs(op, outputs, graph)
    for tape in state.tapes:
        tape.record(op, arguments, attributes, outputs)
    if op.signature.has_one_output:
        return outputs[0]
    return outputs if op.signature.outputs else node


def _graph_of_inputs(arguments: Sequence[Any]) -> Graph | None:
    """As in TensorFlow 1, an op joins the graph of its inputs even if that is not the default."""
    for argument in arguments:
        if type(argument) is Tensor:
            if argument._value is None:
                if argument._node.graph.building_function:
                    raise foreign_tensor_error(argument)
                return argument._node.graph
        elif type(argument) is list and (graph := _graph_of_inputs(argument)):
            return graph
    return None


def _convert(op: Op, arguments: Sequence[Any], graph: Graph | None) -> list[Any]:
    """Tensors for all arguments. Python values take the type of the tensors beside them."""
    ports = op.signature.inputs
    if len(arguments) != len(ports):
        raise TypeError(f"{op.name} takes {len(ports)} inputs, but got {len(arguments)}.")
    bound: dict[str | None, DType] = {}
    for port, argument in zip(ports, arguments, strict=True):
        for item in argument if port.is_list else (argument,):
            if port.variable and is_tensor_like(item):
                dtype = item.dtype._base if type(item) is Tensor else dtype_of(item)
                bound.setdefault(port.variable, dtype)
    converted: list[Any] = []
    for port, argument in zip(ports, arguments, strict=True):
        tensors = []
        for item in argument if port.is_list else (argument,):
            if type(item) is not Tensor:
                wanted = port.fixed or bound.get(port.variable)
                allowed = op.signature.allowed.get(port.variable or "", dtypes.ANY)
                given, item = item, _convert_one(item, wanted, allowed, graph)
                is_refused = port.variable in _SIZE_TYPES and item.dtype._base not in allowed
                if is_refused and type(given) in (list, tuple) and contains_tensor(given):
                    item = _convert_one(given, dtypes.int32, allowed, graph)
                if port.variable:
                    bound.setdefault(port.variable, item.dtype._base)
            tensors.append(item)
        converted.append(tensors if port.is_list else tensors[0])
    return converted


def _convert_one(
    value: Any, dtype: DType | None, allowed: frozenset[DType], graph: Graph | None
) -> Tensor:
    if contains_tensor(value):
        hint = None if is_tensor_like(value) else dtype
        if graph is state.graph:
            return convert_to_tensor(value, hint)
        with context.changed(graph=graph):
            return convert_to_tensor(value, hint)
    try:
        array = operand_array(value, dtype, allowed)
    except (TypeError, ValueError) as error:
        raise type(error)(located(str(error), user_location())) from None
    if graph is None:
        return Tensor(array, dtype or dtype_of_array(array))
    return graph.add_constant(fact_of_array(array))


def operand_array(value: Any, dtype: DType | None, allowed: frozenset[DType]) -> Array:
    """The array for a Python value. An empty list is of floats only if the op takes them."""
    array = literal(value, dtype)
    if not array.size and dtype is None and dtypes.float32 not in allowed:
        return array.astype(np.int32) if array.dtype.kind == "f" else array
    return array


def record(
    graph: Graph, op: Op, arguments: Sequence[Any], attributes: dict[str, Any], name: str | None
) -> Node:
    """Add a node whose arguments are tensors of `graph`, with the facts that its rule infers."""
    facts = map_arguments(fact_of, arguments)
    try:
        inference = infer(op, facts, attributes, graph.late_errors)
    except (ShapeError, TypeError) as error:
        location = state.origin.location if state.origin else user_location()
        if isinstance(error, TypeError):
            raise TypeError(located(str(error), location)) from None
        failure = ValueError(
            describe_conflict(str(error), graph, op, arguments, attributes, location)
        )
        if observers.current is None or not observers.current.defers(failure):
            raise failure from None
        inference = infer(op, facts, attributes, True)
    node = graph.add_node(op, arguments, attributes, inference.facts, name)
    if inference.requirements or inference.impossible:
        node.requirements, node.impossible = inference.requirements, inference.impossible
    if observers.current is not None:
        observers.current.built(node)
    return node


def _run(op: Op, arguments: list[Any], attributes: dict[str, Any]) -> list[Tensor]:
    tensors = flatten(arguments)
    for tensor in tensors:
        if tensor._value is None:
            raise foreign_tensor_error(tensor)
    try:
        op.signature.bind_types(arguments)
    except TypeError as error:
        raise errors.invalid_argument(located(str(error), user_location())) from None
    arrays = map_arguments(lambda tensor: tensor._value, arguments)
    results = None
    if any(tensor._value.size >= op.large_size for tensor in tensors):
        results = seams.run_large(op, arrays, attributes)
    if results is None:
        results = run_kernel(op, arrays, attributes)
    return [Tensor(array, dtype_of_array(array)) for array in results]


def run_kernel(
    op: Op, arrays: Sequence[Any], attributes: dict[str, Any], node: Node | None = None
) -> list[Array]:
    """Run an op's NumPy kernel. Failures become TensorFlow's errors and name the user's line."""
    if op.runs_python:
        result = op.kernel(*arrays, **attributes)
    else:
        try:
            if op.self_checking:
                pass
            elif node is None:
                check_shapes(op, arrays, attributes)
            elif (shapes := _shapes_of(arrays)) != node.accepted_shapes:
                node.accepted_shapes = shapes if check_shapes(op, arrays, attributes) else None
            result = state.run_quietly(op.kernel, *arrays, **attributes)
        except (ValueError, IndexError, TypeError, OverflowError, MemoryError) as error:
            raise _explain(op, arrays, attributes, error, node) from None
        except errors.OpError as error:
            raise _locate(type(error), error.message, node) from None
    if op.signature.has_one_output:
        return [result if type(result) is np.ndarray else as_array(result)]
    if not result:
        return []
    return [item if type(item) is np.ndarray else as_array(item) for item in result]


def _shapes_of(arrays: Sequence[Any]) -> list[Any]:
    shapes = []
    for array in arrays:
        shapes.append(_shapes_of(array) if type(array) is list else array.shape)
    return shapes


def as_array(item: Any) -> Array:
    return np.array(item, object) if isinstance(item, bytes) else np.asarray(item)


class _WatchedFact(Fact):
    """The fact of an array, which notes whether anything asks for its value."""

    __slots__ = ("_array", "was_read")

    def __init__(self, array: Array) -> None:
        self.dtype, self.shape, self.content = dtype_of_array(array), array.shape, None
        self._array, self.was_read = array, False

    def __getattr__(self, name: str) -> Array:
        if name != "value":
            raise AttributeError(name)
        self.was_read = True
        return self._array


def check_shapes(op: Op, arrays: Sequence[Any], attributes: dict[str, Any]) -> bool:
    """Run the shape rule, unless it has already accepted such shapes and the values it read.

    Returns whether it is known to accept all values of these shapes and types.
    """
    parts: list[Any] = [*attributes.items()]
    for array in arrays:
        if type(array) is list:
            parts.append(tuple([(item.shape, item.dtype) for item in array]))
        else:
            parts.append((array.shape, array.dtype))
    key = tuple(parts)
    try:
        if key in op.accepted_shapes:
            return True
    except TypeError:  # An attribute does not hash.
        _check(op, arrays, attributes)
        return False
    flat = flatten(arrays)
    if objects := [array for array in flat if array.dtype.kind == "O"]:
        # Handles and lists have contents that a rule may look at, and strings have none.
        if any(dtype_of_array(array) is not dtypes.string for array in objects):
            _check(op, arrays, attributes)
            return False
        if (key := (*key, dtypes.string)) in op.accepted_shapes:
            return True
    # What a rule reads is mostly a shape or some axes, which are the same from call to call.
    numbers = [
        array.tobytes() if array.ndim < 2 and array.size <= 8 and array.dtype.kind == "i" else None
        for array in flat
    ]
    if (valued_key := (key, *numbers)) in op.accepted_shapes:
        return False
    facts = map_arguments(_WatchedFact, arrays)
    op.shape_rule(facts, attributes)
    read = [known for fact, known in zip(flatten(facts), numbers, strict=True) if fact.was_read]
    if None not in read:
        if len(op.accepted_shapes) >= _MOST_ACCEPTED_SHAPES:
            op.accepted_shapes.clear()
        op.accepted_shapes.add(valued_key if read else key)
    return not read


def _check(op: Op, arrays: Sequence[Any], attributes: dict[str, Any]) -> None:
    op.shape_rule(map_arguments(fact_of_array, arrays), attributes)


def _explain(
    op: Op, arrays: Sequence[Any], attributes: dict[str, Any], error: Exception, node: Node | None
) -> errors.OpError:
    if isinstance(error, MemoryError):
        return _locate(errors.ResourceExhaustedError, f"{op.name} ran out of memory.", node)
    if op.self_checking:
        # The shape rule words a conflict better than NumPy does.
        try:
            _check(op, arrays, attributes)
        except ShapeError as conflict:
            error = conflict
    if not isinstance(error, ShapeError):
        return _locate(errors.InvalidArgumentError, f"{op.name} failed: {error}", node)
    if node is None:
        tensors = map_arguments(lambda array: Tensor(array, dtype_of_array(array)), arrays)
        text = describe_conflict(
            f"{op.name} {error}.", None, op, tensors, attributes, user_location()
        )
    else:
        # The inputs of an op from an expansion are not those that the user gave.
        is_own = (node.origin or node).definition is op
        operands = map_arguments(fact_of_array, arrays) if is_own else None
        text = describe_failure(f"{op.name} {error}.", node, operands)
    return errors.InvalidArgumentError(None, node, text)


def _locate(kind: type[errors.OpError], message: str, node: Node | None) -> errors.OpError:
    return kind(None, node, node.describe(message) if node else located(message, user_location()))
