"""`contrib.opt.MovingAverageOptimizer`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from plait._src.api.contrib.variables import get_variables, own_name
from plait._src.api.training.moving_averages import ExponentialMovingAverage
from plait._src.api.v1.optimizer import Optimizer
from plait._src.frontend import scopes
from plait._src.saving.saver import Saver


class MovingAverageOptimizer(Optimizer):
    """Steps with `opt`, and keeps a moving average of each variable that it trains."""

    def __init__(
        self,
        opt: Any,
        average_decay: Any = 0.9999,
        num_updates: Any = None,
        sequential_update: bool = True,
    ) -> None:
        super().__init__(use_locking=False, name="MovingAverage")
        self._optimizer, self._sequential_update = opt, sequential_update
        self._ema = ExponentialMovingAverage(average_decay, num_updates)
        self._partners: dict[str, str] = {}

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._optimizer.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        step = self._optimizer.apply_gradients(pairs, global_step=global_step, name=name)
        trained = [variable for gradient, variable in pairs if gradient is not None]
        with scopes.control_dependencies([step] if self._sequential_update else []):
            averaging = self._ema.apply(trained)
        for variable in trained:
            own, average = own_name(variable), self._ema.average_name(variable)
            self._partners |= {own: average, average: own}
        return scopes.group(step, averaging, name="train_with_avg")

    def swapping_saver(
        self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any
    ) -> Saver:
        """A saver that stores each average under its variable's name, and the other way round."""
        if not self._partners:
            raise RuntimeError("Call `apply_gradients` or `minimize` before `swapping_saver`.")
        saved = get_variables() if var_list is None else var_list
        if not isinstance(saved, Mapping):
            saved = {own_name(variable): variable for variable in saved}
        by_name = {own_name(variable): variable for variable in saved.values()}
        swapped = {}
        for key, variable in saved.items():
            own = own_name(variable)
            if (partner := self._partners.get(own, own)) not in by_name:
                raise ValueError(f"`var_list` has {own}, so it needs {partner} too.")
            swapped[key] = by_name[partner]
        return Saver(swapped, name=name, **kwargs)
