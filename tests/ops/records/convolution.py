"""Convolutions, whole and depthwise. Each geometry gives a sample to all three of a kind's ops."""

import numpy as np

from tests.ops.harness import Record, Sample, floats

SAME = {"strides": [1, 1, 1, 1], "padding": "SAME"}
VALID = {"strides": [1, 1, 1, 1], "padding": "VALID"}
MARGINS = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 3, 0, 1, 2, 0, 0]}
CHANNELS_FIRST = {"data_format": "NCHW", "strides": [1, 1, 2, 1]}


def kind(names, geometries, bad):
    """Geometries are the shapes of the input, the filter and the output, and the attributes."""
    forward, for_input, for_filter = [], [], []
    for image, filter, output, attributes in geometries:
        forward.append(Sample(floats(*image), floats(*filter), **attributes))
        for_input.append(Sample(image, floats(*filter), floats(*output), **attributes))
        for_filter.append(Sample(floats(*image), filter, floats(*output), **attributes))
        # On the CPU, TensorFlow lacks NCHW, and the gradients of dilated or grouped convolutions.
        if "data_format" in attributes:
            forward[-1].but(tensorflow=False)
        # For an empty batch, its depthwise kernel leaves the filter's gradient unset.
        if not image[0]:
            for_filter[-1].gives(np.zeros(filter, np.float32))
        if {"data_format", "dilations"} & attributes.keys() or image[3] != filter[2]:
            for_input[-1].but(tensorflow=False)
            for_filter[-1].but(tensorflow=False)
    image, filter, output, attributes = geometries[0]
    misfit = floats(output[0], output[1] + 1, *output[2:])
    return [
        Record(names[0], forward, bad),
        Record(
            names[1],
            for_input,
            [Sample(image, floats(*filter), misfit, **attributes)],
            constants=["input_sizes"],
        ),
        Record(
            names[2],
            for_filter,
            [Sample(floats(*image), filter, misfit, **attributes)],
            constants=["filter_sizes"],
        ),
    ]


RECORDS = [
    *kind(
        ["Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"],
        [
            ([2, 5, 6, 3], [3, 2, 3, 4], [2, 5, 6, 4], SAME),
            ([2, 7, 8, 3], [3, 5, 3, 4], [2, 4, 3, 4], SAME | {"strides": [1, 2, 3, 1]}),
            ([1, 8, 7, 2], [3, 1, 2, 3], [1, 3, 3, 3], VALID | {"strides": [1, 2, 3, 1]}),
            ([1, 7, 6, 2], [3, 2, 2, 3], [1, 7, 6, 3], SAME | {"dilations": [1, 2, 3, 1]}),
            ([2, 4, 5, 1], [2, 3, 1, 3], [2, 6, 6, 3], VALID | MARGINS),
            ([1, 5, 4, 6], [2, 3, 3, 4], [1, 3, 4, 4], SAME | {"strides": [1, 2, 1, 1]}),
            ([2, 3, 5, 6], [3, 2, 3, 4], [2, 4, 2, 5], VALID | CHANNELS_FIRST),
            ([0, 5, 6, 3], [3, 2, 3, 4], [0, 5, 6, 4], SAME),
        ],
        bad=[
            Sample(floats(1, 4, 4, 3), floats(2, 2, 2, 4), **SAME),
            Sample(floats(1, 4, 4, 4), floats(2, 2, 2, 3), **SAME),
            Sample(floats(1, 2, 4, 1), floats(4, 2, 1, 1), **VALID),
            Sample(floats(4, 4, 3), floats(2, 2, 3, 4), **SAME),
            Sample(floats(1, 4, 4, 1), floats(0, 2, 1, 1), **SAME),
            Sample(floats(1, 4, 4, 1), floats(2, 2, 1, 1), strides=[1, 0, 1, 1], padding="SAME"),
        ],
    ),
    *kind(
        [
            "DepthwiseConv2dNative",
            "DepthwiseConv2dNativeBackpropInput",
            "DepthwiseConv2dNativeBackpropFilter",
        ],
        [
            ([2, 5, 6, 9], [3, 2, 9, 1], [2, 5, 6, 9], SAME),
            ([2, 7, 8, 3], [3, 4, 3, 2], [2, 4, 4, 6], SAME | {"strides": [1, 2, 2, 1]}),
            ([2, 3, 5, 6], [3, 2, 3, 1], [2, 3, 2, 5], VALID | CHANNELS_FIRST),
            ([0, 5, 6, 3], [3, 2, 3, 1], [0, 3, 5, 3], VALID),
        ],
        bad=[Sample(floats(1, 4, 4, 3), floats(2, 2, 1, 3), **SAME)],
    ),
]
