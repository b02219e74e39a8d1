"""Special functions that are defined by integrals, and that SciPy computes."""

from __future__ import annotations

import math

import numpy as np

from plait._src.core.dtypes import FLOATS
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.comparison import Equal
from plait._src.ops.elementwise import unary
from plait._src.ops.logic import SelectV2
from plait._src.ops.scipy_functions import from_scipy
from plait._src.ops.transcendental import Exp, Log
from plait._src.ops.trigonometric import Cos, Sin


@unary(T=FLOATS)
def Dawsn(x: T) -> T:
    """Dawson's integral: exp(-x ** 2) times the integral of exp(t ** 2) from 0 to x."""
    return from_scipy("dawsn", x)


@Dawsn.gradient
def dawsn_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return dy * (1 - 2 * x * result)


@unary(T=FLOATS)
def Expint(x: T) -> T:
    """The integral of exp(t) / t up to x. As in TensorFlow, it is NaN below 0 and at inf."""
    return from_scipy("expi", np.where((x < 0) | np.isinf(x), x.dtype.type(np.nan), x))


@Expint.gradient
def expint_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Exp(x) / x


@unary(T=FLOATS)
def FresnelSin(x: T) -> T:
    """The integral of sin(pi * t ** 2 / 2) from 0 to x."""
    return from_scipy("fresnel", x)[0, ...]


@FresnelSin.gradient
def fresnel_sin_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Sin(math.pi / 2 * x * x)


@unary(T=FLOATS)
def FresnelCos(x: T) -> T:
    """The integral of cos(pi * t ** 2 / 2) from 0 to x."""
    return from_scipy("fresnel", x)[1, ...]


@FresnelCos.gradient
def fresnel_cos_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Cos(math.pi / 2 * x * x)


@unary(T=FLOATS)
def Spence(x: T) -> T:
    """The integral of log(t) / (1 - t) from 1 to x."""
    return from_scipy("spence", x)


@Spence.gradient
def spence_gradient(dy: Tensor, x: Tensor) -> Tensor:
    is_one = Equal(x, 1)
    return dy * SelectV2(is_one, -1, Log(x) / SelectV2(is_one, 1, 1 - x))
