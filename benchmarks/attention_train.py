"""One step of self-attention with a causal mask and a padding mask, on 8 sequences of 100."""

import itertools
from collections.abc import Callable

import problems
import tensorflow as tf


def build(jit_compile: bool = False) -> Callable[[], float]:
    values, data = problems.attention()
    weights = [tf.Variable(w) for w in values]
    batches = itertools.cycle([[tf.constant(x) for x in batch] for batch in data])

    @tf.function(jit_compile=jit_compile)
    def train(x, lengths):
        batch, length, width = x.shape
        depth = width // problems.HEADS
        causal = tf.range(length)[:, None] >= tf.range(length)
        mask = causal & tf.sequence_mask(lengths, length)[:, None, None, :]
        with tf.GradientTape() as tape:
            q, k, v = (
                tf.transpose(tf.reshape(part, [batch, length, -1, depth]), [0, 2, 1, 3])
                for part in tf.split(x @ weights[0] + weights[1], 3, axis=-1)
            )
            scores = tf.matmul(q, k, transpose_b=True) * depth**-0.5
            context = tf.nn.softmax(tf.where(mask, scores, -1e9)) @ v
            merged = tf.reshape(tf.transpose(context, [0, 2, 1, 3]), x.shape)
            loss = tf.reduce_mean(tf.square(merged @ weights[2] + weights[3] - x))
        for w, g in zip(weights, tape.gradient(loss, weights), strict=True):
            w.assign_sub(0.5 * g)
        return loss

    return lambda: float(train(*next(batches)))
