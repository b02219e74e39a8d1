"""What `TFE_Execute` runs: an op with its attributes decoded and its input types checked."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plait._src.capi.eager import CContext, CTensorHandle
from plait._src.core import context as ambient, dtypes, errors, seams
from plait._src.core.application import run_kernel
from plait._src.core.facts import Array, Fact, dtype_of_array
from plait._src.core.registry import OPS, Op
from plait._src.core.signature import REQUIRED
from plait._src.frontend.attributes import attributes_from_proto
from plait._src.frontend.importer import functions
from plait._src.frontend.libraries import FUNCTIONAL_OPS, copy_of
from plait._src.ops.cells import Cell
from plait._src.runtime.executable import Executable

DESTROY = "DestroyResourceOp"
"""Only a context has variables that can be destroyed, so this is not a registered op."""
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The shared name with which TensorFlow's clients ask for a variable that is not shared."""


class Kernel(NamedTuple):
    run: Callable[[list[Array]], list[Array]]
    output_count: int


def make_kernel(
    context: CContext, node_def: Any, inputs: Sequence[CTensorHandle], early: Sequence[str]
) -> Kernel:
    """`early` names the attributes that were set before the last input was added."""
    if node_def.op in context.library or node_def.op in FUNCTIONAL_OPS:
        return _function_kernel(context, node_def, inputs)
    if node_def.op == DESTROY:
        if [handle.dtype for handle in inputs] != [dtypes.resource]:
            raise TypeError(f"{DESTROY} takes one resource.")
        forgives = node_def.attr.get("ignore_lookup_error")
        return Kernel(functools.partial(_destroy, forgives is None or forgives.b), 0)
    op = OPS.get(node_def.op)
    if op is None:
        raise errors.NotFoundError(None, None, f"The function {node_def.op!r} has been removed.")
    if op.reference:
        raise NotImplementedError(f"{op.name} works on references, which only a graph has.")
    arguments = op.signature.group(inputs)
    attributes = _attributes(op, copy_of(node_def), arguments, early)
    if "state" in attributes:
        key = op, *[handle.dtype for handle in inputs], *attributes.items()
        attributes["state"] = context.states.setdefault(key, {})
    run: Callable[..., list[Array]] = _run
    if op.name == "VarHandleOp":
        run = functools.partial(_find_variable, context)
    elif op.name == "AssignVariableOp" and attributes["validate_shape"]:
        run = _assign_same_shape
    elif op.runs_python:
        run = _run_apart
    elif any(port.is_list for port in op.signature.inputs):
        run = _run_with_lists
    return Kernel(functools.partial(run, op, attributes), op.count_outputs(arguments, attributes))


def _attributes(op: Op, node_def: Any, arguments: Any, early: Sequence[str]) -> dict[str, Any]:
    try:
        implied = op.signature.implied_attributes(arguments)
    except TypeError as error:
        raise TypeError(str(error).removesuffix(" Use tf.cast.")) from None
    # An input sets its type attribute, and the first value of an attribute stands.
    for name in implied:
        if name in node_def.attr and name not in early and name not in op.signature.attributes:
            del node_def.attr[name]
    for name, declared in op.signature.attributes.items():
        if declared.default is REQUIRED and name not in node_def.attr:
            raise errors.NotFoundError(None, None, f"{op.name} needs the attribute {name!r}.")
    return attributes_from_proto(op, node_def, arguments)


def _run(op: Op, attributes: dict[str, Any], arrays: list[Array]) -> list[Array]:
    for array in arrays:
        if array.size >= op.large_size:
            return seams.run_large(op, arrays, attributes) or run_kernel(op, arrays, attributes)
    return run_kernel(op, arrays, attributes)


def _run_with_lists(op: Op, attributes: dict[str, Any], arrays: list[Array]) -> list[Array]:
    return run_kernel(op, op.signature.group(arrays), attributes)


def _run_apart(op: Op, attributes: dict[str, Any], arrays: list[Array]) -> list[Array]:
    """The kernel may apply other ops, which must not join a graph that the host is building."""
    with ambient.changed(graph=None, forced_eager=True, tapes=()):
        return _run_with_lists(op, attributes, arrays)


def _find_variable(
    context: CContext, op: Op, attributes: dict[str, Any], arrays: list[Array]
) -> list[Array]:
    dtype, name = attributes["dtype"], attributes["shared_name"]
    # Handles of one name may declare different shapes, so the shape binds nothing.
    cell = Cell(dtype, None, name)
    if name != _ANONYMOUS:
        key = attributes["container"] or "localhost", name
        found = context.variables.setdefault(key, cell)
        if found.dtype is dtype or found.peek() is not None:
            cell = found
        context.variables[key] = cell
    return [cell.boxed()]


def _assign_same_shape(op: Op, attributes: dict[str, Any], arrays: list[Array]) -> list[Array]:
    current, value = arrays[0].item().peek(), arrays[1]
    if current is not None and current.shape != value.shape:
        raise ValueError(
            f"Cannot assign a value of shape {list(value.shape)} "
            f"to a variable of shape {list(current.shape)}."
        )
    return run_kernel(op, arrays, attributes)


def _destroy(forgives: bool, arrays: list[Array]) -> list[Array]:
    cell = arrays[0].item()
    with cell.lock:
        if cell.value is None and not forgives:
            raise errors.NotFoundError(None, None, f"The variable {cell.name!r} does not exist.")
        cell.value = None
    return []


def _function_kernel(context: CContext, node_def: Any, inputs: Sequence[CTensorHandle]) -> Kernel:
    facts = [Fact(x.dtype, None if x.dtype.is_numpy_compatible else ()) for x in inputs]
    with ambient.changed(tapes=(), origin=None):
        graph = functions.as_graph(context.library, copy_of(node_def), facts)
    executable = Executable(graph.parameters, graph.results, graph.effects)
    return Kernel(executable.run, len(graph.results))


def handles_for(arrays: list[Array]) -> list[int]:
    """The addresses of new handles, which the client owns."""
    return [id(CTensorHandle(array, dtype_of_array(array)).give()) for array in arrays]
