"""Ops that own bodies or call Python. `tests/control` has their gradients."""

import numpy as np

import plait as tf
from tests.ops.harness import Record, Scenario


def choose(ops, flag, x):
    return [tf.cond(flag, lambda: x * 2.0, lambda: x[1:])]


def double(ops, count, x):
    return tf.while_loop(
        lambda i, _: i < count, lambda i, x: [i + 1, tf.concat([x, x + 1.0], 0)], [0, x]
    )


def sort(ops, x):
    return ops.PyFunc([x], token=np.sort, Tout=["float32"])


def square(ops, x):
    return tf.py_function(tf.square, [x], [tf.float32])


RECORDS = [
    Record(
        "If",
        scenarios=[
            Scenario(choose, [True, [1.0, 2.0]], gives=[[2.0, 4.0]], compiles=True),
            Scenario(choose, [False, [1.0, 2.0]], gives=[[2.0]], compiles=True),
        ],
    ),
    Record(
        "While",
        scenarios=[
            Scenario(double, [2, [1.0]], gives=[2, [1.0, 2.0, 2.0, 3.0]], compiles=True),
            Scenario(double, [0, [1.0]], gives=[0, [1.0]], compiles=True),
        ],
    ),
    Record("PyFunc", scenarios=[Scenario(sort, [[2.0, 1.0]], gives=[[1.0, 2.0]])]),
    Record("EagerPyFunc", scenarios=[Scenario(square, [[2.0, 1.0]], gives=[[4.0, 1.0]])]),
]
