"""Variables that stay packed between calls, and every way in which they can stop being steady."""

import gc
import threading
import weakref

import numpy as np
import pytest

import plait as tf
from plait._src.runtime import packing, steady_weights

DRAWS = np.random.default_rng(0)


def whole_numbers(*shape):
    return DRAWS.integers(-3, 4, shape).astype(np.float32)


@pytest.fixture
def packings(monkeypatch):
    """A weak reference to each packed form that has been made."""
    made = []
    for name in ("pack_constant", "spread_constant"):

        def noting(*arguments, pack=getattr(packing, name)):  # noqa: B008
            packed = pack(*arguments)
            made.append(weakref.ref(packed))
            return packed

        monkeypatch.setattr(packing, name, noting)
    return made


def product_with(w, **options):
    return tf.function(lambda x: tf.matmul(x, w, **options), [tf.TensorSpec([None, None])])


@pytest.mark.parametrize(("depth", "columns"), [(600, 130), (2100, 20), (70, 200)])
@pytest.mark.parametrize("flip", [False, True])
def test_the_bits_are_the_same_before_and_after(packings, depth, columns, flip):
    w = DRAWS.normal(size=(depth, columns)).astype(np.float32)
    for rows in (1, 5, 40):
        run = product_with(tf.Variable(w.T.copy() if flip else w), transpose_b=flip)
        x = DRAWS.normal(size=(rows, depth)).astype(np.float32)
        results = [run(x).numpy() for _ in range(5)]
        np.testing.assert_allclose(results[0], x @ w, atol=1e-3)
        np.testing.assert_array_equal(results[-1], results[0])
    assert len(packings) == 3


CHANGES = {
    "assign": lambda w: w.assign(w * 2),
    "assign_add": lambda w: w.assign_add(tf.ones_like(w)),
    "scatter": lambda w: w.scatter_add(tf.IndexedSlices(tf.ones_like(w[:1]), [2])),
    "slice": lambda w: w[1].assign(tf.zeros_like(w[1])),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function])
def test_every_change_is_seen(packings, change, wrap):
    w, x = tf.Variable(whole_numbers(128, 96)), whole_numbers(20, 128)
    run, step = product_with(w), wrap(lambda: CHANGES[change](w))
    for calls in (40, 5, 1, 1):
        for _ in range(calls):
            np.testing.assert_array_equal(run(x), x @ w.numpy())
        step()
    assert [each() for each in packings] == [None, None]


def test_a_filter(packings):
    w, x = tf.Variable(whole_numbers(3, 3, 32, 64)), tf.constant(whole_numbers(2, 9, 9, 32))
    run = tf.function(lambda x: tf.nn.conv2d(x, w, 1, "SAME"))
    for _ in range(2):
        for _ in range(4):
            np.testing.assert_array_equal(run(x), tf.nn.conv2d(x, w, 1, "SAME"))
        w.assign_add(whole_numbers(3, 3, 32, 64))
    assert len(packings) == 1


def test_a_variable_in_training_is_seldom_packed(packings):
    w, x = tf.Variable(whole_numbers(128, 96)), whole_numbers(20, 128)
    run = product_with(w)
    for _ in range(300):
        run(x)
        w.assign(-w)
    assert len(packings) == 3


def test_plans_share_one_copy_and_free_it(packings):
    w, x = tf.Variable(whole_numbers(128, 96)), whole_numbers(20, 128)
    runs = [product_with(w) for _ in range(6)]
    for run in runs:
        run(x)
    assert len(packings) == 1 and packings[0]() is not None
    del runs, run
    gc.collect()
    assert packings[0]() is None


def test_a_plan_keeps_only_so_much(packings, monkeypatch):
    monkeypatch.setattr(steady_weights, "_MOST_BYTES", 2 * 128 * 128 * 4)
    weights, x = [tf.Variable(whole_numbers(128, 128)) for _ in range(4)], whole_numbers(20, 128)
    run = tf.function(lambda x: [x @ w for w in weights])
    for _ in range(5):
        np.testing.assert_array_equal(run(tf.constant(x)), [x @ w.numpy() for w in weights])
    assert len(packings) == 2


def test_all_plans_together_keep_only_so_much(packings, monkeypatch):
    gc.collect()
    room = steady_weights._bytes_held() + 2 * 128 * 128 * 4
    monkeypatch.setattr(steady_weights, "_MOST_BYTES_IN_ALL", room)
    runs = [product_with(tf.Variable(whole_numbers(128, 128))) for _ in range(4)]
    for run in runs * 5:
        run(whole_numbers(20, 128))
    assert len(packings) == 2


def test_tiny_taps_give_the_same_bits_before_and_after(packings):
    taps = DRAWS.normal(size=(3, 3, 64, 64)) * np.logspace(-39, -30, 64)
    w, x = tf.Variable(taps, dtype=tf.float32), tf.constant(whole_numbers(1, 12, 12, 64) * 100)
    run = tf.function(lambda x: tf.nn.conv2d(x, w, 1, "SAME"))
    results = [run(x).numpy() for _ in range(4)]
    np.testing.assert_array_equal(results[-1], results[0])
    assert len(packings) == 1


def test_a_product_and_a_read_see_the_same_value_while_another_thread_assigns(monkeypatch):
    w, x = tf.Variable(tf.zeros([128, 96])), tf.ones([20, 128])
    run = tf.function(lambda: (x @ w, w[0, 0]))
    offer = steady_weights.SteadyWeights.offer

    def then_assign(self, values):
        offer(self, values)
        thread = threading.Thread(target=w.assign_add, args=[tf.ones_like(w)])
        thread.start()
        thread.join()

    monkeypatch.setattr(steady_weights.SteadyWeights, "offer", then_assign)
    for count in range(1, 6):
        product, element = run()
        assert (float(product[0, 0]), float(element)) == (128 * count, count)


@pytest.mark.parametrize("columns", [128, 140])
def test_a_loop_takes_the_kept_panels_and_sees_a_change(packings, columns):
    w, x = tf.Variable(whole_numbers(200, columns)), whole_numbers(3, 200)

    @tf.function
    def run(x):
        total = tf.zeros([3, columns])
        for turn in tf.range(3.0):
            total += (x + turn) @ w + (x - turn) @ w
        return total

    for _ in range(2):
        for _ in range(30):
            np.testing.assert_array_equal(run(x), 6 * x @ w.numpy())
        w.assign_add(tf.ones_like(w))
    assert len(packings) == 2
