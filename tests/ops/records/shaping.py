import numpy as np

from tests.ops.harness import Record, Sample, booleans, floats, integers

NONE = np.zeros(0, np.int32)
WORDS = [["a", "bc", ""], ["d", "e", "f"]]

RECORDS = [
    Record(
        "Shape",
        [Sample(floats(2, 0, 5)), Sample(1.5), Sample(WORDS, out_type="int64")],
    ),
    Record("ShapeN", [Sample([floats(2, 3), floats(), floats(0)], out_type="int64")]),
    Record("Size", [Sample(floats(2, 3, 5)), Sample(floats(3, 0), out_type="int64"), Sample(1)]),
    Record("Rank", [Sample(floats(2, 0, 5)), Sample(True)]),
    Record(
        "Reshape",
        [
            Sample(floats(2, 3, 4), [4, 6]),
            Sample(floats(2, 3, 4), np.int64([3, -1, 2])),
            Sample(floats(0, 4, 6), [0, -1]),
            Sample(floats(0, 4, 6), [-1, 3]),
            Sample(floats(1, 1), NONE),
            Sample(WORDS, [-1]),
        ],
        bad=[
            Sample(floats(2, 3), [4, 2]),
            Sample(floats(2, 3), [4, -1]),
            Sample(floats(2, 3), [-1, -1]),
            Sample(floats(2, 3), [-2, 3]),
            Sample(floats(2, 3), [0, -1]),
            Sample(floats(2, 3), [[2, 3]]),
        ],
        constants=["shape"],
    ),
    Record(
        "ExpandDims",
        [Sample(floats(2, 3), 1), Sample(floats(0, 3), [-1]), Sample(integers(), np.int64(0))],
        bad=[Sample(floats(2, 3), 3), Sample(floats(2, 3), -4), Sample(floats(2), [0, 1])],
        constants=["dim"],
    ),
    Record(
        "Squeeze",
        [
            Sample(floats(1, 3, 1, 2), squeeze_dims=[0, -2]),
            Sample(floats(0, 1), squeeze_dims=[1, -1]),
            Sample(floats(1, 3, 1)).but(knowledge=["static"]),
        ],
        bad=[Sample(floats(1, 3), squeeze_dims=[1]), Sample(floats(1, 3), squeeze_dims=[2])],
    ),
    Record(
        "Transpose",
        [
            Sample(floats(2, 3, 5), [2, 0, 1]),
            Sample(integers(0, 3), np.int64([1, 0])),
            Sample(floats(2, 3, 4), [-1, 0, 1]),
            Sample(WORDS, [1, 0]),
        ],
        bad=[Sample(floats(2, 3), [0, 0]), Sample(floats(2, 3), [0]), Sample(floats(2, 3), [0, 2])],
        constants=["perm"],
    ),
    Record(
        "BroadcastTo",
        [
            Sample(floats(3, 1), [2, 3, 5]),
            Sample(floats(1, 2), np.int64([0, 2])),
            Sample(True, [3]),
        ],
        bad=[
            Sample(floats(3), [2]),
            Sample(floats(1, 3), [3]),
            Sample(floats(1), [-1]),
            Sample(1.0, 3),
        ],
        constants=["shape"],
    ),
    Record(
        "Tile",
        [
            Sample(floats(2, 3, 1), [2, 1, 4]),
            Sample(floats(2, 3), np.int64([0, 2])),
            Sample(WORDS, [1, 2]),
        ],
        bad=[Sample(floats(2, 3), [2]), Sample(floats(2), [-1])],
        constants=["multiples"],
    ),
    Record(
        "ReverseV2",
        [Sample(floats(2, 3, 5), [0, -1]), Sample(floats(0, 3), [0]), Sample(booleans(4), NONE)],
        bad=[
            Sample(floats(2, 3), [2]),
            Sample(floats(2, 3), [1, -1]),
            Sample(floats(2), 0),
            Sample(NONE, [1]),
        ],
        constants=["axis"],
    ),
    Record(
        "InvertPermutation",
        [Sample([3, 0, 2, 1]), Sample(np.zeros(0, np.int64))],
        bad=[Sample([0, 0]), Sample([1, 2]), Sample([-1, 0]), Sample([[0]])],
    ),
    Record(
        "BroadcastArgs",
        [Sample([5, 1, 3], [2, 1]), Sample(NONE, [0, 2])],
        bad=[Sample([2], [3]), Sample(2, [2])],
        knowledge=["static"],
    ),
    Record(
        "DepthToSpace",
        [
            Sample(floats(2, 3, 1, 18), block_size=3),
            Sample(floats(0, 2, 3, 4), block_size=2),
            Sample(np.arange(8.0).reshape(1, 4, 1, 2), block_size=2, data_format="NCHW").gives(
                np.float64([[[[0, 2, 1, 3], [4, 6, 5, 7]]]])
            ),
        ],
        bad=[Sample(floats(1, 2, 2, 6), block_size=2), Sample(floats(2, 2, 4), block_size=2)],
    ),
    Record(
        "SpaceToDepth",
        [
            Sample(floats(2, 6, 3, 2), block_size=3),
            Sample(floats(0, 2, 4, 3), block_size=2),
            Sample(np.arange(8.0).reshape(1, 1, 2, 4), block_size=2, data_format="NCHW").gives(
                np.float64([[[[0, 2]], [[1, 3]], [[4, 6]], [[5, 7]]]])
            ),
        ],
        bad=[Sample(floats(1, 2, 3, 1), block_size=2), Sample(floats(1, 2, 2, 1), block_size=1)],
    ),
]
