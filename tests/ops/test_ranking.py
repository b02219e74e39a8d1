"""The quick ways to rank long rows, against a plain sort."""

import numpy as np
import pytest

from plait._src.ops.ranking import greatest_places


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64, np.float16])
@pytest.mark.parametrize("has_ties", [False, True])
def test_ties_keep_their_order_and_nan_is_greatest(dtype, has_ties):
    draws = np.random.default_rng(0)
    x = draws.permuted(np.tile(np.arange(-50, 50), (3, 1)), axis=1).astype(dtype)
    if has_ties:
        is_float = np.issubdtype(dtype, np.floating)
        limits = np.finfo(dtype) if is_float else np.iinfo(dtype)
        strange = [np.nan, -np.nan, np.inf, -np.inf, -0.0] if is_float else []
        x[:, ::2] = draws.choice(np.array([limits.min, limits.max, 0, 7, *strange], dtype), (3, 50))
    expected = [
        sorted(range(100), key=lambda i: (0, 0) if row[i] != row[i] else (1, -row[i]))
        for row in x.tolist()
    ]
    for count in (0, 1, 49, 50, 100):
        assert greatest_places(x, count).tolist() == [row[:count] for row in expected]
    assert greatest_places(x[:0], 5).shape == (0, 5)
