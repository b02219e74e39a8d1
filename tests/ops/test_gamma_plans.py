"""The compiled series for `lgamma` and `digamma`, over the whole line."""

import numpy as np
import pytest

import plait as tf
from plait._src.core.registry import OPS


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-7), (np.float64, 1e-13)])
@pytest.mark.parametrize("name", ["Lgamma", "Digamma"])
def test_the_series_give_the_kernels_values(name, dtype, tolerance):
    magnitudes = np.concatenate([np.logspace(-30, 38, 500), np.arange(0, 30, 0.125), [np.inf]])
    x = np.concatenate([magnitudes, -magnitudes, [np.nan]]).astype(dtype)
    found = tf.function(lambda x: OPS[name](x))(tf.constant(x)).numpy()
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(found, OPS[name].kernel(x), tolerance, 3e-14)
    assert name == "Digamma" or not found[(x == 1) | (x == 2)].any()
