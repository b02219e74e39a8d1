"""Pools and their gradients."""

import numpy as np

from tests.ops.harness import Record, Sample, floats

TILED = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
OVERLAPPING = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
PADDED = TILED | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 0, 1, 0, 0]}


def largest(image, ksize, strides, margins=((0, 0), (0, 0)), **_):
    padded = np.pad(image, [(0, 0), *margins, (0, 0)], constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, ksize[1:3], (1, 2))
    return windows[:, :: strides[1], :: strides[2]].max((4, 5))


image, level, empty = floats(2, 5, 7, 3), np.ones((1, 4, 2, 3), np.float32), floats(0, 4, 6, 3)
CASES = [
    (image, largest(image, **TILED), TILED),
    (image, largest(image, **OVERLAPPING, margins=[(1, 1), (0, 1)]), OVERLAPPING),
    (level, largest(level, **TILED), TILED),
    (empty, largest(empty, **TILED), TILED),
]
POOLED = [Sample(image, **TILED), Sample(image, **OVERLAPPING), Sample(empty, **TILED)]
UNPOOLABLE = [
    Sample(floats(4, 4, 3), **TILED),
    Sample(floats(1, 2, 4, 1), ksize=[1, 4, 1, 1], strides=[1, 1, 1, 1], padding="VALID"),
    Sample(image, ksize=[1, 0, 1, 1], strides=[1, 1, 1, 1], padding="VALID"),
]

RECORDS = [
    Record("MaxPool", [*POOLED, Sample(image, **PADDED)], UNPOOLABLE),
    Record("AvgPool", POOLED, UNPOOLABLE),
    Record(
        "MaxPoolGrad",
        [Sample(x, y, floats(*y.shape), **attributes) for x, y, attributes in CASES],
        [Sample(image, largest(image, **TILED), floats(2, 3, 3, 3), **TILED)],
        gradient=["grad"],
    ),
    Record(
        "MaxPoolGradGrad",
        [Sample(x, y, floats(*x.shape), **attributes) for x, y, attributes in CASES[:3]],
        [Sample(image, largest(image, **TILED), floats(2, 5, 6, 3), **TILED)],
        gradient=["grad"],
    ),
    Record(
        "AvgPoolGrad",
        [Sample(x.shape, floats(*y.shape), **attributes) for x, y, attributes in CASES],
        [Sample(image.shape, floats(2, 3, 3, 3), **TILED).raises("InvalidArgumentError")],
        constants=["orig_input_shape"],
    ),
]
