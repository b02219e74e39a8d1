import numpy as np

from tests.ops.harness import Record, Sample, integers

ROWS = [np.int64([0, 0, 2]), np.int64([0, 1, 2])]
VALUES = [np.array([b"a", b"b", b"c"], object), np.int64([7, 8, -9])]
PLACES, SIZE = np.int64([[0, 0], [0, 1], [2, 0]]), np.int64([3, 2])
FIRST, SECOND = integers(2, 3, 4, low=0, high=5), integers(2, 3, 2, low=0, high=5)

RECORDS = [
    Record(
        "CrossColumns",
        [Sample(ROWS, VALUES, np.int64([3, 3]), "+").gives(PLACES, ["a+7", "b+7", "c+-9"], SIZE)],
        bad=[
            Sample(ROWS, VALUES, np.int64(sizes), "+").raises("InvalidArgumentError")
            for sizes in ([3, 4], [2, 2])
        ],
        data_dependent=True,
    ),
    Record(
        "DenseToDenseSetOperation",
        [
            *(
                Sample(FIRST, SECOND, set_operation=operation)
                for operation in ("a-b", "b-a", "intersection", "union")
            ),
            Sample([["b", "a"]], [["a", "b", "b"]], set_operation="a-b"),
        ],
        bad=[Sample(integers(2, 3), integers(3, 3), set_operation="union")],
        data_dependent=True,
    ),
]
