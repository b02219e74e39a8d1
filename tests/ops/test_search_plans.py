"""The unrolled bisection against the NumPy kernel."""

import numpy as np
import pytest

import plait as tf


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    ("length", "dtype"), [(1, "float64"), (8, "int64"), (15, "uint8"), (37, "float32")]
)
def test_ties_nan_and_disorder_give_the_kernel_s_places(callbacks, side, length, dtype):
    draws = np.random.default_rng(length)
    levels = [*range(20), *([np.nan, np.inf, -np.inf, -0.0] if "float" in dtype else [])]
    rows, values = (draws.choice(levels, (4, count)).astype(dtype) for count in (length, 99))
    rows[:3].sort()

    def search(rows, values):
        return tf.searchsorted(rows, values, side)

    for count in (4, None):
        specs = [tf.TensorSpec([count, length], dtype), tf.TensorSpec([count, None], dtype)]
        run = tf.function(search, specs)
        for some in (values, values[:, :0]):
            np.testing.assert_array_equal(run(rows, some), search(rows, some), strict=True)
    assert not callbacks
