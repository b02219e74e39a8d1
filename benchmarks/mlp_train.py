"""One Adam step of a 784-256-256-10 perceptron at batch 64."""

import itertools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

WIDTHS = (784, 256, 256, 10)
BATCH, BATCHES = 64, 32
RATE, BETA1, BETA2, EPSILON = 1e-3, 0.9, 0.999, 1e-7


def build(jit_compile: bool = False) -> Callable[[], float]:
    rng = np.random.default_rng(0)
    layers = [
        (
            tf.Variable(rng.normal(0, n**-0.5, (n, m)).astype(np.float32)),
            tf.Variable(tf.zeros([m])),
        )
        for n, m in itertools.pairwise(WIDTHS)
    ]
    batches = itertools.cycle(
        [
            (
                tf.constant(rng.normal(0, 1, (BATCH, WIDTHS[0])), tf.float32),
                tf.constant(rng.integers(0, WIDTHS[-1], BATCH), tf.int32),
            )
            for _ in range(BATCHES)
        ]
    )
    weights = [w for layer in layers for w in layer]
    means = [tf.Variable(tf.zeros_like(w)) for w in weights]
    squares = [tf.Variable(tf.zeros_like(w)) for w in weights]
    count = tf.Variable(0.0)

    @tf.function(jit_compile=jit_compile)
    def train(h, labels):
        with tf.GradientTape() as tape:
            for w, b in layers[:-1]:
                h = tf.nn.relu(tf.matmul(h, w) + b)
            w, b = layers[-1]
            logits = tf.matmul(h, w) + b
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        gradients = tape.gradient(loss, weights)

        t = count.assign_add(1.0)
        rate = RATE * tf.sqrt(1.0 - BETA2**t) / (1.0 - BETA1**t)
        for w, g, mean, square in zip(weights, gradients, means, squares, strict=True):
            m = BETA1 * mean + (1.0 - BETA1) * g
            v = BETA2 * square + (1.0 - BETA2) * g * g
            mean.assign(m)
            square.assign(v)
            w.assign_sub(rate * m / (tf.sqrt(v) + EPSILON))
        return loss

    return lambda: float(train(*next(batches)))
