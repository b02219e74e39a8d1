"""Seeded random programs. Each is grown by running it eagerly, so it is known to work."""

import random

import numpy as np

import plait as tf

SIZES = (0, 1, 1, 2, 3, 3, 5, 8, 17, 33)
LARGEST = 40_000


def _axis(rng, x, extra=0):
    return rng.randrange(x.ndim + extra)


def unary(rng, x, y):
    function = rng.choice(
        [tf.tanh, tf.sigmoid, tf.negative, tf.square, tf.identity, lambda a: tf.exp(-a * a)]
    )
    return lambda a, b: function(a)


def scaled(rng, x, y):
    factor, offset = rng.uniform(-1, 1), rng.uniform(-1, 1)
    return lambda a, b: a * factor + offset


def binary(rng, x, y):
    return rng.choice([tf.add, tf.subtract, tf.multiply, lambda a, b: a / (b * b + 1)])


def select(rng, x, y):
    threshold = rng.uniform(-1, 1)
    return lambda a, b: tf.where(a > threshold, a, b)


def reduction(rng, x, y):
    axes = rng.choice([None, [-1], rng.sample(range(x.ndim), rng.randint(0, x.ndim))])
    keep, kind = rng.random() < 0.6, rng.choice([tf.reduce_sum, tf.reduce_sum, tf.reduce_mean])
    if 0 in x.shape:
        kind = tf.reduce_sum
    return lambda a, b: kind(a, axes, keepdims=keep)


def normalization(rng, x, y):
    axis = _axis(rng, x)
    if rng.random() < 0.5:
        return lambda a, b: tf.nn.softmax(a, axis)
    return lambda a, b: a / (1 + tf.reduce_sum(a * a, axis, keepdims=True))


def transposition(rng, x, y):
    order = rng.sample(range(x.ndim), x.ndim)
    return lambda a, b: tf.transpose(a, order)


def reshaping(rng, x, y):
    axis = _axis(rng, x)
    return rng.choice(
        [
            lambda a, b: tf.reshape(a, [-1]),
            lambda a, b: tf.reshape(a, [tf.shape(a)[axis], -1]),
            lambda a, b: tf.reshape(a, tf.shape(a)[::-1]),
            lambda a, b: tf.reshape(a, tf.shape(b)),
            lambda a, b: tf.expand_dims(a, axis),
        ]
    )


def slicing(rng, x, y):
    def bound():
        return rng.choice([None, None, rng.randint(-4, 4)])

    def part():
        if rng.random() < 0.2:
            return rng.randint(-2, 1)
        return slice(bound(), bound(), rng.choice([1, 1, 1, 2, -1]))

    key = tuple(part() for _ in range(rng.randint(1, x.ndim)))
    return rng.choice([lambda a, b: a[key], lambda a, b: a[: tf.shape(b)[0] // 2]])


def joining(rng, x, y):
    axis, join = _axis(rng, x), rng.choice([tf.concat, tf.stack])
    return rng.choice([lambda a, b: join([a, b], axis), lambda a, b: join([a, a * 2, a], axis)])


def padding(rng, x, y):
    margins = [[rng.randint(0, 2), rng.randint(0, 1)] for _ in range(x.ndim)]
    copies = [rng.randint(1, 2) for _ in range(x.ndim)]
    return rng.choice([lambda a, b: tf.pad(a, margins), lambda a, b: tf.tile(a, copies)])


def product(rng, x, y):
    flips = {"transpose_a": rng.random() < 0.4, "transpose_b": rng.random() < 0.4}
    return rng.choice(
        [
            lambda a, b: tf.matmul(a, b, **flips),
            lambda a, b: tf.tanh(tf.matmul(a, a, transpose_b=True) * 0.1),
        ]
    )


def gathering(rng, x, y):
    axis = _axis(rng, x)
    picks = [rng.randrange(x.shape[axis]) for _ in range(rng.randint(1, 4))]
    return lambda a, b: tf.gather(a, picks, axis=axis)


def counting(rng, x, y):
    return lambda a, b: a + tf.cast(tf.range(tf.shape(a)[-1]), a.dtype) / 8


def branch(rng, x, y):
    first, second = (rng.choice(SIMPLE)(rng, x, y) for _ in range(2))
    threshold = rng.uniform(-1, 1)
    return lambda a, b: tf.cond(
        tf.reduce_sum(b) > threshold, lambda: first(a, b), lambda: second(a, b)
    )


def loop(rng, x, y):
    step, trips = rng.choice(SIMPLE)(rng, x, y), rng.randint(0, 3)

    def body(i, current, other):
        return i + 1, tf.tanh(step(current, other)), current

    return lambda a, b: tf.while_loop(lambda i, *_: i < trips, body, (0, a, b))[1]


def collecting(rng, x, y):
    def collect(a, b):
        def body(i, total, rows):
            total = tf.tanh(total + a[i])
            return i + 1, total, rows.write(i, total)

        count = tf.shape(a)[0]
        start = 0, tf.zeros_like(a[0]), tf.TensorArray(a.dtype, count)
        return tf.while_loop(lambda i, *_: i < count, body, start)[2].stack()

    return collect


SIMPLE = [unary, scaled, binary, binary, binary, select, reduction, reduction, normalization]
SIMPLE += [transposition, reshaping, slicing, joining, padding, product, gathering, counting]
KINDS = [*SIMPLE, branch, loop, collecting]


class Program:
    """`program(*program.inputs)` gives every value; `signature` leaves some sizes open."""

    def __init__(self, seed, length=10, kinds=KINDS):
        rng, numbers = random.Random(seed), np.random.default_rng(seed)
        sizes = [rng.choice(SIZES) for _ in range(3)]
        shapes = [rng.choices([*sizes, 1], k=rng.randint(0, 3)) for _ in range(3)]
        self.inputs = [tf.constant(numbers.normal(size=shape)) for shape in shapes]
        openness = rng.choice([0, 0.5, 1])
        self.signature = [
            tf.TensorSpec([None if rng.random() < openness else n for n in shape], tf.float64)
            for shape in shapes
        ]
        self.steps, values = [], list(self.inputs)
        for _ in range(10 * length):
            picks = [max(rng.randrange(len(values)) for _ in range(n)) for n in (2, 1)]
            try:
                step = rng.choice(kinds)(rng, *(values[pick] for pick in picks))
                result = step(*(values[pick] for pick in picks))
            except (ValueError, IndexError, tf.errors.InvalidArgumentError):
                continue
            array = result.numpy()
            if array.size < LARGEST and array.ndim <= 5 and np.all(np.abs(array) < 1e4):
                self.steps.append((step, picks))
                values.append(result)
            if len(self.steps) == length:
                break
        self.chosen = rng.sample(range(len(values)), 2) + [len(values) - 1]  # noqa: RUF005

    def __call__(self, *inputs):
        values = list(inputs)
        for step, picks in self.steps:
            values.append(step(*(values[pick] for pick in picks)))
        return values

    def with_gradients(self, *inputs):
        """A few of the values, so that the rest can fuse away, and gradients of those."""
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            values = self(*inputs)
            results = [values[index] for index in self.chosen]
            total = tf.add_n([tf.reduce_sum(tf.tanh(result)) for result in results])
        slopes = tape.gradient(total, list(inputs), unconnected_gradients="zero")
        return results + [tf.convert_to_tensor(slope) for slope in slopes]
