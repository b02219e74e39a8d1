"""Fits y = 3x + 2 in a session, and freezes the graph for the C program."""

import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 1], name="x")
y = tf.identity(tf.layers.dense(x, 1), name="y")
step = tf.train.GradientDescentOptimizer(0.5).minimize(tf.losses.mean_squared_error(3 * x + 2, y))

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    for count in range(200):
        session.run(step, {x: np.linspace(-1, 1, 5 + count % 3)[:, None]})
    tf.train.Saver().save(session, "./checkpoint_of_line")
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    tf.train.write_graph(frozen, ".", "frozen.pb", as_text=False)
    print(f"y(2) = {session.run(y, {x: [[2]]}).item():.3f}")
