"""Writes the models in this folder: `python write.py NAME`, with TensorFlow 1.15 or plait.

Each computes y = x @ w + b, with a reference variable and a resource one, and has taken one step.
"""

import os
import sys

import tensorflow.compat.v1 as tf

name = sys.argv[1]
os.chdir(os.path.dirname(os.path.abspath(__file__)))
with tf.Graph().as_default(), tf.Session() as session:
    x = tf.placeholder(tf.float32, [None, 2], name="x")
    w = tf.Variable([[1.0], [2.0]], name="w", use_resource=False)
    b = tf.Variable(3.0, name="b", use_resource=True)
    tf.add_to_collection("outputs", tf.add(tf.matmul(x, w), b, name="y"))
    if name == "partitioned":
        partitioner = tf.fixed_size_partitioner(2)
        tf.get_variable("table", initializer=tf.range(5.0), partitioner=partitioner)
    saver = tf.train.Saver(sharded=name == "partitioned", write_version=1 if name == "v1" else 2)
    session.run(tf.global_variables_initializer())
    session.run(b.assign_add(1.0))
    saver.save(session, "./" + name, write_state=False)
