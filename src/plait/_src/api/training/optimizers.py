"""The update rules of `tf.optimizers`.

As in Keras, slots decay in every row whether a sparse gradient names it or not, and repeated rows
are squared one by one.
"""

from __future__ import annotations

import inspect
from typing import Any, ClassVar

from plait._src.api import indexing, math
from plait._src.api.training import initializers
from plait._src.api.training.optimizer import Optimizer, on_values
from plait._src.api.training.schedules import as_type
from plait._src.api.transcendental import sqrt
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor as dense
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor

_SHARED = [name for name in inspect.signature(Optimizer).parameters if name != "kwargs"]


def shared_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a constructor's arguments that every optimizer takes."""
    return {name: arguments[name] for name in _SHARED}


def squared(gradient: Any) -> Tensor:
    return dense(on_values(math.square, gradient))


def approach(average: Any, target: Tensor, decay: Any) -> None:
    average.assign_add((target - average) * (1 - decay), read_value=False)


def power(base: Any, step: Any, variable: Any) -> Tensor:
    return as_type(base, variable.dtype) ** math.cast(step, variable.dtype)


class SGD(Optimizer):
    """Gradient descent, with or without momentum."""

    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        weight_decay: Any = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**shared_arguments(locals()), **kwargs)
        if not isinstance(momentum, float) or not 0 <= momentum <= 1:
            raise ValueError(f"`momentum` must be a float in [0, 1], not {momentum!r}.")
        self.momentum, self.nesterov = momentum, nesterov

    def _add_slots(self, variables: list[Any]) -> None:
        self.momentums = self.add_optimizer_variables(
            variables if self.momentum else [], "momentum"
        )

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        step = on_values(lambda values: values * learning_rate, gradient)
        if not self.momentum:
            self.assign_sub(variable, step)
            return
        velocity, step = self.momentums[self._get_variable_index(variable)], dense(step)
        self.assign(velocity, velocity * self.momentum - step)
        self.assign_add(variable, velocity * self.momentum - step if self.nesterov else velocity)


class Adam(Optimizer):
    """Steps of the mean gradient over the root of its mean square, both corrected for bias."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float = 1e-07,
        amsgrad: bool = False,
        weight_decay: Any = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**shared_arguments(locals()), **kwargs)
        self.beta_1, self.beta_2, self.epsilon, self.amsgrad = beta_1, beta_2, epsilon, amsgrad

    def _add_slots(self, variables: list[Any]) -> None:
        add = self.add_optimizer_variables
        self._momentums, self._velocities = add(variables, ["momentum", "velocity"])
        self._velocity_hats = add(variables if self.amsgrad else [], "velocity_hat")

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index, step = self._get_variable_index(variable), self.iterations + 1
        mean, square = self._momentums[index], self._velocities[index]
        rate = learning_rate * sqrt(1 - power(self.beta_2, step, variable))
        rate /= 1 - power(self.beta_1, step, variable)
        approach(mean, dense(gradient), self.beta_1)
        approach(square, squared(gradient), self.beta_2)
        if self.amsgrad:
            square = math.maximum(self._velocity_hats[index], square)
            self.assign(self._velocity_hats[index], square)
        self.assign_sub(variable, mean * rate / (sqrt(square) + self.epsilon))


class AdamW(Adam):
    """Adam with weight decay, which is kept apart from the gradient."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        weight_decay: Any = 0.004,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float = 1e-07,
        amsgrad: bool = False,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        if weight_decay is None:
            raise ValueError("AdamW needs a `weight_decay`.")
        kwargs.update(beta_1=beta_1, beta_2=beta_2, epsilon=epsilon, amsgrad=amsgrad)
        super().__init__(**shared_arguments(locals()), **kwargs)


class Adamax(Optimizer):
    """Adam with a decaying maximum in place of the root mean square."""

    _saved_names: ClassVar = {"_momentums": "_m", "_norms": "_u"}

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float = 1e-07,
        weight_decay: Any = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**shared_arguments(locals()), **kwargs)
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon

    def _add_slots(self, variables: list[Any]) -> None:
        self._momentums, self._norms = self.add_optimizer_variables(variables, ["momentum", "norm"])

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        mean, norm = self._momentums[index], self._norms[index]
        approach(mean, dense(gradient), self.beta_1)
        self.assign(norm, math.maximum(self.beta_2 * norm, dense(on_values(math.abs, gradient))))
        correction = 1 - power(self.beta_1, self.iterations + 1, variable)
        self.assign_sub(variable, learning_rate * mean / (correction * (norm + self.epsilon)))


class Nadam(Optimizer):
    """Adam with Nesterov's momentum."""

    _saved_names: ClassVar = {"_product": "_u_product"}

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float = 1e-07,
        weight_decay: Any = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**shared_arguments(locals()), **kwargs)
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon

    def _add_slots(self, variables: list[Any]) -> None:
        add, dtype = (
            self.add_optimizer_variables,
            variables[0].dtype if variables else dtypes.float32,
        )
        self._momentums, self._velocities = add(variables, ["momentum", "velocity"])
        self._product = self.add_variable((), "ones", dtype, name="momentum_product")

    def _momentum(self, ahead: int, variable: Any) -> Tensor:
        return self.beta_1 * (1 - 0.5 * power(0.96, self.iterations + ahead, variable))

    def _update(self, gradients: list[Any], variables: list[Any]) -> None:
        self.assign(self._product, self._product * self._momentum(1, self._product))
        super()._update(gradients, variables)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index, product = self._get_variable_index(variable), as_type(self._product, variable.dtype)
        mean, square = self._momentums[index], self._velocities[index]
        now, coming = self._momentum(1, variable), self._momentum(2, variable)
        approach(square, squared(gradient), self.beta_2)
        gradient = dense(gradient)
        approach(mean, gradient, self.beta_1)
        ahead = coming * mean / (1 - product * coming) + (1 - now) * gradient / (1 - product)
        spread = sqrt(square / (1 - power(self.beta_2, self.iterations + 1, variable)))
        self.assign_sub(variable, ahead * learning_rate / (spread + self.epsilon))


class RMSprop(Optimizer):
    """Steps of the gradient over the root of its moving mean square, or of its variance."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-07,
        centered: bool = False,
        weight_decay: Any = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**shared_arguments(locals()), **kwargs)
        if not (0 <= rho <= 1 and 0 <= momentum <= 1):
            raise ValueError(f"`rho` and `momentum` must be in [0, 1], not {rho} and {momentum}.")
        if epsilon <= 0:
            raise ValueError(f"`epsilon` must be positive, not {epsilon}.")
        self.rho, self.momentum, self.epsilon, self.centered = rho, momentum, epsilon, centered

    def _add_slots(self, variables: list[Any]) -> None:
        add = self.add_optimizer_variables
        self._velocities = add(variables, "velocity")
        self._momentums = add(variables if self.momentum else [], "momentum")
        self._average_gradients = add(variables if self.centered else [], "average_gradient")

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        spread = self._velocities[index]
        approach(spread, squared(gradient), self.rho)
        gradient = dense(gradient)
        if self.centered:
            approach(self._average_gradients[index], gradient, self.rho)
            spread = spread - math.square(self._average_gradients[index])
        step = learning_rate * gradient / sqrt(spread + self.epsilon)
        if self.momentum:
            step += self.momentum * self._momentums[index]
            self.assign(self._momentums[index], step)
        self.assign_sub(variable, step)


class Adagrad(Optimizer):
    """Steps of the gradient over the root of the sum of all its squares so far."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-07,
        weight_decay: Any = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**shared_arguments(locals()), **kwargs)
        if initial_accumulator_value < 0:
            raise ValueError("`initial_accumulator_value` cannot be negative.")
        self.initial_accumulator_value, self.epsilon = initial_accumulator_value, epsilon

    def _add_slots(self, variables: list[Any]) -> None:
        start = initializers.Constant(self.initial_accumulator_value)
        self._accumulators = self.add_optimizer_variables(variables, "accumulator", start)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        total = self._accumulators[self._get_variable_index(variable)]
        self.assign_add(total, on_values(math.square, gradient))
        if isinstance(gradient, IndexedSlices):
            total = indexing.gather(total, gradient.indices)
        spread = sqrt(total + self.epsilon)
        self.assign_sub(variable, on_values(lambda g: learning_rate * g / spread, gradient))
