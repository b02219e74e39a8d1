"""A `tf.function` pickles as its Python function and its options. Its traces stay behind."""

from __future__ import annotations

import functools
import sys
from types import FunctionType
from typing import Any

from plait._src.core.pickling import Reduction, reduced
from plait._src.frontend.autograph import carried_sources
from plait._src.frontend.function import Function

_TWIN = "__plait_function__"
"""The attribute of a `Function` under which pickle finds its Python function.

A decorator takes the function's name, so `pickle` cannot refer to it. Referring to the `Function`
would fail in a process that lacks this `__main__`, and nothing tells which pickler is at work. So
the pickle has a twin of the function: `pickle` names it, and `cloudpickle` sends its code.
"""


def reduce_function(function: Function, protocol: int) -> Reduction | str:
    if function._bound and (place := _place_of_method(function)):
        return reduced("method", *function._bound, *place)
    python_function: Any = function.python_function
    if _holder_of(python_function) is function:
        if protocol < 4:
            return python_function.__qualname__  # These protocols have no dotted names.
        python_function = twin_of(function)
    options = function.input_signature, function._autograph, function._reduce_retracing
    return reduced("function", python_function, *options)


def function_from(python_function: Any, *options: Any) -> Function:
    carried_sources.receive(python_function)
    name = getattr(python_function, "__qualname__", "")
    if name.endswith(suffix := f".{_TWIN}"):
        holder = _found_at(python_function.__module__, name.removesuffix(suffix))
        if isinstance(holder, Function) and vars(holder).get("_twin") is python_function:
            return holder
        python_function.__qualname__ = name.removesuffix(suffix)
    return Function(python_function, *options)


def method_from(instance: Any, owner: type, name: str) -> Function:
    return getattr(owner, name).__get__(instance)


def _place_of_method(method: Function) -> tuple[type, str] | None:
    """The class and the attribute, which a subclass may hide, and which may have any name."""
    (instance,) = method._bound
    for owner in type(instance).__mro__:
        for name, value in vars(owner).items():
            is_like = type(value) is Function and value._python_function is method._python_function
            if is_like and value.__get__(instance) == method:
                return owner, name
    return None


def _found_at(module: str, name: str) -> Any:
    try:
        return functools.reduce(getattr, name.split("."), sys.modules.get(module))
    except AttributeError:
        return None


def _holder_of(python_function: Any) -> Any:
    """What has the name that a function was defined under."""
    if not isinstance(python_function, FunctionType):
        return None
    return _found_at(python_function.__module__, python_function.__qualname__)


def twin_of(function: Function) -> FunctionType:
    if "_twin" not in vars(function):
        original: Any = function._python_function
        parts = original.__code__, original.__globals__, None, original.__defaults__
        twin = FunctionType(*parts, original.__closure__)
        for name in (*functools.WRAPPER_ASSIGNMENTS, "__kwdefaults__"):
            setattr(twin, name, getattr(original, name))
        vars(twin).update(vars(original))
        twin.__qualname__ += f".{_TWIN}"
        vars(function).setdefault("_twin", twin)
    return vars(function)["_twin"]
