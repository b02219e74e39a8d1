import numpy as np

from tests.ops.harness import Record, Sample, Scenario

MATRIX = np.int64([[0, 1], [2, 0], [2, 3]]), np.int32([1, 2, 3]), np.int64([3, 4])
EMPTY = np.zeros((0, 2), np.int64), np.int32([]), np.int64([2, 4])


def and_back(dtype):
    def run(ops, *parts):
        return list(ops.DeserializeManySparse(ops.SerializeManySparse(*parts), dtype=dtype))

    return run


RECORDS = [
    Record("SerializeSparse", [Sample(*MATRIX), Sample(*EMPTY)]),
    Record(
        "SerializeManySparse",
        [Sample(*MATRIX), Sample(*EMPTY)],
        bad=[
            Sample(np.int64([[0]]), np.int32([1]), np.int64([3])),
            *(Sample(np.int64([[0, 1], [2, 1], [2, last]]), *MATRIX[1:]) for last in (0, 1, 4)),
        ],
        data_dependent=True,
    ),
    Record(
        "DeserializeManySparse",
        scenarios=[
            Scenario(and_back("int32"), MATRIX, gives=MATRIX),
            Scenario(and_back("float32"), MATRIX, raises="InvalidArgumentError"),
        ],
    ),
]
