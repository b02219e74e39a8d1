"""Elementwise activations, and biases."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

EXTREMES = [-np.inf, -200.0, -20.0, -1e-6, 0.0, 6.0, 20.0, 200.0, np.inf]


def activation(op, *more, **attributes):
    samples = [
        Sample(floats(3, 7, low=-8, high=8), **attributes),
        Sample(floats(0, 2), **attributes),
        Sample(EXTREMES, **attributes),
        Sample(floats(5, dtype="float16"), **attributes),
    ]
    return Record(op, [*samples, *more], bad=[Sample([True], **attributes).raises(REFUSED)])


def slope(op, **attributes):
    samples = [
        Sample(floats(3, 7), floats(3, 7, low=-1, high=8), **attributes),
        Sample(floats(0, 2), floats(0, 2), **attributes),
        Sample([1.0, 2.0, np.inf], [0.0, 6.0, -0.5], **attributes).but(gradient=False),
    ]
    # TensorFlow's kernels refuse these too, but some only after reading out of bounds.
    return Record(op, samples, bad=[Sample(floats(3), floats(1), **attributes).raises(REFUSED)])


REFUSED = "InvalidArgumentError"
RECORDS = [
    activation("Relu", Sample(integers(4)), Sample([np.nan, 1.0])),
    activation("Relu6", Sample(integers(4))),
    activation("LeakyRelu", Sample(floats(4, dtype="float64"), alpha=1.3), alpha=0.1),
    activation("Elu"),
    activation("Selu"),
    activation("Softplus"),
    activation("Softsign"),
    slope("ReluGrad"),
    slope("Relu6Grad"),
    slope("LeakyReluGrad", alpha=0.3),
    slope("EluGrad"),
    slope("SeluGrad"),
    slope("SoftplusGrad"),
    slope("SoftsignGrad"),
    Record(
        "BiasAdd",
        [
            Sample(floats(2, 3, 5), floats(5)),
            Sample(floats(2, 3, 4, 5), floats(3), data_format="NCHW"),
            Sample(integers(0, 3), integers(3)),
        ],
        bad=[
            Sample(floats(2, 3), floats(1)),
            Sample(floats(3), floats(3)),
            Sample(floats(2, 3), floats(1, 3)),
        ],
    ),
    Record(
        "BiasAddGrad",
        [
            Sample(floats(2, 3, 5)),
            Sample(floats(2, 3, 4, 5), data_format="NCHW"),
            Sample(floats(0, 3)),
        ],
        bad=[Sample(floats(3))],
    ),
]
