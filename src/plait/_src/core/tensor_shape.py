"""TensorFlow's `TensorShape` and `Dimension`: shapes as users see them, without the symbols."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

from plait._src.core import seams, switches
from plait._src.core.pickling import reduced


def _as_size(value: Any) -> int | None:
    if value is None:
        return None
    if isinstance(value, Dimension):
        return value.value
    try:
        size = operator.index(value)
    except TypeError:
        # Version 1 takes whole floats, which is what `/` gives a program from Python 2.
        if switches.dimension_objects and isinstance(value, Real) and float(value).is_integer():
            return _as_size(int(float(value)))
        raise TypeError(f"A size must be an integer or None, not {value!r}.") from None
    if size < 0:
        raise ValueError(f"A size must be at least 0, not {size}.")
    if size >= 1 << 63:
        raise ValueError(f"A size must fit 64 bits, and {size} does not.")
    return size


def _arithmetic(function: Callable[[int, int], int], reflected: bool = False) -> Any:
    def method(self: Dimension, other: Any) -> Any:
        try:
            left, right = self.value, _as_size(other)
        except TypeError:
            return NotImplemented
        if left is None or right is None:
            return Dimension(None)
        return Dimension(function(right, left) if reflected else function(left, right))

    return method


def _comparison(function: Callable[[int, int], bool]) -> Any:
    def method(self: Dimension, other: Any) -> Any:
        try:
            right = _as_size(other)
        except (TypeError, ValueError):
            return NotImplemented
        return None if self.value is None or right is None else function(self.value, right)

    return method


class Dimension:
    """One size of a version 1 shape. Its `value` is `None` when the size is open."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value: int | None = _as_size(value)

    def is_compatible_with(self, other: Any) -> bool:
        size = _as_size(other)
        return self.value is None or size is None or self.value == size

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible.")

    def merge_with(self, other: Any) -> Dimension:
        self.assert_is_compatible_with(other)
        return Dimension(other if self.value is None else self.value)

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("This dimension is open, so it is not an integer. Use tf.shape.")
        return self.value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, True)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


class TensorShape:
    """A shape whose rank or sizes may be unknown. An unknown rank is not a scalar."""

    __slots__ = ("_sizes",)
    _sizes: tuple[int | None, ...] | None

    def __init__(self, dims: Any) -> None:
        if dims is None:
            self._sizes = None
        elif isinstance(dims, TensorShape):
            self._sizes = dims._sizes
        elif hasattr(dims, "unknown_rank"):
            known = tuple(None if dim.size == -1 else _as_size(dim.size) for dim in dims.dim)
            self._sizes = None if dims.unknown_rank else known
        else:
            try:
                items = iter(dims)
            except TypeError:
                items = iter([dims])
            self._sizes = tuple(map(_as_size, items))

    @property
    def rank(self) -> int | None:
        return None if self._sizes is None else len(self._sizes)

    @property
    def ndims(self) -> int | None:
        return self.rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self._sizes is None else [Dimension(size) for size in self._sizes]

    def _known(self, action: str) -> tuple[int | None, ...]:
        if self._sizes is None:
            raise ValueError(f"Cannot {action} a shape of unknown rank.")
        return self._sizes

    def as_list(self) -> list[int | None]:
        return list(self._known("make a list of"))

    def as_proto(self) -> Any:
        return seams.shape_to_proto(self._sizes)

    def is_fully_defined(self) -> bool:
        return self._sizes is not None and None not in self._sizes

    def num_elements(self) -> int | None:
        sizes: Any = self._sizes
        return math.prod(sizes) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        left, right = self._sizes, TensorShape(other)._sizes
        if left is None or right is None:
            return True
        return len(left) == len(right) and all(
            a is None or b is None or a == b for a, b in zip(left, right, strict=True)
        )

    def is_subtype_of(self, other: Any) -> bool:
        return self.is_compatible_with(other) and self.merge_with(other) == self

    def merge_with(self, other: Any) -> TensorShape:
        other = TensorShape(other)
        self.assert_is_compatible_with(other)
        if self._sizes is None or other._sizes is None:
            return other if self._sizes is None else self
        pairs = zip(self._sizes, other._sizes, strict=True)
        return TensorShape([b if a is None else a for a, b in pairs])

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        left, right = self._sizes, TensorShape(other)._sizes
        if left is None or right is None or len(left) != len(right):
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(left, right, strict=True)])

    def most_specific_common_supertype(self, others: Any) -> TensorShape | None:
        """The tightest shape that covers this one and `others`, if those are all shapes."""
        result = self
        for other in others:
            if not isinstance(other, TensorShape):
                return None
            result = result.most_specific_compatible_shape(other)
        return result

    def concatenate(self, other: Any) -> TensorShape:
        left, right = self._sizes, TensorShape(other)._sizes
        return TensorShape(None if left is None or right is None else left + right)

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are not compatible.")

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined.")

    def assert_has_rank(self, rank: int) -> None:
        if self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}.")

    def assert_same_rank(self, other: Any) -> None:
        rank = TensorShape(other).rank
        if rank is not None:
            self.assert_has_rank(rank)

    def with_rank(self, rank: int) -> TensorShape:
        self.assert_has_rank(rank)
        return self.merge_with([None] * rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        if self.rank is not None and self.rank < rank:
            raise ValueError(f"Shape {self} must have rank {rank} or more.")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self.rank is not None and self.rank > rank:
            raise ValueError(f"Shape {self} must have rank {rank} or less.")
        return self

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            size = None if self._sizes is None else self._sizes[key]
            return Dimension(size) if switches.dimension_objects else size
        if self._sizes is not None:
            return TensorShape(self._sizes[key])
        if key.step is not None:
            raise ValueError("Cannot step through a shape of unknown rank.")
        start = key.start or 0
        if key.stop is None or start < 0 or key.stop < 0:
            return self
        return TensorShape([None] * (key.stop - start))

    def __iter__(self) -> Iterator[Any]:
        sizes = self._known("iterate over")
        return map(Dimension, sizes) if switches.dimension_objects else iter(sizes)

    def __len__(self) -> int:
        return len(self._known("take the length of"))

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        try:
            return self._sizes == TensorShape(other)._sizes
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("shape", self._sizes)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._sizes is None else list(self)})"

    def __str__(self) -> str:
        if self._sizes is None:
            return "<unknown>"
        return "(" + ", ".join(map(str, self)) + (",)" if len(self._sizes) == 1 else ")")


def as_pattern(shape: Any) -> tuple[int | None, ...] | None:
    """Numbers and `None`s, from anything that `TensorShape` accepts."""
    return TensorShape(shape)._sizes


def as_declared(shape: Any) -> tuple[Any, ...] | None:
    """Like `as_pattern`, but a string may stand wherever `None` may."""
    if isinstance(shape, str):
        raise TypeError(f"A shape must be a list of sizes, such as [{shape!r}], not a string.")
    if not isinstance(shape, (list, tuple)):
        return as_pattern(shape)
    for size in shape:
        if isinstance(size, str) and (not size.strip() or size.strip().lstrip("+-").isdigit()):
            raise ValueError(f"{size!r} cannot name a size. Use a number, None, or a word.")
    return tuple(size if isinstance(size, str) else _as_size(size) for size in shape)
