"""Fourier transforms over any axes, made of transforms over one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api.fourier import extended, fft, ifft, irfft, rfft
from plait._src.api.last_axis import last_axis_swapped
from plait._src.api.refusals import refuse, with_rank
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.casting import cast_to
from plait._src.ops.matrices import size_along
from plait._src.ops.operands import static_value
from plait._src.ops.plumbing import Identity

_POWERS = {None: 0.0, "backward": 0.0, "ortho": 0.5, "forward": 1.0}


def _stages(x: Tensor, fft_length: Any, axes: Any) -> list[tuple[int, Any]]:
    """Each axis, with its length if one is given."""
    lengths = None if fft_length is None else with_rank(fft_length, 1, dtypes.int32)
    if axes is None:
        count = x.ndim if lengths is None else lengths.shape.num_elements()
        axes = None if count is None else np.arange(-count, 0)
    else:
        axes = static_value(convert_to_tensor(axes, dtypes.int32))
    if axes is None:
        raise NotImplementedError("This transform needs axes that are known before the graph runs.")
    if not axes.size or (x.ndim is not None and not all(-x.ndim <= a < x.ndim for a in axes)):
        raise refuse(f"A tensor of shape {x.shape} has no transform over the axes {axes}.")
    if lengths is not None and not lengths.shape.is_compatible_with(axes.shape):
        raise refuse(f"`fft_length` needs a length for each of the axes {axes}.")
    return [(int(a), None if lengths is None else lengths[i]) for i, a in enumerate(axes)]


def _transformed(
    x: Tensor, transform: Callable[..., Tensor], axis: int, length: Any, norm: str | None
) -> Tensor:
    if norm not in _POWERS:
        raise refuse(f"`norm` is 'backward', 'ortho' or 'forward', not {norm!r}.")
    x = last_axis_swapped(x, axis)
    if transform in (rfft, irfft):
        y = transform(x, None if length is None else [length])
    else:
        y = transform(x if length is None else extended(x, length)[..., :length])
    if _POWERS[norm]:
        count = size_along(y if transform is irfft else x, -1) if length is None else length
        power = _POWERS[norm] if transform in (ifft, irfft) else -_POWERS[norm]
        y = y * cast_to(cast_to(convert_to_tensor(count), dtypes.float64) ** power, y.dtype)
    return last_axis_swapped(y, axis)


def _complex(transform: Any, value: Any, fft_length: Any, axes: Any, norm: Any) -> Tensor:
    x = with_rank(value, 1, dtypes.complex64)
    for axis, length in _stages(x, fft_length, axes):
        x = _transformed(x, transform, axis, length, norm)
    return x


def fftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The Fourier transform over `axes`, which are cropped or padded to `fft_length`."""
    return Identity(_complex(fft, input_tensor, fft_length, axes, norm), name=name or "fftnd")


def ifftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `fftnd`."""
    return Identity(_complex(ifft, input_tensor, fft_length, axes, norm), name=name or "ifftnd")


def rfftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`fftnd` of a real signal. The last of `axes` is halved."""
    x = with_rank(input_tensor, 1, dtypes.float32)
    for place, (axis, length) in enumerate(reversed(_stages(x, fft_length, axes))):
        x = _transformed(x, fft if place else rfft, axis, length, norm)
    return Identity(x, name=name or "rfftnd")


def irfftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `rfftnd`."""
    x = with_rank(input_tensor, 1, dtypes.complex64)
    *others, last = _stages(x, fft_length, axes)
    for axis, length in others:
        x = _transformed(x, ifft, axis, length, norm)
    return Identity(_transformed(x, irfft, *last, norm), name=name or "irfftnd")
