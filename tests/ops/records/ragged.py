import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

RECORDS = [
    Record(
        "RaggedTensorToTensor",
        [
            Sample(
                [3, 2], integers(4), 7, [np.int64([0, 3, 3, 4])], row_partition_types=["ROW_SPLITS"]
            ),
            Sample(
                -1,
                floats(4, 2),
                floats(2),
                [np.int32(3), np.int32([0, 0, 2]), np.int32([0, 1, 4, 4])],
                row_partition_types=["FIRST_DIM_SIZE", "VALUE_ROWIDS", "ROW_SPLITS"],
            ).but(data_dependent=True),
            Sample(
                [3, 3, 2], floats(2, 2), 0.5, [np.int32([0, 2])], row_partition_types=["ROW_SPLITS"]
            ),
        ],
        bad=[Sample([2], integers(1), 7, [np.int64([0, 1])], row_partition_types=["ROW_SPLITS"])],
        constants=["shape"],
    ),
]
