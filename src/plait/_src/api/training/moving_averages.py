"""Moving averages of variables, eagerly and in graphs."""

from __future__ import annotations

import itertools
from typing import Any

from plait._src.api import creation
from plait._src.api.initializers import zeros_initializer
from plait._src.api.math import cast, minimum
from plait._src.api.training.schedules import as_type
from plait._src.api.v1 import slots
from plait._src.api.v1.variable_scopes import get_variable, variable_scope
from plait._src.api.v1.variables import assign, assign_add, assign_sub, create_variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, unwrapped
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.variables import Variable
from plait._src.ops.shaping import Shape


def _collection(key: str) -> list[Any]:
    graph = scopes.outermost_graph()
    return [] if graph is None else graph.get_collection(key)


def _name(value: Any) -> str:
    return str(value.name).rsplit(":", 1)[0]


def _bias_state(average: Any) -> list[Any]:
    """New variables for the average that starts from zero, and for its number of updates."""

    def create(name: str, shape: Any) -> Any:
        taken = {_name(variable) for variable in _collection(GraphKeys.GLOBAL_VARIABLES)}
        names = (f"{name}_{count}" if count else name for count in itertools.count())
        name = next(name for name in names if f"{scope.name}/{name}" not in taken)
        dtype = average.dtype.base_dtype
        return get_variable(name, shape, dtype, zeros_initializer(), trainable=False)

    with scopes.init_scope(), variable_scope(_name(average)) as scope:
        return [create("biased", average.shape), create("local_step", [])]


def _move(average: Any, value: Any, decay: Any, state: list[Any], name: str | None) -> Any:
    dtype = average.dtype.base_dtype
    with scopes.entered_name_scope(name or "AssignMovingAvg") as scope:
        share, value = cast(1.0 - decay, dtype), as_type(value, dtype)
        if not state:
            return assign_sub(average, (average - value) * share, name=scope)
        biased, steps = state
        total = convert_to_tensor(assign_sub(biased, (biased - value) * share))
        count = convert_to_tensor(assign_add(steps, 1))
        return assign(average, total / (1 - (1 - share) ** count), name=scope)


def assign_moving_average(
    variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Any:
    """Move `variable` by 1 - `decay` of the way to `value`.

    With `zero_debias`, two new variables make the result independent of where `variable` began.
    """
    variable = unwrapped(variable)
    return _move(variable, value, decay, _bias_state(variable) if zero_debias else [], name)


def weighted_moving_average(
    value: Any,
    decay: Any,
    weight: Any,
    truediv: bool = True,
    collections: Any = None,
    name: str | None = None,
) -> Tensor:
    """The moving average of `value * weight` over that of `weight`. Computing it updates both."""

    def average(title: str, x: Tensor) -> Tensor:
        variable = get_variable(
            title, x.shape, x.dtype, zeros_initializer(), trainable=False, collections=collections
        )
        return convert_to_tensor(assign_moving_average(variable, x, decay, zero_debias=False))

    with variable_scope(name, "WeightedMovingAvg"):
        value, weight = convert_to_tensor(value), convert_to_tensor(weight)
        # The averages are floats, so both kinds of division agree.
        return average("value_x_weight", value * weight) / average("weight", weight)


class ExponentialMovingAverage(PickledByAttributes):
    """Keeps a shadow of each variable, which `apply` moves by 1 - `decay` of the way to it.

    With `num_updates`, the decay is at most (1 + num_updates) / (10 + num_updates). The average
    of a tensor in a graph starts from zero, and `zero_debias` corrects for that.
    """

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay, self._num_updates, self._zero_debias = decay, num_updates, zero_debias
        self._name = name
        self._averages: dict[Any, Any] = {}
        self._biased: dict[Any, list[Any]] = {}

    @property
    def name(self) -> str:
        return self._name

    def _create(self, value: Any) -> Any:
        if not value.dtype.base_dtype.is_floating:
            raise TypeError(f"Only floats can be averaged, not {value.dtype.name}.")
        if (graph := scopes.outermost_graph()) is None and not isinstance(value, Variable):
            raise TypeError("Outside a version 1 graph, only variables can be averaged.")
        with scopes.init_scope():
            if isinstance(value, Variable):
                if graph is not None:
                    graph.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, value)
                return slots.create_slot(value, value.initialized_value(), self.name, follows=True)
            name = f"{_name(value)}/{self.name}"
            with (
                variable_scope(None, name, auxiliary_name_scope=False) as own,
                scopes.entered_name_scope(None),
            ):
                is_known = value.shape.is_fully_defined()
                zeros = creation.zeros(value.shape if is_known else Shape(value), value.dtype)
                return create_variable(
                    zeros, False, None, is_known, name=own.name, use_resource=own.use_resource
                )

    def _update(self, value: Any, decay: Tensor) -> Any:
        average = self._averages[value.ref()]
        if isinstance(value, Variable) and slots.has_open_shape(value):
            # Like a new average, a new entry starts at the variable's value.
            resize = slots.follow(average, value, lambda _: convert_to_tensor(value))
            with scopes.control_dependencies([] if resize is None else [resize]):
                return assign_moving_average(average, value, decay, zero_debias=False)
        if not self._zero_debias or isinstance(value, Variable):
            return assign_moving_average(average, value, decay, zero_debias=False)
        if value.ref() not in self._biased:
            self._biased[value.ref()] = _bias_state(average)
        return _move(average, value, decay, self._biased[value.ref()], None)

    def apply(self, var_list: Any = None) -> Any:
        """Update the averages of these variables, or in a graph give the op that does."""
        values = _collection(GraphKeys.TRAINABLE_VARIABLES) if var_list is None else var_list
        values = list(map(unwrapped, values))
        for value in values:
            if value.ref() not in self._averages:
                self._averages[value.ref()] = self._create(value)
        with scopes.entered_name_scope(self.name) as scope:
            decay = as_type(self._decay, dtypes.float32)
            if self._num_updates is not None:
                count = as_type(self._num_updates, dtypes.float32)
                decay = minimum(decay, (1 + count) / (10 + count))
            return scopes.group([self._update(value, decay) for value in values], name=scope)

    def average(self, var: Any) -> Any:
        """The variable that holds the average of `var`, or `None`."""
        return self._averages.get(unwrapped(var).ref())

    def average_name(self, var: Any) -> str:
        """The name that the average of `var` has, or would have."""
        average = self.average(var)
        return f"{_name(unwrapped(var))}/{self.name}" if average is None else _name(average)

    def variables_to_restore(self, moving_avg_variables: Any = None) -> dict[str, Any]:
        """The variables by the names to restore them from, which for these are their averages'."""
        averaged = moving_avg_variables
        if averaged is None:
            keys = GraphKeys.TRAINABLE_VARIABLES, GraphKeys.MOVING_AVERAGE_VARIABLES
            averaged = [variable for key in keys for variable in _collection(key)]
        names = {self.average_name(variable): variable for variable in averaged}
        taken = set(map(id, averaged))
        for variable in _collection(GraphKeys.GLOBAL_VARIABLES):
            if id(variable) not in taken:
                names.setdefault(_name(variable), variable)
        return names
