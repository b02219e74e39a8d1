"""The kinds of queue, and how calls wait in them."""

from __future__ import annotations

import collections
import heapq
import itertools
import random
import threading
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors, waiting
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Held
from plait._src.ops import philox
from plait._src.ops.datasets import stack

Element: TypeAlias = Sequence[Array]


class _Call:
    """An enqueue with the elements that have yet to enter, or a dequeue with those that it has."""

    def __init__(self, elements: Sequence[Element], count: int = 0, fewest: int = 0) -> None:
        self.elements, self.count, self.fewest = collections.deque(elements), count, fewest
        self.error: Exception | None = None
        self.unfinished = threading.Lock()
        self.unfinished.acquire()

    def finish(self, error: Exception | None = None) -> None:
        self.error = error
        self.unfinished.release()


class FIFOQueue(Held):
    """First in, first out. Blocked calls are served in the order of their arrival."""

    tensor_dtype = dtypes.resource
    reserve = 0
    """How many elements stay behind for as long as more may come."""
    accepted_layout: list[tuple[DType, tuple[int, ...]]] | None = None
    """The types and shapes of the last element to be checked."""

    def __init__(self, types: Sequence[DType], shapes: Sequence[Any], capacity: int) -> None:
        if shapes and len(shapes) != len(types):
            raise errors.invalid_argument(f"{len(types)} components have {len(shapes)} shapes.")
        self.types, self.shapes = tuple(types), tuple(shapes)
        self.capacity = capacity if capacity >= 0 else 1 << 31
        self.elements: Any = collections.deque()
        self.is_closed = False
        self._failure: Exception | None = None
        self._lock = threading.Lock()
        self._writers: collections.deque[_Call] = collections.deque()
        self._readers: collections.deque[_Call] = collections.deque()

    def _add(self, element: Element) -> None:
        self.elements.append(element)

    def _remove(self) -> Element:
        return self.elements.popleft()

    def _put_back(self, element: Element) -> None:
        self.elements.appendleft(element)

    def require_types(self, types: Sequence[DType]) -> None:
        if tuple(types) != self.types:
            ours, theirs = ([x.name for x in each] for each in (self.types, types))
            raise errors.invalid_argument(f"The queue holds {ours}, not {theirs}.")

    def require_shapes(self, shapes: Sequence[tuple[int, ...]]) -> None:
        for index, (wanted, shape) in enumerate(zip(self.shapes, shapes, strict=False)):
            if wanted != shape and not (
                len(wanted) == len(shape)
                and all(size in (None, found) for size, found in zip(wanted, shape, strict=True))
            ):
                raise errors.invalid_argument(
                    f"Shape mismatch in tuple component {index}. "
                    f"Expected {list(wanted)}, got {list(shape)}"
                )

    def put(self, elements: Sequence[Element]) -> None:
        with self._lock:
            if self.is_closed:
                raise errors.CancelledError(None, None, f"{type(self).__name__} is closed.")
            if not self._writers and len(self.elements) + len(elements) <= self.capacity:
                for element in elements:
                    self._add(element)
                while self._readers and len(self.elements) > self.reserve:
                    reader = self._readers[0]
                    reader.elements.append(self._remove())
                    if len(reader.elements) == reader.count:
                        self._serve()
                return
            self._writers.append(call := _Call(elements))
            self._serve()
        self._await(call, self._writers)

    def take(self, count: int, takes_fewer: bool = False) -> list[Element]:
        with self._lock:
            if not self._readers and len(self.elements) - self.reserve >= count:
                taken = [self._remove()] if count == 1 else [self._remove() for _ in range(count)]
                if self._writers:
                    self._serve()
                return taken
            self._readers.append(call := _Call((), count, min(count, 1) if takes_fewer else count))
            self._serve()
        self._await(call, self._readers)
        return list(call.elements)

    def _await(self, call: _Call, line: collections.deque[_Call]) -> None:
        try:
            waiting.acquire(call.unfinished)
        except BaseException:
            with self._lock:
                if line is self._readers:
                    self._give_back(call)
                if call in line:
                    line.remove(call)
                self._serve()
            raise
        if call.error:
            raise call.error

    def _give_back(self, reader: _Call) -> None:
        while reader.elements:
            self._put_back(reader.elements.pop())

    def _serve(self) -> None:
        """Do the work of the calls that wait, so that each of their threads wakes only once."""
        self._serve_writers()
        while self._readers and self._serve_reader(self._readers[0]):
            self._serve_writers()

    def _serve_writers(self) -> None:
        while self._writers:
            pending = self._writers[0].elements
            while pending and len(self.elements) < self.capacity:
                self._add(pending.popleft())
            if pending:
                return
            self._writers.popleft().finish()

    def _serve_reader(self, reader: _Call) -> bool:
        """Whether it got on. Elements leave as they arrive, since it may want more than fit."""
        has_ended, taken = self.is_closed and not self._writers, reader.elements
        ready = max(0, len(self.elements) - (0 if has_ended else self.reserve))
        if has_ended and len(taken) + ready < reader.fewest:
            self._give_back(reader)
            self._readers.popleft().finish(self._failure or self._exhausted(reader.count))
            return True
        for _ in range(min(ready, reader.count - len(taken))):
            taken.append(self._remove())
        if has_ended or len(taken) == reader.count:
            self._readers.popleft().finish()
            return True
        return ready > 0

    def _exhausted(self, count: int) -> errors.OpError:
        message = (
            f"{type(self).__name__} is closed and has insufficient elements "
            f"(requested {count}, current size {len(self.elements)})"
        )
        return errors.OutOfRangeError(None, None, message)

    def close(self, cancels: bool) -> None:
        with self._lock:
            self.is_closed = True
            while cancels and self._writers:
                error = errors.CancelledError(None, None, "Enqueue operation was cancelled")
                self._writers.popleft().finish(error)
            self._serve()

    def fail(self, failure: Exception) -> None:
        """Close, and raise `failure` in those who come too late for an element."""
        self._failure = failure
        self.close(cancels=False)

    def batch(self, count: Array, types: Sequence[DType], takes_fewer: bool) -> list[Array]:
        self.require_types(types)
        if not self.shapes:
            message = "Dequeuing several elements requires the components to have specified shapes."
            raise errors.invalid_argument(message)
        if count < 0:
            raise errors.invalid_argument(f"Cannot dequeue {count} < 0 elements.")
        elements = self.take(int(count), takes_fewer)
        return [
            _stacked([element[index] for element in elements], shape, dtype)
            for index, (shape, dtype) in enumerate(zip(self.shapes, types, strict=True))
        ]


def _stacked(rows: list[Array], shape: Sequence[int | None], dtype: DType) -> Array:
    if rows and None not in shape:
        return stack(rows)
    sizes = [
        max((row.shape[axis] for row in rows), default=size or 0) for axis, size in enumerate(shape)
    ]
    padding = b"" if dtype is dtypes.string else 0
    result = np.full([len(rows), *sizes], padding, dtypes.numpy_dtype(dtype))
    for index, row in enumerate(rows):
        corner: Any = (index, *map(slice, row.shape), ...)
        result[corner] = row
    return result


class PaddingFIFOQueue(FIFOQueue):
    """Its shapes may have open sizes, which a batch pads."""


class RandomShuffleQueue(FIFOQueue):
    """Gives its elements in the order that TensorFlow does for the same seeds."""

    def start(self, reserve: int, seeds: tuple[int, int]) -> RandomShuffleQueue:
        if not 0 <= reserve < self.capacity:
            message = f"min_after_dequeue {reserve} must be from 0 to below {self.capacity}."
            raise errors.invalid_argument(message)
        if seeds == (0, 0):
            seeds = random.SystemRandom().getrandbits(63), 0
        self.reserve, self.elements = reserve, []
        self._words = philox.words(philox.philox(*seeds))
        return self

    def _remove(self) -> Element:
        elements = self.elements
        index = next(self._words) % len(elements)
        elements[index], elements[-1] = elements[-1], elements[index]
        return elements.pop()

    _put_back = FIFOQueue._add


class PriorityQueue(FIFOQueue):
    """Gives first the element whose first component is least."""

    def __init__(self, types: Sequence[DType], shapes: Sequence[Any], capacity: int) -> None:
        super().__init__([dtypes.int64, *types], [(), *shapes] if shapes else (), capacity)
        self.elements, self._arrivals = [], itertools.count()

    def require_shapes(self, shapes: Sequence[tuple[int, ...]]) -> None:
        if shapes[0]:
            raise errors.invalid_argument(f"A priority must be a scalar, not of shape {shapes[0]}.")
        super().require_shapes(shapes)

    def _add(self, element: Element) -> None:
        heapq.heappush(self.elements, (int(element[0]), next(self._arrivals), element))

    def _remove(self) -> Element:
        return heapq.heappop(self.elements)[-1]

    _put_back = _add
