"""`tf.queue`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.api.random import seeds
from plait._src.core import dtypes as types_module
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.scopes import graph_of, inside, name_scope
from plait._src.ops import queues as queue_ops

Name = str | None


def _as_types(types: Any) -> list[DType]:
    listed = types if isinstance(types, (list, tuple)) else [types]
    return [types_module.as_dtype(each).base_dtype for each in listed]


def _is_shape(value: Any) -> bool:
    return value is None or isinstance(value, (list, tuple, TensorShape))


def _as_shapes(shapes: Any, count: int, may_be_open: bool = False) -> list[TensorShape]:
    if shapes is None and not may_be_open:
        return []
    if not _is_shape(shapes) or shapes is None:
        raise (ValueError if shapes is None else TypeError)(f"{shapes!r} is no list of shapes.")
    if isinstance(shapes, TensorShape) or not any(x is not None and _is_shape(x) for x in shapes):
        shapes = [shapes]
    result = [TensorShape(shape) for shape in shapes]
    if not all(x.rank is not None if may_be_open else x.is_fully_defined() for x in result):
        wanted = "have known ranks" if may_be_open else "be fully defined"
        raise ValueError(f"All shapes must {wanted}: {result}")
    if len(result) != count:
        raise ValueError(f"A queue of {count} components cannot have {len(result)} shapes.")
    return result


def _as_names(names: Any) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)


class QueueBase:
    """A queue of tuples of tensors, or of dictionaries if it has `names`."""

    def __init__(self, dtypes: Any, shapes: Any, names: Any, queue_ref: Tensor) -> None:
        self._dtypes, self._names, self._queue_ref = list(dtypes), names, queue_ref
        shapes = [None] * len(dtypes) if shapes is None else shapes
        self._shapes = [TensorShape(shape) for shape in shapes]
        if len(shapes) != len(dtypes) or (names is not None and len(names) != len(dtypes)):
            raise ValueError("A queue's shapes and names must be as many as its dtypes.")
        self._name = None if is_eager(queue_ref) else queue_ref.op.name.rpartition("/")[2]

    @property
    def queue_ref(self) -> Tensor:
        return self._queue_ref

    @property
    def name(self) -> Name:
        return None if is_eager(self._queue_ref) else self._queue_ref.op.name

    @property
    def dtypes(self) -> list[DType]:
        return self._dtypes

    @property
    def shapes(self) -> list[TensorShape]:
        return self._shapes

    @property
    def names(self) -> list[str] | None:
        return self._names

    @staticmethod
    def from_list(index: Any, queues: Sequence[QueueBase]) -> QueueBase:
        """The queue that is `queues[index]` when the graph runs."""
        if not isinstance(queues, list) or not all(isinstance(x, QueueBase) for x in queues or [0]):
            raise TypeError(f"`queues` must be a list of one or more queues, not {queues!r}.")
        first, shapes = queues[0], queues[0].shapes
        for other in queues:
            if (other.dtypes, other.names) != (first.dtypes, first.names):
                raise TypeError("The queues must have the same dtypes and names.")
            shapes = list(map(TensorShape.most_specific_compatible_shape, shapes, other.shapes))
        handle = queue_ops.ChooseQueue(
            convert_to_tensor(index), [queue.queue_ref for queue in queues]
        )
        return QueueBase(first.dtypes, shapes, first.names, handle)

    def _apply(self, op: Any, name: Name, suffix: str, *inputs: Any, **attributes: Any) -> Any:
        with inside(current_graph() or graph_of([self._queue_ref])):
            name = name or (self._name and f"{self._name}_{suffix}")
            return op(self._queue_ref, *inputs, name=name, **attributes)

    def _components(self, values: Any) -> list[Tensor]:
        if isinstance(values, Mapping) != bool(self._names):
            raise ValueError("A queue takes a dictionary if, and only if, it has names.")
        if self._names:
            if sorted(values) != sorted(self._names):
                raise ValueError(f"The queue has the names {self._names}, not {list(values)}.")
            values = [values[name] for name in self._names]
        elif not isinstance(values, (list, tuple)):
            values = [values]
        # TensorFlow ignores surplus values, and finds missing ones only when the op runs.
        return [
            convert_to_tensor(value, dtype, name=f"component_{index}")
            for index, (value, dtype) in enumerate(zip(values, self._dtypes, strict=False))
        ]

    def _enqueue(self, values: Any, name: Name, is_batch: bool) -> Any:
        default = f"{self._name or 'queue'}_{'EnqueueMany' if is_batch else 'enqueue'}"
        graph = current_graph() or graph_of([self._queue_ref])
        with inside(graph), name_scope(name or default) as scope:
            components, height = self._components(values), TensorShape([None])
            for component, shape in zip(components, self._shapes, strict=False):
                found = component.shape
                if is_batch:
                    height, found = height.merge_with(found.with_rank_at_least(1)[:1]), found[1:]
                found.assert_is_compatible_with(shape)
            op = queue_ops.QueueEnqueueManyV2 if is_batch else queue_ops.QueueEnqueueV2
            return op(self._queue_ref, components, name=scope or None)

    def enqueue(self, vals: Any, name: Name = None) -> Any:
        """Add an element. It waits while the queue is full."""
        return self._enqueue(vals, name, is_batch=False)

    def enqueue_many(self, vals: Any, name: Name = None) -> Any:
        """Add an element for each row of `vals`."""
        return self._enqueue(vals, name, is_batch=True)

    def _dequeue(self, op: Any, name: Name, suffix: str, leading: list[Any], *n: Any) -> Any:
        tensors = list(self._apply(op, name, suffix, *n, component_types=self._dtypes))
        for tensor, shape in zip(tensors, self._shapes, strict=True):
            tensor.set_shape(TensorShape(leading).concatenate(shape))
        if self._names:
            return dict(zip(self._names, tensors, strict=True))
        return tensors[0] if len(tensors) == 1 else tensors

    def dequeue(self, name: Name = None) -> Any:
        """Remove an element. It waits for one, or raises `OutOfRangeError` if none can come."""
        return self._dequeue(queue_ops.QueueDequeueV2, name, "Dequeue", [])

    def dequeue_many(self, n: Any, name: Name = None) -> Any:
        """Remove `n` elements, stacked along a new first axis."""
        with inside(current_graph() or graph_of([self._queue_ref])):
            count = convert_to_tensor(n, types_module.int32)
        known = fact_of(count).constant
        height = None if known is None or known.ndim or known < 0 else int(known)
        return self._dequeue(queue_ops.QueueDequeueManyV2, name, "DequeueMany", [height], count)

    def dequeue_up_to(self, n: Any, name: Name = None) -> Any:
        """`dequeue_many`, but a closed queue gives what it has left."""
        return self._dequeue(queue_ops.QueueDequeueUpToV2, name, "DequeueUpTo", [None], n)

    def close(self, cancel_pending_enqueues: bool = False, name: Name = None) -> Any:
        """Refuse further elements, and perhaps those that wait for room."""
        cancels = cancel_pending_enqueues
        return self._apply(queue_ops.QueueCloseV2, name, "Close", cancel_pending_enqueues=cancels)

    def is_closed(self, name: Name = None) -> Tensor:
        """Whether the queue is closed."""
        return self._apply(queue_ops.QueueIsClosedV2, name, "Is_Closed")

    def size(self, name: Name = None) -> Tensor:
        """The number of elements."""
        return self._apply(queue_ops.QueueSizeV2, name, "Size")


class FIFOQueue(QueueBase):
    """Gives its elements in the order of their arrival."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: Name = None,
        name: str = "fifo_queue",
    ) -> None:
        types = _as_types(dtypes)
        shapes = _as_shapes(shapes, len(types))
        options = {"capacity": capacity, "shared_name": shared_name, "name": name}
        handle = queue_ops.FIFOQueueV2(component_types=types, shapes=shapes, **options)
        super().__init__(types, shapes or None, _as_names(names), handle)


class PaddingFIFOQueue(QueueBase):
    """A `FIFOQueue` whose shapes may have open sizes. A batch is padded to its largest element."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: Name = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        types = _as_types(dtypes)
        shapes = _as_shapes(shapes, len(types), may_be_open=True)
        options = {"capacity": capacity, "shared_name": shared_name, "name": name}
        handle = queue_ops.PaddingFIFOQueueV2(component_types=types, shapes=shapes, **options)
        super().__init__(types, shapes, _as_names(names), handle)


class RandomShuffleQueue(QueueBase):
    """Gives its elements at random, and keeps `min_after_dequeue` back until it is closed."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: Name = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        types = _as_types(dtypes)
        shapes = _as_shapes(shapes, len(types))
        options = {"capacity": capacity, "shared_name": shared_name, "name": name}
        options |= {key: value for key, value in seeds(seed).items() if key.startswith("seed")}
        options["min_after_dequeue"] = min_after_dequeue
        handle = queue_ops.RandomShuffleQueueV2(component_types=types, shapes=shapes, **options)
        super().__init__(types, shapes or None, _as_names(names), handle)


class PriorityQueue(QueueBase):
    """An element starts with an int64, and that with the least leaves first."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: Name = None,
        name: str = "priority_queue",
    ) -> None:
        types = _as_types(types)
        shapes = _as_shapes(shapes, len(types))
        options = {"capacity": capacity, "shared_name": shared_name, "name": name}
        handle = queue_ops.PriorityQueueV2(component_types=types, shapes=shapes, **options)
        shapes = [(), *shapes] if shapes else None
        super().__init__([types_module.int64, *types], shapes, _as_names(names), handle)
