"""Powers, logarithms, and the circular, hyperbolic and error functions, element by element."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import shortcuts
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.shortcuts import Stage
from plait._src.core.tensor import Tensor
from plait._src.ops import special, transcendental, trigonometric, zero_factors
from plait._src.ops.activations import Softplus
from plait._src.ops.arithmetic import Neg, inexact_operands
from plait._src.ops.rarer_math import Xlog1py, Xlogy

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "expm1",
    "log",
    "log1p",
    "log_sigmoid",
    "pow",
    "rsqrt",
    "sigmoid",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "xdivy",
    "xlog1py",
    "xlogy",
]


def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x to the power y."""
    return transcendental.Pow.call(x, y, name=name)


@shortcuts.unary(np.sqrt)
def sqrt(x: Any, name: str | None = None) -> Tensor:
    """The square root."""
    return transcendental.Sqrt.call(x, name=name)


@shortcuts.unary(transcendental.Rsqrt.kernel, stages=[Stage(np.sqrt), Stage(np.reciprocal)])
def rsqrt(x: Any, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
    return transcendental.Rsqrt.call(x, name=name)


@shortcuts.unary(np.exp)
def exp(x: Any, name: str | None = None) -> Tensor:
    """e to the power x."""
    return transcendental.Exp.call(x, name=name)


def expm1(x: Any, name: str | None = None) -> Tensor:
    """exp(x) - 1, accurate near zero."""
    return transcendental.Expm1.call(x, name=name)


@shortcuts.unary(np.log)
def log(x: Any, name: str | None = None) -> Tensor:
    """The natural logarithm."""
    return transcendental.Log.call(x, name=name)


def log1p(x: Any, name: str | None = None) -> Tensor:
    """log(1 + x), accurate near zero."""
    return transcendental.Log1p.call(x, name=name)


@shortcuts.unary(
    transcendental.Sigmoid.kernel,
    stages=[Stage(np.negative), Stage(np.exp), Stage(np.add, 1), Stage(np.reciprocal)],
)
def sigmoid(x: Any, name: str | None = None) -> Tensor:
    """1 / (1 + exp(-x))."""
    return transcendental.Sigmoid.call(x, name=name)


@shortcuts.unary(np.tanh)
def tanh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic tangent."""
    return transcendental.Tanh.call(x, name=name)


@shortcuts.unary(np.sin)
def sin(x: Any, name: str | None = None) -> Tensor:
    """The sine."""
    return trigonometric.Sin.call(x, name=name)


@shortcuts.unary(np.cos)
def cos(x: Any, name: str | None = None) -> Tensor:
    """The cosine."""
    return trigonometric.Cos.call(x, name=name)


def tan(x: Any, name: str | None = None) -> Tensor:
    """The tangent."""
    return trigonometric.Tan.call(x, name=name)


def asin(x: Any, name: str | None = None) -> Tensor:
    """The inverse of the sine."""
    return trigonometric.Asin.call(x, name=name)


def acos(x: Any, name: str | None = None) -> Tensor:
    """The inverse of the cosine."""
    return trigonometric.Acos.call(x, name=name)


def atan(x: Any, name: str | None = None) -> Tensor:
    """The inverse of the tangent."""
    return trigonometric.Atan.call(x, name=name)


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), between -pi and pi."""
    return trigonometric.Atan2.call(y, x, name=name)


def sinh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return trigonometric.Sinh.call(x, name=name)


def cosh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return trigonometric.Cosh.call(x, name=name)


def asinh(x: Any, name: str | None = None) -> Tensor:
    """The inverse of the hyperbolic sine."""
    return trigonometric.Asinh.call(x, name=name)


def acosh(x: Any, name: str | None = None) -> Tensor:
    """The inverse of the hyperbolic cosine."""
    return trigonometric.Acosh.call(x, name=name)


def atanh(x: Any, name: str | None = None) -> Tensor:
    """The inverse of the hyperbolic tangent."""
    return trigonometric.Atanh.call(x, name=name)


def erf(x: Any, name: str | None = None) -> Tensor:
    """The error function."""
    return special.Erf(x, name=name)


def erfc(x: Any, name: str | None = None) -> Tensor:
    """1 - erf(x), accurate where that is small."""
    return special.Erfc(x, name=name)


def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    """log(sigmoid(x)), which stays finite far below zero."""
    return Neg(Softplus(-convert_to_tensor(x)), name=name or "LogSigmoid")


def xlogy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * log(y), but 0 where x is 0."""
    return Xlogy(*inexact_operands(x, y), name=name)


def xlog1py(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * log(1 + y), but 0 where x is 0."""
    return Xlog1py(*inexact_operands(x, y), name=name)


def xdivy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, but 0 where x is 0."""
    return zero_factors.quotient(*inexact_operands(x, y), name=name or "Xdivy")
