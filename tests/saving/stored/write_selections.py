"""Writes `tensorflow_selections`. Run it in this folder, with a Python that has TensorFlow 2.22."""

import json
import os

import numpy as np
import tensorflow as tf

X = np.random.RandomState(0).permutation(70).reshape(1, 10, 7, 1).astype("float32")
POOL = {"pooling_ratio": [1, 1.44, 1.7, 1], "deterministic": True, "seed": 3, "seed2": 4}
model = tf.Module()
model.scale = tf.Variable(2.0)


@tf.function(input_signature=[tf.TensorSpec([None, 10, 7, 1])])
def run(x):
    batched = tf.nondifferentiable_batch_function(1, 4, 10, [2, 4])(lambda y: y * model.scale)
    rows, raw = x[0, :3, :, 0], tf.raw_ops
    return tf.nest.flatten([
        batched(rows),
        raw.ApproxTopK(input=rows, k=2),
        raw.FractionalMaxPool(value=x, **POOL),
        raw.FractionalAvgPool(value=x, pseudo_random=True, overlapping=True, **POOL),
        [part.values for part in tf.sparse.split(tf.sparse.from_dense(rows), 2, 1)],
        tf.fingerprint(rows),
    ])  # fmt: skip


@tf.function(input_signature=[tf.TensorSpec([3, 2])], jit_compile=True)
def least(x):
    return list(tf.math.approx_min_k(x, 2, reduction_dimension=0))


model.run, model.least = run, least
tf.saved_model.save(model, "tensorflow_selections", signatures={})
os.remove("tensorflow_selections/fingerprint.pb")
os.rmdir("tensorflow_selections/assets")
answers = [each.numpy().tolist() for each in run(X) + least(X[0, :3, :2, 0])]
with open("tensorflow_selections/answers.json", "w", encoding="utf-8") as file:
    json.dump({"x": X.tolist(), "answers": answers}, file)
