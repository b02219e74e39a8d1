"""What is known of a tensor before it runs: its type, its shape and sometimes its value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.shapes import sizes
from plait._src.shapes.requirements import Pattern, common_pattern, fresh_shape, require_size, show
from plait._src.shapes.sizes import Expression, Shape, Size

Array: TypeAlias = np.ndarray[Any, Any]

MOST_VALUES = 32
"""Integer tensors of up to this many elements carry their elements as sizes."""


class Content(NamedTuple):
    """What a variable handle or a tensor list holds."""

    dtype: DType
    shape: Pattern
    """Fits every value that the variable can take, or every element that is in the list."""
    length: Size = 0
    vacant: bool = False
    """Nothing has been put in the list yet, so the first element may narrow `shape`."""
    limit: int | None = None
    """The most elements that the list may grow to, if it is known to have such a bound."""


class Held:
    """Base of the Python objects inside resource and variant tensors, which are 0-d arrays."""

    __slots__ = ("__weakref__",)
    tensor_dtype: DType
    pickles = False
    """Whether it defines `__reduce__`, so that its handle can be pickled."""

    def content(self) -> Content | None:
        return None

    def boxed(self) -> Array:
        box = np.empty((), object)
        box[()] = self
        return box


class Fact:
    """A tensor's type and shape. Facts never change.

    `value` is the tensor's value if that is known. For a small integer tensor it may be an object
    array of sizes, some of them symbolic.
    """

    __slots__ = ("content", "dtype", "shape", "value")

    def __init__(
        self, dtype: DType, shape: Shape, value: Array | None = None, content: Content | None = None
    ) -> None:
        self.dtype, self.shape, self.value, self.content = dtype, shape, value, content

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def constant(self) -> Array | None:
        """The value, if all of it is known now."""
        value = self.value
        if value is not None and value.dtype.kind == "O" and self.dtype.is_integer:
            return None
        return value

    def sizes(self) -> tuple[Size, ...] | None:
        """The elements of an integer tensor in order, numbers or not; `None` if it has none."""
        return None if self.value is None else tuple(self.value.ravel().tolist())

    def integers(self) -> tuple[int, ...] | None:
        """The elements of an integer tensor in order, if they are all numbers."""
        return None if self.constant is None else tuple(self.constant.ravel().tolist())

    def as_shape(self) -> Shape:
        """For shape rules: the shape that this vector spells. Demands that no size is negative."""
        values = self.sizes()
        if values is not None:
            return tuple(require_size(value) for value in values)
        if self.shape is not None and len(self.shape) == 1 and isinstance(self.shape[0], int):
            return fresh_shape(self.shape[0])
        return None

    def __repr__(self) -> str:
        return self.dtype.name + show(self.shape)


class _Scalars(dict[np.dtype[Any], Array]):
    """A number as an array of each dtype. A ufunc takes twice as long with a Python number."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __missing__(self, dtype: np.dtype[Any]) -> Array:
        return self.setdefault(dtype, np.array(self.number, dtype))


ZERO, ONE = _Scalars(0), _Scalars(1)


def dtype_of_array(array: Array) -> DType:
    found = dtypes.BY_NUMPY.get(array.dtype)
    if found is not None:
        return found
    if array.ndim == 0 and isinstance(held := array[()], Held):
        return held.tensor_dtype
    return dtypes.string if array.dtype.kind == "O" else dtypes.as_dtype(array.dtype)


def fact_of_array(array: Array, dtype: DType | None = None) -> Fact:
    dtype = dtype or dtype_of_array(array)
    is_held = dtype is dtypes.resource or dtype is dtypes.variant
    return Fact(dtype, array.shape, array, array.item().content() if is_held else None)


def fact_of_sizes(dtype: DType, values: Sequence[Size], shape: tuple[int, ...]) -> Fact:
    """An integer tensor with these elements. A formula that is too large becomes a symbol."""
    if not any(isinstance(value, Expression) for value in values):
        # The cast wraps, as the op that this mirrors does.
        wrapped = np.array([value % 2**64 for value in values], np.uint64)
        return Fact(dtype, shape, wrapped.astype(dtypes.numpy_dtype(dtype)).reshape(shape))
    array = np.empty(len(values), object)
    array[:] = [_bounded(value, dtype) for value in values]
    return Fact(dtype, shape, array.reshape(shape))


def _bounded(value: Size, dtype: DType) -> Size:
    limit = 1 << (8 * dtype.size - 1)
    if not isinstance(value, Expression):
        return (int(value) + limit) % (2 * limit) - limit
    # Formulas do not wrap. Large factors mark hashing, not shape arithmetic, and that does wrap.
    if value.weight > sizes.MOST_TERMS or max(map(abs, value.terms.values())) >= 1 << 20:
        return sizes.signed_symbol()
    return value


def can_carry_values(fact: Fact) -> bool:
    shape = fact.shape
    return (
        shape is not None
        and len(shape) <= 2
        and Expression not in map(type, shape)
        and math.prod(shape) <= MOST_VALUES  # type: ignore[arg-type, operator]
    )


def with_symbolic_values(fact: Fact) -> Fact:
    """`fact`, with a fresh symbol for each element if it is a small unknown integer tensor."""
    if fact.value is not None or fact.dtype not in dtypes.INDICES or not can_carry_values(fact):
        return fact
    shape: Any = fact.shape
    return fact_of_sizes(
        fact.dtype, [sizes.signed_symbol() for _ in range(math.prod(shape))], shape
    )


def join(left: Fact, right: Fact) -> Fact:
    """What holds of a tensor that is one of these two: a fresh symbol wherever they differ."""
    pattern = common_pattern(left.shape, right.shape)
    shape = pattern and tuple(sizes.symbol() if size is None else size for size in pattern)
    a, b = left.content, right.content
    if a is None or b is None:
        return Fact(left.dtype, shape)  # type: ignore[arg-type]
    if a.vacant == b.vacant:
        element = common_pattern(a.shape, b.shape)
    else:
        element = b.shape if a.vacant else a.shape
    length = a.length if a.length == b.length else sizes.symbol()
    limit = a.limit if a.limit == b.limit else None
    content = Content(a.dtype, element, length, a.vacant and b.vacant, limit)
    return Fact(left.dtype, shape, None, content)  # type: ignore[arg-type]
