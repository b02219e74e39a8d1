"""Earlier names and forms of ops, which programs that build graphs by hand still use."""

from __future__ import annotations

from typing import Any

from plait._src.core import dtypes
from plait._src.core.dtypes import ANY, INEXACT, REALS
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops.division import (
    Reciprocal,
    TruncateMod,
    reciprocal_gradient,
    truncate_mod_gradient,
)
from plait._src.ops.elementwise import binary, unary
from plait._src.ops.joining import ConcatV2, concat_gradient, concat_shape
from plait._src.shapes.sizes import Shape


@binary(T=dtypes.INDICES | (REALS & INEXACT))
def Mod(x: T, y: T) -> T:
    """`TruncateMod`."""
    return TruncateMod.kernel(x, y)


Mod.gradient(truncate_mod_gradient)


@Mod.expansion
def expand_mod(x: Tensor, y: Tensor) -> Tensor:
    return TruncateMod(x, y)


@unary(T=INEXACT)
def Inv(x: T) -> T:
    """`Reciprocal`."""
    return Reciprocal.kernel(x)


Inv.gradient(reciprocal_gradient)


@Inv.expansion
def expand_inv(x: Tensor) -> Tensor:
    return Reciprocal(x)


def axis_first_shape(concat_dim: Fact, values: list[Fact]) -> Shape:
    return concat_shape(values, concat_dim)


@op(T=ANY, shape=axis_first_shape, self_checking=True, carries_values=True)
def Concat(concat_dim: Int32, values: list[T]) -> T:
    """`ConcatV2`, with the axis first."""
    return ConcatV2.kernel(values, concat_dim)


@Concat.gradient
def axis_first_gradient(dy: Tensor, concat_dim: Tensor, values: list[Tensor]) -> tuple[Any, ...]:
    return None, *concat_gradient(dy, values, concat_dim)


@Concat.expansion
def expand_axis_first(concat_dim: Tensor, values: list[Tensor]) -> Tensor:
    return ConcatV2(values, concat_dim)
