"""Convolutions, pools and patches of volumes, and the rarer ops on windows of images."""

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats

SHAPE, TAPS = (2, 5, 4, 3, 2), (3, 2, 2, 2, 3)
STRIDED = {"strides": [1, 2, 1, 2, 1], "padding": "SAME"}
LEAPING = {"strides": [1, 3, 1, 1, 1], "padding": "VALID"}
POOL = {"ksize": [1, 3, 2, 2, 1], **STRIDED}
OUTPUT, POOLED = (2, 3, 4, 2, 3), (2, 3, 4, 2, 2)
VOLUME = floats(*SHAPE)
PADDED = np.pad(VOLUME, [(0, 0), (1, 1), (0, 1), (0, 1), (0, 0)], constant_values=-9)
LARGEST = np.lib.stride_tricks.sliding_window_view(PADDED, (3, 2, 2), (1, 2, 3)).max((5, 6, 7))
LARGEST = np.ascontiguousarray(LARGEST[:, ::2, :, ::2])
DILATION = {"strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1], "padding": "SAME"}
WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
RESPONSE = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}

ROW = np.float32([1, 5, 2]).reshape(1, 1, 3, 1)


def winners(ops, row):
    flat, ones = np.zeros((1, 2, 1), np.float32), [1, 1, 1, 1]
    return [ops.DilationWinners(row, flat, strides=ones, rates=ones, padding="VALID", operand=0)]


RECORDS = [
    Record(
        "Conv3D",
        [
            Sample(VOLUME, floats(*TAPS), **STRIDED),
            Sample(floats(0, 5, 4, 3, 2), floats(*TAPS), **LEAPING),
        ],
        bad=[Sample(VOLUME[0], floats(*TAPS), **STRIDED)],
    ),
    Record(
        "Conv3DBackpropInputV2",
        [
            Sample(list(SHAPE), floats(*TAPS), floats(*OUTPUT), **STRIDED),
            Sample(list(SHAPE), floats(*TAPS), floats(2, 1, 3, 2, 3), **LEAPING),
        ],
        constants=["input_sizes"],
    ),
    Record(
        "Conv3DBackpropFilterV2",
        [Sample(VOLUME, list(TAPS), floats(*OUTPUT), **STRIDED)],
        constants=["filter_sizes"],
    ),
    Record("MaxPool3D", [Sample(VOLUME, **POOL)], bad=[Sample(VOLUME[0], **POOL)]),
    Record("MaxPool3DGrad", [Sample(VOLUME, LARGEST, floats(*POOLED), **POOL)], gradient=["grad"]),
    Record(
        "MaxPool3DGradGrad", [Sample(VOLUME, LARGEST, floats(*SHAPE), **POOL)], gradient=["grad"]
    ),
    Record("AvgPool3D", [Sample(VOLUME, **POOL)]),
    Record(
        "AvgPool3DGrad",
        [Sample(list(SHAPE), floats(*POOLED), **POOL)],
        constants=["orig_input_shape"],
    ),
    Record("ExtractVolumePatches", [Sample(VOLUME, ksizes=POOL["ksize"], **STRIDED)]),
    Record("LRN", [Sample(floats(1, 2, 3, 5), **RESPONSE)], bad=[Sample(floats(2, 3))]),
    Record("LRNGrad", [Sample(*floats(3, 1, 2, 3, 5), **RESPONSE)]),
    Record(
        "MaxPoolWithArgmax",
        [Sample(VOLUME[0], **WINDOW), Sample(VOLUME[1], include_batch_in_index=True, **WINDOW)],
    ),
    Record("DilationWinners", scenarios=[Scenario(winners, [ROW], [np.int64([[[[2], [2]]]])])]),
    Record(
        "Dilation2D",
        [Sample(floats(2, 5, 4, 3), floats(3, 2, 3), **DILATION)],
        bad=[Sample(floats(2, 5, 4, 3), floats(3, 2, 2), **DILATION)],
    ),
    *(
        Record(
            f"Dilation2DBackprop{operand}",
            [Sample(floats(2, 5, 4, 3), floats(3, 2, 3), floats(2, 3, 4, 3), **DILATION)],
            gradient=["out_backprop"],
        )
        for operand in ("Input", "Filter")
    ),
]
