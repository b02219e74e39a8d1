import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

NONE = np.zeros(0, np.int32)

RECORDS = [
    *(
        Record(
            f"Segment{kind}",
            [
                Sample(floats(4, 2), [1, 1, 3, 3]),
                Sample([-7, 2, 5], np.int64([0, 0, 2])).but(compiles=kind != "Mean"),
                Sample(floats(0, 2), NONE),
            ],
            bad=[Sample(floats(2), [1, 0]), Sample(floats(2), [0])],
            data_dependent=True,
        )
        for kind in ("Sum", "Mean", "Prod", "Max", "Min")
    ),
    *(
        Record(
            f"UnsortedSegment{kind}",
            [Sample(np.float32([[0, 2], [3, 4], [5, -1], [1, 7]]), [2, -1, 2, 0], 3)],
            bad=[Sample(floats(2), [0, 3], 3)],
            constants=["num_segments"],
        )
        for kind in ("Prod", "Max", "Min")
    ),
    Record(
        "DynamicPartition",
        [
            Sample(floats(2, 2, 3), np.int32([[2, 0], [0, 2]]), num_partitions=3),
            Sample(["a", "b"], 1, num_partitions=2),
        ],
        bad=[Sample(floats(2), [0, 2], num_partitions=2), Sample(floats(2), [0], num_partitions=2)],
        data_dependent=True,
    ),
    Record(
        "SpaceToBatchND",
        [Sample(floats(2, 3, 5, 2), [2, 3], np.int32([[1, 0], [0, 1]]))],
        bad=[Sample(floats(1, 3), [2], np.int32([[0, 0]]))],
        constants=["block_shape", "paddings"],
    ),
    Record(
        "BatchToSpaceND",
        [Sample(floats(12, 2, 3, 2), [2, 3], np.int32([[1, 0], [2, 1]]))],
        bad=[
            Sample(floats(3, 1), [2], np.int32([[0, 0]])),
            Sample(floats(2, 1), [2], np.int32([[2, 1]])),
        ],
        constants=["block_shape", "crops"],
    ),
    Record("GuaranteeConst", [Sample(integers(2))]),
]
