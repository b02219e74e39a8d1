"""Ops that read or change some rows of a variable, and leave the others untouched."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import ANY, INDICES, NUMBERS, REALS, DType
from plait._src.core.errors import invalid_argument
from plait._src.core.facts import Array, Fact, fact_of_array
from plait._src.core.registry import Op, op
from plait._src.core.signature import Resource, T, Tindices
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.creation import ZerosLike
from plait._src.ops.division import truncated_quotient
from plait._src.ops.gathering import GatherV2, check_indices, combine_rows, gather_v2_gradient
from plait._src.ops.primitives import Scatter, regroup, stretch
from plait._src.ops.references import UPDATE, graph_only, present_shape
from plait._src.ops.variables import AssignVariableOp, ReadVariableOp, read_shape
from plait._src.shapes.requirements import ShapeError, require_pattern
from plait._src.shapes.sizes import Shape, product


def gathered_shape(resource: Fact, indices: Fact, *, dtype: DType, batch_dims: int) -> Shape:
    table = Fact(dtype, read_shape(resource, dtype=dtype))
    axis = fact_of_array(np.array(batch_dims, np.int32))
    return GatherV2.shape_rule([table, indices, axis], {"batch_dims": batch_dims})


@op(Tindices=INDICES, shape=gathered_shape, dtype="dtype", stateful=True)
def ResourceGather(
    resource: Resource,
    indices: Tindices,
    *,
    dtype: DType,
    batch_dims: int = 0,
    validate_indices: bool = True,
) -> Array:
    """The variable's entries `indices`, along the first axis after the batch axes."""
    table = resource.item().read()
    return GatherV2.kernel(table, indices, np.array(batch_dims), batch_dims=batch_dims)


@ResourceGather.gradient
def resource_gather_gradient(
    dy: Tensor, resource: Tensor, indices: Tensor, *, dtype: DType, batch_dims: int
) -> Any:
    table, axis = ReadVariableOp(resource, dtype=dtype), convert_to_tensor(batch_dims)
    return gather_v2_gradient(dy, table, indices, axis, batch_dims=batch_dims)


@ResourceGather.expansion
def expand_gather(resource: Tensor, indices: Tensor, *, dtype: DType, batch_dims: int) -> Tensor:
    table = ReadVariableOp(resource, dtype=dtype)
    return GatherV2(table, indices, batch_dims, batch_dims=batch_dims)


def require_rows(table: Shape, indices: Shape, rows: Shape, what: str) -> None:
    """Demand that `rows` holds one row of `table` for each of `indices`."""
    if table == ():
        raise ShapeError("needs a variable that has rows, but it is a scalar")
    if table is not None and indices is not None:
        require_pattern(rows, (*indices, *table[1:]), what)


def _require_updates(table: Shape, indices: Shape, updates: Shape) -> None:
    # One scalar serves for every entry.
    require_rows(table, indices, updates or None, "the updates")


def fits_rows(resource: Fact, indices: Fact, updates: Fact) -> None:
    _require_updates(read_shape(resource, dtype=updates.dtype), indices.shape, updates.shape)


def fits_rows_of_reference(ref: Fact, indices: Fact, updates: Fact) -> Shape:
    shape = present_shape(ref)
    _require_updates(shape, indices.shape, updates.shape)
    return shape


def _scatter(resource: Array, indices: Array, updates: Array, combine: Any) -> None:
    """`combine` is a ufunc, another function of two arrays, or `None` to replace."""

    def change(table: Array) -> None:
        _require_updates(table.shape, indices.shape, updates.shape)
        check_indices(indices, len(table))
        ids = indices.reshape(-1)
        rows = np.broadcast_to(updates, indices.shape + table.shape[1:])
        rows = rows.reshape(len(ids), *table.shape[1:])
        if combine is None:
            table[ids] = rows
        elif not isinstance(combine, np.ufunc):
            for at, row in zip(ids, rows, strict=True):
                table[at] = combine(table[at], row)
        elif table.flags.c_contiguous:
            combine_rows(combine, table, ids, rows)
        else:
            combine.at(table, ids, rows)

    resource.item().update(change)


_ROWS: dict[str, Any] = {"Tindices": INDICES, "shape": fits_rows}
_ROWS.update(effectful=True, differentiable=False)


@op(T=ANY, **_ROWS)
def ResourceScatterUpdate(resource: Resource, indices: Tindices, updates: T) -> None:
    """Replace the variable's rows `indices`. Of repeats, the last stays."""
    _scatter(resource, indices, updates, None)


@op(T=NUMBERS, **_ROWS)
def ResourceScatterAdd(resource: Resource, indices: Tindices, updates: T) -> None:
    """Add to the variable's rows `indices`."""
    _scatter(resource, indices, updates, np.add)


@op(T=NUMBERS, **_ROWS)
def ResourceScatterSub(resource: Resource, indices: Tindices, updates: T) -> None:
    """Subtract from the variable's rows `indices`."""
    _scatter(resource, indices, updates, np.subtract)


@op(T=NUMBERS, **_ROWS)
def ResourceScatterMul(resource: Resource, indices: Tindices, updates: T) -> None:
    """Multiply the variable's rows `indices`."""
    _scatter(resource, indices, updates, np.multiply)


@op(T=NUMBERS, **_ROWS)
def ResourceScatterDiv(resource: Resource, indices: Tindices, updates: T) -> None:
    """Divide the variable's rows `indices`. Integers round toward zero."""
    if not updates.all():
        raise invalid_argument("The rows of a variable cannot be divided by zero.")
    is_integer = updates.dtype.kind in "iu"
    _scatter(resource, indices, updates, truncated_quotient if is_integer else np.true_divide)


@op(T=REALS, **_ROWS)
def ResourceScatterMin(resource: Resource, indices: Tindices, updates: T) -> None:
    """Lower the variable's rows `indices` to `updates` where those are less."""
    _scatter(resource, indices, updates, np.minimum)


@op(T=REALS, **_ROWS)
def ResourceScatterMax(resource: Resource, indices: Tindices, updates: T) -> None:
    """Raise the variable's rows `indices` to `updates` where those are greater."""
    _scatter(resource, indices, updates, np.maximum)


def scatter_into(resource: Tensor, indices: Tensor, updates: Tensor, kind: str) -> Any:
    """For expansions. The assignment follows at once, which lets `Scatter` write in place."""
    table = ReadVariableOp(resource, dtype=updates.dtype)
    if not table.ndim:
        return NotImplemented
    shape, index_shape = sizes_of(table), sizes_of(indices)
    _require_updates(shape, index_shape, sizes_of(updates))
    count, width = product(index_shape), product(shape[1:])
    rows = (regroup if updates.ndim else stretch)(updates, [count, width])
    result = Scatter(regroup(table, [shape[0], width]), regroup(indices, [count]), rows, kind=kind)
    return AssignVariableOp(resource, regroup(result, shape))


def _scattering(kind: str) -> Callable[..., Any]:
    return lambda resource, indices, updates: scatter_into(resource, indices, updates, kind)


ResourceScatterUpdate.expansion(_scattering("replace"))
ResourceScatterAdd.expansion(_scattering("sum"))
ResourceScatterMul.expansion(_scattering("product"))
ResourceScatterMin.expansion(_scattering("min"))
ResourceScatterMax.expansion(_scattering("max"))


@ResourceScatterSub.expansion
def expand_scatter_sub(resource: Tensor, indices: Tensor, updates: Tensor) -> Any:
    return scatter_into(resource, indices, ZerosLike(updates) - updates, "sum")


def _on_reference(twin: Op, allowed: frozenset[DType], locks: bool = False) -> Op:
    """Declare the op that does to a reference variable what `twin` does through a handle."""
    name = twin.name.removeprefix("Resource")

    def kernel(ref: T, indices: Tindices, updates: T, *, use_locking: bool = locks) -> T:
        graph_only(name)

    def lower(handle: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        twin(handle, indices, updates)
        return handle

    kernel.__name__, kernel.__doc__ = name, twin.__doc__
    declared = op(T=allowed, Tindices=INDICES, shape=fits_rows_of_reference, **UPDATE)(kernel)
    declared.expansion(lower)
    return declared


ScatterUpdate = _on_reference(ResourceScatterUpdate, ANY, locks=True)
ScatterAdd = _on_reference(ResourceScatterAdd, NUMBERS)
ScatterSub = _on_reference(ResourceScatterSub, NUMBERS)
ScatterMul = _on_reference(ResourceScatterMul, NUMBERS)
ScatterDiv = _on_reference(ResourceScatterDiv, NUMBERS)
ScatterMin = _on_reference(ResourceScatterMin, REALS)
ScatterMax = _on_reference(ResourceScatterMax, REALS)
