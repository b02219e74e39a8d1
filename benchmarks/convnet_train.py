"""One SGD step of a three-convolution network on 32 images of 32x32x3."""

import itertools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

CHANNELS = (3, 32, 64, 64)
BATCH, BATCHES, SIDE, CLASSES = 32, 8, 32, 10
FEATURES = (SIDE // 8) ** 2 * CHANNELS[-1]
RATE = 0.01


def build(jit_compile: bool = False, wrap_tape: Callable | None = None) -> Callable[[], float]:
    rng = np.random.default_rng(0)

    def layer(*shape):
        scale = np.prod(shape[:-1]) ** -0.5
        w = tf.Variable(rng.normal(0, scale, shape).astype(np.float32))
        return w, tf.Variable(tf.zeros([shape[-1]]))

    convolutions = [layer(3, 3, n, m) for n, m in itertools.pairwise(CHANNELS)]
    head = layer(FEATURES, CLASSES)
    weights = [w for pair in (*convolutions, head) for w in pair]
    batches = itertools.cycle(
        [
            (
                tf.constant(rng.normal(0, 1, (BATCH, SIDE, SIDE, CHANNELS[0])), tf.float32),
                tf.constant(rng.integers(0, CLASSES, BATCH), tf.int32),
            )
            for _ in range(BATCHES)
        ]
    )

    @tf.function(jit_compile=jit_compile)
    def train(h, labels):
        with tf.GradientTape() as tape:
            for w, b in convolutions:
                h = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(h, w, 1, "SAME"), b))
                h = tf.nn.max_pool2d(h, 2, 2, "VALID")
            logits = tf.matmul(tf.reshape(h, [BATCH, FEATURES]), head[0]) + head[1]
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        tape = wrap_tape(tape) if wrap_tape else tape
        for w, g in zip(weights, tape.gradient(loss, weights), strict=True):
            w.assign_sub(RATE * g)
        return loss

    return lambda: float(train(*next(batches)))
