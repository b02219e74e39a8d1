"""Matching the arguments of a call with the parameters of a function, or of one trace."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.conflicts import SIDES
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.frontend import call_keys
from plait._src.frontend.call_keys import Arguments, Key, TensorKey
from plait._src.frontend.specs import TensorSpec


class Call:
    """The arguments of a call, by position where they can be, and with their defaults."""

    __slots__ = ("names", "positional", "values")

    def __init__(self, signature: Signature, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        if not kwargs and len(args) == signature.plain_count:
            self.names, self.values = signature.positional_names, list(args)
            self.positional = len(args)
            return
        bound = signature.python.bind(*args, **kwargs)
        bound.apply_defaults()
        args, kwargs = bound.args, bound.kwargs
        self.positional = len(args)
        named = signature.positional_names
        extra = [f"{signature.rest_name}_{index}" for index in range(len(args) - len(named))]
        self.names = (*named, *extra, *sorted(kwargs))
        self.values = [*args, *(kwargs[name] for name in sorted(kwargs))]

    def split(self, values: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Values for these arguments, as positional and keyword arguments."""
        count = self.positional
        return tuple(values[:count]), dict(zip(self.names[count:], values[count:], strict=True))


class Signature:
    """A Python signature, without the parameters that a method's binding fills."""

    def __init__(self, function: Callable[..., Any], bound: int) -> None:
        anything = inspect.signature(lambda *args, **kwargs: None)
        try:
            self.python = inspect.signature(functools.partial(function, *[None] * bound))
        except ValueError:
            self.python = anything
        parameters = self.python.parameters.values()
        self.positional_names = tuple(p.name for p in parameters if p.kind < p.VAR_POSITIONAL)
        self.rest_name = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), None)
        is_plain = len(self.positional_names) == len(parameters)
        self.plain_count = len(parameters) if is_plain else None

    def given(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The arguments that a call spells out, under the names that `Call` gives them."""
        if not kwargs and len(args) == self.plain_count:
            return dict(zip(self.positional_names, args, strict=True))
        self.python.bind_partial(*args, **kwargs)
        rest = enumerate(args[len(self.positional_names) :])
        named = dict(zip(self.positional_names, args, strict=False))
        return {**named, **{f"{self.rest_name}_{index}": x for index, x in rest}, **kwargs}


def bind_structured(
    signature: Signature, keys: Mapping[str, Key], args: Sequence[Any], kwargs: dict[str, Any]
) -> list[Tensor]:
    """The tensors of a call of one trace. Arguments that hold none may be left out."""
    given, arguments = signature.given(args, kwargs), Arguments()
    if not given.keys() <= keys.keys():
        raise TypeError(f"It was traced for the arguments {', '.join(keys)}.")
    for name, key in keys.items():
        if name in given:
            arguments.conform(key, given[name], name)
        elif TensorKey in map(type, call_keys.leaves(key)):
            parameter = signature.python.parameters.get(name)
            if parameter is None or parameter.default is parameter.empty:
                raise TypeError(f"The argument `{name}` is missing.")
            arguments.conform(key, parameter.default, name)
    refuse_specs(arguments)
    return arguments.tensors


def bind_flat(
    names: Sequence[str], keys: Mapping[str, Key], args: Sequence[Any], kwargs: dict[str, Any]
) -> list[Tensor] | None:
    """The tensors of a call that gives one for each of a graph's parameters, if this call does."""
    if len(args) > len(names) or kwargs.keys() != set(names[len(args) :]):
        return None
    tensors = [*args, *(kwargs[name] for name in names[len(args) :])]
    if not all(isinstance(tensor, Tensor) for tensor in tensors):
        return None
    leaves = [x for key in keys.values() for x in call_keys.leaves(key) if type(x) is TensorKey]
    arguments = Arguments()
    for name, key, tensor in zip(names, leaves, tensors, strict=True):
        if tensor._value is not None and tensor.dtype.base_dtype is not key.dtype:
            message = f"The argument `{name}` must fit {key.spec()}, but it is {tensor.dtype.name}."
            raise errors.InvalidArgumentError(None, None, located(message, user_location()))
        arguments.conform(key, tensor, name)
    return arguments.tensors


def refuse_specs(arguments: Arguments) -> None:
    if any(isinstance(tensor, TensorSpec) for tensor in arguments.tensors):
        raise TypeError("A TensorSpec has no value. Pass it to get_concrete_function instead.")


def binding_error(name: str, error: TypeError) -> TypeError:
    conflict, found, sides = str(error).partition(SIDES)
    message = located(f"Binding inputs to tf.function {name} failed. {conflict}", user_location())
    return type(error)(f"{message}\n{sides}" if found else message)
