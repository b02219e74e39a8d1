"""Gradient descent, momentum, Adagrad, RMSProp and Adam, as in TensorFlow 1.15.

Private attributes have TensorFlow's names too, since subclasses read them. Each class derives
straight from `Optimizer`, which libraries such as GPflow check.
"""

from __future__ import annotations

from typing import Any

from plait._src.api.math import cast
from plait._src.api.v1.optimizer import Optimizer
from plait._src.api.v1.variables import scatter_add, scatter_sub
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.ops import optimizer_steps  # noqa: F401
from plait._src.ops.scattering import ScatterNd
from plait._src.ops.shaping import shape_vector


class GradientDescentOptimizer(Optimizer):
    """Subtracts `learning_rate` times the gradient."""

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._tensor(self._learning_rate, "learning_rate")

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        rate = self._learning_rate_tensor
        if len(gradient) == 1:
            return self._run("ApplyGradientDescent", var, [], [rate], gradient)
        values, indices = gradient
        steps = values * cast(rate, var.dtype.base_dtype)
        return scatter_sub(var, indices, steps, self._use_locking).op

    # The update is linear, so rows that repeat need not be summed first.
    def _apply_sparse_duplicate_indices(self, grad: Any, var: Any) -> Any:
        return self._update_with(var, grad.values, grad.indices)

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, handle: Any, indices: Any) -> Any:
        return self._update_with(handle, grad, indices)


class MomentumOptimizer(Optimizer):
    """Steps along a decaying sum of gradients. A sparse gradient changes only its own rows."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum = learning_rate, momentum
        self._use_nesterov = use_nesterov

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._tensor(self._learning_rate, "learning_rate")
        self._momentum_tensor = self._tensor(self._momentum, "momentum")

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        before, after = [self._learning_rate_tensor], (self._momentum_tensor,)
        options: dict[str, Any] = {"use_nesterov": self._use_nesterov}
        return self._run("ApplyMomentum", var, ["momentum"], before, gradient, after, **options)


class AdagradOptimizer(Optimizer):
    """Slows each entry by all its past gradients. A sparse gradient changes only its own rows."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"`initial_accumulator_value` must be positive, not {initial_accumulator_value}."
            )
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._initial_accumulator_value = initial_accumulator_value

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accumulator", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._tensor(self._learning_rate, "learning_rate")

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        rate = self._learning_rate_tensor
        return self._run("ApplyAdagrad", var, ["accumulator"], [rate], gradient)


class RMSPropOptimizer(Optimizer):
    """Slows each entry by its recent gradients. A sparse gradient changes only its own rows."""

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum = learning_rate, decay, momentum
        self._epsilon, self._centered = epsilon, centered

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, 1, "rms", self._name)
            if self._centered:
                self._zeros_slot(var, "mg", self._name)
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._tensor(self._learning_rate, "learning_rate")
        self._decay_tensor = self._tensor(self._decay, "decay")
        self._momentum_tensor = self._tensor(self._momentum, "momentum")
        self._epsilon_tensor = self._tensor(self._epsilon, "epsilon")

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        rates = [self._learning_rate_tensor, self._decay_tensor]
        rates += [self._momentum_tensor, self._epsilon_tensor]
        if self._centered:
            slot_names = ["mg", "rms", "momentum"]
            return self._run("ApplyCenteredRMSProp", var, slot_names, rates, gradient)
        return self._run("ApplyRMSProp", var, ["rms", "momentum"], rates, gradient)


class AdamOptimizer(Optimizer):
    """Adam. Every row decays and moves in every step, even if the gradient is sparse."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon

    def _get_beta_accumulators(self) -> tuple[Any, Any]:
        graph = scopes.outermost_graph()
        return (
            self._get_non_slot_variable("beta1_power", graph),
            self._get_non_slot_variable("beta2_power", graph),
        )

    def _create_slots(self, var_list: list[Any]) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._create_non_slot_variable(self._beta1, "beta1_power", first)
        self._create_non_slot_variable(self._beta2, "beta2_power", first)
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _prepare(self) -> None:
        self._lr_t = self._tensor(self._lr, "learning_rate")
        self._beta1_t = self._tensor(self._beta1, "beta1")
        self._beta2_t = self._tensor(self._beta2, "beta2")
        self._epsilon_t = self._tensor(self._epsilon, "epsilon")

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        if len(gradient) > 1:
            values, indices = gradient
            shape = shape_vector(convert_to_tensor(var), indices.dtype)
            gradient = (ScatterNd(indices[:, None], values, shape),)
        rates = [self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t]
        powers = self._get_beta_accumulators()
        return self._run("ApplyAdam", var, ["m", "v"], [*powers, *rates], gradient)

    def _apply_sparse_shared(self, grad: Any, var: Any, indices: Any, scatter_add: Any) -> Any:
        return self._update_with(var, grad, indices)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._apply_sparse_shared(grad.values, var, grad.indices, self._resource_scatter_add)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        return self._apply_sparse_shared(grad, var, indices, self._resource_scatter_add)

    def _resource_scatter_add(self, x: Any, i: Any, v: Any) -> Tensor:
        return convert_to_tensor(scatter_add(x, i, v, self._use_locking))

    def _needs_distinct_indices(self) -> bool:
        """Making a gradient dense sums its repeats. Only a subclass's update needs that first."""
        names = "_apply_sparse", "_resource_apply_sparse", "_apply_sparse_shared"
        return any(getattr(type(self), name) is not getattr(AdamOptimizer, name) for name in names)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Any) -> Any:
        if self._needs_distinct_indices():
            return super()._apply_sparse_duplicate_indices(grad, var)
        return self._apply_sparse(grad, var)

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, handle: Any, indices: Any) -> Any:
        if self._needs_distinct_indices():
            return super()._resource_apply_sparse_duplicate_indices(grad, handle, indices)
        return self._resource_apply_sparse(grad, handle, indices)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        pairs = zip(self._get_beta_accumulators(), (self._beta1_t, self._beta2_t), strict=True)
        with scopes.control_dependencies(update_ops):
            decays = [power.assign(power * beta, read_value=False) for power, beta in pairs]
        return scopes.group(*update_ops, *decays, name=name_scope)
