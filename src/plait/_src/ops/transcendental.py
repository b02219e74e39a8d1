"""Powers, roots, exponentials, logarithms and the functions that squash."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import INEXACT
from plait._src.core.facts import ONE, Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.arithmetic import SIGNED, Abs, Needed, Pair
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import conjugate
from plait._src.ops.comparison import Equal, NotEqual
from plait._src.ops.elementwise import binary, each_size, unary
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import regroup, stretch
from plait._src.shapes.requirements import require_pattern
from plait._src.shapes.sizes import Shape, Size, product


@unary(T=INEXACT)
def Exp(x: T) -> T:
    """e to the power x."""
    return np.exp(x)


@Exp.gradient
def exp_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return dy * conjugate(result)


@unary(T=INEXACT)
def Expm1(x: T) -> T:
    """exp(x) - 1, accurate near zero."""
    return np.expm1(x)


@Expm1.gradient
def expm1_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Exp(conjugate(x))


@unary(T=INEXACT)
def Log(x: T) -> T:
    """The natural logarithm."""
    return np.log(x)


@Log.gradient
def log_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy / conjugate(x)


@unary(T=INEXACT)
def Log1p(x: T) -> T:
    """log(1 + x), accurate near zero."""
    return np.log1p(x)


@Log1p.gradient
def log1p_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy / (conjugate(x) + 1)


@binary(T=SIGNED)
def Pow(x: T, y: T) -> T:
    """x to the power y. Integers cannot have negative powers."""
    kind = x.dtype.kind
    if kind == "i" and x.size and (y < 0).any():
        raise errors.invalid_argument("Integers cannot be raised to negative powers.")
    if kind == "f" and y.size == 1 and y.item() == 0.5:
        # NumPy would take a square root, which differs from a power at -0 and -inf.
        return np.power(np.where(x == -np.inf, -x, x + 0), y)
    return np.power(x, y)


@Pow.values
@each_size
def pow_values(x: Size, y: Size) -> Size | None:
    return product([x] * y) if isinstance(y, int) and 0 <= y <= 3 else None


@Pow.gradient
def pow_gradient(dy: Tensor, x: Tensor, y: Tensor, *, result: Tensor, needed: Needed) -> Pair:
    base, exponent = conjugate(x), conjugate(y)
    dx = d_exponent = None
    if needed[0]:
        dx = unbroadcast(dy * exponent * Pow(base, exponent - 1), x, y)
    if needed[1]:
        # Where the base has no logarithm, TensorFlow takes the slope to be zero.
        has_logarithm = NotEqual(base, 0) if x.dtype.is_complex else base > 0
        logarithm = Log(SelectV2(has_logarithm, base, 1))
        d_exponent = unbroadcast(dy * conjugate(result) * logarithm, y, x)
    return dx, d_exponent


@Pow.expansion
def expand_pow(x: Tensor, y: Tensor, *, result: Any) -> Any:
    known = fact_of(y).constant
    exponent = known.item() if known is not None and known.size == 1 else None
    if exponent in (1, 2, 3):
        power = x if exponent == 1 else x * x if exponent == 2 else x * x * x
    elif exponent == -1 and x.dtype.is_floating:
        power = 1 / x
    elif exponent == 0.5 and x.dtype.is_floating:
        power = SelectV2(Equal(x, -np.inf), np.inf, Abs(Sqrt(x)))
    else:
        return NotImplemented
    return stretch(power, result.shape)


def paired_shape(y: Fact, dy: Fact) -> Shape:
    return require_pattern(dy.shape, y.shape, "`dy`, like `y`,")


def _require_paired(y: Array, dy: Array) -> None:
    if y.shape != dy.shape:
        raise ValueError("the shapes differ")


def _aligned(y: Tensor, dy: Tensor, result: Any) -> tuple[Tensor, Tensor]:
    return regroup(y, result.shape), regroup(dy, result.shape)


# Each takes the output `y` of a function and the gradient `dy` of that, and gives its input's.
# As in TensorFlow, those of the roots conjugate `y` themselves, and the others do not.
backward = functools.partial(op, T=INEXACT, shape=paired_shape, self_checking=True)


@unary(T=INEXACT)
def Sqrt(x: T) -> T:
    """The square root."""
    return np.sqrt(x)


@Sqrt.gradient
def sqrt_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return SqrtGrad(result, dy)


@backward()
def SqrtGrad(y: T, dy: T) -> T:
    """dy / 2y, but 0 where `dy` is 0, so that a root that is masked out gives no NaN."""
    _require_paired(y, dy)
    y = y.conj() if y.dtype.kind == "c" else y
    return np.where(dy == 0, dy, dy / (y + y))


@SqrtGrad.gradient
def sqrt_grad_gradient(outer: Tensor, y: Tensor, dy: Tensor, *, result: Tensor) -> Pair:
    ratio = outer / y
    return -conjugate(ratio) * result, ratio * 0.5


@SqrtGrad.expansion
def expand_sqrt_grad(y: Tensor, dy: Tensor, *, result: Fact) -> Tensor:
    y, dy = _aligned(y, dy, result)
    return SelectV2(Equal(dy, 0), dy, dy / conjugate(y + y))


@unary(T=INEXACT)
def Rsqrt(x: T) -> T:
    """1 / sqrt(x)."""
    return np.reciprocal(np.sqrt(x))


@Rsqrt.gradient
def rsqrt_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return RsqrtGrad(result, dy)


@Rsqrt.expansion
def expand_rsqrt(x: Tensor) -> Tensor:
    return 1 / Sqrt(x)


@backward()
def RsqrtGrad(y: T, dy: T) -> T:
    """-dy * y**3 / 2, but 0 where `dy` is 0."""
    _require_paired(y, dy)
    y = y.conj() if y.dtype.kind == "c" else y
    return np.where(dy == 0, dy, dy * y * (y * y) / -2)


@RsqrtGrad.gradient
def rsqrt_grad_gradient(outer: Tensor, y: Tensor, dy: Tensor) -> Pair:
    return conjugate(outer * y * y) * dy * -1.5, RsqrtGrad(conjugate(y), outer)


@RsqrtGrad.expansion
def expand_rsqrt_grad(y: Tensor, dy: Tensor, *, result: Fact) -> Tensor:
    y, dy = _aligned(y, dy, result)
    y = conjugate(y)
    return SelectV2(Equal(dy, 0), dy, dy * y * (y * y) * -0.5)


@unary(T=INEXACT)
def Tanh(x: T) -> T:
    """The hyperbolic tangent."""
    return np.tanh(x)


@Tanh.gradient
def tanh_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return TanhGrad(conjugate(result), dy)


@backward()
def TanhGrad(y: T, dy: T) -> T:
    """dy * (1 - y * y)."""
    _require_paired(y, dy)
    return dy * (ONE[y.dtype] - y * y)


@TanhGrad.gradient
def tanh_grad_gradient(outer: Tensor, y: Tensor, dy: Tensor) -> Pair:
    return outer * conjugate(y * dy) * -2, TanhGrad(conjugate(y), outer)


@TanhGrad.expansion
def expand_tanh_grad(y: Tensor, dy: Tensor, *, result: Fact) -> Tensor:
    y, dy = _aligned(y, dy, result)
    return dy * (1 - y * y)


@unary(T=INEXACT)
def Sigmoid(x: T) -> T:
    """1 / (1 + exp(-x)). Where the exponential overflows, the true value is a denormal."""
    return np.reciprocal(np.add(np.exp(np.negative(x)), ONE[x.dtype]))


@Sigmoid.gradient
def sigmoid_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return SigmoidGrad(conjugate(result), dy)


@Sigmoid.expansion
def expand_sigmoid(x: Tensor) -> Tensor:
    return 1 / (1 + Exp(-x))


@backward()
def SigmoidGrad(y: T, dy: T) -> T:
    """dy * y * (1 - y)."""
    _require_paired(y, dy)
    return dy * y * (ONE[y.dtype] - y)


@SigmoidGrad.gradient
def sigmoid_grad_gradient(outer: Tensor, y: Tensor, dy: Tensor) -> Pair:
    y, scaled = conjugate(y), outer * conjugate(dy)
    return scaled - scaled * y * 2, SigmoidGrad(y, outer)


@SigmoidGrad.expansion
def expand_sigmoid_grad(y: Tensor, dy: Tensor, *, result: Fact) -> Tensor:
    y, dy = _aligned(y, dy, result)
    return dy * y * (1 - y)
