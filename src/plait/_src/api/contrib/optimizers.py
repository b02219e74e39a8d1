"""`contrib.opt`'s variants of Adam, and weight decay that is kept out of the gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api.math import abs, cast, maximum
from plait._src.api.transcendental import sqrt
from plait._src.api.v1.arrays import gather
from plait._src.api.v1.optimizer import Optimizer
from plait._src.api.v1.optimizers import AdamOptimizer, MomentumOptimizer
from plait._src.api.v1.variables import scatter_sub, scatter_update
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.ops import rarer_steps  # noqa: F401


class _RowAdam(AdamOptimizer):
    """A kind of Adam whose sparse update moves only the rows that have gradients."""

    def _update_rows(self, var: Any, values: Tensor, indices: Tensor) -> Any:
        raise NotImplementedError

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._update_rows(var, grad.values, grad.indices)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        return self._update_rows(var, grad, indices)

    def _rates(self, var: Any) -> list[Tensor]:
        rates = self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t
        return [cast(rate, var.dtype.base_dtype) for rate in rates]

    def _corrected_rate(self, var: Any) -> Tensor:
        first, second = (cast(each, var.dtype.base_dtype) for each in self._get_beta_accumulators())
        return self._rates(var)[0] * sqrt(1 - second) / (1 - first)

    def _moment_rows(self, var: Any, indices: Tensor) -> list[Tensor]:
        return [gather(self.get_slot(var, name), indices) for name in "mv"]

    def _write_rows(self, var: Any, indices: Tensor, step: Tensor, *moments: Tensor) -> Any:
        writes = [
            scatter_update(self.get_slot(var, name), indices, rows)
            for name, rows in zip("mv", moments, strict=True)
        ]
        return scopes.group(scatter_sub(var, indices, step), *writes)


class LazyAdamOptimizer(_RowAdam):
    """Adam in which a sparse gradient changes only its own rows and their moments."""

    def _update_rows(self, var: Any, values: Tensor, indices: Tensor) -> Any:
        _, beta1, beta2, epsilon = self._rates(var)
        mean, square = self._moment_rows(var, indices)
        mean = beta1 * mean + (1 - beta1) * values
        square = beta2 * square + (1 - beta2) * values * values
        step = self._corrected_rate(var) * mean / (sqrt(square) + epsilon)
        return self._write_rows(var, indices, step, mean, square)


class NadamOptimizer(_RowAdam):
    """Adam with Nesterov's momentum."""

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        before = [*self._get_beta_accumulators(), *self._rates(var)]
        return self._run("ApplyAdam", var, ["m", "v"], before, gradient, use_nesterov=True)

    def _update_rows(self, var: Any, values: Tensor, indices: Tensor) -> Any:
        _, beta1, beta2, epsilon = self._rates(var)
        slots = [self.get_slot(var, name) for name in "mv"]
        decays = [
            slot.assign(slot * beta) for slot, beta in zip(slots, (beta1, beta2), strict=True)
        ]
        with scopes.control_dependencies(decays):
            mean, square = (gather(decayed, indices) for decayed in decays)
            mean, square = mean + (1 - beta1) * values, square + (1 - beta2) * values * values
            ahead = (1 - beta1) * values + beta1 * mean
            step = self._corrected_rate(var) * ahead / (sqrt(square) + epsilon)
            return self._write_rows(var, indices, step, mean, square)


class AdaMaxOptimizer(_RowAdam):
    """Adam that divides by a decaying maximum of the gradients' magnitudes."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdaMax",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)

    def _get_beta_accumulators(self) -> Any:
        return self._get_non_slot_variable("beta1_power", scopes.outermost_graph())

    def _create_slots(self, var_list: list[Any]) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._create_non_slot_variable(self._beta1, "beta1_power", first)
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        before = [self._get_beta_accumulators(), *self._rates(var)]
        return self._run("ApplyAdaMax", var, ["m", "v"], before, gradient)

    def _update_rows(self, var: Any, values: Tensor, indices: Tensor) -> Any:
        rate, beta1, beta2, epsilon = self._rates(var)
        mean, peak = self._moment_rows(var, indices)
        mean, peak = beta1 * mean + (1 - beta1) * values, maximum(beta2 * peak, abs(values))
        rate /= 1 - cast(self._get_beta_accumulators(), rate.dtype)
        return self._write_rows(var, indices, rate * mean / (peak + epsilon), mean, peak)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        power = self._get_beta_accumulators()
        with scopes.control_dependencies(update_ops):
            decay = power.assign(power * self._beta1_t, read_value=False)
        return scopes.group(*update_ops, decay, name=name_scope)


class DecoupledWeightDecayExtension(Optimizer):
    """A first base that takes `weight_decay` times each variable from it, before its update."""

    def __init__(self, weight_decay: Any, **kwargs: Any) -> None:
        self._weight_decay, self._decay_var_list = weight_decay, set[int]()
        super().__init__(**kwargs)

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = Optimizer.GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
        decay_var_list: Any = None,
    ) -> Any:
        """`minimize`, where only the variables of `decay_var_list` decay, if it is given."""
        pairs = self.compute_gradients(
            loss,
            var_list,
            gate_gradients,
            aggregation_method,
            colocate_gradients_with_ops,
            grad_loss,
        )
        return self.apply_gradients(pairs, global_step, name, decay_var_list)

    def apply_gradients(
        self,
        grads_and_vars: Any,
        global_step: Any = None,
        name: str | None = None,
        decay_var_list: Any = None,
    ) -> Any:
        """`apply_gradients`, where only the variables of `decay_var_list` decay, if it is given."""
        self._decay_var_list = {id(var.handle) for var in decay_var_list or ()}
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _prepare(self) -> None:
        decay = self._call_if_callable(self._weight_decay)
        self._weight_decay_tensor = convert_to_tensor(decay, name="weight_decay")
        super()._prepare()

    def _decayed(self, var: Any, indices: Tensor | None = None) -> Any:
        """A scope whose ops follow the decay of `var`, or of these rows of it."""
        if self._decay_var_list and id(var.handle) not in self._decay_var_list:
            return scopes.control_dependencies([])
        rate = cast(self._weight_decay_tensor, var.dtype.base_dtype)
        if indices is None:
            return scopes.control_dependencies([var.assign_sub(rate * var)])
        return scopes.control_dependencies([scatter_sub(var, indices, rate * gather(var, indices))])

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        with self._decayed(var):
            return super()._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        with self._decayed(var):
            return super()._resource_apply_dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        with self._decayed(var, grad.indices):
            return super()._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        with self._decayed(var, indices):
            return super()._resource_apply_sparse(grad, var, indices)


def extend_with_decoupled_weight_decay(base_optimizer: Any) -> Callable[..., Any]:
    """A class like `base_optimizer` whose first argument is `weight_decay`."""

    class OptimizerWithDecoupledWeightDecay(DecoupledWeightDecayExtension, base_optimizer):
        def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
            self._weight_decay, self._decay_var_list = weight_decay, set()
            base_optimizer.__init__(self, *args, **kwargs)

    return OptimizerWithDecoupledWeightDecay


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):
    """Adam with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        rates = {"learning_rate": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(weight_decay, use_locking=use_locking, name=name, **rates)


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):
    """Momentum with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        rates = {"learning_rate": learning_rate, "momentum": momentum, "use_nesterov": use_nesterov}
        super().__init__(weight_decay, use_locking=use_locking, name=name, **rates)
