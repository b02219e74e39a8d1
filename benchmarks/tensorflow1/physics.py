"""A physics-informed network for Burgers' equation: gradients of gradients, and L-BFGS."""

import numpy as np
import tensorflow as tf

LAYERS = [2, 20, 20, 20, 20, 20, 20, 20, 20, 1]
BOUNDARY, COLLOCATION, VISCOSITY = 100, 10000, 0.01 / np.pi


def build(random):
    weights, biases = [], []
    for index in range(len(LAYERS) - 1):
        size = LAYERS[index : index + 2]
        weights.append(tf.Variable(tf.truncated_normal(size, stddev=np.sqrt(2 / sum(size)))))
        biases.append(tf.Variable(tf.zeros([1, size[1]]), dtype=tf.float32))

    def net_u(x, t):
        hidden = tf.concat([x, 2.0 * t - 1.0], 1)
        for index in range(len(weights) - 1):
            hidden = tf.tanh(tf.add(tf.matmul(hidden, weights[index]), biases[index]))
        return tf.add(tf.matmul(hidden, weights[-1]), biases[-1])

    x_u, t_u, u_known, x_f, t_f = (tf.placeholder(tf.float32, [None, 1]) for _ in range(5))
    u = net_u(x_f, t_f)
    u_t, u_x = tf.gradients(u, t_f)[0], tf.gradients(u, x_f)[0]
    residual = u_t + u * u_x - VISCOSITY * tf.gradients(u_x, x_f)[0]
    loss = tf.reduce_mean(tf.square(u_known - net_u(x_u, t_u)))
    loss += tf.reduce_mean(tf.square(residual))
    adam = tf.train.AdamOptimizer().minimize(loss)
    lbfgs = tf.contrib.opt.ScipyOptimizerInterface(loss, method="L-BFGS-B", options={"maxiter": 2})
    start = random.uniform(-1, 1, (BOUNDARY, 1))
    feed = {
        x_u: start,
        t_u: np.zeros_like(start),
        u_known: -np.sin(np.pi * start),
        x_f: random.uniform(-1, 1, (COLLOCATION, 1)),
        t_f: random.uniform(0, 1, (COLLOCATION, 1)),
    }
    losses = []

    def step(sess, noisy):
        if len(losses) == 2:
            lbfgs.minimize(sess, feed_dict=feed)
        losses.append(sess.run([loss, adam], feed)[0])
        return losses[-1]

    return step
