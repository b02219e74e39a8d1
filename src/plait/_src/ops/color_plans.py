"""The kernels of `colors` in ops, for expansions. Each step is rounded as it is there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.core import dtypes
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import Equal
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import Join, Reduce, narrow, regroup, size_tensor
from plait._src.shapes.sizes import product


def _planes(images: Tensor) -> list[Tensor]:
    pixels = regroup(images, [product(sizes_of(images)[:-1]), 3])
    return [narrow(pixels, 1, channel, 1) for channel in range(3)]


def _pixels(planes: Sequence[Tensor], like: Tensor) -> Tensor:
    return regroup(Join(list(planes), axis=1), [*sizes_of(like)[:-1], 3])


def _clipped(x: Tensor) -> Tensor:
    return Minimum(Maximum(x, 0), 1)


def _to_hsv(images: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Hue, saturation and value, and also the chroma."""
    red, green, blue = _planes(images)
    value = Maximum(Maximum(red, green), blue)
    chroma = value - Minimum(Minimum(red, green), blue)
    step = 1 / chroma * (1 / 6)
    hue = SelectV2(Equal(green, value), step * (blue - red) + 2 / 6, step * (red - green) + 4 / 6)
    hue = SelectV2(chroma > 0, SelectV2(Equal(red, value), step * (green - blue), hue), 0)
    return SelectV2(hue < 0, hue + 1, hue), SelectV2(value > 0, chroma / value, 0), value, chroma


def _pure(hue: Tensor) -> list[Tensor]:
    sixths = hue * 6
    return [_clipped(x) for x in (abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4))]


def _has_triples(images: Tensor) -> bool:
    """Otherwise only the kernel can raise the right class of error."""
    return sizes_of(images)[-1:] == (3,)


def rgb_to_hsv(images: Tensor) -> Any:
    if not _has_triples(images):
        return NotImplemented
    return _pixels(_to_hsv(images)[:3], images)


def hsv_to_rgb(images: Tensor) -> Any:
    if not _has_triples(images):
        return NotImplemented
    hue, saturation, value = _planes(images)
    return _pixels([(1 - saturation + saturation * x) * value for x in _pure(hue)], images)


def adjust_hue(images: Tensor, delta: Tensor) -> Tensor:
    hue, _, value, chroma = _to_hsv(images)
    turned = hue + delta
    # This is `% 1`, which would call the C library for each element.
    turned -= OPS["Floor"](turned)
    return _pixels([value - chroma + chroma * x for x in _pure(turned)], images)


def adjust_saturation(images: Tensor, scale: Tensor) -> Tensor:
    hue, saturation, value, _ = _to_hsv(images)
    chroma = _clipped(saturation * scale) * value
    return _pixels([value - chroma + chroma * x for x in _pure(hue)], images)


def adjust_contrast(images: Tensor, factor: Tensor) -> Tensor:
    *batch, height, width, channels = shape = sizes_of(images)
    pixels = regroup(images, [product(batch), height * width, channels])
    total = Reduce(cast_to(pixels, dtypes.float64), kind="sum", axes=[1])
    mean = cast_to(total / cast_to(size_tensor(height * width), dtypes.float64), images.dtype)
    return regroup((pixels - mean) * factor + mean, shape)
