"""Whatever `is_row_wise` accepts gives the same rows however they are grouped."""

import random

import numpy as np
import pytest

import plait as tf
from plait._src.control.bodies import inside
from plait._src.core.tensor import fact_of
from plait._src.fold.cells import trace_cell
from plait._src.fold.model import Kind
from plait._src.fold.per_example import example_rows
from plait._src.fold.row_analysis import is_row_wise
from plait._src.interpreter.evaluation import evaluate

KINDS = [Kind("float32", (6,)), Kind("int32", ())]
BATCH = 7


def weights(*shape):
    return tf.constant(np.random.RandomState(0).randn(*shape), tf.float32)


def count(x):
    return tf.shape(x)[0]


def images(x):
    return tf.reshape(x, [-1, 2, 3, 1])


TABLE = tf.Variable(weights(5, 4))
FLAG = tf.Variable(True)


def lstm(x, i):
    gates = tf.nn.bias_add(tf.matmul(tf.concat([x, x], 1), weights(12, 8)), weights(8))
    a, b, c, d = tf.split(gates, 4, axis=1)
    return tf.tanh(a) * tf.sigmoid(b + 1) + tf.nn.relu(c) * d


ROW_WISE = {
    "lstm": lstm,
    "arguments": lambda x, i: x,
    "cast": lambda x, i: x * tf.cast(i, tf.float32)[:, None],
    "select": lambda x, i: tf.where(x > 0, x, weights(1, 6)),
    "select_rows": lambda x, i: tf.compat.v1.where(i > 1, x, -x),
    "embedding": lambda x, i: tf.nn.embedding_lookup(TABLE, tf.abs(i) % 5),
    "gather_columns": lambda x, i: tf.gather(x, [3, 1], axis=1),
    "gather_own": lambda x, i: tf.gather(x, i, batch_dims=1),
    "gather_last": lambda x, i: tf.transpose(tf.gather(weights(2, 5), i, axis=1)),
    "gather_points": lambda x, i: tf.gather_nd(weights(5, 5), tf.stack([i, i], 1)),
    "variable": lambda x, i: tf.matmul(x[:, :4], TABLE, transpose_b=True),
    "weights_first": lambda x, i: tf.transpose(tf.matmul(weights(3, 6), x, transpose_b=True)),
    "outer_product": lambda x, i: tf.matmul(x[:, :, None], tf.expand_dims(x, 1)),
    "batch_product": lambda x, i: tf.matmul(tf.reshape(x, [-1, 2, 3]), weights(3, 4)),
    "tensordot": lambda x, i: tf.tensordot(tf.reshape(x, [-1, 2, 3]), weights(3, 4), 1),
    "runs": lambda x, i: tf.reshape(tf.reshape(x, [-1, 3]) @ weights(3, 2), [count(x), 4]),
    "stack_first": lambda x, i: tf.reduce_max(tf.stack([x, x * x]), 0),
    "unstack": lambda x, i: tf.add_n(tf.unstack(x, axis=-1)),
    "split_unevenly": lambda x, i: tf.split(x, [2, 4], 1)[1],
    "slice": lambda x, i: tf.slice(x, [0, 1], [-1, 2]) + tf.slice(x, [0, 0], [count(x), 2]),
    "subscripts": lambda x, i: x[..., ::-2][:, 0],
    "squeeze": lambda x, i: tf.squeeze(x[:, :1], [1]),
    "moments": lambda x, i: x - tf.reduce_mean(x, -1, keepdims=True),
    "argmax": lambda x, i: tf.argmax(x, 1),
    "top": lambda x, i: tf.math.top_k(x, 2).values,
    "softmax": lambda x, i: tf.nn.softmax(x) + tf.nn.log_softmax(x),
    "entropy": lambda x, i: tf.nn.softmax_cross_entropy_with_logits(tf.one_hot(i, 6), x),
    "sparse_entropy": lambda x, i: tf.nn.sparse_softmax_cross_entropy_with_logits(i, x),
    "sigmoid_entropy": lambda x, i: tf.nn.sigmoid_cross_entropy_with_logits(x * x, x),
    "normalize": lambda x, i: tf.nn.l2_normalize(x, 1),
    "tile_and_pad": lambda x, i: tf.pad(tf.tile(x, [1, 2]), [[0, 0], [1, 2]]),
    "scan": lambda x, i: tf.cumsum(tf.reverse(x, [1]), 1),
    "convolution": lambda x, i: tf.nn.conv2d(images(x), weights(2, 2, 1, 3), 1, "SAME"),
    "convolution_1d": lambda x, i: tf.nn.conv1d(x[..., None], weights(2, 1, 3), 1, "VALID"),
    "pool": lambda x, i: tf.nn.max_pool2d(tf.nn.avg_pool2d(images(x), 2, 1, "SAME"), 2, 1, "SAME"),
    "zeros": lambda x, i: tf.zeros_like(x) + tf.ones([count(x), 1]) + tf.fill(tf.shape(x), 2.0),
    "repeat_weights": lambda x, i: tf.concat([x, tf.tile(weights(1, 2), [count(x), 1])], 1),
    "broadcast": lambda x, i: tf.broadcast_to(weights(6), tf.shape(x)),
    "width_as_value": lambda x, i: x / tf.cast(tf.shape(x)[1], tf.float32),
    "claim": lambda x, i: tf.stop_gradient(tf.identity(tf.ensure_shape(x, [None, 6]))),
    "branch": lambda x, i: tf.cond(FLAG, lambda: x @ weights(6, 6), lambda: -x),
    "free_branch": lambda x, i: x * tf.cond(FLAG, lambda: 1.0, lambda: 2.0),
    "per_example": lambda x, i: x + example_rows(weights(BATCH, 6)),
    "implicitly_per_example": lambda x, i: x + weights(BATCH, 6),
}

MIXING = {
    "center": lambda x, i: x - tf.reduce_mean(x, 0),
    "total": lambda x, i: x + tf.reduce_sum(x),
    "normalize": lambda x, i: tf.nn.l2_normalize(x, 0),
    "softmax_of_vector": lambda x, i: tf.nn.softmax(x[:, 0]),
    "attention": lambda x, i: tf.matmul(x, x, transpose_b=True) @ x,
    "reverse": lambda x, i: x[::-1],
    "reverse_op": lambda x, i: tf.reverse(x, [0]),
    "roll": lambda x, i: tf.roll(x, 1, 0),
    "shift": lambda x, i: tf.pad(x, [[1, 0], [0, 0]])[:-1],
    "rotate": lambda x, i: tf.concat([x[1:], x[:1]], 0),
    "scan": lambda x, i: tf.cumsum(x),
    "first_row": lambda x, i: x + x[0],
    "gather_rows": lambda x, i: tf.gather(x, tf.zeros_like(i)),
    "scramble": lambda x, i: tf.reshape(tf.transpose(x), [-1, 6]),
    "scramble_back": lambda x, i: tf.transpose(tf.reshape(x, [6, -1])),
    "halves": lambda x, i: tf.reshape(tf.tile(x, [2, 1]), [-1, 12]),
    "count": lambda x, i: x / tf.cast(count(x), tf.float32),
    "size": lambda x, i: i + tf.size(x),
    "fill_with_count": lambda x, i: tf.fill([count(x)], count(x)),
    "position": lambda x, i: tf.range(count(x)),
    "prefix": lambda x, i: weights(9, 6)[: count(x)],
    "wide_for_each_row": lambda x, i: tf.reduce_sum(tf.tile(x, [1, count(x)]), 1),
    "branch_on_rows": lambda x, i: tf.cond(x[0, 0] > 0, lambda: x, lambda: -x),
    "branch_on_count": lambda x, i: tf.cond(count(x) > 2, lambda: x, lambda: -x),
    "mixing_branch": lambda x, i: tf.cond(FLAG, lambda: x, lambda: x[::-1]),
    "shared_draw": lambda x, i: x + tf.random.normal([6]),
    "shared_mask": lambda x, i: tf.nn.dropout(x, 0.5, noise_shape=[1, 6]),
    "draw_by_position": lambda x, i: tf.random.stateless_normal(tf.shape(x), [1, 2]),
    "python": lambda x, i: x + tf.numpy_function(lambda: np.float32(1), [], tf.float32),
    "printing": lambda x, i: (tf.print("hello"), x)[1],
    "counter": lambda x, i: (TABLE.assign_add(TABLE), x)[1],
    "effect_in_branch": lambda x, i: x * tf.cond(FLAG, lambda: (tf.print(1), 1.0)[1], lambda: 2.0),
}


def traced(function, per_example=True):
    graph, returned = trace_cell(lambda xs: function(*xs), KINDS, per_example)
    with inside(graph):
        graph.finish([returned])
    return graph


def assert_grouping_is_unseen(graph):
    generator = np.random.RandomState(1)
    rows = [
        generator.randint(BATCH, size=9).astype(np.int64),
        generator.randn(9, 6).astype(np.float32),
        generator.randint(5, size=9).astype(np.int32),
    ]
    outside = [fact_of(tensor).value for tensor in graph.captured]

    def run(chosen):
        examples, *arguments = [array[chosen] for array in rows]
        return evaluate(graph, [examples, np.array(BATCH), *arguments, *outside])[0]

    whole = run(np.arange(9))
    for group in np.split(generator.permutation(9), [1, 3]):
        np.testing.assert_allclose(run(group), whole[group], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ROW_WISE)
def test_ordinary_cells_are_row_wise(name):
    graph = traced(ROW_WISE[name])
    assert is_row_wise(graph)
    assert_grouping_is_unseen(graph)


@pytest.mark.parametrize("name", MIXING)
def test_cells_that_can_tell_their_grouping_are_not(name):
    assert not is_row_wise(traced(MIXING[name]))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: tf.nn.dropout(x, 0.5),
        lambda x, i: tf.compat.v1.nn.dropout(x, keep_prob=TABLE[0, 0]),
        lambda x, i: x + tf.random.normal(tf.shape(x)),
        lambda x, i: tf.random.uniform([count(x)], 0, 5, tf.int32),
    ],
)
def test_each_row_may_have_draws_of_its_own(function):
    assert is_row_wise(traced(function))


def test_a_whole_outside_tensor_lines_up_with_rows_by_position():
    assert not is_row_wise(traced(lambda x, i: x + weights(BATCH, 6), per_example=False))


def random_step(chance, x):
    rank = len(x.shape)
    axis, order = chance.randrange(rank), chance.sample(range(rank), rank)
    before = (slice(None),) * axis
    at_axis = [int(a == axis) for a in range(rank)]
    steps = [
        lambda: tf.transpose(x, order),
        lambda: x + tf.reduce_sum(x, axis, keepdims=True),
        lambda: tf.reduce_max(x, axis) if rank > 1 else x,
        lambda: tf.cumsum(x, axis),
        lambda: tf.nn.softmax(x),
        lambda: tf.stack([x, tf.sin(x)], chance.randrange(-rank - 1, rank + 1)),
        lambda: tf.concat([x, -x], axis),
        lambda: tf.tile(x, [1 + flag for flag in at_axis]),
        lambda: x[(*before, chance.choice([None, slice(None, None, -1), slice(None)]))],
        lambda: tf.gather(x, [[0], [0]], axis=axis),
        lambda: tf.reshape(x, chance.choice([[-1], [-1, 2], [2, -1], [3, -1, 2], [-1, 6]])),
        lambda: tf.matmul(x, x, transpose_a=axis % 2 == 0, transpose_b=axis % 2 == 1),
        lambda: tf.one_hot(tf.cast(x > 0, tf.int32), 2, axis=axis),
        lambda: x * tf.cast(tf.shape(x)[axis], tf.float32),
    ]
    return chance.choice(steps)()


def test_random_cells_that_are_accepted_do_not_see_their_grouping():
    accepted = 0
    for seed in range(400):
        chance = random.Random(seed)

        def function(x, i, chance=chance):
            y = x
            for _ in range(chance.randint(1, 4)):
                y = random_step(chance, y)
            open_axes = [axis for axis, size in enumerate(y.shape) if size is None][:1]
            others = [axis for axis in range(len(y.shape)) if axis not in open_axes]
            return tf.reshape(tf.transpose(y, open_axes + others), [count(x), -1])

        try:
            graph = traced(function, per_example=False)
        except ValueError:
            continue
        if is_row_wise(graph):
            accepted += 1
            assert_grouping_is_unseen(graph)
    assert accepted > 60
