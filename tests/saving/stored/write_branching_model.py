"""Writes `tensorflow_branching_model`, when TensorFlow 1.15 runs it with that folder's path."""

import sys

import tensorflow as tf

x, scale = tf.placeholder(tf.float32, [], "x"), tf.Variable(2.0, name="scale")
is_training = tf.placeholder_with_default(False, [])
kept = tf.cond(is_training, lambda: x * tf.random.uniform([]), lambda: x + 0)
start = tf.cond(x > 0, lambda: kept * kept, lambda: -kept)
_, power = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * scale), [0, start])
noisy = tf.cond(x > 0, lambda: x * tf.random.uniform([]), lambda: x + 0)
tf.get_default_graph().clear_collection("cond_context")
tf.get_default_graph().clear_collection("while_context")
with tf.Session() as session:
    session.run(scale.initializer)
    tf.saved_model.simple_save(session, sys.argv[1], {"x": x}, {"power": power})
