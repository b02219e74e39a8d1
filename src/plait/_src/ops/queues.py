"""The ops on queues, through which threads hand each other tuples of tensors.

Those that may block are marked `runs_python`, so that no plan holds a variable while they wait.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, dtype_of_array
from plait._src.core.registry import op
from plait._src.core.signature import Bool, DeclaredShape, Int32, Resource
from plait._src.ops.datasets import copied
from plait._src.ops.queue_kinds import (
    FIFOQueue,
    PaddingFIFOQueue,
    PriorityQueue,
    RandomShuffleQueue,
)
from plait._src.ops.rules import scalar
from plait._src.shapes.requirements import require_rank
from plait._src.shapes.sizes import Shape

_named_eagerly: dict[Any, dict[str, Any]] = {}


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
    element, layout = [], []
    for array in components:
        element.append(copied(array))
        layout.append((dtype_of_array(array), array.shape))
    if layout != queue.accepted_layout:
        queue.require_types([dtype for dtype, _ in layout])
        queue.require_shapes([shape for _, shape in layout])
        queue.accepted_layout = layout
    queue.put([element])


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
    rows = range(len(copies[0]))
    queue.put([*zip(*[[x[row, ...] for row in rows] for x in copies], strict=True)])


@op(shape=_any_shapes, **_COMPONENTS, **BLOCKING)
def QueueDequeueV2(
    handle: Resource, *, component_types: Sequence[DType], timeout_ms: int = -1
) -> list[Array]:
    """Remove an element, once there is one."""
    queue = _without_timeout(handle, timeout_ms)
    queue.require_types(component_types)
    return list(queue.take(1)[0])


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
