"""A TensorFlow 1 program: slim layers, a dataset, summaries, and a checkpoint that it resumes from.

    plait python --v1 examples/digits_1x.py --logdir logs

It learns to read the digits of a noisy seven-segment display.
"""

import tempfile

import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim

tf.flags.DEFINE_string("logdir", None, "Where checkpoints and summaries go.")
tf.flags.DEFINE_integer("steps", 200, "The step at which to stop.")
FLAGS = tf.flags.FLAGS

SEGMENTS = {
    "a": np.s_[1, 3:9],
    "b": np.s_[1:6, 8],
    "c": np.s_[6:11, 8],
    "d": np.s_[10, 3:9],
    "e": np.s_[6:11, 3],
    "f": np.s_[1:6, 3],
    "g": np.s_[5, 3:9],
}
LIT = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]


def displays(count, seed):
    random = np.random.RandomState(seed)
    digits, images = random.randint(10, size=count), random.normal(0, 0.3, (count, 12, 12, 1))
    for index, digit in enumerate(digits):
        for segment in LIT[digit]:
            images[index][SEGMENTS[segment]] += 1
    return images.astype(np.float32), digits


def network(images, is_training):
    norm = {"is_training": is_training, "decay": 0.9}
    with tf.variable_scope("digits", reuse=tf.AUTO_REUSE):
        net = slim.conv2d(images, 16, 3, normalizer_fn=slim.batch_norm, normalizer_params=norm)
        net = slim.flatten(slim.max_pool2d(net, 2))
        return slim.fully_connected(net, 10, activation_fn=None)


def main(_):
    dataset = tf.data.Dataset.from_tensor_slices(displays(2000, seed=0))
    images, digits = dataset.shuffle(2000).repeat().batch(32).make_one_shot_iterator().get_next()
    loss = tf.losses.sparse_softmax_cross_entropy(digits, network(images, True))
    tf.summary.scalar("loss", loss)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        train = tf.train.AdamOptimizer(0.01).minimize(loss, tf.train.get_or_create_global_step())
    test_images, test_digits = displays(500, seed=1)
    is_right = tf.equal(tf.argmax(network(test_images, False), 1), test_digits)
    accuracy = tf.reduce_mean(tf.to_float(is_right))

    logdir = FLAGS.logdir or tempfile.mkdtemp()
    with tf.train.MonitoredTrainingSession(checkpoint_dir=logdir) as sess:
        first = sess.run(tf.train.get_global_step())
        for _ in range(first, FLAGS.steps):
            sess.run(train)
        print(f"Steps {first} to {FLAGS.steps}: right on {sess.run(accuracy):.1%}. See {logdir}")


if __name__ == "__main__":
    tf.app.run()
