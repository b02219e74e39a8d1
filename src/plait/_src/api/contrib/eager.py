"""`contrib.eager`: gradients of functions, and the first eager metrics, iterator and saver."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from plait._src.api.contrib import summary
from plait._src.api.math import cast, equal
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1.arrays import size
from plait._src.api.v1.variables import create_variable, variables_initializer
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.errors import InvalidArgumentError
from plait._src.core.graph import executing_eagerly
from plait._src.frontend import nest, scopes
from plait._src.frontend.function import function
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.tape import GradientTape
from plait._src.frontend.tracking import AutoTrackable
from plait._src.saving import saver

Function = Callable[..., Any]


def num_gpus() -> int:
    """How many GPUs programs can use: none, since plait computes on the CPU."""
    return 0


def defun(
    func: Any = None,
    input_signature: Any = None,
    autograph: bool = True,
    experimental_autograph_options: Any = None,
    experimental_relax_shapes: bool = False,
) -> Any:
    """The forerunner of `tf.function`."""
    return function(**locals())


def _result_of(f: Function, *args: Any, **kwargs: Any) -> Any:
    result = f(*args, **kwargs)
    if result is None:
        raise ValueError(f"Cannot differentiate {getattr(f, '__name__', f)}: it returns None.")
    return result


def implicit_value_and_gradients(f: Function) -> Function:
    """A function that gives the value of `f`, and pairs of gradient and variable that it uses."""

    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, list[tuple[Any, Any]]]:
        with GradientTape() as tape:
            value = _result_of(f, *args, **kwargs)
        if not (used := list(tape.watched_variables())):
            raise ValueError(
                "No trainable variables take part in the function, so it has no gradients."
            )
        return value, list(zip(tape.gradient(nest.flatten(value), used), used, strict=True))

    return differentiated


def implicit_gradients(f: Function) -> Function:
    """A function that gives pairs of gradient and variable, for the variables that `f` uses."""
    differentiated = implicit_value_and_gradients(f)
    return lambda *args, **kwargs: differentiated(*args, **kwargs)[1]


def _positions(f: Function, params: Any, count: int) -> list[int]:
    if params is None:
        return list(range(count))
    if all(isinstance(each, int) for each in params):
        return list(params)
    if not all(isinstance(each, str) for each in params):
        raise ValueError(f"`params` must be all names or all positions, not {params}.")
    return list(map(list(inspect.signature(f).parameters).index, params))


def value_and_gradients_function(f: Function, params: Any = None) -> Function:
    """A function that gives the value of `f`, and its gradients for the arguments `params`."""

    def differentiated(*args: Any, dy: Any = None, **kwargs: Any) -> tuple[Any, list[Any]]:
        if kwargs:
            raise ValueError("A function that is differentiated takes no keyword arguments.")
        arguments, positions = list(args), _positions(f, params, len(args))
        with GradientTape(watch_accessed_variables=False) as tape:
            for position in positions:
                # The product keeps an argument apart from other uses of the same tensor.
                arguments[position] = convert_to_tensor(arguments[position]) * 1
                tape.watch(arguments[position])
            value = _result_of(f, *arguments)
            targets = list(map(convert_to_tensor, nest.flatten(value)))
        seeds = None if dy is None else list(map(convert_to_tensor, nest.flatten(dy)))
        return value, tape.gradient(targets, [arguments[each] for each in positions], seeds)

    return differentiated


def gradients_function(f: Function, params: Any = None) -> Function:
    """A function that gives the gradients of `f` for the arguments `params`, or for all."""
    differentiated = value_and_gradients_function(f, params)
    return lambda *args, **kwargs: differentiated(*args, **kwargs)[1]


def _require_eager(name: str) -> None:
    if not executing_eagerly():
        raise RuntimeError(f"tf.contrib.eager.{name} needs eager execution.")


class Iterator(AutoTrackable):
    """The elements of a dataset, in eager code."""

    def __init__(self, dataset: Any) -> None:
        _require_eager("Iterator")
        self._elements = iter(dataset)

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        return next(self._elements)

    next = __next__

    def get_next(self, name: str | None = None) -> Any:
        """The next element, or `OutOfRangeError`."""
        return self._elements.get_next()


class Saver:
    """`tf.train.Saver` for eager code, which has no session."""

    def __init__(self, var_list: Any) -> None:
        _require_eager("Saver")
        self._saver = saver.Saver(var_list)

    def save(self, file_prefix: Any, global_step: Any = None) -> Any:
        """Write a checkpoint, and return its prefix."""
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: Any) -> None:
        """Read a checkpoint."""
        self._saver.restore(None, file_prefix)


class Mean(AutoTrackable):
    """The weighted mean of all the values that it has been called with."""

    def __init__(
        self,
        name: str | None = None,
        dtype: Any = dtypes.float64,
        use_global_variables: bool = False,
    ) -> None:
        self.name, self.dtype = name or type(self).__name__, dtypes.as_dtype(dtype)
        key = GraphKeys.GLOBAL_VARIABLES if use_global_variables else GraphKeys.LOCAL_VARIABLES
        options: dict[str, Any] = {
            "trainable": False,
            "collections": [key, GraphKeys.METRIC_VARIABLES],
        }
        with scopes.init_scope(), scopes.entered_name_scope(self.name.replace(" ", "_")):
            self.numer, self.denom = (
                create_variable(0, name=part, dtype=self.dtype, use_resource=True, **options)
                for part in ("numer", "denom")
            )

    @property
    def variables(self) -> list[Any]:
        return [self.numer, self.denom]

    def init_variables(self) -> Any:
        """Start again. In a graph, the op that does so."""
        if not executing_eagerly():
            return variables_initializer(self.variables)
        for variable in self.variables:
            variable.assign(0)
        return None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.call(*args, **kwargs)

    def _add(self, values: Any, weights: Any, given: list[Any]) -> Any:
        """Count `values`, and then pass on what the caller was `given`."""
        values = cast(values, self.dtype)
        count = cast(size(values), self.dtype)
        if weights is not None:
            given, weights = [*given, weights], cast(weights, self.dtype)
            values, count = values * weights, reduce_sum(weights)
        writes = [self.numer.assign_add(reduce_sum(values)), self.denom.assign_add(count)]
        if not executing_eagerly():
            given = scopes.tuple(list(map(convert_to_tensor, given)), writes)
        return given[0] if len(given) == 1 else tuple(given)

    def call(self, values: Any, weights: Any = None) -> Any:
        """Count `values`, and return the arguments."""
        return self._add(values, weights, [values])

    def result(self, write_summary: bool = True) -> Any:
        """The mean so far, which is also written as a summary if those are being recorded."""
        mean = self.numer / self.denom
        if write_summary:
            summary.scalar(self.name, mean)
        return mean

    def value(self) -> Any:
        """The mean so far."""
        return self.result(write_summary=False)


class Accuracy(Mean):
    """How often the predictions have equalled the labels."""

    def __init__(self, name: str | None = None, dtype: Any = dtypes.float64) -> None:
        super().__init__(name, dtype)

    def call(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        """Count the matches, and return the arguments."""
        expected, found = convert_to_tensor(labels), convert_to_tensor(predictions)
        if not expected.shape.is_compatible_with(found.shape):
            message = f"The labels' shape {expected.shape} is not the predictions' {found.shape}."
            raise InvalidArgumentError(None, None, message)
        return self._add(equal(labels, predictions), weights, [labels, predictions])
