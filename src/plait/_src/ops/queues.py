"""Queues, through which threads hand each other tuples of tensors.

The ops that may block are marked `runs_python`, so that no plan holds a variable while they wait.
"""

from __future__ import annotations

import collections
import contextlib
import heapq
import itertools
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors, waiting
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, Held, dtype_of_array
from plait._src.core.registry import op
from plait._src.core.signature import Bool, DeclaredShape, Int32, Resource
from plait._src.ops import philox
from plait._src.ops.rules import scalar
from plait._src.shapes.requirements import require_rank
from plait._src.shapes.sizes import Shape

Element: TypeAlias = list[Array]

_named_eagerly: dict[Any, dict[str, Any]] = {}


class FIFOQueue(Held):
    """First in, first out. Blocked calls are served in the order of their arrival."""

    tensor_dtype = dtypes.resource
    reserve = 0
    """How many elements stay behind for as long as more may come."""

    def __init__(self, types: Sequence[DType], shapes: Sequence[Any], capacity: int) -> None:
        if shapes and len(shapes) != len(types):
            raise errors.invalid_argument(f"{len(types)} components have {len(shapes)} shapes.")
        self.types, self.shapes = tuple(types), tuple(shapes)
        self.capacity = capacity if capacity >= 0 else 1 << 31
        self.elements: Any = collections.deque()
        self.is_closed = self._is_cancelled = False
        self._failure: Exception | None = None
        self._changed = threading.Condition()
        self._writers: list[object] = []
        self._readers: list[object] = []

    def _add(self, element: Element) -> None:
        self.elements.append(element)

    def _remove(self) -> Element:
        return self.elements.popleft()

    def _put_back(self, element: Element) -> None:
        self.elements.appendleft(element)

    @contextlib.contextmanager
    def _in_line(self, line: list[object]) -> Iterator[object]:
        with self._changed:
            line.append(ticket := object())
            try:
                yield ticket
            finally:
                line.remove(ticket)
                self._changed.notify_all()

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
        with self._in_line(self._writers) as ticket:
            if self.is_closed:
                raise errors.CancelledError(None, None, f"{type(self).__name__} is closed.")
            for element in elements:
                if len(self.elements) >= self.capacity:
                    self._changed.notify_all()
                while self._writers[0] is not ticket or len(self.elements) >= self.capacity:
                    self._pause()
                    if self._is_cancelled:
                        raise errors.CancelledError(None, None, "Enqueue operation was cancelled")
                self._add(element)

    def _pause(self) -> None:
        waiting.wait(self._changed)

    def take(self, count: int, takes_fewer: bool = False) -> list[Element]:
        """They leave as they arrive, since `count` may exceed the capacity."""
        taken: list[Element] = []
        with self._in_line(self._readers) as ticket:
            try:
                while self._readers[0] is not ticket:
                    self._pause()
                while True:
                    has_ended = self.is_closed and not self._writers
                    ready = len(self.elements) - (0 if has_ended else self.reserve)
                    if has_ended and len(taken) + ready < (min(count, 1) if takes_fewer else count):
                        raise self._failure or self._exhausted(count, len(taken) + ready)
                    taken += [self._remove() for _ in range(min(ready, count - len(taken)))]
                    if has_ended or len(taken) == count:
                        return taken
                    if ready > 0:
                        self._changed.notify_all()
                    self._pause()
            except BaseException:
                for element in reversed(taken):
                    self._put_back(element)
                raise

    def _exhausted(self, count: int, size: int) -> errors.OpError:
        message = (
            f"{type(self).__name__} is closed and has insufficient elements "
            f"(requested {count}, current size {size})"
        )
        return errors.OutOfRangeError(None, None, message)

    def close(self, cancels: bool) -> None:
        with self._changed:
            self.is_closed = True
            self._is_cancelled |= cancels
            self._changed.notify_all()

    def fail(self, failure: Exception) -> None:
        """Close, and raise `failure` in those who come too late for an element."""
        self._failure = failure
        self.close(cancels=False)

    def batch(self, count: Array, types: Sequence[DType], takes_fewer: bool) -> Element:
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
        return np.stack(rows) if dtype is dtypes.string else np.array(rows)
    sizes = [
        max((row.shape[axis] for row in rows), default=size or 0) for axis, size in enumerate(shape)
    ]
    padding = b"" if dtype is dtypes.string else 0
    result = np.full([len(rows), *sizes], padding, dtypes.numpy_dtype(dtype))
    for index, row in enumerate(rows):
        result[(index, *map(slice, row.shape), ...)] = row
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


def kept(make: Callable[[], Any], state: Any, *name: str) -> Any:
    """What a node, or its shared name, stands for in a session. The first call makes it."""
    if state is None:
        state = _named_eagerly.setdefault(name, {}) if name[-1] else {}
    return state["kept"] if "kept" in state else state.setdefault("kept", make())


def _opened(
    kind: type[FIFOQueue], layout: tuple[Any, Any, int], state: Any, *name: str, start: Any = None
) -> Array:
    def make() -> tuple[FIFOQueue, Any]:
        for shape in layout[1]:
            if shape is None or (None in shape and kind is not PaddingFIFOQueue):
                raise errors.invalid_argument(f"A {kind.__name__} cannot have the shape {shape}.")
        return start(kind(*layout)) if start else kind(*layout), layout

    queue, first_layout = kept(make, state, kind.__name__, *name)
    if first_layout != layout:
        message = f"The shared queue {name[-1]!r} has other types, shapes or another capacity."
        raise errors.invalid_argument(message)
    return queue.boxed()


def queue_of(handle: Array) -> FIFOQueue:
    if not isinstance(queue := handle.item(), FIFOQueue):
        raise errors.invalid_argument("The handle is not that of a queue.")
    return queue


@op(shape=scalar, stateful=True, differentiable=False)
def FIFOQueueV2(
    *,
    component_types: Sequence[DType],
    shapes: Sequence[DeclaredShape] = (),
    capacity: int = -1,
    container: str = "",
    shared_name: str = "",
    state: Any = None,
) -> Resource:
    """A queue that keeps the order of its elements."""
    return _opened(FIFOQueue, (component_types, shapes, capacity), state, container, shared_name)


@op(shape=scalar, stateful=True, differentiable=False)
def PaddingFIFOQueueV2(
    *,
    component_types: Sequence[DType],
    shapes: Sequence[DeclaredShape] = (),
    capacity: int = -1,
    container: str = "",
    shared_name: str = "",
    state: Any = None,
) -> Resource:
    """A queue that keeps the order of its elements, and pads them to the largest in a batch."""
    layout = component_types, shapes, capacity
    return _opened(PaddingFIFOQueue, layout, state, container, shared_name)


@op(shape=scalar, stateful=True, differentiable=False)
def RandomShuffleQueueV2(
    *,
    component_types: Sequence[DType],
    shapes: Sequence[DeclaredShape] = (),
    capacity: int = -1,
    min_after_dequeue: int = 0,
    seed: int = 0,
    seed2: int = 0,
    container: str = "",
    shared_name: str = "",
    state: Any = None,
) -> Resource:
    """A queue that gives its elements at random."""

    def start(queue: RandomShuffleQueue) -> FIFOQueue:
        return queue.start(min_after_dequeue, (seed, seed2))

    layout = component_types, shapes, capacity
    return _opened(RandomShuffleQueue, layout, state, container, shared_name, start=start)


@op(shape=scalar, stateful=True, differentiable=False)
def PriorityQueueV2(
    *,
    component_types: Sequence[DType] = (),
    shapes: Sequence[DeclaredShape],
    capacity: int = -1,
    container: str = "",
    shared_name: str = "",
    state: Any = None,
) -> Resource:
    """A queue whose elements have an int64 priority before these components."""
    layout = component_types, shapes, capacity
    return _opened(PriorityQueue, layout, state, container, shared_name)


def _nothing(*operands: Any) -> None:
    return None


def _any_shapes(handle: Fact, *, component_types: Sequence[DType]) -> list[Shape]:
    return [None] * len(component_types)


def _batch_shapes(handle: Fact, n: Fact, *, component_types: Sequence[DType]) -> list[Shape]:
    require_rank(n.shape, 0, "the number of elements")
    return [None] * len(component_types)


def _without_timeout(handle: Array, timeout_ms: int) -> FIFOQueue:
    if timeout_ms != -1:
        raise errors.invalid_argument("A queue's op has no timeout of its own. Use RunOptions.")
    return queue_of(handle)


BLOCKING: dict[str, Any] = {"effectful": True, "runs_python": True, "differentiable": False}
_COMPONENTS: dict[str, Any] = {"dtype": "component_types", "outputs": "component_types"}


@op(shape=_nothing, **BLOCKING)
def QueueEnqueueV2(handle: Resource, components: list[Array], *, timeout_ms: int = -1) -> None:
    """Add an element, once there is room."""
    queue = _without_timeout(handle, timeout_ms)
    queue.require_types([*map(dtype_of_array, components)])
    queue.require_shapes([x.shape for x in components])
    queue.put([[x.copy() for x in components]])


@op(shape=_nothing, **BLOCKING)
def QueueEnqueueManyV2(handle: Resource, components: list[Array], *, timeout_ms: int = -1) -> None:
    """Add an element for each row of the components."""
    queue = _without_timeout(handle, timeout_ms)
    queue.require_types([*map(dtype_of_array, components)])
    if len(heights := {x.shape[:1] for x in components}) != 1 or () in heights:
        shapes = [list(x.shape) for x in components]
        raise errors.invalid_argument(f"The components must be equally long, but are {shapes}.")
    queue.require_shapes([x.shape[1:] for x in components])
    copies = [x.copy() for x in components]
    queue.put([[x[row, ...] for x in copies] for row in range(len(copies[0]))])


@op(shape=_any_shapes, **_COMPONENTS, **BLOCKING)
def QueueDequeueV2(
    handle: Resource, *, component_types: Sequence[DType], timeout_ms: int = -1
) -> list[Array]:
    """Remove an element, once there is one."""
    queue = _without_timeout(handle, timeout_ms)
    queue.require_types(component_types)
    return queue.take(1)[0]


@op(shape=_batch_shapes, **_COMPONENTS, **BLOCKING)
def QueueDequeueManyV2(
    handle: Resource, n: Int32, *, component_types: Sequence[DType], timeout_ms: int = -1
) -> list[Array]:
    """Remove `n` elements, and stack them."""
    return _without_timeout(handle, timeout_ms).batch(n, component_types, takes_fewer=False)


@op(shape=_batch_shapes, **_COMPONENTS, **BLOCKING)
def QueueDequeueUpToV2(
    handle: Resource, n: Int32, *, component_types: Sequence[DType], timeout_ms: int = -1
) -> list[Array]:
    """`QueueDequeueManyV2`, but a closed queue gives what it has left."""
    return _without_timeout(handle, timeout_ms).batch(n, component_types, takes_fewer=True)


@op(shape=_nothing, effectful=True, differentiable=False)
def QueueCloseV2(handle: Resource, *, cancel_pending_enqueues: bool = False) -> None:
    """Refuse further elements. Those that wait for room still enter, unless they are cancelled."""
    queue_of(handle).close(cancel_pending_enqueues)


@op(shape=scalar, stateful=True, differentiable=False)
def QueueSizeV2(handle: Resource) -> Int32:
    """The number of elements."""
    return np.array(len(queue_of(handle).elements), np.int32)


@op(shape=scalar, stateful=True, differentiable=False)
def QueueIsClosedV2(handle: Resource) -> Bool:
    """Whether the queue is closed."""
    return np.array(queue_of(handle).is_closed)


def _chosen_shape(index: Fact, handles: list[Fact]) -> Shape:
    require_rank(index.shape, 0, "the index of a queue")
    return ()


@op(shape=_chosen_shape, stateful=True, differentiable=False, internal=True)
def ChooseQueue(index: Array, handles: list[Resource]) -> Resource:
    """`handles[index]`."""
    if not 0 <= index < len(handles):
        raise errors.invalid_argument(f"There is no queue {index} among {len(handles)}.")
    return handles[index]
