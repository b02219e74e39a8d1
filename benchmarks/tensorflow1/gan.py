"""A convolutional GAN in slim: arg scopes, reuse, batch norm and its update ops."""

import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim

BATCH, NOISE = 64, 62


def lrelu(x, leak=0.2):
    return tf.maximum(x, leak * x)


def generator(z, is_training):
    normalized = {
        "normalizer_fn": slim.batch_norm,
        "normalizer_params": {"is_training": is_training, "decay": 0.9, "scale": True},
    }
    layers = [slim.fully_connected, slim.conv2d_transpose]
    with tf.variable_scope("generator"), slim.arg_scope(layers, **normalized):
        net = tf.reshape(slim.fully_connected(z, 7 * 7 * 64), [-1, 7, 7, 64])
        net = slim.conv2d_transpose(net, 32, 4, stride=2)
        return slim.conv2d_transpose(net, 1, 4, 2, activation_fn=tf.tanh, normalizer_fn=None)


def discriminator(images, is_training, reuse=False):
    with tf.variable_scope("discriminator", reuse=reuse):
        net = slim.conv2d(images, 32, 4, stride=2, activation_fn=lrelu, scope="conv1")
        net = tf.layers.conv2d(net, 64, 4, strides=2, padding="same", name="conv2")
        net = lrelu(tf.layers.batch_normalization(net, training=is_training, name="norm"))
        net = slim.fully_connected(slim.flatten(net), 128, activation_fn=lrelu, scope="hidden")
        return slim.fully_connected(net, 1, activation_fn=None, scope="logit")


def build(random):
    images = tf.placeholder(tf.float32, [None, 28, 28, 1])
    z = tf.placeholder(tf.float32, [None, NOISE])
    is_training = tf.placeholder_with_default(True, [])
    real = discriminator(images, is_training)
    fake = discriminator(generator(z, is_training), is_training, reuse=True)
    d_loss = tf.losses.sigmoid_cross_entropy(tf.ones_like(real), real, label_smoothing=0.1)
    d_loss += tf.losses.sigmoid_cross_entropy(tf.zeros_like(fake), fake)
    g_loss = tf.losses.sigmoid_cross_entropy(tf.ones_like(fake), fake)

    def train(loss, scope):
        with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS, scope)):
            optimizer = tf.train.AdamOptimizer(2e-4, beta1=0.5)
            return optimizer.minimize(loss, var_list=tf.trainable_variables(scope))

    d_train, g_train = train(d_loss, "discriminator"), train(g_loss, "generator")
    data = np.tanh(random.randn(1024, 28, 28, 1)).astype(np.float32)

    def step(sess, noisy):
        noise = random.uniform(-1, 1, (BATCH, NOISE))
        batch = data[random.randint(len(data), size=BATCH)]
        first, _ = sess.run([d_loss, d_train], feed_dict={images: batch, z: noise})
        second, _ = sess.run([g_loss, g_train], feed_dict={z: noise})
        return first + second

    return step
