"""Train a small classifier on several ranks, and resume from the last checkpoint if there is one.

    mpiexec -n 2 plait python examples/data_parallel.py --checkpoints rings

Each rank takes its part of every batch, so any number of ranks that divides the batch gives the
weights that one process would.
"""

from __future__ import annotations

import argparse

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf

BATCH, WIDTH, RINGS, SAVE_EVERY = 96, 32, 3, 50


def batch_for(step: int) -> tuple[np.ndarray, np.ndarray]:
    """Points on three rings. The step is the seed, so a restart meets the same batches."""
    draws = np.random.default_rng(step)
    rings, angles = draws.integers(RINGS, size=BATCH), draws.uniform(0, 2 * np.pi, BATCH)
    radii = 1 + rings + draws.normal(0, 0.1, BATCH)
    return np.float32([radii * np.cos(angles), radii * np.sin(angles)]).T, rings


class Classifier(tf.Module):
    def __init__(self) -> None:
        self.hidden = tf.Variable(tf.random.normal([2, WIDTH]), name="hidden")
        self.bias = tf.Variable(tf.random.normal([WIDTH]), name="bias")
        self.output = tf.Variable(tf.zeros([WIDTH, RINGS]), name="output")

    def __call__(self, points: tf.Tensor) -> tf.Tensor:
        return tf.tanh(points @ self.hidden + self.bias) @ self.output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoints", required=True, help="a folder on rank 0's host")
    parser.add_argument("--steps", type=int, default=300, help="default: 300")
    options = parser.parse_args()

    hvd.init()
    tf.random.set_seed(hvd.rank())
    model, optimizer = Classifier(), tf.optimizers.Adam(0.02)
    weights = model.trainable_variables
    optimizer.build(weights)

    # Rank 0 alone reads and writes checkpoints, and the others start from what it has.
    if hvd.rank() == 0:
        checkpoint = tf.train.Checkpoint(model=model, optimizer=optimizer)
        manager = tf.train.CheckpointManager(checkpoint, options.checkpoints, max_to_keep=2)
        checkpoint.restore(manager.latest_checkpoint)
        print(f"{hvd.size()} ranks start at step {int(optimizer.iterations)}.", flush=True)
    hvd.broadcast_variables([*weights, *optimizer.variables], root_rank=0)

    @tf.function
    def train(points: tf.Tensor, rings: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(rings, model(points))
            loss = tf.reduce_mean(losses)
        gradients = hvd.DistributedGradientTape(tape).gradient(loss, weights)
        optimizer.apply_gradients(zip(gradients, weights, strict=True))

    own = slice(hvd.rank(), None, hvd.size())
    for step in range(int(optimizer.iterations) + 1, options.steps + 1):
        points, rings = batch_for(step)
        train(points[own], rings[own])
        if hvd.rank() == 0 and (step % SAVE_EVERY == 0 or step == options.steps):
            manager.save(step)

    points, rings = batch_for(0)
    right = hvd.allreduce(np.mean(np.argmax(model(points[own]), 1) == rings[own]), name="accuracy")
    if hvd.rank() == 0:
        print(f"It is right on {float(right):.1%} of new points.")


if __name__ == "__main__":
    main()
