"""Ops that bring values into a graph, or pass them on unchanged."""

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats, integers


def constant(ops):
    return [ops.Const(value=np.array([[1, 2, 3]], np.int64), dtype="int64")]


def unfed(ops, x):
    return [x + ops.Placeholder(dtype="float32", shape=[])]


def gather_controls(ops, x):
    ops.NoOp()
    return [x]


ROWS = np.float32([[1, 2, 3], [4, 5, 6]])
TIE = {"axis": 1, "other_axis": 0, "name_and_sides": ("width", "x", "y")}

RECORDS = [
    Record("Const", scenarios=[Scenario(constant, gives=[np.array([[1, 2, 3]], np.int64)])]),
    Record("Placeholder", scenarios=[Scenario(unfed, [1.0], raises="InvalidArgumentError")]),
    Record("NoOp", scenarios=[Scenario(gather_controls, [1.0], gives=[1.0])]),
    Record(
        "PlaceholderWithDefault",
        [
            Sample(floats(2, 3), shape=[None, 3]),
            Sample(integers(0), shape=None).but(compiles=False),
        ],
        data_dependent=True,
    ),
    Record("Identity", [Sample(floats(2, 3)), Sample(integers(0, 2)), Sample(["a", "bc"])]),
    Record("StopGradient", [Sample(floats(2, 3)), Sample(floats(0))]),
    Record("IdentityN", [Sample([floats(2, 3), integers(4), floats(0)])]),
    Record(
        "SameSize",
        [Sample(ROWS, ROWS[0], **TIE).gives(ROWS)],
        bad=[Sample(ROWS, ROWS[:, 0], **TIE).raises("InvalidArgumentError")],
        compiles=True,
        gradient=["input"],
    ),
    Record(
        "EnsureShape",
        [Sample(floats(2, 3), shape=[None, 3]), Sample(integers(0), shape=None)],
        bad=[Sample(floats(2, 3), shape=[None, 2]), Sample(floats(2, 3), shape=[None])],
        compiles=True,
    ),
]
