"""Python's subscripts as ops: reading a strided slice, its gradient, and writing to one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import ANY, INDICES
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import Index, T
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.creation import ZerosLike, zero_of, zeros_array
from plait._src.ops.operands import agreed_shape, folded, replaced, vector_length
from plait._src.ops.primitives import Surround, Walk, narrow, regroup, view
from plait._src.ops.shaping import require_broadcast, shape_vector
from plait._src.ops.slice_geometry import Masks, geometry_of, numpy_key
from plait._src.shapes.sizes import Shape, Size, maximum, minimum


def _with_masks(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a rule that takes the five mask attributes as one `Masks`, after its inputs."""

    def rule(
        *inputs: Any,
        begin_mask: int,
        end_mask: int,
        ellipsis_mask: int,
        new_axis_mask: int,
        shrink_axis_mask: int,
    ) -> Any:
        masks = Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
        return function(*inputs, masks)

    return rule


@_with_masks
def strided_slice_shape(input: Fact, begin: Fact, end: Fact, strides: Fact, masks: Masks) -> Shape:
    geometry = geometry_of(input.shape, begin, end, strides, masks)
    return None if geometry is None else geometry.shape


@op(T=ANY, Index=INDICES, shape=strided_slice_shape, self_checking=True, carries_values=True)
def StridedSlice(
    input: T,
    begin: Index,
    end: Index,
    strides: Index,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> T:
    """`input[begin[0]:end[0]:strides[0], ...]`. The masks spell the other forms of subscript."""
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return input[numpy_key(begin, end, strides, masks)]


@StridedSlice.gradient
@_with_masks
def strided_slice_gradient(
    dy: Tensor, input: Tensor, begin: Tensor, end: Tensor, strides: Tensor, masks: Masks
) -> Tensor:
    bounds = map(folded, (begin, end, strides))
    return StridedSliceGrad(shape_vector(input, begin.dtype), *bounds, dy, **masks._asdict())


@StridedSlice.expansion
@_with_masks
def expand_strided_slice(
    input: Tensor, begin: Tensor, end: Tensor, strides: Tensor, masks: Masks
) -> Any:
    geometry = geometry_of(sizes_of(input), fact_of(begin), fact_of(end), fact_of(strides), masks)
    if geometry is None or not geometry.is_exact:
        return NotImplemented
    return view(input, geometry.walks, geometry.starts)


@_with_masks
def strided_slice_grad_shape(
    shape: Fact, begin: Fact, end: Fact, strides: Fact, dy: Fact, masks: Masks
) -> Shape:
    vector_length(shape, "`shape`")
    whole = shape.as_shape()
    geometry = geometry_of(whole, begin, end, strides, masks)
    if geometry is not None:
        agreed_shape([geometry.shape, dy.shape], "the slice and `dy`")
    return whole


@op(T=ANY, Index=INDICES, shape=strided_slice_grad_shape, self_checking=True)
def StridedSliceGrad(
    shape: Index,
    begin: Index,
    end: Index,
    strides: Index,
    dy: T,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> T:
    """Zeros of `shape`, with `dy` in the slice."""
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    result = zeros_array(tuple(shape.tolist()), dy.dtype)
    target = result[numpy_key(begin, end, strides, masks)]
    if target.shape != dy.shape:
        raise ValueError("`dy` does not fit the slice")
    target[...] = dy
    return result


@StridedSliceGrad.gradient
@_with_masks
def strided_slice_grad_gradient(
    dy: Tensor, shape: Tensor, begin: Tensor, end: Tensor, strides: Tensor, _: Tensor, masks: Masks
) -> tuple[Any, ...]:
    bounds = map(folded, (begin, end, strides))
    return None, None, None, None, StridedSlice(dy, *bounds, **masks._asdict())


@StridedSliceGrad.expansion
@_with_masks
def expand_strided_slice_grad(
    shape: Tensor, begin: Tensor, end: Tensor, strides: Tensor, dy: Tensor, masks: Masks
) -> Any:
    whole = fact_of(shape).sizes()
    geometry = geometry_of(whole, fact_of(begin), fact_of(end), fact_of(strides), masks)
    if whole is None or geometry is None or not geometry.is_exact:
        return NotImplemented
    along = {walk.axis: walk for walk in geometry.walks}
    block = regroup(dy, [along[axis].size if axis in along else 1 for axis in range(len(whole))])
    zero = convert_to_tensor(zero_of(dy.dtype))
    margins = []
    for axis, (start, size) in enumerate(zip(geometry.starts, whole, strict=True)):
        if axis in along:
            walk = along[axis]
            block = _in_source_order(block, walk, zero)
            # An empty slice may start outside the axis.
            lowest = start + minimum(walk.step, 0) * (walk.size - 1)
            start = minimum(maximum(lowest, 0), size) if lowest != 0 else 0
        margins.append((start, size - start - sizes_of(block)[axis]))
    if all(margin == (0, 0) for margin in margins):
        return block
    return Surround(block, zero, margins=margins)


def _in_source_order(block: Tensor, walk: Any, zero: Tensor) -> Tensor:
    """Undo a walk's direction and its step, putting zeros where it skipped."""
    axis, count, spacing = walk.axis, walk.size, abs(walk.step)
    shape = sizes_of(block)
    if walk.step < 0:
        walks = [Walk(a, size, -1 if a == axis else 1) for a, size in enumerate(shape)]
        block = view(block, walks, replaced([0] * len(shape), axis, count - 1))
    if spacing == 1 or count in (0, 1):
        return block
    margins: list[tuple[Size, Size]] = [(0, 0)] * (len(shape) + 1)
    margins[axis + 1] = (0, spacing - 1)
    spaced = Surround(regroup(block, replaced(shape, axis, count, 1)), zero, margins=margins)
    merged = regroup(spaced, replaced(shape, axis, count * spacing))
    return narrow(merged, axis, 0, maximum((count - 1) * spacing + 1, 0))


@_with_masks
def strided_update_shape(
    input: Fact, begin: Fact, end: Fact, strides: Fact, value: Fact, masks: Masks
) -> Shape:
    geometry = geometry_of(input.shape, begin, end, strides, masks)
    if geometry is not None and value.shape is not None:
        # As in NumPy, the value may have more axes than the slice, if their sizes are 1.
        extra = [1] * (len(value.shape) - len(geometry.shape))
        require_broadcast(value.shape, (*extra, *geometry.shape))
    return input.shape


@op(T=ANY, Index=INDICES, shape=strided_update_shape)
def TensorStridedSliceUpdate(
    input: T,
    begin: Index,
    end: Index,
    strides: Index,
    value: T,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> T:
    """`input`, with `value` broadcast over the slice."""
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    result = input.copy()
    result[numpy_key(begin, end, strides, masks)] = value
    return result


@TensorStridedSliceUpdate.gradient
@_with_masks
def strided_update_gradient(
    dy: Tensor, _: Tensor, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor, masks: Masks
) -> tuple[Any, ...]:
    attributes = masks._asdict()
    zeros = ZerosLike(value)
    kept = TensorStridedSliceUpdate(dy, begin, end, strides, zeros, **attributes)
    written = StridedSlice(dy, begin, end, strides, **attributes)
    if value.ndim is None or written.ndim is None or value.ndim > written.ndim:
        written += zeros
    return kept, None, None, None, unbroadcast(written, value)
