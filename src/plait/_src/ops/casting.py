"""Ops that change the type of elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, COMPLEX, INEXACT, DType
from plait._src.core.facts import Array
from plait._src.core.signature import SrcT, T
from plait._src.core.tensor import Tensor
from plait._src.ops.elementwise import depends_on_data, each_size, may_wrap, unary
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size


@unary(SrcT=ANY, dtype="DstT")
def Cast(x: SrcT, *, DstT: DType, Truncate: bool = False) -> Array:
    """`x` as another type. Floats round toward zero to become integers, and integers wrap."""
    wanted, kind = dtypes.numpy_dtype(DstT), x.dtype.kind
    if x.dtype == wanted and (kind != "O" or DstT is dtypes.string):
        return x
    if kind == "O" or not (DstT.is_numeric or DstT.is_bool):
        source = dtypes.as_dtype(x.dtype).name
        raise errors.unimplemented(f"Cast cannot turn {source} into {DstT.name}.")
    if Truncate and DstT.is_floating:
        raise errors.unimplemented("Cast does not support Truncate=True for floats.")
    return (x.real if kind == "c" and not DstT.is_complex else x).astype(wanted)


def _is_nonzero(size: Size) -> bool | None:
    verdict = proofs.equal(size, 0)
    return None if verdict is None else not verdict


@Cast.values
def cast_values(x: Array, *, DstT: DType) -> Array | None:
    if DstT.is_bool:
        return each_size(_is_nonzero)(x)
    # Data may not fit 32 bits; and a formula that wrapped at 32 bits would not at 64.
    changes = depends_on_data if DstT is dtypes.int32 else may_wrap
    return None if any(map(changes, x.flat)) else x


@Cast.gradient
def cast_gradient(dy: Tensor, x: Tensor, *, DstT: DType) -> Tensor | None:
    source = x.dtype.base_dtype
    return Cast(dy, DstT=source) if source in INEXACT and DstT in INEXACT else None


def cast_to(x: Tensor, dtype: DType) -> Tensor:
    """`Cast`, unless `x` has that type already."""
    return x if x.dtype.base_dtype is dtype.base_dtype else Cast(x, DstT=dtype)


@unary(T=COMPLEX)
def Conj(input: T) -> T:
    """The complex conjugate."""
    return np.conjugate(input)


@Conj.gradient
def conj_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return Conj(dy)


def conjugate(x: Any) -> Tensor:
    """`Conj`, unless `x` is real. The gradient of f at a complex x is `dy * f'(conjugate(x))`."""
    return Conj(x) if x.dtype._kind == "c" else x
