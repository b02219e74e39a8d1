"""Queues that a runner fills with the rows of a tensor, epoch after epoch."""

from __future__ import annotations

from typing import Any

from plait._src.api import parsing, sampling
from plait._src.api.queues import FIFOQueue, Name, QueueBase
from plait._src.api.summaries.version1 import scalar
from plait._src.api.v1.variables import Variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.queue_runners import QueueRunner, add_queue_runner
from plait._src.frontend.scopes import control_dependencies, name_scope

_LOCAL: dict[str, Any] = {"trainable": False, "collections": [GraphKeys.LOCAL_VARIABLES]}


def require_graph() -> None:
    if executing_eagerly():
        raise RuntimeError("Input pipelines of queues need a graph. In eager code, use tf.data.")


def summarize_filling(name: str, queue: QueueBase, capacity: int, reserve: int = 0) -> None:
    size = OPS["Maximum"](queue.size() - reserve, 0) if reserve else queue.size()
    scalar(name, OPS["Cast"](size, DstT=dtypes.float32) * (1 / (capacity - reserve)))


def match_filenames_once(pattern: Any, name: Name = None) -> Any:
    """A local variable with the paths that match when it is initialized."""
    with name_scope(name or "matching_filenames") as scope:
        return Variable(parsing.matching_files(pattern), name=scope, validate_shape=False, **_LOCAL)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: Name = None) -> Any:
    """`tensor`, `num_epochs` times, and then `OutOfRangeError`. A local variable counts."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0 not {num_epochs}.")
    with name_scope(name or "limit_epochs") as scope:
        epochs = Variable(convert_to_tensor(0, dtypes.int64), name="epochs", **_LOCAL)
        with control_dependencies([epochs.count_up_to(num_epochs)]):
            return OPS["Identity"](tensor, name=scope)


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    summary_name: Name = None,
    name: Name = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of the rows of `input_tensor`."""
    require_graph()
    with name_scope(name or "input_producer"):
        rows = convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError("The shape of a row must be fully defined, or be `element_shape`.")
        rows = limit_epochs(sampling.shuffle(rows, seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype], [shape], None, shared_name, name or "fifo_queue")
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            summarize_filling(summary_name, queue, capacity)
        return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    name: Name = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of strings, such as the names of files."""
    complaint = "string_input_producer requires a non-null input tensor"
    if isinstance(string_tensor, (list, tuple)) and not string_tensor:
        raise ValueError(complaint)
    require_graph()
    with name_scope(name or "input_producer") as scope:
        strings = convert_to_tensor(string_tensor, dtypes.string)
        with control_dependencies([OPS["Assert"](OPS["Size"](strings) > 0, [complaint])]):
            strings = OPS["Identity"](strings)
        order = num_epochs, shuffle, seed
        summary = f"fraction_of_{capacity}_full"
        return input_producer(strings, [], *order, capacity, shared_name, summary, scope, cancel_op)


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    name: Name = None,
) -> FIFOQueue:
    """A queue of the integers from 0 to below `limit`."""
    with name_scope(name or "input_producer") as scope:
        numbers, order = OPS["Range"](0, limit, 1), (num_epochs, shuffle, seed)
        summary = f"fraction_of_{capacity}_full"
        return input_producer(numbers, [], *order, capacity, shared_name, summary, scope)


def slice_input_producer(
    tensor_list: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    name: Name = None,
) -> list[Tensor]:
    """One row of each tensor, from the same place in all, and another on every run."""
    with name_scope(name or "input_producer"):
        tensors = [convert_to_tensor(each) for each in tensor_list]
        if not tensors:
            raise ValueError("Expected at least one tensor in slice_input_producer().")
        height = OPS["Shape"](tensors[0])[0]
        queue = range_input_producer(height, num_epochs, shuffle, seed, capacity, shared_name)
        index = queue.dequeue()
        return [OPS["GatherV2"](tensor, index, 0) for tensor in tensors]
