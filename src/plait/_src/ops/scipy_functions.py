"""Special functions that SciPy computes: inverse error functions and Bessel functions."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from types import ModuleType

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import FLOATS
from plait._src.core.facts import Array
from plait._src.core.registry import Op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Sign, Square
from plait._src.ops.comparison import Equal
from plait._src.ops.elementwise import unary
from plait._src.ops.logic import SelectV2
from plait._src.ops.transcendental import Exp


def scipy_module(module: str, name: str) -> ModuleType:
    """The part of SciPy that the function `name` needs."""
    try:
        return importlib.import_module(f"scipy.{module}")
    except ImportError:
        advice = "Install it with `pip install 'plait[special]'`."
        raise errors.unimplemented(f"The function {name} needs SciPy. {advice}") from None


def from_scipy(name: str, *operands: Array) -> Array:
    """A function of `scipy.special`, computed in float64 and given in the operands' type."""
    result = getattr(scipy_module("special", name), name)(*(x.astype(np.float64) for x in operands))
    return np.asarray(result).astype(operands[0].dtype)


@unary(T=FLOATS)
def Erfinv(x: T) -> T:
    """The inverse of the error function."""
    return from_scipy("erfinv", x)


@Erfinv.gradient
def erfinv_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return dy * (math.sqrt(math.pi) / 2) * Exp(Square(result))


@unary(T=FLOATS)
def Ndtri(x: T) -> T:
    """The quantile function of the standard normal distribution."""
    return from_scipy("ndtri", x)


@Ndtri.gradient
def ndtri_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return dy * math.sqrt(2 * math.pi) * Exp(Square(result) / 2)


def _bessel(order: str, slope: Callable[[Tensor, Tensor], Tensor]) -> Op:
    """Declare a Bessel function, whose derivative is `slope` of its input and its result."""

    def kernel(x: T) -> T:
        # K and Y are real only above zero. TensorFlow carries their limit there on to the left.
        return from_scipy(order, np.maximum(x, np.zeros_like(x)) if order[0] in "ky" else x)

    def gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
        return dy * slope(x, result)

    kernel.__name__ = f"Bessel{order.capitalize()}"
    kernel.__doc__ = f"The Bessel function {order.capitalize()}."
    declared = unary(T=FLOATS)(kernel)
    declared.gradient(gradient)
    return declared


def _over(y: Tensor, x: Tensor) -> Tensor:
    """y / x for I1 and J1, which start as x / 2."""
    is_zero = Equal(x, 0)
    return SelectV2(is_zero, 0.5, y / SelectV2(is_zero, 1, x))


BesselI0: Op = _bessel("i0", lambda x, y: BesselI1(x))
BesselI1: Op = _bessel("i1", lambda x, y: BesselI0(x) - _over(y, x))
BesselI0e: Op = _bessel("i0e", lambda x, y: BesselI1e(x) - Sign(x) * y)
BesselI1e: Op = _bessel("i1e", lambda x, y: BesselI0e(x) - Sign(x) * y - _over(y, x))
BesselJ0: Op = _bessel("j0", lambda x, y: -BesselJ1(x))
BesselJ1: Op = _bessel("j1", lambda x, y: BesselJ0(x) - _over(y, x))
BesselK0: Op = _bessel("k0", lambda x, y: -BesselK1(x))
BesselK1: Op = _bessel("k1", lambda x, y: -BesselK0(x) - y / x)
BesselK0e: Op = _bessel("k0e", lambda x, y: y - BesselK1e(x))
BesselK1e: Op = _bessel("k1e", lambda x, y: y - y / x - BesselK0e(x))
BesselY0: Op = _bessel("y0", lambda x, y: -BesselY1(x))
BesselY1: Op = _bessel("y1", lambda x, y: BesselY0(x) - y / x)
