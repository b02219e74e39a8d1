"""The base of version 2's optimizers: all that happens around one variable's update."""

from __future__ import annotations

import collections
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from plait._src.api import arrays, clipping, creation
from plait._src.api.math import cast, equal
from plait._src.api.training import handover, initializers, schedules
from plait._src.api.training.configs import Configurable, snake_case
from plait._src.api.training.schedules import LearningRateSchedule, as_type
from plait._src.api.v1 import slots
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import current_graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import lifting, scopes
from plait._src.frontend.tracking import AutoTrackable
from plait._src.frontend.variables import Variable, VariableAggregation

_SAVED_NAMES = {"_averages": "_model_variables_moving_average", "_totals": "_accumulated_gradients"}
_UNSAVED = "_followers", "_indices", "_slots", "_undecayed", "_undecayed_names"
_names_given: collections.Counter[str] = collections.Counter()


def _fresh_name(kind: type) -> str:
    name = snake_case(kind.__name__)
    _names_given[name] += 1
    return name if _names_given[name] == 1 else f"{name}_{_names_given[name] - 1}"


def on_values(function: Callable[[Any], Tensor], gradient: Any) -> Any:
    """An element-wise `function` that keeps zeros, applied so that slices stay slices."""
    if isinstance(gradient, IndexedSlices):
        return IndexedSlices(function(gradient.values), gradient.indices, gradient.dense_shape)
    return function(gradient)


def _fitted(gradient: Any, variable: Any) -> Any:
    if isinstance(gradient, IndexedSlices) and gradient.dense_shape is None:
        gradient = IndexedSlices(gradient.values, gradient.indices, arrays.shape(variable))
    return on_values(lambda values: as_type(values, variable.dtype), gradient)


def _either(condition: Tensor, then: Callable[[], Any], otherwise: Callable[[], Any]) -> None:
    def for_effect(action: Callable[[], Any]) -> Callable[[], list[Tensor]]:
        def branch() -> list[Tensor]:
            action()
            return []

        return branch

    if current_graph() is None:
        (then if condition else otherwise)()
    else:
        lifting.choose(condition, for_effect(then), for_effect(otherwise))


class Optimizer(AutoTrackable, Configurable, metaclass=handover.OptimizerType):
    """The base of optimizers. A subclass defines `build` and `update_step`."""

    _saved_names: ClassVar[dict[str, str]] = {}
    """What Keras calls an attribute in checkpoints, where that differs."""

    def __init__(
        self,
        learning_rate: Any,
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
        if kwargs.pop("decay", None) is not None:
            warnings.warn("`decay` has no effect, as in Keras 3: use a schedule.", stacklevel=3)
        if kwargs:
            raise ValueError(f"An optimizer does not take {', '.join(kwargs)}.")
        if sum(limit is not None for limit in (clipnorm, clipvalue, global_clipnorm)) > 1:
            raise ValueError("Give only one of `clipnorm`, `clipvalue` and `global_clipnorm`.")
        if gradient_accumulation_steps and gradient_accumulation_steps < 2:
            raise ValueError("`gradient_accumulation_steps` must be at least 2.")
        if use_ema and not 0 <= ema_momentum <= 1:
            raise ValueError(f"`ema_momentum` must be in [0, 1], not {ema_momentum}.")
        frequency = ema_overwrite_frequency
        if use_ema and frequency and (not isinstance(frequency, int) or frequency < 1):
            raise ValueError("`ema_overwrite_frequency` must be a positive integer.")
        if not callable(learning_rate) and not isinstance(learning_rate, float):
            raise ValueError(
                f"`learning_rate` must be a float, a schedule or a function, not {learning_rate!r}."
            )
        self.name = _fresh_name(type(self)) if name is None else name
        self.weight_decay, self.loss_scale_factor = weight_decay, loss_scale_factor
        self.clipnorm, self.clipvalue, self.global_clipnorm = clipnorm, clipvalue, global_clipnorm
        self.use_ema, self.ema_momentum = use_ema, ema_momentum
        self.ema_overwrite_frequency = ema_overwrite_frequency
        self.gradient_accumulation_steps = gradient_accumulation_steps
        self.built = False
        self._variables: list[Variable] = []
        self._trainable_variables: list[Any] = []
        self._followers: list[tuple[Variable, Any, slots.Fresh]] = []
        self._undecayed: list[Any] = []
        self._undecayed_names: list[str] = []
        self._indices: dict[int, int] = {}
        self._iterations = self.add_variable((), dtype=dtypes.int64, name="iteration")
        if not callable(learning_rate):
            start = initializers.Constant(learning_rate)
            learning_rate = self.add_variable((), start, name="learning_rate")
        self._learning_rate = learning_rate

    def __str__(self) -> str:
        # Keras shows this when `compile` refuses an optimizer.
        return f"{self!r}. {handover.ADVICE}" if handover.running_keras() else repr(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A copy has its own variables, and so its own identities.
        vars(self).update(state)
        self._index_variables()

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        names = _SAVED_NAMES | self._saved_names
        own = super()._trackable_children().items()
        return {names.get(name, name): value for name, value in own if name not in _UNSAVED}

    def _index_variables(self) -> None:
        self._indices = {id(v.handle): i for i, v in enumerate(self._trainable_variables)}

    @property
    def iterations(self) -> Any:
        """The number of updates so far."""
        steps = self.gradient_accumulation_steps
        return self._iterations // steps if steps else self._iterations

    @property
    def variables(self) -> list[Variable]:
        """The step counter, the learning rate if it is a number, and the slots."""
        return list(self._variables)

    @property
    def learning_rate(self) -> Any:
        """The present rate: a variable, unless a schedule or a function gives it."""
        rate = self._learning_rate
        if isinstance(rate, LearningRateSchedule):
            return rate(self._iterations)
        return rate() if callable(rate) else rate

    @learning_rate.setter
    def learning_rate(self, learning_rate: Any) -> None:
        if callable(learning_rate):
            self._variables = [v for v in self._variables if v is not self._learning_rate]
            self._learning_rate = learning_rate
        elif callable(self._learning_rate):
            raise TypeError("A number cannot replace a schedule: start the optimizer with a float.")
        else:
            self.assign(self._learning_rate, learning_rate)

    def _new_variable(self, value: Callable[[], Tensor], name: str, **options: Any) -> Variable:
        with scopes.init_scope(), scopes.entered_name_scope(None):
            variable = Variable(value(), False, name=f"{self.name}/{name}", **options)
        self._variables.append(variable)
        return variable

    def add_variable(
        self,
        shape: Any,
        initializer: Any = "zeros",
        dtype: Any = None,
        aggregation: str = "none",
        layout: Any = None,
        name: str | None = None,
    ) -> Variable:
        """A new variable that belongs to this optimizer."""
        if layout is not None:
            raise NotImplementedError("Variables with a layout over devices are not supported.")
        return self._new_variable(
            lambda: initializers.get(initializer)(shape, dtype=dtype or dtypes.float32),
            name or "variable",
            aggregation=VariableAggregation[aggregation.upper()],
        )

    def add_variable_from_reference(
        self, reference_variable: Any, name: str | None = None, initializer: Any = "zeros"
    ) -> Variable:
        """A slot with the dtype of `reference_variable`, which follows its shape."""
        primary = reference_variable
        name = f"{re.sub('[/:]', '_', primary.name)}_{name or 'var'}"
        if not slots.has_open_shape(primary):
            return self.add_variable(primary.shape, initializer, primary.dtype, name=name)
        fresh = slots.initialized_by(initializers.get(initializer), primary.dtype)
        declared = primary._storage.declared
        shape = TensorShape(None) if declared is None else declared
        slot = self._new_variable(lambda: fresh(slots.starting_shape(primary)), name, shape=shape)
        self._followers.append((slot, primary, fresh))
        return slot

    def add_optimizer_variables(
        self, trainable_variables: Sequence[Any], name: Any, initializer: Any = "zeros"
    ) -> Any:
        """A slot for each variable, or for a list of names a list of slots for each name."""
        names = [name] if isinstance(name, str) else name
        is_each = isinstance(initializer, (list, tuple))
        kinds = list(
            zip(names, initializer if is_each else [initializer] * len(names), strict=True)
        )
        made: tuple[list[Variable], ...] = tuple([] for _ in names)
        for variable in trainable_variables:
            for column, kind in zip(made, kinds, strict=True):
                column.append(self.add_variable_from_reference(variable, *kind))
        return made[0] if isinstance(name, str) else made

    def build(self, variables: Sequence[Any]) -> None:
        """Make the slots for `variables`, the only ones that this optimizer will update."""
        if self.built:
            return
        variables = list(variables)
        if any(map(handover.is_keras_variable, variables)):
            raise TypeError(f"Cannot update Keras's variables. {handover.ADVICE}")
        self._trainable_variables = variables
        self._index_variables()
        if self.use_ema:
            self._averages = self.add_optimizer_variables(variables, "average")
        if self.gradient_accumulation_steps:
            self._totals = self.add_optimizer_variables(variables, "gradient_accumulator")
        self._add_slots(variables)
        self.built = True

    def _add_slots(self, variables: list[Any]) -> None:
        """Make what `update_step` keeps from one step to the next."""

    def _get_variable_index(self, variable: Any) -> int:
        if id(variable.handle) not in self._indices:
            raise ValueError(
                f"This optimizer was built for other variables than {variable.name!r}. "
                "Use a new one, or call `build` with all the variables first."
            )
        return self._indices[id(variable.handle)]

    def exclude_from_weight_decay(self, var_list: Any = None, var_names: Any = None) -> None:
        """Spare these variables, and those whose names match one of these patterns."""
        if self.built:
            raise ValueError("Exclude variables from weight decay before the optimizer is built.")
        self._undecayed, self._undecayed_names = list(var_list or ()), list(var_names or ())

    def _use_weight_decay(self, variable: Any) -> bool:
        return not any(variable.handle is other.handle for other in self._undecayed) and not any(
            re.search(pattern, variable.name) for pattern in self._undecayed_names
        )

    def assign(self, variable: Any, value: Any) -> None:
        """Replace the value of `variable`, or the rows that slices give."""
        self._change(variable, value, variable.assign, variable.scatter_update)

    def assign_add(self, variable: Any, value: Any) -> None:
        """Add a tensor or slices to `variable`."""
        self._change(variable, value, variable.assign_add, variable.scatter_add)

    def assign_sub(self, variable: Any, value: Any) -> None:
        """Subtract a tensor or slices from `variable`."""
        self._change(variable, value, variable.assign_sub, variable.scatter_sub)

    @staticmethod
    def _change(variable: Any, value: Any, whole: Any, rows: Any) -> None:
        if isinstance(value, IndexedSlices):
            rows(_fitted(value, variable))
        else:
            whole(as_type(value, variable.dtype), read_value=False)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Update one variable and its slots."""
        raise NotImplementedError(f"{type(self).__name__} must define `update_step`.")

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Any]]) -> Variable:
        """Take one step with pairs of a gradient and its variable, and give the step counter."""
        gradients, variables = zip(*grads_and_vars, strict=True)
        self.apply(gradients, variables)
        return self._iterations

    def apply(self, grads: Sequence[Any], trainable_variables: Any = None) -> None:
        """Take one step. The variables default to those that the optimizer was built for."""
        if len(grads) == 0:
            return
        if scopes.outermost_graph() is not None:
            raise NotImplementedError(
                "tf.optimizers work eagerly and in tf.function. "
                "For a session, use the optimizers of tf.compat.v1.train."
            )
        if trainable_variables is None and not self.built:
            raise ValueError("Pass the variables to `apply`, or call `build` with them first.")
        given = self._trainable_variables if trainable_variables is None else trainable_variables
        variables = list(given)
        if len(grads) != len(variables):
            raise ValueError(f"There are {len(grads)} gradients for {len(variables)} variables.")
        if not self.built:
            self.build(variables)
            self.built = True
        gradients, variables = self._usable(grads, variables)
        for follower in self._followers:
            slots.follow(*follower)
        if self.gradient_accumulation_steps:
            self._accumulate(gradients, variables, self.gradient_accumulation_steps)
        else:
            self._update(gradients, variables)
        if self.use_ema:
            self._update_averages()
        for variable in variables:
            if variable.constraint is not None:
                variable.assign(variable.constraint(variable))
        self._iterations.assign_add(1, read_value=False)

    def _usable(self, gradients: Sequence[Any], variables: list[Any]) -> tuple[list[Any], ...]:
        """The gradients that exist, unscaled and cast, and their variables."""
        for variable in variables:
            self._get_variable_index(variable)
        pairs = list(zip(gradients, variables, strict=True))
        missing = [variable.name for gradient, variable in pairs if gradient is None]
        if len(missing) == len(pairs):
            raise ValueError(f"No gradients provided for any variable: {missing}.")
        if missing:
            warnings.warn(f"Gradients do not exist for the variables {missing}.", stacklevel=4)
        usable = [_fitted(g, variable) for g, variable in pairs if g is not None]
        if self.loss_scale_factor is not None:
            usable = [on_values(lambda x: x / self.loss_scale_factor, g) for g in usable]
        return usable, [variable for gradient, variable in pairs if gradient is not None]

    def _clipped(self, gradients: list[Any]) -> list[Any]:
        if self.clipnorm and self.clipnorm > 0:
            return [clipping.clip_by_norm(g, self.clipnorm) for g in gradients]
        if self.global_clipnorm and self.global_clipnorm > 0:
            # Keras makes slices dense here, which changes how repeated rows are squared.
            clipped, _ = clipping.clip_by_global_norm(gradients, self.global_clipnorm)
            return list(map(convert_to_tensor, clipped))
        if self.clipvalue and self.clipvalue > 0:
            return [clipping.clip_by_value(g, -self.clipvalue, self.clipvalue) for g in gradients]
        return gradients

    def _update(self, gradients: list[Any], variables: list[Any]) -> None:
        gradients, rate = self._clipped(gradients), convert_to_tensor(self.learning_rate)
        for gradient, variable in zip(gradients, variables, strict=True):
            own_rate = cast(rate, variable.dtype)
            if self.weight_decay is not None and self._use_weight_decay(variable):
                decay = as_type(self.weight_decay, variable.dtype)
                self.assign_sub(variable, variable * decay * own_rate)
            self.update_step(gradient, variable, own_rate)

    def _accumulate(self, gradients: list[Any], variables: list[Any], steps: int) -> None:
        totals = [self._totals[self._get_variable_index(variable)] for variable in variables]
        for total, gradient in zip(totals, gradients, strict=True):
            self.assign_add(total, gradient)

        def spend() -> None:
            self._update([total / steps for total in totals], variables)
            for total in self._totals:
                total.assign(creation.zeros_like(total))

        _either(equal((self._iterations + 1) % steps, 0), spend, list)

    def _update_averages(self) -> None:
        has_history = convert_to_tensor(self.iterations) > 0
        for variable, average in zip(self._trainable_variables, self._averages, strict=True):
            kept = cast(has_history, variable.dtype) * self.ema_momentum
            average.assign(kept * average + (1 - kept) * variable)
        if self.ema_overwrite_frequency:
            is_due = equal((self.iterations + 1) % self.ema_overwrite_frequency, 0)
            _either(is_due, lambda: self.finalize_variable_values(self._trainable_variables), list)

    def finalize_variable_values(self, var_list: Sequence[Any]) -> None:
        """With `use_ema`, give the variables their moving averages."""
        if self.use_ema:
            for variable, average in zip(var_list, self._averages, strict=True):
                variable.assign(average)

    def scale_loss(self, loss: Any) -> Any:
        """`loss` times `loss_scale_factor`, by which `apply` divides the gradients."""
        return loss if self.loss_scale_factor is None else loss * self.loss_scale_factor

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Give `variables` these values."""
        if not self.built:
            raise ValueError("Call `build` before `set_weights`.")
        for variable, weight in zip(self._variables, weights, strict=False):
            self.assign(variable, np.asarray(weight))

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make this optimizer again, without its state."""
        config, rate = super().get_config(), self._learning_rate
        if isinstance(rate, LearningRateSchedule):
            rate = schedules.serialize(rate)
        return {**config, "learning_rate": float(rate) if isinstance(rate, Variable) else rate}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Any:
        """The optimizer that `get_config` described."""
        if isinstance(rate := config.get("learning_rate"), dict):
            config = {**config, "learning_rate": schedules.deserialize(rate, custom_objects)}
        return cls(**config)
