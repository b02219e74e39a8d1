"""Score a data set with a loaded SavedModel, on a local Dask cluster of processes.

    plait python examples/dask_scoring.py [WORKERS]

It needs `pip install "dask[distributed]"`. The model tells whether a point is inside a circle.
"""

import os
import sys
import tempfile

import dask.array as da
import numpy as np
import tensorflow as tf
from dask.distributed import Client, LocalCluster


class Classifier(tf.Module):
    def __init__(self):
        super().__init__()
        self.weights, self.bias = tf.Variable(tf.zeros([2])), tf.Variable(0.0)

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def __call__(self, points):
        return tf.linalg.matvec(points**2, self.weights) + self.bias


def is_inside(points):
    return (points**2).sum(axis=1) < 1


def export(folder):
    points = np.random.default_rng(0).normal(size=(1000, 2)).astype("float32")
    labels = is_inside(points).astype("float32")
    model, optimizer = Classifier(), tf.optimizers.Adam(0.2)

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, model(points)))
        optimizer.apply(tape.gradient(loss, model.variables), model.variables)

    for _ in range(200):
        step()
    tf.saved_model.save(model, folder)


def score(points, model):
    return tf.sigmoid(model(points)).numpy()


def main(workers):
    with tempfile.TemporaryDirectory() as folder:
        export(folder)
        model = tf.saved_model.load(folder)
    # The folder is gone: all that the workers get comes in the model's pickle.

    points = da.random.default_rng(1).normal(size=(200_000, 2), chunks=(20_000, 2))
    points = points.astype("float32")
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # With no dashboard the scheduler still serves its health over HTTP, by default on 8787.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        env={"PLAIT_THREADS": str(max(1, os.cpu_count() // workers))},
    )
    with cluster, Client(cluster) as client:
        # Sent once to each worker, which compiles it once.
        sent = client.scatter(model, broadcast=True)
        scores = points.map_blocks(score, sent, drop_axis=1, meta=np.empty(0, "float32"))
        accuracy = ((scores > 0.5) == is_inside(points)).mean().compute()
    print(f"Right on {accuracy:.1%} of {len(points):,} points, scored by {workers} workers.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2)
