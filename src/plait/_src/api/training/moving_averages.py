"""Moving averages of variables, eagerly and in graphs."""

from __future__ import annotations

from typing import Any

from plait._src.api import creation
from plait._src.api.math import cast, minimum
from plait._src.api.training.schedules import as_type
from plait._src.api.v1 import slots
from plait._src.api.v1.variables import create_variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.variables import Variable


def _collection(key: str) -> list[Any]:
    graph = scopes.outermost_graph()
    return [] if graph is None else graph.get_collection(key)


def _name(value: Any) -> str:
    return str(value.name).rsplit(":", 1)[0]


class ExponentialMovingAverage:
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
        if not value.dtype.is_floating:
            raise TypeError(f"Only floats can be averaged, not {value.dtype.name}.")
        if (graph := scopes.outermost_graph()) is None and not isinstance(value, Variable):
            raise TypeError("Outside a version 1 graph, only variables can be averaged.")
        with scopes.init_scope():
            if isinstance(value, Variable):
                if graph is not None:
                    graph.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, value)
                return slots.create_slot(value, value.initialized_value(), self.name, follows=True)
            name, zeros = self.average_name(value), creation.zeros(value.shape, value.dtype)
            with scopes.entered_name_scope(None):
                if self._zero_debias:
                    self._biased[value.ref()] = [
                        create_variable(zeros, False, name=f"{name}/biased"),
                        create_variable(0, False, name=f"{name}/local_step", dtype=value.dtype),
                    ]
                return create_variable(zeros, False, name=name)

    def _update(self, value: Any, decay: Tensor) -> Any:
        average, decay = self._averages[value.ref()], cast(decay, value.dtype.base_dtype)
        if value.ref() not in self._biased:
            return average.assign_sub((average - value) * (1 - decay))
        biased, steps = self._biased[value.ref()]
        total = convert_to_tensor(biased.assign_sub((biased - value) * (1 - decay)))
        return average.assign(total / (1 - decay ** convert_to_tensor(steps.assign_add(1))))

    def apply(self, var_list: Any = None) -> Any:
        """Update the averages of these variables, or in a graph give the op that does."""
        values = _collection(GraphKeys.TRAINABLE_VARIABLES) if var_list is None else list(var_list)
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
        return self._averages.get(var.ref())

    def average_name(self, var: Any) -> str:
        """The name that the average of `var` has, or would have."""
        average = self.average(var)
        return f"{_name(var)}/{self.name}" if average is None else _name(average)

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
