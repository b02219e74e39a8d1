"""Elementwise activations, and the ops that TensorFlow has for their gradients."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.dtypes import FLOATS, REALS
from plait._src.core.facts import ZERO, Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.arithmetic import Abs, Maximum, Minimum, Sign
from plait._src.ops.creation import ZerosLike
from plait._src.ops.elementwise import each_size
from plait._src.ops.logic import LogicalAnd, SelectV2
from plait._src.ops.primitives import regroup
from plait._src.ops.rules import like_input
from plait._src.ops.transcendental import Exp, Expm1, Log1p, Sigmoid
from plait._src.shapes.requirements import require_pattern
from plait._src.shapes.sizes import Shape, maximum

SELU_SCALE = 1.0507009873554805
SELU_FLOOR = 1.7580993408473768


def widened(x: Array) -> Array:
    """16-bit floats as float32, in which sums and products of them are worked out."""
    return x.astype(np.float32) if x.itemsize == 2 and x.dtype.kind not in "iu" else x


def typed_like(result: Array, x: Array) -> Array:
    return result if result.dtype == x.dtype else result.astype(x.dtype)


def same_shapes(gradients: Fact, features: Fact) -> Shape:
    return require_pattern(gradients.shape, features.shape, "its first input")


def select_like(gradients: Tensor, condition: Tensor, otherwise: Any) -> Tensor:
    """`gradients` where `condition` holds. The op's rule has checked that their shapes match."""
    return SelectV2(regroup(condition, sizes_of(gradients)), gradients, otherwise)


def _piecewise_linear(gradient_op: Op) -> None:
    """The gradient of a `...Grad` op whose slope is constant between kinks."""

    def rule(dy: Tensor, _: Tensor, features: Tensor) -> Any:
        return gradient_op(dy, features), ZerosLike(features)

    gradient_op.gradient(rule)


@op(T=REALS, shape=like_input, self_checking=True)
def Relu(features: T) -> T:
    """max(features, 0)."""
    return np.maximum(features, ZERO[features.dtype])


Relu.values(each_size(lambda size: maximum(size, 0)))


@Relu.gradient
def relu_gradient(dy: Tensor, _: Tensor, *, result: Tensor) -> Tensor:
    return ReluGrad(dy, result)


@Relu.expansion
def expand_relu(features: Tensor) -> Tensor:
    return Maximum(features, 0)


@op(T=REALS, shape=same_shapes)
def ReluGrad(gradients: T, features: T) -> T:
    """`gradients`, times 0 where `features` is not positive: an infinity there becomes NaN."""
    return gradients * (features > ZERO[features.dtype]).astype(gradients.dtype)


@ReluGrad.expansion
def expand_relu_grad(gradients: Tensor, features: Tensor) -> Tensor:
    return select_like(gradients, features > 0, gradients * 0)


@op(T=REALS, shape=like_input, self_checking=True)
def Relu6(features: T) -> T:
    """`features`, clipped to [0, 6]."""
    number = features.dtype.type
    return np.minimum(np.maximum(features, number(0)), number(6))


@Relu6.gradient
def relu6_gradient(dy: Tensor, _: Tensor, *, result: Tensor) -> Tensor:
    return Relu6Grad(dy, result)


@Relu6.expansion
def expand_relu6(features: Tensor) -> Tensor:
    return Minimum(Maximum(features, 0), 6)


@op(T=REALS, shape=same_shapes)
def Relu6Grad(gradients: T, features: T) -> T:
    """`gradients`, times 0 unless `features` is strictly between 0 and 6."""
    return gradients * ((features > 0) & (features < 6))


@Relu6Grad.expansion
def expand_relu6_grad(gradients: Tensor, features: Tensor) -> Tensor:
    return select_like(gradients, LogicalAnd(features > 0, features < 6), gradients * 0)


_piecewise_linear(ReluGrad)
_piecewise_linear(Relu6Grad)


def as_stored(attribute: float) -> float:
    """TensorFlow keeps float attributes in 32 bits, which shows in float64 results."""
    return float(np.float32(attribute))


@op(T=FLOATS, shape=like_input, self_checking=True)
def LeakyRelu(features: T, *, alpha: float = 0.2) -> T:
    """`features`, times `alpha` where it is not positive."""
    return np.where(features > 0, features, features * features.dtype.type(as_stored(alpha)))


@LeakyRelu.gradient
def leaky_relu_gradient(dy: Tensor, features: Tensor, *, alpha: float) -> Tensor:
    return LeakyReluGrad(dy, features, alpha=alpha)


@LeakyRelu.expansion
def expand_leaky_relu(features: Tensor, *, alpha: float) -> Tensor:
    return SelectV2(features > 0, features, features * as_stored(alpha))


@op(T=FLOATS, shape=same_shapes)
def LeakyReluGrad(gradients: T, features: T, *, alpha: float = 0.2) -> T:
    """`gradients`, times `alpha` where `features` is not positive."""
    return np.where(features > 0, gradients, gradients * gradients.dtype.type(as_stored(alpha)))


@LeakyReluGrad.gradient
def leaky_relu_grad_gradient(dy: Tensor, _: Tensor, features: Tensor, *, alpha: float) -> Any:
    return LeakyReluGrad(dy, features, alpha=alpha), ZerosLike(features)


@LeakyReluGrad.expansion
def expand_leaky_relu_grad(gradients: Tensor, features: Tensor, *, alpha: float) -> Tensor:
    return select_like(gradients, features > 0, gradients * as_stored(alpha))


@op(T=FLOATS, shape=like_input, self_checking=True)
def Elu(features: T) -> T:
    """`features`, or exp(features) - 1 where it is negative."""
    return np.where(features < 0, np.expm1(features), features)


@Elu.gradient
def elu_gradient(dy: Tensor, _: Tensor, *, result: Tensor) -> Tensor:
    return EluGrad(dy, result)


@Elu.expansion
def expand_elu(features: Tensor) -> Tensor:
    return SelectV2(features < 0, Expm1(features), features)


@op(T=FLOATS, shape=same_shapes)
def EluGrad(gradients: T, outputs: T) -> T:
    """`gradients`, times the slope of `Elu` where it gave `outputs`."""
    return typed_like((np.minimum(outputs, 0) + 1) * gradients, gradients)


@EluGrad.gradient
def elu_grad_gradient(dy: Tensor, gradients: Tensor, outputs: Tensor) -> Any:
    return EluGrad(dy, outputs), SelectV2(outputs < 0, dy * gradients, 0)


@EluGrad.expansion
def expand_elu_grad(gradients: Tensor, outputs: Tensor) -> Tensor:
    return gradients * (Minimum(regroup(outputs, sizes_of(gradients)), 0) + 1)


@op(T=FLOATS, shape=like_input, self_checking=True)
def Selu(features: T) -> T:
    """`Elu`, with each side scaled so that activations keep their mean and variance."""
    x = widened(features)
    return typed_like(np.where(x < 0, np.expm1(x) * SELU_FLOOR, x * SELU_SCALE), features)


@Selu.gradient
def selu_gradient(dy: Tensor, _: Tensor, *, result: Tensor) -> Tensor:
    return SeluGrad(dy, result)


@Selu.expansion
def expand_selu(features: Tensor) -> Tensor:
    return SelectV2(features < 0, Expm1(features) * SELU_FLOOR, features * SELU_SCALE)


@op(T=FLOATS, shape=same_shapes)
def SeluGrad(gradients: T, outputs: T) -> T:
    """`gradients`, times the slope of `Selu` where it gave `outputs`."""
    y = widened(outputs)
    return typed_like(gradients * np.where(y >= 0, SELU_SCALE, y + SELU_FLOOR), gradients)


@SeluGrad.gradient
def selu_grad_gradient(dy: Tensor, gradients: Tensor, outputs: Tensor) -> Any:
    return SeluGrad(dy, outputs), SelectV2(outputs < 0, dy * gradients, 0)


@SeluGrad.expansion
def expand_selu_grad(gradients: Tensor, outputs: Tensor) -> Tensor:
    y = regroup(outputs, sizes_of(gradients))
    return gradients * SelectV2(y >= 0, SELU_SCALE, y + SELU_FLOOR)


@op(T=FLOATS, shape=like_input, self_checking=True)
def Softplus(features: T) -> T:
    """log(1 + exp(features))."""
    x = widened(features)
    return typed_like(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))), features)


@Softplus.gradient
def softplus_gradient(dy: Tensor, features: Tensor) -> Tensor:
    return dy * Sigmoid(features)


@Softplus.expansion
def expand_softplus(features: Tensor) -> Tensor:
    # exp(x) overflows float32 near 89; exp(-|x|) cannot.
    return Maximum(features, 0) + Log1p(Exp(-Abs(features)))


@op(T=FLOATS, shape=same_shapes)
def SoftplusGrad(gradients: T, features: T) -> T:
    """`gradients`, times the slope of `Softplus` at `features`."""
    return typed_like(gradients / (1 + np.exp(-widened(features))), gradients)


@SoftplusGrad.gradient
def softplus_grad_gradient(dy: Tensor, gradients: Tensor, features: Tensor) -> Any:
    scaled = SoftplusGrad(dy, features)
    return scaled, scaled * gradients * Sigmoid(-features)


@SoftplusGrad.expansion
def expand_softplus_grad(gradients: Tensor, features: Tensor) -> Tensor:
    return gradients * Sigmoid(regroup(features, sizes_of(gradients)))


@op(T=FLOATS, shape=like_input, self_checking=True)
def Softsign(features: T) -> T:
    """features / (1 + |features|)."""
    return typed_like(features / (1 + np.abs(widened(features))), features)


@Softsign.gradient
def softsign_gradient(dy: Tensor, features: Tensor) -> Tensor:
    return SoftsignGrad(dy, features)


@Softsign.expansion
def expand_softsign(features: Tensor) -> Tensor:
    return features / (Abs(features) + 1)


@op(T=FLOATS, shape=same_shapes)
def SoftsignGrad(gradients: T, features: T) -> T:
    """`gradients`, times the slope of `Softsign` at `features`."""
    return typed_like(gradients / np.square(1 + np.abs(widened(features))), gradients)


@SoftsignGrad.gradient
def softsign_grad_gradient(dy: Tensor, gradients: Tensor, features: Tensor) -> Any:
    scaled = SoftsignGrad(dy, features)
    return scaled, scaled * gradients * Sign(features) * -2 / (Abs(features) + 1)


@SoftsignGrad.expansion
def expand_softsign_grad(gradients: Tensor, features: Tensor) -> Tensor:
    divisor = Abs(regroup(features, sizes_of(gradients))) + 1
    return gradients / (divisor * divisor)
