"""Shuffling through a buffer, in the order that TensorFlow gives for the same seeds."""

from __future__ import annotations

import random
from collections.abc import Iterator

import numpy as np

from plait._src.api.data.prefetching import is_abandoned
from plait._src.api.data.streams import number, repeated
from plait._src.core.errors import OpError
from plait._src.core.facts import Array
from plait._src.ops import philox
from plait._src.ops.datasets import INFINITE, UNKNOWN, Element, Items, Seeds, Source
from plait._src.ops.random import DEFAULT_GLOBAL_SEED, seed_pair, seeding


def _seed_pair(graph_seed: int | None, seed: int | None) -> tuple[int, int]:
    global_seed = seeding.seed if graph_seed is None else graph_seed
    if seed is not None or graph_seed is not None:
        global_seed = DEFAULT_GLOBAL_SEED if global_seed is None else global_seed
        return seed_pair(global_seed, seed or 0)
    if (place := seeding.advance(None, (0, 0), None, 0)) is not None:
        return place[:2]
    entropy = random.SystemRandom()
    return entropy.getrandbits(63), entropy.getrandbits(63)


class _PassStreams(Seeds):
    """Calling it gives the stream for the next pass."""

    def __init__(self, graph_seed: int | None, seed: Array | None, is_fresh: bool) -> None:
        super().__init__(*_seed_pair(graph_seed, None if seed is None else number(seed, "seed")))
        self._is_fresh = is_fresh

    def __call__(self) -> philox.Stream:
        with self.lock:
            first, second, passes = self.state
            if not is_abandoned():
                self.state = first, second, passes + 1
        stream = philox.philox(first, second)
        if not self._is_fresh:
            return stream
        # A block has four words, and a pass takes two.
        return philox.philox(*stream(np.array([passes // 2])).reshape(2, 2)[passes % 2].tolist())


def _one_pass(capacity: int | None, words: Iterator[int], inputs: Items) -> Items:
    buffer: list[Element] = []
    front = 0

    def drawn() -> Element:
        index = (front + next(words) % left) % len(buffer)
        element, buffer[index] = buffer[index], buffer[front]
        return element

    left = 0
    for item in inputs:
        if isinstance(item, OpError):
            yield item
            continue
        if len(buffer) == capacity:
            buffer[front - 1] = item
        else:
            buffer.append(item)
        left += 1
        if left == capacity:
            yield drawn()
            front, left = (front + 1) % len(buffer), left - 1
    while left:
        yield drawn()
        front, left = (front + 1) % len(buffer), left - 1


def _capacity(buffer_size: Array) -> int | None:
    holds_all = number(buffer_size, "buffer_size") == UNKNOWN
    return None if holds_all else number(buffer_size, "buffer_size", 1)


def shuffled(
    source: Source,
    buffer_size: Array,
    seed: Array | None = None,
    *,
    graph_seed: int | None,
    reshuffles: bool,
) -> Source:
    capacity = _capacity(buffer_size)
    streams = _PassStreams(graph_seed, seed, reshuffles)

    def items() -> Items:
        return _one_pass(capacity, philox.words(streams()), source.items())

    return Source(items, source.count, [streams])


def shuffled_and_repeated(
    source: Source, count: Array, buffer_size: Array, seed: Array, *, graph_seed: int | None
) -> Source:
    """Shuffled passes that all draw from one stream."""
    capacity, streams = _capacity(buffer_size), _PassStreams(graph_seed, seed, is_fresh=False)

    def items() -> Items:
        words = philox.words(streams())
        return repeated(Source(lambda: _one_pass(capacity, words, source.items())), count).items()

    return Source(items, repeated(source, count).count, [streams])


def random_numbers(seed: Array | None = None, *, graph_seed: int | None, is_fresh: bool) -> Source:
    """The words of a stream. If `is_fresh`, each pass has a stream of its own."""
    streams = _PassStreams(graph_seed, seed, is_fresh)
    return Source(
        lambda: ([np.array(word, np.int64)] for word in philox.words(streams())),
        INFINITE,
        [streams],
    )
