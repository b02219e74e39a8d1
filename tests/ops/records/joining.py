import numpy as np

from tests.ops.harness import Record, Sample, booleans, floats, integers

RECORDS = [
    Record(
        "ConcatV2",
        [
            Sample([floats(2, 3, 5), floats(2, 1, 5), floats(2, 0, 5)], -2),
            Sample([integers(2), integers(3)], np.int64(0)),
            Sample([["a"], ["bc", ""]], 0),
        ],
        bad=[
            Sample([floats(2, 3), floats(2, 4)], 0),
            Sample([floats(2, 3), floats(3)], 0),
            Sample([floats(2), floats(3)], 1),
            Sample([floats(), floats()], 0),
        ],
        constants=["axis"],
    ),
    Record(
        "Pack",
        [
            Sample([floats(2, 5), floats(2, 5), floats(2, 5)], axis=-2),
            Sample([floats(0, 3)]),
            Sample([4, 5]),
            Sample(["a", "bc"]),
        ],
        bad=[
            Sample([floats(2), floats(3)]),
            Sample([floats(2), floats(2, 1)]),
            Sample([floats(2), floats(2)], axis=2),
        ],
    ),
    Record(
        "Pad",
        [
            Sample(floats(2, 3), [[1, 0], [2, 4]]),
            Sample(integers(0, 3), np.int64([[1, 1], [0, 0]])),
            Sample(booleans(2), [[0, 0]]),
            Sample(["a"], [[1, 2]]),
        ],
        bad=[
            Sample(floats(2), [[-1, 0]]),
            Sample(floats(2, 3), [[1, 1]]),
            Sample(floats(2), [[1, 1, 1]]),
            Sample(floats(2), [1, 1]),
        ],
        constants=["paddings"],
    ),
    Record(
        "PadV2",
        [Sample(floats(2, 3), [[1, 0], [2, 4]], 0.5), Sample(integers(0), [[1, 2]], -1)],
        bad=[Sample(floats(2), [[1, 1]], [1.0, 2.0])],
        constants=["paddings"],
    ),
    Record(
        "MirrorPad",
        [
            Sample(floats(3, 4), [[2, 0], [1, 3]], mode="REFLECT"),
            Sample(floats(2, 3), [[2, 1], [0, 0]], mode="SYMMETRIC"),
            Sample(floats(0, 3), [[0, 0], [1, 2]], mode="SYMMETRIC"),
        ],
        bad=[
            Sample(floats(3), [[3, 0]], mode="REFLECT"),
            Sample(floats(3), [[0, 4]], mode="SYMMETRIC"),
        ],
        constants=["paddings"],
    ),
    Record(
        "MirrorPadGrad",
        [
            Sample(floats(5, 8), [[2, 0], [1, 3]], mode="REFLECT"),
            Sample(floats(2, 6), [[0, 0], [1, 2]], mode="SYMMETRIC"),
        ],
        bad=[Sample(floats(5), [[3, 0]], mode="SYMMETRIC")],
        constants=["paddings"],
    ),
]
