"""Running sums of a 700 by 900 matrix: along its rows, and then down its columns."""

from collections.abc import Callable

import problems
import tensorflow as tf


def build(jit_compile: bool = False) -> Callable[[], float]:
    inputs = tf.constant(problems.scans())

    @tf.function(jit_compile=jit_compile)
    def integrate(x):
        along = tf.cumsum(tf.square(x), axis=1)
        down = tf.cumsum(along / along[:, -1:], axis=0)
        return down, tf.reduce_mean(down[-1])

    return lambda: float(integrate(inputs)[1])
