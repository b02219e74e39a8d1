"""Making complex numbers, and taking them apart."""

from __future__ import annotations

import math
from typing import Any

from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.complex_parts import PARTS, Angle, from_parts, imaginary_part, real_part
from plait._src.ops.creation import ZerosLike
from plait._src.ops.logic import SelectV2


def complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    """real + imag * i, from two float32 or two float64 tensors."""
    real, imag = convert_to_tensor(real), convert_to_tensor(imag)
    if real.dtype.base_dtype is not imag.dtype.base_dtype or real.dtype.base_dtype not in PARTS:
        found = f"{real.dtype.name} and {imag.dtype.name}"
        raise TypeError(f"The parts must both be float32 or both float64, not {found}.")
    return from_parts(real, imag, name)


def real(input: Any, name: str | None = None) -> Tensor:
    """The real part. A real tensor is its own."""
    return real_part(convert_to_tensor(input), name)


def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary part, which is zero for a real tensor."""
    return imaginary_part(convert_to_tensor(input), name)


def angle(input: Any, name: str | None = None) -> Tensor:
    """The angle from the positive real axis: pi for a negative real number."""
    x = convert_to_tensor(input)
    if x.dtype.is_complex:
        return Angle(x, Tout=x.dtype.real_dtype, name=name)
    return SelectV2(x < 0, math.pi, ZerosLike(x), name=name)
