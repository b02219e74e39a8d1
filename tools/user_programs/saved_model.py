"""Saves a model in the folder that is named, and loads it again."""

import sys

import numpy as np
import tensorflow as tf


class Model(tf.Module):
    def __init__(self):
        self.weights = tf.Variable([[1.0], [10.0]])

    @tf.function(input_signature=[tf.TensorSpec([None, 2], name="x")])
    def __call__(self, x):
        if tf.reduce_sum(x) < 0:
            x = -x
        return {"y": x @ self.weights}


np.save("x.npy", np.float32([[-1, -2], [-3, -4]]))
tf.saved_model.save(Model(), sys.argv[1])
print(tf.saved_model.load(sys.argv[1])(np.load("x.npy"))["y"].numpy().tolist())
