"""Fused batch normalization."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, positive


def sample(shape, channels, statistics=None, **attributes):
    count = channels if statistics is None else statistics
    vectors = floats(channels), floats(channels), floats(count), positive(count)
    return Sample(floats(*shape), *vectors, **attributes)


def inference(shape, data_format, spare=()):
    """TensorFlow leaves the last outputs unset in inference, so the values are worked out here."""
    axis = data_format.index("C")
    result = sample(shape, shape[axis], data_format=data_format, is_training=False, epsilon=0.01)
    x, scale, offset, mean, variance = result.inputs
    y = (np.moveaxis(x, axis, -1) - mean) / np.sqrt(variance + 0.01) * scale + offset
    return result.gives(np.moveaxis(y, -1, axis), mean, variance, mean, variance, *spare)


def version(op, *samples):
    bad = [sample([2, 3, 4, 5], 4), sample([2, 3, 4, 5], 5, 0, is_training=False)]
    return Record(op, samples, bad, gradient=["x", "scale", "offset"], differentiable_outputs=[0])


RECORDS = [
    version(
        "FusedBatchNorm",
        inference([2, 3, 4, 5], "NHWC"),
        sample([2, 3, 4, 5], 5, 0),
    ),
    version("FusedBatchNormV2", inference([2, 3, 4, 5], "NCHW")),
    version(
        "FusedBatchNormV3",
        sample([2, 3, 4, 5], 3, data_format="NCHW", exponential_avg_factor=0.25),
        inference([2, 1, 3, 4, 5], "NDHWC", spare=[0.0]),
    ),
]
