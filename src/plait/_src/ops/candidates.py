"""Drawing the classes that stand in for all the others in a sampled loss."""

from __future__ import annotations

import functools
import itertools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, Int64
from plait._src.ops.random import seeding
from plait._src.ops.whole_files import ReadFile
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


def every_class_shapes(true_classes: Fact, *, num_true: int, num_sampled: int) -> list[Shape]:
    sizes = {"num_true": num_true, "num_sampled": num_sampled, "range_max": num_sampled}
    return sampled_shapes(true_classes, unique=False, **sizes)


@op(**{**_SAMPLER, "shape": every_class_shapes})
def AllCandidateSampler(
    true_classes: Int64,
    *,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: int = 0,
    seed2: int = 0,
) -> tuple[Int64, Float32, Float32]:
    """Every class below `num_sampled`, once."""
    return _sample(
        itertools.count(),
        lambda k: np.full(k.shape, 1 / num_sampled),
        true_classes,
        num_sampled,
        False,
        num_sampled,
    )


def _alias_table(weights: Array) -> tuple[Array, list[int]]:
    """Walker's: the chance that each class keeps a draw, and the class that gets it otherwise."""
    shares = (weights.astype(np.float64) * len(weights) / weights.sum(dtype=np.float64)).tolist()
    aliases = list(range(len(shares)))
    low, high = [k for k in aliases if shares[k] < 1], [k for k in aliases if shares[k] >= 1]
    while low and high:
        poor, rich = low.pop(), high.pop()
        aliases[poor] = rich
        shares[rich] -= 1 - shares[poor]
        (low if shares[rich] < 1 else high).append(rich)
    return np.array(shares, np.float32), aliases


def _counts_in(file: str) -> Iterator[float]:
    lines = ReadFile.kernel(np.array(os.fsencode(file), object)).item().splitlines()
    for number, line in enumerate(lines, 1):
        try:
            yield from [float(line.rpartition(b",")[2])] if line else ()
        except ValueError:
            problem = f"does not end in a count, alone or after a comma: {line!r:.200}"
            raise ValueError(f"line {number} of {file} {problem}") from None


def _edition(file: str) -> tuple[int, int] | None:
    """What tells a file from the one that had its name before."""
    try:
        status = os.stat(file) if file else None
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size)


@functools.lru_cache(4)
def _unigram_table(
    file: str,
    edition: object,
    unigrams: Sequence[float],
    distortion: float,
    reserved: int,
    shards: int,
    shard: int,
) -> tuple[Array, Array, list[int]]:
    """The chance of each class of this shard, and their alias table. `edition` keys the cache."""
    if bool(file) == bool(unigrams) or not 0 <= shard < shards:
        raise ValueError("needs either `vocab_file` or `unigrams`, and `shard` below `num_shards`")
    if file:
        unigrams = list(_counts_in(file))
    weights = np.array(unigrams, np.float32) ** np.float32(distortion)
    blanks = np.zeros(len(range(shard, reserved, shards)), np.float32)
    own = np.append(blanks, weights[(shard - len(blanks)) % shards :: shards])
    return own / weights.sum(), *_alias_table(own)


@op(**_SAMPLER)
def FixedUnigramCandidateSampler(
    true_classes: Int64,
    *,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Sequence[float] = (),
    seed: int = 0,
    seed2: int = 0,
    state: Any = None,
) -> tuple[Int64, Float32, Float32]:
    """`UniformCandidateSampler`, with chances in proportion to given counts ** `distortion`."""
    chances, shares, aliases = _unigram_table(
        vocab_file, _edition(vocab_file), unigrams, distortion, num_reserved_ids, num_shards, shard
    )
    if len(chances) != range_max:
        raise ValueError(f"has counts for {len(chances)} classes, but `range_max` is {range_max}")
    if np.count_nonzero(chances > 0) < (num_sampled if unique else 1):
        raise ValueError(f"has too few classes with a chance to draw {num_sampled}")
    pairs = _word_pairs(
        ("fixed", num_sampled, unique, range_max), (seed, seed2), state, num_sampled
    )
    slots = ((first % 2**23 / 2**23, second % range_max) for first, second in pairs)
    draws = (slot if fraction < shares[slot] else aliases[slot] for fraction, slot in slots)
    return _sample(draws, chances.__getitem__, true_classes, num_sampled, unique, range_max)


@functools.lru_cache(64)
def _eager_memory(*_: Any) -> dict[str, Any]:
    """Eager calls with the same attributes share what they learn, until the next `set_seed`."""
    return {}


@op(**_SAMPLER)
def LearnedUnigramCandidateSampler(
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
    """`UniformCandidateSampler`, with chances that follow the true classes of earlier calls."""
    kind = "learned", num_true, num_sampled, unique, range_max
    memory = _eager_memory(kind, seed, seed2, seeding.generation) if state is None else state
    counts = memory.setdefault("counts", np.ones(range_max, np.int64))
    bounds = counts.cumsum()
    total = int(bounds[-1])
    words = itertools.chain.from_iterable(_word_pairs(kind, (seed, seed2), state, num_sampled))
    even = (word % total for word in words if word >= 2**32 % total)
    draws = (int(bounds.searchsorted(number, "right")) for number in even)
    drawn = _sample(
        draws, lambda k: counts[k] / total, true_classes, num_sampled, unique, range_max
    )
    np.add.at(counts, true_classes, 1)
    return drawn
