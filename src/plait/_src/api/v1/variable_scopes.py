"""`get_variable` and `variable_scope`: sharing variables by name."""

from __future__ import annotations

import collections as containers
import contextlib
import copy
import dataclasses
import enum
import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.api.refusals import refuse
from plait._src.api.v1.variable_stores import get_or_create, of_graph
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import get_default_graph
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.variables import VariableAggregation, VariableSynchronization

__all__ = [
    "AUTO_REUSE",
    "VariableScope",
    "get_local_variable",
    "get_variable",
    "get_variable_scope",
    "no_regularizer",
    "variable_scope",
]


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE
"""Reuse a variable if it exists, and create it if not."""

_INHERITED = (
    "initializer",
    "regularizer",
    "caching_device",
    "partitioner",
    "custom_getter",
    "dtype",
    "use_resource",
    "constraint",
)


def _setter(field: str) -> Callable[[VariableScope, Any], None]:
    return lambda scope, value: setattr(scope, field, value)


@dataclasses.dataclass(eq=False)
class VariableScope:
    """A prefix for `get_variable`, and the defaults that it uses."""

    reuse: Any
    name: str = ""
    initializer: Any = None
    regularizer: Any = None
    caching_device: Any = None
    partitioner: Any = None
    custom_getter: Any = None
    name_scope: str = ""
    dtype: Any = dtypes.float32
    use_resource: bool | None = None
    constraint: Any = None

    set_initializer = _setter("initializer")
    set_regularizer = _setter("regularizer")
    set_caching_device = _setter("caching_device")
    set_partitioner = _setter("partitioner")
    set_custom_getter = _setter("custom_getter")
    set_dtype = _setter("dtype")
    set_use_resource = _setter("use_resource")

    # Programs assign to these, since TensorFlow has no other way to switch reuse off.
    _reuse = property(lambda scope: scope.reuse, _setter("reuse"))
    _name = property(lambda scope: scope.name, _setter("name"))

    @property
    def original_name_scope(self) -> str:
        return self.name_scope

    def reuse_variables(self) -> None:
        self.reuse = True

    def get_collection(self, name: Any) -> list[Any]:
        return get_default_graph().get_collection(name, self.name and self.name + "/")

    def trainable_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)


class _OpenScopes(threading.local):
    def __init__(self) -> None:
        self.current = VariableScope(False)
        self.counts: containers.Counter[str] = containers.Counter()
        """How often each name has been entered, so that default names come out unique."""


def _opened() -> _OpenScopes:
    return of_graph("variable scopes", _OpenScopes)


def get_variable_scope() -> VariableScope:
    """The current variable scope."""
    return _opened().current


def no_regularizer(_: Any) -> None:
    """A regularizer that keeps a variable out of its scope's regularization."""


def _join(prefix: str, name: str) -> str:
    return f"{prefix}/{name}" if prefix else name


def _chained(inner: Callable[..., Any], outer: Callable[..., Any] | None) -> Callable[..., Any]:
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


class variable_scope:
    """Enter a scope by name or as an object. `reuse` holds for every scope inside it too."""

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        if name_or_scope is None and default_name is None:
            raise TypeError("A variable scope needs `name_or_scope` or `default_name`.")
        if not isinstance(name_or_scope, (str, VariableScope, type(None))):
            raise TypeError(f"Expected a name or a VariableScope, but got {name_or_scope!r}.")
        if not any(reuse is mode for mode in (None, False, True, AUTO_REUSE)):
            raise ValueError(f"`reuse` must be True, False, None or tf.AUTO_REUSE, not {reuse!r}.")
        self._target, self._default_name, self._values = name_or_scope, default_name, values or ()
        self._reuse, self._opens_name_scope = reuse, auxiliary_name_scope
        given = locals()
        self._settings = {key: given[key] for key in _INHERITED if given[key] is not None}
        self._entered: list[contextlib.AbstractContextManager[VariableScope]] = []
        self._name_scope: str | None = None

    def __enter__(self) -> VariableScope:
        manager = self._enter()
        scope = manager.__enter__()
        self._entered.append(manager)
        return scope

    def __exit__(self, *_: object) -> None:
        self._entered.pop().__exit__(None, None, None)

    @contextlib.contextmanager
    def _enter(self) -> Iterator[VariableScope]:
        with scopes.inside(scopes.graph_of(self._values)), self._names() as name_scope:
            self._name_scope = name_scope
            opened = _opened()
            outer, counts = opened.current, opened.counts
            if isinstance(self._target, VariableScope):
                opened.counts = counts.copy()
            opened.current = scope = self._derive(opened, name_scope)
            opened.counts[scope.name] += 1
            try:
                yield scope
            finally:
                opened.current = outer
                if isinstance(self._target, VariableScope):
                    opened.counts = counts
                else:
                    # Entering this scope again must give its unnamed scopes the same names.
                    for name in [n for n in opened.counts if n.startswith(scope.name + "/")]:
                        del opened.counts[name]

    def _names(self) -> contextlib.AbstractContextManager[str]:
        target = self._default_name if self._target is None else self._target
        name = target.name.rpartition("/")[2] if isinstance(target, VariableScope) else target
        if not name and self._opens_name_scope:
            return contextlib.nullcontext("")
        if not self._opens_name_scope:
            current = scopes.get_current_name_scope()
            return contextlib.nullcontext(current and current + "/")
        return scopes.entered_name_scope(self._name_scope or name)

    def _derive(self, opened: _OpenScopes, name_scope: str) -> VariableScope:
        target, outer = self._target, opened.current
        scope = copy.copy(target if isinstance(target, VariableScope) else outer)
        if target is None:
            if self._reuse:
                raise ValueError("reuse=True needs a `name_or_scope`.")
            first = scope.name = _join(outer.name, str(self._default_name))
            number = 0
            while opened.counts[scope.name]:
                number += 1
                scope.name = f"{first}_{number}"
        elif isinstance(target, str):
            scope.name = _join(outer.name, target)
        if not isinstance(target, VariableScope):
            scope.name_scope = name_scope
        scope.reuse = self._reuse or scope.reuse
        for key, value in self._settings.items():
            chains = key == "custom_getter"
            setattr(scope, key, _chained(value, scope.custom_getter) if chains else value)
        return scope


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """The variable of this name in the current scope: an existing one if it reuses, else new."""
    options = dict(locals())
    scope = get_variable_scope()
    if not (dtype is None or initializer is None or callable(initializer)):
        own, wanted = convert_to_tensor(initializer).dtype, dtypes.as_dtype(dtype)
        if own.base_dtype is not wanted.base_dtype:
            raise refuse(f"The initializer of {name} is {own.name}, not {wanted.name}.")
    options.update({key: getattr(scope, key) for key in _INHERITED if options[key] is None})
    options.update(name=_join(scope.name, name), reuse=scope.reuse)
    getter = options.pop("custom_getter")
    if getter is None:
        return get_or_create(**options)
    if not callable(getter):
        raise ValueError(f"`custom_getter` must be callable, not {getter!r}.")
    options["dtype"] = dtypes.as_dtype(options["dtype"]).base_dtype
    if trainable is None:
        options["trainable"] = synchronization is not VariableSynchronization.ON_READ
    if not _accepts(getter, "constraint"):
        del options["constraint"]
    with scopes.entered_name_scope(None):
        return getter(get_or_create, **options)


def _accepts(function: Callable[..., Any], keyword: str) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == keyword or p.kind is p.VAR_KEYWORD for p in parameters)


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = False,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """`get_variable` for a variable that is neither trained nor saved."""
    options = dict(locals())
    options.update(trainable=False, collections=[*(collections or ()), GraphKeys.LOCAL_VARIABLES])
    return get_variable(**options)


def variable_op_scope(
    values: Any,
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
) -> variable_scope:
    """`variable_scope`, with its arguments in their old order."""
    return variable_scope(**locals())


def create_partitioned_variables(
    shape: Any,
    slicing: Any,
    initializer: Any,
    dtype: Any = dtypes.float32,
    trainable: bool = True,
    collections: Any = None,
    name: str | None = None,
    reuse: Any = None,
) -> list[Any]:
    """The parts of a variable that is cut into `slicing[i]` pieces on each axis `i`."""
    with variable_scope(name, "PartitionedVariable", reuse=reuse) as scope:
        options = {"trainable": trainable, "collections": collections, "reuse": scope.reuse}
        whole = get_or_create(
            scope.name, shape, dtype, initializer, partitioner=lambda **_: slicing, **options
        )
    return list(whole)
