"""A two-layer LSTM over words: dynamic_rnn, a state that is fed back, and clipped gradients."""

import tensorflow as tf
from tensorflow.contrib import rnn, seq2seq

VOCABULARY, HIDDEN, STEPS, BATCH = 2000, 200, 20, 20


def build(random):
    inputs = tf.placeholder(tf.int32, [BATCH, STEPS])
    targets = tf.placeholder(tf.int32, [BATCH, STEPS])
    keep_prob = tf.placeholder(tf.float32)
    with tf.variable_scope("Model", initializer=tf.random_uniform_initializer(-0.1, 0.1)):
        with tf.device("/cpu:0"):
            embedding = tf.get_variable("embedding", [VOCABULARY, HIDDEN])
            words = tf.nn.dropout(tf.nn.embedding_lookup(embedding, inputs), keep_prob)
        layers = [rnn.BasicLSTMCell(HIDDEN, forget_bias=0.0) for _ in range(2)]
        cell = rnn.MultiRNNCell([rnn.DropoutWrapper(x, output_keep_prob=keep_prob) for x in layers])
        initial_state = cell.zero_state(BATCH, tf.float32)
        outputs, final_state = tf.nn.dynamic_rnn(cell, words, initial_state=initial_state)
        softmax_w = tf.get_variable("softmax_w", [HIDDEN, VOCABULARY])
        softmax_b = tf.get_variable("softmax_b", [VOCABULARY])
    logits = tf.nn.xw_plus_b(tf.reshape(outputs, [-1, HIDDEN]), softmax_w, softmax_b)
    losses = seq2seq.sequence_loss(
        tf.reshape(logits, [BATCH, STEPS, VOCABULARY]),
        targets,
        tf.ones([BATCH, STEPS]),
        average_across_timesteps=False,
    )
    cost = tf.reduce_sum(losses)
    global_step = tf.Variable(0, trainable=False, name="global_step")
    learning_rate = tf.train.exponential_decay(0.5, global_step, 1000, 0.5, staircase=True)
    variables = tf.trainable_variables()
    gradients, _ = tf.clip_by_global_norm(tf.gradients(cost, variables), 5)
    optimizer = tf.train.GradientDescentOptimizer(learning_rate)
    pairs = [(gradients[index], variable) for index, variable in enumerate(variables)]
    train_op = optimizer.apply_gradients(pairs, global_step)
    carried = {}

    def step(sess, noisy):
        text = random.zipf(1.3, (BATCH, STEPS + 1)) % VOCABULARY
        feed = {inputs: text[:, :-1], targets: text[:, 1:], keep_prob: 1 - 0.2 * noisy, **carried}
        value, carried[initial_state], _ = sess.run([cost, final_state, train_op], feed)
        return value

    return step
