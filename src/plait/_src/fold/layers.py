"""Layers: callables on batches that own a variable scope, and so share their weights."""

from __future__ import annotations

import contextlib
import functools
import inspect
import numbers
import weakref
from collections.abc import Callable
from typing import Any

from plait._src.api.v1.rnn_cells import RNNCell
from plait._src.api.v1.variable_scopes import VariableScope, get_variable_scope, variable_scope
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import get_default_graph
from plait._src.core.tensor_shape import as_pattern
from plait._src.fold import seams
from plait._src.fold.io_base import IOBase
from plait._src.fold.result_types import TensorType
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.tracking import AutoTrackable, announce


def create_variable_scope(name: str) -> VariableScope:
    """A variable scope under the current one. Its name is made unique, unless it ends in "/"."""
    if not isinstance(name, str):
        raise TypeError(f"The name of a scope must be a string, not {name!r}.")
    if not name:
        raise ValueError("The name of a scope cannot be empty.")
    # Eager code keeps no record of names, so there the default graph's record serves.
    with scopes.init_scope(), get_default_graph().as_default():
        if not name.endswith("/"):
            outer = get_variable_scope().name
            prefix = outer and outer + "/"
            # Every variable scope uses up the name scope of the same name.
            with scopes.entered_name_scope(None), scopes.entered_name_scope(prefix + name) as free:
                name = free[len(prefix) : -1]
        with variable_scope(name) as scope:
            return scope


def get_local_arguments(
    fun: Callable[..., Any], is_method: bool = False
) -> tuple[list[Any], list[tuple[str, Any]]]:
    """From inside `fun`: its required arguments, and the others that differ from their defaults."""
    function = inspect.unwrap(getattr(fun, "__func__", fun))
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not function.__code__:
        frame = frame.f_back
    if frame is None:
        raise ValueError(f"get_local_arguments must be called from inside {function.__name__}.")
    values = frame.f_locals
    parameters = list(inspect.signature(function).parameters.values())[1 if is_method else 0 :]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    optional = [p for p in named if p.default is not p.empty]
    return (
        [values[p.name] for p in named if p.default is p.empty],
        [(p.name, values[p.name]) for p in optional if not _is_same(values[p.name], p.default)],
    )


def _is_same(value: Any, default: Any) -> bool:
    # `==` on an array or a tensor gives no plain answer.
    if value is default or not isinstance(value, (numbers.Number, str, bytes, tuple, list, dict)):
        return value is default
    return isinstance(value, numbers.Number | type(default)) and bool(value == default)


class _EagerVariables:
    """A custom getter that remembers. With eager execution on, `get_variable` itself does not."""

    def __init__(self, outer: Callable[..., Any] | None) -> None:
        self._outer = outer
        self._variables: dict[str, Any] = {}
        self.layers: weakref.WeakSet[Layer] = weakref.WeakSet()

    def __call__(self, getter: Callable[..., Any], **options: Any) -> Any:
        remembering = functools.partial(self._get, getter)
        if self._outer is None:
            return remembering(**options)
        return self._outer(remembering, **options)

    def _get(self, getter: Callable[..., Any], name: str, *args: Any, **options: Any) -> Any:
        if scopes.outermost_graph() is not None:
            return getter(name, *args, **options)
        if name not in self._variables:
            # It must outlive the trace that asks for it, so it is made outside if it can be.
            initializer = options.get("initializer")
            stands_alone = initializer is None or callable(initializer)
            with scopes.init_scope() if stands_alone else contextlib.nullcontext():
                self._variables[name] = getter(name, *args, **options)
            for layer in list(self.layers):
                announce(layer)
        variable, shape = self._variables[name], args[0] if args else options.get("shape")
        if not variable.shape.is_compatible_with(shape):
            raise ValueError(
                f"Cannot share variable {name}: its shape is {variable.shape}, not {shape}."
            )
        return variable


class Layer(IOBase, AutoTrackable):
    """A callable on batches of tensors. Unlike a block, it may be used any number of times."""

    _lends_variables = True
    __array_ufunc__ = None  # Makes `array >> layer` come to `__rrshift__`.
    _constructor_name: str | None = None
    _constructor_args: list[Any] | None = None
    _constructor_kwargs: list[tuple[str, Any]] | None = None

    def __init__(
        self,
        input_type: Any = None,
        output_type: Any = None,
        name_or_scope: str | VariableScope | None = None,
    ) -> None:
        if name_or_scope is None:
            name_or_scope = type(self).__name__
        if isinstance(name_or_scope, VariableScope):
            scope, name = name_or_scope, name_or_scope.name
        elif isinstance(name_or_scope, str):
            scope, name = create_variable_scope(name_or_scope), name_or_scope
        else:
            raise TypeError(
                f"name_or_scope must be a string or a tf.VariableScope, not {name_or_scope!r}."
            )
        if scopes.outermost_graph() is None and not isinstance(
            scope.custom_getter, _EagerVariables
        ):
            scope.custom_getter = _EagerVariables(scope.custom_getter)
        # Subclasses written for Fold read this attribute.
        self._vscope = scope
        super().__init__(input_type, output_type, name)
        if isinstance(scope.custom_getter, _EagerVariables):
            scope.custom_getter.layers.add(self)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """The variables of the layer's scope, by their names within it."""
        getter, graph = self._vscope.custom_getter, scopes.outermost_graph()
        if graph is not None:
            named = {v.op.name: v for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)}
        else:
            named = getter._variables if isinstance(getter, _EagerVariables) else {}
        start = self._vscope.name + "/"
        own = {name.removeprefix(start): v for name, v in named.items() if name.startswith(start)}
        attributes = super()._trackable_children().items()
        return own | {name: v for name, v in attributes if not name.startswith("_constructor")}

    def __repr__(self) -> str:
        return f"<{self.constructor_name} {self.name!r}>"

    def __call__(self, *args: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `__call__`.")

    def __rshift__(self, rhs: Any) -> Any:
        return seams.pipe(self, rhs)

    def __rrshift__(self, lhs: Any) -> Any:
        return seams.pipe(lhs, self)

    @property
    def constructor_name(self) -> str:
        return self._constructor_name or f"__.{type(self).__name__}"

    @property
    def constructor_args(self) -> list[Any] | None:
        return self._constructor_args

    @property
    def constructor_kwargs(self) -> list[tuple[str, Any]] | None:
        return self._constructor_kwargs

    def set_constructor_args(
        self, name: str, args: list[Any], kwargs: list[tuple[str, Any]]
    ) -> Layer:
        """Notes how the layer was made. `args` and `kwargs` are from `get_local_arguments`."""
        self._constructor_name = name
        self._constructor_args, self._constructor_kwargs = args, kwargs
        return self


class TensorToTensorLayer(Layer):
    """A layer of one tensor each way. Subclasses write `_create_variables` and `_process_batch`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._created_variables = False
        super().__init__(*args, **kwargs)
        self.set_input_type_classes(TensorType).set_output_type_classes(TensorType)

    def __call__(self, batch: Any) -> Any:  # type: ignore[override]
        """The layer's result for each row of `batch`. The first call makes the variables."""
        with scopes.inside(scopes.graph_of([batch])):
            batch = convert_to_tensor(batch)
            self.set_input_type(self._row_type(batch))
            self.create_variables()
            with variable_scope(self._vscope):
                return self._process_batch(batch)

    def create_variables(self) -> None:
        """Makes the variables, unless they exist. The input type must be known."""
        if self._created_variables:
            return
        self._check_input_type()
        # The first call is usually inside a traced body, which the variables must outlive.
        with scopes.init_scope(), variable_scope(self._vscope):
            self._create_variables()
        self._created_variables = True

    def _create_variables(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define `_create_variables`.")

    def _process_batch(self, batch: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `_process_batch`.")

    def _row_type(self, batch: Any) -> TensorType:
        sizes: Any = as_pattern(batch.shape)
        if sizes is None or None in sizes[1:]:
            raise TypeError(
                f"{self} needs every size but the first to be known, "
                f"but its input has shape {batch.shape}."
            )
        return TensorType(sizes[1:], batch.dtype)

    def _require_variables(self, wanted: str) -> None:
        if not self._created_variables:
            raise RuntimeError(
                f"The {wanted} of {self} have not been created: "
                "call the layer, or its create_variables(), first."
            )


class ScopedLayer(Layer):
    """A layer made of a function or RNN cell that takes `scope=` and uses `tf.get_variable`."""

    def __init__(
        self, layer_fn: Callable[..., Any], name_or_scope: str | VariableScope | None = None
    ) -> None:
        self.set_constructor_args(
            "td.ScopedLayer", *get_local_arguments(ScopedLayer.__init__, True)
        )
        if not callable(layer_fn):
            raise TypeError(f"layer_fn must be callable, but it is {layer_fn!r}.")
        self._layer_fn: Any = layer_fn
        super().__init__(
            name_or_scope=_scope_name(layer_fn) if name_or_scope is None else name_or_scope
        )
        if isinstance(layer_fn, RNNCell):
            self.set_output_type((layer_fn.output_size, layer_fn.state_size))

    def __call__(self, *args: Any) -> Any:
        result = self._layer_fn(*args, scope=self._vscope)
        self._vscope.reuse_variables()
        return result

    @property
    def output_size(self) -> Any:
        return self._layer_fn.output_size

    @property
    def state_size(self) -> Any:
        return self._layer_fn.state_size


def _scope_name(function: Any) -> str | None:
    while isinstance(function, functools.partial) and not hasattr(function, "__name__"):
        function = function.func
    name = getattr(function, "__name__", None)
    # No scope can be called "<lambda>".
    return None if name == "<lambda>" else name
