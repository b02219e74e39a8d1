"""`contrib.opt.ScipyOptimizerInterface`: minimizing a graph's loss with SciPy."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.api.arrays import concat, reshape
from plait._src.api.creation import zeros
from plait._src.api.v1.graphs import placeholder
from plait._src.api.v1.logs import get_logger
from plait._src.api.v1.variables import trainable_variables
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.gradients import gradients
from plait._src.frontend.reference_variables import RefVariable
from plait._src.frontend.session import get_default_session
from plait._src.ops.scipy_functions import scipy_module

_SET_HERE = "fun", "x0", "jac", "callback", "constraints", "bounds"


def _packed(tensors: Sequence[Any]) -> Tensor:
    return concat([reshape(convert_to_tensor(tensor), [-1]) for tensor in tensors], 0)


class ExternalOptimizerInterface:
    """Shows variables as one vector to an optimizer, which a subclass calls in `_minimize`.

    Trial values are fed, so reference variables change only when `minimize` ends.
    """

    def __init__(
        self,
        loss: Any,
        var_list: Any = None,
        equalities: Any = None,
        inequalities: Any = None,
        var_to_bounds: Any = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self._loss, self.optimizer_kwargs = loss, optimizer_kwargs
        self._vars = trainable_variables() if var_list is None else list(var_list)
        if not self._vars:
            raise ValueError("No variables to optimize.")
        self._shapes = [tuple(variable.shape.as_list()) for variable in self._vars]
        ends = itertools.accumulate(map(math.prod, self._shapes), initial=0)
        self._packing_slices = list(itertools.starmap(slice, itertools.pairwise(ends)))
        self._packed_bounds = None if var_to_bounds is None else self._bounds(var_to_bounds)
        self._update_placeholders = [placeholder(each.dtype.base_dtype) for each in self._vars]
        self._var_updates = [
            variable.assign(fed)
            for variable, fed in zip(self._vars, self._update_placeholders, strict=True)
        ]
        self._packed_var = _packed(self._vars)
        self._packed_loss_grad = self._gradient(loss)
        self._equalities, self._inequalities = list(equalities or ()), list(inequalities or ())
        self._packed_equality_grads = list(map(self._gradient, self._equalities))
        self._packed_inequality_grads = list(map(self._gradient, self._inequalities))

    def _bounds(self, var_to_bounds: Any) -> list[tuple[float, float]]:
        given = {id(variable): bounds for variable, bounds in var_to_bounds.items()}
        pairs: list[tuple[float, float]] = []
        for variable, shape in zip(self._vars, self._shapes, strict=True):
            bounds = given.get(id(variable), (-np.inf, np.inf))
            pairs += zip(*(np.broadcast_to(side, shape).flat for side in bounds), strict=True)
        return pairs

    def _gradient(self, value: Any) -> Tensor:
        found = zip(gradients(value, self._vars), self._vars, strict=True)
        return _packed([zeros(v.shape, v.dtype.base_dtype) if g is None else g for g, v in found])

    def _unpacked(self, vector: Any) -> list[Any]:
        vector = np.array(vector, self._packed_var.dtype.as_numpy_dtype)
        places = zip(self._packing_slices, self._shapes, strict=True)
        return [vector[place].reshape(shape) for place, shape in places]

    def minimize(
        self,
        session: Any = None,
        feed_dict: Any = None,
        fetches: Any = None,
        step_callback: Any = None,
        loss_callback: Any = None,
        **run_kwargs: Any,
    ) -> None:
        """Minimize the loss. `loss_callback` gets `fetches` at each evaluation of it."""
        session = session or get_default_session()
        if session is None:
            raise ValueError("`minimize` needs a session, and there is no default one.")
        feeds, extra = dict(feed_dict or {}), list(fetches or ())
        loss_fetches = [self._loss, self._packed_loss_grad, *extra]

        def evaluate(wanted: Any, vector: Any) -> Any:
            if all(isinstance(variable, RefVariable) for variable in self._vars):
                return session.run(
                    wanted, dict(zip(self._vars, self._unpacked(vector), strict=True)) | feeds
                )
            # A feed does not reach the reads of a resource variable.
            self._assign(session, vector)
            return session.run(wanted, feeds)

        def loss_and_gradient(vector: Any) -> list[Any]:
            loss, gradient, *fetched = evaluate(loss_fetches, vector)
            if loss_callback is not None:
                loss_callback(*fetched)
            return [loss, gradient]

        def functions(tensors: list[Any]) -> list[Callable[[Any], Any]]:
            return [lambda vector, each=each: [evaluate(each, vector)] for each in tensors]  # type: ignore[misc]

        best = self._minimize(
            initial_val=session.run(self._packed_var),
            loss_grad_func=loss_and_gradient,
            equality_funcs=functions(self._equalities),
            equality_grad_funcs=functions(self._packed_equality_grads),
            inequality_funcs=functions(self._inequalities),
            inequality_grad_funcs=functions(self._packed_inequality_grads),
            packed_bounds=self._packed_bounds,
            step_callback=step_callback or (lambda vector: None),
            optimizer_kwargs=self.optimizer_kwargs,
        )
        self._assign(session, best, **run_kwargs)

    def _assign(self, session: Any, vector: Any, **run_kwargs: Any) -> None:
        values = dict(zip(self._update_placeholders, self._unpacked(vector), strict=True))
        session.run(self._var_updates, feed_dict=values, **run_kwargs)

    def _minimize(self, **problem: Any) -> Any:
        """The best vector that the optimizer finds."""
        raise NotImplementedError(f"{type(self).__name__} lacks _minimize.")


def _in_double(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda vector: np.asarray(function(vector)[0], np.float64)


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Minimizes with `scipy.optimize.minimize`, which gets the keywords, by L-BFGS-B by default."""

    _DEFAULT_METHOD = "L-BFGS-B"

    def _minimize(  # type: ignore[override]
        self,
        initial_val: Any,
        loss_grad_func: Any,
        equality_funcs: Any,
        equality_grad_funcs: Any,
        inequality_funcs: Any,
        inequality_grad_funcs: Any,
        packed_bounds: Any,
        step_callback: Any,
        optimizer_kwargs: Any,
    ) -> Any:
        if "bounds" in optimizer_kwargs:
            raise ValueError("Bounds must be given as `var_to_bounds`.")
        if clashes := [name for name in _SET_HERE if name in optimizer_kwargs]:
            raise ValueError(f"The optimizer sets `{clashes[0]}` itself, so it cannot be given.")

        def objective(vector: Any) -> tuple[Any, Any]:
            loss, gradient = loss_grad_func(vector)
            return np.asarray(loss, np.float64), gradient.astype(np.float64)

        constraints = [
            {"type": kind, "fun": _in_double(function), "jac": _in_double(gradient)}
            for kind, functions, slopes in (
                ("eq", equality_funcs, equality_grad_funcs),
                ("ineq", inequality_funcs, inequality_grad_funcs),
            )
            for function, gradient in zip(functions, slopes, strict=True)
        ]
        # Newer SciPy would keep to the precision of its start, where the old always used doubles.
        result = scipy_module("optimize", "ScipyOptimizerInterface.minimize").minimize(
            objective,
            np.asarray(initial_val, np.float64),
            jac=True,
            callback=step_callback,
            constraints=constraints,
            bounds=packed_bounds,
            **{"method": self._DEFAULT_METHOD, **optimizer_kwargs},
        )
        get_logger().info(
            "Optimization ended at the loss %f after %s evaluations: %s",
            result.fun,
            result.get("nfev"),
            result.message,
        )
        return result.x
