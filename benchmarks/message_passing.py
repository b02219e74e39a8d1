"""One step of a graph network on 5,000 nodes and 40,000 edges: gathers and segment sums."""

from collections.abc import Callable

import problems
import tensorflow as tf


def build(jit_compile: bool = False) -> Callable[[], float]:
    values, data = problems.messages()
    weights, graph = [tf.Variable(w) for w in values], [tf.constant(x) for x in data]

    @tf.function(jit_compile=jit_compile)
    def train(h, senders, receivers, strengths, labels):
        with tf.GradientTape() as tape:
            for w, b in zip(weights[:-2:2], weights[1:-2:2], strict=True):
                messages = tf.gather(h @ w, senders) * strengths
                h = tf.nn.relu(h + tf.math.unsorted_segment_sum(messages, receivers, len(h)) + b)
            logits = h @ weights[-2] + weights[-1]
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        for w, g in zip(weights, tape.gradient(loss, weights), strict=True):
            w.assign_sub(0.1 * g)
        return loss

    return lambda: float(train(*graph))
