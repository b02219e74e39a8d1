"""Rounding to whole numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.dtypes import FLOATS, SIGNED_INTEGERS
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.elementwise import unary


@unary(T=FLOATS, differentiable=False)
def Floor(x: T) -> T:
    """The nearest whole number that is not greater."""
    return np.floor(x)


@unary(T=FLOATS, differentiable=False)
def Ceil(x: T) -> T:
    """The nearest whole number that is not less."""
    return np.ceil(x)


@unary(T=FLOATS | SIGNED_INTEGERS, differentiable=False)
def Round(x: T) -> T:
    """The nearest whole number. Halves go to the even one."""
    return x if x.dtype.kind == "i" else np.rint(x)


@Round.expansion
def expand_round(x: Tensor) -> Any:
    return x if x.dtype.is_integer else NotImplemented


@unary(T=FLOATS, differentiable=False)
def Rint(x: T) -> T:
    """`Round`, for floats alone."""
    return np.rint(x)


@Rint.expansion
def expand_rint(x: Tensor) -> Tensor:
    return Round(x)
