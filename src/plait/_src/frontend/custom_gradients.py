"""`custom_gradient`, `recompute_grad` and `grad_pass_through`."""

from __future__ import annotations

import functools
import inspect
import operator
import threading
import types
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.autodiff.custom import Backward, with_gradient
from plait._src.autodiff.forms import carries_gradient, value_behind
from plait._src.autodiff.registered import register
from plait._src.control.backward import gradient_fact
from plait._src.control.bodies import Body, inside, keeps_effects
from plait._src.control.replay import replay
from plait._src.core import context, dtypes
from plait._src.core.context import state
from plait._src.core.conversion import convert_to_tensor, is_tensor_like, unwrapped
from plait._src.core.graph import FunctionGraph, bodies_of, current_graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor
from plait._src.frontend import autograph, lifting, nest
from plait._src.frontend.gradients import is_variable, source_tensor
from plait._src.frontend.tape import GradientTape, watch_accessed
from plait._src.ops.plumbing import Identity

__all__ = ["custom_gradient", "grad_pass_through", "recompute_grad"]

_MOST_ORDERS = 4
"""How deeply a gradient that calls its own function is traced. It would never end otherwise."""


class _Tracing(threading.local):
    functions: tuple[Any, ...] = ()
    """Those whose gradients are being traced."""


_tracing = _Tracing()


class _VariableWatcher(GradientTape):
    """Hears of the trainable variables that are read, and of nothing else."""

    def tracks(self, tensor: Tensor) -> bool:
        return False

    def record(self, *_: Any) -> None:  # type: ignore[override]
        pass


def no_gradient(op_type: str) -> None:
    """Declare that an op which has no gradient stops gradients, rather than being an error."""
    if not isinstance(op_type, str):
        raise TypeError(f"`op_type` must be a string, not {op_type!r}.")
    register(op_type, None)


def _staged(function: Callable[..., Any]) -> Callable[..., Any]:
    return autograph.convert(function) if lifting.enclosing_traces() else function


def _takes_variables(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters)


def _is_source(argument: Any) -> bool:
    return type(argument) is Tensor or is_variable(argument)


def _as_gradient(value: Any, source: Tensor) -> Any:
    if value is None or not carries_gradient(source):
        return None
    if isinstance(value, IndexedSlices):
        return value
    dtype = source.dtype._base
    if dtype is dtypes.resource and not is_tensor_like(value):
        dtype = value_behind(source).dtype
    return convert_to_tensor(value, dtype_hint=dtype)


def _checked(
    grad: Callable[..., Any], arguments: list[Any], variables: list[Any], sources: list[Tensor]
) -> Backward:
    """The user's function, as one that gives a gradient or `None` for each of `sources`."""

    def backward(dy: list[Tensor], _: list[Tensor]) -> list[Any]:
        of_variables: Sequence[Any] = ()
        if variables:
            of_arguments, of_variables = grad(*dy, variables=list(variables))
            if len(of_variables) != len(variables):
                raise ValueError(
                    f"The gradient function must return a gradient for each of the "
                    f"{len(variables)} variables, but it returned {len(of_variables)}."
                )
        else:
            of_arguments = grad(*dy)
        found = nest.flatten(of_arguments)
        if len(found) != len(arguments):
            raise ValueError(
                f"The gradient function must return {len(arguments)} gradients, one for each "
                f"positional argument, but it returned {len(found)}."
            )
        found = [g for g, argument in zip(found, arguments, strict=True) if _is_source(argument)]
        return list(map(_as_gradient, [*found, *of_variables], sources))

    return backward


def _failing(error: Exception) -> Backward:
    def backward(*_: Any) -> list[Any]:
        raise error

    return backward


def _traced(backward: Backward, results: list[Tensor], owner: Any) -> tuple[Backward, list[Tensor]]:
    """`backward` as a graph, and the tensors that it found in its closure.

    A body is copied wherever it is used, and a closure would go on naming the first one's tensors.
    """
    enclosing = _tracing.functions
    if enclosing.count(owner) >= _MOST_ORDERS:
        message = (
            f"In a tf.function, a custom gradient that calls its own function can be "
            f"differentiated {_MOST_ORDERS} times at most."
        )
        return _failing(LookupError(message)), []
    body = Body("custom_gradient")
    _tracing.functions = (*enclosing, owner)
    try:
        with inside(body):
            found = backward([body.add_parameter(gradient_fact(y)) for y in results], [])
            leaves = nest.flatten(found, expand_composites=True)
            body.finish([x for x in leaves if x is not None], keeps_effects(body))
    except Exception as error:
        # It is an error only if a gradient is asked for. Its frames would keep variables alive.
        return _failing(error.with_traceback(None)), []
    finally:
        _tracing.functions = enclosing
    bodies: list[FunctionGraph] = [body]
    for inner in bodies:
        inner.variables = []
        bodies += [nested for node in inner.nodes for nested in bodies_of(node)]

    def replayed(dy: list[Tensor], kept: list[Tensor]) -> list[Any]:
        outputs = iter(replay(body, dy + kept))
        filled = (None if leaf is None else next(outputs) for leaf in leaves)
        return nest.fill(found, filled, expand_composites=True)

    return replayed, body.captured


def _argument(value: Any) -> Any:
    if _is_source(value):
        return value
    graph = current_graph()
    # Programs for sessions count on getting tensors, and eager ones on getting what they passed.
    converts = not keeps_effects(graph) and value is not None and not callable(value)
    return convert_to_tensor(value) if converts or is_tensor_like(value) else value


def _call(
    function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any], owner: Any
) -> Any:
    args = nest.map_structure(_argument, args)
    arguments = nest.flatten(args)
    with _VariableWatcher() as watcher:
        result, grad = _staged(function)(*args, **kwargs)
        results = [convert_to_tensor(leaf) for leaf in nest.flatten(result)]
    passed = {id(x.handle) for x in arguments + nest.flatten(kwargs) if is_variable(x)}
    variables = [v for v in watcher.watched_variables() if id(v.handle) not in passed]
    variables.sort(key=operator.attrgetter("name"))
    if variables and not _takes_variables(grad):
        raise TypeError(
            f"The function reads the variables {[v.name for v in variables]}, so its gradient "
            "function must accept the keyword argument `variables`."
        )
    for variable in map(unwrapped, filter(is_variable, arguments + variables)):
        variable._note_use()
        watch_accessed(variable._original())
    sources = [source_tensor(x) for x in arguments + variables if _is_source(x)]
    backward, kept = _checked(_staged(grad), arguments, variables, sources), list[Tensor]()
    if isinstance(current_graph(), FunctionGraph):
        backward, kept = _traced(backward, results, getattr(owner, "__code__", owner))
    return nest.fill(result, iter(with_gradient(results, sources, kept, backward)))


class _WithCustomGradient:
    """A decorated function. As a method, its instance is not an argument that has a gradient."""

    def __init__(self, function: Any) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return _WithCustomGradient(types.MethodType(self._function, instance))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _call(self._function, args, kwargs, self._function)


def custom_gradient(f: Callable[..., Any] | None = None) -> Any:
    """Decorate `f(*x)`, which returns `(y, grad)`, so that `grad(*dy)` is its gradient.

    `grad` returns a gradient for each positional argument. If `f` reads other trainable variables,
    it is called as `grad(*dy, variables=...)` and returns a pair: those, and the variables'.
    """
    return custom_gradient if f is None else _WithCustomGradient(f)


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """A version of `f` that runs again for its gradient, so that tapes keep nothing from inside."""

    @functools.wraps(f, updated=())
    def recomputing(*args: Any, **kwargs: Any) -> Any:
        # Keyword arguments have gradients too.
        return _call(forward, (args, kwargs), {}, f)

    def forward(args: Any, kwargs: Any) -> Any:
        watchers = tuple(tape for tape in state.tapes if isinstance(tape, _VariableWatcher))
        with context.changed(tapes=watchers):
            result = _staged(f)(*args, **kwargs)

        def grad(*dy: Tensor, variables: Sequence[Any] = ()) -> Any:
            # A tensor that is passed twice must get each part of its gradient once.
            inputs = [Identity(x) if type(x) is Tensor else x for x in nest.flatten((args, kwargs))]
            sources = [x for x in inputs if _is_source(x)] + list(variables)
            with GradientTape() as tape:
                tape.watch(sources)
                positional, named = nest.fill((args, kwargs), iter(inputs))
                again = nest.flatten(_staged(f)(*positional, **named))
            found = iter(tape.gradient(again, sources, list(dy)))
            of_inputs = [next(found) if _is_source(x) else None for x in inputs]
            return (of_inputs, list(found)) if variables else of_inputs

        return result, grad

    return recomputing


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """A version of `f` whose gradient is that of the identity."""

    def grad(*dy: Tensor, variables: Sequence[Any] = ()) -> Any:
        return (dy, [None] * len(variables)) if variables else dy

    @functools.wraps(f, updated=())
    def passing(*args: Any, **kwargs: Any) -> Any:
        return _call(lambda *given: (_staged(f)(*given, **kwargs), grad), args, {}, f)

    return passing
