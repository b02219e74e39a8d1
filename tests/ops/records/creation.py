import numpy as np

from tests.ops.harness import Record, Sample, booleans, floats, integers

RECORDS = [
    Record(
        "Fill",
        [
            Sample([2, 3], 1.5),
            Sample(np.int64([4, 0]), 7),
            Sample(np.zeros(0, np.int32), True),
            Sample([2], "ab"),
            Sample(np.zeros(0, np.int32), [7]),
        ],
        bad=[Sample([2, -1], 1.0), Sample([2], [1.0, 2.0]), Sample([[2, 3]], 1.0)],
        constants=["dims"],
    ),
    Record(
        "ZerosLike",
        [Sample(floats(2, 3)), Sample(integers(3)), Sample(booleans(0, 2)), Sample(["a", "b"])],
    ),
    Record("OnesLike", [Sample(floats(2, 3)), Sample(integers(3)), Sample(booleans(0, 2))]),
    Record(
        "Range",
        [
            Sample(2, 11, 3).but(constants=["delta"]),
            Sample(np.int64(5), np.int64(-2), np.int64(-2)).but(constants=["delta"]),
            Sample(4, 4, 1).but(constants=["delta"]),
            Sample([1], [3], 1).but(constants=["delta"], compiles=False),
            Sample(0.5, 2.0, 0.4),
            Sample(0.0, 1.0, 0.1),
        ],
        bad=[
            Sample(5, 2, 1).but(constants=["delta"]),
            Sample(2.0, 5.0, -1.0),
            Sample(0, 3, 0),
            Sample([0, 1], 3, 1),
        ],
        constants=["start", "limit", "delta"],
    ),
    Record(
        "OneHot",
        [
            Sample([[0, 3, -1], [4, 2, 1]], 4, 1.0, 0.0),
            Sample(np.int64([[0, 1, 4], [2, 2, 1]]), 5, 7, -1, axis=1),
            Sample(np.uint8([200, 1]), 3, True, False, axis=0),
            Sample(np.zeros(0, np.int32), 3, 1.0, 0.0),
            Sample(1, 2, "on", "off"),
        ],
        bad=[
            Sample([1], -2, 1.0, 0.0),
            Sample([1], 2, 1.0, 0.0, axis=2),
            Sample([1], 2, [1.0], 0.0),
        ],
    ),
]
