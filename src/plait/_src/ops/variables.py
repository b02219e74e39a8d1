"""Variables through handles. Plans know reads and assignments; the rest expand to those."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, NUMBERS, DType
from plait._src.core.facts import Array, Content, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Bool, DeclaredShape, Resource, T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.cells import Cell
from plait._src.ops.plumbing import pass_on
from plait._src.ops.primitives import regroup
from plait._src.ops.rules import scalar
from plait._src.shapes.requirements import ShapeError, instantiate, require_pattern
from plait._src.shapes.sizes import Shape


def handle_fact(*, dtype: DType, shape: DeclaredShape) -> Fact:
    return Fact(dtypes.resource, (), None, Content(dtype, shape))


@op(shape=handle_fact, stateful=True)
def VarHandleOp(
    *, dtype: DType, shape: DeclaredShape, container: str = "", shared_name: str = ""
) -> Resource:
    """A new variable. In a session's graph, the session's variable of that name."""
    return Cell(dtype, shape, shared_name or "Variable").boxed()


def declared_by(handle: Fact, dtype: DType) -> Any:
    """The shape pattern of the variable behind `handle`, which must hold `dtype`."""
    if handle.content is None:
        return None
    if handle.content.dtype is not dtype:
        raise ShapeError(f"got {dtype.name} for a variable of {handle.content.dtype.name}")
    return handle.content.shape


def read_shape(resource: Fact, *, dtype: DType) -> Shape:
    return instantiate(declared_by(resource, dtype))


@op(shape=read_shape, dtype="dtype", stateful=True, self_checking=True)
def ReadVariableOp(resource: Resource, *, dtype: DType) -> Array:
    """The variable's present value. The gradient of a handle is that of its value."""
    value = resource.item().read()
    if resource.item().dtype is not dtype:
        raise TypeError("wrong dtype")
    return value


ReadVariableOp.gradient(pass_on)


def fits_variable(resource: Fact, value: Fact) -> None:
    require_pattern(value.shape, declared_by(resource, value.dtype), "the variable's new value")


@op(T=ANY, shape=fits_variable, effectful=True, differentiable=False)
def AssignVariableOp(resource: Resource, value: T, *, validate_shape: bool = False) -> None:
    """Give the variable a value, which must always fit its declared shape."""
    resource.item().assign(value)


def require_same_shape(current: Shape, value: Shape) -> None:
    require_pattern(value, current, "the update")


def _update(cell: Cell, combine: np.ufunc, value: Array) -> None:
    with cell.lock:
        current = cell.read()
        if current.shape != value.shape or current.dtype != value.dtype:
            require_same_shape(current.shape, value.shape)
            raise TypeError("wrong dtype")
        del current  # It would count as a reader.
        cell.update(lambda target: combine(target, value, out=target))


@op(T=NUMBERS, shape=fits_variable, effectful=True, self_checking=True, differentiable=False)
def AssignAddVariableOp(resource: Resource, value: T) -> None:
    """Add `value`, which has the variable's present shape."""
    _update(resource.item(), np.add, value)


@op(T=NUMBERS, shape=fits_variable, effectful=True, self_checking=True, differentiable=False)
def AssignSubVariableOp(resource: Resource, value: T) -> None:
    """Subtract `value`, which has the variable's present shape."""
    _update(resource.item(), np.subtract, value)


@op(shape=scalar, dtype="T", effectful=True, differentiable=False)
def ResourceCountUpTo(resource: Resource, *, limit: int, T: DType) -> Array:
    """Add one to an integer scalar, and give its old value. At `limit`, raise instead."""
    cell = resource.item()
    with cell.lock:
        before = cell.read()
        if before.ndim or cell.dtype is not T or T not in dtypes.INDICES:
            raise errors.invalid_argument(f"{cell.name!r} is not an integer scalar of {T.name}.")
        if before >= limit:
            raise errors.OutOfRangeError(None, None, f"Reached the limit of {limit}.")
        cell.assign(np.array(before + 1, before.dtype))
        return before


def _expand_update(resource: Tensor, value: Tensor, combine: Callable[..., Tensor]) -> Any:
    current = ReadVariableOp(resource, dtype=value.dtype)
    if current.ndim is None:
        return NotImplemented
    require_same_shape(sizes_of(current), sizes_of(value))
    return AssignVariableOp(resource, combine(current, regroup(value, sizes_of(current))))


@AssignAddVariableOp.expansion
def expand_assign_add(resource: Tensor, value: Tensor) -> Any:
    return _expand_update(resource, value, Tensor.__add__)


@AssignSubVariableOp.expansion
def expand_assign_sub(resource: Tensor, value: Tensor) -> Any:
    return _expand_update(resource, value, Tensor.__sub__)


@op(shape=scalar, stateful=True, differentiable=False)
def VarIsInitializedOp(resource: Resource) -> Bool:
    """Whether the variable has a value."""
    return np.array(resource.item().peek() is not None)
