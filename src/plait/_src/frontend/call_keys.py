"""What a function's arguments have to have in common to share a trace.

A key is a tree with the arguments' structure. Its leaves are `TensorKey`s for what becomes a
parameter of the graph, and `Fixed` for what the trace takes as given.
"""

from __future__ import annotations

import types
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plait._src.core.conflicts import Misfit, argument_sides
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.dtypes import DType
from plait._src.core.facts import Content, Fact
from plait._src.core.signature import DeclaredShape
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.frontend.composite_specs import type_spec_from_value
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.trace_types import TraceType, TypeSpec
from plait._src.frontend.variables import Variable
from plait._src.shapes.requirements import instantiate, numbers_of
from plait._src.shapes.sizes import symbol

_LITERALS = frozenset({int, bool, str, bytes, complex, range, type(None)})


class NamedSizeError(TypeError, ValueError):
    """Arguments disagree on a size. TensorFlow has used each of these classes for a misfit."""


class TensorKey(NamedTuple):
    dtype: DType
    shape: DeclaredShape
    content: Content | None = None

    def fact(self, shape: DeclaredShape) -> Fact:
        """`shape` is this key's own, with its names tied to those of the function."""
        content = self.content and self.content._replace(length=symbol())
        return Fact(self.dtype, instantiate(shape), None, content)

    def spec(self, name: str | None = None) -> TensorSpec:
        return TensorSpec(self.shape, self.dtype, name)


class Fixed(NamedTuple):
    kind: type
    value: Hashable


class Nested(NamedTuple):
    layout: Hashable
    parts: tuple[Any, ...]


Key: TypeAlias = TensorKey | Fixed | Nested


class Arguments:
    """Gathers the tensors of a call, and the objects that its key names by `id`."""

    __slots__ = ("_named", "objects", "tensors")

    def __init__(self) -> None:
        self.tensors: list[Any] = []
        """A `TensorSpec` stands here where there is no value."""
        self.objects: list[Any] = []
        self._named: dict[str, tuple[int, Misfit]] = {}

    def describe(self, value: Any) -> Key:
        kind = type(value)
        if kind in _LITERALS:
            return Fixed(kind, value)
        if kind is float:
            return Fixed(kind, value.hex())  # Tells -0.0 from 0.0, and makes NaN equal itself.
        if isinstance(value, Variable) and value._original() is value:
            return Fixed(kind, self._identify(value))
        if isinstance(value, (Tensor, np.ndarray, np.generic, Variable)):
            self.tensors.append(convert_to_tensor(value))
            return _tensor_key(self.tensors[-1])
        if isinstance(value, TensorSpec):
            self.tensors.append(value)
            return TensorKey(value.dtype, value._declared, getattr(value, "content", None))
        if hasattr(kind, "__tf_tracing_type__"):
            return Fixed(TraceType, _own_type(value))
        if nest.is_nested(value) or nest.is_composite(value):
            static = self._static_parts(value)
            parts = tuple(map(self.describe, nest.children(value)))
            # A dataset shares its traces with its spec, and with datasets of other classes.
            layout = type(static) if _is_spec(static) else nest.layout(value)
            return Nested((layout, static), parts)  # type: ignore[arg-type]
        return Fixed(kind, self._stand_in(value))

    def _static_parts(self, value: Any) -> Hashable:
        if nest.flattens_itself(value):
            return self.describe(value.__tf_flatten__()[0])
        return value._static_parts() if hasattr(type(value), "_static_parts") else None

    def _identify(self, value: Any) -> int:
        self.objects.append(value)
        return id(value)

    def _stand_in(self, value: Any) -> Hashable:
        if isinstance(value, types.MethodType):
            return self._identify(value.__self__), value.__func__
        if isinstance(value, (set, frozenset)):
            return frozenset(value)
        if isinstance(value, slice):
            return tuple(map(self._stand_in, (value.start, value.stop, value.step)))
        if value is not None and type(value).__eq__ is object.__eq__:
            return self._identify(value)
        try:
            hash(value)
        except TypeError:
            return self._identify(value)
        return value

    def conform(self, key: Key, value: Any, name: str) -> None:
        """Gather the tensors of `value`, converted to fit `key`. A misfit is a `TypeError`."""
        if type(key) is TensorKey:
            self.tensors.append(_conformed(key, value, name))
            self._check_names(key, self.tensors[-1], name)
        elif type(key) is Nested:
            opens = nest.is_nested(value) or nest.is_composite(value)
            parts = nest.children(value) if opens else ()
            if not opens or len(parts) != len(key.parts) or not _has_keys_of(key, value):
                raise TypeError(f"The argument `{name}`, {value!r}, is not nested as expected.")
            static = key.layout[1]  # type: ignore[index]
            if _is_spec(static) and not static.is_compatible_with(value):
                raise TypeError(f"The argument `{name}` must fit {static}, but it is {value!r}.")
            if nest.flattens_itself(value) and self._static_parts(value) != static:
                raise TypeError(f"The argument `{name}` is {value!r}, not what it was when traced.")
            labels = nest.layout(value)[1] if isinstance(value, Mapping) else range(len(parts))
            for part_key, part, label in zip(key.parts, parts, labels, strict=True):
                self.conform(part_key, part, f"{name}[{label!r}]")
        elif generalized(key, self.describe(value)) != key:
            raise TypeError(f"The argument `{name}` is {value!r}, not what it was when traced.")

    def _check_names(self, key: TensorKey, value: Any, argument: str) -> None:
        pairs = zip(key.shape or (), value.shape._sizes or (), strict=False)
        for axis, (name, size) in enumerate(pairs):
            if isinstance(name, str) and size is not None:
                side = Misfit(argument, value, key.shape, axis)
                first_size, first = self._named.setdefault(name, (size, side))
                if first_size != size:
                    raise NamedSizeError(
                        f"`{name}` must be one size, but it is {first_size} in `{first.name}` "
                        f"and {size} in `{argument}`.{argument_sides(first, side)}"
                    )


def _is_spec(static: Any) -> bool:
    return isinstance(static, TypeSpec)


def _own_type(value: Any) -> Any:
    trace_type = value.__tf_tracing_type__(None)
    if not isinstance(trace_type, TraceType):
        raise TypeError(f"__tf_tracing_type__ must return a TraceType, not {trace_type!r}.")
    if trace_type.to_tensors(value):
        raise NotImplementedError(
            "plait supports no TraceType that holds tensors. Give the class the methods "
            "__tf_flatten__ and __tf_unflatten__ instead."
        )
    return trace_type


def _is_own_type(key: Key) -> bool:
    return type(key) is Fixed and key.kind is TraceType


def leaves(key: Key) -> Iterator[Key]:
    if type(key) is Nested:
        for part in key.parts:
            yield from leaves(part)
    else:
        yield key


def has_own_types(key: Key) -> bool:
    """Whether some argument has a `TraceType`, which may cover others."""
    return any(map(_is_own_type, leaves(key)))


def _has_keys_of(key: Nested, value: Any) -> bool:
    layout: Any = key.layout[0]  # type: ignore[index]
    if not (isinstance(layout, tuple) and isinstance(layout[0], type)):
        return not isinstance(value, Mapping)
    return isinstance(value, Mapping) and set(value) == set(layout[1])


def _tensor_key(tensor: Tensor) -> TensorKey:
    dtype = tensor.dtype._base
    if tensor._value is not None and dtype.is_numpy_compatible:
        return TensorKey(dtype, tensor._value.shape)
    fact = fact_of(tensor)
    content = fact.content
    if content is not None:
        content = content._replace(shape=numbers_of(content.shape), length=0)
    return TensorKey(dtype, numbers_of(fact.shape), content)


def _conformed(key: TensorKey, value: Any, name: str) -> Any:
    try:
        if not isinstance(value, TensorSpec):
            value = convert_to_tensor(value, None if is_tensor_like(value) else key.dtype)
    except (TypeError, ValueError) as error:
        raise TypeError(f"The argument `{name}` must fit {key.spec()}. {error}") from None
    # What a graph's tensor leaves open is checked when the graph runs.
    fits = value.shape.is_compatible_with(numbers_of(key.shape))
    if value.dtype.base_dtype is not key.dtype or not fits:
        found = TensorSpec(value.shape, value.dtype)
        sides = "" if fits else argument_sides(Misfit(name, value, key.shape))
        raise TypeError(f"The argument `{name}` must fit {key.spec()}, but it is {found}.{sides}")
    return value


def substitute(key: Key, value: Any, for_tensor: Callable[[TensorKey, Any], Any]) -> Any:
    """`value`, with `for_tensor(key, leaf)` in the place of each of its tensors."""
    if type(key) is TensorKey:
        return for_tensor(key, value)
    if type(key) is not Nested:
        return key[1].placeholder_value(None) if _is_own_type(key) else value  # type: ignore[attr-defined]
    before = nest.children(value)
    after = [substitute(*pair, for_tensor) for pair in zip(key.parts, before, strict=True)]
    is_builtin = type(value) in (list, dict)
    if not is_builtin and all(old is new for old, new in zip(before, after, strict=True)):
        return value
    return nest.with_children(value, after)


def outline(key: Key, value: Any, name: str | None) -> Any:
    """`value` with specs for its tensors. It keeps alive no object that `key` names by `id`.

    A spec without a name of its own is called by its path from `name`, if that is given.
    """
    if type(key) is TensorKey:
        return key.spec((value.name if isinstance(value, TensorSpec) else None) or name)
    if type(key) is Nested:
        if nest.is_composite(value):
            return value if isinstance(value, TypeSpec) else type_spec_from_value(value)
        paths = [name and f"{name}_{label}" for label in nest.labels(value)]
        parts = list(map(outline, key.parts, nest.children(value), paths))
        try:
            return nest.with_children(value, parts)
        except (TypeError, ValueError):
            return parts  # Its class takes no specs.
    if isinstance(value, Variable):
        return type_spec_from_value(value)
    if _is_own_type(key):
        return key[1]
    try:
        return value if key[1] is value else weakref.proxy(value)
    except TypeError:
        return value


def generalized(left: Key, right: Key) -> Key | None:
    """The tightest key that covers both, if they differ only in the shapes of tensors."""
    if type(left) is TensorKey and type(right) is TensorKey:
        if left.dtype is not right.dtype or left.content != right.content:
            return None
        if left.shape == right.shape:
            return left
        # Names demand more than open sizes do, so a key with names covers no other.
        shape = TensorShape(numbers_of(left.shape))
        shape = shape.most_specific_compatible_shape(numbers_of(right.shape))
        return left._replace(shape=shape._sizes)
    if type(left) is Nested and type(right) is Nested:
        if left.layout != right.layout or len(left.parts) != len(right.parts):
            return None
        parts = tuple(map(generalized, left.parts, right.parts))
        return None if None in parts else Nested(left.layout, parts)
    if left != right and _is_own_type(left) and _is_own_type(right):
        ours: Any = left[1]
        theirs: Any = right[1]
        common = (
            ours if theirs.is_subtype_of(ours) else ours.most_specific_common_supertype([theirs])
        )
        return None if common is None else Fixed(TraceType, common)
    return left if left == right else None
