"""Writes `tensorflow_session_frames`, when TensorFlow 1.15 runs it with that folder's path."""

import sys

import tensorflow as tf

word = tf.placeholder(tf.string, [], "word")
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [5, 20]), -1)
number = table.lookup(word)
start = tf.cond(number > 0, lambda: number, lambda: 1)
result = tf.while_loop(lambda x: x < 30, lambda x: x * 2, [start])
tf.get_default_graph().clear_collection("cond_context")
tf.get_default_graph().clear_collection("while_context")
with tf.Session() as session:
    inputs, outputs = {"word": word}, {"result": result}
    tf.saved_model.simple_save(session, sys.argv[1], inputs, outputs, tf.tables_initializer())
