"""A graph convolutional network at the size of a citation graph, with sparse feeds."""

import numpy as np
import tensorflow as tf

NODES, WORDS, CLASSES, HIDDEN = 2700, 1400, 7, 16


def glorot(shape, name):
    limit = np.sqrt(6.0 / sum(shape))
    return tf.Variable(tf.random_uniform(shape, -limit, limit), name=name)


def sparse_dropout(x, keep_prob, noise_shape):
    mask = tf.cast(tf.floor(keep_prob + tf.random_uniform(noise_shape)), tf.bool)
    return tf.sparse_retain(x, mask) * (1.0 / keep_prob)


def normalized(random, shape, count):
    """Indices, values and shape of a random matrix whose rows sum to one."""
    cells = np.unique(random.randint(shape[0] * shape[1], size=count))
    rows, columns = np.divmod(cells, shape[1])
    return np.stack([rows, columns], 1), 1.0 / np.bincount(rows)[rows], shape


def build(random):
    support = tf.sparse_placeholder(tf.float32)
    features = tf.sparse_placeholder(tf.float32, shape=tf.constant([NODES, WORDS], tf.int64))
    labels = tf.placeholder(tf.float32, shape=(None, CLASSES))
    mask = tf.placeholder(tf.int32)
    dropout = tf.placeholder_with_default(0.0, shape=())
    nonzero = tf.placeholder(tf.int32)
    with tf.variable_scope("gcn"):
        with tf.variable_scope("convolution_1_vars"):
            first = glorot([WORDS, HIDDEN], "weights")
        with tf.variable_scope("convolution_2_vars"):
            second = glorot([HIDDEN, CLASSES], "weights")
    hidden = tf.sparse_tensor_dense_matmul(sparse_dropout(features, 1 - dropout, nonzero), first)
    hidden = tf.nn.dropout(tf.nn.relu(tf.sparse_tensor_dense_matmul(support, hidden)), 1 - dropout)
    logits = tf.sparse_tensor_dense_matmul(support, tf.matmul(hidden, second))
    weights = tf.cast(mask, tf.float32)
    weights /= tf.reduce_mean(weights)
    entropy = tf.nn.softmax_cross_entropy_with_logits(logits=logits, labels=labels)
    loss = tf.reduce_mean(entropy * weights) + 5e-4 * tf.nn.l2_loss(first)
    is_right = tf.equal(tf.argmax(logits, 1), tf.argmax(labels, 1))
    accuracy = tf.reduce_mean(tf.cast(is_right, tf.float32) * weights)
    train_op = tf.train.AdamOptimizer(learning_rate=0.01).minimize(loss)
    words = normalized(random, (NODES, WORDS), 49000)
    feed = {
        features: words,
        nonzero: words[1].shape,
        support: normalized(random, (NODES, NODES), 13000),
        labels: np.eye(CLASSES)[random.randint(CLASSES, size=NODES)],
        mask: np.arange(NODES) < 140,
    }

    def step(sess, noisy):
        return sess.run([train_op, loss, accuracy], {**feed, dropout: 0.5 * noisy})[1]

    return step
