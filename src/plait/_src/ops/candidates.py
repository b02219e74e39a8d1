"""Drawing the classes that stand in for all the others in a sampled loss."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, Int64
from plait._src.ops.random import seeding
from plait._src.shapes.requirements import ShapeError, require_equal, require_rank
from plait._src.shapes.sizes import Shape, Size, symbol

_BLOCKS_PER_CANDIDATE = 512
"""What TensorFlow sets aside for a draw, which decides where the next one starts."""


def _batch(true_classes: Fact, num_true: int) -> Size:
    batch, columns = require_rank(true_classes.shape, 2, "`true_classes`")
    require_equal(columns, num_true, "has {} true classes in a row, but `num_true` is {}")
    return batch


def sampled_shapes(
    true_classes: Fact, *, num_true: int, num_sampled: int, unique: bool, range_max: int
) -> list[Shape]:
    if min(num_true, num_sampled, range_max) < 1:
        raise ShapeError("needs `num_true`, `num_sampled` and `range_max` to be positive")
    if unique and num_sampled > range_max:
        raise ShapeError(f"cannot draw {num_sampled} distinct classes from {range_max}")
    return [(num_sampled,), (_batch(true_classes, num_true), num_true), (num_sampled,)]


def _word_pairs(kind: Any, seeds: tuple[int, int], state: Any, count: int) -> Iterator[list[int]]:
    stream = seeding.stream(kind, seeds, state, count, _BLOCKS_PER_CANDIDATE)
    for start in itertools.count(0, count):
        yield from stream(np.arange(start, start + count)).reshape(-1, 2).tolist()


def _sample(
    draws: Iterator[int],
    chance: Callable[[Array], Array],
    true: Array,
    count: int,
    unique: bool,
    range_max: int,
) -> Any:
    if true.size and not 0 <= true.min() <= true.max() < range_max:
        raise ValueError(f"needs true classes in [0, {range_max})")
    tries = count
    if unique:
        seen: dict[int, None] = {}
        tries = 0
        while len(seen) < count:
            seen[next(draws)] = None
            tries += 1
        draws = iter(seen)
    sampled = np.fromiter(draws, np.int64, count)

    def expected(classes: Array) -> Array:
        p = chance(classes)
        return (p * count if tries == count else -np.expm1(tries * np.log1p(-p))).astype(np.float32)

    return sampled, expected(true), expected(sampled)


_SAMPLER: dict[str, Any] = {
    "shape": sampled_shapes,
    "stateful": True,
    "differentiable": False,
}


@op(**_SAMPLER)
def UniformCandidateSampler(
    true_classes: Int64,
    *,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int = 0,
    seed2: int = 0,
    state: Any = None,
) -> tuple[Int64, Float32, Float32]:
    """Classes drawn evenly, and how often the true and the drawn ones are expected in a draw."""
    pairs = _word_pairs(
        ("uniform", num_sampled, unique, range_max), (seed, seed2), state, num_sampled
    )
    # Words below the remainder would make low classes a little more likely.
    words, remainder = (low | high << 32 for low, high in pairs), 2**64 % range_max
    draws = (word % range_max for word in words if word >= remainder)
    return _sample(
        draws,
        lambda k: np.full(k.shape, 1 / range_max),
        true_classes,
        num_sampled,
        unique,
        range_max,
    )


@op(**_SAMPLER)
def LogUniformCandidateSampler(
    true_classes: Int64,
    *,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int = 0,
    seed2: int = 0,
    state: Any = None,
) -> tuple[Int64, Float32, Float32]:
    """`UniformCandidateSampler`, with chances that fall as Zipf's law says."""
    pairs = _word_pairs(("zipf", num_sampled, unique, range_max), (seed, seed2), state, num_sampled)
    span = math.log1p(range_max)
    fractions = (((high & 0xFFFFF) << 32 | low) / 2**52 for high, low in pairs)
    draws = ((int(math.exp(fraction * span)) - 1) % range_max for fraction in fractions)
    return _sample(
        draws, lambda k: np.log1p(1 / (k + 1)) / span, true_classes, num_sampled, unique, range_max
    )


def hit_shapes(true_classes: Fact, sampled_candidates: Fact, *, num_true: int) -> list[Shape]:
    _batch(true_classes, num_true)
    require_rank(sampled_candidates.shape, 1, "`sampled_candidates`")
    return [(symbol(),)] * 3


@op(shape=hit_shapes, differentiable=False)
def ComputeAccidentalHits(
    true_classes: Int64, sampled_candidates: Int64, *, num_true: int, seed: int = 0, seed2: int = 0
) -> tuple[Int32, Int64, Float32]:
    """For each true class that was drawn: its row, its last place in the draw, the lowest float."""
    last = {candidate: place for place, candidate in enumerate(sampled_candidates.tolist())}
    places = np.array([last.get(k, -1) for k in true_classes.ravel().tolist()], np.int64)
    (hits,) = np.nonzero(places >= 0)
    lowest = np.full(len(hits), np.finfo(np.float32).min, np.float32)
    return (hits // num_true).astype(np.int32), places[hits], lowest
