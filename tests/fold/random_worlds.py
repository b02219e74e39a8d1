"""The tensors that a random block tree uses, and the random Functions that use them."""

import math
import random
import zlib
from dataclasses import dataclass

import numpy as np

import plait as tf
import plait.compat.v1 as v1
import plait.fold as td

BUCKETS = 5


@dataclass(frozen=True)
class Row:
    """The type of a tensor. A tuple's type is a tuple of types."""

    dtype: str
    shape: tuple

    @property
    def is_float(self):
        return self.dtype.startswith("float")


@dataclass(frozen=True)
class Many:
    """The type of a sequence."""

    element: object


def fold_type(kind):
    if isinstance(kind, Row):
        return td.TensorType(kind.shape, kind.dtype)
    if isinstance(kind, Many):
        return td.SequenceType(fold_type(kind.element))
    return td.TupleType(map(fold_type, kind))


def leaves(nest):
    return [leaf for item in nest for leaf in leaves(item)] if isinstance(nest, tuple) else [nest]


def each_leaf(function, nest):
    if isinstance(nest, tuple):
        return tuple(each_leaf(function, item) for item in nest)
    return function(nest)


def is_tensors(kind):
    return all(isinstance(leaf, Row) for leaf in leaves(kind))


def random_array(rng, row):
    draw = rng.uniform if row.is_float else rng.randint
    bounds = (0, 1) if row.dtype == "bool" else (-1, 1) if row.is_float else (-6, 6)
    return np.array([draw(*bounds) for _ in range(math.prod(row.shape))], row.dtype).reshape(
        row.shape
    )


def initial(name, row):
    """The same numbers in every world."""
    return random_array(random.Random(zlib.crc32(repr((name, row)).encode())), row)


class World:
    """Makes the variables, layers and per-example tensors of one build, on first use."""

    def __init__(self, batch_size):
        self.batch_size = batch_size
        self.sources, self.feeds, self.layers, self.declarations = {}, {}, {}, {}

    def variable(self, name, row):
        if (name, row) not in self.sources:
            self.sources[name, row] = tf.Variable(initial(name, row))
        return self.sources[name, row]

    def per_example(self, row):
        whole = Row(row.dtype, (self.batch_size, *row.shape))
        if tf.executing_eagerly():
            return self.variable("own", whole)
        if ("own", whole) not in self.sources:
            fed = self.sources["own", whole] = v1.placeholder(row.dtype, [None, *row.shape])
            self.feeds[fed] = initial("own", whole)
        return self.sources["own", whole]

    def dense(self, columns, units):
        if (columns, units) not in self.layers:
            matrix = Row("float32", (columns, units))
            layer = td.FC(units, tf.tanh, v1.constant_initializer(initial("dense", matrix)))
            layer.set_input_type(columns).create_variables()
            self.layers[columns, units] = layer
            self.sources["dense", matrix] = layer.weights
            self.sources[f"bias {columns}", Row("float32", (units,))] = layer.bias
        return self.layers[columns, units]

    def embedding(self, units):
        if units not in self.layers:
            matrix = Row("float32", (BUCKETS, units))
            layer = self.layers[units] = td.Embedding(BUCKETS, units, initial("embedding", matrix))
            layer.set_input_type("int32").create_variables()
            self.sources["embedding", matrix] = layer.weights
        return self.layers[units]


class PlainWorld(World):
    """Where one example after another is evaluated, with eager ops and without Fold."""

    def __init__(self, batch_size):
        super().__init__(batch_size)
        self.position, self.metrics, self.labels = 0, {}, {}

    def per_example(self, row):
        return super().per_example(row)[self.position : self.position + 1]

    def dense(self, columns, units):
        key = f"bias {columns}", Row("float32", (units,))
        if key not in self.sources:
            self.sources[key] = tf.Variable(tf.zeros(units))
        weights = self.variable("dense", Row("float32", (columns, units)))
        return lambda rows: tf.tanh(tf.matmul(rows, weights) + self.sources[key])

    def embedding(self, units):
        table = self.variable("embedding", Row("float32", (BUCKETS, units)))
        return lambda rows: tf.gather(table, abs(rows.numpy()) % BUCKETS)


def random_function(rng, given, wanted):
    """Gives `bind(world)`, which gives a function from the rows of `given` to those of `wanted`."""
    recipes = each_leaf(lambda row: _recipe(rng, leaves(given), row), wanted)

    def bind(world):
        bound = each_leaf(lambda recipe: recipe(world), recipes)
        return lambda *nest: each_leaf(lambda function: function(leaves(nest)), bound)

    return bind


def _recipe(rng, given, row):
    alike = [index for index, other in enumerate(given) if other == row]
    if alike and rng.random() < 0.6:
        return _elementwise(rng, rng.choice(alike), rng.choice(alike), row)
    return _projection(rng, given, row)


FLOAT_STEPS = [
    lambda a, b, other: a,
    lambda a, b, other: tf.sin(a * other) - 0.5 * b,
    lambda a, b, other: tf.sigmoid(other - a) * b,
    lambda a, b, other: tf.where(a > 0.137, tf.tanh(b), 0.5 * a + other),
    lambda a, b, other: tf.tanh(a + 2 * tf.exp(other)) * tf.cos(b),
]
INTEGER_STEPS = [lambda a, b, other: a, lambda a, b, other: (2 * a - b + other) % 7]
BOOL_STEPS = [lambda a, b, other: a, lambda a, b, other: tf.not_equal(a, b) & other]


def _elementwise(rng, first, second, row):
    steps = FLOAT_STEPS if row.is_float else BOOL_STEPS if row.dtype == "bool" else INTEGER_STEPS
    step, is_own = rng.choice(steps), rng.random() < 0.4

    def bind(world):
        other = world.per_example(row) if is_own else world.variable("shared", row)
        return lambda rows: step(rows[first], rows[second], other)

    return bind


def _projection(rng, given, row):
    dtype = row.dtype if row.is_float else "float32"
    sizes, units = [math.prod(other.shape) for other in given], math.prod(row.shape)
    takes_own, takes_layer = rng.random() < 0.25, dtype == "float32" and rng.random() < 0.4
    activation = rng.choice([tf.tanh, tf.sin, lambda x: tf.nn.softmax(x) - 0.3 * tf.tanh(x)])
    columns = sum(sizes) + 2 * takes_own

    def bind(world):
        own = [world.per_example(Row(dtype, (2,)))] if takes_own else []
        layer = world.dense(columns, units) if takes_layer else None
        weights = None if takes_layer else world.variable("matrix", Row(dtype, (columns, units)))

        def function(rows):
            flat = [
                tf.reshape(tf.cast(x, dtype), [-1, size])
                for x, size in zip(rows, sizes, strict=True)
            ]
            joined = tf.concat(flat + own, 1)
            result = layer(joined) if takes_layer else activation(tf.matmul(joined, weights))
            result = tf.reshape(result, [-1, *row.shape])
            return result if row.is_float else tf.cast(result > 0.137, row.dtype)

        return function

    return bind
