"""Rarer ops of arithmetic: a norm, products with logarithms, and a product of mixed dtypes."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, switches
from plait._src.core.dtypes import INEXACT, NUMBERS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, Tidx
from plait._src.core.tensor import Tensor
from plait._src.ops import zero_factors
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import NotEqual
from plait._src.ops.elementwise import binary
from plait._src.ops.logic import SelectV2
from plait._src.ops.products import BatchMatMulV2, batch_matmul_gradient, broadcast_batch_shape
from plait._src.ops.reductions import Sum, _restore_axes, reduction
from plait._src.ops.transcendental import Log, Log1p, Sqrt
from plait._src.shapes.sizes import Shape

Ta: TypeAlias = Array
Tb: TypeAlias = Array


@reduction(T=NUMBERS)
def EuclideanNorm(input: T, axis: Tidx, *, keep_dims: bool = False) -> T:
    """The root of the sum of the squared magnitudes along some axes."""
    squares = Sum.kernel(input * input.conj(), axis, keep_dims=keep_dims)
    return np.sqrt(squares.astype(float) if input.dtype.kind in "iu" else squares).astype(
        input.dtype
    )


@EuclideanNorm.gradient
def norm_gradient(dy: Tensor, x: Tensor, axis: Tensor, *, keep_dims: bool, result: Tensor) -> Any:
    return x * _restore_axes(dy / result, x, axis, keep_dims)


@EuclideanNorm.expansion
def expand_norm(x: Tensor, axis: Tensor, *, keep_dims: bool) -> Any:
    return Sqrt(Sum(x * x, axis, keep_dims=keep_dims)) if x.dtype.is_floating else NotImplemented


@binary(T=INEXACT)
def Xlogy(x: T, y: T) -> T:
    """x * log(y), and 0 where x is."""
    return np.where(x == 0, np.zeros_like(x), x * np.log(y))


@Xlogy.gradient
def xlogy_gradient(dy: Tensor, x: Tensor, y: Tensor) -> Any:
    by_x = Log(SelectV2(NotEqual(x, 0), y, 1) if switches.flat_xlogy else y)
    return unbroadcast(dy * by_x, x), unbroadcast(dy * zero_factors.quotient(x, y), y)


@Xlogy.expansion
def expand_xlogy(x: Tensor, y: Tensor) -> Tensor:
    return SelectV2(NotEqual(x, 0), x * Log(y), 0)


@binary(T=INEXACT)
def Xlog1py(x: T, y: T) -> T:
    """x * log(1 + y), and 0 where x is."""
    return np.where(x == 0, np.zeros_like(x), x * np.log1p(y))


@Xlog1py.gradient
def xlog1py_gradient(dy: Tensor, x: Tensor, y: Tensor) -> Any:
    by_y = zero_factors.quotient(x, y + 1)
    return unbroadcast(dy * Log1p(y), x), unbroadcast(dy * by_y, y)


@Xlog1py.expansion
def expand_xlog1py(x: Tensor, y: Tensor) -> Tensor:
    return SelectV2(NotEqual(x, 0), x * Log1p(y), 0)


def mixed_product_shape(x: Fact, y: Fact, *, Tout: DType, adj_x: bool, adj_y: bool) -> Shape:
    if Tout not in NUMBERS or not (x.dtype is y.dtype is Tout or _widens(x.dtype, y.dtype, Tout)):
        raise TypeError(f"{x.dtype.name} times {y.dtype.name} cannot give {Tout.name}.")
    return broadcast_batch_shape(x, y, adj_x=adj_x, adj_y=adj_y)


def _widens(left: DType, right: DType, result: DType) -> bool:
    return result is dtypes.int32 and {left, right} <= {dtypes.int8, dtypes.uint8}


@op(Ta=NUMBERS, Tb=NUMBERS, shape=mixed_product_shape, dtype="Tout")
def BatchMatMulV3(
    x: Ta, y: Tb,
    *, Tout: DType, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False,
    grad_y: bool = False,
) -> Array:  # fmt: skip
    """`BatchMatMulV2`, which may also sum the products of 8-bit integers in 32 bits."""
    wide = dtypes.numpy_dtype(Tout)
    return BatchMatMulV2.kernel(x.astype(wide), y.astype(wide), adj_x=adj_x, adj_y=adj_y)


BatchMatMulV3.gradient(batch_matmul_gradient)


@BatchMatMulV3.expansion
def expand_mixed_product(x: Tensor, y: Tensor, *, Tout: DType, adj_x: bool, adj_y: bool) -> Tensor:
    return BatchMatMulV2(cast_to(x, Tout), cast_to(y, Tout), adj_x=adj_x, adj_y=adj_y)
