"""What shape rules demand of their inputs.

A demand that is proved costs nothing. One that is refuted raises `ShapeError`. Any other is
recorded, and compiled code checks it before the op runs.

Messages continue a sentence that starts with the op's name, and each `{}` is filled with one of
the sizes: "needs the columns of `a` to match the rows of `b`, but they are {} and {}".
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from plait._src.shapes import proofs, sizes
from plait._src.shapes.sizes import Shape, Size

Pattern: TypeAlias = tuple[Any, ...] | None
"""A shape with gaps, as users declare them: `None` stands for any size, or for any rank.

A string is a gap too. A plain one only labels it, and a `SizeName` ties it to others.
"""


class SizeName(str):
    """A name within one function or graph. Wherever this object stands, the size is the same."""

    size: Size

    def __new__(cls, name: str, size: Size | None = None) -> SizeName:
        self = super().__new__(cls, name)
        self.size = sizes.symbol(str(name)) if size is None else size
        return self


MOST_ELEMENTS = 1 << 60


class ShapeError(ValueError):
    """Proof that an op cannot run on its inputs."""


class Requirement(NamedTuple):
    """At least one of `zeros` must be zero. With none, it can never hold."""

    zeros: tuple[Size, ...]
    message: str
    sizes: tuple[Size, ...]


class Collector(threading.local):
    """Where the shape rule that is running on this thread leaves its requirements."""

    requirements: list[Requirement] | None = None
    late = False
    """Whether a refuted requirement is recorded like any other, to fail when the op runs."""


collector = Collector()


def require_any_zero(zeros: Sequence[Size], message: str, *shown: Size) -> None:
    """The general demand: one of `zeros` is zero."""
    possible = []
    for size in zeros:
        verdict = proofs.equal(size, 0)
        if verdict:
            return
        if verdict is None:
            possible.append(size)
    if not possible and not collector.late:
        raise ShapeError(message.format(*shown))
    if collector.requirements is not None:
        collector.requirements.append(Requirement(tuple(possible), message, shown))


def require_equal(left: Size, right: Size, message: str) -> Size:
    """Demand that two sizes match, and return the simpler one."""
    if left == right:
        return left
    require_any_zero([left - right], message, left, right)
    if isinstance(left, int) or isinstance(right, int):
        return left if isinstance(left, int) else right
    return left if left.weight <= right.weight else right


def excess(left: Size, right: Size) -> Size:
    """A size that is zero exactly when `left <= right`."""
    return sizes.maximum(left - right, 0)


def require_at_most(left: Size, right: Size, message: str, *shown: Size) -> None:
    """Demand `left <= right`. The message shows `shown`, or else the two sizes."""
    require_any_zero([excess(left, right)], message, *(shown or (left, right)))


def require_size(value: Size) -> Size:
    """Demand that an element of an integer tensor can serve as a size."""
    require_at_most(0, value, "needs sizes that are not negative, but one is {}", value)
    return sizes.maximum(value, 0) if isinstance(value, int) else value


def require_countable(shape: tuple[Size, ...]) -> None:
    """Demand that a tensor's bytes could be counted, even with its empty axes left out."""
    count = sizes.product(sizes.bounded(sizes.maximum(size, 1)) for size in shape)
    message = f"would make a tensor of shape {template(shape)}, which is too large"
    require_at_most(count, MOST_ELEMENTS, message, *shape)


def require_rank(shape: Shape, rank: int, what: str) -> tuple[Size, ...]:
    """The sizes of a tensor that must have this rank; fresh ones if its rank is unknown."""
    if shape is None:
        return fresh_shape(rank)
    if len(shape) != rank:
        raise ShapeError(f"needs {what} to have rank {rank}, but its shape is {show(shape)}")
    return shape


def require_pattern(shape: Shape, pattern: Pattern, what: str) -> Shape:
    """Demand that `shape` fits `pattern`, and return what the two say together."""
    if pattern is None:
        return shape
    if shape is None:
        return instantiate(pattern)
    if shape == pattern:
        return shape
    message = f"needs {what} to have shape {template(pattern)}, but it has {template(shape)}"
    shown = [size for size in (*pattern, *shape) if not is_gap(size)]
    if len(shape) != len(pattern):
        raise ShapeError(message.format(*shown))
    result = []
    named: dict[str, Size] = {}
    for size, wanted in zip(shape, pattern, strict=True):
        if isinstance(wanted, SizeName):
            # That it is the size of this name elsewhere is for a plan to check.
            require_any_zero([size - named.setdefault(wanted, size)], message, *shown)
        elif not is_gap(wanted) and size != wanted:
            require_any_zero([size - wanted], message, *shown)
        is_renamed = isinstance(wanted, SizeName) and not isinstance(size, int)
        result.append(wanted.size if is_renamed else wanted if isinstance(wanted, int) else size)
    return tuple(result)


def is_gap(size: Any) -> bool:
    return size is None or isinstance(size, str)


def broadcast_shapes(left: Shape, right: Shape) -> Shape:
    if left is None or right is None:
        return None
    if left == right or not right:
        return left
    if not left:
        return right
    rank = max(len(left), len(right))
    result = []
    for a, b in zip(*((1,) * (rank - len(s)) + s for s in (left, right)), strict=True):
        if a != 1 and b != 1 and not sizes.absorbs(a, b) and not sizes.absorbs(b, a):
            message = f"cannot broadcast shapes {template(left)} and {template(right)}"
            require_any_zero([a - b, a - 1, b - 1], message, *left, *right)
        result.append(sizes.broadcast(a, b))
    return tuple(result)


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ShapeError(f"needs an axis in [{-rank}, {rank}), but got {axis}")
    return axis % rank


def fresh_shape(rank: int) -> tuple[Size, ...]:
    return tuple(sizes.symbol() for _ in range(rank))


def instantiate(pattern: Pattern) -> Shape:
    """A shape with a fresh symbol in each gap of `pattern`."""
    if pattern is None:
        return None
    return tuple(_filled(size) if is_gap(size) else size for size in pattern)


def _filled(gap: str | None) -> Size:
    return gap.size if isinstance(gap, SizeName) else sizes.symbol(gap)


def without_names(pattern: Pattern) -> Pattern:
    return pattern and tuple(None if isinstance(size, str) else size for size in pattern)


def numbers_of(pattern: Pattern) -> tuple[int | None, ...] | None:
    """What TensorFlow's `.shape` shows: the numbers, and `None` for the rest."""
    if pattern is None:
        return None
    return tuple(size if isinstance(size, int) else None for size in pattern)


def proves_numbers(shape: Shape, claim: Sequence[int | None]) -> bool:
    """Whether `shape` is known to have the rank of `claim`, and each of its numbers."""
    if shape is None or len(shape) != len(claim):
        return False
    return all(number in (None, size) for number, size in zip(claim, shape, strict=True))


def common_pattern(left: Pattern, right: Pattern) -> Pattern:
    """The tightest pattern that fits whatever fits either."""
    if left is None or right is None or len(left) != len(right):
        return None
    return tuple(a if a == b else None for a, b in zip(left, right, strict=True))


def template(pattern: Sequence[Any]) -> str:
    """A shape for a message, with a `{}` for each size."""
    return "[" + ", ".join(as_text(size) if is_gap(size) else "{}" for size in pattern) + "]"


def as_text(name: object) -> str:
    """A name, safe to put in a message that is formatted later."""
    return str(name).replace("{", "{{").replace("}", "}}")


def show(pattern: Pattern) -> str:
    return "<unknown>" if pattern is None else "[" + ", ".join(map(str, pattern)) + "]"
