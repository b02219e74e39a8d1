"""A Transformer for translation: scopes, tf.layers, masks, label smoothing and a warm-up."""

import numpy as np
import tensorflow as tf

hp = tf.contrib.training.HParams(vocab=2000, width=128, heads=4, blocks=2, maxlen=24, batch=32)


def embed(ids, table, dropout_rate):
    angles = np.arange(hp.maxlen)[:, None] / 10000 ** (np.arange(hp.width) // 2 * 2 / hp.width)
    waves = np.where(np.arange(hp.width) % 2, np.cos(angles), np.sin(angles))
    positions = tf.nn.embedding_lookup(tf.to_float(waves), tf.range(tf.shape(ids)[1]))
    outputs = tf.nn.embedding_lookup(table, ids) * hp.width**0.5 + positions
    return tf.layers.dropout(outputs, dropout_rate, training=True)


def attention(queries, keys, key_ids, dropout_rate, causal=False, scope="attention"):
    with tf.variable_scope(scope):
        q, k, v = (
            tf.concat(tf.split(tf.layers.dense(x, hp.width), hp.heads, axis=2), axis=0)
            for x in (queries, keys, keys)
        )
        scores = tf.matmul(q, tf.transpose(k, [0, 2, 1])) / q.get_shape().as_list()[-1] ** 0.5
        padding = tf.tile(tf.to_float(tf.equal(key_ids, 0)), [hp.heads, 1])
        scores += tf.expand_dims(padding, 1) * -1e9
        if causal:
            seen = tf.matrix_band_part(tf.ones_like(scores), -1, 0)
            scores = tf.where(tf.equal(seen, 0), tf.ones_like(scores) * -1e9, scores)
        weights = tf.layers.dropout(tf.nn.softmax(scores), dropout_rate, training=True)
        outputs = tf.concat(tf.split(tf.matmul(weights, v), hp.heads, axis=0), axis=2)
        return tf.contrib.layers.layer_norm(outputs + queries, begin_norm_axis=-1)


def feed_forward(inputs):
    with tf.variable_scope("feed_forward"):
        hidden = tf.layers.conv1d(inputs, 4 * hp.width, 1, activation=tf.nn.relu)
        outputs = tf.layers.conv1d(hidden, hp.width, 1)
        return tf.contrib.layers.layer_norm(outputs + inputs, begin_norm_axis=-1)


def build(random):
    source = tf.placeholder(tf.int32, [None, None], name="source")
    target = tf.placeholder(tf.int32, [None, None], name="target")
    rate = tf.placeholder_with_default(0.0, [])
    table = tf.get_variable(
        "embedding", [hp.vocab, hp.width], initializer=tf.contrib.layers.xavier_initializer()
    )
    shifted = tf.concat([tf.ones_like(target[:, :1]), target[:, :-1]], -1)
    memory, outputs = embed(source, table, rate), embed(shifted, table, rate)
    for index in range(hp.blocks):
        with tf.variable_scope(f"encoder/block_{index}"):
            memory = feed_forward(attention(memory, memory, source, rate))
    for index in range(hp.blocks):
        with tf.variable_scope(f"decoder/block_{index}"):
            outputs = attention(outputs, outputs, shifted, rate, causal=True, scope="self")
            outputs = feed_forward(attention(outputs, memory, source, rate))
    logits = tf.einsum("ntd,dk->ntk", outputs, tf.transpose(table))
    smoothed = 0.9 * tf.one_hot(target, hp.vocab) + 0.1 / hp.vocab
    entropy = tf.nn.softmax_cross_entropy_with_logits_v2(logits=logits, labels=smoothed)
    is_word = tf.to_float(tf.not_equal(target, 0))
    loss = tf.reduce_sum(entropy * is_word) / tf.reduce_sum(is_word)
    global_step = tf.train.get_or_create_global_step()
    count = tf.cast(global_step + 1, tf.float32)
    learning_rate = 0.01 * tf.minimum(count * 20**-1.5, count**-0.5)
    train_op = tf.train.AdamOptimizer(learning_rate, 0.9, 0.98).minimize(loss, global_step)

    def sentences():
        lengths = random.randint(8, random.randint(16, hp.maxlen + 1), (hp.batch, 1))
        words = random.randint(2, hp.vocab, (hp.batch, lengths.max()))
        return words * (np.arange(lengths.max()) < lengths)

    def step(sess, noisy):
        feed = {source: sentences(), target: sentences(), rate: 0.1 * noisy}
        return sess.run([loss, train_op], feed)[0]

    return step
