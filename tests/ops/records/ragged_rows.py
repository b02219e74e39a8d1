"""Making, counting and listing rows of unequal lengths."""

import numpy as np

from tests.ops.harness import Record, Sample, floats

SPLITS = np.int64([0, 3, 3, 5])

RECORDS = [
    Record(
        "RaggedRange",
        [
            Sample([2, 5, 8, 1], [7, 5, 1, 0], [2, 1, -3, 1]),
            Sample(0.5, [2.0, 0.0], 0.5, Tsplits="int32"),
            Sample(1, 4, 1),
            Sample(0, np.int32([]), 1),
        ],
        bad=[Sample(0, [3], 0), Sample([0, 1], [1, 2, 3], 1)],
        data_dependent=True,
    ),
    Record(
        "RaggedBincount",
        [
            Sample(SPLITS, [1, 1, 9, 0, 3], 4, np.float32([])),
            Sample(SPLITS, [1, 1, 9, 0, 3], 4, floats(5)),
            Sample(SPLITS, [1, 1, 2, 0, 3], 4, np.int64([]), binary_output=True),
        ],
        bad=[
            Sample(SPLITS, [1, 1, -1, 0, 3], 4, np.float32([])),
            Sample(SPLITS, [1, 1], 4, np.float32([])),
        ],
        constants=["size"],
        gradient=False,
    ),
    Record(
        "RaggedTensorToSparse",
        [
            Sample([SPLITS], floats(5)),
            Sample([np.int32([0, 1, 3]), np.int32(SPLITS)], floats(5, 2)),
            Sample([np.int64([0, 0])], floats(0)),
        ],
        bad=[Sample([np.int64([1, 2])], floats(2))],
        data_dependent=True,
    ),
]
