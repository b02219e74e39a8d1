"""Shape rules that many ops share."""

from __future__ import annotations

from plait._src.core.facts import Fact
from plait._src.shapes.requirements import broadcast_shapes
from plait._src.shapes.sizes import Shape


def like_input(x: Fact, *_: Fact) -> Shape:
    return x.shape


def same_fact(x: Fact, *_: Fact) -> Fact:
    """For an op that passes its input on, with whatever is known of its value."""
    return x


def broadcasting(*operands: Fact) -> Shape:
    shape = operands[0].shape
    for operand in operands[1:]:
        shape = broadcast_shapes(shape, operand.shape)
    return shape


def scalar(*_: Fact) -> Shape:
    return ()


def unknown(*_: Fact) -> Shape:
    return None
