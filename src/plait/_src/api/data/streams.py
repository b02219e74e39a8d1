"""Transformations that select, order and map elements. Each makes a `Source` from arrays."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.api.data.functions import Bound
from plait._src.core import errors
from plait._src.core.errors import OpError
from plait._src.core.facts import Array
from plait._src.ops.datasets import INFINITE, UNKNOWN, Cursor, Element, Items, Source

AUTOTUNE = -1


def number(array: Array, name: str, least: int | None = None) -> int:
    if array.ndim:
        raise errors.invalid_argument(f"`{name}` must be a scalar, but its shape is {array.shape}.")
    if least is not None and array < least:
        raise errors.invalid_argument(f"`{name}` must be at least {least}, but it is {array}.")
    return int(array)


def tunable(array: Array, name: str, automatic: int, least: int = 1) -> int:
    return automatic if number(array, name) == AUTOTUNE else number(array, name, least)


def listed(elements: Sequence[Element]) -> Source:
    return Source(lambda: iter(elements), len(elements))


def one_element(*arrays: Array) -> Source:
    return listed([list(arrays)])


def each_alone(*arrays: Array) -> Source:
    return listed([[array] for array in arrays])


def counted(dtype: np.dtype[Any], start: Array, stop: Array, step: Array) -> Source:
    if not number(step, "step"):
        raise errors.invalid_argument("The step of a range cannot be 0.")
    numbers = range(number(start, "start"), number(stop, "stop"), int(step))
    count = max(0, -((numbers.start - numbers.stop) // numbers.step))
    return Source(lambda: ([np.array(x).astype(dtype)] for x in numbers), count)


def counted_on(start: Array, step: Array) -> Source:
    def items() -> Items:
        value = start
        while True:
            yield [value]
            value = np.asarray(np.add(value, step))

    return Source(items, INFINITE)


def zipped(*handles: Array) -> Source:
    sources: list[Source] = [handle.item() for handle in handles]

    def items() -> Items:
        for parts in zip(*[source.items() for source in sources], strict=False):
            failures = [part for part in parts if isinstance(part, OpError)]
            yield failures[0] if failures else list(itertools.chain(*parts))  # type: ignore[arg-type]

    counts = [source.count for source in sources if source.count != INFINITE]
    return Source(items, min(counts, default=INFINITE))


def concatenated(first: Source, handle: Array) -> Source:
    second: Source = handle.item()

    def items() -> Items:
        yield from first.items()
        yield from second.items()

    counts = first.count, second.count
    return Source(items, next((x for x in (INFINITE, UNKNOWN) if x in counts), sum(counts)))


def mapped(source: Source, function: Bound, calls: Array) -> Source:
    tunable(calls, "num_parallel_calls", 1)
    return Source(
        lambda: (x if isinstance(x, OpError) else function(x) for x in source.items()), source.count
    )


def filtered(source: Source, predicate: Bound, *, stops: bool = False) -> Source:
    def items() -> Items:
        for item in source.items():
            verdict = item if isinstance(item, OpError) else predicate(item)
            if isinstance(verdict, OpError):
                yield verdict
            elif verdict[0].ndim:
                yield errors.invalid_argument("A predicate must return a scalar.")
            elif verdict[0]:
                yield item
            elif stops:
                return

    return Source(items)


def without_errors(source: Source, report: Callable[[OpError], None] | None) -> Source:
    def items() -> Items:
        for item in source.items():
            if not isinstance(item, OpError):
                yield item
            elif report:
                report(item)

    return Source(items)


def repeated(source: Source, count: Array) -> Source:
    times = number(count, "count")

    def items() -> Items:
        for _ in itertools.count() if times < 0 else range(times):
            is_empty = True
            for item in source.items():
                is_empty = False
                yield item
            if is_empty and times < 0:
                return

    if times == 0 or source.count == 0:
        return Source(items, 0)
    if times < 0:
        return Source(items, INFINITE)
    return Source(items, source.count if source.count < 0 else source.count * times)


def _selected(source: Source, keeps: Callable[[int], bool], stop: int = -1) -> Items:
    """The elements at the positions that `keeps`. Nothing from `stop` on is computed."""
    position = 0
    for item in source.items() if stop else ():
        if isinstance(item, OpError):
            yield item
            continue
        if keeps(position):
            yield item
        position += 1
        if position == stop:
            return


def taken(source: Source, count: Array) -> Source:
    most = number(count, "count")
    if most < 0:
        return source
    known = most if source.count == INFINITE else min(most, source.count)
    return Source(lambda: _selected(source, lambda _: True, most), known)


def skipped(source: Source, count: Array) -> Source:
    first = number(count, "count")
    if first < 0:
        return Source(lambda: iter(()), UNKNOWN if source.count == UNKNOWN else 0)
    left = source.count if source.count < 0 else max(0, source.count - first)
    return Source(lambda: _selected(source, lambda position: position >= first), left)


def sharded(source: Source, num_shards: Array, index: Array) -> Source:
    shards, own = number(num_shards, "num_shards", 1), number(index, "index", 0)
    if own >= shards:
        raise errors.invalid_argument(f"There is no shard {own} among {shards}.")
    count = source.count if source.count < 0 else len(range(own, source.count, shards))
    return Source(lambda: _selected(source, lambda position: position % shards == own), count)


def cached(source: Source) -> Source:
    complete: list[list[Element]] = []

    def items() -> Items:
        if complete:
            yield from complete[0]
            return
        seen = []
        for item in source.items():
            if not isinstance(item, OpError):
                seen.append(item)
                # A reader that takes just all the elements never asks for the end.
                if len(seen) == source.count:
                    complete[:] = [seen]
            yield item
        complete[:] = [seen]

    return Source(items, source.count)


def interleave(inputs: Items, open_one: Callable[[Any], Any], cycle: int, block: int) -> Items:
    """Blocks from each of `cycle` streams in turn. `open_one` gives a stream, or an error."""
    slots: collections.deque[Items | None] = collections.deque([None] * cycle)
    while slots:
        stream = slots.popleft()
        while stream is None and (item := next(inputs, None)) is not None:
            opened = item if isinstance(item, OpError) else open_one(item)
            if isinstance(opened, OpError):
                yield opened
            else:
                stream = opened
        if stream is not None and not slots:
            # With no other to take turns with, it runs to its end.
            yield from stream
            slots.append(None)
        elif stream is not None:
            given = 0
            for item in itertools.islice(stream, block):
                given += 1
                yield item
            slots.append(stream if given == block else None)


def interleaved(
    source: Source, function: Bound, cycle: Array, block: Array, calls: Array, *, cores: int
) -> Source:
    def open_one(element: Element) -> Any:
        result = function(element)
        return result if isinstance(result, OpError) else result[0].item().items()

    tunable(calls, "num_parallel_calls", 1)
    lengths = tunable(cycle, "cycle_length", cores), number(block, "block_length", 1)
    return Source(lambda: interleave(source.items(), open_one, *lengths))


def scanned(source: Source, function: Bound, *initial: Array) -> Source:
    def items() -> Items:
        state = list(initial)
        for item in source.items():
            result = item if isinstance(item, OpError) else function(state + item)
            if not isinstance(result, OpError):
                state, result = result[: len(state)], result[len(state) :]
            yield result

    return Source(items, source.count)


def reduced(source: Source, function: Bound, *initial: Array) -> Element:
    def step(state: Element, element: Element) -> Element:
        if isinstance(result := function(state + element), OpError):
            raise result
        return result

    return functools.reduce(step, iter(Cursor(source).take, None), list(initial))


def single_element(handle: Array) -> Element:
    cursor = Cursor(handle.item())
    element = cursor.take()
    if element is None or cursor.has_next():
        found = "none" if element is None else "more"
        raise errors.invalid_argument(f"Expected exactly one element, but there are {found}.")
    return element
