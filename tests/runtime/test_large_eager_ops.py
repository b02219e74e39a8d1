import numpy as np
import pytest

import plait as tf
from plait._src.runtime import eager


def test_one_plan_serves_large_operands_of_any_size():
    rng = np.random.default_rng(0)
    eager._plan.cache_clear()
    for rows in (300, 411):
        a, b = rng.normal(size=(rows, 250)), rng.normal(size=(250, 40))
        np.testing.assert_allclose(tf.matmul(a, b), a @ b, 1e-9, 1e-12)
    assert eager._plan.cache_info()[:2] == (1, 1)


def test_errors_are_those_of_small_ops():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)300 and 299.*test_large_eager"):
        tf.matmul(tf.ones([300, 300]), tf.ones([299, 300]))
