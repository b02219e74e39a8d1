"""Outside tensors in a Function: the ops beyond plain broadcasting, and bodies inside the cell."""

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from plait import shapes
from plait._src.fold.cells import trace_cell
from plait._src.fold.model import Kind
from plait._src.fold.row_analysis import is_row_wise

# As many rows as examples, but both belong to the first.
BATCH = [[[1.0, 2.0], [3.0, 5.0]], []]
Y = np.array([[10.0, 20.0], [1000.0, 2000.0]], np.float32)


def from_python(x):
    result = tf.py_func(lambda rows: rows, [x], tf.float32)
    result.set_shape([None, 2])
    return result


def in_a_loop(x, y):
    return tf.while_loop(lambda i, _: i < 1, lambda i, x: [i + 1, x + y], [0, x])[1]


@pytest.mark.parametrize("shape", [(None, 2), None])
@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: tf.add_n([x, y]),
        lambda x, y: tf.reduce_sum(tf.stack([x, y], 1), 1),
        lambda x, y: from_python(x) + y,
        lambda x, y: tf.cond(tf.size(x) > 0, lambda: x + y, lambda: x),
        lambda x, y: tf.function(tf.add)(x, y),
        in_a_loop,
    ],
)
def test_rows_get_their_own_examples_entry(v1_mode, function, shape):
    y = tf.placeholder(tf.float32, shape)
    block = td.Function(lambda x: function(x, y), infer_output_type=False).set_output_type([2])
    compiler = td.Compiler.create(td.Map(td.Vector(2) >> block) >> td.Sum())
    (sums,) = compiler.output_tensors
    with tf.Session() as session:
        feed = {**compiler.build_feed_dict(BATCH), y: Y}
        got, (slope,) = session.run([sums, tf.gradients(sums, y)], feed)
    assert got.tolist() == [[24, 47], [0, 0]] and slope.tolist() == [[2, 2], [0, 0]]


def test_sparse_labels_are_per_example(v1_mode):
    labels = tf.placeholder(tf.int32, [None])
    loss = td.Function(
        lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=x)
    )
    compiler = td.Compiler.create(td.Map(td.Vector(2) >> loss) >> td.Sum())
    with tf.Session() as session:
        feed = {**compiler.build_feed_dict(BATCH), labels: [1, 0]}
        got = session.run(compiler.output_tensors[0], feed)
    np.testing.assert_allclose(got, [np.log1p(np.exp([-1, -2])).sum(), 0], rtol=1e-5)


def test_dropout_by_a_placeholder_of_unknown_rank_is_row_wise(v1_mode):
    keep = tf.placeholder(tf.float32)
    cell = trace_cell(lambda x: tf.nn.dropout(x[0], keep), [Kind("float32", (2,))], True)
    cell.graph.finish([cell.returned])
    assert is_row_wise(cell.graph)


def test_explain_says_that_rows_depend_on_the_batch(v1_mode):
    (output,) = td.Compiler.create(td.Scalar() >> td.Function(tf.square)).output_tensors
    assert "changes with the batch" in " ".join(str(shapes.explain(output)).split())
