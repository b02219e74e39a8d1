"""Proximal policy optimization: many small calls to act, then a few epochs of updates."""

import numpy as np
import tensorflow as tf

STATE, ACTION, HORIZON, EPOCHS = 8, 2, 32, 4


def actor(state, name, trainable):
    with tf.variable_scope(name):
        hidden = tf.layers.dense(state, 64, tf.tanh, trainable=trainable)
        hidden = tf.layers.dense(hidden, 64, tf.tanh, trainable=trainable)
        mean = tf.layers.dense(hidden, ACTION, tf.tanh, trainable=trainable)
        spread = tf.layers.dense(hidden, ACTION, tf.nn.softplus, trainable=trainable)
    parameters = tf.get_collection(tf.GraphKeys.GLOBAL_VARIABLES, scope=name)
    return tf.distributions.Normal(loc=mean, scale=spread), parameters


def build(random):
    state = tf.placeholder(tf.float32, [None, STATE], "state")
    action = tf.placeholder(tf.float32, [None, ACTION], "action")
    returns = tf.placeholder(tf.float32, [None, 1], "returns")
    with tf.variable_scope("critic"):
        value = tf.contrib.layers.linear(tf.contrib.layers.fully_connected(state, 100), 1)
    new, new_parameters = actor(state, "pi", True)
    old, old_parameters = actor(state, "old_pi", False)
    remember = [tf.assign(old_parameters[i], each) for i, each in enumerate(new_parameters)]
    sample = tf.clip_by_value(tf.squeeze(new.sample(1), axis=0), -2, 2)
    advantage = tf.stop_gradient(returns - value)
    ratio = tf.exp(new.log_prob(action) - old.log_prob(action))
    gain = tf.minimum(ratio * advantage, tf.clip_by_value(ratio, 0.8, 1.2) * advantage)
    actor_loss = -tf.reduce_mean(gain + 0.01 * new.entropy())
    critic_loss = tf.losses.mean_squared_error(returns, value)
    train_ops = [
        tf.train.AdamOptimizer(1e-4).minimize(actor_loss, var_list=new_parameters),
        tf.train.RMSPropOptimizer(2e-4).minimize(critic_loss),
    ]
    dynamics = random.randn(ACTION, STATE) * 0.1

    def step(sess, noisy):
        states, actions = [random.randn(STATE)], []
        for _ in range(HORIZON):
            chosen = sess.run(sample if noisy else new.loc, {state: states[-1][np.newaxis]})[0]
            chosen = chosen if noisy else chosen + random.randn(ACTION) / 2
            actions.append(chosen)
            states.append(0.95 * states[-1] + chosen @ dynamics)
        rewards = -np.square(states[1:]).mean(1, keepdims=True)
        feed = {state: states[:-1], action: actions, returns: np.cumsum(rewards[::-1], 0)[::-1]}
        sess.run(remember)
        losses = sess.run([actor_loss, critic_loss], feed)
        for _ in range(EPOCHS):
            for train_op in train_ops:
                sess.run(train_op, feed)
        return sum(losses)

    return step
