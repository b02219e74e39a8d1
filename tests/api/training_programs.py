"""Version 1's optimizers on sparse and dense gradients: see `recorded_programs`."""

import functools

import numpy as np

TOLERANCES = 2e-5, 1e-6

OPTIMIZERS = {
    "descent": lambda train: train.GradientDescentOptimizer(0.1),
    "momentum": lambda train: train.MomentumOptimizer(0.1, 0.8),
    "nesterov": lambda train: train.MomentumOptimizer(0.1, 0.8, use_nesterov=True),
    "adagrad": lambda train: train.AdagradOptimizer(0.3, 0.25),
    "rms": lambda train: train.RMSPropOptimizer(0.1, 0.7, 0.5, 1e-3),
    "centered": lambda train: train.RMSPropOptimizer(0.1, 0.7, 0.5, 1e-3, centered=True),
    "adam": lambda train: train.AdamOptimizer(0.1, 0.8, 0.9, 1e-3),
}
RARER = {
    "adadelta": lambda train: train.AdadeltaOptimizer(0.5, 0.8, 1e-2),
    "dual": lambda train: train.AdagradDAOptimizer(
        0.3, train.get_or_create_global_step(), 0.2, 0.1, 0.05
    ),
    "ftrl": lambda train: train.FtrlOptimizer(0.3, -0.5, 0.2, 0.1, 0.05),
    "ftrl_shrinking": lambda train: train.FtrlOptimizer(
        0.3, -0.7, 0.2, 0.1, 0.05, False, "F", "sum", "line", 0.1
    ),
    "proximal": lambda train: train.ProximalGradientDescentOptimizer(0.05, 0.3, 0.2),
    "proximal_adagrad": lambda train: train.ProximalAdagradOptimizer(0.3, 0.2, 0.3, 0.2),
}
ALL = {**OPTIMIZERS, **RARER}
TABLE = np.linspace(-1, 2, 10, dtype=np.float32).reshape(5, 2)
WEIGHTS = np.float32([[0.5], [-1.5]])
BATCHES = [[0, 3, 0, 0], [1, 3], [], [2, 1, 2]]


def loss_of(tf, table, weights, ids):
    """Its gradient is sparse for `table` and dense for `weights`."""
    return tf.reduce_sum(tf.square(tf.matmul(tf.gather(table, ids), weights) - 1.0))


def train_in_session(tf, _, kind, use_resource=False):
    """The name and the value of every variable, after a step on each batch."""
    with tf.Graph().as_default(), tf.Session() as session:
        table = tf.Variable(TABLE, name="table", use_resource=use_resource)
        weights = tf.Variable(WEIGHTS, name="weights", use_resource=use_resource)
        ids = tf.placeholder(tf.int32, [None])
        loss = loss_of(tf, table, weights, ids)
        step = ALL[kind](tf.train).minimize(loss, tf.train.get_or_create_global_step())
        session.run(tf.global_variables_initializer())
        for batch in BATCHES:
            session.run(step, {ids: batch})
        return [(variable.op.name, session.run(variable)) for variable in tf.global_variables()]


PROGRAMS = {kind: functools.partial(train_in_session, kind=kind) for kind in ALL}
