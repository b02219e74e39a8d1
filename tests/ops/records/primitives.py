"""The structural primitives. TensorFlow has none of them, so NumPy gives the expected values."""

import functools

import numpy as np

from plait._src.ops.primitives import Walk
from tests.ops.harness import Record, Sample, floats, integers

Primitive = functools.partial(Record, compiles=True, knowledge=("static", "open"))

grid, line, table = floats(3, 19), floats(21), floats(2, 5, 3)
left, right = floats(2, 7, 5), floats(2, 5, 19)
patches, weights = floats(3, 4, 2, 5), floats(2, 5, 7)
rows, updates = integers(4, 3), integers(3, 3)
windows = np.lib.stride_tricks.sliding_window_view(line, 3)[::2]
added, replaced = rows.copy(), rows.copy()
np.add.at(added, [2, 0, 2], updates)
replaced[[3, 1]] = updates[[0, 2]]
runs = np.stack([rows[0], updates[0] + updates[1], rows[2], updates[2]])

RECORDS = [
    Primitive(
        "Sizes", [Sample(values=[4, 0, 7], shape=[3], dtype="int64").gives(np.int64([4, 0, 7]))]
    ),
    Primitive(
        "Iota",
        [
            Sample(size=19, dtype="int32").gives(np.arange(19, dtype=np.int32)),
            Sample(size=0, dtype="float32").gives(np.zeros(0, np.float32)),
        ],
    ),
    Primitive(
        "Reindex",
        [
            Sample(grid, starts=[2, 1], walks=[Walk(1, 9, 2), Walk(0, 3, -1)]).gives(
                grid[::-1, 1::2].T
            ),
            Sample(line, starts=[0], walks=[Walk(0, 10, 2), Walk(0, 3)]).gives(windows),
            Sample(line, starts=[0], walks=[Walk(None, 2), Walk(0, 21)]).gives(
                np.stack([line, line])
            ),
            Sample(line, starts=[30], walks=[Walk(0, 0)]).gives(line[:0]),
        ],
        bad=[
            Sample(line, starts=[1], walks=[Walk(0, 21)]),
            Sample(line, starts=[1], walks=[Walk(0, 3, -1)]),
        ],
    ),
    Primitive(
        "Regroup",
        [
            Sample(table, shape=[6, 5]).gives(table.reshape(6, 5)),
            Sample(floats(0, 3), shape=[5, 0]).gives(floats(5, 0)),
        ],
        bad=[Sample(table, shape=[7, 5])],
    ),
    Primitive(
        "Reduce",
        [
            Sample(grid, kind="sum", axes=[1]).gives(grid.sum(1, keepdims=True)),
            Sample(table, kind="max", axes=[0, 2]).gives(table.max((0, 2), keepdims=True)),
            Sample(rows, kind="product", axes=[0]).gives(rows.prod(0, np.int32, keepdims=True)),
            Sample([1.0, np.nan, 0.0], kind="min", axes=[0]).gives([np.nan]),
            Sample(floats(0, 2), kind="min", axes=[0]).gives([[np.inf, np.inf]]),
        ],
    ),
    Primitive(
        "Join",
        [Sample([grid, floats(3, 0), -grid], axis=1).gives(np.hstack([grid, -grid]))],
        bad=[Sample([grid, floats(2, 19)], axis=1)],
    ),
    Primitive(
        "Surround",
        [
            Sample(grid, 7.0, margins=[(1, 0), (2, 3)]).gives(
                np.pad(grid, [(1, 0), (2, 3)], constant_values=7)
            ),
            Sample(integers(0), 4, margins=[(1, 1)]).gives([4, 4]),
        ],
        bad=[Sample(line, [7.0], margins=[(1, 0)])],
    ),
    Primitive(
        "Contract",
        [
            Sample(left, right, batch_rank=1).gives(left @ right),
            Sample(patches, weights, batch_rank=0).gives(np.tensordot(patches, weights, 2)),
            Sample(floats(2, 0), floats(0, 3), batch_rank=0).gives(np.zeros((2, 3), np.float32)),
        ],
        bad=[Sample(floats(2, 3), floats(4, 5), batch_rank=0)],
    ),
    Primitive(
        "Take",
        [
            Sample(table, [4, 0, 4, 1]).gives(table[:, [4, 0, 4, 1]]),
            Sample(table, integers(0)).gives(table[:, :0]),
        ],
        bad=[Sample(table, [5]), Sample(table, [-1])],
    ),
    Primitive(
        "Scatter",
        [
            Sample(rows, [2, 0, 2], updates, kind="sum").gives(added),
            Sample(rows, [3, -1, 1], updates, kind="replace", skip_negative=True).gives(replaced),
            Sample(rows, [1, 1, 3], updates, kind="sum", in_order=True).gives(runs),
        ],
        bad=[
            Sample(rows, [2, 4, 2], updates, kind="sum"),
            Sample(rows, [2, -1, 2], updates, kind="sum"),
            Sample(rows, [2, 0], updates, kind="sum"),
            Sample(rows, [0, 2, 1], updates, kind="sum", in_order=True),
        ],
    ),
    Primitive(
        "Scan",
        [
            Sample(table, kind="sum", exclusive=False, reverse=False).gives(table.cumsum(1)),
            Sample(np.int32([[[2], [3], [5]]]), kind="product", exclusive=True, reverse=True).gives(
                np.int32([[[15], [5], [1]]])
            ),
        ],
    ),
    Primitive(
        "Greatest",
        [Sample(np.float32([[1, 7, np.nan, 7, -9]]), count=3).gives(np.int64([[2, 1, 3]]))],
        bad=[Sample(grid, count=20)],
    ),
    # The first block for a key and a counter of zeros, as Salmon et al. give it.
    Primitive(
        "RandomWords",
        [
            Sample(np.zeros(3, np.uint64), count=3).gives(
                np.uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C]).view(np.int32)
            )
        ],
    ),
    Primitive(
        "NextStream",
        [Sample(np.int64(0), seed=3, seed2=-1).gives(np.uint64([3, 0, 2**64 - 1]))],
        compiles=False,
    ),
    Primitive(
        "Polar",
        [Sample(np.exp([-2.0]), np.zeros(1)).gives(np.float64([0, 2]))],
        compiles=False,
    ),
    Primitive(
        "Reinterpret",
        [Sample(np.float32([1, -0.0]), dtype="int32").gives(np.int32([0x3F800000, -(2**31)]))],
        bad=[Sample(line, dtype="int8")],
    ),
    Primitive("Term", [Sample(grid, grid[0]).gives(grid * grid[0])]),
    Primitive(
        "Checked",
        [Sample(line, line < 9, message="Too large.").gives(line)],
        bad=[Sample(line, line < 1.8, message="Too large.")],
    ),
]
