"""A shape that is fed gives a rank, for which a plan is made as for any other."""

import numpy as np

import plait.compat.v1 as tf


def test_a_sparse_feed_of_unknown_rank_multiplies_in_machine_code(v1_mode, plans):
    fed, dense = tf.sparse_placeholder(tf.float32), tf.placeholder(tf.float32, [None, 2])
    product = tf.sparse_tensor_dense_matmul(fed, dense)
    with tf.Session() as session:
        for rows in (2, 5):
            feeds = {fed: ([[0, 1], [1, 0]], [2, 3], [rows, 2]), dense: np.eye(2)}
            assert session.run(product, feeds).tolist() == [[0, 2], [3, 0]] + [[0, 0]] * (rows - 2)
    assert [(plan.compiled, plan.callbacks) for plan in plans] == [(True, [])]


def test_each_length_of_a_fed_shape_has_one_plan(v1_mode, plans):
    shape, x = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32, [None])
    doubled = tf.reshape(x, shape) * 2
    with tf.Session() as session:
        for sizes in ([2, 3], [6], [3, 2], [1, 2, 3]):
            found = session.run(doubled, {shape: sizes, x: np.arange(6)})
            np.testing.assert_array_equal(found, np.arange(6).reshape(sizes) * 2)
    assert len(plans) == 3


def test_a_shape_counts_after_a_cast_but_indices_do_not(v1_mode, plans):
    counts, ids = tf.placeholder(tf.int64, [None]), tf.placeholder(tf.int32, [None])
    x = tf.placeholder(tf.float32, [None])
    doubled = tf.reshape(tf.gather(x, ids), tf.cast(counts, tf.int32)) * 2
    with tf.Session() as session:
        for rows in (2, 3):
            found = session.run(doubled, {counts: [rows, 2], ids: [1] * 2 * rows, x: [0, 4]})
            assert found.tolist() == [[8, 8]] * rows
    assert [(plan.compiled, plan.callbacks) for plan in plans] == [(True, [])]
