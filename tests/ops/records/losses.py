"""The softmax, the cross entropies and the L2 loss."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, integers, positive


def distributions(*shape):
    weights = positive(*shape, dtype="float64")
    return weights / weights.sum(-1, keepdims=True)


def softmax(op):
    samples = [
        Sample(floats(2, 3, 19)),
        Sample([[1000.0, 999.0, -1000.0], [-np.inf, 0.0, 1.0]]),
        Sample(floats(0, 3)),
        Sample(floats(2, 0)),
        Sample(floats(5, dtype="float16")),
    ]
    return Record(op, samples, bad=[Sample(1.0)])


RECORDS = [
    softmax("Softmax"),
    softmax("LogSoftmax"),
    Record(
        "SoftmaxCrossEntropyWithLogits",
        [
            Sample(floats(3, 11, dtype="float64"), distributions(3, 11)),
            Sample(floats(1, 4, dtype="float64"), distributions(3, 4)),
            Sample([[1000.0, -1000.0]], [[0.0, 1.0]]),
            Sample(floats(0, 3), floats(0, 3)),
        ],
        bad=[Sample(floats(2, 3), floats(2, 4)), Sample(floats(3), floats(3))],
    ),
    Record(
        "SparseSoftmaxCrossEntropyWithLogits",
        [
            Sample(floats(3, 19), [18, 0, 7]),
            Sample([[1000.0, -1000.0, -np.inf]], np.int64([1])),
            Sample(floats(0, 3), integers(0)),
        ],
        bad=[
            Sample(floats(2, 3), [0, 3]),
            Sample(floats(2, 3), [-1, 0]),
            Sample(floats(1, 3), np.int64([2**32])),
            Sample(floats(2, 3), [0]),
            Sample(floats(0, 0), integers(0)),
        ],
    ),
    Record("L2Loss", [Sample(floats(3, 7)), Sample(floats(0)), Sample(3.0)]),
]
