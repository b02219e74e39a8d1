import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

WORDS = [["a", "bc", ""], ["d", "e", "f"]]
BOUNDS = ["begin", "end", "strides"]

RECORDS = [
    Record(
        "Slice",
        [
            Sample(floats(4, 3, 5), [1, 0, 2], [2, -1, 3]),
            Sample(floats(4, 3), np.int64([4, 1]), np.int64([-1, 2])),
            Sample(WORDS, [1, 1], [1, 2]),
        ],
        bad=[
            Sample(floats(4, 3), [3, 0], [2, 1]),
            Sample(floats(4, 3), [-1, 0], [1, 1]),
            Sample(floats(4, 3), [5, 0], [-1, 1]),
            Sample(floats(4, 3), [0, 0], [-2, 1]),
            Sample(floats(4, 3), [0], [1]),
        ],
        constants=["begin", "size"],
    ),
    Record(
        "StridedSlice",
        [
            Sample(floats(7, 3, 5), [1, -2], [6, 9], [2, 1]),
            Sample(floats(7, 3), [-2, 0], [0, 0], [-3, -1], begin_mask=2, end_mask=3),
            Sample(
                floats(2, 3, 5),
                *np.int64([[0, 0, -1], [0, 0, 0], [1, 1, 1]]),
                new_axis_mask=1,
                ellipsis_mask=2,
                shrink_axis_mask=4,
            ),
            Sample(floats(4, 3), [6], [2], [1]),
            Sample(floats(0, 3), [0, 2], [0, 3], [-1, 1], end_mask=1, shrink_axis_mask=2),
            Sample(WORDS, [1, 2], [2, 3], [1, 1], shrink_axis_mask=3),
        ],
        bad=[
            Sample(floats(4, 3), [4], [5], [1], shrink_axis_mask=1),
            Sample(floats(4, 0), [-5], [-4], [1], shrink_axis_mask=1),
            Sample(floats(4), [1], [2], [-1], shrink_axis_mask=1),
            Sample(floats(4), [0], [2], [0]),
            Sample(floats(4), [0, 0], [1, 1], [1, 1]),
            Sample(floats(4, 3), [0, 0], [1], [1]),
            Sample(floats(4, 3), [0, 0], [1, 1], [1, 1], ellipsis_mask=3),
        ],
        constants=BOUNDS,
    ),
    Record(
        "StridedSliceGrad",
        [
            Sample([7, 3], [1, -1], [6, 0], [2, 1], floats(3), shrink_axis_mask=2),
            Sample([7, 2], [-2, 0], [0, 0], [-3, 1], floats(2, 1, 2), end_mask=1, new_axis_mask=2),
            Sample([4, 3], [6], [2], [1], floats(0, 3)),
        ],
        bad=[Sample([4, 3], [0], [2], [1], floats(1, 3))],
        constants=["shape", *BOUNDS],
    ),
    Record(
        "TensorStridedSliceUpdate",
        [
            Sample(floats(5, 3), [1], [5], [2], floats(2, 3)),
            Sample(floats(5, 3), [0, 1], [3, 2], [1, 1], floats(), shrink_axis_mask=2),
            Sample(floats(5, 3), [3], [3], [1], floats(0, 3)),
            Sample(np.float32([1, 2, 3]), [1], [3], [1], np.float32([[4, 5]])),
        ],
        bad=[Sample(floats(5, 3), [1], [5], [2], floats(3, 3))],
        constants=BOUNDS,
    ),
    Record(
        "Split",
        [
            Sample(-1, floats(2, 9), num_split=3),
            Sample(0, integers(0, 3), num_split=2),
            Sample(0, WORDS, num_split=1),
        ],
        bad=[Sample(1, floats(2, 5), num_split=2), Sample(2, floats(2, 4), num_split=2)],
        constants=["split_dim"],
    ),
    Record(
        "SplitV",
        [
            Sample(floats(2, 9), [3, -1, 2], -1, num_split=3),
            Sample(floats(5, 3), np.int64([0, 5]), 0, num_split=2),
        ],
        bad=[
            Sample(floats(5), [2, 2], 0, num_split=2),
            Sample(floats(5), [6, -1], 0, num_split=2),
            Sample(floats(5), [-1, -1], 0, num_split=2),
            Sample(floats(5), [7, -2], 0, num_split=2),
            Sample(floats(5), [2, 3], 0, num_split=3),
        ],
        constants=["size_splits", "split_dim"],
    ),
    Record(
        "Unpack",
        [
            Sample(floats(2, 3, 5), num=3, axis=-2),
            Sample(floats(2, 0), num=2),
            Sample(["a", "bc"], num=2),
        ],
        bad=[Sample(floats(2, 3), num=3), Sample(floats(2), num=2, axis=1), Sample(1.0, num=1)],
    ),
]
