"""Writes or checks a checkpoint of every kind of object, with TensorFlow or with plait.

Usage: make_object_checkpoint.py write|check PREFIX
"""

import collections
import sys

import numpy as np

Pair = collections.namedtuple("Pair", "right left")
WORDS = ["a", "quite a long key indeed", "12345678", "b", "c"]
NUMBERS = [3, 19, 35, -7, 2**40]


def objects(tf, start):
    model = tf.Module()
    model.w = tf.Variable([start, 2 * start])
    model.items = [1, tf.Variable(start), Pair(model.w, tf.Variable(str(start)))]
    model.named = {"a/b.c": tf.Variable([start] * int(start), shape=[None]), "loop": model}
    tables = tf.lookup.experimental
    return tf.train.Checkpoint(
        model=model,
        adam=tf.optimizers.Adam(0.1),
        old=tf.compat.v1.train.AdamOptimizer(0.1),
        generator=tf.random.Generator.from_seed(int(start)),
        table=tables.MutableHashTable(tf.string, tf.int64, [-1, -1]),
        words=tables.DenseHashTable(tf.string, tf.int64, -1, "", "$", initial_num_buckets=8),
        numbers=tables.DenseHashTable(tf.int64, tf.int64, -1, 0, -1, initial_num_buckets=8),
    )


def step(tf, held):
    for optimizer in (held.adam, held.old):
        optimizer.apply_gradients([(tf.square(held.model.w), held.model.w)])


def used(tf):
    held = objects(tf, 3.0)
    step(tf, held)
    held.generator.normal([2])
    held.table.insert(["x"], tf.constant([[4, 5]], tf.int64))
    held.words.insert(WORDS, tf.range(5, dtype=tf.int64))
    held.numbers.insert(tf.constant(NUMBERS, tf.int64), tf.range(5, dtype=tf.int64))
    held.words.remove(tf.constant(["b"]))
    return held


def write(tf, prefix):
    used(tf).write(prefix)


def check(tf, prefix):
    held, expected = objects(tf, 1.0), used(tf)
    status = held.read(prefix)
    step(tf, held)
    step(tf, expected)
    status.assert_consumed()
    np.testing.assert_allclose(held.model.w.numpy(), expected.model.w.numpy(), rtol=1e-5)
    assert held.model.items[1].numpy() == 3 and held.model.items[2].left.numpy() == b"3.0"
    assert held.model.named["a/b.c"].numpy().tolist() == [3, 3, 3]
    np.testing.assert_array_equal(held.generator.normal([2]), expected.generator.normal([2]))
    assert held.table.lookup(tf.constant(["x", "y"])).numpy().tolist() == [[4, 5], [-1, -1]]
    assert held.words.lookup(tf.constant(WORDS)).numpy().tolist() == [0, 1, 2, -1, 4]
    assert held.numbers.lookup(tf.constant(NUMBERS, tf.int64)).numpy().tolist() == [0, 1, 2, 3, 4]
    assert held.words.size() == 4


if __name__ == "__main__":
    import tensorflow

    {"write": write, "check": check}[sys.argv[1]](tensorflow, sys.argv[2])
