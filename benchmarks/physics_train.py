"""One step of a physics-informed net for Burgers' equation: float64, and second derivatives."""

import itertools
from collections.abc import Callable

import numpy as np
import problems
import tensorflow as tf


def build(jit_compile: bool = False) -> Callable[[], float]:
    values, data = problems.physics()
    weights = [tf.Variable(w) for w in values]
    batches = itertools.cycle([[tf.constant(x) for x in batch] for batch in data])

    def net(x, t):
        h = tf.concat([x, t], axis=1)
        for w, b in zip(weights[:-2:2], weights[1:-2:2], strict=True):
            h = tf.tanh(h @ w + b)
        return h @ weights[-2] + weights[-1]

    @tf.function(jit_compile=jit_compile)
    def train(x, t):
        with tf.GradientTape() as tape:
            with tf.GradientTape() as outer:
                outer.watch(x)
                with tf.GradientTape() as inner:
                    inner.watch([x, t])
                    u = net(x, t)
                u_x, u_t = inner.gradient(u, [x, t])
            residual = u_t + u * u_x - 0.1 * outer.gradient(u_x, x)
            loss = tf.reduce_mean(tf.square(residual) + tf.square(u + tf.sin(np.pi * x)))
        for w, g in zip(weights, tape.gradient(loss, weights), strict=True):
            w.assign_sub(0.01 * g)
        return loss

    return lambda: float(train(*next(batches)))
