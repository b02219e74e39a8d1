"""Undoing a broadcast, which the gradient of every op that broadcasts has to do.

The shaping ops and the reductions are written in arithmetic, so this file finds them by name.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.dtypes import INDICES, NUMBERS
from plait._src.core.facts import Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import T, Tshape
from plait._src.core.tensor import Tensor, shape_of, sizes_of
from plait._src.ops.primitives import Reduce, Walk, regroup, view
from plait._src.shapes import proofs
from plait._src.shapes.requirements import (
    ShapeError,
    require_any_zero,
    require_rank,
    show,
    template,
)
from plait._src.shapes.sizes import Shape, Size, absorbs, maximum, minimum


def _stretched_axes(rank: int, target: tuple[Size, ...]) -> list[int]:
    extra = rank - len(target)
    return [axis for axis in range(rank) if axis < extra or target[axis - extra] == 1]


def summed_shape(x: Fact, shape: Fact) -> Shape:
    require_rank(shape.shape, 1, "the shape")
    source, target = x.shape, shape.as_shape()
    if source is None or target is None:
        return target
    if len(target) > len(source):
        raise ShapeError(f"cannot sum shape {show(source)} to {show(target)}")
    message = f"cannot sum shape {template(source)} to {template(target)}"
    for have, want in zip(reversed(source), reversed(target), strict=False):
        if not absorbs(have, want):
            require_any_zero([have - want, want - 1], message, *source, *target)
    return target


@op(T=NUMBERS, Tshape=INDICES, shape=summed_shape, internal=True)
def SumToShape(x: T, shape: Tshape) -> T:
    """`x`, summed along the axes by which a tensor of this shape broadcasts to it."""
    target = tuple(shape.tolist())
    if target == x.shape:
        return x
    return np.add.reduce(x, tuple(_stretched_axes(x.ndim, target)), x.dtype).reshape(target)


@SumToShape.gradient
def sum_to_shape_gradient(dy: Tensor, x: Tensor, shape: Tensor) -> Tensor:
    return OPS["BroadcastTo"](dy, OPS["Shape"](x))


@SumToShape.expansion
def expand_sum_to_shape(x: Tensor, shape: Tensor, *, result: Any) -> Tensor:
    source, target = sizes_of(x), result.shape
    padded = (1,) * (len(source) - len(target)) + target
    walks: list[Walk] = []
    summed = []
    for axis, (have, want) in enumerate(zip(source, padded, strict=True)):
        if have != want and proofs.equal(want, 1) is not False:
            # Only the run can tell whether this axis was stretched, so it is walked as two:
            # (have, 1) if it was, and (1, want) if not. The first is summed.
            is_one = 1 - minimum(maximum(want - 1, 1 - want), 1)
            summed.append(len(walks))
            walks.append(Walk(axis, 1 + (have - 1) * is_one))
            if want == 1:
                continue
        walks.append(Walk(axis, want))
    if tuple(walk.size for walk in walks) != source:
        x = view(x, walks)
    return regroup(Reduce(x, kind="sum", axes=summed) if summed else x, target)


def _cannot_stretch(other: Shape, shape: Shape) -> bool:
    """Whether the numbers alone show that broadcasting with `other` leaves `shape` as it is."""
    if other == ():
        return True
    if other is None or shape is None or len(other) > len(shape):
        return False
    pairs = zip(reversed(shape), reversed(other), strict=False)
    return all(theirs == 1 or (isinstance(own, int) and own != 1) for own, theirs in pairs)


def unbroadcast(dy: Tensor, like: Tensor, *others: Tensor) -> Tensor:
    """The gradient of `like`, from that of its broadcast form.

    `others`, if given, are all that it was broadcast with; they can show that nothing is to do.
    """
    if dy._value is not None and like._value is not None:
        if dy._value.shape == like._value.shape:
            return dy
        if dy._value.ndim > like._value.ndim and 1 not in like._value.shape:
            return OPS["Sum"].call(dy, tuple(range(dy._value.ndim - like._value.ndim)))
    source, target = shape_of(dy), shape_of(like)
    if others and all(
        other is like or _cannot_stretch(shape_of(other), target) for other in others
    ):
        return dy
    if source is None or target is None or not proofs.is_static(target):
        return SumToShape(dy, OPS["Shape"](like))
    if source == target:
        return dy
    axes = _stretched_axes(len(source), target)
    if axes:
        dy = OPS["Sum"](dy, axes)
    return dy if shape_of(dy) == target else OPS["Reshape"](dy, list(target))
