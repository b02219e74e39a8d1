"""The steps of the rarer optimizers, which the training graphs of model files apply.

`optimizer_steps.py` says what a formula is.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.ops.step_forms import SparseStep, Step


def _either(name: str, on_arrays: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *rest: (OPS[name] if isinstance(x, Tensor) else on_arrays)(x, *rest)


_root, _sign = _either("Sqrt", np.sqrt), _either("Sign", np.sign)
_maximum, _select = _either("Maximum", np.maximum), _either("SelectV2", np.where)


def _shrunk(x: Any, amount: Any) -> Any:
    return _sign(x) * _maximum(abs(x) - amount, 0)


def adadelta(
    var: Any, accum: Any, accum_update: Any, lr: Any, rho: Any, epsilon: Any, grad: Any
) -> list[Any]:
    """One step, scaled by the ratio of the recent steps to the recent gradients."""
    accum = accum * rho + grad * grad * (1 - rho)
    update = _root(accum_update + epsilon) / _root(accum + epsilon) * grad
    return [var - update * lr, accum, accum_update * rho + update * update * (1 - rho)]


def adagrad_with_epsilon(
    var: Any, accum: Any, lr: Any, epsilon: Any, grad: Any, *, update_slots: bool = True
) -> list[Any]:
    """One step of Adagrad, with `epsilon` added to the root."""
    accum = accum + grad * grad if update_slots else accum
    return [var - grad * lr / (_root(accum) + epsilon), accum]


def ada_max(
    var: Any, m: Any, v: Any, beta1_power: Any, lr: Any, beta1: Any, beta2: Any, epsilon: Any,
    grad: Any,
) -> list[Any]:  # fmt: skip
    """One step of Adam, scaled by a decaying maximum of the gradients."""
    m, v = m + (grad - m) * (1 - beta1), _maximum(v * beta2, abs(grad))
    return [var - lr / (1 - beta1_power) * (m / (v + epsilon)), m, v]


def ftrl_with_shrinkage(
    var: Any, accum: Any, linear: Any, grad: Any, lr: Any, l1: Any, l2: Any, l2_shrinkage: Any,
    lr_power: Any, *, multiply_linear_by_lr: bool = False,
) -> list[Any]:  # fmt: skip
    """One step of following the regularized leader, with a penalty added to the gradient."""
    total, pull = accum + grad * grad, grad + var * (2 * l2_shrinkage)
    weight = total**-lr_power
    growth = weight - accum**-lr_power
    if multiply_linear_by_lr:
        linear, l1, divisor = linear + pull * lr - growth * var, l1 * lr, weight + 2 * l2 * lr
    else:
        linear, divisor = linear + pull - growth / lr * var, weight / lr + 2 * l2
    return [_select(abs(linear) > l1, (_sign(linear) * l1 - linear) / divisor, 0), total, linear]


def ftrl(
    var: Any, accum: Any, linear: Any, grad: Any, lr: Any, l1: Any, l2: Any, lr_power: Any,
    *, multiply_linear_by_lr: bool = False,
) -> list[Any]:  # fmt: skip
    """One step of following the regularized leader."""
    inputs = var, accum, linear, grad, lr, l1, l2, 0, lr_power
    return ftrl_with_shrinkage(*inputs, multiply_linear_by_lr=multiply_linear_by_lr)


def proximal_descent(var: Any, alpha: Any, l1: Any, l2: Any, delta: Any) -> list[Any]:
    """One step of gradient descent, which the penalties then shrink."""
    return [_shrunk(var - delta * alpha, alpha * l1) / (1 + l2 * alpha)]


def proximal_descent_of_rows(var: Any, alpha: Any, l1: Any, l2: Any, grad: Any) -> list[Any]:
    """One step of gradient descent, which the penalties then shrink."""
    return proximal_descent(var, alpha, l1, l2, grad)


def proximal_adagrad(var: Any, accum: Any, lr: Any, l1: Any, l2: Any, grad: Any) -> list[Any]:
    """One step of Adagrad, which the penalties then shrink."""
    accum = accum + grad * grad
    return [*proximal_descent(var, lr / _root(accum), l1, l2, grad), accum]


def dual_averaging(
    var: Any, gradient_accumulator: Any, gradient_squared_accumulator: Any, grad: Any,
    lr: Any, l1: Any, l2: Any, global_step: Any,
) -> list[Any]:  # fmt: skip
    """Adagrad's solution for all the gradients so far."""
    total, squares = gradient_accumulator + grad, gradient_squared_accumulator + grad * grad
    is_tensor = isinstance(grad, Tensor)
    steps = OPS["Cast"](global_step, DstT=lr.dtype) if is_tensor else global_step.astype(lr.dtype)
    return [-_shrunk(total, l1 * steps) * lr / (l2 * steps * lr + _root(squares)), total, squares]


Step(ada_max, 3).declare("ApplyAdaMax")
Step(proximal_descent, 1).declare("ApplyProximalGradientDescent")
SparseStep(proximal_descent_of_rows, 1).declare("SparseApplyProximalGradientDescent")
for _name, _formula, _count in (
    ("Adadelta", adadelta, 3),
    ("AdagradDA", dual_averaging, 3),
    ("AdagradV2", adagrad_with_epsilon, 2),
    ("Ftrl", ftrl, 3),
    ("FtrlV2", ftrl_with_shrinkage, 3),
    ("ProximalAdagrad", proximal_adagrad, 2),
):
    Step(_formula, _count).declare(f"Apply{_name}")
    SparseStep(_formula, _count).declare(f"SparseApply{_name}")
