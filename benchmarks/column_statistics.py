"""Batch normalisation of an 8192 by 100 matrix, and its gradients: reductions down columns."""

from collections.abc import Callable

import problems
import tensorflow as tf


def build(jit_compile: bool = False) -> Callable[[], float]:
    inputs = [tf.constant(value) for value in problems.columns()]

    @tf.function(jit_compile=jit_compile)
    def normalise(x, target, gain, bias):
        with tf.GradientTape() as tape:
            tape.watch([x, gain, bias])
            mean, variance = tf.nn.moments(x, axes=[0])
            y = tf.nn.batch_normalization(x, mean, variance, bias, gain, 1e-5)
            loss = tf.reduce_sum(tf.square(y - target)) / x.shape[0]
        to_x, to_gain, to_bias = tape.gradient(loss, [x, gain, bias])
        parts = [to_x[-1] * x.shape[0], to_gain, to_bias]
        return to_x, loss + tf.add_n([tf.reduce_sum(tf.abs(part)) for part in parts])

    return lambda: float(normalise(*inputs)[1])
