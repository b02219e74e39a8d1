"""One step of a bag-of-words classifier: a gather from 50,000 rows, a mean, a sparse update."""

import itertools
from collections.abc import Callable

import problems
import tensorflow as tf


def build(jit_compile: bool = False) -> Callable[[], float]:
    values, data = problems.embedding()
    table, w, b = (tf.Variable(value) for value in values)
    batches = itertools.cycle([[tf.constant(x) for x in batch] for batch in data])

    @tf.function(jit_compile=jit_compile)
    def train(words, labels):
        with tf.GradientTape() as tape:
            logits = tf.reduce_mean(tf.nn.embedding_lookup(table, words), axis=1) @ w + b
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        to_table, to_w, to_b = tape.gradient(loss, [table, w, b])
        table.scatter_sub(tf.IndexedSlices(100.0 * to_table.values, to_table.indices))
        w.assign_sub(0.1 * to_w)
        b.assign_sub(0.1 * to_b)
        return loss

    return lambda: float(train(*next(batches)))
