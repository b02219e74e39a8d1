"""The error function and its complement."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from plait._src.core.dtypes import FLOATS
from plait._src.core.facts import Array
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Square
from plait._src.ops.elementwise import unary
from plait._src.ops.transcendental import Exp

_SLOPE_AT_ZERO = 2 / math.sqrt(math.pi)


def _each(function: Callable[[float], float], x: Array) -> Array:
    """NumPy has no error function, but Python does."""
    values = np.fromiter(map(function, x.ravel().tolist()), np.float64, x.size)
    return values.astype(x.dtype).reshape(x.shape)


@unary(T=FLOATS)
def Erf(x: T) -> T:
    """The error function."""
    return _each(math.erf, x)


@Erf.gradient
def erf_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * _SLOPE_AT_ZERO * Exp(-Square(x))


@unary(T=FLOATS)
def Erfc(x: T) -> T:
    """1 - erf(x), accurate where that is small."""
    return _each(math.erfc, x)


@Erfc.gradient
def erfc_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return erf_gradient(-dy, x)
