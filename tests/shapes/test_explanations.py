"""`plait.shapes.of` and `explain`, and the list of a graph's losses."""

import re
import sys

import numpy as np
import pytest

import plait as tf
from plait import shapes
from plait._src.core.losses import losses
from plait._src.core.probes import application_of
from plait._src.core.size_names import nodes_within
from tests.programs_with_sizes import SizedProgram

v1 = tf.compat.v1


@pytest.fixture
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def placeholder(*shape, dtype=tf.float32):
    return v1.placeholder(dtype, shape)


def axis_text(tensor, axis):
    return re.split(r"\naxis \d+: ", shapes.explain(tensor))[axis + 1]


def test_a_shape_prints_compares_and_indexes(graph):
    x = placeholder("batch", "time", 128)
    shape = shapes.of(tf.pad(tf.tile(x, [1, 2, 1]), [[0, 0], [1, 0], [0, 0]]))
    assert str(shape) == repr(shape) == f"{shape}" == "[batch, 2*time + 1, 128]"
    assert shape == "[batch, 2*time + 1, 128]"
    assert shape == ["batch", "2*time + 1", 128] and shape != ["batch", "time", 128]
    assert (shape[-1], shape[:1], len(shape), shape.rank) == (128, "[batch]", 3, 3)
    assert shape[0] == shapes.of(x)[0]


def test_scalars_and_unknown_ranks_differ(graph):
    unknown = shapes.of(v1.placeholder(tf.float32))
    assert (str(unknown), unknown.rank) == ("<unknown>", None) and unknown != []
    assert shapes.of(placeholder()) == [] and str(shapes.of(placeholder())) == "[]"
    with pytest.raises(ValueError, match="unknown rank"):
        len(unknown)


def test_eager_values_variables_and_specs():
    assert shapes.of(tf.ones([2, 3])) == shapes.of(np.ones([2, 3])) == [2, 3]
    assert shapes.of(tf.Variable(tf.ones([2, 3]), shape=["words", 3])) == "[words, 3]"
    assert shapes.of(tf.TensorSpec([None, "time", None])) == "[n1, time, n2]"


@pytest.mark.parametrize("repeat", range(2))
def test_numbers_follow_the_graph_and_not_the_questions(graph, repeat):
    first, second, own = placeholder(None, None), placeholder(None), placeholder("n2")
    assert [shapes.of(x) for x in (second, first, own)] == ["[n4]", "[n1, n3]", "[n2]"]
    assert shapes.of(placeholder("n1")) == "[n1_2]"
    assert shapes.of(first) == "[n1, n3]"


def test_every_read_of_a_variable_shows_its_label():
    table = tf.Variable(tf.ones([2, 3]), shape=["words", 3])
    graph = tf.function(lambda: (table + 1, table * 2)).get_concrete_function().graph
    assert [shapes.of(x) for x in graph.outputs] == ["[words, 3]"] * 2


def test_formulas_are_bracketed_only_where_needed(graph):
    x = placeholder(1, "height", 8, 1)
    assert shapes.of(x[:, ::2])[1] == "(height + 1) // 2"
    assert shapes.of(tf.tile(x[:, ::2], [1, 3, 1, 1]))[1] == "3*((height + 1) // 2)"
    assert shapes.of(tf.nn.conv2d(x, tf.ones([3, 3, 1, 1]), 2, "VALID"))[1] == "(height - 1) // 2"


def test_sizes_are_followed_through_shape_arithmetic(graph):
    x = v1.placeholder(tf.float32, ["batch", 6, 4])
    width = tf.shape(x)[1] * tf.shape(x)[2]
    y = tf.transpose(tf.nn.relu(tf.reshape(x, [tf.shape(x)[0], width])))
    assert re.match(r"24 is 6\*4, from\n.*width = ", axis_text(y, 0))
    assert re.fullmatch(r"batch is from\n  \S*test_explanations.py:\d+   x = .*", axis_text(y, 1))


def test_broadcasting_takes_the_size_that_is_not_one(graph):
    column = tf.ones([5, 1])
    row = tf.ones([1, 7])
    assert "column = " in axis_text(column + row, 0)
    assert "row = " in axis_text(column + row, 1) and "column" not in axis_text(column + row, 1)


def test_sizes_are_followed_through_branches_loops_lists_and_calls(graph):
    @tf.function
    def widen(row):
        return tf.tile(row, [3])

    x = v1.placeholder(tf.float32, ["batch", 4])
    y = tf.cond(placeholder(dtype=tf.bool), lambda: x * 2, lambda: x)
    _, y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y + 1), [0, y])
    y = tf.map_fn(widen, y)
    assert "x = v1.placeholder" in axis_text(y, 0)
    assert re.match(r"12 is 4\*3, from\n.*tf.tile.*\n  4 is from\n.*x = v1", axis_text(y, 1))


def test_a_size_that_a_loop_adds_up_is_not_lost(graph):
    x = v1.placeholder(tf.float32, ["batch"])
    _, y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.concat([y, x], 0)), [0, x])
    assert re.match(r"4\*batch is from\n.*while_loop.*\n  batch is from\n.*x = v1", axis_text(y, 0))
    assert "lost" not in shapes.explain(y) and losses(graph) == []


def test_a_captured_variable_names_the_line_that_made_it():
    weights = tf.Variable(tf.zeros([4, 10]))
    spec = tf.TensorSpec([None, 4])
    (y,) = tf.function(lambda x: x @ weights).get_concrete_function(spec).outputs
    assert "spec = " in axis_text(y, 0) and "input_signature" in axis_text(y, 0)
    for tensor in (y, weights, weights.read_value()):
        assert "weights = tf.Variable" in axis_text(tensor, 1)
    assert "keeps no history" in shapes.explain(tf.ones([2]))


def test_a_claim_is_the_source_of_what_it_adds(graph):
    x = v1.py_func(np.ones, [3], tf.float64)
    x.set_shape([None, 3])
    assert "x.set_shape" in axis_text(x + 1, 1)
    assert "PyFunc" in axis_text(x + 1, 0)


def from_python(x):
    return v1.py_func(np.sort, [x], tf.float32)


def masked(x):
    return tf.boolean_mask(x, x > 0)


def counted(x):
    return tf.range(tf.cast(x[0], tf.int32))


def branched(x):
    return tf.cond(x[0] > 0, lambda: x, lambda: x[1:])


def grown(x):
    return tf.while_loop(lambda y: y[-1] < 9, lambda y: [tf.concat([y, y + 1], 0)], [x])[0]


def unwritten(x):
    return tf.TensorArray(tf.float32, 2).read(0)


def unvalidated(x):
    return v1.Variable(x, validate_shape=False, use_resource=True).read_value()


@pytest.mark.parametrize(
    "lose, op, cure",
    [
        (from_python, "PyFunc", "set_shape"),
        (masked, "Where", "ensure_shape"),
        (counted, "Cast", "ensure_shape"),
        (branched, "If", "agree"),
        (grown, "While", "shape_invariants"),
        (unwritten, "TensorListGetItem", "element_shape"),
        (unvalidated, "variable", "shape=["),
    ],
)
def test_a_loss_names_its_op_its_line_and_a_cure(graph, lose, op, cure):
    text = shapes.explain(tf.identity(lose(placeholder(4))) * 2)
    line = lose.__code__.co_firstlineno + 1
    assert op in text and cure in text and f"{__file__}:{line} " in text
    (loss,) = losses(graph)
    assert cure in loss.advice and loss.node.location.line == line


def test_only_the_first_loss_is_listed_and_inputs_are_none(graph):
    x, count = placeholder(None, 3), placeholder(dtype=tf.int32)
    tf.zeros([count]), v1.placeholder(tf.float32) + x
    assert losses(graph) == []
    y = tf.reshape(x, tf.shape(from_python(x) + 1)) @ tf.ones([3, 3])
    assert [(loss.node.type, loss.axis) for loss in losses(graph)] == [("PyFunc", None)]
    assert "PyFunc" in shapes.explain(y)


def test_deep_graphs_need_no_recursion_and_little_text(graph):
    x = v1.placeholder(tf.float32, ["batch"])
    for _ in range(sys.getrecursionlimit()):
        x = tf.pad(x, [[1, 0]])
    text = shapes.explain(x)
    assert "x = v1.placeholder" in text and len(text.splitlines()) < 30


@pytest.mark.parametrize("seed", range(10))
def test_every_size_of_a_random_program_has_a_line(graph, seed):
    program = SizedProgram(seed)
    assert list(program.each_value(dict(enumerate(program.placeholders()))))
    for node in nodes_within(graph.nodes):
        for tensor in node.outputs if node.type != "Const" else ():
            for axis in range(tensor.ndim or 0):
                assert re.search(r"\n  \S+:\d+", axis_text(tensor, axis))


def test_a_rank_is_lost_to_a_shape_of_open_length_whatever_the_op_calls_it(v1_mode):
    x, vector = v1.placeholder(tf.float32), v1.placeholder(tf.int32, [None])
    for result in (tf.reshape(x, vector), tf.raw_ops.Tile(input=x, multiples=vector)):
        assert application_of(result.op).takes_as_shape(1)
    for result in (tf.gather(x, vector), tf.math.segment_sum(x, vector), vector // vector):
        assert not application_of(result.op).takes_as_shape(1)
    assert "length of the shape given" in shapes.explain(tf.reshape(x, vector))
