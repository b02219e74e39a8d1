"""Keras's variables wrap TensorFlow's. Wherever a program passes either, the results are alike."""

import functools
import tempfile

import keras
import numpy as np
import tensorflow as tf

from tests.api.recorded_programs import unwrapped
from tests.census import harness
from tests.census.uses import ARRAYS, USES
from tests.keras.models import floats

PROGRAMS = []
"""Each takes a matrix and an integer, which are both variables."""


def program(function):
    PROGRAMS.append(function)
    return function


@program
def operators(w, count):
    x = tf.constant(floats(3, 3, seed=1))
    return x + w, w - x, x * w, x / w, x @ w, w @ x, x < w, x[count], x[:count], abs(x) ** w


@program
def tapes(w, count):
    with tf.GradientTape(persistent=True, watch_accessed_variables=False) as tape:
        tape.watch({"w": w})
        y = tf.tanh(tf.matmul(w, w))
    return tape.gradient(y, {"w": w}), tape.jacobian(y, w), tape.batch_jacobian(y, w)


@program
def unconnected(w, count):
    with tf.GradientTape() as tape:
        y = tf.constant(1.0) * 2
    return tape.gradient(y, w, unconnected_gradients="zero")


@program
def sparse_gradients(w, count):
    found = []
    for look_up in (tf.nn.embedding_lookup, tf.gather):
        with tf.GradientTape() as tape:
            y = look_up(w, [2, 0, 2]) ** 2
        gradient = tape.gradient(y, w)
        found += [gradient.indices, gradient.values]
    return found


@program
def custom_gradients(w, count):
    @tf.custom_gradient
    def of_argument(x):
        return x * x, lambda dy: dy * 3

    @tf.custom_gradient
    def of_closure(x):
        return x * w, lambda dy, variables: (dy, [dy * 5])

    with tf.GradientTape() as tape:
        y = of_argument(w) + of_closure(tf.ones([3, 3])) + tf.recompute_grad(lambda x: x * w)(w + 1)
    return tape.gradient(y, w)


@program
def functions(w, count):
    @tf.function
    def doubled(variable):
        variable.assign(variable * 2)
        return variable

    fixed = tf.function(lambda x: x + 1, input_signature=[tf.TensorSpec([None, 3])])
    return doubled(w), doubled(w), fixed(w), tf.identity(w)


@program
def control_flow(w, count):
    total = tf.zeros([3])
    for index in tf.range(count):
        total += w[index]
    if count > 1:
        total = total * w[0]
    chosen = tf.cond(count > 1, lambda: w, lambda: -w)
    looped = tf.while_loop(lambda n, x: n < count, lambda n, x: (n + 1, x * w), (0, w))
    array = tf.TensorArray(tf.float32, count).write(1, w)
    return total, chosen, looped, array.stack(), tf.map_fn(tf.sin, w), tf.stack([w, w])


@program
def printing(w, count):
    tf.print(count)
    tf.print("w", {"w": w})
    return tf.strings.length(tf.strings.format("{}", count))


@program
def version_1_updates(w, count):
    v1 = tf.compat.v1
    v1.assign(w, w * 2)
    v1.assign_add(count, 1)
    v1.scatter_sub(w, [1], tf.ones([1, 3]))
    v1.scatter_nd_add(w, [[0, 2]], [5.0])
    return w, count


def training(w, count):
    optimizer = tf.compat.v1.train.AdamOptimizer(0.1)
    averages = tf.train.ExponentialMovingAverage(0.9, count)
    for _ in range(2):
        optimizer.minimize(lambda: tf.gather(w, [1]) ** 2, count, [w])
        averages.apply([w])
    return w, count, optimizer.get_slot(w, "m"), averages.average(w)


def from_keras(array):
    return keras.Variable(array, dtype=array.dtype.name, trainable=array.dtype.kind == "f")


def from_tensorflow(array):
    return tf.Variable(array, trainable=array.dtype.kind == "f")


def tensors_of(run, make):
    tf.random.set_seed(1)
    leaves = tf.nest.flatten(run(make), expand_composites=True)
    return [tf.convert_to_tensor(leaf).numpy() for leaf in leaves if tf.is_tensor(leaf)]


def run_program(function, wrap, make):
    return wrap(function)(make(floats(3, 3)), make(np.array(2, np.int32)))


def run_census_use(symbol, make):
    subject = functools.reduce(getattr, symbol.split(".")[1:], tf)
    variables = {name: make(array) for name, array in ARRAYS.items()}
    with tempfile.TemporaryDirectory() as folder:
        return USES[symbol].function(subject, harness.Given(tf, folder, variables))


def check():
    cases = [(function, wrap) for function in PROGRAMS for wrap in (unwrapped, tf.function)]
    for case in *cases, (training, unwrapped):
        run = functools.partial(run_program, *case)
        found, wanted = tensors_of(run, from_keras), tensors_of(run, from_tensorflow)
        np.testing.assert_equal(found, wanted, str(case))
    count = 0
    for symbol, api in harness.rows().items():
        if "eager" not in harness.modes_of(symbol, api):
            continue
        run = functools.partial(run_census_use, symbol)
        try:
            wanted = tensors_of(run, from_tensorflow)
        except Exception:  # This use needs tensors.
            continue
        np.testing.assert_equal(tensors_of(run, from_keras), wanted, symbol)
        count += 1
    assert count > 350
