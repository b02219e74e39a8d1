"""Records of powers, logarithms, and the circular, hyperbolic and error functions."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, positive

EDGES = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 1e-20, 80, -80, 200], np.float32)


def function(op, low=-2.0, high=2.0, **settings):
    samples = [
        Sample(floats(2, 7, low=low, high=high)),
        Sample(floats(5, low=low, high=high, dtype="float64")),
        Sample(floats(0)),
        Sample(EDGES).but(gradient=False),
    ]
    return Record(op, samples, bad=[Sample([1])], **settings)


def backward(op):
    samples = [
        Sample(positive(2, 3), floats(2, 3)),
        Sample(floats(0), floats(0)),
        Sample(EDGES[:4], np.zeros(4, np.float32)).but(gradient=False),
        Sample(np.complex64([1 + 2j]), np.complex64([0.5 - 1j])),
    ]
    return Record(op, samples, bad=[Sample(floats(2), floats(3))])


RECORDS = [
    *map(function, ["Exp", "Expm1", "Tanh", "Sigmoid", "Sin", "Cos", "Atan", "Asinh"]),
    *map(function, ["Sinh", "Cosh", "Erf", "Erfc"]),
    *(function(op, 0.1, 4) for op in ["Log", "Log1p", "Sqrt", "Rsqrt"]),
    *(function(op, -0.9, 0.9) for op in ["Tan", "Asin", "Acos", "Atanh"]),
    function("Acosh", 1.1, 4),
    *map(backward, ["SqrtGrad", "RsqrtGrad", "TanhGrad", "SigmoidGrad"]),
    Record(
        "Atan2",
        [Sample(floats(2, 3), floats(3)), Sample(floats(0), 1.0)],
        bad=[Sample(floats(2), floats(3))],
    ),
    Record(
        "Pow",
        [
            Sample(positive(2, 1), floats(3)),
            Sample(floats(0), floats(0)),
            Sample(EDGES[:7, None], EDGES[:7]),
            Sample([-2.0, -2.0, -2.0], [2.0, 3.0, 0.5]),
            Sample([[2], [-3], [0]], [0, 1, 31]),
            *(
                Sample(EDGES, power).but(constants=["y"], gradient=False)
                for power in (0.5, 1.0, 2.0, 3.0, -1.0)
            ),
            Sample(floats(3), [[2.0]]).but(constants=["y"]),
        ],
        bad=[Sample([2, 1], [1, -1]), Sample(floats(2), floats(3))],
    ),
]
