"""Shuffling through a buffer, in the order that TensorFlow gives for the same seeds."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator

import numpy as np

from plait._src.api.data.prefetching import is_abandoned
from plait._src.api.data.streams import number
from plait._src.core.errors import OpError
from plait._src.core.facts import Array
from plait._src.ops import philox
from plait._src.ops.datasets import INFINITE, UNKNOWN, Element, Items, Seeds, Source
from plait._src.ops.random import DEFAULT_GLOBAL_SEED, seed_pair, seeding

_BLOCKS_AT_ONCE = 256


def _words(stream: philox.Stream) -> Iterator[int]:
    for first in itertools.count(0, _BLOCKS_AT_ONCE):
        yield from stream(np.arange(first, first + _BLOCKS_AT_ONCE)).ravel().tolist()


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


def shuffled(
    source: Source,
    buffer_size: Array,
    seed: Array | None = None,
    *,
    graph_seed: int | None,
    reshuffles: bool,
) -> Source:
    holds_all = number(buffer_size, "buffer_size") == UNKNOWN
    capacity = None if holds_all else number(buffer_size, "buffer_size", 1)
    streams = _PassStreams(graph_seed, seed, reshuffles)

    def one_pass(words: Iterator[int], inputs: Items) -> Items:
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

    return Source(lambda: one_pass(_words(streams()), source.items()), source.count, [streams])


def random_numbers(seed: Array | None = None, *, graph_seed: int | None, is_fresh: bool) -> Source:
    """The words of a stream. If `is_fresh`, each pass has a stream of its own."""
    streams = _PassStreams(graph_seed, seed, is_fresh)
    return Source(
        lambda: ([np.array(word, np.int64)] for word in _words(streams())), INFINITE, [streams]
    )
