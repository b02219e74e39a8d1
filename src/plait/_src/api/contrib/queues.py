"""The input queues of `tf.contrib`: batches by bucket, and slim's queue of whole batches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from plait._src.api.queues import FIFOQueue, Name, PaddingFIFOQueue, QueueBase
from plait._src.api.v1.inputs.batches import as_lists, common_shapes, enqueuing, shaped_like
from plait._src.api.v1.inputs.producers import require_graph, summarize_filling
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.queue_runners import QueueRunner, add_queue_runner
from plait._src.frontend.scopes import group, name_scope


def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> QueueBase:
    """A queue that a runner keeps filled with the values of `tensors`."""
    names = list(tensors) if isinstance(tensors, Mapping) else None
    values = list(tensors.values() if names else tensors)
    with name_scope(name or "prefetch_queue"):
        kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        layout = [x.dtype for x in values], [x.shape for x in values]
        queue = kind(capacity, *layout, names, shared_name)
        add_queue_runner(QueueRunner(queue, [queue.enqueue(tensors)] * num_threads))
        summarize_filling(f"fraction_of_{capacity}_full", queue, capacity)
        return queue


def _for_each_bucket(value: Any, count: int, name: str) -> list[Any]:
    values = list(value) if isinstance(value, (list, tuple)) else [value] * count
    if len(values) != count:
        raise ValueError(f"`{name}` must have an item for each of {count} buckets, not {value}.")
    return values


def bucket(
    tensors: Any,
    which_bucket: Any,
    batch_size: Any,
    num_buckets: int,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: Name = None,
    name: Name = None,
) -> tuple[Tensor, Any]:
    """The number of a bucket, and a batch of the examples that went to it."""
    require_graph()
    sizes = _for_each_bucket(batch_size, num_buckets, "batch_size")
    capacities = _for_each_bucket(bucket_capacities or capacity, num_buckets, "bucket_capacities")

    def shared(suffix: object) -> Name:
        return shared_name and f"{shared_name}_{suffix}"

    with name_scope(name or "bucket"):
        row = [convert_to_tensor(value) for value in as_lists([tensors])[0]]
        types = [tensor.dtype for tensor in row]
        shapes = common_shapes([row], False) if shapes is None else shapes
        kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        buckets = [
            kind(room, types, shapes, None, shared(number), f"bucket_queue_{number}")
            for number, room in enumerate(capacities)
        ]
        chosen = QueueBase.from_list(which_bucket, buckets)
        sort = enqueuing(chosen, row, convert_to_tensor(keep_input, dtypes.bool), False)
        batches = [
            (queue.dequeue_up_to if allow_smaller_final_batch else queue.dequeue_many)(size)
            for queue, size in zip(buckets, sizes, strict=True)
        ]
        batches = [batch if isinstance(batch, list) else [batch] for batch in batches]
        heights = {batch[0].shape.as_list()[0] for batch in batches}
        height = heights.pop() if len(heights) == 1 else None
        layout = [dtypes.int32, *types], [[], *([height, *x.as_list()] for x in chosen.shapes)]
        top = PaddingFIFOQueue(capacity, *layout, None, shared("top"), "top_queue")
        # The buckets close together, and the top queue once all of them are empty.
        close, cancel = (group([x.close(cancels) for x in buckets]) for cancels in (False, True))
        add_queue_runner(QueueRunner(buckets[0], [sort] * num_threads, close, cancel))
        add_queue_runner(QueueRunner(top, [top.enqueue([n, *x]) for n, x in enumerate(batches)]))
        summarize_filling(f"bucket/fraction_of_{capacity}_full", top, capacity)
        number, *columns = top.dequeue(name="dequeue_top")
        return number, shaped_like(tensors, columns)


def bucket_by_sequence_length(
    input_length: Any,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Sequence[int] | Tensor,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: Name = None,
    name: Name = None,
) -> tuple[Tensor, Any]:
    """The lengths and the batch of examples whose lengths lie between the same two boundaries."""
    if isinstance(bucket_boundaries, (list, tuple)):
        if not bucket_boundaries or any(a >= b for a, b in pairwise(bucket_boundaries)):
            raise ValueError(f"The boundaries must be one or more, and rise: {bucket_boundaries}.")
    elif not isinstance(bucket_boundaries, Tensor):
        raise TypeError(f"`bucket_boundaries` must be a list or a tensor: {bucket_boundaries!r}.")
    with name_scope(name or "bucket_by_sequence_length"):
        length = convert_to_tensor(input_length, dtypes.int32)
        boundaries = convert_to_tensor(bucket_boundaries, dtypes.int32)
        (count,) = boundaries.shape.as_list()
        if count is None:
            raise ValueError("The number of boundaries must be known.")
        which = OPS["Sum"](OPS["Cast"](length >= boundaries, DstT=dtypes.int32), 0)
        row, shapes = [length, *as_lists([tensors])[0]], shapes and [[], *shapes]
        sizing = batch_size, count + 1, num_threads, capacity, bucket_capacities, shapes
        _, (lengths, *columns) = bucket(
            row, which, *sizing, dynamic_pad, allow_smaller_final_batch, keep_input, shared_name
        )
        return lengths, shaped_like(tensors, columns)
