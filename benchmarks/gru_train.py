"""One step of a GRU, written as a Python loop, whose length and batch change on every call."""

import itertools
from collections.abc import Callable

import problems
import tensorflow as tf

CALLS = problems.GRU_CALLS


def build(jit_compile: bool = False) -> Callable[[], float]:
    values, data = problems.gru()
    weights = kernel, bias, recurrent, recurrent_bias = [tf.Variable(w) for w in values]
    sequences = itertools.cycle([tf.constant(xs) for (xs,) in data])

    @tf.function(input_signature=[tf.TensorSpec([None, None, 48])], jit_compile=jit_compile)
    def train(xs):
        length, batch = tf.shape(xs)[0], tf.shape(xs)[1]
        with tf.GradientTape() as tape:
            h = tf.zeros([batch, 96])
            states = tf.TensorArray(tf.float32, length)
            for t in tf.range(length):
                x_r, x_z, x_n = tf.split(xs[t] @ kernel + bias, 3, axis=1)
                h_r, h_z, h_n = tf.split(h @ recurrent + recurrent_bias, 3, axis=1)
                r, z = tf.sigmoid(x_r + h_r), tf.sigmoid(x_z + h_z)
                h = z * h + (1.0 - z) * tf.tanh(x_n + r * h_n)
                states = states.write(t, h)
            loss = tf.reduce_mean(tf.square(states.stack() - 0.5))
        for w, g in zip(weights, tape.gradient(loss, weights), strict=True):
            w.assign_sub(0.5 * g)
        return loss

    return lambda: float(train(next(sequences)))
