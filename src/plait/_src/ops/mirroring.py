"""Padding with a mirror image of the edge, and folding such margins back in."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import ANY, INDICES, NUMBERS
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, Tpaddings
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.joining import margins_of, require_margins
from plait._src.ops.operands import folded, replaced
from plait._src.ops.primitives import Join, Surround, Walk, narrow, view
from plait._src.shapes.requirements import ShapeError, require_at_most
from plait._src.shapes.sizes import Shape, Size


def _skipped(mode: str) -> int:
    """How many entries at the edge the mirror image leaves out."""
    if mode not in ("REFLECT", "SYMMETRIC"):
        raise ShapeError(f"needs the mode REFLECT or SYMMETRIC, but got {mode!r}")
    return int(mode == "REFLECT")


def _require_room(before: Size, size: Size, after: Size, skipped: int) -> None:
    for margin in (before, after):
        message = "cannot mirror {} entries of an axis of size {}"
        require_at_most(margin + skipped, size, message, margin, size)


def mirror_pad_shape(input: Fact, paddings: Fact, *, mode: str) -> Shape:
    axes, skipped = require_margins(input, paddings), _skipped(mode)
    if axes is None:
        return None
    for before, size, after in axes:
        _require_room(before, size, after, skipped)
    return tuple(map(sum, axes))


@op(T=ANY, Tpaddings=INDICES, shape=mirror_pad_shape)
def MirrorPad(input: T, paddings: Tpaddings, *, mode: str) -> T:
    """`input`, with mirror images as margins. SYMMETRIC repeats the edge and REFLECT does not."""
    if not paddings.any():
        return input
    return np.pad(input, paddings.tolist(), "reflect" if _skipped(mode) else "symmetric")


def folded_shape(input: Fact, paddings: Fact, *, mode: str) -> Shape:
    axes, skipped = require_margins(input, paddings), _skipped(mode)
    if axes is None:
        return None
    for before, size, after in axes:
        _require_room(before, size - before - after, after, skipped)
    return tuple(size - before - after for before, size, after in axes)


@op(T=NUMBERS, Tpaddings=INDICES, shape=folded_shape)
def MirrorPadGrad(input: T, paddings: Tpaddings, *, mode: str) -> T:
    """`input` without its margins, each of which is added to the entries that it mirrors."""
    skipped = _skipped(mode)
    for axis, (before, after) in enumerate(paddings.tolist()):
        rows = input.swapaxes(0, axis)
        size = len(rows) - before - after
        inner = rows[before : before + size].copy()
        inner[skipped : skipped + before] += rows[:before][::-1]
        inner[size - skipped - after : size - skipped] += rows[before + size :][::-1]
        input = inner.swapaxes(0, axis)
    return input


@MirrorPad.gradient
def mirror_pad_gradient(dy: Tensor, input: Tensor, paddings: Tensor, *, mode: str) -> Tensor:
    return MirrorPadGrad(dy, folded(paddings), mode=mode)


@MirrorPadGrad.gradient
def mirror_pad_grad_gradient(dy: Tensor, input: Tensor, paddings: Tensor, *, mode: str) -> Tensor:
    return MirrorPad(dy, folded(paddings), mode=mode)


def _backwards(x: Tensor, axis: int, start: Size, count: Size) -> Tensor:
    """`count` entries of one axis from `start` on, last first."""
    walks = [Walk(a, size) for a, size in enumerate(sizes_of(x))]
    walks[axis] = Walk(axis, count, -1)
    return view(x, walks, replaced([0] * len(walks), axis, start + count - 1))


@MirrorPad.expansion
def expand_mirror_pad(input: Tensor, paddings: Tensor, *, mode: str) -> Any:
    margins, skipped = margins_of(fact_of(paddings)), _skipped(mode)
    if margins is None:
        return NotImplemented
    for axis, (before, after) in enumerate(margins):
        if (before, after) != (0, 0):
            head = _backwards(input, axis, skipped, before)
            tail = _backwards(input, axis, sizes_of(input)[axis] - skipped - after, after)
            input = Join([head, input, tail], axis=axis)
    return input


@MirrorPadGrad.expansion
def expand_mirror_pad_grad(input: Tensor, paddings: Tensor, *, mode: str) -> Any:
    margins, skipped = margins_of(fact_of(paddings)), _skipped(mode)
    if margins is None:
        return NotImplemented
    zero = convert_to_tensor(0, input.dtype)
    for axis, (before, after) in enumerate(margins):
        size = sizes_of(input)[axis] - before - after
        inner = narrow(input, axis, before, size)
        for start, count, place in (
            (0, before, skipped),
            (before + size, after, size - skipped - after),
        ):
            if count != 0:
                around: list[tuple[Size, Size]] = [(0, 0)] * len(margins)
                around[axis] = place, size - place - count
                inner += Surround(_backwards(input, axis, start, count), zero, margins=around)
        input = inner
    return input
