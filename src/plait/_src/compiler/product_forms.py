"""Products that are better computed in part, or as plain loops."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.compiler.views import View
from plait._src.core.node import Node
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, product

_TINY_SIDE = 16
_FEW_MATRICES = 15


def columns_in_use(columns: Size, users: Sequence[Node | None]) -> tuple[Size, Size]:
    """The start and the number of the columns that a product's users look at.

    The gradient for one part of a concatenation needs only that part's.
    """
    spans = []
    for user in users:
        if user is None or user.type != "Reindex":
            return 0, columns
        *others, start = user.attributes["starts"]
        walks = [walk for walk in user.attributes["walks"] if walk.axis == len(others)]
        if len(walks) != 1 or walks[0].step != 1 or {type(start), type(walks[0].size)} != {int}:
            return 0, columns
        spans.append((start, start + walks[0].size))
    start, end = min(first for first, _ in spans), max(last for _, last in spans)
    is_inside = 0 <= start < end and proofs.at_most(end, columns)
    return (start, end - start) if is_inside else (0, columns)


def as_dot_products(a: View, b: View, batch_rank: int) -> tuple[View, View, list[int]] | None:
    """Two views to multiply, and the axes to sum along, if one operand is a vector.

    The inner kernel would fill one lane of its vectors, or pack a matrix that it reads once.
    """
    depth_rank = len(b.shape) - batch_rank - 1
    rows = range(batch_rank, len(a.shape) - depth_rank)
    batches, depth = range(batch_rank), range(rows.stop, len(a.shape))
    if not depth:
        return None
    if b.shape[-1] == 1:
        strides = (*b.strides[:batch_rank], *[0] * len(rows), *b.strides[batch_rank:-1])
        x, y = a, View(b.buffer, a.shape, strides, b.offset)
        if a.strides[-1] == 1 and b.strides[-2] == 1:
            return x, y, list(depth)
        if rows and a.strides[rows[-1]] == 1:
            order = [*batches, *depth, *rows]
            return x.axes(order), y.axes(order), list(range(batch_rank, batch_rank + depth_rank))
    is_one_row = all(a.shape[axis] == 1 for axis in rows)
    if is_one_row and b.buffer.constant is None and a.strides[-1] == 1 and b.strides[-2] == 1:
        y = b.axes([*batches, len(b.shape) - 1, *range(batch_rank, len(b.shape) - 1)])
        strides = (*a.strides[:batch_rank], 0, *a.strides[rows.stop :])
        return (
            View(a.buffer, y.shape, strides, a.offset),
            y,
            list(range(batch_rank + 1, len(y.shape))),
        )
    return None


def are_little_used(shape: Sequence[Size], b: View, batch_rank: int) -> bool:
    """Whether there are many right matrices, each tiny or met by too few rows to repay a tile."""
    count = product(shape[:batch_rank])
    is_shared = all(stride == 0 for stride in b.strides[:batch_rank])
    if is_shared or proofs.at_most(count, _FEW_MATRICES):
        return False
    if b.strides[-1] == 1 and proofs.at_most(product(shape[batch_rank:-1]), 2):
        return True
    sides = product(b.shape[batch_rank:-1]), b.shape[-1]
    return all(proofs.at_most(side, _TINY_SIDE) for side in sides)


def as_terms(a: View, b: View, batch_rank: int) -> tuple[View, View, list[int]]:
    """Like `as_dot_products`, for any operands. Integers have no inner kernel."""
    depth_start = len(a.shape) - (len(b.shape) - batch_rank - 1)
    shape, still = (*a.shape, b.shape[-1]), (0,) * (depth_start - batch_rank)
    right = View(b.buffer, shape, b.strides[:batch_rank] + still + b.strides[batch_rank:], b.offset)
    left = View(a.buffer, shape, (*a.strides, 0), a.offset)
    return left, right, list(range(depth_start, len(a.shape)))
