"""Turning a stream of examples into a stream of loom inputs."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from plait._src.fold import schedule
from plait._src.fold.walker import Labels, Walker

Walked = tuple[bytes, Labels]


class Chunk(NamedTuple):
    examples: Iterable[Any]
    first_position: int
    is_one_input: bool
    """Otherwise each example gets a loom input of its own."""


def chunks(examples: Iterable[Any], size: int, is_one_input: bool) -> Iterator[Chunk]:
    """Each must be used up before the next: a generator may reuse a buffer, so none reads ahead."""
    remaining = iterate(examples)

    def generate() -> Iterator[Chunk]:
        for number, first in enumerate(remaining):
            batch = itertools.chain([first], itertools.islice(remaining, size - 1))
            yield Chunk(batch, number * size, is_one_input)

    return generate()


def iterate(examples: Iterable[Any]) -> Iterator[Any]:
    try:
        return iter(examples)
    except TypeError:
        raise TypeError(f"`examples` must be iterable, not {type(examples).__name__}.") from None


def chunk_length(size: Any, name: str) -> int:
    if type(size) is not int and not isinstance(size, numbers.Integral):
        raise TypeError(f"`{name}` must be an integer, not {size!r}.")
    if int(size) <= 0:
        raise ValueError(f"`{name}` must be positive, not {size}.")
    return int(size)


class Recorder(NamedTuple):
    """A walker, and the depth that its examples may have."""

    walker: Walker
    max_depth: int | None

    def walk(self, examples: Iterable[Any], first_position: int = 0) -> Walked:
        walked = self.walker.walk(examples, first_position)
        if self.max_depth is not None:
            depths = schedule.example_depths(self.walker.model, walked[0])
            for position, depth in enumerate(depths, first_position):
                if depth > self.max_depth:
                    raise AssertionError(
                        f"Example {position} has depth {depth}, but max_depth is {self.max_depth}."
                    )
        return walked

    def walk_chunk(self, chunk: Chunk) -> list[Walked]:
        if chunk.is_one_input:
            return [self.walk(chunk.examples, chunk.first_position)]
        numbered = enumerate(chunk.examples, chunk.first_position)
        return [self.walk([example], position) for position, example in numbered]
