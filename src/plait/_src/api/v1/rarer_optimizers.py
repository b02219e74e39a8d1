"""Adadelta, dual averaging, FTRL and the proximal optimizers, as in TensorFlow 1.15.

In each, a sparse gradient changes only its own rows.
"""

from __future__ import annotations

from typing import Any

from plait._src.api.math import cast
from plait._src.api.v1.optimizer import Optimizer
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.ops import optimizer_steps, rarer_steps  # noqa: F401


def _require(holds: bool, name: str, value: Any, rule: str) -> None:
    if not holds:
        raise ValueError(f"`{name}` must be {rule}, not {value}.")


class AdadeltaOptimizer(Optimizer):
    """Scales each entry by the ratio of its recent steps to its recent gradients."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._rho, self._epsilon = learning_rate, rho, epsilon

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            self._zeros_slot(var, "accum", self._name)
            self._zeros_slot(var, "accum_update", self._name)

    def _prepare(self) -> None:
        self._lr_t = self._tensor(self._lr, "lr")
        self._rho_t = self._tensor(self._rho, "rho")
        self._epsilon_t = self._tensor(self._epsilon, "epsilon")

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        rates = [self._lr_t, self._rho_t, self._epsilon_t]
        return self._run("ApplyAdadelta", var, ["accum", "accum_update"], rates, gradient)


def _penalize(optimizer: Any, rate: Any, l1: Any, l2: Any) -> None:
    """Give an optimizer a learning rate and the strengths of two penalties."""
    optimizer._learning_rate = rate
    optimizer._l1_regularization_strength, optimizer._l2_regularization_strength = l1, l2


def _penalized_rates(optimizer: Any) -> list[Tensor]:
    names = "learning_rate", "l1_regularization_strength", "l2_regularization_strength"
    rates = [optimizer._tensor(getattr(optimizer, f"_{name}"), name) for name in names]
    optimizer._learning_rate_tensor = rates[0]
    return rates


class ProximalGradientDescentOptimizer(Optimizer):
    """Gradient descent, after which the penalties shrink each entry."""

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        strengths = l1_regularization_strength, l2_regularization_strength
        super().__init__(use_locking, name)
        _penalize(self, learning_rate, *strengths)

    def _prepare(self) -> None:
        self._rates = _penalized_rates(self)

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        return self._run("ApplyProximalGradientDescent", var, [], self._rates, gradient)


class ProximalAdagradOptimizer(Optimizer):
    """Adagrad, after which the penalties shrink each entry."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        start = initial_accumulator_value
        _require(start > 0, "initial_accumulator_value", start, "positive")
        strengths = l1_regularization_strength, l2_regularization_strength
        super().__init__(use_locking, name)
        _penalize(self, learning_rate, *strengths)
        self._initial_accumulator_value = start

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accumulator", self._name)

    def _prepare(self) -> None:
        self._rates = _penalized_rates(self)

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        return self._run("ApplyProximalAdagrad", var, ["accumulator"], self._rates, gradient)


class AdagradDAOptimizer(Optimizer):
    """Dual averaging: sets each entry from the sum of all its gradients so far."""

    def __init__(
        self,
        learning_rate: Any,
        global_step: Any,
        initial_gradient_squared_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "AdagradDA",
    ) -> None:
        start = initial_gradient_squared_accumulator_value
        _require(start > 0, "initial_gradient_squared_accumulator_value", start, "positive")
        strengths = l1_regularization_strength, l2_regularization_strength
        super().__init__(use_locking, name)
        _penalize(self, learning_rate, *strengths)
        self._initial_gradient_squared_accumulator_value, self._global_step = start, global_step

    def _create_slots(self, var_list: list[Any]) -> None:
        start = self._initial_gradient_squared_accumulator_value
        for var in var_list:
            self._zeros_slot(var, "gradient_accumulator", self._name)
            self._filled_slot(var, start, "gradient_squared_accumulator", self._name)

    def _prepare(self) -> None:
        self._rates = _penalized_rates(self)
        self._global_step_on_worker = cast(self._global_step, dtypes.int64) + 1

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        slot_names = ["gradient_accumulator", "gradient_squared_accumulator"]
        after, step = tuple(self._rates), self._global_step_on_worker
        return self._run("ApplyAdagradDA", var, slot_names, [], gradient, after, global_step=step)


class FtrlOptimizer(Optimizer):
    """Follows the regularized leader."""

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        _require(learning_rate_power <= 0, "learning_rate_power", learning_rate_power, "at most 0")
        amounts = {
            "initial_accumulator_value": initial_accumulator_value,
            "l1_regularization_strength": l1_regularization_strength,
            "l2_regularization_strength": l2_regularization_strength,
            "l2_shrinkage_regularization_strength": l2_shrinkage_regularization_strength,
        }
        for title, amount in amounts.items():
            _require(amount >= 0, title, amount, "at least 0")
        strengths = l1_regularization_strength, l2_regularization_strength
        super().__init__(use_locking, name)
        _penalize(self, learning_rate, *strengths)
        self._learning_rate_power = learning_rate_power
        self._initial_accumulator_value = initial_accumulator_value
        self._l2_shrinkage_regularization_strength = l2_shrinkage_regularization_strength
        self._accum_name, self._linear_name = accum_name, linear_name

    def _create_slots(self, var_list: list[Any]) -> None:
        start = self._initial_accumulator_value
        for var in var_list:
            self._filled_slot(var, start, "accum", self._accum_name or self._name)
            self._zeros_slot(var, "linear", self._linear_name or self._name)

    def _prepare(self) -> None:
        self._rates = _penalized_rates(self)

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        name, after = "ApplyFtrl", (*self._rates,)
        if (shrinkage := self._l2_shrinkage_regularization_strength) > 0:
            name, after = "ApplyFtrlV2", (*after, self._tensor(shrinkage, "l2_shrinkage"))
        after += (self._tensor(self._learning_rate_power, "learning_rate_power"),)
        return self._run(name, var, ["accum", "linear"], [], gradient, after)
