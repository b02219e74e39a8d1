"""Records of comparisons, logic and selection."""

import numpy as np

from tests.ops.harness import Record, Sample, booleans, floats, integers

EDGES = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1], np.float32)
MISFIT = Sample(floats(2, 3), floats(2))


def comparison(op, *more):
    samples = [
        Sample(EDGES[:, None], EDGES),
        Sample(integers(2, 1, low=0, high=3), integers(5, low=0, high=3)),
        Sample(np.uint8([1, 200]), np.uint8(100)),
        Sample(floats(0), 1.0),
    ]
    return Record(op, [*samples, *more], bad=[MISFIT])


def equality(op):
    return comparison(
        op,
        Sample(["a", "b"], "a"),
        Sample([[True], [False]], [True, False]),
        Sample([1, 2], [[1], [2]], incompatible_shape_error=False),
        # With open sizes the static shape is that of the broadcast, as it is in TensorFlow.
        Sample([1, 2], [1, 2, 3], incompatible_shape_error=False).but(knowledge=["static"]),
    )


def logical(op):
    samples = [Sample([[True], [False]], [True, False]), Sample(booleans(0), True)]
    return Record(op, samples, bad=[Sample(booleans(2), booleans(3))])


def bitwise(op, *more):
    samples = [Sample(integers(2, 1), integers(3, low=0)), Sample(np.uint8([200]), np.uint8(3))]
    return Record(op, [*samples, *more], bad=[Sample(floats(2), floats(2))])


RECORDS = [
    *map(comparison, ["Less", "LessEqual", "Greater", "GreaterEqual"]),
    *map(equality, ["Equal", "NotEqual"]),
    *(
        Record(op, [Sample(EDGES), Sample(floats(0))], bad=[Sample([1])])
        for op in ["IsNan", "IsInf", "IsFinite"]
    ),
    *map(logical, ["LogicalAnd", "LogicalOr"]),
    Record("LogicalNot", [Sample([True, False]), Sample(booleans(0))]),
    *map(bitwise, ["BitwiseAnd", "BitwiseOr", "BitwiseXor"]),
    *(bitwise(op, Sample(-8, [-1, 31, 33])) for op in ["LeftShift", "RightShift"]),
    Record("Invert", [Sample(integers(2, 3)), Sample(np.uint8([200]))]),
    Record(
        "SelectV2",
        [
            Sample([[True], [False]], floats(3), floats(5, 1, 1)),
            Sample(booleans(0), 1.0, 2.0),
            Sample(True, integers(2), integers(2)),
            Sample([True, False], "a", "b"),
        ],
        bad=[Sample(booleans(2), floats(3), floats(3))],
    ),
    Record(
        "Select",
        [
            Sample(booleans(2, 3), floats(2, 3), floats(2, 3)),
            Sample([True, False], floats(2, 3), floats(2, 3)),
            Sample(False, integers(3), integers(3)),
            Sample(booleans(0), floats(0, 3), floats(0, 3)),
        ],
        bad=[
            Sample(booleans(3), floats(2, 3), floats(2, 3)),
            Sample(booleans(3), floats(3), floats(1)),
            Sample(booleans(1, 3), floats(2, 3), floats(2, 3)),
            Sample(booleans(1), 1.0, 2.0),
        ],
    ),
]
