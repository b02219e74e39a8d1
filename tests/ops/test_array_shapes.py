"""The array ops' symbolic shapes: tight where they can be, and right for every value."""

import itertools

import numpy as np
import pytest

import plait as tf
from plait._src.core.graph import Graph
from plait._src.core.tensor import fact_of, shape_of
from plait._src.shapes.sizes import as_atom, maximum, minimum, substitute


def placeholder(shape, dtype=tf.float32):
    return tf.compat.v1.placeholder(dtype, shape)


@pytest.fixture
def graph():
    with Graph().as_default() as graph:
        yield graph


def test_minus_one_cancels_symbols(graph):
    x = placeholder([None, None, 128])
    batch, length, _ = shape_of(x)
    assert shape_of(tf.reshape(x, [-1, 128])) == (batch * length, 128)
    assert shape_of(tf.reshape(x, [tf.shape(x)[0], -1])) == (batch, 128 * length)
    assert shape_of(tf.reshape(x, [tf.shape(x)[0], tf.shape(x)[1], 8, -1]))[2:] == (8, 16)


def test_flattening_a_batch_needs_no_check(graph):
    x = placeholder([None, 4, 6])
    flat = tf.reshape(x, [tf.shape(x)[0], -1])
    assert flat.shape.as_list() == [None, 24]
    assert not flat.op.requirements


def test_shifted_slices_have_one_formula(graph):
    x = placeholder([None, 3])
    length = shape_of(x)[0]
    assert shape_of(x[1:]) == shape_of(x[:-1]) == (maximum(length - 1, 0), 3)
    assert shape_of(x[-2:]) == shape_of(x[:2]) == (minimum(length, 2), 3)
    assert shape_of(x[::-1]) == shape_of(x[: tf.shape(x)[0]]) == shape_of(x)


def test_sizes_survive_the_movers(graph):
    x = placeholder([None, None, 5])
    a, b, _ = shape_of(x)
    sizes = tf.shape(x)
    first, rest = tf.split(sizes, [1, -1])
    moved = tf.concat([tf.reverse(rest, [0]), tf.tile(first, [2]), tf.gather(sizes, [1])], 0)
    assert fact_of(moved).sizes() == (5, b, a, a, b)
    assert fact_of(tf.range(sizes[0], sizes[0] + 2)).sizes() == (a, a + 1)
    assert fact_of(tf.squeeze(tf.fill([1, 2], tf.unstack(sizes)[1]))).sizes() == (b, b)
    assert shape_of(tf.pad(x, [[0, 4 - sizes[0]], [1, 1], [0, 0]])) == (4, b + 2, 5)


def test_dynamic_axes_keep_the_rank(graph):
    x, axis = placeholder([2, 3]), placeholder([], tf.int32)
    assert tf.expand_dims(x, axis).ndim == 3
    assert tf.concat([x, x], axis).ndim == tf.split(x, 1, axis)[0].ndim == 2
    assert tf.gather(x, [[0]], axis=axis).ndim == 3


def assert_formulas_match_kernel(function, shapes, *choices):
    """Trace with every size and integer open, then try each combination of values."""
    with Graph().as_default() as graph:
        x = placeholder([None] * len(shapes[0]))
        integers = [placeholder([], tf.int32) for _ in choices]
        traced = tf.nest.flatten(function(x, *integers))
    symbols = [as_atom(s) for s in (*shape_of(x), *(fact_of(i).sizes()[0] for i in integers))]
    requirements = [requirement for node in graph.nodes for requirement in node.requirements]
    for shape, *values in itertools.product(shapes, *choices):
        known = dict(zip(symbols, (*shape, *values), strict=True))
        holds = all(any(substitute(z, known) == 0 for z in r.zeros) for r in requirements)
        try:
            results = tf.nest.flatten(function(tf.zeros(shape), *values))
        except tf.errors.InvalidArgumentError:
            assert not holds, (shape, values)
            continue
        assert holds, (shape, values)
        for tensor, result in zip(traced, results, strict=True):
            assert [substitute(s, known) for s in shape_of(tensor)] == result.shape, (shape, values)


VECTORS = [(0,), (1,), (4,)]
MATRICES = [(0, 0), (0, 3), (2, 0), (1, 1), (2, 3)]
BOUNDS = [-5, -4, -1, 0, 1, 3, 4, 5]
SIZES = [-2, -1, 0, 1, 2, 3, 6]


@pytest.mark.parametrize("step", [1, 3, -1, -2])
def test_slice_formulas(step):
    def slices(x, a, b):
        return x[a:b:step], x[a::step], x[:b:step], x[-3:2:step], x[1:-1:step], x[::step]

    assert_formulas_match_kernel(slices, VECTORS, BOUNDS, BOUNDS)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a, b: tf.reshape(x, [a, b]),
        lambda x, a, b: tf.reshape(x, [a, -1]),
        lambda x, a, b: tf.reshape(x, [a, 3]),
        lambda x, a, b: tf.reshape(x, [tf.shape(x)[0], a]),
        lambda x, a, b: tf.reshape(x, [a, 0, b]),
        lambda x, a, b: x[a, b],
        lambda x, a, b: tf.slice(x, [0, a], [-1, b]),
        lambda x, a, b: tf.split(x, [a, b], 1),
        lambda x, a, b: tf.split(x, [a, -1, b], 1),
        lambda x, a, b: tf.broadcast_to(x, [a, b]),
        lambda x, a, b: tf.tile(x, [a, b]),
        lambda x, a, b: tf.range(a, b, 2),
        lambda x, a, b: tf.pad(x, [[0, 0], [a, b]], "SYMMETRIC"),
    ],
)
def test_formulas_with_signed_operands(function):
    assert_formulas_match_kernel(function, MATRICES, SIZES, SIZES)


def test_reshape_refuses_to_contradict_its_static_shape():
    # With no rows TensorFlow makes this width 6, and the traced shape has promised 3.
    @tf.function(input_signature=[tf.TensorSpec([None, None, 3])])
    def merge(x):
        return tf.reshape(x, [tf.shape(x)[0] * tf.shape(x)[1], -1])

    assert merge(tf.ones([4, 2, 3])).shape == [8, 3]
    with pytest.raises(tf.errors.InvalidArgumentError):
        merge(tf.ones([0, 2, 3]))


@pytest.mark.parametrize("step", [1, 2, -1, -3])
def test_slices_and_their_gradients_run_with_open_bounds(step):
    def slice_and_gradient(x, a, b):
        with tf.GradientTape() as tape:
            tape.watch(x)
            part = x[a:b:step]
            total = tf.reduce_sum(part * part)
        return part, tape.gradient(total, x)

    bound = tf.TensorSpec([], tf.int32)
    traced = tf.function(slice_and_gradient, input_signature=[tf.TensorSpec([None]), bound, bound])
    for (length,), a, b in itertools.product(VECTORS, BOUNDS, BOUNDS):
        x = np.arange(1, length + 1, dtype=np.float32)
        expected = np.zeros_like(x)
        expected[a:b:step] = 2 * x[a:b:step]
        part, gradient = traced(x, a, b)
        assert part.numpy().tolist() == x[a:b:step].tolist()
        assert gradient.numpy().tolist() == expected.tolist()
