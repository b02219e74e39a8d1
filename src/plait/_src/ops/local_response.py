"""Local response normalization: each channel is damped by the energy of those near it."""

from __future__ import annotations

from typing import Any

from plait._src.core.dtypes import FLOATS, float64
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.joining import Pad
from plait._src.ops.operands import agreed_shape
from plait._src.ops.primitives import Reduce, Walk, regroup, view
from plait._src.ops.windows import surround
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape


def images_shape(*images: Fact, depth_radius: int) -> Shape:
    if depth_radius < 0:
        raise ShapeError(f"cannot take the negative `depth_radius` {depth_radius}")
    return agreed_shape([require_rank(x.shape, 4, "the input") for x in images], "the images")


def _nearby(x: Any, radius: int) -> Any:
    """The sum of each channel and those up to `radius` away, of an array or of a tensor."""
    if not isinstance(x, Tensor):
        total: Array = x.copy()
        for shift in range(1, min(radius + 1, x.shape[3])):
            total[..., shift:] += x[..., :-shift]
            total[..., :-shift] += x[..., shift:]
        return total
    shape, padded = sizes_of(x), surround(x, [(0, 0)] * 3 + [(radius, radius)])
    windows = view(
        padded, [*map(Walk, range(3), shape), Walk(3, 2 * radius + 1), Walk(3, shape[3])]
    )
    return regroup(Reduce(windows, kind="sum", axes=[3]), shape)


def _damped(x: Any, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Any:
    return x * (bias + alpha * _nearby(x * x, depth_radius)) ** -beta


def _slope(
    dy: Any, x: Any, y: Any, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Any:
    energy = bias + alpha * _nearby(x * x, depth_radius)
    return dy * energy**-beta - 2 * alpha * beta * x * _nearby(dy * y / energy, depth_radius)


@op(T=FLOATS - {float64}, shape=images_shape)
def LRN(
    input: T, *, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5
) -> T:
    """Images over (bias + alpha * the sum of the squares of nearby channels) ** beta."""
    result = _damped(widened(input), depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta)
    return typed_like(result, input)


@op(T=FLOATS - {float64}, shape=images_shape)
def LRNGrad(
    input_grads: T,
    input_image: T,
    output_image: T,
    *,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
) -> T:
    """The gradient of `LRN`."""
    images = map(widened, (input_grads, input_image, output_image))
    result = _slope(*images, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta)
    return typed_like(result, input_image)


LRN.expansion(_damped)


@LRNGrad.expansion
def expand_slope(
    *images: Tensor, depth_radius: int, bias: float, alpha: float, beta: float, result: Any
) -> Tensor:
    alike = (regroup(x, result.shape) for x in images)
    return _slope(*alike, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta)


@LRN.gradient
def damped_gradient(
    dy: Tensor, x: Tensor, *, depth_radius: int, bias: float, alpha: float, beta: float, result: Any
) -> Tensor:
    return LRNGrad(dy, x, result, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta)


@LRNGrad.gradient
def slope_gradient(
    grad: Tensor, *images: Tensor, depth_radius: int, bias: float, alpha: float, beta: float
) -> Any:
    def nearby(values: Tensor) -> Any:
        padded, reach = Pad(values, [[0, 0]] * 3 + [[depth_radius] * 2]), 2 * depth_radius
        return sum(padded[..., start : start - reach or None] for start in range(reach + 1))

    dy, x, y = images
    energy = bias + alpha * nearby(x * x)
    direct, pull = grad * energy**-beta, -2 * alpha * beta * nearby(grad * x) / energy
    of_energy = -dy * (beta * direct + pull * y) / energy
    of_x = 2 * alpha * (x * nearby(of_energy) - beta * grad * nearby(dy * y / energy))
    return direct + pull * y, of_x, pull * dy
