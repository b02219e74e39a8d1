"""Writes `tensorflow_ops`. Run it in this folder, with a Python that has TensorFlow 2.22."""

import os

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

model = tf.Module()
model.weights = tf.Variable([1.0, 2.0, 3.0])
words = tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2])
model.table = tf.lookup.StaticHashTable(words, 0)


def traced(*specs):
    return lambda function: setattr(model, function.__name__, tf.function(function, specs))


@traced(tf.TensorSpec([None], tf.string))
def embed(words):
    return tf.gather(model.weights, model.table.lookup(words))


@traced(tf.TensorSpec([None, None], tf.int32))
def rows(indices):
    return tf.raw_ops.RaggedGather(
        params_nested_splits=[
            tf.constant([0, 1, 3], tf.int64),
            tf.constant([0, 2, 2, 3], tf.int64),
        ],
        params_dense_values=model.weights,
        indices=indices,
        OUTPUT_RAGGED_RANK=3,
    )[:]


@traced(tf.TensorSpec([None]), tf.TensorSpec([1], tf.int32))
def windows(x, start):
    return xla.dynamic_slice(x, start, [2]), xla.dynamic_update_slice(x, model.weights, start)


@traced(tf.TensorSpec([2]))
def gamma(alpha):
    return tf.random.stateless_gamma([2], [1, 2], alpha)


tf.saved_model.save(model, "tensorflow_ops", signatures={})
os.remove("tensorflow_ops/fingerprint.pb")
os.rmdir("tensorflow_ops/assets")
print(model.rows([[1, 0], [1, 1]]), model.gamma([1.0, 2.0]))
