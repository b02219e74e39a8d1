"""The types of the values that pass between blocks."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any, overload

import numpy as np

from plait._src.core.dtypes import DType, as_dtype, numpy_dtype
from plait._src.core.tensor_shape import Dimension, TensorShape


class ResultType:
    """The base of all types. They compare and hash by value, and print as they are written."""

    def _arguments(self) -> tuple[Any, ...]:
        return ()

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, ResultType):
            return NotImplemented
        return type(self) is type(other) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash((type(self), self._arguments()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._arguments()))})"

    @property
    def size(self) -> int | None:
        """The number of scalars in a value, or `None` unless it is made of tensors and tuples."""
        return None

    def terminal_types(self) -> Iterator[ResultType]:
        """The tensor and PyObject types inside this one, from left to right."""
        yield self

    def for_each_terminal(self, fn: Callable[[Any, Any], Any], instance: Any) -> None:
        """Calls `fn(type, leaf)` for each leaf of the value `instance`, from left to right."""
        fn(self, instance)

    def flatten(self, instance: Any) -> list[Any]:
        """The leaves of the value `instance`, from left to right."""
        leaves: list[Any] = []
        self.for_each_terminal(lambda _, leaf: leaves.append(leaf), instance)
        return leaves

    def unflatten(self, flat: Iterator[Any], shaped_like: Any) -> Any:
        """A value made of leaves from `flat`, whose sequences are as long as `shaped_like`'s."""
        return next(flat)


class VoidType(ResultType):
    """No value. It is carried as `None`."""

    def terminal_types(self) -> Iterator[ResultType]:
        return iter(())

    def for_each_terminal(self, fn: Callable[[Any, Any], Any], instance: Any) -> None:
        pass

    def unflatten(self, flat: Iterator[Any], shaped_like: Any) -> None:
        return None


class PyObjectType(ResultType):
    """Any Python value."""


class TensorType(ResultType):
    """One example's tensor. The shape has no batch axis."""

    def __init__(self, shape: tuple[int, ...] | list[int], dtype: DType | str = "float32") -> None:
        if not isinstance(shape, (tuple, list)):
            raise TypeError(f"shape must be a tuple or a list, but it is {shape!r}.")
        sizes = [size.value if isinstance(size, Dimension) else size for size in shape]
        if not all(isinstance(size, numbers.Integral) and int(size) >= 0 for size in sizes):
            raise TypeError(f"shape must hold non-negative integers, but it is {shape!r}.")
        if not isinstance(dtype, (DType, str)):
            raise TypeError(f"dtype must be a tf.DType or its name, but it is {dtype!r}.")
        self._shape = tuple(int(size) for size in sizes if size is not None)
        self._dtype: str = as_dtype(dtype).base_dtype.name

    def _arguments(self) -> tuple[Any, ...]:
        return self._shape, self._dtype

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.zeros(self._shape, numpy_dtype(as_dtype(self._dtype)) if dtype is None else dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> str:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)


class TupleType(ResultType):
    """A fixed number of values, each with a type of its own. Takes types, or one iterable."""

    def __init__(self, *item_types: Any) -> None:
        items: Iterable[Any] = item_types
        if len(item_types) == 1 and not isinstance(item_types[0], (ResultType, str)):
            items = item_types[0] if isinstance(item_types[0], Iterable) else item_types
        self._item_types = tuple(convert_to_type(item) for item in items)

    def _arguments(self) -> tuple[Any, ...]:
        return self._item_types

    def __len__(self) -> int:
        return len(self._item_types)

    def __iter__(self) -> Iterator[ResultType]:
        return iter(self._item_types)

    @overload
    def __getitem__(self, key: int) -> ResultType: ...
    @overload
    def __getitem__(self, key: slice) -> TupleType: ...
    def __getitem__(self, key: int | slice) -> ResultType:
        if isinstance(key, slice):
            return TupleType(self._item_types[key])
        return self._item_types[key]

    @property
    def size(self) -> int | None:
        sizes = [item.size for item in self]
        return None if None in sizes else sum(size or 0 for size in sizes)

    def terminal_types(self) -> Iterator[ResultType]:
        for item in self:
            yield from item.terminal_types()

    def for_each_terminal(self, fn: Callable[[Any, Any], Any], instance: Any) -> None:
        for item, value in zip(self, instance, strict=True):
            item.for_each_terminal(fn, value)

    def unflatten(self, flat: Iterator[Any], shaped_like: Any) -> tuple[Any, ...]:
        models = [None] * len(self) if shaped_like is None else shaped_like
        pairs = zip(self, models, strict=True)
        return tuple([item.unflatten(flat, model) for item, model in pairs])


class SequenceType(ResultType):
    """Any number of values of one type. It is carried as a list."""

    def __init__(self, elem_type: Any) -> None:
        self._element_type = convert_to_type(elem_type)

    def _arguments(self) -> tuple[Any, ...]:
        return (self._element_type,)

    @property
    def element_type(self) -> ResultType:
        return self._element_type

    def terminal_types(self) -> Iterator[ResultType]:
        return self._element_type.terminal_types()

    def for_each_terminal(self, fn: Callable[[Any, Any], Any], instance: Any) -> None:
        for element in instance:
            self._element_type.for_each_terminal(fn, element)

    def unflatten(self, flat: Iterator[Any], shaped_like: Any) -> Any:
        return [self._element_type.unflatten(flat, model) for model in shaped_like]


class BroadcastSequenceType(SequenceType):
    """One value repeated for ever. It is carried as an `itertools.repeat`."""

    def for_each_terminal(self, fn: Callable[[Any, Any], Any], instance: Any) -> None:
        self._element_type.for_each_terminal(fn, next(iter(instance)))

    def unflatten(self, flat: Iterator[Any], shaped_like: Any) -> Any:
        model = None if shaped_like is None else next(iter(shaped_like))
        return itertools.repeat(self._element_type.unflatten(flat, model))


def convert_to_type(type_like: Any) -> ResultType:
    """The type that a tuple, a list of sizes, a length, a dtype or a `TensorShape` stands for."""
    if isinstance(type_like, ResultType):
        return type_like
    if isinstance(type_like, tuple):
        return TupleType(*map(convert_to_type, type_like))
    if isinstance(type_like, list):
        if type_like and isinstance(type_like[-1], (str, DType)):
            return TensorType(type_like[:-1], type_like[-1])
        return TensorType(type_like)
    if isinstance(type_like, numbers.Integral):
        return TensorType([int(type_like)])
    if isinstance(type_like, (str, DType)):
        return TensorType((), type_like)
    if isinstance(type_like, TensorShape):
        if not type_like.is_fully_defined():
            raise TypeError(f"shape {type_like} is not fully defined, so it is not a type.")
        return TensorType([int(size or 0) for size in type_like.as_list()])
    raise TypeError(f"Cannot convert {type_like!r} to a type.")


def canonicalize_type(type_like: Any) -> ResultType:
    """`convert_to_type`, with tuples and sequences of nothing but PyObjects made PyObjects."""
    converted = convert_to_type(type_like)
    if isinstance(converted, TupleType):
        parts = [canonicalize_type(item) for item in converted]
    elif isinstance(converted, SequenceType):
        parts = [canonicalize_type(converted.element_type)]
    else:
        return converted
    if parts and all(isinstance(part, PyObjectType) for part in parts):
        return PyObjectType()
    return type(converted)(*parts)
