import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

NONE = np.zeros(0, np.int32)
SORTED = np.float32([[0, 1, 1, 1, 4], [-3, -1, 2, 2, np.inf]])
SCORES = np.float32([[1, 3, 3], [2, 1, 0], [np.nan, 1, 0], [1, 2, 3], [3, 2, 1]])

RECORDS = [
    *(
        Record(
            name,
            [
                Sample(SORTED, np.float32([[1, -1, 9], [2, np.nan, np.inf]])),
                Sample(integers(1, 0), integers(1, 2), out_type="int64"),
            ],
            bad=[Sample(SORTED, floats(3, 1))],
            # Only many values in rows of a known length are expanded.
            compiles=False,
        )
        for name in ("LowerBound", "UpperBound")
    ),
    Record(
        "Bincount",
        [Sample([1, 1, 3, 9], 5, NONE), Sample(np.int32([[0, 2], [2, 1]]), 3, floats(2, 2))],
        bad=[Sample([-1], 2, NONE), Sample([1], -1, NONE), Sample([1, 0], 2, floats(3))],
        constants=["size"],
        knowledge=("static",),
        gradient=False,
    ),
    Record(
        "DenseBincount",
        [
            Sample(np.int32([[0, 2, 2], [7, 1, 0]]), 3, floats(2, 3)),
            Sample([1, 1, 3], 5, NONE, binary_output=True),
        ],
        bad=[Sample(np.int32([[0], [-1]]), 2, NONE)],
        constants=["size"],
        knowledge=("static",),
        gradient=False,
    ),
    Record(
        "HistogramFixedWidth",
        [Sample([-1.0, 0.0, 1.5, 2.0, 5.0, np.inf], [0.0, 5.0], 5), Sample(NONE, [0, 3], 2)],
        bad=[Sample([1.0], [2.0, 2.0], 3), Sample([1.0], [0.0, 2.0], 0)],
        constants=["nbins"],
    ),
    Record("InTopKV2", [Sample(SCORES, [2, 1, 1, 5, 0], 1)], bad=[Sample(SCORES, [0], 1)]),
    Record(
        "UniqueWithCounts",
        [Sample([4, 1, 4, 4, 2]), Sample(["b", "a", "b"], out_idx="int64"), Sample(NONE)],
        bad=[Sample(integers(2, 2))],
        data_dependent=True,
    ),
    *(
        Record(
            name,
            [
                Sample([[1, 0], [2, 0], [1, 0]], [0]),
                Sample([[1, 0, 1], [0, 2, 0]], [-1], out_idx="int64"),
                Sample(["b", "a", "b"], NONE),
            ],
            bad=[Sample([[1, 2]], [2]), Sample([[1, 2]], NONE)],
            data_dependent=True,
        )
        for name in ("UniqueV2", "UniqueWithCountsV2")
    ),
    Record(
        "Bucketize",
        [
            Sample([[-1.0, 0.5], [np.nan, 7.0]], boundaries=[0.0, 0.5, 2.0]),
            Sample([3, 1, -4], boundaries=[1.0]),
            Sample(1.0, boundaries=[]),
        ],
        bad=[Sample([1.0], boundaries=[2.0, 1.0])],
    ),
    Record(
        "ListDiff",
        [Sample([4, 1, 4, 2], [1, 7]), Sample(["a", "b"], ["a"])],
        data_dependent=True,
    ),
    Record(
        "UnravelIndex",
        [Sample([5, 7, 0], [3, 4]), Sample(5, [2, 3])],
        bad=[Sample([12], [3, 4]), Sample([0], [3, 0])],
    ),
    Record(
        "Bitcast",
        [
            Sample(floats(3), type="int32"),
            Sample(floats(), type="uint8"),
            Sample(integers(3, 2), type="int64"),
        ],
        bad=[Sample(integers(3), type="int64")],
    ),
]
