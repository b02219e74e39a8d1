"""Ops that read or change a variable at indices of several axes, or in a slice."""

from __future__ import annotations

from typing import Any

from plait._src.core.dtypes import ANY, INDICES, NUMBERS, REALS, DType
from plait._src.core.facts import Array, Fact, fact_of_array
from plait._src.core.registry import Op, op
from plait._src.core.signature import Index, Resource, T, Tindices
from plait._src.core.tensor import Tensor
from plait._src.ops import scattering
from plait._src.ops.references import UPDATE, graph_only, present_shape
from plait._src.ops.scattering import GatherNd, gather_nd_gradient
from plait._src.ops.strided_slices import TensorStridedSliceUpdate
from plait._src.ops.variables import AssignVariableOp, ReadVariableOp, read_shape
from plait._src.shapes.sizes import Shape

_CHANGE: dict[str, Any] = {"effectful": True, "differentiable": False}


def _held(resource: Fact, dtype: DType) -> Fact:
    return Fact(dtype, read_shape(resource, dtype=dtype))


def gathered_shape(resource: Fact, indices: Fact, *, dtype: DType) -> Shape:
    return scattering.gather_nd_shape(_held(resource, dtype), indices, bad_indices_policy="")


@op(Tindices=INDICES, shape=gathered_shape, dtype="dtype", stateful=True)
def ResourceGatherNd(resource: Resource, indices: Tindices, *, dtype: DType) -> Array:
    """`GatherNd` of the variable."""
    return GatherNd.kernel(resource.item().read(), indices)


@ResourceGatherNd.gradient
def gathered_gradient(dy: Tensor, resource: Tensor, indices: Tensor, *, dtype: DType) -> Any:
    return gather_nd_gradient(dy, ReadVariableOp(resource, dtype=dtype), indices)


@ResourceGatherNd.expansion
def expand_gather(resource: Tensor, indices: Tensor, *, dtype: DType) -> Tensor:
    return GatherNd(ReadVariableOp(resource, dtype=dtype), indices)


def _change(twin: Op, resource: Array, *operands: Array, **attributes: Any) -> None:
    """Give the variable what `twin`, an op on tensors, makes of its value."""

    def change(value: Array) -> None:
        twin.shape_rule([*map(fact_of_array, (value, *operands))], attributes)
        value[...] = twin.kernel(value, *operands, **attributes)

    resource.item().update(change)


def _expand_as(twin: Op, resource: Tensor, *operands: Tensor, **attributes: Any) -> Any:
    value = ReadVariableOp(resource, dtype=operands[-1].dtype)
    return AssignVariableOp(resource, twin(value, *operands, **attributes))


def _declare(kind: str, allowed: frozenset[DType]) -> tuple[Op, Op]:
    """The ops that do to a handle's variable, and to a reference, what `TensorScatter*` does."""
    twin: Op = getattr(scattering, f"TensorScatter{kind}")
    locks = kind == "Update"

    def fits(ref: Fact, indices: Fact, updates: Fact, *, bad_indices_policy: str) -> None:
        held = _held(ref, updates.dtype)
        scattering.updated_shape(held, indices, updates, bad_indices_policy=bad_indices_policy)

    def on_handle(
        ref: Resource, indices: Tindices, updates: T,
        *, use_locking: bool = True, bad_indices_policy: str = "",
    ) -> None:  # fmt: skip
        _change(twin, ref, indices, updates, bad_indices_policy=bad_indices_policy)

    def kept_shape(ref: Fact, indices: Fact, updates: Fact, *, bad_indices_policy: str) -> Shape:
        held = Fact(updates.dtype, present_shape(ref))
        return scattering.updated_shape(
            held, indices, updates, bad_indices_policy=bad_indices_policy
        )

    def on_reference(
        ref: T, indices: Tindices, updates: T,
        *, use_locking: bool = locks, bad_indices_policy: str = "",
    ) -> T:  # fmt: skip
        graph_only(f"ScatterNd{kind}")

    def expand(*inputs: Tensor, bad_indices_policy: str) -> Any:
        return _expand_as(twin, *inputs, bad_indices_policy=bad_indices_policy)

    def lower(handle: Tensor, indices: Tensor, updates: Tensor, *, bad_indices_policy: str) -> Any:
        first(handle, indices, updates, bad_indices_policy=bad_indices_policy)
        return handle

    on_handle.__name__, on_reference.__name__ = f"ResourceScatterNd{kind}", f"ScatterNd{kind}"
    on_handle.__doc__ = on_reference.__doc__ = f"`{twin.name}`, assigned to the variable."
    first = op(T=allowed, Tindices=INDICES, shape=fits, **_CHANGE)(on_handle)
    second = op(T=allowed, Tindices=INDICES, shape=kept_shape, **UPDATE)(on_reference)
    first.expansion(expand)
    second.expansion(lower)
    return first, second


ResourceScatterNdUpdate, ScatterNdUpdate = _declare("Update", ANY)
ResourceScatterNdAdd, ScatterNdAdd = _declare("Add", NUMBERS)
ResourceScatterNdSub, ScatterNdSub = _declare("Sub", NUMBERS)
ResourceScatterNdMin, ScatterNdMin = _declare("Min", REALS)
ResourceScatterNdMax, ScatterNdMax = _declare("Max", REALS)


def fits_slice(ref: Fact, begin: Fact, end: Fact, strides: Fact, value: Fact) -> None:
    """The assignment itself checks the slice."""
    read_shape(ref, dtype=value.dtype)


@op(T=ANY, Index=INDICES, shape=fits_slice, **_CHANGE)
def ResourceStridedSliceAssign(
    ref: Resource, begin: Index, end: Index, strides: Index, value: T,
    *, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> None:  # fmt: skip
    """`TensorStridedSliceUpdate`, assigned to the variable."""
    masks = _masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    _change(TensorStridedSliceUpdate, ref, begin, end, strides, value, **masks)


def _masks(*masks: int) -> dict[str, Any]:
    kinds = "begin", "end", "ellipsis", "new_axis", "shrink_axis"
    return {f"{kind}_mask": mask for kind, mask in zip(kinds, masks, strict=True)}


@ResourceStridedSliceAssign.expansion
def expand_slice_assignment(
    *inputs: Tensor, begin_mask: int, end_mask: int, ellipsis_mask: int, new_axis_mask: int,
    shrink_axis_mask: int,
) -> Any:  # fmt: skip
    masks = _masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    return _expand_as(TensorStridedSliceUpdate, *inputs, **masks)


@op(T=ANY, Index=INDICES, shape=lambda ref, *_: present_shape(ref), **UPDATE)
def StridedSliceAssign(
    ref: T, begin: Index, end: Index, strides: Index, value: T,
    *, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> T:  # fmt: skip
    """`ResourceStridedSliceAssign`, on a reference."""
    graph_only("StridedSliceAssign")


@StridedSliceAssign.expansion
def lower_slice_assignment(
    *inputs: Tensor, begin_mask: int, end_mask: int, ellipsis_mask: int, new_axis_mask: int,
    shrink_axis_mask: int,
) -> Tensor:  # fmt: skip
    masks = _masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    ResourceStridedSliceAssign(*inputs, **masks)
    return inputs[0]
