"""The gradient of fused batch normalization, as one op."""

from tests.ops.harness import Record, Sample, floats, positive


def sample(shape, channels, *spare, **attributes):
    vectors = floats(channels), floats(channels), positive(channels)
    return Sample(floats(*shape), floats(*shape), *vectors, *spare, **attributes)


RECORDS = [
    Record(
        "FusedBatchNormGrad",
        [sample([2, 3, 4, 5], 5)],
        bad=[sample([2, 3, 4, 5], 4)],
        # It needs the statistics to be those of `x`. tests/saving/test_model_ops.py has them.
        gradient=False,
    ),
    Record(
        "FusedBatchNormGradV3",
        [sample([2, 3, 4, 5], 5, floats(), is_training=False)],
        gradient=["y_backprop", "x", "scale"],
    ),
]
