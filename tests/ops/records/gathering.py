import numpy as np

from tests.ops.harness import KNOWLEDGE, Record, Sample, booleans, floats, integers

NONE = np.zeros(0, np.int32)
NO_ROWS = np.zeros((0, 1), np.int32)
# An op compiles only if the length of an index is a number, so open traces need constant indices.
OPEN = {"constants": ["indices"], "knowledge": KNOWLEDGE}


def scatter_record(op, indices):
    return Record(
        op,
        [
            Sample(floats(4, 3, 2), indices, floats(3, 2)).but(**OPEN),
            Sample(integers(4, 3), np.int64([[[3], [0]]]), integers(1, 2, 3)),
            Sample(floats(4, 3), NO_ROWS, floats(0, 3)),
        ],
        bad=[
            Sample(floats(4, 3), [[0, 3]], floats(1)),
            Sample(floats(4, 3), [[-1]], floats(1, 3)),
            Sample(floats(4, 3), [[1]], floats(1, 2)),
        ],
        knowledge=["static"],
    )


RECORDS = [
    Record(
        "GatherV2",
        [
            Sample(floats(5, 3), [[4, 0], [4, 2]], 0),
            Sample(floats(2, 5, 3), np.int64([1, 1, 4, 0]), -2),
            Sample(floats(2, 5), 3, 1),
            Sample(floats(2, 3, 5, 2), integers(2, 4, low=0, high=5), 2, batch_dims=1),
            Sample(floats(2, 5), integers(2, 3, low=0, high=5), 1, batch_dims=-1),
            Sample(floats(5, 3), NONE, 0),
            Sample(["a", "bc"], 1, 0),
        ],
        bad=[
            Sample(floats(5, 3), [5], 0),
            Sample(floats(5, 3), [-1], 1),
            Sample(floats(5, 3), [0], 2),
            Sample(floats(2, 3), [[3], [0]], 1, batch_dims=1),
            Sample(floats(2, 3), [[0], [0], [0]], 1, batch_dims=1),
            Sample(floats(), 0, 0),
        ],
        constants=["axis"],
    ),
    Record(
        "Gather",
        [Sample(floats(5, 3), [4, 0, 4]), Sample(integers(4), 2), Sample(floats(0, 3), NONE)],
        bad=[Sample(floats(5, 3), [5])],
    ),
    Record(
        "GatherNd",
        [
            Sample(floats(4, 3, 5), [[[3, 0], [1, 2], [3, 0]]]).but(**OPEN),
            Sample(floats(4, 3), np.int64([[2], [2]])),
            Sample(floats(4, 3), [1, 2]),
            Sample(floats(4, 3), NO_ROWS),
        ],
        bad=[Sample(floats(4, 3), [[0, 3]]), Sample(floats(4), [[0, 0]]), Sample(floats(4), 0)],
        knowledge=["static"],
    ),
    Record(
        "ScatterNd",
        [
            Sample([[3, 0], [1, 2], [3, 0]], floats(3, 5), [4, 3, 5]).but(
                **OPEN | {"constants": ["indices", "shape"]}
            ),
            Sample(NO_ROWS, floats(0, 3), [2, 3]),
            Sample([[1], [1], [2]], [True, True, False], [3]),
        ],
        bad=[Sample([[4]], floats(1), [4]), Sample([[1]], floats(2), [4])],
        knowledge=["static"],
    ),
    scatter_record("TensorScatterUpdate", [[3, 0], [1, 2], [0, 0]]),
    *[
        scatter_record(f"TensorScatter{kind}", [[3, 0], [1, 2], [3, 0]])
        for kind in ("Add", "Sub", "Min", "Max")
    ],
    Record(
        "UnsortedSegmentSum",
        [
            Sample(floats(5, 3), [2, 0, -1, 2, 3], 4),
            Sample(floats(2, 3), np.int64([[0, 1, 1], [4, 0, -2]]), np.int64(5)),
            Sample(integers(3), 1, 2),
            Sample(floats(0, 3), NONE, 2),
        ],
        bad=[
            Sample(floats(2, 3), [0, 2], 2),
            Sample(floats(2, 3), [0, 1, 1], 2),
            Sample(floats(2), [0, 0], -1),
        ],
    ),
    Record(
        "Where",
        [Sample(booleans(2, 3, 4)), Sample([0.0, 1.5]), Sample(booleans(0, 2))],
        bad=[Sample(True)],
        data_dependent=True,
    ),
]
