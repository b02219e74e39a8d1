"""Batches that threads gather in a queue."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

from plait._src.api.queues import FIFOQueue, Name, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from plait._src.api.sparse import is_sparse
from plait._src.api.sparse.serialization import (
    deserialize_many_sparse,
    serialize_many_sparse,
    serialize_sparse,
)
from plait._src.api.v1.inputs.producers import require_graph, summarize_filling
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.control_flow import cond
from plait._src.frontend.queue_runners import QueueRunner, add_queue_runner
from plait._src.frontend.scopes import name_scope
from plait._src.frontend.sparse_tensor import SparseTensor


def as_lists(sources: Any) -> list[list[Any]]:
    """The values of each source. Those of a dictionary are in the order of their keys."""
    if not sources or not len(sources[0]):
        raise ValueError("Expected at least one tensor to batch.")
    if not isinstance(sources[0], Mapping):
        return [list(source) for source in sources]
    if any(set(source) != set(sources[0]) for source in sources):
        raise ValueError(f"The sources differ in their keys: {[list(each) for each in sources]}.")
    return [[source[key] for key in sorted(source, key=str)] for source in sources]


def shaped_like(source: Any, columns: list[Any]) -> Any:
    """Undoes `as_lists`, for one source."""
    if isinstance(source, Mapping):
        return dict(zip(sorted(source, key=str), columns, strict=True))
    return columns


def _as_rows(lists: list[list[Any]], enqueue_many: bool) -> list[list[Tensor]]:
    """What goes into the queue, where a sparse tensor is three strings."""
    serialize = serialize_many_sparse if enqueue_many else serialize_sparse
    lists = [[x if is_sparse(x) else convert_to_tensor(x) for x in values] for values in lists]
    if len({tuple(map(is_sparse, values)) for values in lists}) > 1:
        raise ValueError("Expected sparse tensors in the same places of every list of tensors.")
    rows = [[serialize(x) if is_sparse(x) else x for x in values] for values in lists]
    if len({tuple(x.dtype.base_dtype for x in row) for row in rows}) > 1:
        raise TypeError("Expected the same types in every list of tensors.")
    return rows


def _restored(column: Tensor, original: Any, enqueue_many: bool) -> Any:
    if not is_sparse(original):
        return column
    original = SparseTensor.from_value(original)
    rank = None if original.shape.rank is None else original.shape.rank + (not enqueue_many)
    return deserialize_many_sparse(column, original.dtype, rank)


def common_shapes(rows: list[list[Tensor]], enqueue_many: bool) -> list[TensorShape]:
    if any(x.ndim is None for row in rows for x in row):
        raise ValueError("Cannot infer a tensor's rank. Use set_shape, or give `shapes`.")
    shapes = [
        [x.shape.with_rank_at_least(1)[1:] if enqueue_many else x.shape for x in row]
        for row in rows
    ]
    return [reduce(TensorShape.merge_with, column) for column in zip(*shapes, strict=True)]


def enqueuing(queue: QueueBase, row: list[Tensor], keeps: Tensor, enqueue_many: bool) -> Any:
    enqueue = queue.enqueue_many if enqueue_many else queue.enqueue
    if keeps.ndim:
        chosen = OPS["Reshape"](OPS["Where"](keeps), [-1])
        return enqueue([OPS["GatherV2"](tensor, chosen, 0) for tensor in row])
    if fact_of(keeps).constant:
        return enqueue(row)
    return cond(keeps, lambda: enqueue(row), OPS["NoOp"])


def _batched(
    default_name: str,
    *,
    batch_size: Any,
    capacity: int,
    enqueue_many: bool,
    shapes: Any,
    allow_smaller_final_batch: bool,
    shared_name: Name,
    name: Name,
    tensors: Any = None,
    tensors_list: Any = None,
    keep_input: Any = True,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    min_after_dequeue: int | None = None,
    seed: int | None = None,
) -> Any:
    """Takes the arguments of any of the functions below. With `min_after_dequeue` it shuffles."""
    require_graph()
    sources, reserve = tensors_list if tensors is None else [tensors], min_after_dequeue
    with name_scope(name or default_name) as scope:
        lists = as_lists(sources)
        rows, keeps = _as_rows(lists, enqueue_many), convert_to_tensor(keep_input, dtypes.bool)
        if keeps.ndim is None or keeps.ndim > enqueue_many:
            raise ValueError("`keep_input` must be a scalar or, with `enqueue_many`, a vector.")
        kind: Any = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        summary = f"fraction_of_{capacity}_full"
        if reserve is not None:
            if capacity <= reserve:
                raise ValueError(f"capacity {capacity} must exceed min_after_dequeue {reserve}.")
            kind = partial(RandomShuffleQueue, min_after_dequeue=reserve, seed=seed)
            summary = f"fraction_over_{reserve}_of_{capacity - reserve}_full"
        shapes = common_shapes(rows, enqueue_many) if shapes is None else shapes
        types = [tensor.dtype for tensor in rows[0]]
        queue = kind(capacity, dtypes=types, shapes=shapes, shared_name=shared_name)
        steps = [enqueuing(queue, row, keeps, enqueue_many) for row in rows]
        add_queue_runner(QueueRunner(queue, steps * num_threads))
        summarize_filling(summary, queue, capacity, reserve or 0)
        dequeue = queue.dequeue_up_to if allow_smaller_final_batch else queue.dequeue_many
        batches = dequeue(batch_size, name=scope)
        columns = batches if isinstance(batches, list) else [batches]
        columns = [_restored(*pair, enqueue_many) for pair in zip(columns, lists[0], strict=True)]
    result = shaped_like(sources[0], columns)
    return columns[0] if result is columns and len(columns) == 1 else result


def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """Batches of the values that `tensors` has, run after run."""
    return _batched("batch", **locals())


def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`batch`, of the examples for which `keep_input` is true."""
    return _batched("batch", **locals())


def batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`batch`, with a thread for each of several sources."""
    return _batched("batch_join", **locals())


def maybe_batch_join(
    tensors_list: Any,
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`batch_join`, of the examples for which `keep_input` is true."""
    return _batched("batch_join", **locals())


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """Batches drawn at random from a queue that keeps `min_after_dequeue` examples back."""
    return _batched("shuffle_batch", **locals())


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`shuffle_batch`, of the examples for which `keep_input` is true."""
    return _batched("shuffle_batch", **locals())


def shuffle_batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`shuffle_batch`, with a thread for each of several sources."""
    return _batched("shuffle_batch_join", **locals())


def maybe_shuffle_batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`shuffle_batch_join`, of the examples for which `keep_input` is true."""
    return _batched("shuffle_batch_join", **locals())
