"""`arg_scope`: default keyword arguments for chosen functions, within a block."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
Defaults = dict[str, dict[str, Any]]

# All threads share the scopes, as in TensorFlow.
_open: list[Defaults] = [{}]
_functions: dict[str, Callable[..., Any]] = {}


def arg_scope_func_key(op: Any) -> str:
    """The key of a function in a scope. Wrappers made by `functools.wraps` share it."""
    return getattr(op, "_key_op", None) or str(op)


def current_arg_scope() -> Defaults:
    """The defaults in force, by function."""
    return _open[-1]


def has_arg_scope(func: Any) -> bool:
    """Whether `func` has been through `add_arg_scope`."""
    return arg_scope_func_key(func) in _functions


def arg_scoped_arguments(func: Any) -> tuple[str, ...]:
    """The names of the arguments of `func` that have defaults."""
    parameters = inspect.signature(_functions[_checked_key(func)]).parameters.values()
    return tuple(each.name for each in parameters if each.default is not each.empty)


def _checked_key(function: Any) -> str:
    if not has_arg_scope(function):
        name = getattr(function, "__name__", function)
        raise ValueError(f"{name} is not decorated with @add_arg_scope.")
    return arg_scope_func_key(function)


@contextlib.contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[Defaults]:
    """Give the listed functions these defaults, or go back into a scope that was yielded before."""
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("A scope that is entered again takes no keyword arguments.")
        scope = dict(list_ops_or_scope)
    elif isinstance(list_ops_or_scope, (list, tuple)):
        outer = current_arg_scope()
        keys = map(_checked_key, list_ops_or_scope)
        scope = outer | {key: outer.get(key, {}) | kwargs for key in keys}
    else:
        raise TypeError(f"Expected a list of functions or a scope, not {list_ops_or_scope!r}.")
    _open.append(scope)
    try:
        yield scope
    finally:
        _open.pop()


def add_arg_scope(func: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """A function like `func` that takes defaults from `arg_scope`."""
    key = arg_scope_func_key(func)
    _functions[key] = func

    @functools.wraps(func)
    def scoped(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        options: Any = current_arg_scope().get(key, {}) | kwargs
        return func(*args, **options)

    vars(scoped)["_key_op"] = key
    return scoped
