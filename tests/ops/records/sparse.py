"""Ops on sparse tensors."""

import numpy as np

from tests.ops.harness import Record, Sample, floats

INDICES, SHAPE = np.int64([[0, 1], [0, 3], [2, 0], [2, 3]]), np.int64([3, 5])
OTHERS = np.int64([[0, 3], [1, 1], [2, 3]])
A = INDICES, floats(4), SHAPE
EMPTY = INDICES[:0], floats(0), SHAPE
ROWS, IDS = [3, 0, 3, 1], [0, 0, 0, 2]

RECORDS = [
    Record(
        "SparseToDense",
        [Sample(INDICES, SHAPE, floats(4), 0.5), Sample([1, 3], [4], "a", "")],
        bad=[Sample([1, 1], [4], 1, 0), Sample([4], [4], 1, 0)],
        constants=["output_shape"],
    ),
    Record("SparseReorder", [Sample(INDICES[[2, 0, 3, 1]], floats(4), SHAPE)]),
    Record(
        "SparseReshape",
        [Sample(INDICES, SHAPE, np.int64([5, 1, -1]))],
        bad=[Sample(INDICES, SHAPE, np.int64([2, -1]))],
    ),
    Record(
        "SparseTensorDenseMatMul",
        [
            Sample(*A, floats(5, 2)),
            Sample(*A, floats(2, 3), adjoint_a=True, adjoint_b=True),
            Sample(*EMPTY, floats(5, 2)),
        ],
        bad=[Sample(*A, floats(4, 2))],
        constants=["a_shape"],
    ),
    Record(
        "SparseAdd",
        [
            Sample(*A, OTHERS, floats(3), SHAPE, 0.0).but(constants=["thresh"]),
            Sample(INDICES, [1, 2, 3, 4], SHAPE, OTHERS, [-1, 1, 5], SHAPE, 2),
        ],
        bad=[Sample(*A, OTHERS, floats(3), SHAPE + 1, 0.0)],
        gradient=["a_values", "b_values"],
        data_dependent=True,
    ),
    Record("SparseAddGrad", [Sample(floats(3), INDICES, OTHERS, OTHERS)]),
    Record("SparseTensorDenseAdd", [Sample(*A, floats(3, 5))], [Sample(*A, floats(3, 4))]),
    Record(
        "SparseReduceSum",
        [Sample(*A, -1), Sample(*A, [0], keep_dims=True), Sample(*A, [0, 1])],
        bad=[Sample(*A, 2)],
        constants=["input_shape", "reduction_axes"],
    ),
    Record("SparseReduceSumSparse", [Sample(*A, 0)], gradient=False, data_dependent=True),
    Record(
        "SparseSegmentSum",
        [Sample(floats(5, 2), ROWS, IDS), Sample(floats(3), np.int32([]), np.int64([]))],
        bad=[
            Sample(floats(3), ROWS, IDS),
            Sample(floats(5), ROWS, ROWS),
            Sample(floats(5), [0], IDS),
        ],
        constants=["segment_ids"],
    ),
    *[
        Record(f"SparseSegment{kind}", [Sample(floats(5, 2), ROWS, IDS)], data_dependent=True)
        for kind in ("Mean", "SqrtN")
    ],
    *[
        Record(
            f"SparseSegment{kind}WithNumSegments",
            [Sample(floats(5, 2), ROWS, IDS, 4)],
            bad=[Sample(floats(5, 2), ROWS, IDS, 2)],
            constants=["num_segments"],
        )
        for kind in ("Sum", "Mean", "SqrtN")
    ],
    Record(
        "SparseFillEmptyRows",
        [Sample(INDICES[[2, 1, 3, 0]], floats(4), SHAPE + 1, 0.5)],
        bad=[Sample(INDICES, floats(4), SHAPE - 1, 0.5)],
        data_dependent=True,
    ),
]
