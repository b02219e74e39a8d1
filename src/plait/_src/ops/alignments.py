"""Aligning sequences: connectionist temporal classification (CTC), and edit distances."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, Int64, T
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import ZerosLike
from plait._src.ops.shaping import ExpandDims
from plait._src.ops.stitching import PreventGradient
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    require_at_most,
    require_equal,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size, maximum, symbol

_WIDE = frozenset({dtypes.float32, dtypes.float64})
_UNFINISHED = float(np.log(1e-307))
"""What TensorFlow's loss for dense labels charges a path that ends early, to stay finite."""


def _frames(inputs: Fact, lengths: Fact) -> tuple[Size, Size, Size]:
    steps, batch, classes = require_rank(inputs.shape, 3, "the logits")
    (count,) = require_rank(lengths.shape, 1, "the lengths of the logits")
    require_at_most(1, classes, "needs at least {} class, not {}")
    return steps, require_equal(batch, count, "got {} examples and {} lengths"), classes


def _check_lengths(lengths: Array, steps: int) -> None:
    if not steps or not lengths.size:
        raise errors.invalid_argument("The logits are empty.")
    if lengths.max(initial=0) > steps:
        message = f"A sequence has length {lengths.max()}, but there are {steps} time steps."
        raise errors.FailedPreconditionError(None, None, message)


def _log_chances(logits: Array) -> Array:
    shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def _shifted(x: Array, by: int) -> Array:
    """Each row moved to the right, or to the left if `by` is negative."""
    moved = np.full_like(x, -np.inf)
    if by > 0:
        moved[:, by:] = x[:, :-by]
    else:
        moved[:, :by] = x[:, -by:]
    return moved


def _align(
    logits: Array, labels: Array, counts: Array, lengths: Array, blank: int, **options: Any
) -> tuple[Array, Array]:
    """The loss and its gradient, by the forward-backward algorithm on all examples at once.

    The states are the labels, with a blank before, between and after them.
    """
    steps, batch, _ = logits.shape
    states = np.full((batch, 2 * labels.shape[1] + 1), blank)
    states[:, 1::2] = labels
    stay, skip = np.zeros(states.shape), np.full(states.shape, -np.inf)
    if options["merges"]:
        skip[:, 3::2] = np.where(labels[:, 1:] == labels[:, :-1], -np.inf, 0)
    else:
        stay[:, 1::2], skip[:, 3::2] = -np.inf, 0
    chances = _log_chances(logits)
    emitted = np.take_along_axis(chances, states[None], 2)
    is_live = (np.arange(steps)[:, None] < lengths)[..., None]
    places, last = np.arange(states.shape[1]), 2 * counts[:, None]

    forward = np.empty(emitted.shape)
    alpha = np.broadcast_to(np.where(places == 0, 0, -np.inf), states.shape)
    for step in range(steps):
        moved = np.logaddexp(_shifted(alpha, 1), _shifted(alpha, 2) + skip)
        arrived = np.logaddexp(alpha + stay, moved) + emitted[step]
        forward[step] = alpha = np.where(is_live[step], arrived, alpha)
    beta = np.where((places == last) | (places == last - 1), 0, options["unfinished"])
    total = np.logaddexp.reduce(alpha + beta, 1, keepdims=True)

    gradient = np.exp(chances)
    for step in reversed(range(steps)):
        visits = np.where(total == -np.inf, 0, np.exp(forward[step] + beta - total))
        np.subtract.at(gradient[step], (np.arange(batch)[:, None], states), visits)
        ahead = beta + emitted[step]
        moved = np.logaddexp(_shifted(ahead, -1), _shifted(ahead + skip, -2))
        beta = np.where(is_live[step], np.logaddexp(ahead + stay, moved), beta)
    return -total[:, 0].astype(logits.dtype), np.where(is_live, gradient, 0).astype(logits.dtype)


def sparse_loss_shapes(inputs: Fact, indices: Fact, values: Fact, lengths: Fact) -> list[Shape]:
    (count,) = require_rank(values.shape, 1, "`labels_values`")
    require_pattern(indices.shape, (count, 2), "`labels_indices`")
    shape = _frames(inputs, lengths)
    return [(shape[1],), shape]


def _label_row(row: list[int], blank: int, collapses: bool) -> list[int]:
    if collapses:
        row = [label for place, label in enumerate(row) if not place or label != row[place - 1]]
    kept = [label for label in row if label < blank]
    if kept != row[: len(kept)] or min(row, default=0) < 0:
        raise ValueError(f"needs labels in [0, {blank}), with any others at the end, but got {row}")
    return kept


@op(T=_WIDE, shape=sparse_loss_shapes)
def CTCLoss(
    inputs: T,
    labels_indices: Int64,
    labels_values: Int32,
    sequence_length: Int32,
    *,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
) -> tuple[T, T]:
    """Each example's loss, and its gradient for the logits. The last class is the blank."""
    steps, batch, classes = inputs.shape
    if not 0 <= sequence_length.min(initial=0) <= sequence_length.max(initial=0) <= steps > 0:
        raise ValueError(f"needs some time steps, and lengths in [0, {steps}]")
    rows: list[list[int]] = [[] for _ in range(batch)]
    for example, label in zip(labels_indices[:, 0].tolist(), labels_values.tolist(), strict=True):
        if not 0 <= example < batch:
            raise ValueError(f"got a label for example {example} of {batch}")
        rows[example].append(label)
    if not all(rows):
        raise ValueError("got an example with no labels")
    is_short = np.array(list(map(len, rows)), int) > sequence_length
    rows = [_label_row(row, classes - 1, preprocess_collapse_repeated) for row in rows]
    counts = np.array(list(map(len, rows)), int)
    if is_short.any() and not ignore_longer_outputs_than_inputs:
        raise ValueError("got an example with more labels than time steps")
    labels = np.zeros((batch, counts.max(initial=0)), int)
    labels[np.arange(labels.shape[1]) < counts[:, None]] = [x for row in rows for x in row]
    counts, lengths = np.where(is_short, 0, counts), np.where(is_short, 0, sequence_length)
    return _align(
        inputs, labels, counts, lengths, classes - 1, merges=ctc_merge_repeated, unfinished=-np.inf
    )


def dense_loss_shapes(inputs: Fact, labels: Fact, counts: Fact, lengths: Fact) -> list[Shape]:
    shape = _frames(inputs, lengths)
    require_pattern(labels.shape, (shape[1], None), "`labels`")
    require_pattern(counts.shape, (shape[1],), "`label_length`")
    return [(shape[1],), shape]


@op(T=_WIDE, shape=dense_loss_shapes, internal=True)
def DenseCTCLoss(
    inputs: T, labels: Int32, counts: Int32, lengths: Int32, *, blank: int
) -> tuple[T, T]:
    """`CTCLoss` for rows of labels that are padded with anything."""
    classes = inputs.shape[2]
    is_known = (labels >= 0) & (labels < classes)
    if np.any(~is_known & (np.arange(labels.shape[1]) < counts[:, None])):
        raise ValueError(f"needs labels in [0, {classes})")
    labels = np.where(is_known, labels, blank)
    return _align(inputs, labels, counts, lengths, blank, merges=True, unfinished=_UNFINISHED)


@CTCLoss.gradient
@DenseCTCLoss.gradient
def loss_gradient(dy: list[Tensor | None], inputs: Tensor, *_: Tensor, result: Any) -> Any:
    slope = PreventGradient(result[1], message="The CTC loss has no second derivative.")
    return (ZerosLike(inputs) if dy[0] is None else ExpandDims(dy[0], -1) * slope,)


def greedy_shapes(inputs: Fact, sequence_length: Fact) -> list[Shape]:
    count = symbol()
    return [(count, 2), (count,), (2,), (_frames(inputs, sequence_length)[1], 1)]


@op(T=_WIDE, shape=greedy_shapes, differentiable=False)
def CTCGreedyDecoder(
    inputs: T, sequence_length: Int32, *, merge_repeated: bool = False, blank_index: int = -1
) -> tuple[Int64, Int64, Int64, T]:
    """The best class of each step without the blanks, as a sparse tensor, and -sum(its logits)."""
    steps, batch, classes = inputs.shape
    _check_lengths(sequence_length, steps)
    if not -classes <= blank_index < classes:
        raise ValueError(f"has no class {blank_index} among {classes}")
    best, is_live = inputs.argmax(2).T, np.arange(steps) < sequence_length[:, None]
    kept = is_live & (best != blank_index % classes)
    if merge_repeated:
        kept[:, 1:] &= best[:, 1:] != best[:, :-1]
    indices = np.stack([np.nonzero(kept)[0], kept.cumsum(1)[kept] - 1], 1)
    costs = -inputs.max(2).T.sum(1, keepdims=True, where=is_live)
    return indices, best[kept], np.array([batch, kept.sum(1).max(initial=0)], np.int64), costs


def _search(chances: Array, width: int) -> tuple[list[tuple[int, ...]], Array]:
    """The likeliest labellings, best first, and their log chances. The last class is the blank."""
    blank = chances.shape[1] - 1
    paths: list[tuple[int, ...]] = [()]
    # The chance of each path by the alignments that end in a blank, and by those that do not.
    closed, open_ = np.zeros(1), np.full(1, -np.inf)
    for frame in chances:
        total = np.logaddexp(closed, open_)
        ends = np.array([path[-1] if path else blank for path in paths])
        grown = np.where(ends[:, None] == np.arange(blank), closed[:, None], total[:, None])
        grown += frame[:blank]
        closed, open_ = total + frame[blank], open_ + frame[ends]
        places = {path: place for place, path in enumerate(paths)}
        for place, path in enumerate(paths):
            if path and (parent := places.get(path[:-1])) is not None:
                open_[place] = np.logaddexp(open_[place], grown[parent, path[-1]])
                grown[parent, path[-1]] = -np.inf
        closed = np.concatenate([closed, np.full(grown.size, -np.inf)])
        open_ = np.concatenate([open_, grown.ravel()])
        scores, known = np.logaddexp(closed, open_), len(paths)
        best = np.argsort(-scores, kind="stable")[:width]
        best = best[(best < known) | (scores[best] > -np.inf)]
        paths = [
            paths[i] if i < known else (*paths[(i - known) // blank], (i - known) % blank)
            for i in best.tolist()
        ]
        closed, open_ = closed[best], open_[best]
    return paths, np.logaddexp(closed, open_)


def beam_shapes(inputs: Fact, lengths: Fact, *, beam_width: int, top_paths: int) -> list[Shape]:
    if not 1 <= top_paths <= beam_width:
        raise ShapeError(f"cannot take {top_paths} paths from a beam of {beam_width}")
    steps, batch, _ = _frames(inputs, lengths)
    return [(top_paths, batch, steps), (batch, top_paths)]


@op(T=_WIDE, shape=beam_shapes, differentiable=False, internal=True)
def CTCBeamPaths(inputs: T, lengths: Int32, *, beam_width: int, top_paths: int) -> tuple[Int64, T]:
    """Each example's likeliest labellings, padded with -1, and their log chances."""
    steps, batch, _ = inputs.shape
    _check_lengths(lengths, steps)
    labels = np.full((top_paths, batch, steps), -1, np.int64)
    scores = np.empty((batch, top_paths), inputs.dtype)
    for example, length in enumerate(lengths.clip(0).tolist()):
        paths, chances = _search(_log_chances(inputs[:length, example]), beam_width)
        if len(paths) < top_paths:
            raise ValueError(f"found only {len(paths)} of the {top_paths} paths")
        scores[example] = chances[:top_paths]
        for rank, path in enumerate(paths[:top_paths]):
            labels[rank, example, : len(path)] = path
    return labels, scores


def _levenshtein(first: list[Any], second: list[Any]) -> int:
    others, places = np.array(second, object), np.arange(len(second) + 1)
    costs = places
    for item in first:
        replaced = np.minimum(costs[:-1] + (others != np.array(item, object)), costs[1:] + 1)
        costs = np.minimum.accumulate(np.append(costs[0] + 1, replaced) - places) + places
    return int(costs[-1])


def distances_shape(*parts: Fact) -> Shape:
    (rank,) = require_rank(parts[2].shape, 1, "a dense shape")
    for indices, values, shape in (parts[:3], parts[3:]):
        (count,) = require_rank(values.shape, 1, "the values")
        (own,) = require_rank(shape.shape, 1, "a dense shape")
        rank = require_equal(rank, own, "got sequences of ranks {} and {}")
        require_pattern(indices.shape, (count, rank), "the indices")
    require_at_most(2, rank, "needs a rank of at least {}, not {}")
    first, second = parts[2].sizes(), parts[5].sizes()
    if first is None or second is None:
        return fresh_shape(rank - 1) if isinstance(rank, int) else None
    return tuple(map(maximum, first[:-1], second[:-1]))


def _sequences(indices: Array, values: Array, shape: Array) -> dict[tuple[int, ...], list[Any]]:
    if np.any((indices[:, :-1] < 0) | (indices[:, :-1] >= shape)):
        raise ValueError("got an index outside the dense shape")
    found = collections.defaultdict(list)
    for index, value in zip(indices[:, :-1].tolist(), values.tolist(), strict=True):
        found[tuple(index)].append(value)
    return found


@op(T=ANY, shape=distances_shape, differentiable=False)
def EditDistance(
    hypothesis_indices: Int64,
    hypothesis_values: T,
    hypothesis_shape: Int64,
    truth_indices: Int64,
    truth_values: T,
    truth_shape: Int64,
    *,
    normalize: bool = True,
) -> Float32:
    """The Levenshtein distances of the sequences along the last axes of two sparse tensors."""
    if min(*hypothesis_shape, *truth_shape) < 0:
        raise ValueError("got a negative size")
    shape = np.maximum(hypothesis_shape, truth_shape)[:-1]
    guesses = _sequences(hypothesis_indices, hypothesis_values, shape)
    truths = _sequences(truth_indices, truth_values, shape)
    distances = np.zeros(shape, np.float32)
    for index in guesses.keys() | truths.keys():
        distances[index] = _levenshtein(guesses[index], truths[index])
        distances[index] /= np.float32(len(truths[index]) if normalize else 1)
    return distances
