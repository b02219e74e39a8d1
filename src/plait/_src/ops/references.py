"""Version 1's reference variables.

These ops never run as they are. Every plan applies their expansions, in which each reference is
the variable's handle.
"""

from __future__ import annotations

from typing import Any, NoReturn

from plait._src.core import dtypes
from plait._src.core.dtypes import ANY, INDICES, NUMBERS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Bool, DeclaredShape, T
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.variables import (
    AssignAddVariableOp,
    AssignSubVariableOp,
    AssignVariableOp,
    ResourceCountUpTo,
    VarIsInitializedOp,
)
from plait._src.shapes.requirements import instantiate, numbers_of, require_pattern
from plait._src.shapes.sizes import Shape


def graph_only(name: str) -> NoReturn:
    raise RuntimeError(f"{name} works on a reference variable, which exists only in a graph.")


def declared_shape(*, shape: DeclaredShape) -> Shape:
    return instantiate(shape)


def present_shape(ref: Fact) -> Shape:
    """What holds of a reference at any time, since an assignment may change its open sizes."""
    return instantiate(numbers_of(ref.shape))


@op(shape=declared_shape, dtype="dtype", stateful=True, reference=True)
def VariableV2(
    *, shape: DeclaredShape, dtype: DType, container: str = "", shared_name: str = ""
) -> Array:
    """The session's variable of this name."""
    graph_only("VariableV2")


@op(shape=declared_shape, dtype="dtype", stateful=True, reference=True)
def Variable(
    *, shape: DeclaredShape, dtype: DType, container: str = "", shared_name: str = ""
) -> Array:
    """`VariableV2` under its first name. Here too, a scalar is not an unknown rank."""
    graph_only("Variable")


def updated_shape(ref: Fact, value: Fact, *, validate_shape: bool = True) -> Shape:
    if not validate_shape:
        return instantiate(numbers_of(value.shape))
    # Another assignment may change an open size before a consumer reads the reference.
    return instantiate(numbers_of(require_pattern(value.shape, numbers_of(ref.shape), "the value")))


UPDATE: dict[str, Any] = {"effectful": True, "reference": True, "differentiable": False}


@op(T=ANY, shape=updated_shape, **UPDATE)
def Assign(ref: T, value: T, *, validate_shape: bool = True, use_locking: bool = True) -> T:
    """Give the variable a value. Without `validate_shape` it may have any shape."""
    graph_only("Assign")


@op(T=NUMBERS, shape=updated_shape, **UPDATE)
def AssignAdd(ref: T, value: T, *, use_locking: bool = False) -> T:
    """Add to the variable."""
    graph_only("AssignAdd")


@op(T=NUMBERS, shape=updated_shape, **UPDATE)
def AssignSub(ref: T, value: T, *, use_locking: bool = False) -> T:
    """Subtract from the variable."""
    graph_only("AssignSub")


@Assign.expansion
def lower_assign(handle: Tensor, value: Tensor) -> Tensor:
    AssignVariableOp(handle, value)
    return handle


@AssignAdd.expansion
def lower_assign_add(handle: Tensor, value: Tensor) -> Tensor:
    AssignAddVariableOp(handle, value)
    return handle


@AssignSub.expansion
def lower_assign_sub(handle: Tensor, value: Tensor) -> Tensor:
    AssignSubVariableOp(handle, value)
    return handle


def count_fact(ref: Fact) -> Fact:
    return Fact(ref.dtype.base_dtype, ())


@op(T=INDICES, shape=count_fact, **UPDATE)
def CountUpTo(ref: T, *, limit: int) -> T:
    """Add one to a scalar, and give its old value. At `limit`, raise instead."""
    graph_only("CountUpTo")


@CountUpTo.expansion
def lower_count_up_to(handle: Tensor, *, limit: int) -> Tensor:
    content = fact_of(handle).content
    assert content is not None
    return ResourceCountUpTo(handle, limit=limit, T=content.dtype)


def flag_fact(ref: Fact) -> Fact:
    return Fact(dtypes.bool, ())


@op(shape=flag_fact, stateful=True, reference=True, differentiable=False)
def IsVariableInitialized(ref: Array) -> Bool:
    """Whether the variable has a value."""
    graph_only("IsVariableInitialized")


@IsVariableInitialized.expansion
def lower_is_initialized(handle: Tensor) -> Tensor:
    return VarIsInitializedOp(handle)
