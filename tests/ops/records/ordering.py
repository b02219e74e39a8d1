import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

REPEATS = [4, 1, 4, 7, 1, 1]

RECORDS = [
    Record(
        "TopKV2",
        [
            Sample(floats(2, 5), 3),
            Sample(REPEATS, 6, index_type="int64"),
            Sample(floats(0, 3), 2),
            Sample(floats(2, 3), 0),
        ],
        bad=[Sample(floats(2, 3), 4), Sample(floats(3), -1), Sample(1.0, 1)],
        constants=["k"],
        differentiable_outputs=[0],
    ),
    Record(
        "Roll",
        [
            Sample(floats(3, 5), 7, 1),
            Sample(floats(3, 5), [1, -2, 1], [0, -1, 0]).but(constants=["shift", "axis"]),
            Sample(floats(0, 2), 1, 0),
        ],
        bad=[Sample(floats(3), 1, 1), Sample(floats(3, 2), [1, 1], [0]), Sample(1.0, 1, 0)],
        constants=["axis"],
    ),
    Record(
        "ReverseSequence",
        [
            Sample(floats(3, 4, 2), [4, 0, 2], seq_dim=1),
            Sample(floats(4, 2), np.int64([3, 1]), seq_dim=0, batch_dim=1),
            Sample(floats(2, 0), [0, 0], seq_dim=1),
        ],
        bad=[
            Sample(floats(2, 3), [4, 1], seq_dim=1),
            Sample(floats(2, 3), [1], seq_dim=1),
            Sample(floats(2, 3), [1, 1], seq_dim=0),
        ],
    ),
    Record(
        "MatrixBandPart",
        [Sample(floats(2, 4, 3), -1, 0), Sample(integers(3, 5), 1, 2), Sample(floats(0, 2), 0, -1)],
        bad=[Sample(floats(3), 0, 0), Sample(floats(2, 3), 3, 0)],
    ),
]
