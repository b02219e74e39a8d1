"""The arithmetic of each optimizer, and the ops that apply it to variables.

A formula takes the op's inputs under TensorFlow's names, with values in place of variables, and
gives the variables' new values. It works on arrays and on tensors, so it is kernel and expansion.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.tensor import Tensor
from plait._src.ops.step_forms import SparseStep, Step
from plait._src.ops.transcendental import Sqrt


def _root(x: Any) -> Any:
    return Sqrt(x) if isinstance(x, Tensor) else np.sqrt(x)


def _towards(average: Any, value: Any, decay: Any) -> Any:
    return average + (value - average) * (1 - decay)


def gradient_descent(var: Any, alpha: Any, delta: Any) -> list[Any]:
    """One step of gradient descent."""
    return [var - delta * alpha]


def with_momentum(
    var: Any, accum: Any, lr: Any, grad: Any, momentum: Any, *, use_nesterov: bool = False
) -> list[Any]:
    """One step along a decaying sum of gradients."""
    accum = accum * momentum + grad
    return [var - (grad * lr + accum * momentum * lr if use_nesterov else accum * lr), accum]


def adagrad(var: Any, accum: Any, lr: Any, grad: Any, *, update_slots: bool = True) -> list[Any]:
    """One step, scaled by the root of the sum of all squared gradients."""
    accum = accum + grad * grad if update_slots else accum
    return [var - grad * lr / _root(accum), accum]


def rms_prop(
    var: Any, ms: Any, mom: Any, lr: Any, rho: Any, momentum: Any, epsilon: Any, grad: Any
) -> list[Any]:
    """One step, scaled by the root of a running mean of squared gradients."""
    ms = _towards(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / _root(ms + epsilon)
    return [var - mom, ms, mom]


def centered_rms_prop(
    var: Any, mg: Any, ms: Any, mom: Any, lr: Any, rho: Any, momentum: Any, epsilon: Any, grad: Any
) -> list[Any]:
    """One step, scaled by a running standard deviation of the gradients."""
    mg, ms = _towards(mg, grad, rho), _towards(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / _root(ms - mg * mg + epsilon)
    return [var - mom, mg, ms, mom]


def adam(
    var: Any,
    m: Any,
    v: Any,
    beta1_power: Any,
    beta2_power: Any,
    lr: Any,
    beta1: Any,
    beta2: Any,
    epsilon: Any,
    grad: Any,
    *,
    use_nesterov: bool = False,
) -> list[Any]:
    """One step of Adam. As in TensorFlow, `epsilon` is added before the correction for bias."""
    rate = lr * _root(1 - beta2_power) / (1 - beta1_power)
    m, v = _towards(m, grad, beta1), _towards(v, grad * grad, beta2)
    direction = grad * (1 - beta1) + beta1 * m if use_nesterov else m
    return [var - direction * rate / (_root(v) + epsilon), m, v]


ApplyGradientDescent, ResourceApplyGradientDescent = Step(gradient_descent, 1).declare(
    "ApplyGradientDescent"
)
ApplyMomentum, ResourceApplyMomentum = Step(with_momentum, 2).declare("ApplyMomentum")
ApplyAdagrad, ResourceApplyAdagrad = Step(adagrad, 2).declare("ApplyAdagrad")
ApplyRMSProp, ResourceApplyRMSProp = Step(rms_prop, 3).declare("ApplyRMSProp")
ApplyCenteredRMSProp, ResourceApplyCenteredRMSProp = Step(centered_rms_prop, 4).declare(
    "ApplyCenteredRMSProp"
)
ApplyAdam, ResourceApplyAdam = Step(adam, 3).declare("ApplyAdam")

SparseApplyMomentum, ResourceSparseApplyMomentum = SparseStep(with_momentum, 2).declare(
    "SparseApplyMomentum"
)
SparseApplyAdagrad, ResourceSparseApplyAdagrad = SparseStep(adagrad, 2).declare(
    "SparseApplyAdagrad"
)
SparseApplyRMSProp, ResourceSparseApplyRMSProp = SparseStep(rms_prop, 3).declare(
    "SparseApplyRMSProp"
)
SparseApplyCenteredRMSProp, ResourceSparseApplyCenteredRMSProp = SparseStep(
    centered_rms_prop, 4
).declare("SparseApplyCenteredRMSProp")
