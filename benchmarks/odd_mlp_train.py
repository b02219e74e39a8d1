"""One momentum step of a 301-203-101-7 perceptron at batch 50: no size is a multiple of 8."""

import itertools
from collections.abc import Callable

import problems
import tensorflow as tf


def build(jit_compile: bool = False) -> Callable[[], float]:
    values, data = problems.odd_mlp()
    weights = [tf.Variable(w) for w in values]
    velocities = [tf.Variable(tf.zeros_like(w)) for w in values]
    batches = itertools.cycle([[tf.constant(x) for x in batch] for batch in data])

    @tf.function(jit_compile=jit_compile)
    def train(h, labels):
        with tf.GradientTape() as tape:
            for w, b in zip(weights[:-2:2], weights[1:-2:2], strict=True):
                h = tf.tanh(h @ w + b)
            logits = h @ weights[-2] + weights[-1]
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        for w, g, velocity in zip(weights, tape.gradient(loss, weights), velocities, strict=True):
            w.assign_sub(0.05 * velocity.assign(0.9 * velocity + g))
        return loss

    return lambda: float(train(*next(batches)))
