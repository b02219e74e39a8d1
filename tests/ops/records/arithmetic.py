"""Records of the arithmetic ops, the quotients, and the op that undoes a broadcast."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, integers, positive

EDGES = np.array([np.nan, np.inf, -np.inf, 0, 1, -1], np.float32)
EDGE_PAIRS = Sample(EDGES[:, None], EDGES)
LIMITS = np.array([2**31 - 1, -(2**31), 7, -7], np.int32)
MISFIT = Sample(floats(2, 3), floats(2))
BY_ZERO = Sample([4, 5], [2, 0])
# For these two TensorFlow raises InternalError, though the fault is the caller's as in the rest.
BY_ZERO_TRUNCATED = Sample([4, 5], [2, 0]).raises("InvalidArgumentError")
SIGNS = Sample([[7], [-7], [6], [0]], [2, -2, 3])
HALVES = np.array([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 0.49999997, 1e10], np.float32)


def complexes(*shape):
    return (floats(*shape) + 1j * floats(*shape)).astype(np.complex64)


def binary(op, *more, right=floats, bad=(), **settings):
    samples = [Sample(floats(2, 1, 3), right(5, 1)), Sample(floats(0, 3), right(3)), *more]
    return Record(op, samples, bad=[MISFIT, *bad], **settings)


def unary(op, *more, **settings):
    return Record(op, [Sample(floats(2, 3)), Sample(floats(0)), Sample(EDGES), *more], **settings)


RECORDS = [
    binary(
        "AddV2",
        EDGE_PAIRS,
        Sample(LIMITS, 1),
        Sample(floats(3, dtype="bfloat16"), floats(dtype="bfloat16")),
        Sample(["a", "b"], "c").gives(["ac", "bc"]),
        bad=[Sample(floats(2), integers(2))],
    ),
    binary("Add", Sample("a", "b")),
    binary("Sub", Sample(LIMITS, 1), Sample(np.uint8([1, 200]), np.uint8(2))),
    binary("Mul", EDGE_PAIRS, Sample(LIMITS, 3), Sample(complexes(2), complexes(2))),
    binary("SquaredDifference", Sample(integers(3), 4), Sample(complexes(2), complexes(2))),
    binary("RealDiv", EDGE_PAIRS, right=positive),
    binary("Div", SIGNS, right=positive, bad=[BY_ZERO]),
    binary("DivNoNan", EDGE_PAIRS, right=positive),
    binary("MulNoNan", EDGE_PAIRS),
    binary("FloorDiv", SIGNS, EDGE_PAIRS, Sample(LIMITS, -1), Sample(1.0, 0.1), bad=[BY_ZERO]),
    binary("FloorMod", SIGNS, EDGE_PAIRS, Sample(LIMITS, -1), bad=[BY_ZERO]),
    binary("TruncateDiv", SIGNS, Sample(LIMITS, 3), bad=[BY_ZERO_TRUNCATED]),
    binary("TruncateMod", SIGNS, bad=[BY_ZERO_TRUNCATED]),
    binary("Maximum", EDGE_PAIRS, Sample(LIMITS, 0)),
    binary("Minimum", EDGE_PAIRS, Sample(np.uint8([1, 200]), np.uint8(100))),
    unary("Neg", Sample(LIMITS)),
    unary("Abs", Sample(LIMITS)),
    unary("Sign", Sample(LIMITS), Sample(np.complex64([3 - 4j, 0])).but(gradient=False)),
    unary("Square", Sample(LIMITS)),
    unary("Reciprocal", bad=[Sample(["a"])]),
    unary("Floor", Sample(HALVES), bad=[Sample([1])]),
    unary("Ceil", Sample(HALVES)),
    unary("Round", Sample(HALVES), Sample(LIMITS)),
    unary("Rint", Sample(HALVES)),
    Record("ComplexAbs", [Sample(complexes(2, 3))]),
    Record("Conj", [Sample(complexes(2, 3))]),
    Record(
        "AddN",
        [
            Sample([floats(2, 3), floats(2, 3), floats(2, 3)]),
            Sample([floats(0)]),
            Sample([LIMITS, LIMITS]),
        ],
        bad=[Sample([floats(3), floats(1)]), Sample([floats(3), floats(1, 3)])],
    ),
    Record(
        "ClipByValue",
        [
            Sample(floats(2, 5), -0.5, 0.7),
            Sample(floats(7), floats(7, high=0), positive(7)),
            Sample(EDGES, 3.0, 2.0),
            Sample(integers(0), 1, 2),
            Sample(np.complex64([3 - 4j]), np.complex64(0), np.complex64(1 + 1j)).but(
                gradient=False
            ),
        ],
        bad=[Sample(floats(2, 3), floats(3), floats(3))],
    ),
    Record(
        "SumToShape",
        [
            Sample(np.ones((2, 3, 5), np.float32), [3, 1]).gives([[10.0]] * 3),
            Sample(np.arange(6.0).reshape(2, 3), [1, 3]).gives(np.array([[3.0, 5, 7]])),
            Sample([[1.0, 2.0]], [1, 2]).gives([[1.0, 2.0]]),
            Sample(floats(0, 2), [1, 2]).gives([[0.0, 0.0]]),
            Sample(floats(0, 2), [0, 1]).gives(floats(0, 1)),
            Sample([1, 2], integers(0)).gives(3),
        ],
        bad=[Sample(floats(2, 3), [2, 2]), Sample(floats(3), [1, 3])],
        constants=["shape"],
    ),
    Record(
        "Cast",
        [
            Sample(floats(2, 3), DstT="float64").but(gradient=False),
            Sample([-1.9, -0.5, 0.0, 2.7], DstT="int32"),
            Sample(EDGES, DstT="bool"),
            Sample([True, False], DstT="float32"),
            Sample([300, -1], DstT="uint8"),
            Sample(np.uint8([200]), DstT="int32"),
            Sample(np.int64([2**32 + 5, -3]), DstT="int32"),
            Sample(LIMITS, DstT="int64"),
            Sample(integers(0), DstT="float32"),
            Sample(integers(3), DstT="bfloat16"),
            Sample(complexes(2), DstT="float32"),
        ],
        bad=[Sample(["1"], DstT="float32"), Sample([1], DstT="string")],
    ),
]
