import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

NONE = np.zeros(0, np.int32)

RECORDS = [
    Record(
        "ConcatOffset",
        [Sample(-1, [np.int32([2, 3]), np.int32([2, 0]), np.int32([2, 4])])],
        bad=[Sample(2, [np.int32([2, 3]), np.int32([2, 1])])],
    ),
    Record(
        "BroadcastGradientArgs",
        [
            Sample([2, 1, 3, 1], [5, 1, 1]),
            Sample([1, 3], [1, 3]),
            Sample(NONE, [1, 0]),
            Sample(np.int64([1]), np.int64([1, 1])),
        ],
        bad=[Sample([2], [3]), Sample(2, [2])],
        data_dependent=True,
    ),
    Record(
        "DynamicStitch",
        [
            Sample([np.int32([[0, 4], [3, 1]]), np.int32(2)], [floats(2, 2, 3), floats(3)]),
            Sample([np.int32([0, 1, 2]), np.int32([1])], [integers(3), integers(1)]),
            Sample([NONE], [floats(0, 2)]),
            Sample([np.int32([1, 0, 1]), np.int32(0)], [np.float32([1, 2, 3]), 4.0]),
        ],
        bad=[
            Sample([np.int32([0, 1])], [floats(3)]),
            Sample([np.int32([0, -1])], [floats(2)]),
            Sample([np.int32([0]), np.int32([1])], [floats(1, 2), floats(1, 3)]),
        ],
        data_dependent=True,
    ),
    Record("Snapshot", [Sample(floats(2, 3)), Sample(integers(0))]),
    Record("PreventGradient", [Sample(floats(2, 3), message="no")], gradient=False),
]
