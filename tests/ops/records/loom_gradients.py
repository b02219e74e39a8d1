"""The op that a loom's gradient adds."""

import plait as tf
from tests.ops.harness import Record, Scenario


def complete(ops, item):
    empty = ops.TensorListReserve(-1, 2, element_dtype=tf.float32)
    gradient = ops.TensorListSetItem(empty, 0, item)
    completed = ops.CompleteItems(gradient, ops.TensorListSetItem(gradient, 1, item))
    return [ops.TensorListStack(completed, -1, element_dtype=tf.float32)]


RECORDS = [
    Record(
        "CompleteItems",
        scenarios=[Scenario(complete, [[1.0, 2.0]], gives=[[[1.0, 2.0], [0.0, 0.0]]])],
    ),
]
