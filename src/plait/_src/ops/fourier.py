"""Discrete Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import Int32
from plait._src.core.tensor import Tensor
from plait._src.ops import shaping
from plait._src.ops.arithmetic import Minimum
from plait._src.ops.casting import cast_to
from plait._src.ops.creation import Range, ZerosLike
from plait._src.ops.joining import Pack, Pad
from plait._src.ops.operands import folded
from plait._src.ops.reductions import Prod
from plait._src.ops.slicing import Slice
from plait._src.shapes.requirements import (
    ShapeError,
    excess,
    fresh_shape,
    require_any_zero,
    require_at_most,
    require_pattern,
    show,
)
from plait._src.shapes.sizes import Shape, Size

Tcomplex: TypeAlias = Array
Treal: TypeAlias = Array

COMPLEX_OF = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}


def _register(name: str, rank: int, kernel: Callable[..., Array], **declaration: Any) -> Op:
    kernel.__name__ = name if rank == 1 else f"{name}{rank}D"
    return op(**declaration)(kernel)


def _shape_with_axes(x: Fact, rank: int) -> Shape:
    if x.shape is not None and len(x.shape) < rank:
        raise ShapeError(f"needs a rank of at least {rank}, but the shape is {show(x.shape)}")
    return x.shape


def _count(lengths: Any, like: Tensor) -> Tensor:
    return cast_to(Prod(lengths, 0), like.dtype)


def _complex_pair(rank: int) -> tuple[Op, Op]:
    axes = range(-rank, 0)

    def shape(input: Fact) -> Shape:
        return _shape_with_axes(input, rank)

    def forward_kernel(input: Tcomplex) -> Tcomplex:
        """The discrete Fourier transform."""
        return np.fft.fftn(input, axes=axes) if input.size else input

    def inverse_kernel(input: Tcomplex) -> Tcomplex:
        """The inverse of the discrete Fourier transform."""
        return np.fft.ifftn(input, axes=axes) if input.size else input

    forward = _register("FFT", rank, forward_kernel, Tcomplex=dtypes.COMPLEX, shape=shape)
    inverse = _register("IFFT", rank, inverse_kernel, Tcomplex=dtypes.COMPLEX, shape=shape)

    @forward.gradient
    def forward_gradient(dy: Tensor, input: Tensor) -> Tensor:
        return inverse(dy) * _count(shaping.Shape(dy)[-rank:], dy)

    @inverse.gradient
    def inverse_gradient(dy: Tensor, input: Tensor) -> Tensor:
        return forward(dy) / _count(shaping.Shape(dy)[-rank:], dy)

    return forward, inverse


def _halved(lengths: tuple[Any, ...]) -> tuple[Any, ...]:
    """The sizes of a real signal's spectrum, without the bins that mirror others."""
    return (*lengths[:-1], lengths[-1] // 2 + 1)


def _real_shape(input: Fact, fft_length: Fact, rank: int, is_inverse: bool) -> Shape:
    require_pattern(fft_length.shape, (rank,), "`fft_length`")
    lengths: tuple[Size, ...] = fft_length.as_shape() or fresh_shape(rank)
    require_at_most(1, lengths[-1], "needs a positive `fft_length`, not {}", lengths[-1])
    shape = _shape_with_axes(input, rank)
    if shape is None:
        return None
    taken, given = (_halved(lengths), lengths) if is_inverse else (lengths, _halved(lengths))
    for size, least in zip(shape[-rank:], taken, strict=True):
        message = "needs an axis of at least {} for this `fft_length`, but it has {}"
        require_any_zero([size, excess(least, size)], message, least, size)
    return shape[:-rank] + given


def _require_precision(real: DType, spectrum: DType) -> None:
    if COMPLEX_OF.get(real.base_dtype) is not spectrum.base_dtype:
        raise ShapeError(f"cannot pair {real.name} with {spectrum.name}")


def _multiplicities(length: Any, dtype: DType) -> Tensor:
    """How often each bin of a real signal's half spectrum occurs in the whole one."""
    bins = Range(0, length // 2 + 1, 1)
    return cast_to(1 + Minimum(2 * bins % length, 1), dtype)


def _uncropped(slope: Tensor, input: Tensor) -> Tensor:
    if input.shape.is_fully_defined() and input.shape == slope.shape:
        return slope
    # An empty axis may be transformed to any length, so the slope can be the larger.
    shape = shaping.Shape(input)
    shared, start = Minimum(shape, shaping.Shape(slope)), ZerosLike(shape)
    return Pad(Slice(slope, start, shared), Pack([start, shape - shared], axis=1))


def _real_pair(rank: int) -> tuple[Op, Op]:
    axes = range(-rank, 0)

    def forward_shape(input: Fact, fft_length: Fact, *, Tcomplex: DType) -> Shape:
        _require_precision(input.dtype, Tcomplex)
        return _real_shape(input, fft_length, rank, False)

    def inverse_shape(input: Fact, fft_length: Fact, *, Treal: DType) -> Shape:
        _require_precision(Treal, input.dtype)
        return _real_shape(input, fft_length, rank, True)

    def forward_kernel(
        input: Treal, fft_length: Int32, *, Tcomplex: DType = dtypes.complex64
    ) -> Array:
        """The half spectrum of a real signal, which is cropped to `fft_length`."""
        lengths = tuple(fft_length.tolist())
        if not input.size or 0 in lengths:
            return np.zeros(input.shape[:-rank] + _halved(lengths), dtypes.numpy_dtype(Tcomplex))
        return np.fft.rfftn(input, lengths, axes)

    def inverse_kernel(
        input: Tcomplex, fft_length: Int32, *, Treal: DType = dtypes.float32
    ) -> Array:
        """The real signal of `fft_length` that has this half spectrum."""
        lengths = tuple(fft_length.tolist())
        if not input.size or 0 in lengths:
            return np.zeros(input.shape[:-rank] + lengths, dtypes.numpy_dtype(Treal))
        return np.fft.irfftn(input, lengths, axes)

    reals = frozenset(COMPLEX_OF)
    forward = _register(
        "RFFT", rank, forward_kernel, Treal=reals, shape=forward_shape, dtype="Tcomplex"
    )
    inverse = _register(
        "IRFFT", rank, inverse_kernel, Tcomplex=dtypes.COMPLEX, shape=inverse_shape, dtype="Treal"
    )

    @forward.gradient
    def forward_gradient(dy: Tensor, input: Tensor, fft_length: Tensor) -> tuple[Tensor]:
        lengths = folded(fft_length)
        weights = _count(lengths, dy) / _multiplicities(lengths[-1], dy.dtype)
        return (_uncropped(inverse(dy * weights, lengths, Treal=input.dtype), input),)

    @inverse.gradient
    def inverse_gradient(dy: Tensor, input: Tensor, fft_length: Tensor) -> tuple[Tensor]:
        lengths = folded(fft_length)
        weights = _multiplicities(lengths[-1], input.dtype) / _count(lengths, input)
        return (_uncropped(forward(dy, lengths, Tcomplex=input.dtype) * weights, input),)

    return forward, inverse


FFT, IFFT = _complex_pair(1)
FFT2D, IFFT2D = _complex_pair(2)
FFT3D, IFFT3D = _complex_pair(3)
RFFT, IRFFT = _real_pair(1)
RFFT2D, IRFFT2D = _real_pair(2)
RFFT3D, IRFFT3D = _real_pair(3)
