"""The less common update rules of `tf.optimizers`. They treat slices as the others do."""

from __future__ import annotations

from typing import Any, ClassVar

from plait._src.api import arrays, indexing, math
from plait._src.api.reductions import reduce_mean, reduce_sum
from plait._src.api.training import initializers
from plait._src.api.training.optimizer import Optimizer, on_values
from plait._src.api.training.optimizers import approach, power, shared_arguments, squared
from plait._src.api.training.schedules import as_type
from plait._src.api.transcendental import sqrt
from plait._src.core.conversion import convert_to_tensor as dense
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor


def _divided(gradient: Any, divisor: Tensor) -> Any:
    """`gradient` over a tensor of its variable's shape. Slices stay slices."""
    if isinstance(gradient, IndexedSlices):
        divisor = indexing.gather(divisor, gradient.indices)
    return on_values(lambda values: values / divisor, gradient)


class Adadelta(Optimizer):
    """Steps of the gradient, scaled by the sizes of recent steps over those of recent gradients."""

    _saved_names: ClassVar = {
        "_gradient_squares": "_accumulated_grads",
        "_step_squares": "_accumulated_delta_vars",
    }

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.95,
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
        if not 0 <= rho <= 1:
            raise ValueError(f"`rho` must be in [0, 1], not {rho}.")
        self.rho, self.epsilon = rho, epsilon

    def _add_slots(self, variables: list[Any]) -> None:
        names = ["accumulated_grad", "accumulated_delta_var"]
        self._gradient_squares, self._step_squares = self.add_optimizer_variables(variables, names)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        gradients, steps = self._gradient_squares[index], self._step_squares[index]
        approach(gradients, squared(gradient), self.rho)
        step = _divided(gradient, sqrt(gradients + self.epsilon) / sqrt(steps + self.epsilon))
        approach(steps, squared(step), self.rho)
        self.assign_sub(variable, on_values(lambda values: values * learning_rate, step))


class Adafactor(Optimizer):
    """Scales a matrix's gradient by mean squares that are kept for each row and each column.

    As in Keras, the rate never exceeds the inverse root of the step, whatever `relative_step` is.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_2_decay: float = -0.8,
        epsilon_1: float = 1e-30,
        epsilon_2: float = 0.001,
        clip_threshold: float = 1.0,
        relative_step: bool = True,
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
        self.beta_2_decay, self.epsilon_1, self.epsilon_2 = beta_2_decay, epsilon_1, epsilon_2
        self.clip_threshold, self.relative_step = clip_threshold, relative_step

    def _add_slots(self, variables: list[Any]) -> None:
        self._slots, first = [], len(self._variables)
        for variable in variables:
            sizes, name = variable.shape.as_list(), variable.name.partition(":")[0]
            shapes = [sizes[:-1], sizes[:-2] + sizes[-1:]] if len(sizes) > 1 else []
            factors = [self.add_variable(each, dtype=variable.dtype, name=name) for each in shapes]
            for _ in range(2 - len(factors)):
                # Keras keeps these unused, so `variables` and `set_weights` count them.
                self.add_variable((), dtype="int32", name=name)
            self._slots.append((factors, self.add_variable_from_reference(variable, "velocity")))
        # Checkpoints have them under these names.
        self._r, self._c, self._v = (self._variables[first + offset :: 3] for offset in range(3))

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        factors, velocity = self._slots[self._get_variable_index(variable)]
        count = math.cast(self.iterations + 1, variable.dtype)
        decay, squares = 1 - count**self.beta_2_decay, squared(gradient) + self.epsilon_1
        if factors:
            rows, columns = factors
            approach(rows, reduce_mean(squares, -1), decay)
            approach(columns, reduce_mean(squares, -2), decay)
            shares = rows / reduce_mean(rows, -1, keepdims=True)
            self.assign(velocity, arrays.expand_dims(shares, -1) * arrays.expand_dims(columns, -2))
        else:
            approach(velocity, squares, decay)
        step = _divided(gradient, sqrt(velocity))
        rate = math.minimum(learning_rate, 1 / sqrt(count))
        rate *= math.maximum(sqrt(reduce_mean(math.square(variable))), self.epsilon_2)
        rate /= math.maximum(sqrt(reduce_mean(squared(step))) / self.clip_threshold, 1)
        self.assign_sub(variable, on_values(lambda values: values * rate, step))


class Ftrl(Optimizer):
    """Follow the regularized leader: Adagrad's steps, with an L1 term that gives exact zeros."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        l2_shrinkage_regularization_strength: float = 0.0,
        beta: float = 0.0,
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
        self.learning_rate_power, self.beta = learning_rate_power, beta
        self.initial_accumulator_value = initial_accumulator_value
        self.l1_regularization_strength = l1_regularization_strength
        self.l2_regularization_strength = l2_regularization_strength
        self.l2_shrinkage_regularization_strength = l2_shrinkage_regularization_strength
        if learning_rate_power > 0:
            raise ValueError("`learning_rate_power` cannot be positive.")
        if initial_accumulator_value < 0:
            raise ValueError("`initial_accumulator_value` cannot be negative.")
        l2 = min(l2_regularization_strength, l2_shrinkage_regularization_strength)
        if l1_regularization_strength < 0 or l2 < 0:
            raise ValueError("The strength of a regularization cannot be negative.")

    def _add_slots(self, variables: list[Any]) -> None:
        starts = [initializers.Constant(self.initial_accumulator_value), "zeros"]
        self._accumulators, self._linears = self.add_optimizer_variables(
            variables, ["accumulator", "linear"], starts
        )

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        total, linear = self._accumulators[index], self._linears[index]
        before = total**-self.learning_rate_power
        self.assign_add(total, squared(gradient))
        after = total**-self.learning_rate_power
        pull = 2 * self.l2_shrinkage_regularization_strength - (after - before) / learning_rate
        self.assign_add(linear, dense(gradient) + pull * variable)
        curvature = (after + self.beta) / learning_rate + 2 * self.l2_regularization_strength
        limit = self.l1_regularization_strength
        absorbed = math.minimum(math.maximum(linear, -limit), limit)
        self.assign(variable, (absorbed - linear) / curvature)


class Lamb(Optimizer):
    """Adam's direction, with a length in proportion to that of the variable."""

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
        add = self.add_optimizer_variables
        self._momentums, self._velocities = add(variables, ["momentum", "velocity"])

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index, count = self._get_variable_index(variable), self.iterations + 1
        mean, square = self._momentums[index], self._velocities[index]
        approach(mean, dense(gradient), self.beta_1)
        approach(square, squared(gradient), self.beta_2)
        spread = sqrt(square / (1 - power(self.beta_2, count, variable))) + self.epsilon
        step = mean / (1 - power(self.beta_1, count, variable)) / spread
        size, length = (sqrt(reduce_sum(math.square(each))) for each in (variable, step))
        trust = indexing.where((size > 0) & (length > 0), size / length, 1)
        self.assign_sub(variable, trust * learning_rate * step)


class Lion(Optimizer):
    """Steps of one size, along the sign of a blend of the gradient and its moving mean."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.99,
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
        if not 0 < beta_1 <= 1:
            raise ValueError(f"`beta_1` must be in (0, 1], not {beta_1}.")
        self.beta_1, self.beta_2 = beta_1, beta_2

    def _add_slots(self, variables: list[Any]) -> None:
        self._momentums = self.add_optimizer_variables(variables, "momentum")

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        mean, gradient = self._momentums[self._get_variable_index(variable)], dense(gradient)
        kept = as_type(self.beta_1, variable.dtype)
        self.assign_sub(variable, learning_rate * math.sign(mean * kept + gradient * (1 - kept)))
        approach(mean, gradient, as_type(self.beta_2, variable.dtype))
