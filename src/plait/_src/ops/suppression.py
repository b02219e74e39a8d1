"""Non-maximum suppression: of boxes that overlap much, keep the one with the best score."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, T
from plait._src.ops.operands import scalar_size
from plait._src.shapes.requirements import (
    require_any_zero,
    require_at_most,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size, minimum, symbol

T_threshold: TypeAlias = Array

_NARROW = frozenset({dtypes.float16, dtypes.float32})
_BLOCK = 128
"""So many boxes are compared with each other at once."""


def best_first(scores: Array, is_candidate: Array) -> Array:
    """The candidates' indices. Ties keep their order."""
    indices = np.flatnonzero(is_candidate)
    return indices[np.argsort(-scores[indices], kind="stable")]


def survivors(order: Array, limit: Any, spares: Callable[[Array, Array], Array]) -> Array:
    """The first `limit` of `order` that every earlier survivor spares.

    `spares` gives a matrix, for a column of better boxes and a row of worse ones.
    """
    chosen = order[:0]
    for start in range(0, len(order), _BLOCK):
        if len(chosen) >= limit:
            break
        block = order[start : start + _BLOCK]
        block = block[spares(chosen[:, None], block).all(0)] if start else block
        rows = np.packbits(spares(block[:, None], block), 1, bitorder="little")
        alive, found = (1 << len(block)) - 1, []
        while alive:
            found.append((alive & -alive).bit_length() - 1)
            alive &= (alive - 1) & int.from_bytes(rows[found[-1]].tobytes(), "little")
        chosen = np.concatenate([chosen, block[found]])
    return chosen[: max(limit, 0)].astype(np.int32)


def edges_of(boxes: Array) -> Array:
    """Rows of the tops, the lefts, the bottoms, the rights and the areas."""
    corners = boxes.T.astype(np.float32, order="C")
    low, high = np.minimum(corners[:2], corners[2:]), np.maximum(corners[:2], corners[2:])
    return np.concatenate([low, high, (high - low).prod(0, keepdims=True)])


def shared_and_united(some: Array, others: Array) -> tuple[Array, Array]:
    """The areas of the intersections and of the unions of two `edges_of`, which broadcast."""
    sides = np.minimum(some[2:4], others[2:4])
    sides -= np.maximum(some[:2], others[:2])
    np.maximum(sides, 0, out=sides)
    shared = sides[0] * sides[1]
    return shared, some[4] + others[4] - shared


def _overlaps(some: Array, others: Array) -> Array:
    shared, united = shared_and_united(some, others)
    return np.where(shared > 0, shared / united, 0)


def _select_softly(
    boxes: Array, scores: Array, limit: Any, least: Any, sigma: Any
) -> tuple[Array, Array]:
    left = np.flatnonzero(scores > least)
    edges, scores = edges_of(boxes[left]), scores[left]
    chosen: list[int] = []
    is_alive, kept = np.ones(len(left), bool), []
    while len(chosen) < limit and is_alive.any():
        best = np.where(is_alive, scores, -np.inf).argmax()
        chosen.append(left[best])
        kept.append(scores[best])
        ratios = _overlaps(edges, edges[:, best, None])
        scores *= np.exp(-0.5 / sigma * ratios * ratios).astype(scores.dtype)
        is_alive &= scores > least
        is_alive[best] = False
    return np.array(chosen, np.int32), np.array(kept, scores.dtype)


def _select(
    boxes: Array, scores: Array, limit: Any, overlap: Any, least: Any, sigma: Any = 0
) -> tuple[Array, Array]:
    """The indices and scores of the chosen boxes. With `sigma`, overlap only lowers a score."""
    if not 0 <= overlap <= 1:
        raise errors.invalid_argument(f"`iou_threshold` must be in [0, 1], but it is {overlap}.")
    if sigma < 0:
        raise errors.invalid_argument(f"`soft_nms_sigma` cannot be negative, but it is {sigma}.")
    if sigma > 0:
        return _select_softly(boxes, scores, limit, least, sigma)
    edges = edges_of(boxes)
    chosen = survivors(
        best_first(scores, scores > least),
        limit,
        lambda better, worse: (
            _overlaps(edges.take(better, 1), edges.take(worse[None], 1)) <= overlap
        ),
    )
    return chosen, scores[chosen]


def _padded(array: Array, length: Any) -> Array:
    return np.pad(array, [(0, int(length) - len(array))] + [(0, 0)] * (array.ndim - 1))


def _count(number: Fact) -> Size:
    return scalar_size(number, "the number of boxes to keep")


def selection_shape(boxes: Fact, scores: Fact, limit: Fact, *thresholds: Fact) -> Shape:
    count, corners = require_rank(boxes.shape, 2, "`boxes`")
    require_equal(corners, 4, "got {} numbers for each box, and not {}")
    (scored,) = require_rank(scores.shape, 1, "`scores`")
    require_equal(count, scored, "got {} boxes and {} scores")
    _count(limit)
    for threshold in thresholds:
        require_rank(threshold.shape, 0, "a threshold")
    return (symbol(),)


def scored_shapes(*inputs: Fact, pad_to_max_output_size: bool) -> list[Shape]:
    shape = selection_shape(*inputs)
    shape = (_count(inputs[2]),) if pad_to_max_output_size else shape
    return [shape, shape, ()]


@op(T=_NARROW, T_threshold=_NARROW, shape=selection_shape, differentiable=False)
def NonMaxSuppressionV3(
    boxes: T,
    scores: T,
    max_output_size: Int32,
    iou_threshold: T_threshold,
    score_threshold: T_threshold,
) -> Int32:
    """The indices of the boxes that are kept, best first."""
    return _select(boxes, scores, max_output_size, iou_threshold, score_threshold)[0]


@op(T=_NARROW, T_threshold=_NARROW, shape=selection_shape, differentiable=False)
def NonMaxSuppressionV2(
    boxes: T, scores: T, max_output_size: Int32, iou_threshold: T_threshold
) -> Int32:
    """`NonMaxSuppressionV3` with no least score."""
    return _select(boxes, scores, max_output_size, iou_threshold, np.array(-np.inf))[0]


@op(T=_NARROW, shape=scored_shapes, differentiable=False)
def NonMaxSuppressionV5(
    boxes: T,
    scores: T,
    max_output_size: Int32,
    iou_threshold: T,
    score_threshold: T,
    soft_nms_sigma: T,
    *,
    pad_to_max_output_size: bool = False,
) -> tuple[Int32, T, Int32]:
    """The indices of the boxes that are kept, their final scores, and their number."""
    indices, kept = _select(
        boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma
    )
    length = max_output_size if pad_to_max_output_size else len(indices)
    return _padded(indices, length), _padded(kept, length), np.array(len(indices), np.int32)


def detections_shapes(
    boxes: Fact, scores: Fact, per_class: Fact, total: Fact, *thresholds: Fact, pad_per_class: bool
) -> list[Shape]:
    batch, count, kinds, corners = require_rank(boxes.shape, 4, "`boxes`")
    scored_batch, scored_count, classes = require_rank(scores.shape, 3, "`scores`")
    batch = require_equal(batch, scored_batch, "got boxes for {} images and scores for {}")
    require_equal(count, scored_count, "got {} boxes and {} scores")
    require_equal(corners, 4, "got {} numbers for each box, and not {}")
    require_any_zero([kinds - 1, kinds - classes], "got {} boxes for {} classes", kinds, classes)
    for threshold in thresholds:
        require_rank(threshold.shape, 0, "a threshold")
    each, length = _count(per_class), _count(total)
    for limit in (each, length):
        require_at_most(1, limit, "must keep at least {} box, not {}")
    length = minimum(length, each * classes) if pad_per_class else length
    return [(batch, length, 4), (batch, length), (batch, length), (batch,)]


@op(shape=detections_shapes, differentiable=False)
def CombinedNonMaxSuppression(
    boxes: Float32,
    scores: Float32,
    max_output_size_per_class: Int32,
    max_total_size: Int32,
    iou_threshold: Float32,
    score_threshold: Float32,
    *,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
) -> tuple[Float32, Float32, Float32, Int32]:
    """Suppression within each class: each image's best boxes, scores, classes, and their number."""
    batch, _, classes = scores.shape
    length, limit = int(max_total_size), int(max_output_size_per_class)
    length = min(length, limit * classes) if pad_per_class else length
    boxes = np.broadcast_to(boxes, (*scores.shape, 4))
    rows, counts = np.zeros((batch, length, 6), np.float32), np.zeros(batch, np.int32)
    for image in range(batch):
        found = [np.zeros((0, 6))]
        for kind in range(classes):
            own = boxes[image, :, kind]
            indices, kept = _select(
                own, scores[image, :, kind], min(limit, length), iou_threshold, score_threshold
            )
            found.append(np.column_stack([own[indices], kept, np.full(len(kept), kind)]))
        table = np.concatenate(found)
        table = table[np.argsort(-table[:, 4], kind="stable")[:length]]
        rows[image, : len(table)], counts[image] = table, len(table)
    corners = rows[..., :4].clip(0, 1) if clip_boxes else rows[..., :4]
    return corners, rows[..., 4], rows[..., 5], counts
