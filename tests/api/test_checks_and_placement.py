"""Numeric checks, device scopes, strategies and `tf.test`'s tools. The values are TensorFlow's."""

import contextlib
import os

import numpy as np
import pytest

import plait as tf


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_check_numerics_stops_at_the_op_that_is_not_finite(wrap):
    def clipped_log(x):
        return tf.maximum(tf.math.log(x), -np.inf * np.ones(1, "float32")) > 0

    clipped_log(tf.zeros(1))
    tf.debugging.enable_check_numerics()
    checked = wrap(clipped_log)
    assert checked(tf.constant([3.0]))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)Log is not finite.*Inf"):
        checked(tf.zeros(1))
    tf.debugging.disable_check_numerics()
    assert not wrap(lambda x: clipped_log(x))(tf.zeros(1))


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_check_numerics_covers_gradients_through_loops(wrap):
    @wrap
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            _, y = tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.sqrt(y)), (0, x))
        return tape.gradient(y, x)

    tf.debugging.enable_check_numerics()
    assert slope(tf.constant(1.0)) == 0.25
    with pytest.raises(tf.errors.InvalidArgumentError, match="not finite"):
        slope(tf.constant(0.0))


@pytest.mark.parametrize(
    ("scopes", "label"),
    [
        (["/job:a/gpu:1", "/cpu:0"], "/job:a/device:CPU:0"),
        (["/gpu:1", None], ""),
        (["/gpu:1", ""], "/device:GPU:1"),
        (["/gpu:1", "/cpu"], "/device:CPU:1"),
        ([tf.DeviceSpec(job="b"), "GPU:0"], "/job:b/device:GPU:0"),
        (["/job:a", lambda op: "/gpu:3"], "/job:a/device:GPU:3"),
        ([lambda op: "/gpu:3", "/job:a"], "/gpu:3"),
    ],
)
def test_device_scopes_merge(scopes, label):
    with tf.Graph().as_default(), contextlib.ExitStack() as stack:
        for scope in scopes:
            stack.enter_context(tf.compat.v1.device(scope))
        assert tf.constant(1).device == label


def test_bad_device_scopes_are_refused_eagerly():
    with pytest.raises(ValueError, match="bad"):
        tf.device("/bad:0")
    with pytest.raises(RuntimeError, match="function"):
        tf.device(lambda op: "")


def test_a_strategy_that_is_set_lasts_and_takes_true_means():
    strategy = tf.distribute.MirroredStrategy(cross_device_ops=tf.distribute.NcclAllReduce())
    tf.distribute.experimental_set_strategy(strategy)
    try:
        assert tf.distribute.get_strategy() is strategy
        assert tf.distribute.in_cross_replica_context()
    finally:
        tf.distribute.experimental_set_strategy(None)
    assert not tf.distribute.has_strategy()
    mean = strategy.reduce("MEAN", {"a": tf.constant([1, 2])}, 0)["a"]
    assert (mean.dtype, float(mean)) == (tf.float64, 1.5)


def test_compute_gradient_gives_both_jacobians_of_each_argument():
    both = tf.test.compute_gradient(lambda a, b: a * b, [tf.constant([1.0, 2.0]), 3.0])
    assert len(both) == 2
    for by_first, by_second in both:
        assert (by_first.tolist(), by_second.tolist()) == ([[3, 0], [0, 3]], [[1], [2]])
    turned = tf.test.compute_gradient(lambda a: a * 2j, [tf.constant(1 + 1j)])
    np.testing.assert_array_equal(turned, [[[[0, -2], [2, 0]]]] * 2)
    (symbolic,), (numeric,) = tf.test.compute_gradient(tf.stop_gradient, [1.0])
    assert (symbolic.item(), numeric.item()) == (0, 1)
    with pytest.raises(ValueError, match="list"):
        tf.test.compute_gradient(tf.sin, tf.ones(1))
    with pytest.raises(AssertionError, match="int32"):
        tf.test.compute_gradient(tf.identity, [1])


def test_a_case_makes_temporary_files_and_folders():
    case = tf.test.TestCase()
    file = case.create_tempdir("a").create_file("b/c.txt", "é")
    file.write_bytes(b"!", "a")
    assert file.read_text() == "é!" and file.full_path.endswith("a/b/c.txt")
    assert os.listdir(case.create_tempdir("a")) == []
    assert case.create_tempfile().read_bytes() == b""
    case.assertDeviceEqual("/cpu:0", "/device:CPU:0")


def test_dtypes_know_their_limits_and_kin():
    assert [dtype.limits for dtype in (tf.int8, tf.float32, tf.bool)] == [(0, 127), (0, 1), (0, 1)]
    assert len(tf.dtypes.QUANTIZED_DTYPES) == 10
    assert tf.int8.most_specific_common_supertype([tf.int8, tf.int16]) is None


def test_type_assertions_take_sparse_tensors():
    sparse = tf.SparseTensor([[0]], [1], [2])
    tf.debugging.assert_integer(sparse)
    with pytest.raises(TypeError, match="int32"):
        tf.debugging.assert_type(sparse, tf.float32)


def test_settings_for_other_devices_are_remembered_or_refused():
    experimental = tf.config.experimental
    for policy, synchronous, expected in [
        ("warn", False, ("warn", False)),
        (None, None, ("silent", True)),
    ]:
        experimental.set_device_policy(policy)
        experimental.set_synchronous_execution(synchronous)
        assert (
            experimental.get_device_policy(),
            experimental.get_synchronous_execution(),
        ) == expected
    with pytest.raises(ValueError, match="policy"):
        experimental.set_device_policy("loud")
    with pytest.raises(ValueError, match="CPU:0"):
        experimental.get_memory_usage("CPU:0")
