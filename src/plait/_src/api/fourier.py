"""Fourier and cosine transforms."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api.ordering import roll
from plait._src.api.refusals import refuse, with_rank
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.locations import located, user_location
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.ops import fourier
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import Equal
from plait._src.ops.creation import Range
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import ConcatV2, PadV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.matrices import as_column, size_along
from plait._src.ops.operands import static_value
from plait._src.ops.plumbing import Identity
from plait._src.ops.shaping import Rank, Shape
from plait._src.ops.transcendental import Exp, Rsqrt


def extended(x: Tensor, length: Any, axis: int = -1, value: Any = None) -> Tensor:
    """`x`, padded at the end of an axis if that is shorter than `length`."""
    missing = length - size_along(x, axis)
    if isinstance(missing, int) and missing <= 0:
        return x
    missing = missing if isinstance(missing, int) else Maximum(missing, 0)
    paddings: Any
    if x.ndim is None:
        chosen = Equal(Range(0, Rank(x), 1), axis % Rank(x))
        paddings = as_column(cast_to(chosen, dtypes.int32)) * [0, missing]
    else:
        paddings = [[0, missing if each == axis % x.ndim else 0] for each in range(x.ndim)]
    return PadV2(x, paddings, 0 if value is None else value)


def _complex_transform(transform: Op, input: Any, name: str | None) -> Tensor:
    x = convert_to_tensor(input)
    if not is_tensor_like(input):
        # As in TensorFlow, even a complex128 array is taken in single precision.
        x = cast_to(x, dtypes.complex64)
    return transform(x, name=name)


def fft(input: Any, name: str | None = None) -> Tensor:
    """The Fourier transform over the last axis."""
    return _complex_transform(fourier.FFT, input, name)


def fft2d(input: Any, name: str | None = None) -> Tensor:
    """The Fourier transform over the last two axes."""
    return _complex_transform(fourier.FFT2D, input, name)


def fft3d(input: Any, name: str | None = None) -> Tensor:
    """The Fourier transform over the last three axes."""
    return _complex_transform(fourier.FFT3D, input, name)


def ifft(input: Any, name: str | None = None) -> Tensor:
    """The inverse of `fft`."""
    return _complex_transform(fourier.IFFT, input, name)


def ifft2d(input: Any, name: str | None = None) -> Tensor:
    """The inverse of `fft2d`."""
    return _complex_transform(fourier.IFFT2D, input, name)


def ifft3d(input: Any, name: str | None = None) -> Tensor:
    """The inverse of `fft3d`."""
    return _complex_transform(fourier.IFFT3D, input, name)


def _lengths(fft_length: Any, rank: int) -> list[Any]:
    given = convert_to_tensor(fft_length, dtypes.int32)
    if not given.shape.is_compatible_with([rank]):
        raise refuse(f"`fft_length` must have the shape [{rank}], not {given.shape}.")
    known = static_value(given)
    return [given[axis] for axis in range(rank)] if known is None else known.tolist()


def _fitted(x: Tensor, sizes: list[Any], lengths: list[Any]) -> Tensor:
    if isinstance(lengths[-1], int) and lengths[-1] <= 0:
        raise refuse(f"The last of `fft_length` must be positive, but it is {lengths[-1]}.")
    for axis, size in enumerate(sizes, -len(sizes)):
        x = extended(x, size, axis)
    return x


def _real_forward(transform: Op, rank: int, value: Any, fft_length: Any, name: Any) -> Tensor:
    x = with_rank(value, rank, dtypes.float32)
    spectrum = fourier.COMPLEX_OF.get(x.dtype.base_dtype)
    if spectrum is None:
        raise refuse(f"A real transform takes float32 or float64, not {x.dtype.name}.")
    if fft_length is None:
        lengths, sizes = [size_along(x, axis) for axis in range(-rank, 0)], []
    else:
        lengths = sizes = _lengths(fft_length, rank)
    return transform(_fitted(x, sizes, lengths), lengths, Tcomplex=spectrum, name=name)


def _real_inverse(transform: Op, rank: int, value: Any, fft_length: Any, name: Any) -> Tensor:
    x = with_rank(value, rank, dtypes.complex64)
    if not x.dtype.is_complex:
        raise refuse(f"An inverse transform takes complex64 or complex128, not {x.dtype.name}.")
    if fft_length is None:
        lengths, sizes = [size_along(x, axis) for axis in range(-rank, 0)], []
        lengths[-1] = 2 * (lengths[-1] - 1)
    else:
        lengths = _lengths(fft_length, rank)
        sizes = [*lengths[:-1], lengths[-1] // 2 + 1]
    return transform(_fitted(x, sizes, lengths), lengths, Treal=x.dtype.real_dtype, name=name)


def rfft(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The half spectrum of a real signal on the last axis, cropped or padded to `fft_length`."""
    return _real_forward(fourier.RFFT, 1, input_tensor, fft_length, name)


def rfft2d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """`rfft` over the last two axes. Only the last is halved."""
    return _real_forward(fourier.RFFT2D, 2, input_tensor, fft_length, name)


def rfft3d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """`rfft` over the last three axes. Only the last is halved."""
    return _real_forward(fourier.RFFT3D, 3, input_tensor, fft_length, name)


def irfft(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft`. Without `fft_length`, the signal's length is taken to be even."""
    return _real_inverse(fourier.IRFFT, 1, input_tensor, fft_length, name)


def irfft2d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft2d`."""
    return _real_inverse(fourier.IRFFT2D, 2, input_tensor, fft_length, name)


def irfft3d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft3d`."""
    return _real_inverse(fourier.IRFFT3D, 3, input_tensor, fft_length, name)


def _shifted(x: Any, axes: Any, sign: int, name: str) -> Tensor:
    x = convert_to_tensor(x)
    axes = Range(0, Rank(x), 1) if axes is None else convert_to_tensor(axes, dtypes.int32)
    axes = SelectV2(axes < 0, axes + Rank(x), axes)
    return roll(x, sign * (GatherV2(Shape(x), axes, 0) // 2), axes, name)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """A spectrum with the zero frequency moved to the middle of `axes`, or of every axis."""
    return _shifted(x, axes, 1, name or "fftshift")


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1, name or "ifftshift")


def _as_number(size: Any, like: Tensor) -> Tensor:
    return cast_to(convert_to_tensor(size), like.dtype)


def _turns(x: Tensor, length: Any, sign: int) -> Tensor:
    """The phases that move the samples of a signal of twice `length` by half a step."""
    angles = cast_to(Range(0, length, 1), x.dtype) * (math.pi / 2) / _as_number(length, x)
    return Exp(cast_to(angles, fourier.COMPLEX_OF[x.dtype.base_dtype]) * (sign * 1j))


def _second_cosine(x: Tensor, length: Any) -> Tensor:
    return 2 * cast_to(rfft(x, [2 * length])[..., :length] * _turns(x, length, -1), x.dtype)


def _cosine_transform(x: Tensor, kind: int, is_orthonormal: bool) -> Tensor:
    length = size_along(x, -1)
    if kind == 1:
        return cast_to(rfft(ConcatV2([x, x[..., -2:0:-1]], -1)), x.dtype)
    scale, is_first = Rsqrt(2 * _as_number(length, x)), Equal(Range(0, length, 1), 0)
    if kind == 2:
        y = _second_cosine(x, length)
        return y * SelectV2(is_first, scale / math.sqrt(2), scale) if is_orthonormal else y
    if kind == 3:
        x = x * SelectV2(is_first, scale * math.sqrt(2), scale) if is_orthonormal else x
        turns = _turns(x, length, 1)
        y = irfft(cast_to(x, turns.dtype) * turns, [2 * length])[..., :length]
        return y * _as_number(2 * length, x)
    y = _second_cosine(x, 2 * length)[..., 1::2]
    return y * scale if is_orthonormal else y


def dct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The cosine transform of type 1 to 4 over the last axis, cropped or padded to `n`."""
    if axis != -1:
        raise NotImplementedError(f"A cosine transform needs axis=-1, not {axis}.")
    if type not in (1, 2, 3, 4):
        raise refuse(f"A cosine transform has type 1, 2, 3 or 4, not {type!r}.")
    if norm not in (None, "ortho") or (norm and type == 1):
        raise refuse(f"A cosine transform of type {type} has no norm {norm!r}.")
    if n is not None and n < 1:
        raise refuse(f"`n` must be positive or None, not {n}.")
    x = with_rank(input, 1)
    if x.dtype.base_dtype not in fourier.COMPLEX_OF:
        error = (
            ValueError if x.dtype.is_complex or (type == 1 and x.dtype.is_floating) else TypeError
        )
        message = f"A cosine transform takes float32 or float64, not {x.dtype.name}."
        raise error(located(message, user_location()))
    x = x if n is None else extended(x, n)[..., :n]
    if type == 1 and x.ndim and x.shape.as_list()[-1] in (0, 1):
        raise refuse("A cosine transform of type 1 needs at least two samples.")
    return Identity(_cosine_transform(x, type, norm == "ortho"), name=name or "dct")


def idct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `dct` with norm="ortho", and otherwise a multiple of it."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name or "idct")
