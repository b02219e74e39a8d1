"""The largest and the mean of each window of a volume."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from plait._src.core.dtypes import FLOATS, REALS, uint32, uint64
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops import pooling, shaping
from plait._src.ops.creation import ZerosLike
from plait._src.ops.volume_windows import (
    Box,
    Sizes,
    apply_either,
    as_planes,
    regrouped,
    require_volume,
    shape_of,
    spelled,
    with_box,
)
from plait._src.ops.windows import spelled_shape
from plait._src.shapes.requirements import ShapeError, require_pattern
from plait._src.shapes.sizes import Shape, Size

TInput: TypeAlias = Array


class _Stages:
    """A pool of boxes is a pool of each plane, and then one across the planes."""

    def __init__(self, sizes: Sequence[Size], box: Box) -> None:
        self.box, self.input = box, box.inward(sizes)
        self.output = batch, count, down, across, channels = box.output(self.input)
        depth = self.input[1]
        self.planes = batch * depth, down, across, channels
        self.columns = batch, depth, down * across, channels
        self.pooled = batch, count, down * across, channels
        self.flat, self.deep = box.part(False, "ksize"), box.part(True, "ksize")

    def forward(self, pool: Op, input: Any) -> tuple[Any, Any, Any, Any]:
        """The input and the output of each stage."""
        images = as_planes(self.box.enter(input, self.input))
        planes = apply_either(pool, images, **self.flat)
        columns = regrouped(planes, *self.columns)
        return images, planes, columns, apply_either(pool, columns, **self.deep)

    def last_gradient(self, grad: Any) -> Any:
        return regrouped(self.box.enter(grad, self.output), *self.pooled)


def _pool(pool: Op, input: Any, box: Box) -> Any:
    stages = _Stages(shape_of(input), box)
    return box.leave(stages.forward(pool, input)[3], stages.output)


def _to_largest(input: Any, _: Any, grad: Any, box: Box) -> Any:
    stages = _Stages(shape_of(input), box)
    images, planes, columns, pooled = stages.forward(pooling.MaxPool, input)
    grad = apply_either(
        pooling.MaxPoolGrad, columns, pooled, stages.last_gradient(grad), **stages.deep
    )
    grad = regrouped(grad, *stages.planes)
    return box.leave(
        apply_either(pooling.MaxPoolGrad, images, planes, grad, **stages.flat), stages.input
    )


def _from_largest(input: Any, _: Any, grad: Any, box: Box) -> Any:
    stages, pick = _Stages(shape_of(input), box), pooling.MaxPoolGradGrad
    images, planes, columns, pooled = stages.forward(pooling.MaxPool, input)
    grad = apply_either(
        pick, images, planes, as_planes(box.enter(grad, stages.input)), **stages.flat
    )
    grad = apply_either(pick, columns, pooled, regrouped(grad, *stages.columns), **stages.deep)
    return box.leave(grad, stages.output)


def _spread(sizes: Sizes, grad: Any, box: Box) -> Any:
    stages, share = _Stages(sizes, box), pooling.AvgPoolGrad
    grad = apply_either(
        share, spelled(stages.columns, grad), stages.last_gradient(grad), **stages.deep
    )
    images = spelled((stages.planes[0], *stages.input[2:]), grad)
    grad = apply_either(share, images, regrouped(grad, *stages.planes), **stages.flat)
    return box.leave(grad, stages.input)


def _pooled(shape: Shape, box: Box, *outputs: Fact) -> Sizes:
    pooled = box.outward(box.output(box.inward(require_volume(shape))))
    for output in outputs:
        require_pattern(output.shape, pooled, "the output")
    return pooled


@with_box
def pooled_shape(input: Fact, box: Box) -> Shape:
    return _pooled(input.shape, box)


@with_box
def unpooled_shape(input: Fact, output: Fact, grad: Fact, box: Box) -> Shape:
    if grad.dtype is not input.dtype:
        raise ShapeError("needs the gradient to have the type of the input")
    _pooled(shape := require_volume(input.shape), box, output, grad)
    return shape


@with_box
def repooled_shape(input: Fact, output: Fact, grad: Fact, box: Box) -> Shape:
    return _pooled(
        require_pattern(grad.shape, require_volume(input.shape), "the gradient"), box, output
    )


@with_box
def spread_shape(sizes: Fact, grad: Fact, box: Box) -> Shape:
    _pooled(shape := require_volume(spelled_shape(sizes, "the input's shape")), box, grad)
    return shape


@op(T=FLOATS, shape=pooled_shape)
def MaxPool3D(
    input: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
) -> T:
    """The largest element of each window. Padding never wins."""
    return _pool(pooling.MaxPool, input, Box(strides, padding, data_format, ksize=ksize))


@op(T=FLOATS, TInput=FLOATS, shape=unpooled_shape)
def MaxPool3DGrad(
    orig_input: TInput,
    orig_output: TInput,
    grad: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
) -> T:
    """Each window's `grad`, sent to the first of its largest elements."""
    box = Box(strides, padding, data_format, ksize=ksize)
    return _to_largest(orig_input, orig_output, grad, box)


@op(T=REALS - {uint32, uint64}, shape=repooled_shape)
def MaxPool3DGradGrad(
    orig_input: T,
    orig_output: T,
    grad: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
) -> T:
    """For each window, the element of `grad` at the first of the input's largest."""
    box = Box(strides, padding, data_format, ksize=ksize)
    return _from_largest(orig_input, orig_output, grad, box)


@op(T=FLOATS, shape=pooled_shape)
def AvgPool3D(
    input: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
) -> T:
    """The mean of each window. Padding does not count."""
    return _pool(pooling.AvgPool, input, Box(strides, padding, data_format, ksize=ksize))


@op(T=FLOATS, shape=spread_shape)
def AvgPool3DGrad(
    orig_input_shape: Int32,
    grad: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
) -> T:
    """Each window's `grad`, shared equally among its elements."""
    return _spread(orig_input_shape.tolist(), grad, Box(strides, padding, data_format, ksize=ksize))


MaxPool3D.expansion(with_box(lambda input, box: _pool(pooling.MaxPool, input, box)))
AvgPool3D.expansion(with_box(lambda input, box: _pool(pooling.AvgPool, input, box)))
MaxPool3DGrad.expansion(with_box(_to_largest))
MaxPool3DGradGrad.expansion(with_box(_from_largest))


@AvgPool3DGrad.expansion
@with_box
def expand_spread(_: Tensor, grad: Tensor, box: Box, *, result: Any) -> Tensor:
    return _spread(result.shape, grad, box)


@MaxPool3D.gradient
@with_box
def max_pool_gradient(dy: Tensor, input: Tensor, box: Box, *, result: Tensor) -> Tensor:
    return MaxPool3DGrad(input, result, dy, **box.attributes("ksize"))


@MaxPool3DGrad.gradient
@with_box
def to_largest_gradient(dy: Tensor, input: Tensor, output: Tensor, _: Tensor, box: Box) -> Any:
    picked = MaxPool3DGradGrad(input, output, dy, **box.attributes("ksize"))
    return ZerosLike(input), ZerosLike(output), picked


@MaxPool3DGradGrad.gradient
@with_box
def from_largest_gradient(dy: Tensor, input: Tensor, output: Tensor, _: Tensor, box: Box) -> Any:
    spread = MaxPool3DGrad(input, output, dy, **box.attributes("ksize"))
    return ZerosLike(input), ZerosLike(output), spread


@AvgPool3D.gradient
@with_box
def average_pool_gradient(dy: Tensor, input: Tensor, box: Box) -> Tensor:
    return AvgPool3DGrad(shaping.Shape(input), dy, **box.attributes("ksize"))


@AvgPool3DGrad.gradient
@with_box
def spread_gradient(dy: Tensor, _: Tensor, grad: Tensor, box: Box) -> Any:
    return None, AvgPool3D(dy, **box.attributes("ksize"))
