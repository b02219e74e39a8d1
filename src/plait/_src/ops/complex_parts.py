"""Ops that join real and imaginary parts, and that take complex numbers apart."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import COMPLEX, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.creation import ZerosLike
from plait._src.ops.rules import broadcasting
from plait._src.shapes.sizes import Shape

PARTS = frozenset({dtypes.float32, dtypes.float64})


def _require_pair(whole: DType, part: DType) -> None:
    if not whole.is_complex or whole.real_dtype is not part.base_dtype:
        raise TypeError(f"{whole.name} is not made of two {part.name}.")


def joined_shape(real: Fact, imag: Fact, *, Tout: DType) -> Shape:
    _require_pair(Tout, real.dtype)
    return broadcasting(real, imag)


def part_shape(input: Fact, *, Tout: DType) -> Shape:
    _require_pair(input.dtype, Tout)
    return input.shape


@op(T=PARTS, shape=joined_shape, dtype="Tout")
def Complex(real: T, imag: T, *, Tout: DType = dtypes.complex64) -> Array:
    """real + imag * i."""
    # Multiplying by i would make NaN of an infinite part.
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), dtypes.numpy_dtype(Tout))
    result.real, result.imag = real, imag
    return result


@op(T=COMPLEX, shape=part_shape, dtype="Tout")
def Real(input: T, *, Tout: DType = dtypes.float32) -> Array:
    """The real part."""
    return input.real.copy()


@op(T=COMPLEX, shape=part_shape, dtype="Tout")
def Imag(input: T, *, Tout: DType = dtypes.float32) -> Array:
    """The imaginary part."""
    return input.imag.copy()


@op(T=COMPLEX, shape=part_shape, dtype="Tout")
def Angle(input: T, *, Tout: DType = dtypes.float32) -> Array:
    """The angle from the positive real axis, in [-pi, pi]."""
    return np.arctan2(input.imag, input.real)


def real_part(x: Tensor, name: str | None = None) -> Tensor:
    """`Real`, unless `x` is real already."""
    return Real(x, Tout=x.dtype.real_dtype, name=name) if x.dtype.is_complex else x


def imaginary_part(x: Tensor, name: str | None = None) -> Tensor:
    """`Imag`, or zeros if `x` is real."""
    if x.dtype.is_complex:
        return Imag(x, Tout=x.dtype.real_dtype, name=name)
    return ZerosLike(x, name=name)


def from_parts(real: Tensor, imag: Tensor, name: str | None = None) -> Tensor:
    """`Complex`, of the type that fits the parts."""
    is_double = real.dtype.base_dtype is dtypes.float64
    return Complex(real, imag, Tout=dtypes.complex128 if is_double else dtypes.complex64, name=name)


@Complex.gradient
def complex_gradient(dy: Tensor, real: Tensor, imag: Tensor) -> tuple[Tensor, Tensor]:
    return unbroadcast(real_part(dy), real, imag), unbroadcast(imaginary_part(dy), imag, real)


@Real.gradient
def real_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return from_parts(dy, ZerosLike(dy))


@Imag.gradient
def imag_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return from_parts(ZerosLike(dy), dy)


@Angle.gradient
def angle_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return real_gradient(-dy, input) / from_parts(imaginary_part(input), real_part(input))
